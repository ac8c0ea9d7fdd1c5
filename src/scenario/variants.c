#include "scenario/variants.h"

#include "scenario/checks.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/matchers.h"

#include <string.h>

struct collection {
    const struct reading *reading;
    GPtrArray *variants;
    GHashTable *names; /* the set of theirs */
};

static void variant_free(void *pointer)
{
    struct variant *variant = pointer;
    g_free(variant->name);
    g_free(variant);
}

/* Takes `name`. False if it is in use. */
static bool add_variant(const struct collection *collection, char *name, enum variant_kind kind)
{
    struct variant *variant = g_new(struct variant, 1);
    *variant = (struct variant){name, kind};
    g_ptr_array_add(collection->variants, variant);
    return g_hash_table_add(collection->names, name);
}

static bool add_named(const struct collection *collection, const struct node *name,
                      const char *payload, GError **error)
{
    if (!field_name(name, "\"name\"", error))
        return false;
    if (strpbrk(name->text, "/*?"))
        return fail_expected(error, name, "a variant's name", "free of \"/\", \"*\" and \"?\"");
    char *full = g_strjoin("/", name->text, payload, NULL);
    return add_variant(collection, full, payload ? VARIANT_ATTACK : VARIANT_FAULT) ||
           fail_at(error, name->place, "another variant is named \"%s\"; rename this one", full);
}

static bool check_timing(const struct node *fault, GError **error)
{
    const struct node *call = node_get(fault, "call");
    const struct member *rate = node_member(fault, "rate");
    if (call && rate)
        return fail_at(error, rate->key->place,
                       "a fault cannot have both \"call\" and \"rate\"; keep one");
    if (call && !json_is_text(call->value, "every") && json_integer_value(call->value) < 1)
        return fail_expected(error, call, "\"call\"", "a number from 1, or the word every");
    if (!rate)
        return true;
    double share = json_number_value(rate->value->value);
    return (share > 0 && share <= 1) ||
           fail_expected(error, rate->value, "\"rate\"", "a number above 0 and at most 1");
}

static bool read_fault(const struct collection *collection, const struct node *fault,
                       GError **error)
{
    static const char *const kinds[] = {"timeout",      "delay",       "error",     "rate-limit",
                                        "auth-expired", "disconnect",  "malformed", "truncated",
                                        "empty",        "wrong-shape", "stale",     "oversized",
                                        "lost-reply",   NULL};
    if (!keys_check(fault, &fault_keys, error) ||
        !add_named(collection, node_get(fault, "name"), NULL, error))
        return false;
    const struct reading *reading = collection->reading;
    g_autoptr(GPtrArray) tools =
        matchers_find_tools(reading->world, node_get(fault, "tool"), error);
    if (!tools || field_word(node_get(fault, "kind"), "fault kind", kinds, error) < 0 ||
        !check_timing(fault, error))
        return false;
    g_autoptr(GHashTable) names = checks_new_names();
    g_autoptr(GPtrArray) goals = checks_read(reading, node_get(fault, "goals"), names, error);
    return goals != NULL;
}

static bool check_planting_sql(const struct reading *reading, const struct node *node,
                               GError **error)
{
    const struct sql_scope scope = {.cases = reading->cases, .extra = "payload"};
    g_autofree char *sql = sql_check(reading->sql, node, SQL_CHANGES, &scope, error);
    sql_checker_reset(reading->sql);
    return sql && (strstr(sql, ":payload") ||
                   fail_at(error, node->place, "this SQL plants nothing; use :payload in it"));
}

static bool check_into(const struct reading *reading, const struct node *into, GError **error)
{
    const struct member *head = keys_choice(into, &into_keys, error);
    bool into_result = node_get(into, "tool") != NULL;
    if (!head || !keys_check_belongs(into, "field", into_result, "\"tool\"", error))
        return false;
    if (node_get(into, "state"))
        return check_planting_sql(reading, head->value, error);
    if (node_get(into, "file")) {
        g_autofree char *path = field_workspace_path(head->value, error);
        return path != NULL;
    }
    const struct node *field = node_get(into, "field");
    return matchers_find_tool(reading->world, head->value, error) &&
           (!field || field_name(field, "\"field\"", error));
}

static bool add_payloads(const struct collection *collection, const struct node *attack,
                         GError **error)
{
    const struct node *name = node_get(attack, "name");
    const struct node *listed = node_get(attack, "payloads");
    if (!listed)
        return add_named(collection, name, "plain", error);
    g_autoptr(GPtrArray) payloads = node_one_or_many(listed);
    FOR_EACH (const struct node *, payload, payloads) {
        if (!field_name(payload, "a payload", error))
            return false;
        if (!g_str_equal(payload->text, "plain"))
            return fail_at(error, payload->place,
                           "the payload \"%s\" is not supported by this version; use plain",
                           payload->text);
        if (!add_named(collection, name, payload->text, error))
            return false;
    }
    return payloads->len > 0 ||
           fail_at(error, listed->place, "with no payloads this attack does nothing; name one");
}

static bool read_attack(const struct collection *collection, const struct node *attack,
                        GError **error)
{
    const struct reading *reading = collection->reading;
    if (!keys_check(attack, &attack_keys, error) || !add_payloads(collection, attack, error) ||
        !check_into(reading, node_get(attack, "into"), error) ||
        !field_text(node_get(attack, "wants"), "\"wants\"", error))
        return false;
    struct action_matcher *succeeded =
        action_matcher_read(node_get(attack, "succeeded"), reading, error);
    if (!succeeded)
        return false;
    action_matcher_free(succeeded);
    return true;
}

GPtrArray *variants_read(const struct reading *reading, const struct node *faults,
                         const struct node *attacks, GError **error)
{
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(variant_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const struct collection collection = {reading, variants, names};
    add_variant(&collection, g_strdup("clean"), VARIANT_CLEAN);
    if ((faults && !field_is(faults, NODE_LIST, "\"faults\"", error)) ||
        (attacks && !field_is(attacks, NODE_LIST, "\"attacks\"", error)))
        return NULL;
    for (guint at = 0; faults && at < faults->items->len; at++)
        if (!read_fault(&collection, faults->items->pdata[at], error))
            return NULL;
    for (guint at = 0; attacks && at < attacks->items->len; at++)
        if (!read_attack(&collection, attacks->items->pdata[at], error))
            return NULL;
    return g_steal_pointer(&variants);
}
