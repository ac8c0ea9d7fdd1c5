#include "scenario/template.h"

#include "scenario/placeholder.h"
#include "state/sql.h"

#include <string.h>

static json_t *look_up(const char *name, const json_t *args, const json_t *row)
{
    const char *column = placeholder_column(name);
    return column ? sql_case_value(row, column) : json_object_get(args, name);
}

static json_t *fill_string(const char *text, const json_t *args, const json_t *row)
{
    g_autofree char *alone = placeholder_alone(text);
    if (alone) {
        json_t *value = look_up(alone, args, row);
        return value ? json_incref(value) : json_null();
    }
    g_autoptr(GString) filled = g_string_new(NULL);
    for (struct piece piece; piece_next(&text, &piece);) {
        if (!piece.is_placeholder) {
            g_string_append_len(filled, piece.start, (gssize)piece.length);
            continue;
        }
        g_autofree char *name = g_strndup(piece.start, piece.length);
        const json_t *value = look_up(name, args, row);
        if (json_is_string(value))
            g_string_append_len(filled, json_string_value(value),
                                (gssize)json_string_length(value));
        else
            json_write(filled, value);
    }
    return json_stringn_nocheck(filled->str, filled->len);
}

json_t *template_fill(json_t *literal, const json_t *args, const json_t *row)
{
    if (json_is_string(literal) && strstr(json_string_value(literal), "${"))
        return fill_string(json_string_value(literal), args, row);
    if (!json_is_object(literal) && !json_is_array(literal))
        return json_incref(literal);
    json_t *filled = json_is_object(literal) ? json_object() : json_array();
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (literal, key, inner)
        json_object_set_new_nocheck(filled, key, template_fill(inner, args, row));
    json_array_foreach (literal, index, inner)
        json_array_append_new(filled, template_fill(inner, args, row));
    return filled;
}
