/* Small pieces of reading and writing JSON that all the model APIs need. */
#include "wire/model_dialect.h"

#include <string.h>

/* The characters in one event of a scripted stream: few, so that clients must join them. */
#define PIECE_LENGTH 16

json_t *model_parse(struct span text, GError **error)
{
    json_t *exact = json_parse(text.bytes, text.length, NULL);
    if (exact)
        return exact;
    g_autoptr(json_t) rounded =
        json_loadb(text.bytes ? text.bytes : "", text.length,
                   JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    g_autofree char *again = rounded ? json_text(rounded) : NULL;
    if (again)
        text = span_of_text(again);
    return json_parse(text.bytes, text.length, error);
}

json_t *member_of(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text ? text : "";
}

bool has_type(const json_t *object, const char *type)
{
    return json_is_text(json_object_get(object, "type"), type);
}

bool is_switched_on(const json_t *option)
{
    return option && !json_is_false(option) && (!json_is_array(option) || json_array_size(option));
}

json_t *item_at(const json_t *list, size_t index)
{
    if (json_is_array(list))
        return json_array_get(list, index);
    return index == 0 && !json_is_null(list) ? (json_t *)list : NULL;
}

void messages_add_part(json_t *messages, const char *role, const char *key, json_t *part)
{
    json_t *last = json_array_get(messages, json_array_size(messages) - 1);
    if (json_is_text(json_object_get(last, "role"), role))
        json_array_append_new(json_object_get(last, key), part);
    else
        json_array_append_new(messages, json_pack("{sss[o]}", "role", role, key, part));
}

json_t *call_object_args(const json_t *call)
{
    json_t *args = json_object_get(call, "args");
    return json_is_object(args) ? json_incref(args) : json_object();
}

json_t *tool_declaration(const json_t *tool, const char *schema_key)
{
    return json_pack("{sssO*sO*}", "name", text_of(tool, "name"), "description",
                     member_of(tool, "description"), schema_key, member_of(tool, "schema"));
}

void set_unless_empty(json_t *object, const char *key, json_t *array)
{
    if (json_array_size(array) > 0)
        json_object_set(object, key, array);
}

json_t *answer_id(const struct model_answer *answer, const char *prefix)
{
    return json_sprintf("%s%s", prefix, answer->id);
}

bool answer_is_custom(const struct model_answer *answer)
{
    return strcmp(text_of(answer->tool, "kind"), "custom") == 0;
}

char *answer_content(const struct model_answer *answer)
{
    if (!answer->tool)
        return g_strdup(answer->text);
    const json_t *input = answer_is_custom(answer) ? member_of(answer->args, "input") : NULL;
    return json_plain_text(input ? input : answer->args);
}

json_t *answer_pieces(const struct model_answer *answer)
{
    g_autofree char *content = answer_content(answer);
    json_t *pieces = json_array();
    for (const char *start = content, *end = content; *start; start = end) {
        for (int count = 0; *end && count < PIECE_LENGTH; count++)
            end = g_utf8_find_next_char(end, NULL);
        json_array_append_new(pieces, json_string_lossy(start, (size_t)(end - start)));
    }
    return pieces;
}

const char *status_name_of(const struct status_name *names, int status, const char *otherwise)
{
    for (; names->status != 0; names++)
        if (names->status == status)
            return names->name;
    return otherwise;
}
