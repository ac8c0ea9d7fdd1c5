#include "match/schema.h"

#include "match/compiler.h"
#include "match/evaluate.h"

/* The base URI of a document that has no $id. */
#define UNNAMED_DOCUMENT "paddock:///schema"

static struct schema *build(json_t *document, const struct schema_options *options, bool is_matcher,
                            char **where, GError **error)
{
    struct schema *schema = g_new(struct schema, 1);
    *schema = (struct schema){
        .is_matcher = is_matcher,
        .tolerance = is_matcher ? MATCHER_TOLERANCE : 0,
        .document = json_incref(document),
        .documents = json_incref(options->documents),
        .nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_free),
        .resources = g_ptr_array_new_with_free_func((GDestroyNotify)resource_free),
    };
    g_autoptr(GHashTable) resources = g_hash_table_new(g_str_hash, g_str_equal);
    struct compiler compiler = {
        .schema = schema,
        .strict = options->strict,
        .default_dialect = options->draft == DRAFT_7 ? DIALECT_7 : DIALECT_2020_12,
        .resources = resources,
        .where = where,
        .error = error,
    };
    schema->root = compile_document(&compiler, document, UNNAMED_DOCUMENT);
    if (schema->root && resolve_references(&compiler) &&
        (!is_matcher || refuse_accidents(&compiler)))
        return schema;
    schema_free(schema);
    return NULL;
}

struct schema *schema_compile(json_t *document, const struct schema_options *options, char **where,
                              GError **error)
{
    return build(document, options ? options : &(struct schema_options){0}, false, where, error);
}

struct schema *matcher_schema_compile(json_t *document, char **where, GError **error)
{
    return build(document, &(struct schema_options){.strict = true}, true, where, error);
}

void schema_free(struct schema *schema)
{
    if (!schema)
        return;
    g_ptr_array_unref(schema->nodes);
    g_ptr_array_unref(schema->resources);
    json_decref(schema->document);
    json_decref(schema->documents);
    g_free(schema);
}

bool schema_validate(const struct schema *schema, const json_t *value, char **reason)
{
    return evaluate_schema(schema, value, NULL, reason) == MATCH_YES;
}
