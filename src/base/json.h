/* JSON values are jansson's. This adds strict reading and exact writing. */
#pragma once

#include "base/base.h"

#include <jansson.h>

/* `g_autoptr(json_t) value = ...` drops the reference at the end of the scope. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Parses any one JSON value. Duplicate keys and nesting past LIMIT_JSON_DEPTH are an ERROR_INPUT,
 * whose message starts with "LINE:COLUMN: ". */
json_t *json_parse(const char *text, size_t length, GError **error);

/* As json_parse(), for what an agent sent: it also refuses more than LIMIT_MESSAGE_VALUES. */
json_t *json_parse_message(const char *text, size_t length, GError **error);

/* Itself and all within it. */
int64_t json_count_values(const json_t *value);

/* As json_parse(), for what Paddock stored: its records wrap values that may be at the limit. */
json_t *json_parse_stored(const char *text, size_t length, GError **error);

/* Appends compact JSON. Numbers take the fewest digits that read back the same, which jansson's
 * own writer does not do. */
void json_write(GString *out, const json_t *value);
void json_write_string(GString *out, const char *text, size_t length);

/* The same as a new string. NULL, an absent value, is written as null. */
char *json_text(const json_t *value);

/* A string's own text, or the JSON of any other value. */
char *json_plain_text(const json_t *value);

/* JSON cut to at most `width` characters, for messages. */
char *json_excerpt(const json_t *value, size_t width);

/* A JSON string of any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *json_string_lossy(const char *bytes, size_t length);

/* A member's value, or NULL, 0 or false if it is absent or of another type. */
const char *json_get_string(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

/* Whether `value` is a string of exactly this text; a NUL inside it does not end it. */
bool json_is_text(const json_t *value, const char *text);
