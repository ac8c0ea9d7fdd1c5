#include "match/evaluate.h"

#include "base/limits.h"
#include "match/quote.h"

static check_function *const checks[KEYWORD_FIRST_PASSIVE] = {
    [KEYWORD_TYPE] = check_type,
    [KEYWORD_CONST] = check_const,
    [KEYWORD_ENUM] = check_enum,
    [KEYWORD_MINIMUM] = check_range,
    [KEYWORD_MAXIMUM] = check_range,
    [KEYWORD_EXCLUSIVE_MINIMUM] = check_range,
    [KEYWORD_EXCLUSIVE_MAXIMUM] = check_range,
    [KEYWORD_MULTIPLE_OF] = check_multiple,
    [KEYWORD_MIN_LENGTH] = check_size,
    [KEYWORD_MAX_LENGTH] = check_size,
    [KEYWORD_PATTERN] = check_pattern,
    [KEYWORD_MIN_ITEMS] = check_size,
    [KEYWORD_MAX_ITEMS] = check_size,
    [KEYWORD_PREFIX_ITEMS] = check_prefix_items,
    [KEYWORD_ITEMS] = check_items,
    [KEYWORD_ADDITIONAL_ITEMS] = check_items,
    [KEYWORD_CONTAINS] = check_contains,
    [KEYWORD_UNIQUE_ITEMS] = check_unique_items,
    [KEYWORD_PROPERTIES] = check_properties,
    [KEYWORD_PATTERN_PROPERTIES] = check_pattern_properties,
    [KEYWORD_ADDITIONAL_PROPERTIES] = check_additional_properties,
    [KEYWORD_REQUIRED] = check_required,
    [KEYWORD_MIN_PROPERTIES] = check_size,
    [KEYWORD_MAX_PROPERTIES] = check_size,
    [KEYWORD_PROPERTY_NAMES] = check_property_names,
    [KEYWORD_DEPENDENT_REQUIRED] = check_dependencies,
    [KEYWORD_DEPENDENT_SCHEMAS] = check_dependencies,
    [KEYWORD_DEPENDENCIES] = check_dependencies,
    [KEYWORD_REF] = check_reference,
    [KEYWORD_DYNAMIC_REF] = check_reference,
    [KEYWORD_ALL_OF] = check_all_of,
    [KEYWORD_ANY_OF] = check_any_of,
    [KEYWORD_ONE_OF] = check_one_of,
    [KEYWORD_NOT] = check_not,
    [KEYWORD_IF] = check_if,
    [KEYWORD_UNEVALUATED_ITEMS] = check_unevaluated_items,
    [KEYWORD_UNEVALUATED_PROPERTIES] = check_unevaluated_properties,
};

/* Quotes are large, so on the path of recursion they are made in functions of their own. */
G_GNUC_NO_INLINE static enum match report_false_schema(const struct visit *visit)
{
    return REPORT(visit, MATCH_NO, "no value is allowed here, got %s", quote(visit->value).text);
}

static size_t count_parts(const json_t *value)
{
    return json_object_size(value) + json_array_size(value);
}

void mark_all_undecided(const struct visit *visit)
{
    size_t count = visit->marks ? count_parts(visit->value) : 0;
    budget_spend(&visit->evaluation->budget, count);
    for (size_t position = 0; position < count; position++)
        mark(visit, position, MATCH_UNDECIDED);
}

static enum match give_up_at_depth(const struct visit *visit)
{
    mark_all_undecided(visit);
    return REPORT(visit, MATCH_UNDECIDED,
                  "too costly to judge: the schema refers to itself more than %d deep",
                  LIMIT_SCHEMA_DEPTH);
}

static enum match apply_rules(const struct visit *visit)
{
    const struct node *node = visit->node;
    unsigned type = value_type(visit->value);
    enum match result = MATCH_YES;
    for (size_t index = 0; index < node->rule_count; index++) {
        const struct rule *rule = &node->rules[index];
        const struct keyword *keyword = rule->keyword;
        if (keyword->id >= KEYWORD_FIRST_PASSIVE)
            break;
        enum match next = MATCH_YES;
        if (!keyword->bounds || (keyword->bounds & type))
            next = checks[keyword->id](visit, rule);
        else if (visit->evaluation->schema->is_matcher)
            next = report_type(visit, MATCH_UNDECIDED, keyword->bounds);
        if (!conjoin(visit, &result, next))
            break;
    }
    return result;
}

