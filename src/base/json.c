#include "base/json.h"

#include "base/limits.h"
#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

static bool nests_within(json_t *value, int depth)
{
    if (!json_is_object(value) && !json_is_array(value))
        return true;
    if (depth == 0)
        return false;
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        if (!nests_within(member, depth - 1))
            return false;
    json_array_foreach (value, index, member)
        if (!nests_within(member, depth - 1))
            return false;
    return true;
}

json_t *json_parse_stored(const char *text, size_t length, GError **error)
{
    json_error_t problem;
    json_t *value = json_loadb(text ? text : "", length,
                               JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (!value) {
        g_autofree char *cause = g_utf8_make_valid(problem.text, -1);
        fail_input(error, "%d:%d: %s", problem.line, MAX(problem.column, 1), cause);
    }
    return value;
}

json_t *json_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(json_t) value = json_parse_stored(text, length, error);
    if (value && !nests_within(value, LIMIT_JSON_DEPTH)) {
        fail_input(error, "1:1: nested more than %d deep", LIMIT_JSON_DEPTH);
        return NULL;
    }
    return g_steal_pointer(&value);
}

/* Each value but the first of its container follows a comma, and each container opens. */
static int64_t estimate_values(const char *text, size_t length)
{
    int64_t count = 0;
    bool quoted = false;
    for (size_t at = 0; at < length; at++) {
        if (text[at] == '\\')
            at++;
        else if (text[at] == '"')
            quoted = !quoted;
        else
            count += !quoted && (text[at] == ',' || text[at] == '[' || text[at] == '{');
    }
    return count;
}

json_t *json_parse_message(const char *text, size_t length, GError **error)
{
    if (length <= LIMIT_MESSAGE_VALUES || estimate_values(text, length) <= LIMIT_MESSAGE_VALUES)
        return json_parse(text, length, error);
    fail_input(error, "1:1: more than the limit of %d values", LIMIT_MESSAGE_VALUES);
    return NULL;
}

int64_t json_count_values(const json_t *value)
{
    int64_t count = 1;
    const char *key;
    size_t index;
    const json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        count += json_count_values(member);
    json_array_foreach (value, index, member)
        count += json_count_values(member);
    return count;
}

void json_write_string(GString *out, const char *text, size_t length)
{
    g_string_append_c(out, '"');
    size_t plain = 0;
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)text[at];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        g_string_append_len(out, text + plain, (gssize)(at - plain));
        plain = at + 1;
        g_string_append_c(out, '\\');
        if (byte >= ' ')
            g_string_append_c(out, (char)byte);
        else if (byte == '\n')
            g_string_append_c(out, 'n');
        else if (byte == '\t')
            g_string_append_c(out, 't');
        else
            g_string_append_printf(out, "u%04x", byte);
    }
    g_string_append_len(out, text + plain, (gssize)(length - plain));
    g_string_append_c(out, '"');
}

static void write_real(GString *out, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        g_snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (g_ascii_strtod(digits, NULL) == number)
            break;
    }
    g_string_append(out, digits);
    /* A real must read back as a real: SQLite tells 12.0 from 12. */
    if (!strpbrk(digits, ".e"))
        g_string_append(out, ".0");
}

static void write_object(GString *out, json_t *object)
{
    const char *key;
    size_t key_length;
    json_t *member;
    const char *separator = "";
    g_string_append_c(out, '{');
    json_object_keylen_foreach (object, key, key_length, member) {
        g_string_append(out, separator);
        separator = ",";
        json_write_string(out, key, key_length);
        g_string_append_c(out, ':');
        json_write(out, member);
    }
    g_string_append_c(out, '}');
}

static void write_array(GString *out, const json_t *array)
{
    g_string_append_c(out, '[');
    for (size_t index = 0; index < json_array_size(array); index++) {
        if (index > 0)
            g_string_append_c(out, ',');
        json_write(out, json_array_get(array, index));
    }
    g_string_append_c(out, ']');
}

void json_write(GString *out, const json_t *value)
{
    char digits[sizeof "-9223372036854775808"];
    switch (value ? json_typeof(value) : JSON_NULL) {
    case JSON_OBJECT:
        write_object(out, (json_t *)value);
        break;
    case JSON_ARRAY:
        write_array(out, value);
        break;
    case JSON_STRING:
        json_write_string(out, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        g_string_append(out, digits);
        break;
    case JSON_REAL:
        write_real(out, json_real_value(value));
        break;
    case JSON_TRUE:
        g_string_append(out, "true");
        break;
    case JSON_FALSE:
        g_string_append(out, "false");
        break;
    case JSON_NULL:
        g_string_append(out, "null");
        break;
    }
}

char *json_text(const json_t *value)
{
    GString *out = g_string_new(NULL);
    json_write(out, value);
    return g_string_free(out, FALSE);
}

char *json_plain_text(const json_t *value)
{
    if (json_is_string(value))
        return g_utf8_make_valid(json_string_value(value), (gssize)json_string_length(value));
    return json_text(value);
}

char *json_excerpt(const json_t *value, size_t width)
{
    g_autofree char *text = json_text(value);
    return text_shorten(text, width);
}

json_t *json_string_lossy(const char *bytes, size_t length)
{
    json_t *exact = json_stringn(bytes ? bytes : "", length);
    if (exact)
        return exact;
    g_autofree char *repaired = g_utf8_make_valid(bytes, (gssize)length);
    return json_string_nocheck(repaired);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool json_is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && json_string_length(value) == strlen(text) &&
           strcmp(json_string_value(value), text) == 0;
}
