/* Turns the objects of a schema into nodes and rules. */
#include "base/limits.h"
#include "match/compiler.h"
#include "match/quote.h"
#include "match/shape.h"

#include <stdlib.h>

static struct pattern *compile_pattern(struct compiler *compiler, struct fault fault,
                                       const char *text, size_t length)
{
    g_autoptr(GError) cause = NULL;
    struct pattern *pattern = pattern_compile(text, length, &cause);
    if (!pattern)
        compiler_fail(compiler, fault, "%s is not a valid pattern: %s",
                      quote_name(text, length).text, cause->message);
    return pattern;
}

static void list_branches(struct rule *rule)
{
    const char *name;
    size_t length;
    size_t index;
    json_t *member;
    if (rule->keyword->shape == SHAPE_SCHEMA) {
        rule->branches = g_new0(struct branch, 1);
        rule->branches[rule->branch_count++].source = rule->source;
        return;
    }
    rule->branches =
        g_new0(struct branch, json_object_size(rule->source) + json_array_size(rule->source));
    json_object_keylen_foreach (rule->source, name, length, member)
        rule->branches[rule->branch_count++] =
            (struct branch){.name = name, .length = length, .source = member};
    json_array_foreach (rule->source, index, member)
        rule->branches[rule->branch_count++].source = member;
}

static bool compile_branches(struct compiler *compiler, const struct node *node, struct rule *rule)
{
    list_branches(rule);
    if (rule->keyword->id == KEYWORD_PROPERTIES)
        rule->positions = json_object();
    for (size_t index = 0; index < rule->branch_count; index++) {
        struct branch *branch = &rule->branches[index];
        if (rule->positions)
            json_object_setn_new_nocheck(rule->positions, branch->name, branch->length,
                                         json_integer((json_int_t)index));
        if (rule->keyword->id == KEYWORD_PATTERN_PROPERTIES) {
            struct fault fault = {node->source, rule->keyword->name, branch->name};
            branch->pattern = compile_pattern(compiler, fault, branch->name, branch->length);
            if (!branch->pattern)
                return false;
        }
        if (!is_schema(branch->source))
            continue;
        branch->node = compile_node(compiler, branch->source, node->resource);
        if (!branch->node)
            return false;
    }
    return true;
}

static bool compile_rule(struct compiler *compiler, const struct node *node, struct rule *rule)
{
    const struct keyword *keyword = rule->keyword;
    struct fault fault = {node->source, keyword->name, NULL};
    if (keyword->shape >= SHAPE_SCHEMA || keyword->shape == SHAPE_NAMES_MAP)
        return compile_branches(compiler, node, rule);
    if (keyword->shape == SHAPE_COUNT)
        rule->count = (size_t)MIN(json_number_value(rule->source), 0x1p62);
    if (keyword->id == KEYWORD_TYPE)
        rule->types = types_named(rule->source);
    if (keyword->id == KEYWORD_ENUM)
        rule->set = value_set_new(rule->source, compiler->schema->tolerance);
    if (keyword->id != KEYWORD_PATTERN)
        return true;
    rule->pattern = compile_pattern(compiler, fault, json_string_value(rule->source),
                                    json_string_length(rule->source));
    return rule->pattern != NULL;
}

static bool add_rule(struct compiler *compiler, struct node *node, const struct keyword *keyword,
                     json_t *value)
{
    bool overridden = node->resource->dialect == DIALECT_7 && keyword->id != KEYWORD_REF &&
                      keyword->id < KEYWORD_DEFINITIONS && json_object_get(node->source, "$ref");
    if (overridden && compiler->strict)
        return compiler_fail(compiler, (struct fault){node->source, keyword->name, NULL},
                             "draft 7 ignores \"%s\" beside \"$ref\"; put both under \"allOf\"",
                             keyword->name);
    if (overridden)
        return true;
    g_autofree char *member = NULL;
    g_autofree char *problem = shape_problem(keyword, value, &member);
    if (problem)
        return compiler_fail(compiler, (struct fault){node->source, keyword->name, member}, "%s",
                             problem);
    if (keyword->id == KEYWORD_NOTE)
        return true;
    struct rule *rule = &node->rules[node->rule_count++];
    *rule = (struct rule){.keyword = keyword, .source = value};
    node->keywords |= UINT64_C(1) << keyword->id;
    return compile_rule(compiler, node, rule);
}

static int rule_order(const void *left, const void *right)
{
    const struct rule *rules[] = {left, right};
    return (int)rules[0]->keyword->id - (int)rules[1]->keyword->id;
}

static bool compile_rules(struct compiler *compiler, struct node *node)
{
    const char *name;
    size_t length;
    json_t *value;
    node->rules = g_new0(struct rule, json_object_size(node->source));
    json_object_keylen_foreach (node->source, name, length, value) {
        const struct keyword *keyword = keyword_find(name, length, value, node->resource->dialect);
        if (keyword && !add_rule(compiler, node, keyword, value))
            return false;
        if (!keyword && compiler->strict && !g_str_has_prefix(name, "x-"))
            return compiler_fail_unknown(compiler, node, name, length);
    }
    if (node->rule_count > 1)
        qsort(node->rules, node->rule_count, sizeof node->rules[0], rule_order);
    return true;
}

struct node *compile_node(struct compiler *compiler, json_t *source, struct resource *resource)
{
    struct node *node = g_hash_table_lookup(resource->nodes, source);
    if (node)
        return node;
    if (compiler->depth > LIMIT_JSON_DEPTH) {
        compiler_fail(compiler, (struct fault){.object = source},
                      "schemas are nested more than %d deep", LIMIT_JSON_DEPTH);
        return NULL;
    }
    node = g_new0(struct node, 1);
    *node = (struct node){.source = source, .resource = resource};
    g_ptr_array_add(compiler->schema->nodes, node);
    g_hash_table_insert(resource->nodes, source, node);
    compiler->depth++;
    bool compiled = identify_node(compiler, node) && compile_rules(compiler, node);
    compiler->depth--;
    return compiled ? node : NULL;
}

void node_free(struct node *node)
{
    for (size_t index = 0; index < node->rule_count; index++) {
        struct rule *rule = &node->rules[index];
        for (size_t branch = 0; branch < rule->branch_count; branch++)
            pattern_free(rule->branches[branch].pattern);
        g_free(rule->branches);
        value_set_free(rule->set);
        pattern_free(rule->pattern);
        json_decref(rule->positions);
        g_free(rule->dynamic_anchor);
    }
    g_free(node->rules);
    g_free(node);
}