/* A node sees only its own marks, and they count for its parent only as far as it holds. */
static enum match apply_rules_with_marks(struct visit *visit)
{
    uint8_t *outer = visit->marks;
    size_t count = count_parts(visit->value);
    if (!budget_spend(&visit->evaluation->budget, count))
        return MATCH_UNDECIDED;
    g_autofree uint8_t *marks = g_malloc0(count);
    visit->marks = marks;
    enum match result = apply_rules(visit);
    visit->marks = outer;
    for (size_t position = 0; outer && position < count; position++)
        mark(visit, position, match_and(marks[position], result));
    return result;
}

static enum match apply(struct visit visit)
{
    struct evaluation *evaluation = visit.evaluation;
    const struct node *node = visit.node;
    if (!budget_spend(&evaluation->budget, 1 + node->rule_count))
        return MATCH_UNDECIDED;
    if (json_is_false(node->source))
        return report_false_schema(&visit);
    if (evaluation->depth == LIMIT_SCHEMA_DEPTH)
        return give_up_at_depth(&visit);
    struct scope scope = {evaluation->scope, node->resource};
    if (!scope.outer || scope.outer->resource != scope.resource)
        evaluation->scope = &scope;
    evaluation->depth++;
    bool marked = visit.marks || node_has(node, KEYWORD_UNEVALUATED_ITEMS) ||
                  node_has(node, KEYWORD_UNEVALUATED_PROPERTIES);
    enum match result = marked ? apply_rules_with_marks(&visit) : apply_rules(&visit);
    evaluation->depth--;
    evaluation->scope = scope.outer;
    return result;
}

enum match apply_here(const struct visit *visit, const struct node *node)
{
    return apply((struct visit){visit->evaluation, node, visit->value, visit->place, visit->marks});
}

enum match apply_quietly(const struct visit *visit, const struct node *node)
{
    enum match explain_below = visit->evaluation->explain_below;
    visit->evaluation->explain_below = MATCH_NO;
    enum match result = apply_here(visit, node);
    visit->evaluation->explain_below = explain_below;
    return result;
}

enum match apply_to_part(const struct visit *visit, const struct node *node, const json_t *part,
                         struct place place)
{
    place.parent = visit->place;
    return apply((struct visit){visit->evaluation, node, part, &place, NULL});
}

enum match apply_to_part_quietly(const struct visit *visit, const struct node *node,
                                 const json_t *part)
{
    return apply_quietly(&(struct visit){.evaluation = visit->evaluation, .value = part}, node);
}

enum match apply_to_unevaluated(const struct visit *visit, const struct node *node,
                                const json_t *part, struct place place, size_t position)
{
    enum match evaluated = visit->marks[position];
    mark(visit, position, MATCH_YES);
    if (evaluated == MATCH_YES)
        return MATCH_YES;
    if (evaluated == MATCH_NO)
        return place.name && json_is_false(node->source) ? report_unknown_property(visit, &place)
                                                         : apply_to_part(visit, node, part, place);
    if (apply_to_part_quietly(visit, node, part) == MATCH_YES)
        return MATCH_YES;
    return REPORT(visit, MATCH_UNDECIDED, "cannot tell whether the schema covers all of this");
}

enum match evaluate_schema(const struct schema *schema, const json_t *value,
                           const struct place *place, char **reason)
{
    struct evaluation evaluation = {
        .schema = schema, .budget = budget_for(value), .explain_below = MATCH_NO};
    struct visit visit = {&evaluation, schema->root, value, place, NULL};
    enum match result = apply(visit);
    if (result == MATCH_YES || !reason)
        return result;
    /* The reason comes from a second pass, so that what it costs cannot change the result. */
    evaluation.explain_below = (enum match)(result + 1);
    if (!budget_is_spent(&evaluation.budget)) {
        evaluation.budget = budget_for(value);
        apply(visit);
    }
    if (!evaluation.reason)
        set_reason(&visit, result,
                   result == MATCH_NO ? "%s does not match %s"
                                      : "%s is too costly to judge against %s",
                   quote(value).text, quote(schema->document).text);
    *reason = evaluation.reason;
    return result;
}
