#include "wire/graphql.h"

#include <string.h>

/* What a selected field counts for besides its text: about the memory that holds it. */
#define FIELD_BYTES 32

/* With no schema, a fragment on another type may still be on an interface of this one: the fields
 * that the object has are taken to be of that kind. */
static bool applies(const json_t *field, const json_t *object)
{
    const json_t *on = json_object_get(field, "on");
    const json_t *type = json_object_get(object, GRAPHQL_TYPENAME);
    return !on || !type || json_equal(on, type) ||
           json_object_get(object, json_get_string(field, "name"));
}

/* Clients add __typename to every selection and match fragments by it, so an object that has none
 * is given the type that a fragment names, or else its field's name with a capital. */
static json_t *guess_type(const json_t *parent)
{
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(parent, "fields"), index, field)
        if (json_object_get(field, "on"))
            return json_incref(json_object_get(field, "on"));
    g_autofree char *name = g_strdup(json_get_string(parent, "name"));
    name[0] = g_ascii_toupper(name[0]);
    return json_string(name);
}

/* The fields that apply, by key. Those that share one are joined. */
static json_t *group_fields(const json_t *parent, const json_t *object, int64_t *room)
{
    json_t *groups = json_object(), *field;
    size_t index;
    json_array_foreach (json_object_get(parent, "fields"), index, field) {
        const char *key = json_get_string(field, "key");
        json_t *inner = json_object_get(field, "fields");
        *room -= (int64_t)(FIELD_BYTES + strlen(key) + json_array_size(inner));
        if (!applies(field, object))
            continue;
        if (json_object_get(groups, key))
            json_array_extend(json_object_get(json_object_get(groups, key), "fields"), inner);
        else
            json_object_set_new(groups, key,
                                json_pack("{sOso*}", "name", json_object_get(field, "name"),
                                          "fields", json_copy(inner)));
    }
    return groups;
}

static json_t *select_members(const json_t *parent, const json_t *object, int64_t *room)
{
    g_autoptr(json_t) groups = group_fields(parent, object, room);
    g_autoptr(json_t) selected = json_object();
    g_autoptr(json_t) type = guess_type(parent);
    const char *key;
    json_t *field;
    json_object_foreach (groups, key, field) {
        const char *name = json_get_string(field, "name");
        json_t *member = json_object_get(object, name);
        if (!member)
            member = g_str_equal(name, GRAPHQL_TYPENAME) ? type : json_null();
        if (json_object_set_new(selected, key, graphql_select(field, member, room)) != 0)
            return NULL;
    }
    return g_steal_pointer(&selected);
}

json_t *graphql_select(const json_t *field, json_t *result, int64_t *room)
{
    if (*room < 0)
        return NULL;
    if (json_object_get(field, "fields") && json_is_object(result))
        return select_members(field, result, room);
    if (!json_object_get(field, "fields") || !json_is_array(result)) {
        g_autofree char *text = json_text(result);
        *room -= (int64_t)strlen(text);
        return *room < 0 ? NULL : json_incref(result);
    }
    g_autoptr(json_t) items = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (result, index, item)
        if (json_array_append_new(items, graphql_select(field, item, room)) != 0)
            return NULL;
    return g_steal_pointer(&items);
}
