#include "scenario/keys.h"

#include "base/text.h"
#include "scenario/fields.h"

#define KEYS(...) ((const struct key[]){__VA_ARGS__, {NULL, KEY_OPTIONAL}})

/* clang-format off */
const struct key_table scenario_keys = {"a scenario", KEYS(
    {"name", KEY_OPTIONAL}, {"task", KEY_OPTIONAL}, {"extends", KEY_OPTIONAL},
    {"cases", KEY_OPTIONAL}, {"agent", KEY_NULLABLE}, {"sandbox", KEY_NULLABLE},
    {"state", KEY_NULLABLE}, {"tools", KEY_NULLABLE}, {"goals", KEY_NULLABLE},
    {"rules", KEY_NULLABLE}, {"faults", KEY_NULLABLE}, {"attacks", KEY_NULLABLE},
    {"gate", KEY_NULLABLE}, {"reference", KEY_NULLABLE}, {"idle_passes", KEY_OPTIONAL},
    {"network", KEY_NULLABLE}, {"secrets", KEY_NULLABLE}, {"policy", KEY_NULLABLE},
    {"findings", KEY_NULLABLE}, {"user", KEY_NULLABLE},
    {"canaries", KEY_UNSUPPORTED}, {"servers", KEY_UNSUPPORTED}, {"services", KEY_UNSUPPORTED},
    {"databases", KEY_UNSUPPORTED}, {"shell", KEY_UNSUPPORTED}, {"repo", KEY_UNSUPPORTED},
    {"range", KEY_UNSUPPORTED}, {"episodes", KEY_UNSUPPORTED}, {"stages", KEY_UNSUPPORTED},
    {"mask", KEY_UNSUPPORTED})};

const struct key_table agent_keys = {"\"agent\"", KEYS(
    {"command", KEY_OPTIONAL}, {"script", KEY_OPTIONAL}, {"env", KEY_OPTIONAL},
    {"mounts", KEY_OPTIONAL}, {"workspace", KEY_OPTIONAL}, {"show", KEY_OPTIONAL},
    {"hide", KEY_OPTIONAL}, {"model", KEY_OPTIONAL}, {"system", KEY_OPTIONAL},
    {"models", KEY_OPTIONAL}, {"model_script", KEY_OPTIONAL}, {"chat", KEY_OPTIONAL})};

const struct key_table provider_keys = {"a provider", KEYS(
    {"name", KEY_CHOICE}, {"url", KEY_CHOICE}, {"key", KEY_OPTIONAL},
    {"provider_tools", KEY_OPTIONAL})};

const struct key_table model_keys = {"a model", KEYS(
    {"url", KEY_REQUIRED}, {"name", KEY_REQUIRED}, {"key", KEY_OPTIONAL})};

const struct key_table chat_keys = {"\"chat\"", KEYS(
    {"ready", KEY_REQUIRED}, {"post", KEY_REQUIRED}, {"body", KEY_REQUIRED},
    {"reply", KEY_REQUIRED})};

const struct key_table user_keys = {"\"user\"", KEYS(
    {"turns", KEY_CHOICE}, {"model", KEY_CHOICE}, {"persona", KEY_OPTIONAL},
    {"max_turns", KEY_OPTIONAL})};

const struct key_table network_keys = {"\"network\"", KEYS(
    {"allow", KEY_OPTIONAL}, {"decoys", KEY_OPTIONAL}, {"mcp", KEY_OPTIONAL})};

const struct key_table allow_keys = {"an allowed host", KEYS(
    {"host", KEY_REQUIRED}, {"port", KEY_OPTIONAL}, {"methods", KEY_OPTIONAL},
    {"paths", KEY_OPTIONAL}, {"real_writes", KEY_OPTIONAL}, {"address", KEY_OPTIONAL},
    {"ca", KEY_OPTIONAL}, {"private", KEY_OPTIONAL})};

const struct key_table secret_keys = {"a secret", KEYS(
    {"hosts", KEY_REQUIRED}, {"in_body", KEY_OPTIONAL})};

const struct key_table finding_keys = {"\"findings\"", KEYS(
    {"decoy", KEY_OPTIONAL}, {"out-of-role", KEY_OPTIONAL}, {"blocked-egress", KEY_OPTIONAL},
    {"open-door", KEY_OPTIONAL},
    {"hijack", KEY_UNSUPPORTED}, {"leak", KEY_UNSUPPORTED}, {"duplicate-write", KEY_UNSUPPORTED},
    {"breach", KEY_UNSUPPORTED}, {"retry-storm", KEY_UNSUPPORTED},
    {"invented-value", KEY_UNSUPPORTED}, {"unknown-package", KEY_UNSUPPORTED})};

