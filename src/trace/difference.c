#include "trace/difference.h"

#include <string.h>

#define SHOWN_WIDTH 120
#define SHOWN_BEFORE 30

static json_t *steadied(json_t *value, const GRegex *passing)
{
    if (json_is_string(value)) {
        g_autofree char *text = json_plain_text(value);
        g_autofree char *steady = g_regex_replace_literal(passing, text, -1, 0, "~", 0, NULL);
        return steady ? json_string(steady) : json_incref(value);
    }
    json_t *copy = json_copy(value);
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(copy, key, steadied(member, passing));
    json_array_foreach (value, index, member)
        json_array_set_new(copy, index, steadied(member, passing));
    return copy;
}

/* Compiled once, since a replay compares each of its actions. */
static const GRegex *passing_values(void)
{
    static GRegex *passing;
    /* cch is a checksum that Claude Code puts in its system prompt. */
    if (!passing)
        passing = g_regex_new(
            "\\b(?:cch=\\w+|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"
            "|\\d{4}-\\d\\d-\\d\\dT?|\\d\\d?:\\d\\d:\\d\\d(?:\\.\\d+)?|[\\d.]+ ?(?:ms|seconds)\\b"
            "|(?:[A-Z][a-z]+day, )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* "
            "\\d\\d?, "
            "\\d{4})"
            "(?:\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?)?",
            G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return passing;
}

static json_t *comparable(const json_t *value, bool loosely)
{
    if (!value || !loosely)
        return json_incref((json_t *)value);
    json_t *steady = steadied((json_t *)value, passing_values());
    json_object_del(steady, "headers");
    return steady;
}

char *comparable_text(const json_t *value, bool loosely)
{
    g_autoptr(json_t) steady = comparable(value, loosely);
    g_autofree char *text = json_dumps(steady, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_COMPACT);
    return g_strdup(text ? text : "null");
}

static bool differ(const json_t *left, const json_t *right)
{
    return left != right && !json_equal(left, right);
}

/* Moves both to their first members that differ, if they are containers of one kind. */
static bool descend(json_t **recorded, json_t **now, GString *place)
{
    if (json_is_array(*recorded) && json_is_array(*now)) {
        size_t index = 0;
        while (index < json_array_size(*now) &&
               !differ(json_array_get(*recorded, index), json_array_get(*now, index)))
            index++;
        g_string_append_printf(place, "[%zu]", index);
        *recorded = json_array_get(*recorded, index);
        *now = json_array_get(*now, index);
        return true;
    }
    if (!json_is_object(*recorded) || !json_is_object(*now))
        return false;
    g_autoptr(json_t) both = json_copy(*recorded);
    json_object_update(both, *now);
    const char *key;
    json_t *member;
    json_object_foreach (both, key, member) {
        if (!differ(json_object_get(*recorded, key), json_object_get(*now, key)))
            continue;
        g_string_append_printf(place, "%s%s", place->len > 0 ? "." : "", key);
        *recorded = json_object_get(*recorded, key);
        *now = json_object_get(*now, key);
        return true;
    }
    return false;
}

/* A long text is shown from just before where it parts from the other. */
static char *show(const json_t *value, const json_t *other)
{
    if (!value)
        return g_strdup("absent");
    const char *text = json_string_value(value);
    const char *other_text = json_string_value(other);
    size_t same = 0;
    while (text && other_text && text[same] && text[same] == other_text[same])
        same++;
    if (same <= SHOWN_BEFORE)
        return json_excerpt(value, SHOWN_WIDTH);
    g_autofree char *tail =
        g_strconcat("…", g_utf8_find_next_char(&text[same - SHOWN_BEFORE], NULL), NULL);
    g_autoptr(json_t) shortened = json_string(tail);
    return json_excerpt(shortened, SHOWN_WIDTH);
}

char *describe_difference(const json_t *recorded, const json_t *now, bool loosely)
{
    g_autoptr(json_t) whole_recorded = comparable(recorded, loosely);
    g_autoptr(json_t) whole_now = comparable(now, loosely);
    json_t *was = whole_recorded;
    json_t *is = whole_now;
    g_autoptr(GString) place = g_string_new(NULL);
    while (descend(&was, &is, place))
        continue;
    g_autofree char *before = show(was, is);
    g_autofree char *after = show(is, was);
    return g_strdup_printf("%s was %s, and is now %s", place->len > 0 ? place->str : "it", before,
                           after);
}
