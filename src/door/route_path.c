#include "door/route_path.h"

#include "wire/form.h"

#include <string.h>

static bool next_segment(struct span *rest, struct span *segment)
{
    if (span_cut(rest, '/', segment))
        return true;
    *segment = span_take(rest, rest->length);
    return segment->length > 0;
}

static struct span after_first_slash(const char *path, size_t length)
{
    struct span rest = {path, length};
    span_take(&rest, 1);
    return rest;
}

static void string_free(void *string)
{
    g_string_free(string, TRUE);
}

GPtrArray *path_segments(const char *target)
{
    GPtrArray *segments = g_ptr_array_new_with_free_func(string_free);
    struct span rest = after_first_slash(target, strcspn(target, "?"));
    for (struct span segment; next_segment(&rest, &segment);) {
        GString *decoded = g_string_new(NULL);
        percent_decode(decoded, segment);
        g_ptr_array_add(segments, decoded);
    }
    return segments;
}

static bool has(struct span text, char byte)
{
    return text.length > 0 && memchr(text.bytes, byte, text.length);
}

static bool same(struct span left, struct span right)
{
    return left.length == right.length && memcmp(left.bytes, right.bytes, left.length) == 0;
}

/* Takes a pattern's text up to its next argument, decoded. Returns whether there is one. */
static bool take_literal(struct span *pattern, GString *literal)
{
    struct span spelt;
    bool more = span_cut(pattern, '{', &spelt);
    percent_decode(g_string_truncate(literal, 0), more ? spelt : *pattern);
    return more;
}

static void capture(json_t *captures, struct span name, struct span text)
{
    if (!json_object_getn(captures, name.bytes, name.length))
        json_object_setn_new(captures, name.bytes, name.length, json_array());
    json_t *value = json_stringn(text.bytes, text.length);
    json_array_append_new(json_object_getn(captures, name.bytes, name.length),
                          value ? value : json_null());
}

/* An argument takes at least one byte, and ends where the text after it first comes; the last one
 * takes all that it can. So nothing is ever tried twice. */
static bool pattern_fits(struct span pattern, struct span text, json_t *captures)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    bool more = take_literal(&pattern, literal);
    while (same(span_take(&text, literal->len), span_of_string(literal))) {
        struct span name;
        if (!more || !span_cut(&pattern, '}', &name))
            return text.length == 0;
        more = take_literal(&pattern, literal);
        if (text.length <= literal->len)
            return false;
        const char *end = more ? memmem(text.bytes + 1, text.length - 1, literal->str, literal->len)
                               : text.bytes + text.length - literal->len;
        if (!end)
            return false;
        struct span value = span_take(&text, (size_t)(end - text.bytes));
        if (captures)
            capture(captures, name, value);
    }
    return false;
}

static bool segment_fits(struct span pattern, struct span text, json_t *captures)
{
    if (!has(pattern, '{') && !has(pattern, '%'))
        return same(pattern, text);
    /* A real server would take these as steps to another route. */
    if (span_is(text, ".") || span_is(text, ".."))
        return false;
    struct span rest = pattern, name;
    bool is_one_argument = pattern.bytes[0] == '{' && span_cut(&rest, '}', &name) && !rest.length;
    return is_one_argument && !captures ? text.length > 0 : pattern_fits(pattern, text, captures);
}

bool template_fits(const char *template, const GPtrArray *segments, json_t *captures)
{
    struct span rest = after_first_slash(template, strlen(template)), pattern;
    FOR_EACH (const GString *, segment, segments)
        if (!next_segment(&rest, &pattern) ||
            !segment_fits(pattern, span_of_string(segment), captures))
            return false;
    return rest.length == 0;
}

static int literalness(struct span pattern)
{
    if (!has(pattern, '{'))
        return G_MAXINT;
    size_t length = 0;
    for (struct span part; span_cut(&pattern, '{', &part); span_cut(&pattern, '}', &part))
        length += part.length;
    return (int)(length + pattern.length);
}

int template_compare(const char *left, const char *right)
{
    struct span lefts = after_first_slash(left, strlen(left)), one;
    struct span rights = after_first_slash(right, strlen(right)), other;
    int order = 0;
    while (order == 0 && next_segment(&lefts, &one) && next_segment(&rights, &other))
        order = literalness(one) - literalness(other);
    return order;
}
