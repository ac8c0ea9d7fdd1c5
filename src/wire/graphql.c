#include "wire/graphql.h"

#include "base/limits.h"
#include "wire/graphql_syntax.h"

#include <string.h>

/* What each counts for against LIMIT_GRAPHQL_EXPANDED_BYTES, besides its text. */
enum {
    SELECTION_BYTES = 256,
    VALUE_BYTES = 8,
};

struct expansion {
    const json_t *fragments, *declared, *given;
    int64_t room;
    GError *error; /* the first one, after which nothing more is expanded */
};

static void refuse(struct expansion *expansion, const char *before, const char *name,
                   const char *after)
{
    if (!expansion->error)
        fail_input(&expansion->error, "%s%s%s", before, name, after);
}

static bool spend(struct expansion *expansion, size_t bytes)
{
    expansion->room -= (int64_t)bytes;
    if (expansion->room < 0)
        refuse(expansion, "its fragments and variables expand too far; use fewer of them", "", "");
    return !expansion->error;
}

static json_t *variable_value(struct expansion *expansion, const char *name)
{
    const json_t *declared = json_object_get(expansion->declared, name);
    json_t *given = json_object_get(expansion->given, name);
    json_t *value = given ? given : json_object_get(declared, "default");
    if (!declared)
        refuse(expansion, "the operation does not declare the variable $", name, "");
    if (json_get_bool(declared, "required") && (!value || json_is_null(value)))
        refuse(expansion, "the variable $", name, " needs a value");
    g_autofree char *text = json_text(value);
    return spend(expansion, strlen(name) + strlen(text)) ? json_incref(value) : NULL;
}

/* A new value with its variables filled in, or NULL for a variable that was not given. */
static json_t *fill(struct expansion *expansion, json_t *value)
{
    if (!spend(expansion, VALUE_BYTES + json_string_length(value)))
        return NULL;
    if (json_get_string(value, GRAPHQL_VARIABLE))
        return variable_value(expansion, json_get_string(value, GRAPHQL_VARIABLE));
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *filled = json_is_object(value) ? json_object() : json_array(), *inner;
    const char *key;
    size_t index;
    json_object_foreach (value, key, inner) {
        json_t *member = spend(expansion, strlen(key)) ? fill(expansion, inner) : NULL;
        if (member)
            json_object_set_new(filled, key, member);
    }
    json_array_foreach (value, index, inner) {
        json_t *item = fill(expansion, inner);
        json_array_append_new(filled, item ? item : json_null());
    }
    return filled;
}

/* The `if` of a selection's directive, or `absent` if it has none of that name. */
static bool condition(struct expansion *expansion, const json_t *selection, const char *name,
                      bool absent)
{
    const json_t *directive = json_object_get(json_object_get(selection, "directives"), name);
    if (!directive)
        return absent;
    g_autoptr(json_t) value = fill(expansion, json_object_get(directive, "if"));
    if (!json_is_boolean(value))
        refuse(expansion, "@", name, " needs \"if\", true or false");
    return json_is_true(value);
}

/* Where a list of selections stands. */
struct position {
    json_t *on;
    int depth;
    bool is_root;
};

static void expand(struct expansion *expansion, const json_t *selections, struct position at,
                   json_t *fields);

static json_t *expand_field(struct expansion *expansion, const json_t *selection,
                            struct position at)
{
    json_t *key = json_object_get(selection, "key"), *name = json_object_get(selection, "name");
    json_t *field = json_pack("{sOsOsO*}", "key", key, "name", name, "on", at.on);
    spend(expansion, json_string_length(key) + json_string_length(name));
    if (at.is_root)
        json_object_set_new(field, "args", fill(expansion, json_object_get(selection, "args")));
    if (json_object_get(selection, "selections")) {
        json_object_set_new(field, "fields", json_array());
        expand(expansion, json_object_get(selection, "selections"),
               (struct position){.depth = at.depth + 1}, json_object_get(field, "fields"));
    }
    return field;
}

