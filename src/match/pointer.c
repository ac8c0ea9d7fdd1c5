#include "match/pointer.h"

void pointer_append(GString *pointer, const char *token)
{
    g_string_append_c(pointer, '/');
    for (; *token; token++) {
        if (*token == '~' || *token == '/')
            g_string_append(pointer, *token == '~' ? "~0" : "~1");
        else
            g_string_append_c(pointer, *token);
    }
}

bool pointer_append_way(GString *pointer, const json_t *document, const json_t *target)
{
    size_t start = pointer->len;
    const char *key;
    size_t index;
    json_t *member;
    if (document == target)
        return true;
    json_object_foreach ((json_t *)document, key, member) {
        pointer_append(pointer, key);
        if (pointer_append_way(pointer, member, target))
            return true;
        g_string_truncate(pointer, start);
    }
    json_array_foreach (document, index, member) {
        g_string_append_printf(pointer, "/%zu", index);
        if (pointer_append_way(pointer, member, target))
            return true;
        g_string_truncate(pointer, start);
    }
    return false;
}

json_t *pointer_step(const json_t *container, const char *token)
{
    guint64 index = 0;
    if (json_is_array(container))
        return g_ascii_string_to_unsigned(token, 10, 0, SIZE_MAX, &index, NULL)
                   ? json_array_get(container, index)
                   : NULL;
    g_autoptr(GString) key = g_string_new(token);
    g_string_replace(key, "~1", "/", 0);
    g_string_replace(key, "~0", "~", 0);
    return json_object_get(container, key->str);
}
