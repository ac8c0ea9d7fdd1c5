#include "door/route_types.h"

#include "base/limits.h"
#include "scenario/declared.h"
#include "scenario/node.h"

#include <string.h>

/* The schemas that may describe one value, on whichever branch of anyOf and its kin. */
struct shape {
    json_t *root;
    GPtrArray *schemas; /* json_t, with all that they refer to and branch into */
    unsigned types;     /* 0 if none is declared */
};

static void shape_clear(struct shape *shape)
{
    g_ptr_array_unref(shape->schemas);
}

typedef struct shape shape_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(shape_t, shape_clear)

static void add_branches(struct shape *shape, json_t *schema)
{
    static const char *const branching[] = {"allOf", "anyOf", "oneOf"};
    if (!json_is_object(schema) || shape->schemas->len >= LIMIT_SCHEMA_DEPTH ||
        g_ptr_array_find(shape->schemas, schema, NULL))
        return;
    g_ptr_array_add(shape->schemas, schema);
    shape->types |= types_named(json_object_get(schema, "type"));
    shape->types |= value_type(json_object_get(schema, "const"));
    size_t index;
    json_t *inner;
    json_array_foreach (json_object_get(schema, "enum"), index, inner)
        shape->types |= value_type(inner);
    add_branches(shape, declared_referent((struct declared){shape->root, schema}));
    add_branches(shape, json_object_get(schema, "then"));
    add_branches(shape, json_object_get(schema, "else"));
    for (size_t at = 0; at < G_N_ELEMENTS(branching); at++)
        json_array_foreach (json_object_get(schema, branching[at]), index, inner)
            add_branches(shape, inner);
}

static struct shape shape_of_input(const struct tool *tool)
{
    struct shape shape = {tool->input_schema, g_ptr_array_new(), 0};
    add_branches(&shape, tool->input_schema);
    return shape;
}

static struct shape shape_of_member(const struct shape *parent, const char *name)
{
    struct shape shape = {parent->root, g_ptr_array_new(), 0};
    FOR_EACH (const json_t *, schema, parent->schemas)
        add_branches(&shape, json_object_get(json_object_get(schema, "properties"), name));
    if (shape.schemas->len > 0)
        return shape;
    FOR_EACH (const json_t *, schema, parent->schemas) {
        const char *pattern;
        json_t *inner;
        json_object_foreach (json_object_get(schema, "patternProperties"), pattern, inner)
            add_branches(&shape, inner);
        add_branches(&shape, json_object_get(schema, "additionalProperties"));
    }
    return shape;
}

static struct shape shape_of_item(const struct shape *parent, size_t index)
{
    struct shape shape = {parent->root, g_ptr_array_new(), 0};
    FOR_EACH (const json_t *, schema, parent->schemas) {
        json_t *placed = json_array_get(json_object_get(schema, "prefixItems"), index);
        add_branches(&shape, placed ? placed : json_object_get(schema, "items"));
    }
    return shape;
}

static bool allows(const struct shape *shape, unsigned types)
{
    return shape->types == 0 || (shape->types & types);
}

static bool is_word(const char *text, const char *word, const char *other)
{
    return g_ascii_strcasecmp(text, word) == 0 || g_str_equal(text, other);
}

/* A new number, boolean or null that `text` spells, or NULL. Where text is allowed too, only a
 * spelling that loses nothing is converted: 7, but not 007. */
static json_t *scalar_from(const json_t *string, const struct shape *shape)
{
    const char *text = json_string_value(string);
    if (strlen(text) != json_string_length(string))
        return NULL;
    g_autoptr(json_t) guess = scalar_guess(text);
    if (!json_is_string(guess) && (value_type(guess) & shape->types))
        return g_steal_pointer(&guess);
    if (allows(shape, TYPE_STRING))
        return NULL;
    gint64 integer = 0;
    if (json_is_number(guess) && (shape->types & TYPE_NUMBER))
        return g_steal_pointer(&guess);
    if ((shape->types & TYPE_NUMBER) &&
        g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, NULL))
        return json_integer(integer);
    if ((shape->types & TYPE_BOOLEAN) &&
        (is_word(text, "true", "1") || is_word(text, "false", "0")))
        return json_boolean(is_word(text, "true", "1"));
    return (shape->types & TYPE_NULL) && is_word(text, "null", "") ? json_null() : NULL;
}

static json_t *from_json(json_t *value, const struct shape *shape, bool is_graphql)
{
    if (shape->schemas->len == 0 || json_is_null(value))
        return json_incref(value);
    if (json_is_string(value) && !allows(shape, TYPE_STRING)) {
        json_t *scalar = scalar_from(value, shape);
        if (scalar)
            return scalar;
    }
    if (is_graphql && json_is_integer(value) && (shape->types & ~TYPE_NULL) == TYPE_STRING)
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    json_t *typed =
        json_is_object(value) || json_is_array(value) ? json_copy(value) : json_incref(value);
    const char *name;
    size_t index;
    json_t *inner;
    json_object_foreach (value, name, inner) {
        g_auto(shape_t) member = shape_of_member(shape, name);
        bool stands_for_list = is_graphql && (member.types & ~TYPE_NULL) == TYPE_ARRAY &&
                               !json_is_array(inner) && !json_is_null(inner);
        g_autoptr(json_t) given = stands_for_list ? json_pack("[O]", inner) : json_incref(inner);
        json_object_set_new(typed, name, from_json(given, &member, is_graphql));
    }
    json_array_foreach (value, index, inner) {
        g_auto(shape_t) item = shape_of_item(shape, index);
        json_array_set_new(typed, index, from_json(inner, &item, is_graphql));
    }
    return typed;
}

