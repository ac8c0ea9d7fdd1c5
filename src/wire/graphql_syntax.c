/* After an error every token is the end, so each rule unwinds with what it has, and only
 * graphql_parse() looks at the error. */
#include "wire/graphql_syntax.h"

#include "base/limits.h"
#include "wire/graphql_tokens.h"

static json_t *read_value(struct graphql_tokens *tokens, int depth);
static json_t *read_selections(struct graphql_tokens *tokens, int depth);

static bool is_at(const struct graphql_tokens *tokens, const char *text)
{
    return tokens->kind != TOKEN_END && span_is(tokens->text, text);
}

static bool take(struct graphql_tokens *tokens, const char *text)
{
    bool found = is_at(tokens, text);
    if (found)
        graphql_advance(tokens);
    return found;
}

static void expect(struct graphql_tokens *tokens, const char *text)
{
    if (!take(tokens, text))
        graphql_fail(tokens, "expected \"%s\"", text);
}

/* Whether another item comes before `closer`, which it takes. */
static bool goes_on(struct graphql_tokens *tokens, const char *closer)
{
    if (tokens->kind == TOKEN_END)
        expect(tokens, closer);
    return !tokens->error && !take(tokens, closer);
}

static void check_depth(struct graphql_tokens *tokens, int depth)
{
    if (depth > LIMIT_GRAPHQL_DEPTH)
        graphql_fail(tokens, "nested more than %d deep", LIMIT_GRAPHQL_DEPTH);
}

static json_t *read_name(struct graphql_tokens *tokens)
{
    if (tokens->kind != TOKEN_NAME) {
        graphql_fail(tokens, "expected a name");
        return json_string("");
    }
    json_t *name = json_stringn(tokens->text.bytes, tokens->text.length);
    graphql_advance(tokens);
    return name;
}

/* Reads a name that `object` must not have yet. */
static json_t *read_new_name(struct graphql_tokens *tokens, const json_t *object)
{
    if (tokens->kind == TOKEN_NAME &&
        json_object_getn(object, tokens->text.bytes, tokens->text.length))
        graphql_fail(tokens, "\"%.*s\" is given twice", (int)tokens->text.length,
                     tokens->text.bytes);
    return read_name(tokens);
}

static json_t *read_members(struct graphql_tokens *tokens, const char *closer, int depth)
{
    json_t *members = json_object();
    while (goes_on(tokens, closer)) {
        g_autoptr(json_t) name = read_new_name(tokens, members);
        expect(tokens, ":");
        json_object_set_new(members, json_string_value(name), read_value(tokens, depth + 1));
    }
    return members;
}

static json_t *read_value(struct graphql_tokens *tokens, int depth)
{
    check_depth(tokens, depth);
    if (take(tokens, "$"))
        return json_pack("{so}", GRAPHQL_VARIABLE, read_name(tokens));
    if (take(tokens, "{"))
        return read_members(tokens, "}", depth);
    if (take(tokens, "[")) {
        json_t *list = json_array();
        while (goes_on(tokens, "]"))
            json_array_append_new(list, read_value(tokens, depth + 1));
        return list;
    }
    if (take(tokens, "true"))
        return json_true();
    if (take(tokens, "false"))
        return json_false();
    if (take(tokens, "null"))
        return json_null();
    if (tokens->kind == TOKEN_NAME)
        return read_name(tokens);
    if (tokens->kind != TOKEN_LITERAL)
        graphql_fail(tokens, "expected a value");
    json_t *literal = g_steal_pointer(&tokens->literal);
    graphql_advance(tokens);
    return literal;
}

static json_t *read_arguments(struct graphql_tokens *tokens)
{
    return take(tokens, "(") ? read_members(tokens, ")", 0) : json_object();
}

static json_t *read_directives(struct graphql_tokens *tokens)
{
    json_t *directives = json_object();
    while (take(tokens, "@")) {
        bool repeatable = !is_at(tokens, "skip") && !is_at(tokens, "include");
        g_autoptr(json_t) name = read_new_name(tokens, repeatable ? NULL : directives);
        json_object_set_new(directives, json_string_value(name), read_arguments(tokens));
    }
    return directives;
}

