/* JSON in tests is written with ' for ", which C would have us escape. */
#pragma once

#include "unit.h"

#include "base/json.h"

#include <string.h>

/* NULL stands for the absent value. */
static inline json_t *parse(const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    json_t *value = json_parse(json, strlen(json), NULL);
    if (!value)
        fail_msg("not JSON: %s", text);
    return value;
}

static inline void assert_mentions(const char *message, const char *part)
{
    assert_non_null(message);
    g_autofree char *wanted = g_strdelimit(g_strdup(part), "'", '"');
    if (!strstr(message, wanted))
        fail_msg("`%s` does not hold `%s`", message, wanted);
}

static inline void assert_reason(const char *reason, const char *whole)
{
    assert_non_null(reason);
    g_autofree char *wanted = g_strdelimit(g_strdup(whole), "'", '"');
    assert_string_equal(reason, wanted);
}

/* A source that must not compile: the place at fault, and a part of the message. */
struct refusal {
    const char *source;
    const char *where;
    const char *message;
};

static inline void assert_refusal(const struct refusal *refusal, const char *where,
                                  const GError *error)
{
    if (!error) {
        fail_msg("%s was accepted", refusal->source);
        return;
    }
    assert_int_equal(error->code, ERROR_INPUT);
    assert_mentions(error->message, refusal->message);
    assert_string_equal(where, refusal->where);
}

/* A schema in which each of `levels` definitions refers twice to the next, and the last is `leaf`.
 */
static inline json_t *doubling_schema(const char *keyword, int levels, const char *leaf)
{
    json_t *definitions = json_object();
    for (int level = 0; level <= levels; level++) {
        g_autofree char *name = g_strdup_printf("%d", level);
        g_autofree char *text =
            g_strdup_printf("{'%s': [{'$ref': '#/$defs/%d'}, {'$ref': '#/$defs/%d'}]}", keyword,
                            level + 1, level + 1);
        json_object_set_new(definitions, name, parse(level < levels ? text : leaf));
    }
    return json_pack("{soss}", "$defs", definitions, "$ref", "#/$defs/0");
}
