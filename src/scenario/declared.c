#include "scenario/declared.h"

/* References may form cycles, and may branch at each step. */
#define MOST_STEPS 1000

/* What the schema's own local $ref names, or NULL. */
static json_t *referent(json_t *root, const json_t *schema)
{
    const char *reference = json_get_string(schema, "$ref");
    if (!reference || !g_str_has_prefix(reference, "#/"))
        return NULL;
    g_auto(GStrv) names = g_strsplit(reference + 2, "/", -1);
    for (char **name = names; *name; name++)
        root = json_object_get(root, *name);
    return root;
}

json_t *declared_referent(struct declared declared)
{
    return referent(declared.root, declared.schema);
}

static unsigned types_of(json_t *root, json_t *schema, int *steps)
{
    static const char *const alternatives[] = {"anyOf", "oneOf", "enum"};
    if (!json_is_object(schema) || ++*steps > MOST_STEPS)
        return TYPE_ANY;
    unsigned types = types_of(root, referent(root, schema), steps);
    if (json_object_get(schema, "type"))
        types &= types_named(json_object_get(schema, "type"));
    size_t index;
    json_t *branch;
    json_array_foreach (json_object_get(schema, "allOf"), index, branch)
        types &= types_of(root, branch, steps);
    for (size_t at = 0; at < G_N_ELEMENTS(alternatives); at++) {
        unsigned some = 0;
        json_array_foreach (json_object_get(schema, alternatives[at]), index, branch)
            some |= g_str_equal(alternatives[at], "enum") ? value_type(branch)
                                                          : types_of(root, branch, steps);
        types &= some ? some : TYPE_ANY;
    }
    return types;
}

unsigned declared_types(struct declared declared)
{
    int steps = 0;
    return types_of(declared.root, declared.schema, &steps);
}

static json_t *find_keyword(struct declared declared, const char *keyword)
{
    json_t *schema = declared.schema;
    for (int steps = 0; schema && steps < MOST_STEPS; steps++) {
        if (json_object_get(schema, keyword))
            return json_object_get(schema, keyword);
        schema = referent(declared.root, schema);
    }
    return NULL;
}

json_t *declared_values(struct declared declared)
{
    return find_keyword(declared, "enum");
}

struct declared declared_items(struct declared declared)
{
    json_t *items = find_keyword(declared, "prefixItems") ? NULL : find_keyword(declared, "items");
    return (struct declared){declared.root, json_is_object(items) ? items : NULL};
}

struct gathering {
    json_t *root;
    json_t *properties;
    bool invites, forbids;
    int steps;
};

/* A property of only some branches is known by name, but is of no certain type. */
static void gather(struct gathering *found, json_t *schema, bool certain)
{
    static const char *const branching[] = {"allOf", "anyOf", "oneOf"};
    if (!json_is_object(schema) || ++found->steps > MOST_STEPS)
        return;
    const char *name;
    size_t index;
    json_t *inner;
    json_object_foreach (json_object_get(schema, "properties"), name, inner)
        if (!json_object_get(found->properties, name))
            json_object_set(found->properties, name, certain ? inner : json_true());
    json_array_foreach (json_object_get(schema, "required"), index, inner)
        if (json_is_string(inner) && !json_object_get(found->properties, json_string_value(inner)))
            json_object_set(found->properties, json_string_value(inner), json_true());
    const json_t *others = json_object_get(schema, "additionalProperties");
    found->forbids |= json_is_false(others);
    found->invites |=
        (others && !json_is_false(others)) || json_object_get(schema, "patternProperties");
    gather(found, referent(found->root, schema), certain);
    gather(found, json_object_get(schema, "then"), false);
    gather(found, json_object_get(schema, "else"), false);
    for (size_t at = 0; at < G_N_ELEMENTS(branching); at++)
        json_array_foreach (json_object_get(schema, branching[at]), index, inner)
            gather(found, inner, certain && at == 0);
}

json_t *declared_properties(struct declared declared, bool *open)
{
    struct gathering found = {.root = declared.root, .properties = json_object()};
    gather(&found, declared.schema, true);
    *open = found.invites || found.steps > MOST_STEPS ||
            (json_object_size(found.properties) == 0 && !found.forbids);
    return found.properties;
}
