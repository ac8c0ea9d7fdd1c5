#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static bool steers_terminal(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escape(GString *out, gunichar character)
{
    if (character == '\n' || character == '\t') {
        g_string_append(out, character == '\n' ? "\\n" : "\\t");
        return;
    }
    glong count = 0;
    g_autofree gunichar2 *units = g_ucs4_to_utf16(&character, 1, NULL, &count, NULL);
    for (glong index = 0; index < count; index++)
        g_string_append_printf(out, "\\u%04x", units[index]);
}

static char *escape_controls(const char *bytes, size_t length, bool keep_layout)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (steers_terminal(character) &&
            !(keep_layout && (character == '\n' || character == '\t')))
            append_escape(out, character);
        else
            g_string_append_unichar(out, character);
    }
    return g_string_free(out, FALSE);
}

char *text_printable(const char *text)
{
    return escape_controls(text, strlen(text), false);
}

char *text_printable_stream(GString *held, const char *bytes, size_t length)
{
    const gunichar incomplete = (gunichar)-2;
    g_string_append_len(held, bytes, (gssize)length);
    const char *end = held->str + held->len;
    const char *last = g_utf8_find_prev_char(held->str, end);
    if (last && *last && g_utf8_get_char_validated(last, end - last) == incomplete)
        end = last;
    char *shown = escape_controls(held->str, (size_t)(end - held->str), true);
    g_string_erase(held, 0, end - held->str);
    return shown;
}

char *text_shorten(const char *text, size_t width)
{
    const char *cut = text;
    for (size_t kept = 1; *cut && kept < width; kept++)
        cut = g_utf8_find_next_char(cut, NULL);
    if (!*cut || !*g_utf8_find_next_char(cut, NULL))
        return g_strdup(text);
    return g_strdup_printf("%.*s…", (int)(cut - text), text);
}

/* Edits between two words, letter case aside; swapping two neighbours is one edit. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strlen(from) + 1;
    size_t columns = strlen(to) + 1;
    size_t cells = rows * columns;
    g_autofree size_t *cost = g_new0(size_t, cells);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            size_t at = row * columns + column;
            if (row == 0 || column == 0) {
                cost[at] = row + column;
                continue;
            }
            bool differs = g_ascii_tolower(from[row - 1]) != g_ascii_tolower(to[column - 1]);
            cost[at] =
                MIN(cost[at - columns - 1] + differs, MIN(cost[at - columns], cost[at - 1]) + 1);
            if (row > 1 && column > 1 && from[row - 1] == to[column - 2] &&
                from[row - 2] == to[column - 1])
                cost[at] = MIN(cost[at], cost[at - 2 * columns - 2] + 1);
        }
    }
    return cost[cells - 1];
}

char *text_suggestion(const char *word, const char *const *known)
{
    const size_t longest_typo = 64;
    size_t length = strlen(word);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; length > 0 && length <= longest_typo && *known; known++) {
        size_t distance = edit_distance(word, *known);
        bool abbreviated = length >= 3 && (g_str_has_prefix(*known, word) ||
                                           (strlen(*known) >= 3 && g_str_has_prefix(word, *known)));
        if (distance < least && (abbreviated || distance <= (length + 2) / 3)) {
            least = distance;
            nearest = *known;
        }
    }
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

char *text_size(int64_t bytes)
{
    static const char *const units[] = {" bytes", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return g_strdup_printf("%" PRId64 "%s", bytes, units[unit]);
}

char *text_duration(int64_t milliseconds)
{
    if (milliseconds < 1000)
        return g_strdup_printf("%" PRId64 "ms", milliseconds);
    if (milliseconds % 60000 == 0)
        return g_strdup_printf("%" PRId64 "m", milliseconds / 60000);
    return g_strdup_printf("%gs", (double)(milliseconds - milliseconds % 100) / 1000);
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

char *text_last_line(const char *bytes, size_t length)
{
    const size_t width = 300;
    const size_t searched = 8192;
    size_t start = length > searched ? length - searched : 0;
    g_autofree char *text =
        g_strchomp(g_utf8_make_valid(length ? &bytes[start] : "", (gssize)(length - start)));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines);
    g_autoptr(GRegex) names_error =
        g_regex_new("^\\s*(\\S*(Error|Exception)\\b|error\\b|fatal:|panic:|not ok )", 0, 0, NULL);
    /* Node and test runners go on after the error, with a stack, a version or totals. */
    for (guint index = count; index-- > 0;)
        if (g_regex_match(names_error, lines[index], 0, NULL))
            return text_shorten(g_strchug(lines[index]), width);
    return text_shorten(count > 0 ? g_strchug(lines[count - 1]) : "", width);
}
