/* Names in a schema ($id, $schema and anchors), and the references that use them. */
#include "match/compiler.h"
#include "match/pointer.h"
#include "match/quote.h"
#include "match/shape.h"

#include <string.h>

/* A reference made absolute. */
struct address {
    char *uri;
    char *fragment; /* decoded; "" if there is none */
};

static void address_clear(struct address *address)
{
    g_free(address->uri);
    g_free(address->fragment);
}

#define AUTO_ADDRESS __attribute__((cleanup(address_clear)))

/* Reads the member `keyword` of a node, which is a string. */
static bool read_address(struct compiler *compiler, const struct node *node, const char *keyword,
                         struct address *address)
{
    const json_t *source = json_object_get(node->source, keyword);
    const char *text = json_string_value(source);
    size_t length = strcspn(text, "#");
    g_autofree char *relative = g_strndup(text, length);
    address->fragment = g_uri_unescape_string(text + length + (text[length] == '#'), NULL);
    address->uri = length == 0 ? g_strdup(node->resource->uri)
                               : g_uri_resolve_relative(node->resource->uri, relative,
                                                        G_URI_FLAGS_ENCODED, NULL);
    if (address->uri && address->fragment && strlen(text) == json_string_length(source))
        return true;
    compiler_fail(compiler, (struct fault){node->source, keyword, NULL}, "%s is not a valid URI",
                  quote(source).text);
    return false;
}

