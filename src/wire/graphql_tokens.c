#include "wire/graphql_tokens.h"

#include <string.h>

#define BLOCK_QUOTE "\"\"\""

void graphql_fail(struct graphql_tokens *tokens, const char *format, ...)
{
    tokens->kind = TOKEN_END;
    if (tokens->error)
        return;
    struct span before = {tokens->document.bytes,
                          (size_t)(tokens->text.bytes - tokens->document.bytes)};
    int line = 1;
    for (struct span passed; span_cut(&before, '\n', &passed);)
        line++;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail_input(&tokens->error, "line %d, column %ld: %s", line,
               g_utf8_strlen(before.bytes, (gssize)before.length) + 1, cause);
}

static bool take_prefix(struct span *text, const char *prefix)
{
    struct span rest = *text;
    if (!span_is(span_take(&rest, strlen(prefix)), prefix))
        return false;
    *text = rest;
    return true;
}

/* Takes the bytes at the start that are in `set`, or else those that are not. */
static struct span take_run(struct span *text, const char *set, bool inside)
{
    size_t length = 0;
    while (length < text->length &&
           (text->bytes[length] && strchr(set, text->bytes[length])) == inside)
        length++;
    return span_take(text, length);
}

static void skip_ignored(struct span *text)
{
    for (bool more = true; more;) {
        more = take_run(text, " \t\r\n,", true).length > 0 || take_prefix(text, "\xEF\xBB\xBF");
        if (take_prefix(text, "#")) {
            take_run(text, "\r\n", false);
            more = true;
        }
    }
}

/* Without the indentation that all lines but the first share, and blank lines at either end. */
static json_t *block_value(GString *raw)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct span));
    size_t indent = SIZE_MAX;
    guint first = G_MAXUINT, last = 0;
    struct span rest = span_of_string(raw);
    do {
        struct span line = take_run(&rest, "\r\n", false), words = line;
        size_t blanks = take_run(&words, " \t", true).length;
        if (words.length > 0) {
            indent = lines->len > 0 ? MIN(indent, blanks) : indent;
            first = MIN(first, lines->len);
            last = lines->len;
        }
        g_array_append_val(lines, line);
    } while (take_prefix(&rest, "\r\n") || span_take(&rest, 1).length > 0);
    g_autoptr(GString) value = g_string_new(NULL);
    for (guint at = first; at <= last; at++) {
        struct span line = g_array_index(lines, struct span, at);
        span_take(&line, at > 0 ? indent : 0);
        g_string_append(value, at > first ? "\n" : "");
        span_append_to(line, value);
    }
    return json_stringn(value->str, value->len);
}

static json_t *read_block_string(struct span *rest)
{
    g_autoptr(GString) raw = g_string_new(NULL);
    while (!take_prefix(rest, BLOCK_QUOTE)) {
        if (rest->length == 0)
            return NULL;
        if (take_prefix(rest, "\\" BLOCK_QUOTE))
            g_string_append(raw, BLOCK_QUOTE);
        else
            span_append_to(span_take(rest, 1), raw);
    }
    return block_value(raw);
}

/* After "\u{". */
static bool append_code_point(GString *json, struct span *rest)
{
    g_autofree char *digits = span_dup(take_run(rest, G_CSET_DIGITS "abcdefABCDEF", true));
    guint64 code = 0;
    if (!take_prefix(rest, "}") ||
        !g_ascii_string_to_unsigned(digits, 16, 0, G_MAXINT32, &code, NULL) ||
        !g_unichar_validate((gunichar)code))
        return false;
    if (code <= G_MAXUINT16)
        g_string_append_printf(json, "\\u%04x", (unsigned)code);
    else
        g_string_append_unichar(json, (gunichar)code);
    return true;
}

/* A string is JSON's, but for "\u{...}" and bare control characters. */
static json_t *read_string(struct span *rest)
{
    g_autoptr(GString) json = g_string_new("\"");
    while (!take_prefix(rest, "\"")) {
        if (rest->length == 0 || rest->bytes[0] == '\n' || rest->bytes[0] == '\r')
            return NULL;
        if (take_prefix(rest, "\\u{")) {
            if (!append_code_point(json, rest))
                return NULL;
        } else if ((unsigned char)rest->bytes[0] < ' ') {
            g_string_append_printf(json, "\\u%04x", (unsigned)span_take(rest, 1).bytes[0]);
        } else {
            span_append_to(span_take(rest, rest->bytes[0] == '\\' ? 2 : 1), json);
        }
    }
    g_string_append_c(json, '"');
    return json_parse(json->str, json->len, NULL);
}

/* Returns what is wrong, or NULL. */
static const char *read_token(struct graphql_tokens *tokens)
{
    struct span *rest = &tokens->rest;
    char first = rest->bytes[0];
    tokens->kind = TOKEN_LITERAL;
    if (take_prefix(rest, BLOCK_QUOTE)) {
        tokens->literal = read_block_string(rest);
        return tokens->literal ? NULL : "this block string does not end";
    }
    if (take_prefix(rest, "\"")) {
        tokens->literal = read_string(rest);
        return tokens->literal ? NULL : "this string does not end, or has a bad escape";
    }
    if (first == '-' || g_ascii_isdigit(first)) {
        struct span number = take_run(rest, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.+-", true);
        tokens->literal = json_parse(number.bytes, number.length, NULL);
        return tokens->literal ? NULL : "this number is malformed or too large";
    }
    tokens->kind = TOKEN_NAME;
    if (take_run(rest, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", true).length > 0)
        return NULL;
    tokens->kind = TOKEN_MARK;
    if (!take_prefix(rest, "..."))
        span_take(rest, 1);
    return NULL;
}

void graphql_advance(struct graphql_tokens *tokens)
{
    g_clear_pointer(&tokens->literal, json_decref);
    skip_ignored(&tokens->rest);
    tokens->kind = TOKEN_END;
    tokens->text = tokens->rest;
    if (tokens->error || tokens->rest.length == 0)
        return;
    const char *problem = read_token(tokens);
    tokens->text.length -= tokens->rest.length;
    if (problem)
        graphql_fail(tokens, "%s", problem);
}
