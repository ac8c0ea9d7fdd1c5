/* A matcher that always holds passes a goal unearned, and one that never holds does the same for a
 * `never`. These are the ways in which valid JSON Schema does either without its author noticing.
 */
#include "match/compiler.h"
#include "match/quote.h"

#include <string.h>

static struct fault fault_at(const struct node *node, const struct rule *rule)
{
    return (struct fault){node->source, rule->keyword->name, NULL};
}

unsigned rule_types(const struct rule *rule)
{
    unsigned types = rule->types | rule->keyword->bounds;
    if (rule->keyword->id == KEYWORD_CONST)
        return value_type(rule->source);
    for (size_t index = 0; rule->set && index < json_array_size(rule->source); index++)
        types |= value_type(json_array_get(rule->source, index));
    return types;
}

/* Whether the keyword speaks of the members or items that the others left over. */
static bool is_for_the_rest(const struct node *node, enum keyword_id id)
{
    return id == KEYWORD_ADDITIONAL_PROPERTIES || id == KEYWORD_UNEVALUATED_PROPERTIES ||
           id == KEYWORD_ADDITIONAL_ITEMS || id == KEYWORD_UNEVALUATED_ITEMS ||
           (id == KEYWORD_ITEMS && node_has(node, KEYWORD_PREFIX_ITEMS));
}

static bool rule_asserts(const struct node *node, const struct rule *rule)
{
    const struct rule *least = node_rule(node, KEYWORD_MIN_CONTAINS);
    switch (rule->keyword->id) {
    case KEYWORD_TYPE:
        return rule->types != TYPE_ANY;
    case KEYWORD_MIN_LENGTH:
    case KEYWORD_MIN_ITEMS:
    case KEYWORD_MIN_PROPERTIES:
        return rule->count > 0;
    case KEYWORD_UNIQUE_ITEMS:
        return json_is_true(rule->source);
    case KEYWORD_REQUIRED:
        return json_array_size(rule->source) > 0;
    case KEYWORD_CONTAINS:
        return !least || least->count > 0 || node_has(node, KEYWORD_MAX_CONTAINS);
    case KEYWORD_PROPERTIES:
    case KEYWORD_PATTERN_PROPERTIES:
    case KEYWORD_DEPENDENT_REQUIRED:
    case KEYWORD_DEPENDENT_SCHEMAS:
    case KEYWORD_DEPENDENCIES:
        return rule->branch_count > 0;
    default:
        return rule->keyword->id < KEYWORD_FIRST_PASSIVE &&
               !(is_for_the_rest(node, rule->keyword->id) && json_is_true(rule->source));
    }
}

/* What a keyword does nothing without, if the node lacks it. */
static const char *missing_partner(const struct node *node, enum keyword_id id)
{
    switch (id) {
    case KEYWORD_IF:
        return node_has(node, KEYWORD_THEN) || node_has(node, KEYWORD_ELSE)
                   ? NULL
                   : "\"then\" or \"else\"";
    case KEYWORD_THEN:
    case KEYWORD_ELSE:
        return node_has(node, KEYWORD_IF) ? NULL : "\"if\"";
    case KEYWORD_MIN_CONTAINS:
    case KEYWORD_MAX_CONTAINS:
        return node_has(node, KEYWORD_CONTAINS) ? NULL : "\"contains\"";
    case KEYWORD_ADDITIONAL_ITEMS:
        return node_has(node, KEYWORD_PREFIX_ITEMS) ? NULL : "a list under \"items\"";
    default:
        return NULL;
    }
}

/* {properties: {paid: true}} reads as "paid is true", but allows anything. */
static bool refuse_boolean_schemas(struct compiler *compiler, const struct node *node,
                                   const struct rule *rule)
{
    for (size_t index = 0; index < rule->branch_count; index++) {
        const struct branch *branch = &rule->branches[index];
        if (!json_is_boolean(branch->source) || is_for_the_rest(node, rule->keyword->id))
            continue;
        g_autofree char *position = g_strdup_printf("%zu", index);
        struct fault fault = fault_at(node, rule);
        fault.member = json_is_array(rule->source) ? position : branch->name;
        return compiler_fail(compiler, fault,
                             json_is_true(branch->source)
                                 ? "here true is a schema that allows any value; for the value "
                                   "true, write {const: true}"
                                 : "here false is a schema that allows no value; for the value "
                                   "false, write {const: false}, and for a member that must be "
                                   "absent, {not: {required: [NAME]}}");
    }
    return true;
}

static bool refuse_idle_pattern(struct compiler *compiler, const struct node *node,
                                const struct rule *rule)
{
    if (memchr(json_string_value(rule->source), '\b', json_string_length(rule->source)))
        return compiler_fail(compiler, fault_at(node, rule),
                             "the pattern holds a backspace, which is what \\b means in double "
                             "quotes; for a word boundary, use single quotes");
    if (pattern_is_always_found(rule->pattern))
        return compiler_fail(compiler, fault_at(node, rule),
                             "the pattern %s is found in every string, since it may match no "
                             "characters; anchor it with ^ and $, or write {type: string}",
                             quote(rule->source).text);
    return true;
}