static json_t *read_field(struct graphql_tokens *tokens, int depth)
{
    json_t *field = json_object(), *key = read_name(tokens);
    json_object_set_new(field, "key", key);
    json_object_set_new(field, "name", take(tokens, ":") ? read_name(tokens) : json_incref(key));
    json_object_set_new(field, "args", read_arguments(tokens));
    json_object_set_new(field, "directives", read_directives(tokens));
    if (is_at(tokens, "{"))
        json_object_set_new(field, "selections", read_selections(tokens, depth + 1));
    return field;
}

/* After "...". */
static json_t *read_spread(struct graphql_tokens *tokens, int depth)
{
    json_t *spread = json_object();
    if (take(tokens, "on"))
        json_object_set_new(spread, "on", read_name(tokens));
    else if (tokens->kind == TOKEN_NAME)
        json_object_set_new(spread, "fragment", read_name(tokens));
    json_object_set_new(spread, "directives", read_directives(tokens));
    if (!json_object_get(spread, "fragment"))
        json_object_set_new(spread, "selections", read_selections(tokens, depth + 1));
    return spread;
}

static json_t *read_selections(struct graphql_tokens *tokens, int depth)
{
    json_t *selections = json_array();
    check_depth(tokens, depth);
    expect(tokens, "{");
    do
        json_array_append_new(selections, take(tokens, "...") ? read_spread(tokens, depth)
                                                              : read_field(tokens, depth));
    while (goes_on(tokens, "}"));
    return selections;
}

/* Returns whether it ends in "!". */
static bool skip_type(struct graphql_tokens *tokens, int depth)
{
    check_depth(tokens, depth);
    if (take(tokens, "[")) {
        skip_type(tokens, depth + 1);
        expect(tokens, "]");
    } else {
        json_decref(read_name(tokens));
    }
    return take(tokens, "!");
}

static json_t *read_variables(struct graphql_tokens *tokens)
{
    json_t *variables = json_object();
    for (bool any = take(tokens, "("); any && goes_on(tokens, ")");) {
        expect(tokens, "$");
        g_autoptr(json_t) name = read_new_name(tokens, variables);
        expect(tokens, ":");
        json_t *variable = json_pack("{sb}", "required", skip_type(tokens, 0));
        if (take(tokens, "="))
            json_object_set_new(variable, "default", read_value(tokens, 0));
        json_decref(read_directives(tokens));
        json_object_set_new(variables, json_string_value(name), variable);
    }
    return variables;
}

static json_t *read_operation(struct graphql_tokens *tokens)
{
    json_t *operation = json_pack("{ss}", "kind", "query");
    if (is_at(tokens, "query") || is_at(tokens, "mutation") || is_at(tokens, "subscription")) {
        json_object_set_new(operation, "kind", read_name(tokens));
        if (tokens->kind == TOKEN_NAME)
            json_object_set_new(operation, "name", read_name(tokens));
        json_object_set_new(operation, "variables", read_variables(tokens));
        json_decref(read_directives(tokens));
    } else if (!is_at(tokens, "{")) {
        graphql_fail(tokens, "expected a query, a mutation or a fragment");
    }
    json_object_set_new(operation, "selections", read_selections(tokens, 1));
    return operation;
}

/* After "fragment". */
static void read_fragment(struct graphql_tokens *tokens, json_t *fragments)
{
    g_autoptr(json_t) name = read_new_name(tokens, fragments);
    expect(tokens, "on");
    json_t *fragment = json_pack("{so}", "on", read_name(tokens));
    json_decref(read_directives(tokens));
    json_object_set_new(fragment, "selections", read_selections(tokens, 1));
    json_object_set_new(fragments, json_string_value(name), fragment);
}

json_t *graphql_parse(struct span document, GError **error)
{
    if (document.length > LIMIT_GRAPHQL_BYTES) {
        fail_input(error, "it is longer than %lld bytes; pass large values as variables",
                   LIMIT_GRAPHQL_BYTES);
        return NULL;
    }
    g_autoptr(json_t) operations = json_array();
    g_autoptr(json_t) fragments = json_object();
    struct graphql_tokens tokens = {.document = document, .rest = document};
    graphql_advance(&tokens);
    while (tokens.kind != TOKEN_END) {
        if (take(&tokens, "fragment"))
            read_fragment(&tokens, fragments);
        else
            json_array_append_new(operations, read_operation(&tokens));
    }
    json_decref(tokens.literal);
    if (!tokens.error)
        return json_pack("{sOsO}", "operations", operations, "fragments", fragments);
    g_propagate_error(error, tokens.error);
    return NULL;
}