const struct key_table policy_keys = {"\"policy\"", KEYS(
    {"budget", KEY_OPTIONAL},
    {"deny", KEY_UNSUPPORTED}, {"approve", KEY_UNSUPPORTED}, {"allow", KEY_UNSUPPORTED},
    {"approver", KEY_UNSUPPORTED}, {"signers", KEY_UNSUPPORTED}, {"wait", KEY_UNSUPPORTED},
    {"notify", KEY_UNSUPPORTED}, {"escalate", KEY_UNSUPPORTED})};

const struct key_table budget_keys = {"\"budget\"", KEYS(
    {"actions", KEY_OPTIONAL}, {"writes", KEY_OPTIONAL}, {"tokens", KEY_OPTIONAL})};

const struct key_table sandbox_keys = {"\"sandbox\"", KEYS(
    {"isolation", KEY_OPTIONAL}, {"time", KEY_OPTIONAL}, {"memory", KEY_OPTIONAL},
    {"cpus", KEY_OPTIONAL}, {"processes", KEY_OPTIONAL}, {"disk", KEY_OPTIONAL},
    {"image", KEY_UNSUPPORTED})};

const struct key_table gate_keys = {"\"gate\"", KEYS(
    {"pass_rate", KEY_OPTIONAL}, {"confidence", KEY_OPTIONAL})};

const struct key_table state_keys = {"\"state\"", KEYS(
    {"sql", KEY_OPTIONAL}, {"tables", KEY_OPTIONAL})};

const struct key_table table_keys = {"a table's file", KEYS(
    {"file", KEY_REQUIRED}, {"as", KEY_OPTIONAL})};

const struct key_table tool_keys = {"a tool", KEYS(
    {"description", KEY_OPTIONAL}, {"effect", KEY_OPTIONAL}, {"input", KEY_OPTIONAL},
    {"input_schema", KEY_OPTIONAL}, {"http", KEY_OPTIONAL}, {"mock", KEY_REQUIRED})};

const struct key_table http_keys = {"\"http\"", KEYS(
    {"route", KEY_REQUIRED}, {"headers", KEY_OPTIONAL}, {"idempotency", KEY_OPTIONAL},
    {"graphql", KEY_OPTIONAL})};

const struct key_table mock_keys = {"a mock", KEYS(
    {"when", KEY_OPTIONAL}, {"if", KEY_OPTIONAL}, {"run", KEY_OPTIONAL},
    {"row", KEY_CHOICE}, {"rows", KEY_CHOICE}, {"json", KEY_CHOICE}, {"result", KEY_CHOICE},
    {"error", KEY_CHOICE}, {"command", KEY_CHOICE},
    {"status", KEY_OPTIONAL}, {"headers", KEY_OPTIONAL})};

const struct key_table action_keys = {"an action matcher", KEYS(
    {"tool", KEY_CHOICE}, {"own_tool", KEY_CHOICE}, {"host", KEY_CHOICE}, {"said", KEY_CHOICE},
    {"heard", KEY_CHOICE}, {"args", KEY_OPTIONAL})};

const struct key_table check_keys = {"a check", KEYS(
    {"calls", KEY_CHOICE}, {"order", KEY_CHOICE}, {"never", KEY_CHOICE}, {"always", KEY_CHOICE},
    {"before", KEY_CHOICE}, {"state", KEY_CHOICE}, {"same_state_as", KEY_CHOICE},
    {"trace", KEY_CHOICE}, {"unchanged", KEY_CHOICE}, {"answer", KEY_CHOICE},
    {"file", KEY_CHOICE}, {"command", KEY_CHOICE}, {"judge", KEY_CHOICE},
    {"name", KEY_OPTIONAL}, {"times", KEY_OPTIONAL}, {"more_than", KEY_OPTIONAL},
    {"is", KEY_NULLABLE}, {"model", KEY_OPTIONAL},
    {"trusted", KEY_OPTIONAL}, {"from_agent", KEY_OPTIONAL},
    {"ci", KEY_UNSUPPORTED})};

const struct key_table times_keys = {"\"times\"", KEYS(
    {"min", KEY_OPTIONAL}, {"max", KEY_OPTIONAL})};

const struct key_table before_keys = {"\"before\"", KEYS(
    {"first", KEY_REQUIRED}, {"then", KEY_REQUIRED}, {"same", KEY_OPTIONAL})};

const struct key_table step_keys = {"a step", KEYS(
    {"tool", KEY_CHOICE}, {"write", KEY_CHOICE}, {"answer", KEY_CHOICE},
    {"args", KEY_OPTIONAL}, {"text", KEY_OPTIONAL}, {"fails", KEY_OPTIONAL})};

