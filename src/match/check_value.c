/* The keywords that look at a value as a whole. */
#include "base/text.h"
#include "match/evaluate.h"
#include "match/quote.h"

enum match check_type(const struct visit *visit, const struct rule *rule)
{
    if (value_type(visit->value) & rule->types)
        return MATCH_YES;
    return report_type(visit, MATCH_NO, rule->types);
}

enum match check_const(const struct visit *visit, const struct rule *rule)
{
    struct evaluation *evaluation = visit->evaluation;
    if (value_equal(rule->source, visit->value, evaluation->schema->tolerance, &evaluation->budget))
        return MATCH_YES;
    if (budget_is_spent(&evaluation->budget))
        return MATCH_UNDECIDED;
    return REPORT(visit, MATCH_NO, "expected %s, got %s", quote(rule->source).text,
                  quote(visit->value).text);
}

enum match check_enum(const struct visit *visit, const struct rule *rule)
{
    if (value_set_contains(rule->set, visit->value, &visit->evaluation->budget))
        return MATCH_YES;
    if (budget_is_spent(&visit->evaluation->budget))
        return MATCH_UNDECIDED;
    return REPORT(visit, MATCH_NO, "expected one of %s, got %s", quote_wide(rule->source).text,
                  quote(visit->value).text);
}

enum match check_range(const struct visit *visit, const struct rule *rule)
{
    int order = number_compare(visit->value, rule->source, visit->evaluation->schema->tolerance);
    const char *fault = NULL;
    if (rule->keyword->id == KEYWORD_MINIMUM && order < 0)
        fault = "below the minimum of";
    else if (rule->keyword->id == KEYWORD_MAXIMUM && order > 0)
        fault = "above the maximum of";
    else if (rule->keyword->id == KEYWORD_EXCLUSIVE_MINIMUM && order <= 0)
        fault = "not above";
    else if (rule->keyword->id == KEYWORD_EXCLUSIVE_MAXIMUM && order >= 0)
        fault = "not below";
    if (!fault)
        return MATCH_YES;
    return REPORT(visit, MATCH_NO, "%s is %s %s", quote(visit->value).text, fault,
                  quote(rule->source).text);
}

enum match check_multiple(const struct visit *visit, const struct rule *rule)
{
    const size_t steps_to_write_decimals = 32;
    if (!budget_spend(&visit->evaluation->budget, steps_to_write_decimals))
        return MATCH_UNDECIDED;
    if (number_is_multiple(visit->value, rule->source, visit->evaluation->schema->tolerance))
        return MATCH_YES;
    return REPORT(visit, MATCH_NO, "%s is not a multiple of %s", quote(visit->value).text,
                  quote(rule->source).text);
}

/* g_utf8_strlen() would stop at a NUL. */
static size_t count_characters(const json_t *string)
{
    const unsigned char *bytes = (const unsigned char *)json_string_value(string);
    size_t length = json_string_length(string);
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += (bytes[at] & 0xc0) != 0x80;
    return count;
}

enum match check_size(const struct visit *visit, const struct rule *rule)
{
    const json_t *value = visit->value;
    if (!budget_spend(&visit->evaluation->budget, json_string_length(value) / BYTES_PER_STEP))
        return MATCH_UNDECIDED;
    enum keyword_id id = rule->keyword->id;
    bool least =
        id == KEYWORD_MIN_LENGTH || id == KEYWORD_MIN_ITEMS || id == KEYWORD_MIN_PROPERTIES;
    size_t size = count_characters(value) + json_array_size(value) + json_object_size(value);
    if (least ? size >= rule->count : size <= rule->count)
        return MATCH_YES;
    const char *unit = json_is_array(value) ? "item" : "member";
    return REPORT(visit, MATCH_NO, "%s has %zu %s%s, %s of %zu", quote(value).text, size,
                  json_is_string(value) ? "character" : unit, text_plural((int64_t)size),
                  least ? "below the minimum" : "above the maximum", rule->count);
}

enum match check_pattern(const struct visit *visit, const struct rule *rule)
{
    enum match result =
        pattern_search(rule->pattern, json_string_value(visit->value),
                       json_string_length(visit->value), &visit->evaluation->budget);
    if (result == MATCH_YES || !wants_reason(visit, result))
        return result;
    /* As written, not as JSON, which would double each backslash. */
    g_autofree char *source = json_plain_text(rule->source);
    g_autofree char *pattern = text_shorten(source, QUOTE_WIDE_WIDTH);
    return REPORT(visit, result, "%s %s the pattern /%s/", quote(visit->value).text,
                  result == MATCH_NO ? "does not match" : "is too costly to judge against",
                  pattern);
}
