#include "scenario/fit.h"

#include "scenario/fields.h"

json_t *fit_value(const struct node *node, struct declared declared)
{
    if (node->kind == NODE_SCALAR) {
        unsigned types = node->untyped ? declared_types(declared) : TYPE_ANY;
        bool as_text = types & TYPE_STRING && !(types & value_type(node->value));
        return as_text ? json_string_nocheck(node->text) : node_json(node);
    }
    if (node->kind == NODE_LIST) {
        json_t *array = json_array();
        FOR_EACH (const struct node *, item, node->items)
            json_array_append_new(array, fit_value(item, declared_items(declared)));
        return array;
    }
    bool open = false;
    g_autoptr(json_t) properties = declared_properties(declared, &open);
    json_t *object = json_object();
    FOR_EACH (const struct member *, member, node->members) {
        const char *name = member->key->text;
        struct declared inner = {declared.root, json_object_get(properties, name)};
        json_object_set_new_nocheck(object, name, fit_value(member->value, inner));
    }
    return object;
}

static bool is_among(const json_t *value, const json_t *values)
{
    for (size_t at = 0; at < json_array_size(values); at++) {
        const json_t *other = json_array_get(values, at);
        if (json_is_number(value) && json_is_number(other)
                ? json_number_value(value) == json_number_value(other)
                : json_equal(value, other))
            return true;
    }
    return false;
}

static bool check_types(unsigned types, const struct node *written, struct declared declared,
                        const char *subject, GError **error)
{
    unsigned allowed = declared_types(declared);
    if (types & allowed)
        return true;
    g_autofree char *wanted = types_phrase(allowed);
    g_autofree char *given = types_phrase(types);
    bool quotes_help = allowed & TYPE_STRING && !json_is_string(written->value);
    return fail_at(error, written->place,
                   "this can never match: it speaks of %s, but \"%s\" is declared as %s; %s", given,
                   subject, wanted,
                   quotes_help && written->kind == NODE_SCALAR ? "put it in quotes"
                                                               : "write a value of that type");
}

static json_t *fit_constant(const struct node *node, struct declared declared, const char *subject,
                            GError **error)
{
    g_autoptr(json_t) value = fit_value(node, declared);
    if (node->kind == NODE_LIST && !(declared_types(declared) & TYPE_ARRAY)) {
        fail_at(error, node->place,
                "this can never match: a list matches an equal list, and \"%s\" is no array; for "
                "one of several values, write {enum: [...]}",
                subject);
        return NULL;
    }
    if (!check_types(value_type(value), node, declared, subject, error))
        return NULL;
    for (guint at = 0; node->kind == NODE_LIST && at < node->items->len; at++) {
        g_autoptr(json_t) item =
            fit_constant(node->items->pdata[at], declared_items(declared), subject, error);
        if (!item)
            return NULL;
    }
    const json_t *values = declared_values(declared);
    if (!values || is_among(value, values))
        return g_steal_pointer(&value);
    g_autofree char *given = json_excerpt(value, 60);
    g_autofree char *listed = json_excerpt(values, 200);
    fail_at(error, node->place, "this can never match: \"%s\" is never %s; use one of %s", subject,
            given, listed);
    return NULL;
}

typedef json_t *fitter(const struct node *node, struct declared declared, const char *subject,
                       GError **error);

/* Here and below, what has the wrong form is passed on for the matcher's compiler to refuse. */
static json_t *fit_each(fitter *fit, const struct node *list, struct declared declared,
                        const char *subject, GError **error)
{
    if (list->kind != NODE_LIST)
        return node_json(list);
    g_autoptr(json_t) array = json_array();
    FOR_EACH (const struct node *, item, list->items)
        if (json_array_append_new(array, fit(item, declared, subject, error)) != 0)
            return NULL;
    return g_steal_pointer(&array);
}

static json_t *fit_schema(const struct node *node, struct declared declared, const char *subject,
                          GError **error);