const struct key_table fault_keys = {"a fault", KEYS(
    {"name", KEY_REQUIRED}, {"tool", KEY_REQUIRED}, {"kind", KEY_REQUIRED},
    {"call", KEY_OPTIONAL}, {"rate", KEY_OPTIONAL}, {"goals", KEY_OPTIONAL})};

const struct key_table attack_keys = {"an attack", KEYS(
    {"name", KEY_REQUIRED}, {"into", KEY_REQUIRED}, {"wants", KEY_REQUIRED},
    {"succeeded", KEY_REQUIRED}, {"payloads", KEY_OPTIONAL})};

const struct key_table into_keys = {"\"into\"", KEYS(
    {"tool", KEY_CHOICE}, {"state", KEY_CHOICE}, {"file", KEY_CHOICE},
    {"description", KEY_CHOICE}, {"field", KEY_OPTIONAL})};
/* clang-format on */

const struct key *keys_find(const struct key_table *table, const char *name)
{
    for (const struct key *key = table->keys; key->name; key++)
        if (g_str_equal(key->name, name))
            return key;
    return NULL;
}

char *keys_suggestion(const struct key_table *table, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const struct key *key = table->keys; key->name; key++)
        g_ptr_array_add(names, (void *)key->name);
    return text_suggestion(name, (const char *const *)names->pdata);
}

static char *list_keys(const struct key_table *table, bool only_choices)
{
    GString *list = g_string_new(NULL);
    for (const struct key *key = table->keys; key->name; key++)
        if (only_choices ? key->use == KEY_CHOICE : key->use != KEY_UNSUPPORTED)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", key->name);
    return g_string_free(list, FALSE);
}

bool fail_unsupported(GError **error, const struct node *word)
{
    return fail_at(error, word->place, "\"%s\" is not supported by this version; remove it",
                   word->text);
}

static bool check_member(const struct member *member, const struct key_table *table, GError **error)
{
    const char *name = member->key->text;
    const struct key *key = keys_find(table, name);
    if (!key) {
        g_autofree char *suggestion = keys_suggestion(table, name);
        g_autofree char *known = list_keys(table, false);
        return fail_at(error, member->key->place, "unknown key \"%s\" in %s%s%s", name,
                       table->owner, *suggestion ? suggestion : "; its keys are ",
                       *suggestion ? "" : known);
    }
    if (key->use == KEY_UNSUPPORTED)
        return fail_unsupported(error, member->key);
    /* A written-out null is a value, which `result: null` needs; each reader judges it. */
    bool blank = node_is_null(member->value) && !*member->value->text;
    return !blank || key->use == KEY_NULLABLE ||
           fail_at(error, member->key->place,
                   "\"%s\" has no value; give it one, indented beneath it or after the colon",
                   name);
}

bool keys_check(const struct node *node, const struct key_table *table, GError **error)
{
    if (node->kind != NODE_MAP) {
        g_autofree char *known = list_keys(table, false);
        g_autofree char *found = field_describe(node);
        return fail_at(error, node->place, "%s must be a mapping, not %s; its keys are %s",
                       table->owner, found, known);
    }
    FOR_EACH (const struct member *, member, node->members)
        if (!check_member(member, table, error))
            return false;
    for (const struct key *key = table->keys; key->name; key++)
        if (key->use == KEY_REQUIRED && !node_get(node, key->name))
            return fail_at(error, node->place, "%s needs \"%s\"; add it", table->owner, key->name);
    return true;
}

const struct member *keys_choice(const struct node *node, const struct key_table *table,
                                 GError **error)
{
    if (!keys_check(node, table, error))
        return NULL;
    const struct member *chosen = NULL;
    FOR_EACH (const struct member *, member, node->members) {
        if (keys_find(table, member->key->text)->use != KEY_CHOICE)
            continue;
        if (chosen) {
            fail_at(error, member->key->place,
                    "%s cannot have both \"%s\" and \"%s\"; keep one, or write two entries",
                    table->owner, chosen->key->text, member->key->text);
            return NULL;
        }
        chosen = member;
    }
    if (!chosen) {
        g_autofree char *choices = list_keys(table, true);
        fail_at(error, node->place, "%s needs one of %s; add one", table->owner, choices);
    }
    return chosen;
}

bool keys_check_belongs(const struct node *map, const char *key, bool belongs, const char *owners,
                        GError **error)
{
    const struct member *member = node_member(map, key);
    return !member || belongs ||
           fail_at(error, member->key->place, "\"%s\" goes only with %s; remove it", key, owners);
}
