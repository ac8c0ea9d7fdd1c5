/* Says what is wrong with a schema, and where. */
#include "base/text.h"
#include "match/compiler.h"
#include "match/pointer.h"
#include "match/quote.h"
#include "match/shape.h"

/* Nodes do not keep their places: only a fault needs one, and it can be searched for. A fault in
 * another document is put at the top of this one. */
static char *fault_pointer(const json_t *document, struct fault fault)
{
    GString *pointer = g_string_new(NULL);
    if (pointer_append_way(pointer, document, fault.object) && fault.keyword) {
        pointer_append(pointer, fault.keyword);
        if (fault.member)
            pointer_append(pointer, fault.member);
    }
    return g_string_free(pointer, FALSE);
}

bool compiler_fail(struct compiler *compiler, struct fault fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (compiler->where)
        *compiler->where = fault_pointer(compiler->schema->document, fault);
    return fail_input(compiler->error, "%s", message);
}

/* In a matcher, an unknown keyword is as likely to be the name of a field: `note: x` is no attempt
 * at "not", nor `cost: 5` at "const". */
static bool is_plausible_in_matcher(const struct keyword *keyword, const json_t *value)
{
    g_autofree char *problem = shape_problem(keyword, value, NULL);
    return !problem && keyword->id != KEYWORD_CONST && keyword->id < KEYWORD_UNCHECKED;
}

static char *suggest_keyword(const struct compiler *compiler, const struct node *node,
                             const char *name, const json_t *value)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct keyword *keyword = keyword_table(); keyword->name; keyword++)
        if ((keyword->dialects & node->resource->dialect) &&
            (!compiler->schema->is_matcher || is_plausible_in_matcher(keyword, value)))
            g_ptr_array_add(names, (char *)keyword->name);
    g_ptr_array_add(names, NULL);
    return text_suggestion(name, (const char *const *)names->pdata);
}

bool compiler_fail_unknown(struct compiler *compiler, const struct node *node, const char *name,
                           size_t length)
{
    struct fault fault = {node->source, name, NULL};
    struct quote quoted = quote_name(name, length);
    const json_t *value = json_object_getn(node->source, name, length);
    bool old = node->resource->dialect == DIALECT_7;
    if (keyword_find(name, length, value, old ? DIALECT_2020_12 : DIALECT_7))
        return compiler_fail(compiler, fault,
                             "%s is a keyword of draft %s, but this is draft %s; set \"$schema\"",
                             quoted.text, old ? "2020-12" : "7", old ? "7" : "2020-12");
    g_autofree char *suggestion = suggest_keyword(compiler, node, name, value);
    if (!compiler->schema->is_matcher || *suggestion)
        return compiler_fail(compiler, fault, "unknown keyword %s in a %s%s", quoted.text,
                             compiler->schema->is_matcher ? "matcher" : "schema", suggestion);
    return compiler_fail(compiler, fault,
                         "unknown keyword %s in a matcher; a mapping is a JSON Schema, so write "
                         "{const: {...}} for an equal object, or {properties: {%s: {const: ...}}} "
                         "for one member",
                         quoted.text, quoted.text);
}