static bool refuse_idle_rule(struct compiler *compiler, const struct node *node,
                             const struct rule *rule)
{
    const struct keyword *keyword = rule->keyword;
    const char *partner = missing_partner(node, keyword->id);
    if (partner)
        return compiler_fail(compiler, fault_at(node, rule), "\"%s\" does nothing without %s",
                             keyword->name, partner);
    if (keyword->id == KEYWORD_UNCHECKED)
        return compiler_fail(
            compiler, fault_at(node, rule),
            "\"%s\" is not checked, so a matcher may not use it; %s", keyword->name,
            json_is_string(rule->source) ? "use \"pattern\" or \"const\"" : "remove it");
    if (rule->set && json_array_size(rule->source) == 0)
        return compiler_fail(compiler, fault_at(node, rule),
                             "no value is in an empty \"enum\"; list at least one");
    if (rule->pattern)
        return refuse_idle_pattern(compiler, node, rule);
    return refuse_boolean_schemas(compiler, node, rule);
}

static bool fail_conflict(struct compiler *compiler, const struct node *node,
                          const struct rule *first, const struct rule *second)
{
    return compiler_fail(compiler, fault_at(node, second),
                         "no value meets both %s: %s and %s: %s; for either one, use \"anyOf\"",
                         first->keyword->name, quote(first->source).text, second->keyword->name,
                         quote(second->source).text);
}

static bool refuse_mixed_types(struct compiler *compiler, const struct node *node)
{
    for (size_t second = 1; second < node->rule_count; second++) {
        unsigned types = rule_types(&node->rules[second]);
        for (size_t first = 0; types && first < second; first++) {
            unsigned earlier = rule_types(&node->rules[first]);
            if (earlier && !(earlier & types))
                return fail_conflict(compiler, node, &node->rules[first], &node->rules[second]);
        }
    }
    return true;
}

static bool refuse_empty_ranges(struct compiler *compiler, const struct node *node)
{
    static const struct {
        enum keyword_id low;
        enum keyword_id high;
        bool open;
    } ranges[] = {
        {KEYWORD_MINIMUM, KEYWORD_MAXIMUM, false},
        {KEYWORD_MINIMUM, KEYWORD_EXCLUSIVE_MAXIMUM, true},
        {KEYWORD_EXCLUSIVE_MINIMUM, KEYWORD_MAXIMUM, true},
        {KEYWORD_EXCLUSIVE_MINIMUM, KEYWORD_EXCLUSIVE_MAXIMUM, true},
        {KEYWORD_MIN_LENGTH, KEYWORD_MAX_LENGTH, false},
        {KEYWORD_MIN_ITEMS, KEYWORD_MAX_ITEMS, false},
        {KEYWORD_MIN_PROPERTIES, KEYWORD_MAX_PROPERTIES, false},
        {KEYWORD_MIN_CONTAINS, KEYWORD_MAX_CONTAINS, false},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(ranges); index++) {
        const struct rule *low = node_rule(node, ranges[index].low);
        const struct rule *high = node_rule(node, ranges[index].high);
        int order = low && high ? number_compare(low->source, high->source, 0) : -1;
        if (order > 0 || (order == 0 && ranges[index].open))
            return fail_conflict(compiler, node, low, high);
    }
    const struct rule *most = node_rule(node, KEYWORD_MAX_CONTAINS);
    if (most && most->count == 0 && !node_has(node, KEYWORD_MIN_CONTAINS))
        return compiler_fail(compiler, fault_at(node, most),
                             "\"contains\" asks for at least one item; add minContains: 0");
    return true;
}

static bool refuse_in_node(struct compiler *compiler, const struct node *node)
{
    bool asserts = false;
    for (size_t index = 0; index < node->rule_count; index++) {
        if (!refuse_idle_rule(compiler, node, &node->rules[index]))
            return false;
        asserts |= rule_asserts(node, &node->rules[index]);
    }
    if (!asserts)
        return compiler_fail(compiler, (struct fault){.object = node->source},
                             "%s asserts nothing; add a keyword such as \"type\" or \"pattern\", "
                             "or for an equal object, write {const: %s}",
                             quote(node->source).text, quote(node->source).text);
    return refuse_mixed_types(compiler, node) && refuse_empty_ranges(compiler, node);
}

bool refuse_accidents(struct compiler *compiler)
{
    FOR_EACH (const struct node *, node, compiler->schema->nodes)
        if (json_is_object(node->source) && !refuse_in_node(compiler, node))
            return false;
    return true;
}
