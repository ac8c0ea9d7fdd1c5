/* Words why a value failed, for a model that must correct its call or a person reading a check. */
#include "base/text.h"
#include "match/evaluate.h"
#include "match/quote.h"

#include <string.h>

/* How much of a failed anyOf or oneOf is spelled out. */
#define ALTERNATIVES_LISTED 3
#define REFERENCES_FOLLOWED 8

/* As in `orders[2].amount`, or `headers["X Y"]` for a name that is not one short word. */
static void append_place(GString *out, const struct place *place)
{
    if (!place)
        return;
    append_place(out, place->parent);
    if (!place->name)
        g_string_append_printf(out, "[%zu]", place->length);
    else if (place->length > 0 && place->length <= QUOTE_WIDTH &&
             strspn(place->name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-$") == place->length)
        g_string_append_printf(out, "%s%s", place->parent ? "." : "", place->name);
    else
        g_string_append_printf(out, "[%s]", quote_name(place->name, place->length).text);
}

void set_reason(const struct visit *visit, enum match result, const char *format, ...)
{
    g_autoptr(GString) place = g_string_new(NULL);
    append_place(place, visit->place);
    g_autofree char *short_place = text_shorten(place->str, QUOTE_WIDE_WIDTH);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct evaluation *evaluation = visit->evaluation;
    g_free(evaluation->reason);
    evaluation->reason = g_strconcat(short_place, visit->place ? ": " : "", message, NULL);
    evaluation->explain_below = result;
}

enum match report_type(const struct visit *visit, enum match result, unsigned types)
{
    if (!wants_reason(visit, result))
        return result;
    g_autofree char *phrase = types_phrase(types);
    set_reason(visit, result, "expected %s, got %s", phrase, quote(visit->value).text);
    return result;
}

enum match report_unknown_property(const struct visit *visit, const struct place *member)
{
    if (!wants_reason(visit, MATCH_NO))
        return MATCH_NO;
    const struct rule *properties = node_rule(visit->node, KEYWORD_PROPERTIES);
    size_t count = properties ? properties->branch_count : 0;
    g_autofree const char **names = g_new0(const char *, count + 1);
    g_autoptr(json_t) known = json_array();
    for (size_t index = 0; index < count; index++) {
        names[index] = properties->branches[index].name;
        json_array_append_new(known, json_string(names[index]));
    }
    g_autofree char *suggestion = text_suggestion(member->name, names);
    bool list = count > 0 && !*suggestion;
    set_reason(visit, MATCH_NO, "unknown property %s%s%s",
               quote_name(member->name, member->length).text,
               list ? "; the known ones are " : suggestion, list ? quote_wide(known).text : "");
    return MATCH_NO;
}

/* A node's rule, or that of the node it refers to. */
static const struct rule *inherited_rule(const struct node *node, enum keyword_id id)
{
    for (int followed = 0; node && followed < REFERENCES_FOLLOWED; followed++) {
        if (node_has(node, id))
            return node_rule(node, id);
        node = node_child(node, KEYWORD_REF);
    }
    return NULL;
}

static unsigned allowed_types(const struct node *node)
{
    const struct rule *type = inherited_rule(node, KEYWORD_TYPE);
    return type ? type->types : TYPE_ANY;
}

/* Whether a member such as "kind" has another value than the one that selects this alternative. */
static bool has_other_tag(const struct visit *visit, const struct node *node)
{
    const struct rule *properties = inherited_rule(node, KEYWORD_PROPERTIES);
    for (size_t index = 0; properties && index < properties->branch_count; index++) {
        const struct branch *branch = &properties->branches[index];
        const struct rule *choices = node_rule(branch->node, KEYWORD_ENUM);
        const json_t *member = json_object_getn(visit->value, branch->name, branch->length);
        bool is_tag = node_has(branch->node, KEYWORD_CONST) ||
                      (choices && json_array_size(choices->source) == 1);
        if (is_tag && member && apply_to_part_quietly(visit, branch->node, member) == MATCH_NO)
            return true;
    }
    return false;
}

/* The alternatives that the value was most likely meant for. */
static GPtrArray *likely_alternatives(const struct visit *visit, const struct rule *rule)
{
    g_autoptr(GPtrArray) typed = g_ptr_array_new();
    g_autoptr(GPtrArray) tagged = g_ptr_array_new();
    for (size_t index = 0; index < rule->branch_count; index++) {
        struct node *node = rule->branches[index].node;
        if (visit->value && !(allowed_types(node) & value_type(visit->value)))
            continue;
        g_ptr_array_add(typed, node);
        if (!has_other_tag(visit, node))
            g_ptr_array_add(tagged, node);
    }
    return g_ptr_array_ref(tagged->len > 0 ? tagged : typed);
}

/* Why the value does not match `node`, with places that start at the value. */
static char *reason_against(const struct visit *visit, const struct node *node)
{
    struct evaluation inner = *visit->evaluation;
    inner.reason = NULL;
    inner.explain_below = MATCH_YES;
    inner.alternatives_open++;
    apply_here(&(struct visit){.evaluation = &inner, .value = visit->value}, node);
    visit->evaluation->budget = inner.budget;
    return inner.reason;
}

G_GNUC_NO_INLINE static void list_alternatives(const struct visit *visit, const GPtrArray *nodes)
{
    g_autoptr(GString) list = g_string_new(NULL);
    size_t listed = visit->evaluation->alternatives_open ? 0 : MIN(nodes->len, ALTERNATIVES_LISTED);
    for (size_t index = 0; index < listed; index++) {
        g_autofree char *reason = reason_against(visit, nodes->pdata[index]);
        if (reason)
            g_string_append_printf(list, "%s%s", list->len ? "; or " : ": ", reason);
    }
    if (list->len > 0 && listed < nodes->len)
        g_string_append_printf(list, "; or %zu more", nodes->len - listed);
    set_reason(visit, MATCH_NO, "%s matches no alternative%s", quote(visit->value).text, list->str);
}

enum match report_alternatives(const struct visit *visit, enum match result,
                               const struct rule *rule)
{
    if (!wants_reason(visit, result))
        return result;
    unsigned types = 0;
    for (size_t index = 0; index < rule->branch_count; index++) {
        const struct node *node = rule->branches[index].node;
        if (result == MATCH_UNDECIDED && apply_quietly(visit, node) == MATCH_UNDECIDED) {
            apply_here(visit, node);
            return result;
        }
        types |= allowed_types(node);
    }
    g_autoptr(GPtrArray) likely = likely_alternatives(visit, rule);
    if (likely->len == 0)
        report_type(visit, result, types);
    else if (likely->len == 1)
        apply_here(visit, likely->pdata[0]);
    else
        list_alternatives(visit, likely);
    return result;
}
