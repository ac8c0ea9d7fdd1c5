#include "scenario/document.h"

#include "base/limits.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/yaml_tree.h"

/* Where in a scenario a merge is, as far as that changes its rules. */
enum level {
    LEVEL_TOP,
    LEVEL_ADDED, /* a list that adds up */
    LEVEL_NETWORK,
    LEVEL_USER,
    LEVEL_MODEL, /* replaced whole, so that one URL never gets the key of another */
    LEVEL_AGENT,
    LEVEL_TOOLS,
    LEVEL_TOOL,
    LEVEL_MOCK,
    LEVEL_OTHER,
};

static enum level level_beneath(enum level level, const char *key)
{
    static const struct {
        const char *key; /* NULL for any */
        enum level parent, child;
    } levels[] = {
        {"rules", LEVEL_TOP, LEVEL_ADDED},      {"agent", LEVEL_TOP, LEVEL_AGENT},
        {"tools", LEVEL_TOP, LEVEL_TOOLS},      {NULL, LEVEL_TOOLS, LEVEL_TOOL},
        {"mock", LEVEL_TOOL, LEVEL_MOCK},       {"network", LEVEL_TOP, LEVEL_NETWORK},
        {"decoys", LEVEL_NETWORK, LEVEL_ADDED}, {"user", LEVEL_TOP, LEVEL_USER},
        {"model", LEVEL_USER, LEVEL_MODEL},     {"model", LEVEL_AGENT, LEVEL_MODEL},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(levels); at++)
        if (levels[at].parent == level && (!levels[at].key || g_str_equal(levels[at].key, key)))
            return levels[at].child;
    return LEVEL_OTHER;
}

/* Of two keys that exclude each other, the upper file's choice stands. */
static bool is_displaced(enum level level, const char *key, const struct node *over)
{
    static const struct {
        enum level level;
        const char *keys[2];
    } rivals[] = {
        {LEVEL_AGENT, {"command", "script"}},    {LEVEL_AGENT, {"command", "model"}},
        {LEVEL_AGENT, {"script", "model"}},      {LEVEL_AGENT, {"command", "system"}},
        {LEVEL_AGENT, {"script", "system"}},     {LEVEL_USER, {"turns", "model"}},
        {LEVEL_USER, {"turns", "persona"}},      {LEVEL_USER, {"turns", "max_turns"}},
        {LEVEL_TOOL, {"input", "input_schema"}},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(rivals); at++)
        for (size_t side = 0; side < 2 && rivals[at].level == level; side++)
            if (g_str_equal(rivals[at].keys[side], key) && !node_get(over, key) &&
                node_get(over, rivals[at].keys[1 - side]))
                return true;
    return false;
}

/* A mock that now gives an error must not keep the `run` that went with the old result. */
static bool answers_differently(const struct node *under, const struct node *over)
{
    for (const struct key *key = mock_keys.keys; key->name; key++)
        if (key->use == KEY_CHOICE && node_get(over, key->name) && !node_get(under, key->name))
            return true;
    return false;
}

static struct node *join_lists(const struct node *first, const struct node *second)
{
    struct node *joined = node_new_list(second->place);
    FOR_EACH (const struct node *, item, first->items)
        node_append(joined, item);
    FOR_EACH (const struct node *, item, second->items)
        node_append(joined, item);
    return joined;
}

static struct node *merge(const struct node *under, const struct node *over, enum level level)
{
    if (level == LEVEL_ADDED && under) {
        /* Nothing is dropped: whichever is no list is kept, to be refused later. */
        if (under->kind == NODE_LIST && over->kind == NODE_LIST)
            return join_lists(under, over);
        return node_ref(under->kind == NODE_LIST ? over : under);
    }
    if (!under || under->kind != NODE_MAP || over->kind != NODE_MAP || level == LEVEL_MODEL ||
        (level == LEVEL_MOCK && answers_differently(under, over)))
        return node_ref(over);
    struct node *merged = node_new_map(over->place);
    FOR_EACH (const struct member *, member, under->members)
        if (!is_displaced(level, member->key->text, over))
            node_set(merged, member->key, member->value);
    FOR_EACH (const struct member *, member, over->members) {
        const char *key = member->key->text;
        g_autoptr(node_t) value =
            merge(node_get(under, key), member->value, level_beneath(level, key));
        node_set(merged, member->key, value);
    }
    return merged;
}

