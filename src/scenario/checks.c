#include "scenario/checks.h"

#include "scenario/arguments.h"
#include "scenario/check_files.h"
#include "scenario/check_name.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/matchers.h"
#include "scenario/program.h"
#include "scenario/providers.h"
#include "scenario/trace_words.h"

#include <inttypes.h>

/* One check being read: `subject` is the value of the key that says its kind. */
struct draft {
    const struct reading *reading;
    const struct node *map, *subject;
    struct check *check;
};

static void check_clear(void *pointer)
{
    struct check *check = pointer;
    g_free(check->name);
    g_ptr_array_unref(check->actions);
    g_ptr_array_unref(check->names);
    g_free(check->text);
    g_free(check->model.name);
    g_clear_pointer(&check->value, value_matcher_free);
    program_clear(&check->program);
}

static void check_unref(void *check)
{
    g_rc_box_release_full(check, check_clear);
}

static bool add_action(const struct draft *draft, const struct node *node, GError **error)
{
    struct action_matcher *matcher = action_matcher_read(node, draft->reading, error);
    if (matcher)
        g_ptr_array_add(draft->check->actions, matcher);
    return matcher != NULL;
}

static bool read_times(struct check *check, const struct node *map, GError **error)
{
    const struct node *times = node_get(map, "times");
    check->min = times ? 0 : 1;
    check->max = INT64_MAX;
    if (!times || times->kind != NODE_MAP)
        return field_integer(map, "times", 0, INT64_MAX, &check->min, error) &&
               field_integer(map, "times", 0, INT64_MAX, &check->max, error);
    if (!keys_check(times, &times_keys, error) ||
        !field_integer(times, "min", 0, INT64_MAX, &check->min, error) ||
        !field_integer(times, "max", 0, INT64_MAX, &check->max, error))
        return false;
    if (check->min > check->max)
        return fail_at(error, times->place, "min %" PRId64 " is above max %" PRId64 "; swap them",
                       check->min, check->max);
    return check->min > 0 || check->max < INT64_MAX ||
           fail_at(error, times->place,
                   "any number of calls would do, so this check cannot fail; give a max, or a min "
                   "above 0");
}

static bool read_calls(const struct draft *draft, GError **error)
{
    return add_action(draft, draft->subject, error) && read_times(draft->check, draft->map, error);
}

static bool check_not_empty(const struct node *list, const char *what, GError **error)
{
    return list->kind != NODE_LIST || list->items->len > 0 ||
           fail_at(error, list->place, "with an empty list this check cannot fail; name %s", what);
}

static bool read_order(const struct draft *draft, GError **error)
{
    if (!field_is(draft->subject, NODE_LIST, "\"order\"", error) ||
        !check_not_empty(draft->subject, "the calls", error))
        return false;
    FOR_EACH (const struct node *, action, draft->subject->items)
        if (!add_action(draft, action, error))
            return false;
    return true;
}

static bool read_never(const struct draft *draft, GError **error)
{
    return add_action(draft, draft->subject, error) &&
           field_integer(draft->map, "more_than", 0, INT64_MAX, &draft->check->max, error);
}

static bool read_always(const struct draft *draft, GError **error)
{
    if (!add_action(draft, draft->subject, error))
        return false;
    const struct action_matcher *matcher = draft->check->actions->pdata[0];
    if (matcher->subject != ACTION_TOOL && matcher->subject != ACTION_OWN_TOOL)
        return fail_at(error, draft->subject->place,
                       "\"always\" is about the arguments of a tool; use \"never\" or \"calls\"");
    const struct node *args = node_get(draft->subject, "args");
    return (args && args->members->len > 0) ||
           fail_at(error, draft->subject->place,
                   "\"always\" with no \"args\" cannot fail; write {tool, args}, or use \"calls\"");
}

/* Every call that needs a forerunner must have the argument, and some forerunner must. */
static bool check_shared(const struct node *argument, const struct node *action, bool by_all,
                         const struct world *world, GError **error)
{
    if (node_get(action, "own_tool"))
        return true;
    if (action->kind == NODE_MAP && !node_get(action, "tool"))
        return fail_at(error, argument->place,
                       "only calls of tools have arguments to compare; remove \"same\"");
    g_autoptr(GPtrArray) tools = matchers_find_tools(world, action_matcher_tool(action), error);
    const struct tool *lacking = NULL;
    bool some_take = false;
    FOR_EACH (const struct tool *, tool, tools) {
        bool takes = tool_takes(tool, argument->text);
        some_take |= takes;
        lacking = takes ? lacking : tool;
    }
    return !lacking || (some_take && !by_all) ||
           fail_no_argument(error, argument->place, lacking, argument->text);
}

