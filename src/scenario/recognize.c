#include "scenario/recognize.h"

#include "scenario/keys.h"
#include "scenario/yaml_tree.h"

static bool has_choice(const struct node *map, const struct key_table *table)
{
    for (const struct key *key = table->keys; key->name; key++)
        if (key->use == KEY_CHOICE && node_get(map, key->name))
            return true;
    return false;
}

static bool lists_choices(const struct node *list, const struct key_table *table)
{
    g_autoptr(GPtrArray) entries = node_one_or_many(list);
    FOR_EACH (const struct node *, entry, entries)
        if (has_choice(entry, table))
            return true;
    return false;
}

static bool has_mocks(const struct node *tools)
{
    for (guint at = 0; node_is(tools, NODE_MAP) && at < tools->members->len; at++)
        if (node_get(((const struct member *)tools->members->pdata[at])->value, "mock"))
            return true;
    return false;
}

/* Other tools have a `task` too, among keys that mean nothing here. */
static bool is_mostly_foreign(const struct node *root)
{
    guint foreign = 0;
    FOR_EACH (const struct member *, member, root->members) {
        const char *name = member->key->text;
        if (keys_find(&scenario_keys, name) || g_str_has_prefix(name, "x-"))
            continue;
        g_autofree char *suggestion = keys_suggestion(&scenario_keys, name);
        foreign += !*suggestion;
    }
    return foreign * 2 > root->members->len;
}

bool recognize_document(const struct node *root)
{
    if (root->kind != NODE_MAP)
        return false;
    const struct node *rules = node_get(root, "rules");
    const struct node *state = node_get(root, "state");
    if (lists_choices(node_get(root, "goals"), &check_keys) || has_mocks(node_get(root, "tools")) ||
        lists_choices(node_get(root, "reference"), &step_keys))
        return true;
    return (node_get(root, "task") || node_get(root, "goals") || node_get(state, "sql") ||
            node_get(state, "tables") ||
            (node_is(rules, NODE_LIST) && lists_choices(rules, &check_keys))) &&
           !is_mostly_foreign(root);
}

bool recognize_broken(const struct source *source)
{
    return g_regex_match_simple("^[\"']?(task|reference|idle_passes)[\"']?[ \\t]*:|"
                                "(^|[{,])[ \\t]*[\"']?goals[\"']?[ \\t]*:|"
                                "^extends[ \\t]*:.*\\.ya?ml\\b",
                                source->text->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

bool recognize_extension(const struct node *root)
{
    g_autoptr(GPtrArray) bases = node_one_or_many(node_get(root, "extends"));
    FOR_EACH (const struct node *, base, bases)
        if (base->kind == NODE_SCALAR && path_is_yaml(base->text))
            return true;
    return false;
}
