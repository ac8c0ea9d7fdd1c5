/* The keywords that look at an array's items. */
#include "base/text.h"
#include "match/evaluate.h"
#include "match/quote.h"

static enum match apply_to_item(const struct visit *visit, const struct node *node, size_t index)
{
    const json_t *item = json_array_get(visit->value, index);
    if (item)
        mark(visit, index, MATCH_YES);
    return apply_to_part(visit, node, item, (struct place){.length = index});
}

enum match check_prefix_items(const struct visit *visit, const struct rule *rule)
{
    /* A matcher judges the missing items too, or an empty list would satisfy it. */
    size_t count = visit->evaluation->schema->is_matcher
                       ? rule->branch_count
                       : MIN(rule->branch_count, json_array_size(visit->value));
    enum match result = MATCH_YES;
    for (size_t index = 0; index < count; index++)
        if (!conjoin(visit, &result, apply_to_item(visit, rule->branches[index].node, index)))
            break;
    return result;
}

enum match check_items(const struct visit *visit, const struct rule *rule)
{
    const struct rule *prefix = node_rule(visit->node, KEYWORD_PREFIX_ITEMS);
    enum match result = MATCH_YES;
    if (!prefix && rule->keyword->id == KEYWORD_ADDITIONAL_ITEMS)
        return result;
    size_t count = json_array_size(visit->value);
    for (size_t index = prefix ? prefix->branch_count : 0; index < count; index++)
        if (!conjoin(visit, &result, apply_to_item(visit, rule->branches[0].node, index)))
            break;
    return result;
}

G_GNUC_NO_INLINE static enum match report_contains(const struct visit *visit, enum match result,
                                                   const struct rule *rule, size_t found,
                                                   size_t wanted)
{
    if (result == MATCH_UNDECIDED)
        return REPORT(visit, result, "cannot tell how many items of %s match %s",
                      quote(visit->value).text, quote(rule->source).text);
    return REPORT(visit, result, "expected at %s %zu item%s matching %s, got %zu in %s",
                  found < wanted ? "least" : "most", wanted, text_plural((int64_t)wanted),
                  quote(rule->source).text, found, quote(visit->value).text);
}

enum match check_contains(const struct visit *visit, const struct rule *rule)
{
    const struct rule *min = node_rule(visit->node, KEYWORD_MIN_CONTAINS);
    const struct rule *max = node_rule(visit->node, KEYWORD_MAX_CONTAINS);
    size_t least = min ? min->count : 1;
    size_t most = max ? max->count : SIZE_MAX;
    size_t sure = 0;
    size_t possible = 0;
    size_t index;
    json_t *item;
    json_array_foreach (visit->value, index, item) {
        if (sure >= least && !max && !visit->marks)
            return MATCH_YES;
        enum match matched = apply_to_part_quietly(visit, rule->branches[0].node, item);
        if (budget_is_spent(&visit->evaluation->budget))
            return MATCH_UNDECIDED;
        mark(visit, index, matched);
        sure += matched == MATCH_YES;
        possible += matched != MATCH_NO;
    }
    if (sure >= least && possible <= most)
        return MATCH_YES;
    if (sure > most)
        return report_contains(visit, MATCH_NO, rule, sure, most);
    return report_contains(visit, possible < least ? MATCH_NO : MATCH_UNDECIDED, rule, sure, least);
}

enum match check_unique_items(const struct visit *visit, const struct rule *rule)
{
    struct evaluation *evaluation = visit->evaluation;
    size_t pair[2];
    if (json_is_false(rule->source) ||
        !array_has_repeat(visit->value, evaluation->schema->tolerance, &evaluation->budget, pair))
        return budget_is_spent(&evaluation->budget) ? MATCH_UNDECIDED : MATCH_YES;
    return REPORT(visit, MATCH_NO, "items must differ, but [%zu] and [%zu] are both %s", pair[0],
                  pair[1], quote(json_array_get(visit->value, pair[0])).text);
}

enum match check_unevaluated_items(const struct visit *visit, const struct rule *rule)
{
    enum match result = MATCH_YES;
    size_t index;
    json_t *item;
    json_array_foreach (visit->value, index, item) {
        struct place place = {.length = index};
        if (!conjoin(visit, &result,
                     apply_to_unevaluated(visit, rule->branches[0].node, item, place, index)))
            break;
    }
    return result;
}