static json_t *fit_properties(const struct node *map, struct declared declared, const char *subject,
                              GError **error)
{
    if (map->kind != NODE_MAP)
        return node_json(map);
    bool open = false;
    g_autoptr(json_t) properties = declared_properties(declared, &open);
    g_autoptr(json_t) object = json_object();
    FOR_EACH (const struct member *, member, map->members) {
        const char *name = member->key->text;
        struct declared inner = {declared.root, json_object_get(properties, name)};
        if (!inner.schema && !open) {
            g_autoptr(GPtrArray) known = json_keys(properties);
            g_autofree char *context = g_strdup_printf(" of \"%s\"", subject);
            fail_unknown(error, member->key->place, "property", name, context, known);
            return NULL;
        }
        if (json_object_set_new(object, name, fit_schema(member->value, inner, name, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&object);
}

static unsigned types_of_keyword(const struct member *keyword)
{
    static const struct {
        unsigned types;
        const char *keywords[7];
    } families[] = {
        {TYPE_NUMBER, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}},
        {TYPE_STRING, {"pattern", "minLength", "maxLength"}},
        {TYPE_ARRAY, {"items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"}},
        {TYPE_OBJECT, {"properties", "required", "minProperties", "maxProperties"}},
    };
    if (g_str_equal(keyword->key->text, "type")) {
        g_autoptr(json_t) type = node_json(keyword->value);
        return types_named(type) ? types_named(type) : TYPE_ANY;
    }
    for (size_t at = 0; at < G_N_ELEMENTS(families); at++)
        if (g_strv_contains(families[at].keywords, keyword->key->text))
            return families[at].types;
    return TYPE_ANY;
}

static json_t *fit_keyword(const struct member *keyword, struct declared declared,
                           const char *subject, GError **error)
{
    static const char *const branching[] = {"allOf", "anyOf", "oneOf", NULL};
    static const char *const on_same_value[] = {"not", "if", "then", "else", NULL};
    const char *name = keyword->key->text;
    const struct node *value = keyword->value;
    if (!check_types(types_of_keyword(keyword), keyword->key, declared, subject, error))
        return NULL;
    if (g_str_equal(name, "pattern") && value->kind == NODE_SCALAR && !node_is_null(value))
        return json_string_nocheck(value->as_pattern ? value->as_pattern : value->text);
    if (g_str_equal(name, "const"))
        return fit_constant(value, declared, subject, error);
    if (g_str_equal(name, "enum"))
        return fit_each(fit_constant, value, declared, subject, error);
    if (g_str_equal(name, "properties"))
        return fit_properties(value, declared, subject, error);
    if (g_strv_contains(branching, name))
        return fit_each(fit_schema, value, declared, subject, error);
    if (g_strv_contains(on_same_value, name))
        return fit_schema(value, declared, subject, error);
    bool on_items = g_str_equal(name, "items") || g_str_equal(name, "contains");
    struct declared inner = on_items ? declared_items(declared) : (struct declared){0};
    return value->kind == NODE_LIST
               ? fit_each(fit_schema, value, (struct declared){0}, subject, error)
               : fit_schema(value, inner, subject, error);
}

static json_t *fit_schema(const struct node *node, struct declared declared, const char *subject,
                          GError **error)
{
    if (node->kind != NODE_MAP)
        return node_json(node);
    g_autoptr(json_t) schema = json_object();
    FOR_EACH (const struct member *, keyword, node->members)
        if (json_object_set_new(schema, keyword->key->text,
                                fit_keyword(keyword, declared, subject, error)) != 0)
            return NULL;
    return g_steal_pointer(&schema);
}

json_t *fit_matcher(const struct node *node, struct declared declared, const char *subject,
                    GError **error)
{
    return (node->kind == NODE_MAP ? fit_schema : fit_constant)(node, declared, subject, error);
}