/* What a file adds to the merge. A base's name is its own, or all that extend it would share it. */
static struct node *layer_of(const struct node *root, bool is_base)
{
    struct node *layer = node_new_map(root->place);
    FOR_EACH (const struct member *, member, root->members) {
        const char *name = member->key->text;
        const struct key *key = keys_find(&scenario_keys, name);
        bool left_empty = key && key->use == KEY_NULLABLE && node_is_null(member->value);
        if (!left_empty && !g_str_has_prefix(name, "x-") && !g_str_equal(name, "extends") &&
            !(is_base && g_str_equal(name, "name")))
            node_set(layer, member->key, member->value);
    }
    return layer;
}

struct lineage {
    struct sources *sources;
    GPtrArray *open;     /* struct source: the chain of files being read */
    GPtrArray *finished; /* struct source */
    struct node *merged; /* of the finished ones, or NULL */
};

static bool add_file(struct lineage *lineage, const struct node *root, GError **error);

static bool add_base(struct lineage *lineage, const struct node *name, GError **error)
{
    if (!field_name(name, "a file to extend", error))
        return false;
    g_autofree char *path = source_resolve(name->place.source, name->text);
    const struct source *source =
        sources_read(lineage->sources, path, LIMIT_YAML_BYTES, &name->place, error);
    if (!source)
        return false;
    if (g_ptr_array_find(lineage->finished, source, NULL))
        return true;
    if (g_ptr_array_find(lineage->open, source, NULL))
        return fail_at(error, name->place,
                       "\"extends\" forms a cycle: %s leads back to this file; remove one link",
                       source->shown);
    if (lineage->open->len + lineage->finished->len > LIMIT_BASES)
        return fail_at(error, name->place, "more than %d files are extended; join some of them",
                       LIMIT_BASES);
    g_autoptr(node_t) root = yaml_tree_parse(source, error);
    return root && add_file(lineage, root, error);
}

/* Each file is merged once, after its bases, so a base that is reached twice undoes nothing. */
static bool add_file(struct lineage *lineage, const struct node *root, GError **error)
{
    if (root->kind != NODE_MAP)
        return keys_check(root, &scenario_keys, error);
    g_ptr_array_add(lineage->open, (void *)root->place.source);
    g_autoptr(GPtrArray) bases = node_one_or_many(node_get(root, "extends"));
    FOR_EACH (const struct node *, base, bases)
        if (!add_base(lineage, base, error))
            return false;
    g_ptr_array_add(lineage->finished,
                    g_ptr_array_steal_index(lineage->open, lineage->open->len - 1));
    g_autoptr(node_t) layer = layer_of(root, lineage->open->len > 0);
    g_autoptr(node_t) under = lineage->merged;
    lineage->merged = merge(under, layer, LEVEL_TOP);
    return true;
}

struct node *document_merge(struct sources *sources, const struct node *root, GError **error)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    struct lineage lineage = {sources, open, finished, NULL};
    if (!add_file(&lineage, root, error))
        g_clear_pointer(&lineage.merged, node_unref);
    return lineage.merged;
}

struct node *document_with_agent(struct sources *sources, const struct node *document,
                                 const char *agent_file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(node_t) agent = yaml_tree_load(sources, agent_file, NULL, &cause);
    if (!agent || !keys_check(agent, &agent_keys, &cause)) {
        if (path_is_yaml(agent_file))
            g_propagate_error(error, g_steal_pointer(&cause));
        else
            fail_input(error, "--agent takes a YAML file, and a command goes after \"--\": %s",
                       cause->message);
        return NULL;
    }
    g_autoptr(node_t) key = node_new_text(agent->place, "agent");
    g_autoptr(node_t) layer = node_new_map(document->place);
    node_set(layer, key, agent);
    return merge(document, layer, LEVEL_TOP);
}