/* One text as a value of its own: a scalar, or a list or object that is written as JSON. */
static json_t *from_text(json_t *text, const struct shape *shape)
{
    json_t *scalar = scalar_from(text, shape);
    if (scalar || allows(shape, TYPE_STRING))
        return scalar ? scalar : json_incref(text);
    g_autoptr(json_t) parsed = json_parse(json_string_value(text), json_string_length(text), NULL);
    return value_type(parsed) & shape->types & (TYPE_ARRAY | TYPE_OBJECT)
               ? from_json(parsed, shape, false)
               : json_incref(text);
}

/* Whether a comma cannot be part of an item, and so parts two. */
static bool commas_separate(const struct shape *list)
{
    g_auto(shape_t) item = shape_of_item(list, 0);
    bool listed = false;
    FOR_EACH (const json_t *, schema, item.schemas) {
        size_t index;
        const json_t *value;
        json_array_foreach (json_object_get(schema, "enum"), index, value) {
            if (json_is_string(value) && strchr(json_string_value(value), ','))
                return false;
            listed = true;
        }
    }
    return listed || !allows(&item, TYPE_STRING | TYPE_OBJECT | TYPE_ARRAY);
}

static json_t *list_from_texts(const json_t *texts, const struct shape *shape)
{
    json_t *list = json_array(), *text;
    bool split = commas_separate(shape);
    size_t index;
    json_array_foreach (texts, index, text) {
        struct span rest = {json_string_value(text), json_string_length(text)}, part;
        for (bool more = rest.length > 0 || json_array_size(texts) > 1; more;) {
            more = split && span_cut(&rest, ',', &part);
            part = more ? part : rest;
            part = split ? span_trim(part) : part;
            g_autoptr(json_t) piece = json_stringn(part.bytes, part.length);
            g_auto(shape_t) item = shape_of_item(shape, json_array_size(list));
            json_array_append_new(list, from_text(piece, &item));
        }
    }
    return list;
}

static json_t *from_texts(const json_t *texts, const struct shape *shape, const char *name,
                          GError **error)
{
    if (json_array_size(texts) > 1 && allows(shape, TYPE_ARRAY))
        return list_from_texts(texts, shape);
    g_autoptr(json_t) value = from_text(json_array_get(texts, 0), shape);
    if (json_is_string(value) && !allows(shape, TYPE_STRING) && (shape->types & TYPE_ARRAY))
        return list_from_texts(texts, shape);
    for (size_t index = 1; index < json_array_size(texts); index++) {
        g_autoptr(json_t) other = from_text(json_array_get(texts, index), shape);
        if (!typed_agree(name, value, other, error))
            return NULL;
    }
    return g_steal_pointer(&value);
}

static json_t *numbered(const json_t *tree, size_t index)
{
    g_autofree char *key = g_strdup_printf("%zu", index);
    return json_object_get(tree, key);
}

static bool is_numbered_from_zero(const json_t *tree)
{
    for (size_t index = 0; index < json_object_size(tree); index++)
        if (!numbered(tree, index))
            return false;
    return true;
}

/* `name` is NULL for the arguments as a whole. */
static json_t *from_tree(json_t *tree, const struct shape *shape, const char *name, GError **error)
{
    if (json_is_array(tree))
        return from_texts(tree, shape, name, error);
    bool is_list = name && allows(shape, TYPE_ARRAY) && is_numbered_from_zero(tree);
    g_autoptr(json_t) typed = is_list ? json_array() : json_object();
    const char *key;
    json_t *inner;
    json_object_foreach (tree, key, inner) {
        size_t index = json_array_size(typed);
        g_auto(shape_t) part = is_list ? shape_of_item(shape, index) : shape_of_member(shape, key);
        json_t *value =
            from_tree(is_list ? numbered(tree, index) : inner, &part, name ? name : key, error);
        if (!value)
            return NULL;
        if (is_list)
            json_array_append_new(typed, value);
        else
            json_object_set_new(typed, key, value);
    }
    return g_steal_pointer(&typed);
}

json_t *typed_from_texts(const struct tool *tool, json_t *tree, GError **error)
{
    g_auto(shape_t) shape = shape_of_input(tool);
    return from_tree(tree, &shape, NULL, error);
}

json_t *typed_from_json(const struct tool *tool, json_t *args, bool is_graphql)
{
    g_auto(shape_t) shape = shape_of_input(tool);
    return from_json(args, &shape, is_graphql);
}

bool typed_agree(const char *name, const json_t *first, const json_t *second, GError **error)
{
    const size_t width = 60;
    struct budget budget = budget_for(first);
    if (value_equal(first, second, 0, &budget))
        return true;
    g_autofree char *one = json_excerpt(first, width);
    g_autofree char *other = json_excerpt(second, width);
    return fail_input(error, "\"%s\" is given twice, as %s and as %s; send it once", name, one,
                      other);
}