static bool read_before(const struct draft *draft, GError **error)
{
    const struct node *first = node_get(draft->subject, "first");
    const struct node *then = node_get(draft->subject, "then");
    if (!keys_check(draft->subject, &before_keys, error) || !add_action(draft, first, error) ||
        !add_action(draft, then, error))
        return false;
    g_autoptr(GPtrArray) same = node_one_or_many(node_get(draft->subject, "same"));
    FOR_EACH (const struct node *, argument, same) {
        if (!field_name(argument, "an argument's name", error) ||
            !check_shared(argument, first, false, draft->reading->world, error) ||
            !check_shared(argument, then, true, draft->reading->world, error))
            return false;
        g_ptr_array_add(draft->check->names, g_strdup(argument->text));
    }
    return true;
}

static bool read_value(struct check *check, const struct node *value, GError **error)
{
    if (node_is_null(value) && check->kind != CHECK_FILE)
        return fail_at(error, value->place,
                       "nothing, or NULL, never matches; write the expected value (in SQL, select "
                       "\"x IS NULL\" and expect 1)");
    check->value = value_matcher_read(value, error);
    return check->value != NULL;
}

static bool read_is(const struct draft *draft, GError **error)
{
    const struct node *is = node_get(draft->map, "is");
    if (!is)
        return fail_at(error, draft->map->place,
                       "this check needs \"is\"; add it, with the expected value");
    return read_value(draft->check, is, error);
}

static bool read_query(const struct draft *draft, GError **error)
{
    const struct sql_scope scope = {.cases = draft->reading->cases};
    enum sql_use use = draft->check->kind == CHECK_TRACE ? SQL_TRACE : SQL_QUERY;
    draft->check->text = sql_check(draft->reading->sql, draft->subject, use, &scope, error);
    return draft->check->text &&
           (use != SQL_TRACE || trace_words_check(draft->reading, draft->subject, error)) &&
           read_is(draft, error);
}

static bool read_same_state(const struct draft *draft, GError **error)
{
    if (!json_is_text(draft->subject->value, "reference"))
        return fail_expected(error, draft->subject, "\"same_state_as\"", "the word reference");
    return draft->reading->has_reference ||
           fail_at(error, draft->subject->place,
                   "this scenario has no \"reference\" to compare with; add its steps");
}

static bool read_unchanged(const struct draft *draft, GError **error)
{
    g_autoptr(GPtrArray) tables = node_one_or_many(draft->subject);
    FOR_EACH (const struct node *, table, tables)
        if (!sql_check_table(draft->reading->sql, table, draft->check->names, error))
            return false;
    return check_not_empty(draft->subject, "the tables", error);
}

/* An answer is trimmed, so text that ends in a line break, as after ">", would never equal it. */
static bool read_answer(const struct draft *draft, GError **error)
{
    if (!json_is_string(draft->subject->value))
        return read_value(draft->check, draft->subject, error);
    g_autofree char *text = g_strstrip(g_strdup(draft->subject->text));
    g_autoptr(node_t) trimmed = node_new_text(draft->subject->place, text);
    return read_value(draft->check, trimmed, error);
}

static bool read_file(const struct draft *draft, GError **error)
{
    draft->check->text = field_workspace_path(draft->subject, error);
    return draft->check->text && read_is(draft, error);
}

static bool read_command(const struct draft *draft, GError **error)
{
    const struct reading *reading = draft->reading;
    struct program *program = &draft->check->program;
    if (!check_files_read(program, draft->map, reading->parts, reading->world->agent.workspace,
                          error))
        return false;
    for (char **path = program->trusted; *path; path++)
        sources_note(reading->sources, *path);
    return true;
}

static bool read_judge(const struct draft *draft, GError **error)
{
    const struct node *own = node_get(draft->map, "model");
    const struct node *model = own ? own : draft->reading->judge_model;
    if (!model)
        return fail_at(error, draft->map->place,
                       "a judge needs a model; add one, such as \"model: openai/NAME\"");
    draft->check->text = field_prose(draft->subject, "a judge's statement", error);
    return draft->check->text &&
           model_choice_read(&draft->check->model, draft->reading->world, model, error);
}

