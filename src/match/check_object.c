/* The keywords that look at an object's members. */
#include "match/evaluate.h"
#include "match/quote.h"

struct member {
    struct place place;
    const json_t *value;
    size_t position;
};

typedef enum match member_check(const struct visit *visit, const struct rule *rule,
                                const struct member *member);

static enum match check_each_member(const struct visit *visit, const struct rule *rule,
                                    member_check *check)
{
    enum match result = MATCH_YES;
    json_t *object = (json_t *)visit->value;
    size_t position = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct member member = {
            .place = {.name = json_object_iter_key(at), .length = json_object_iter_key_len(at)},
            .value = json_object_iter_value(at),
            .position = position++,
        };
        budget_spend(&visit->evaluation->budget, 1 + member.place.length / BYTES_PER_STEP);
        if (!conjoin(visit, &result, check(visit, rule, &member)))
            break;
    }
    return result;
}

static enum match apply_to_member(const struct visit *visit, const struct node *node,
                                  const struct member *member)
{
    mark(visit, member->position, MATCH_YES);
    return apply_to_part(visit, node, member->value, member->place);
}

/* The schema that a `properties` rule, which may be NULL, gives a member. */
static const struct node *declared(const struct rule *rule, const struct member *member)
{
    const json_t *index =
        rule ? json_object_getn(rule->positions, member->place.name, member->place.length) : NULL;
    return index ? rule->branches[json_integer_value(index)].node : NULL;
}

static enum match check_declared(const struct visit *visit, const struct rule *rule,
                                 const struct member *member)
{
    const struct node *node = declared(rule, member);
    return node ? apply_to_member(visit, node, member) : MATCH_YES;
}

static bool has_member(const struct visit *visit, const char *name, size_t length)
{
    budget_spend(&visit->evaluation->budget, 1 + length / BYTES_PER_STEP);
    return json_object_getn(visit->value, name, length) != NULL;
}

enum match check_properties(const struct visit *visit, const struct rule *rule)
{
    enum match result = check_each_member(visit, rule, check_declared);
    if (result == MATCH_NO || !visit->evaluation->schema->is_matcher)
        return result;
    /* A matcher judges the missing members too, or an empty object would satisfy it. */
    for (size_t index = 0; index < rule->branch_count; index++) {
        const struct branch *branch = &rule->branches[index];
        struct place place = {.name = branch->name, .length = branch->length};
        if (!has_member(visit, branch->name, branch->length) &&
            !conjoin(visit, &result, apply_to_part(visit, branch->node, NULL, place)))
            break;
    }
    return result;
}

G_GNUC_NO_INLINE static enum match report_costly_name(const struct visit *visit,
                                                      const struct member *member)
{
    return REPORT(visit, MATCH_UNDECIDED, "the name %s is too costly to judge against a pattern",
                  quote_name(member->place.name, member->place.length).text);
}

static enum match name_matches(const struct visit *visit, const struct branch *branch,
                               const struct member *member)
{
    return pattern_search(branch->pattern, member->place.name, member->place.length,
                          &visit->evaluation->budget);
}

static enum match check_patterned(const struct visit *visit, const struct rule *rule,
                                  const struct member *member)
{
    enum match result = MATCH_YES;
    for (size_t index = 0; index < rule->branch_count; index++) {
        enum match named = name_matches(visit, &rule->branches[index], member);
        if (named == MATCH_UNDECIDED) {
            mark(visit, member->position, named);
            return report_costly_name(visit, member);
        }
        if (named == MATCH_YES &&
            !conjoin(visit, &result, apply_to_member(visit, rule->branches[index].node, member)))
            break;
    }
    return result;
}

enum match check_pattern_properties(const struct visit *visit, const struct rule *rule)
{
    return check_each_member(visit, rule, check_patterned);
}

static enum match check_additional(const struct visit *visit, const struct rule *rule,
                                   const struct member *member)
{
    if (declared(node_rule(visit->node, KEYWORD_PROPERTIES), member))
        return MATCH_YES;
    const struct rule *patterns = node_rule(visit->node, KEYWORD_PATTERN_PROPERTIES);
    for (size_t index = 0; patterns && index < patterns->branch_count; index++) {
        enum match named = name_matches(visit, &patterns->branches[index], member);
        if (named != MATCH_NO)
            return named;
    }
    if (json_is_false(rule->source))
        return report_unknown_property(visit, &member->place);
    return apply_to_member(visit, rule->branches[0].node, member);
}

enum match check_additional_properties(const struct visit *visit, const struct rule *rule)
{
    return check_each_member(visit, rule, check_additional);
}

static enum match check_unevaluated(const struct visit *visit, const struct rule *rule,
                                    const struct member *member)
{
    return apply_to_unevaluated(visit, rule->branches[0].node, member->value, member->place,
                                member->position);
}

enum match check_unevaluated_properties(const struct visit *visit, const struct rule *rule)
{
    return check_each_member(visit, rule, check_unevaluated);
}

G_GNUC_NO_INLINE static enum match report_name(const struct visit *visit, enum match result,
                                               const struct rule *rule, const json_t *name)
{
    return REPORT(visit, result, "the name %s %s %s", quote(name).text,
                  result == MATCH_NO ? "does not match" : "cannot be judged against",
                  quote_wide(rule->source).text);
}

static enum match check_name(const struct visit *visit, const struct rule *rule,
                             const struct member *member)
{
    g_autoptr(json_t) name = json_stringn_nocheck(member->place.name, member->place.length);
    return report_name(visit, apply_to_part_quietly(visit, rule->branches[0].node, name), rule,
                       name);
}

enum match check_property_names(const struct visit *visit, const struct rule *rule)
{
    return check_each_member(visit, rule, check_name);
}

/* The first of `names` that the object lacks, or NULL. */
static const json_t *first_missing(const struct visit *visit, const json_t *names)
{
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name)
        if (!has_member(visit, json_string_value(name), json_string_length(name)))
            return name;
    return NULL;
}

enum match check_required(const struct visit *visit, const struct rule *rule)
{
    const json_t *missing = first_missing(visit, rule->source);
    if (!missing)
        return MATCH_YES;
    return REPORT(visit, MATCH_NO, "the required property %s is missing from %s",
                  quote(missing).text, quote(visit->value).text);
}

G_GNUC_NO_INLINE static enum match check_companions(const struct visit *visit,
                                                    const struct branch *branch)
{
    const json_t *missing = first_missing(visit, branch->source);
    if (!missing)
        return MATCH_YES;
    return REPORT(visit, MATCH_NO, "the property %s is required when %s is given",
                  quote(missing).text, quote_name(branch->name, branch->length).text);
}

enum match check_dependencies(const struct visit *visit, const struct rule *rule)
{
    enum match result = MATCH_YES;
    for (size_t index = 0; index < rule->branch_count; index++) {
        const struct branch *branch = &rule->branches[index];
        if (has_member(visit, branch->name, branch->length) &&
            !conjoin(visit, &result,
                     branch->node ? apply_here(visit, branch->node)
                                  : check_companions(visit, branch)))
            break;
    }
    return result;
}
