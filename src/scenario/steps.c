#include "scenario/steps.h"

#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/fit.h"
#include "scenario/keys.h"
#include "scenario/matchers.h"

static void step_free(void *pointer)
{
    struct step *step = pointer;
    g_free(step->name);
    json_decref(step->args);
    g_free(step->text);
    g_free(step);
}

static bool check_call(const struct step *step, const struct world *world, const struct node *map,
                       GError **error)
{
    const struct tool *tool = matchers_find_tool(world, node_get(map, "tool"), error);
    const struct node *args = node_get(map, "args");
    if (!tool)
        return false;
    for (guint at = 0; args && at < args->members->len; at++) {
        const struct node *name = ((const struct member *)args->members->pdata[at])->key;
        if (!tool_takes(tool, name->text))
            return fail_no_argument(error, name->place, tool, name->text);
    }
    g_autoptr(json_t) filled = json_copy(step->args);
    json_object_update_missing(filled, tool->defaults);
    g_autofree char *reason = NULL;
    return schema_validate(tool->input, filled, &reason) ||
           fail_at(error, (args ? args : map)->place,
                   "the tool \"%s\" would refuse these arguments: %s; a reference must be valid",
                   tool->name, reason);
}

static bool read_call(struct step *step, const struct world *world, const struct node *map,
                      GError **error)
{
    const struct node *args = node_get(map, "args");
    step->name = g_strdup(field_name(node_get(map, "tool"), "a tool's name", error));
    if (!step->name || (args && !field_is(args, NODE_MAP, "\"args\"", error)))
        return false;
    const struct tool *tool = g_hash_table_lookup(world->tools_by_name, step->name);
    json_t *schema = tool ? tool->input_schema : NULL;
    step->args = args ? fit_value(args, (struct declared){schema, schema}) : json_object();
    return true;
}

/* A mapping or list stands for its JSON. */
static bool read_text(struct step *step, const struct node *text, GError **error)
{
    g_autoptr(json_t) value = node_json(text);
    step->args = json_object();
    step->text =
        text->kind == NODE_SCALAR ? g_strdup(field_text(text, "this", error)) : json_text(value);
    return step->text != NULL;
}

static bool read_write(struct step *step, const struct node *map, GError **error)
{
    step->name = field_workspace_path(node_get(map, "write"), error);
    if (!step->name)
        return false;
    if (!node_get(map, "text"))
        return fail_at(error, map->place, "\"write\" needs \"text\"; add the file's contents");
    return read_text(step, node_get(map, "text"), error);
}

static bool read_step(struct step *step, const struct world *world, const struct node *map,
                      enum steps_use use, GError **error)
{
    static const char *const kinds[] = {
        [STEP_TOOL] = "tool", [STEP_WRITE] = "write", [STEP_ANSWER] = "answer", NULL};
    const struct member *head = keys_choice(map, &step_keys, error);
    if (!head)
        return false;
    step->kind = field_word(head->key, "step", kinds, error);
    if (!keys_check_belongs(map, "args", step->kind == STEP_TOOL, "\"tool\"", error) ||
        !keys_check_belongs(map, "text", step->kind == STEP_WRITE, "\"write\"", error) ||
        !keys_check_belongs(map, "fails", step->kind == STEP_TOOL, "\"tool\"", error) ||
        !field_bool(map, "fails", &step->fails, error))
        return false;
    if (step->kind == STEP_WRITE)
        return read_write(step, map, error);
    if (step->kind == STEP_ANSWER)
        return read_text(step, head->value, error);
    return read_call(step, world, map, error) &&
           (use == STEPS_SCRIPT || check_call(step, world, map, error));
}

GPtrArray *steps_read(const struct world *world, const struct node *list, enum steps_use use,
                      bool in_turns, GError **error)
{
    if (!field_is(list, NODE_LIST, "steps", error))
        return NULL;
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    FOR_EACH (const struct node *, map, list->items) {
        struct step *step = g_new0(struct step, 1);
        g_ptr_array_add(steps, step);
        if (!read_step(step, world, map, use, error))
            return NULL;
        if (!in_turns && step->kind == STEP_ANSWER && steps->len < list->items->len) {
            fail_at(error, map->place, "an answer ends the trial; make it the last step");
            return NULL;
        }
    }
    return g_steal_pointer(&steps);
}