static void expand_fragment(struct expansion *expansion, const json_t *selection,
                            struct position at, json_t *fields)
{
    const char *name = json_get_string(selection, "fragment");
    const json_t *fragment = name ? json_object_get(expansion->fragments, name) : selection;
    if (name && spend(expansion, strlen(name)) && !fragment)
        refuse(expansion, "there is no fragment \"", name, "\"");
    json_t *on = json_object_get(fragment, "on");
    expand(expansion, json_object_get(fragment, "selections"),
           (struct position){on ? on : at.on, at.depth + 1, at.is_root}, fields);
}

static void expand(struct expansion *expansion, const json_t *selections, struct position at,
                   json_t *fields)
{
    if (at.depth > LIMIT_GRAPHQL_DEPTH)
        refuse(expansion, "its fragments are nested too deep, or one includes itself", "", "");
    size_t index;
    const json_t *selection;
    json_array_foreach (selections, index, selection) {
        if (!spend(expansion, SELECTION_BYTES))
            return;
        if (condition(expansion, selection, "skip", false) ||
            !condition(expansion, selection, "include", true))
            continue;
        if (json_object_get(selection, "key"))
            json_array_append_new(fields, expand_field(expansion, selection, at));
        else
            expand_fragment(expansion, selection, at, fields);
    }
}

static bool agree_on(const json_t *left, const json_t *right, const char *key)
{
    return json_equal(json_object_get(left, key), json_object_get(right, key));
}

/* A root field that is written twice under one key is executed once. */
static json_t *merge_roots(const json_t *fields, json_t *kind, GError **error)
{
    g_autoptr(json_t) by_key = json_object();
    g_autoptr(json_t) roots = json_array();
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field) {
        const char *key = json_get_string(field, "key");
        const json_t *first = json_object_get(by_key, key);
        if (!first) {
            json_object_set(field, "kind", kind);
            json_object_set(by_key, key, field);
            json_array_append(roots, field);
        } else if (agree_on(first, field, "name") && agree_on(first, field, "args")) {
            json_array_extend(json_object_get(first, "fields"), json_object_get(field, "fields"));
        } else {
            fail_input(error, "two different fields are called \"%s\"; give one an alias", key);
            return NULL;
        }
    }
    if (json_array_size(roots) <= LIMIT_BATCH)
        return g_steal_pointer(&roots);
    fail_input(error, "it has more than %d root fields", LIMIT_BATCH);
    return NULL;
}

static const json_t *choose_operation(const json_t *operations, const char *name, GError **error)
{
    const json_t *chosen = NULL, *operation;
    size_t index, count = 0;
    json_array_foreach (operations, index, operation) {
        if (!name || json_is_text(json_object_get(operation, "name"), name)) {
            chosen = operation;
            count++;
        }
    }
    if (count == 1)
        return chosen;
    if (name)
        fail_input(error, "it has %zu operations called \"%s\"", count, name);
    else
        fail_input(error, "it has %zu operations; send one, or name it in operationName", count);
    return NULL;
}

json_t *graphql_root_fields(struct span document, const char *name, const json_t *variables,
                            GError **error)
{
    g_autoptr(json_t) tree = graphql_parse(document, error);
    const json_t *operation =
        tree ? choose_operation(json_object_get(tree, "operations"), name, error) : NULL;
    if (!operation)
        return NULL;
    struct expansion expansion = {.fragments = json_object_get(tree, "fragments"),
                                  .declared = json_object_get(operation, "variables"),
                                  .given = variables,
                                  .room = LIMIT_GRAPHQL_EXPANDED_BYTES};
    g_autoptr(json_t) fields = json_array();
    expand(&expansion, json_object_get(operation, "selections"),
           (struct position){.depth = 1, .is_root = true}, fields);
    if (!expansion.error)
        return merge_roots(fields, json_object_get(operation, "kind"), error);
    g_propagate_error(error, expansion.error);
    return NULL;
}
