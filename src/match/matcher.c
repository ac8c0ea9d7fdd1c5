#include "match/matcher.h"

#include "match/compiler.h"
#include "match/evaluate.h"
#include "match/pointer.h"
#include "match/quote.h"

struct value_matcher {
    struct schema *schema;
    enum matcher_subject subject;
    bool wants_line_end;
};

struct argument {
    struct place place;
    struct value_matcher *matcher;
};

struct args_matcher {
    json_t *source;
    size_t count;
    struct argument arguments[];
};

static bool applies_in_place(enum keyword_id id)
{
    return (id >= KEYWORD_REF && id <= KEYWORD_IF) || id == KEYWORD_THEN || id == KEYWORD_ELSE;
}

/* The types named by `root` and by all that it applies to the same value. */
static unsigned types_spoken_of(const struct node *root)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    unsigned types = 0;
    g_ptr_array_add(nodes, (struct node *)root);
    FOR_EACH (const struct node *, node, nodes) {
        for (size_t index = 0; index < node->rule_count; index++) {
            const struct rule *rule = &node->rules[index];
            types |= rule_types(rule);
            for (size_t at = 0; applies_in_place(rule->keyword->id) && at < rule->branch_count;
                 at++)
                if (g_hash_table_add(seen, rule->branches[at].node))
                    g_ptr_array_add(nodes, rule->branches[at].node);
        }
    }
    return types;
}

static enum matcher_subject subject_of(unsigned types)
{
    switch (types) {
    case TYPE_STRING:
        return SUBJECT_TEXT;
    case TYPE_INTEGER:
    case TYPE_FRACTION:
    case TYPE_NUMBER:
        return SUBJECT_NUMBER;
    case TYPE_BOOLEAN:
        return SUBJECT_BOOLEAN;
    case TYPE_OBJECT:
        return SUBJECT_OBJECT;
    case TYPE_ARRAY:
        return SUBJECT_ARRAY;
    default:
        return SUBJECT_ANY;
    }
}

/* A list is compared as it stands, so [{maximum: 5}] would not bound its item. */
static bool refuse_matchers_in_list(const json_t *list, char **where, GError **error)
{
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item) {
        struct schema *schema =
            json_is_object(item) ? matcher_schema_compile(item, NULL, NULL) : NULL;
        if (!schema)
            continue;
        schema_free(schema);
        if (where)
            *where = g_strdup_printf("/%zu", index);
        return fail_input(error,
                          "%s looks like a matcher, but a list is compared as it stands; write "
                          "{prefixItems: [...]} to match each item, or {const: [...]} for this "
                          "very list",
                          quote(item).text);
    }
    return true;
}

/* As JSON, a line break and a pattern's escape for one both end in \n. */
static bool has_final_line_end(const json_t *source)
{
    g_autofree char *text = json_text(source);
    return strstr(text, "\\n\"") || strstr(text, "\\n$\"");
}

struct value_matcher *value_matcher_compile(json_t *source, char **where, GError **error)
{
    if (!refuse_matchers_in_list(source, where, error))
        return NULL;
    g_autoptr(json_t) document =
        json_is_object(source) ? json_incref(source) : json_pack("{sO}", "const", source);
    struct schema *schema = matcher_schema_compile(document, where, error);
    if (!schema)
        return NULL;
    struct value_matcher *matcher = g_new(struct value_matcher, 1);
    *matcher = (struct value_matcher){schema, subject_of(types_spoken_of(schema->root)),
                                      has_final_line_end(source)};
    return matcher;
}

bool value_matcher_wants_line_end(const struct value_matcher *matcher)
{
    return matcher->wants_line_end;
}

void value_matcher_free(struct value_matcher *matcher)
{
    if (matcher)
        schema_free(matcher->schema);
    g_free(matcher);
}

enum matcher_subject value_matcher_subject(const struct value_matcher *matcher)
{
    return matcher->subject;
}

enum match value_matcher_test(const struct value_matcher *matcher, const json_t *value,
                              char **reason)
{
    return evaluate_schema(matcher->schema, value, NULL, reason);
}

static bool add_argument(struct args_matcher *matcher, struct place place, json_t *source,
                         char **where, GError **error)
{
    g_autofree char *inner = NULL;
    struct value_matcher *compiled = value_matcher_compile(source, &inner, error);
    if (compiled) {
        matcher->arguments[matcher->count++] = (struct argument){place, compiled};
    } else if (where) {
        GString *pointer = g_string_new(NULL);
        pointer_append(pointer, place.name);
        *where = g_string_free(g_string_append(pointer, inner), FALSE);
    }
    return compiled != NULL;
}

struct args_matcher *args_matcher_compile(json_t *source, char **where, GError **error)
{
    size_t count = json_object_size(source);
    if (count == 0) {
        if (where)
            *where = g_strdup("");
        fail_input(error,
                   "expected a mapping of one or more argument names to matchers, got %s; to match "
                   "any arguments, leave it out",
                   quote(source).text);
        return NULL;
    }
    struct args_matcher *matcher = g_malloc0(sizeof *matcher + count * sizeof(struct argument));
    matcher->source = json_incref(source);
    const char *name;
    size_t length;
    json_t *member;
    json_object_keylen_foreach (source, name, length, member) {
        if (!add_argument(matcher, (struct place){NULL, name, length}, member, where, error)) {
            args_matcher_free(matcher);
            return NULL;
        }
    }
    return matcher;
}

void args_matcher_free(struct args_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t index = 0; index < matcher->count; index++)
        value_matcher_free(matcher->arguments[index].matcher);
    json_decref(matcher->source);
    g_free(matcher);
}

static enum match test_argument(const struct argument *argument, const json_t *args, char **reason)
{
    const json_t *value = json_object_getn(args, argument->place.name, argument->place.length);
    return evaluate_schema(argument->matcher->schema, value, &argument->place, reason);
}

json_t *args_matcher_source(const struct args_matcher *matcher)
{
    return matcher ? matcher->source : NULL;
}

enum match args_matcher_test(const struct args_matcher *matcher, const json_t *args, char **reason)
{
    enum match result = MATCH_YES;
    const struct argument *culprit = NULL;
    for (size_t index = 0; matcher && index < matcher->count && result != MATCH_NO; index++) {
        enum match next = test_argument(&matcher->arguments[index], args, NULL);
        if (next < result) {
            result = next;
            culprit = &matcher->arguments[index];
        }
    }
    if (culprit && reason)
        test_argument(culprit, args, reason);
    return result;
}
