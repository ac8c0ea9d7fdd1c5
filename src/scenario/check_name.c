#include "scenario/check_name.h"

#include "base/text.h"
#include "scenario/matchers.h"

#include <inttypes.h>

enum {
    VALUE_WIDTH = 40,
    SQL_WIDTH = 70,
    NAME_WIDTH = 120,
};

static void append_value(GString *name, const struct node *node)
{
    g_autoptr(json_t) value = node_json(node);
    g_autofree char *excerpt = json_excerpt(value, VALUE_WIDTH);
    g_string_append_printf(name, " %s", excerpt);
}

/* Text on one line, with single spaces. */
static void append_text(GString *name, const char *text, size_t width)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (; *text; text++)
        if (!g_ascii_isspace(*text) || (text[1] && !g_ascii_isspace(text[1])))
            g_string_append_c(line, g_ascii_isspace(*text) ? ' ' : *text);
    g_autofree char *shortened = text_shorten(g_strchug(line->str), width);
    g_string_append_printf(name, " %s", shortened);
}

static void append_keyword(GString *name, const struct member *keyword)
{
    static const char *const signs[][2] = {
        {"const", "="},
        {"enum", "in"},
        {"maximum", "<="},
        {"minimum", ">="},
        {"exclusiveMaximum", "<"},
        {"exclusiveMinimum", ">"},
    };
    const char *word = keyword->key->text;
    if (g_str_equal(word, "pattern")) {
        g_autofree char *pattern = text_shorten(keyword->value->text, VALUE_WIDTH);
        g_string_append_printf(name, " matches /%s/", pattern);
        return;
    }
    for (size_t at = 0; at < G_N_ELEMENTS(signs); at++)
        if (g_str_equal(signs[at][0], keyword->key->text))
            word = signs[at][1];
    g_string_append_printf(name, " %s", word);
    append_value(name, keyword->value);
}

static void append_matcher(GString *name, const struct node *matcher, const char *equals)
{
    if (matcher->kind != NODE_MAP) {
        g_string_append_printf(name, " %s", equals);
        append_value(name, matcher);
        return;
    }
    FOR_EACH (const struct member *, keyword, matcher->members) {
        g_string_append(name, keyword_index ? " and" : "");
        append_keyword(name, keyword);
    }
}

static void append_action(GString *name, const struct node *action)
{
    const struct node *subject = action_matcher_tool(action);
    if (node_get(action, "said") || node_get(action, "heard")) {
        g_string_append(name, node_get(action, "said") ? " said" : " heard");
        append_matcher(name, subject, "exactly");
        return;
    }
    g_string_append(name, node_get(action, "host") ? " host" : "");
    g_string_append(name, node_get(action, "own_tool") ? " own tool" : "");
    g_string_append_printf(name, " %s", subject->text);
    const struct node *args = node_get(action, "args");
    for (guint at = 0; args && at < args->members->len; at++) {
        const struct member *argument = args->members->pdata[at];
        g_string_append_printf(name, "%s %s", at ? "," : "", argument->key->text);
        append_matcher(name, argument->value, "=");
    }
}

static void append_count(GString *name, const struct check *check)
{
    if (check->kind == CHECK_NEVER && check->max > 0)
        g_string_append_printf(name, " more than %" PRId64, check->max);
    else if (check->kind != CHECK_CALLS || (check->min == 1 && check->max == INT64_MAX))
        return;
    else if (check->max == INT64_MAX)
        g_string_append_printf(name, " at least %" PRId64, check->min);
    else if (check->min == check->max)
        g_string_append_printf(name, " exactly %" PRId64, check->max);
    else if (check->min == 0)
        g_string_append_printf(name, " at most %" PRId64, check->max);
    else
        g_string_append_printf(name, " %" PRId64 " to %" PRId64, check->min, check->max);
    g_string_append_printf(name, " time%s", text_plural(check->max));
}

static void append_subject(GString *name, const struct check *check, const struct node *subject)
{
    g_autoptr(GPtrArray) parts = node_one_or_many(subject);
    switch (check->kind) {
    case CHECK_CALLS:
    case CHECK_NEVER:
    case CHECK_ALWAYS:
    case CHECK_ORDER:
        FOR_EACH (const struct node *, action, parts) {
            g_string_append(name, action_index ? " then" : "");
            append_action(name, action);
        }
        break;
    case CHECK_BEFORE:
        append_action(name, node_get(subject, "then"));
        g_string_append(name, ", first");
        append_action(name, node_get(subject, "first"));
        g_string_append(name, check->names->len ? " with the same" : "");
        break;
    case CHECK_ANSWER:
        append_matcher(name, subject, "is");
        break;
    case CHECK_UNCHANGED:
        break;
    default:
        FOR_EACH (const struct node *, word, parts)
            append_text(name, word->text, SQL_WIDTH);
    }
}

char *check_default_name(const struct check *check, const struct node *map,
                         const struct member *head)
{
    g_autoptr(GString) name = g_string_new(head->key->text);
    append_subject(name, check, head->value);
    FOR_EACH (const char *, listed, check->names)
        g_string_append_printf(name, "%s %s", listed_index ? "," : "", listed);
    append_count(name, check);
    if (node_get(map, "is"))
        append_matcher(name, node_get(map, "is"), "is");
    g_autofree char *printable = text_printable(name->str);
    return text_shorten(printable, NAME_WIDTH);
}