static const struct {
    const char *key;
    bool (*read)(const struct draft *draft, GError **error);
} kinds[] = {
    [CHECK_CALLS] = {"calls", read_calls},
    [CHECK_ORDER] = {"order", read_order},
    [CHECK_NEVER] = {"never", read_never},
    [CHECK_ALWAYS] = {"always", read_always},
    [CHECK_BEFORE] = {"before", read_before},
    [CHECK_STATE] = {"state", read_query},
    [CHECK_SAME_STATE] = {"same_state_as", read_same_state},
    [CHECK_TRACE] = {"trace", read_query},
    [CHECK_UNCHANGED] = {"unchanged", read_unchanged},
    [CHECK_ANSWER] = {"answer", read_answer},
    [CHECK_FILE] = {"file", read_file},
    [CHECK_COMMAND] = {"command", read_command},
    [CHECK_JUDGE] = {"judge", read_judge},
};

static bool check_companions(const struct node *map, enum check_kind kind, GError **error)
{
    bool has_value = kind == CHECK_STATE || kind == CHECK_TRACE || kind == CHECK_FILE;
    return keys_check_belongs(map, "times", kind == CHECK_CALLS, "\"calls\"", error) &&
           keys_check_belongs(map, "more_than", kind == CHECK_NEVER, "\"never\"", error) &&
           keys_check_belongs(map, "model", kind == CHECK_JUDGE, "\"judge\"", error) &&
           keys_check_belongs(map, "trusted", kind == CHECK_COMMAND, "\"command\"", error) &&
           keys_check_belongs(map, "from_agent", kind == CHECK_COMMAND, "\"command\"", error) &&
           keys_check_belongs(map, "is", has_value, "\"state\", \"trace\" and \"file\"", error);
}

static bool read_check(struct check *check, const struct reading *reading, const struct node *map,
                       GError **error)
{
    const struct member *head = keys_choice(map, &check_keys, error);
    if (!head)
        return false;
    while (!g_str_equal(kinds[check->kind].key, head->key->text))
        check->kind++;
    const struct draft draft = {reading, map, head->value, check};
    if (!check_companions(map, check->kind, error) || !kinds[check->kind].read(&draft, error))
        return false;
    const struct node *name = node_get(map, "name");
    check->name =
        name ? g_strdup(field_name(name, "\"name\"", error)) : check_default_name(check, map, head);
    return check->name != NULL;
}

/* `names` counts the uses of each name, so that many equal checks need no search. */
static void claim_name(struct check *check, GHashTable *names)
{
    g_autofree char *wanted = g_strdup(check->name);
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(names, wanted));
    while (g_hash_table_contains(names, check->name)) {
        g_free(check->name);
        check->name = g_strdup_printf("%s (%u)", wanted, ++uses);
    }
    g_hash_table_insert(names, g_strdup(check->name), GUINT_TO_POINTER(1));
    g_hash_table_insert(names, g_steal_pointer(&wanted), GUINT_TO_POINTER(MAX(uses, 1)));
}

static bool add_check(GPtrArray *checks, const struct reading *reading, const struct node *map,
                      GHashTable *names, GError **error)
{
    struct check *check = g_hash_table_lookup(reading->known_checks, map);
    if (check && !g_hash_table_contains(names, check->name)) {
        g_ptr_array_add(checks, g_rc_box_acquire(check));
        claim_name(check, names);
        return true;
    }
    check = g_rc_box_new0(struct check);
    check->actions = g_ptr_array_new_with_free_func(action_matcher_free);
    check->names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(checks, check);
    if (!read_check(check, reading, map, error))
        return false;
    claim_name(check, names);
    /* A judge may take its model from the case's user. */
    if (!map->from_case && check->kind != CHECK_JUDGE &&
        !g_hash_table_contains(reading->known_checks, map))
        g_hash_table_insert(reading->known_checks, node_ref(map), g_rc_box_acquire(check));
    return true;
}

GPtrArray *checks_read(const struct reading *reading, const struct node *list, GHashTable *names,
                       GError **error)
{
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func(check_unref);
    if (list && !field_is(list, NODE_LIST, "checks", error))
        return NULL;
    for (guint at = 0; list && at < list->items->len; at++)
        if (!add_check(checks, reading, list->items->pdata[at], names, error))
            return NULL;
    return g_steal_pointer(&checks);
}

GHashTable *checks_new_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GHashTable *checks_new_known(void)
{
    return g_hash_table_new_full(NULL, NULL, node_unref, check_unref);
}