static struct resource *add_resource(struct compiler *compiler, const char *uri, json_t *source,
                                     unsigned dialect)
{
    struct resource *resource = g_new(struct resource, 1);
    *resource = (struct resource){
        .uri = g_strdup(uri),
        .dialect = dialect,
        .source = source,
        .nodes = g_hash_table_new(NULL, NULL),
        .anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .dynamic_anchors = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_ptr_array_add(compiler->schema->resources, resource);
    g_hash_table_insert(compiler->resources, resource->uri, resource);
    return resource;
}

void resource_free(struct resource *resource)
{
    g_free(resource->uri);
    g_hash_table_unref(resource->nodes);
    g_hash_table_unref(resource->anchors);
    g_hash_table_unref(resource->dynamic_anchors);
    g_free(resource);
}

struct node *compile_document(struct compiler *compiler, json_t *document, const char *uri)
{
    if (is_schema(document))
        return compile_node(compiler, document,
                            add_resource(compiler, uri, document, compiler->default_dialect));
    g_autofree char *problem = schema_shape_problem(document, compiler->default_dialect);
    compiler_fail(compiler, (struct fault){.object = document}, "%s", problem);
    return NULL;
}

static bool fail_name_taken(struct compiler *compiler, const struct node *node, const char *keyword)
{
    return compiler_fail(compiler, (struct fault){node->source, keyword, NULL},
                         "two schemas have the name %s",
                         quote(json_object_get(node->source, keyword)).text);
}

static bool add_anchor(struct compiler *compiler, struct node *node, const char *keyword,
                       const char *name)
{
    if (!name || !*name)
        return true;
    const struct node *other = g_hash_table_lookup(node->resource->anchors, name);
    if (other && other != node)
        return fail_name_taken(compiler, node, keyword);
    g_hash_table_insert(node->resource->anchors, g_strdup(name), node);
    return true;
}

static bool read_id(struct compiler *compiler, struct node *node, unsigned dialect)
{
    AUTO_ADDRESS struct address address = {0};
    if (!read_address(compiler, node, "$id", &address))
        return false;
    if (!g_str_equal(address.uri, node->resource->uri)) {
        const struct resource *other = g_hash_table_lookup(compiler->resources, address.uri);
        if (other && !json_equal(other->source, node->source))
            return fail_name_taken(compiler, node, "$id");
        node->resource = add_resource(compiler, address.uri, node->source, dialect);
        g_hash_table_insert(node->resource->nodes, node->source, node);
    }
    /* Draft 7 writes an anchor as an $id with a fragment; some generators put a pointer there. */
    return address.fragment[0] == '/' || add_anchor(compiler, node, "$id", address.fragment);
}

bool identify_node(struct compiler *compiler, struct node *node)
{
    bool is_root = node->source == node->resource->source;
    bool has_id = json_get_string(node->source, "$id") != NULL;
    const char *meta_schema = json_get_string(node->source, "$schema");
    unsigned dialect = node->resource->dialect;
    if (meta_schema && (is_root || has_id)) {
        g_autoptr(GError) cause = NULL;
        dialect = dialect_find(meta_schema, compiler->schema->documents, &cause);
        if (!dialect)
            return compiler_fail(compiler, (struct fault){node->source, "$schema", NULL}, "%s",
                                 cause->message);
        if (is_root)
            node->resource->dialect = dialect;
    }
    if (dialect == DIALECT_7)
        return !has_id || json_object_get(node->source, "$ref") || read_id(compiler, node, dialect);
    if (has_id && !read_id(compiler, node, dialect))
        return false;
    const char *dynamic = json_get_string(node->source, "$dynamicAnchor");
    if (dynamic)
        g_hash_table_insert(node->resource->dynamic_anchors, (char *)dynamic, node);
    return add_anchor(compiler, node, "$dynamicAnchor", dynamic) &&
           add_anchor(compiler, node, "$anchor", json_get_string(node->source, "$anchor"));
}

/* The schema that a fragment names, or NULL. *resource becomes the one that holds it. */
static json_t *follow_fragment(struct resource **resource, const char *fragment)
{
    json_t *target = (*resource)->source;
    const struct node *root = g_hash_table_lookup((*resource)->nodes, target);
    *resource = root->resource;
    if (*fragment && *fragment != '/') {
        const struct node *anchored = g_hash_table_lookup((*resource)->anchors, fragment);
        return anchored ? anchored->source : NULL;
    }
    g_auto(GStrv) tokens = g_strsplit(fragment, "/", -1);
    for (size_t index = 1; *fragment && target && tokens[index]; index++) {
        target = pointer_step(target, tokens[index]);
        const struct node *passed = g_hash_table_lookup((*resource)->nodes, target);
        if (passed)
            *resource = passed->resource;
    }
    return is_schema(target) ? target : NULL;
}

static bool link_target(struct compiler *compiler, const struct node *node, struct rule *rule,
                        const struct address *address)
{
    struct resource *resource = g_hash_table_lookup(compiler->resources, address->uri);
    json_t *source = resource ? follow_fragment(&resource, address->fragment) : NULL;
    if (!source)
        return compiler_fail(compiler, (struct fault){node->source, rule->keyword->name, NULL},
                             resource ? "there is no schema at %s"
                                      : "%s is in another document, and nothing is fetched; copy "
                                        "that schema under \"$defs\"",
                             quote_wide(rule->source).text);
    rule->branches = g_new0(struct branch, 1);
    rule->branch_count = 1;
    rule->branches[0] =
        (struct branch){.source = source, .node = compile_node(compiler, source, resource)};
    if (rule->keyword->id == KEYWORD_DYNAMIC_REF &&
        g_hash_table_contains(resource->dynamic_anchors, address->fragment))
        rule->dynamic_anchor = g_strdup(address->fragment);
    return rule->branches[0].node != NULL;
}

static bool resolve_reference(struct compiler *compiler, const struct node *node, struct rule *rule)
{
    AUTO_ADDRESS struct address address = {0};
    if (!read_address(compiler, node, rule->keyword->name, &address))
        return false;
    if (!g_hash_table_contains(compiler->resources, address.uri)) {
        json_t *document = json_object_get(compiler->schema->documents, address.uri);
        if (document && !compile_document(compiler, document, address.uri)) {
            g_prefix_error(compiler->error, "in %s: ", address.uri);
            return false;
        }
        if (!document && !*address.fragment)
            rule->meta_dialect = dialect_of_meta_schema(address.uri);
    }
    return rule->meta_dialect || link_target(compiler, node, rule, &address);
}

bool resolve_references(struct compiler *compiler)
{
    /* The list grows as targets are compiled, and their references are reached in turn. */
    FOR_EACH (struct node *, node, compiler->schema->nodes) {
        for (size_t index = 0; index < node->rule_count; index++) {
            enum keyword_id id = node->rules[index].keyword->id;
            if ((id == KEYWORD_REF || id == KEYWORD_DYNAMIC_REF) &&
                !resolve_reference(compiler, node, &node->rules[index]))
                return false;
        }
    }
    return true;
}
