/* The keywords that apply other schemas to the same value. */
#include "match/evaluate.h"
#include "match/quote.h"
#include "match/shape.h"

static enum match check_meta_schema(const struct visit *visit, unsigned dialect)
{
    const size_t steps_to_find_a_keyword = 8;
    if (!budget_spend(&visit->evaluation->budget,
                      steps_to_find_a_keyword * budget_weight(visit->value)))
        return MATCH_UNDECIDED;
    size_t position = 0;
    const char *name;
    size_t length;
    json_t *value;
    json_object_keylen_foreach ((json_t *)visit->value, name, length, value)
        mark(visit, position++, keyword_find(name, length, value, dialect) ? MATCH_YES : MATCH_NO);
    g_autofree char *problem = schema_shape_problem(visit->value, dialect);
    return problem ? REPORT(visit, MATCH_NO, "%s", problem) : MATCH_YES;
}

enum match check_reference(const struct visit *visit, const struct rule *rule)
{
    if (rule->meta_dialect)
        return check_meta_schema(visit, rule->meta_dialect);
    const struct node *target = rule->branches[0].node;
    for (const struct scope *scope = visit->evaluation->scope; rule->dynamic_anchor && scope;
         scope = scope->outer) {
        const struct node *outer =
            g_hash_table_lookup(scope->resource->dynamic_anchors, rule->dynamic_anchor);
        target = outer ? outer : target;
        budget_spend(&visit->evaluation->budget, 1);
    }
    return apply_here(visit, target);
}

enum match check_all_of(const struct visit *visit, const struct rule *rule)
{
    enum match result = MATCH_YES;
    for (size_t index = 0; index < rule->branch_count; index++)
        if (!conjoin(visit, &result, apply_here(visit, rule->branches[index].node)))
            break;
    return result;
}

enum match check_any_of(const struct visit *visit, const struct rule *rule)
{
    enum match result = MATCH_NO;
    for (size_t index = 0; index < rule->branch_count; index++) {
        result = match_or(result, apply_quietly(visit, rule->branches[index].node));
        if (result == MATCH_YES && !visit->marks)
            break;
    }
    return report_alternatives(visit, result, rule);
}

G_GNUC_NO_INLINE static enum match
report_overlap(const struct visit *visit, const struct branch *first, const struct branch *second)
{
    return REPORT(visit, MATCH_NO, "%s must match exactly one alternative, but matches %s and %s",
                  quote(visit->value).text, quote(first->source).text, quote(second->source).text);
}

enum match check_one_of(const struct visit *visit, const struct rule *rule)
{
    const struct branch *matched = NULL;
    bool doubt = false;
    for (size_t index = 0; index < rule->branch_count; index++) {
        enum match result = apply_quietly(visit, rule->branches[index].node);
        if (result == MATCH_YES && matched)
            return report_overlap(visit, matched, &rule->branches[index]);
        if (result == MATCH_YES)
            matched = &rule->branches[index];
        doubt |= result == MATCH_UNDECIDED;
    }
    if (doubt)
        return report_alternatives(visit, MATCH_UNDECIDED, rule);
    return matched ? MATCH_YES : report_alternatives(visit, MATCH_NO, rule);
}

G_GNUC_NO_INLINE static enum match report_forbidden(const struct visit *visit,
                                                    const struct rule *rule)
{
    return REPORT(visit, MATCH_NO, "%s must not match %s", quote(visit->value).text,
                  quote_wide(rule->source).text);
}

/* The reason why `node` is undecided is also the reason for what hangs on it. */
static enum match report_undecided(const struct visit *visit, const struct node *node)
{
    if (wants_reason(visit, MATCH_UNDECIDED))
        apply_here(visit, node);
    return MATCH_UNDECIDED;
}

enum match check_not(const struct visit *visit, const struct rule *rule)
{
    const struct node *node = rule->branches[0].node;
    struct visit unmarked = *visit;
    unmarked.marks = NULL;
    enum match result = match_not(apply_quietly(&unmarked, node));
    if (result == MATCH_UNDECIDED)
        return report_undecided(&unmarked, node);
    return result == MATCH_NO ? report_forbidden(visit, rule) : result;
}

/* With the condition undecided, the result is known only if both outcomes agree. */
static enum match check_both_outcomes(const struct visit *visit, const struct node *condition)
{
    const struct node *then = node_child(visit->node, KEYWORD_THEN);
    const struct node *otherwise = node_child(visit->node, KEYWORD_ELSE);
    mark_all_undecided(visit);
    struct visit unmarked = *visit;
    unmarked.marks = NULL;
    enum match result = then ? apply_quietly(&unmarked, then) : MATCH_YES;
    if (result == MATCH_UNDECIDED ||
        result != (otherwise ? apply_quietly(&unmarked, otherwise) : MATCH_YES))
        return report_undecided(&unmarked, condition);
    if (then && wants_reason(visit, result))
        apply_here(&unmarked, then);
    return result;
}

enum match check_if(const struct visit *visit, const struct rule *rule)
{
    enum match condition = apply_quietly(visit, rule->branches[0].node);
    if (condition == MATCH_UNDECIDED)
        return check_both_outcomes(visit, rule->branches[0].node);
    const struct node *outcome =
        node_child(visit->node, condition == MATCH_YES ? KEYWORD_THEN : KEYWORD_ELSE);
    return outcome ? apply_here(visit, outcome) : MATCH_YES;
}
