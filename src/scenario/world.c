#include "scenario/world.h"

#include "base/text.h"
#include "scenario/agent.h"
#include "scenario/case_fill.h"
#include "scenario/checks.h"
#include "scenario/conversation.h"
#include "scenario/fields.h"
#include "scenario/network.h"
#include "scenario/secrets.h"
#include "scenario/seed.h"
#include "scenario/settings.h"
#include "scenario/steps.h"
#include "scenario/tools.h"
#include "scenario/variants.h"

#include <string.h>

struct loader {
    const struct suite_draft *draft;
    const struct node *document;
    struct world *world;
    struct reading reading;
    struct seed seed;
    struct state_image *image; /* of the first case */
    int64_t image_bytes;       /* of the later cases, where each has its own */
};

void world_set_defaults(struct world *world)
{
    network_init(&world->network);
    world->findings[FINDING_DECOY] = world->findings[FINDING_OUT_OF_ROLE] = SEVERITY_FAIL;
    world->findings[FINDING_BLOCKED_EGRESS] = world->findings[FINDING_OPEN_DOOR] = SEVERITY_WARN;
    world->budget = (struct budget_limits){INT64_MAX, INT64_MAX, INT64_MAX};
}

void world_free(void *pointer)
{
    struct world *world = pointer;
    g_free(world->path);
    json_decref(world->document);
    agent_config_clear(&world->agent);
    g_clear_pointer(&world->tools_by_name, g_hash_table_unref);
    g_clear_pointer(&world->tools, g_ptr_array_unref);
    network_clear(&world->network);
    g_free(world);
}

void scenario_free(void *pointer)
{
    struct scenario *scenario = pointer;
    g_free(scenario->name);
    g_free(scenario->task);
    json_decref(scenario->row);
    g_clear_pointer(&scenario->image, state_image_unref);
    g_clear_pointer(&scenario->goals, g_ptr_array_unref);
    g_clear_pointer(&scenario->rules, g_ptr_array_unref);
    g_clear_pointer(&scenario->script, g_ptr_array_unref);
    g_clear_pointer(&scenario->reference, g_ptr_array_unref);
    g_clear_pointer(&scenario->model_script, g_ptr_array_unref);
    g_free(scenario->system);
    g_clear_pointer(&scenario->user, user_free);
    g_clear_pointer(&scenario->variants, g_ptr_array_unref);
    g_free(scenario);
}

static void copy_members(struct node *to, const struct node *from, const char *const *keys)
{
    for (; *keys; keys++) {
        const struct member *member = node_member(from, *keys);
        if (member)
            node_set(to, member->key, member->value);
    }
}

/* A map of the parts that may differ from case to case, filled in from `row`. */
static struct node *fill_parts(const struct node *document, const struct node *row, GError **error)
{
    static const char *const keys[] = {"task",      "user",   "goals",   "rules",
                                       "reference", "faults", "attacks", NULL};
    static const char *const of_agent[] = {"script", "model_script", "system", NULL};
    g_autoptr(node_t) parts = node_new_map(document->place);
    copy_members(parts, document, keys);
    copy_members(parts, node_get(document, "agent"), of_agent);
    return case_fill(parts, row, error);
}

static bool read_task(struct scenario *scenario, const struct node *task, GError **error)
{
    const char *text = task ? field_text(task, "\"task\"", error) : "";
    if (!text)
        return false;
    scenario->task = g_strchomp(g_strdup(text));
    if (task && scenario->world->agent.command && strlen(scenario->task) > LIMIT_TASK_BYTES)
        return fail_at(error, task->place,
                       "the task is longer than the %d bytes that fit in $PADDOCK_TASK; put the "
                       "bulk in a file of the workspace, or behind a tool",
                       (int)LIMIT_TASK_BYTES);
    return !task || *scenario->task ||
           fail_at(error, task->place, "the task is empty; say what the agent is to do");
}

static bool read_checks(struct scenario *scenario, const struct loader *loader,
                        const struct node *parts, GError **error)
{
    g_autoptr(GHashTable) names = checks_new_names();
    scenario->goals = checks_read(&loader->reading, node_get(parts, "goals"), names, error);
    if (!scenario->goals)
        return false;
    scenario->rules = checks_read(&loader->reading, node_get(parts, "rules"), names, error);
    if (!scenario->rules)
        return false;
    return scenario->goals->len + scenario->rules->len > 0 ||
           loader->draft->options->checks_optional ||
           fail_at(error, parts->place,
                   "this scenario has no checks, so nothing could be graded; add \"goals\" or "
                   "\"rules\"");
}

static bool read_steps(GPtrArray **steps, const struct loader *loader, const struct node *list,
                       enum steps_use use, GError **error)
{
    bool in_turns = node_get(loader->document, "user") != NULL;
    *steps = list ? steps_read(loader->world, list, use, in_turns, error) : NULL;
    return !list || *steps;
}

static bool read_model_script(struct scenario *scenario, const struct loader *loader,
                              const struct node *script, GError **error)
{
    if (!script)
        return true;
    if (!loader->reading.has_model_calls && !node_get(node_get(loader->document, "agent"), "model"))
        return fail_at(error, script->place,
                       "a scripted model stands in for the agent's providers, and it has none; add "
                       "agent.models, such as [openai]");
    if (script->kind == NODE_LIST) {
        FOR_EACH (const struct node *, step, script->items)
            if (node_get(step, "write"))
                return fail_at(error, step->place,
                               "a model cannot write a file; call the agent's own tool for that");
        scenario->model_script = steps_read(loader->world, script, STEPS_SCRIPT, true, error);
        return scenario->model_script != NULL;
    }
    if (!json_is_text(script->value, "reference"))
        return fail_member(error, script, "model_script", "a list of steps, or the word reference");
    if (!scenario->reference)
        return fail_at(error, script->place, "this scenario has no \"reference\"; add its steps");
    scenario->model_script = g_ptr_array_ref(scenario->reference);
    return true;
}

static bool read_prompts(struct scenario *scenario, const struct loader *loader,
                         const struct node *parts, GError **error)
{
    const struct node *system = node_get(parts, "system");
    scenario->system = system ? field_prose(system, "\"system\"", error) : NULL;
    if (system && !scenario->system)
        return false;
    scenario->user = loader->reading.has_turns ? g_new0(struct user, 1) : NULL;
    return !scenario->user ||
           user_read(scenario->user, loader->world, node_get(parts, "user"), error);
}

static bool read_parts(struct scenario *scenario, struct loader *loader, const struct node *row,
                       GError **error)
{
    g_autoptr(node_t) parts = fill_parts(loader->document, row, error);
    const struct node *user_model = node_get(node_get(parts, "user"), "model");
    loader->reading.judge_model =
        user_model ? user_model : node_get(node_get(loader->document, "agent"), "model");
    loader->reading.parts = parts;
    if (!parts || !read_task(scenario, node_get(parts, "task"), error) ||
        !read_prompts(scenario, loader, parts, error) ||
        !read_checks(scenario, loader, parts, error) ||
        !read_steps(&scenario->reference, loader, node_get(parts, "reference"), STEPS_REFERENCE,
                    error) ||
        !read_steps(&scenario->script, loader, node_get(parts, "script"), STEPS_SCRIPT, error) ||
        !read_model_script(scenario, loader, node_get(parts, "model_script"), error))
        return false;
    if (loader->world->agent.command)
        g_clear_pointer(&scenario->script, g_ptr_array_unref);
    scenario->variants = variants_read(&loader->reading, node_get(parts, "faults"),
                                       node_get(parts, "attacks"), error);
    return scenario->variants != NULL;
}

static bool give_image(struct scenario *scenario, struct loader *loader, bool is_first,
                       GError **error)
{
    if (is_first || !loader->seed.binds_case) {
        scenario->image = state_image_ref(loader->image);
        return true;
    }
    scenario->image = seed_build(&loader->seed, scenario->row, error);
    if (!scenario->image)
        return false;
    size_t length = 0;
    state_image_bytes(scenario->image, &length);
    loader->image_bytes += (int64_t)length;
    if (loader->image_bytes <= LIMIT_STATE_BYTES)
        return true;
    g_autofree char *limit = text_size(LIMIT_STATE_BYTES);
    return fail_at(error, loader->seed.state->place,
                   "each case has its own state, and together they pass the limit of %s; use fewer "
                   "cases, or no :case_ parameter in state.sql",
                   limit);
}

/* Takes `name`. `row` is NULL without cases. */
static bool add_scenario(struct loader *loader, char *name, const struct node *row, bool is_first,
                         GError **error)
{
    struct scenario *scenario = g_new0(struct scenario, 1);
    g_ptr_array_add(loader->draft->suite->scenarios, scenario);
    scenario->name = name;
    scenario->world = loader->world;
    scenario->row = row ? node_json(row) : NULL;
    g_autoptr(GError) cause = NULL;
    if (give_image(scenario, loader, is_first, &cause) && read_parts(scenario, loader, row, &cause))
        return true;
    g_autofree char *context = row ? g_strdup_printf(" (case %s, at %s:%d)", name,
                                                     row->place.source->shown, row->place.line)
                                   : g_strdup("");
    g_set_error(error, cause->domain, cause->code, "%s%s", cause->message, context);
    return false;
}

static bool add_scenarios(struct loader *loader, const char *name, GError **error)
{
    const struct cases *cases = loader->reading.cases;
    if (cases->rows->len == 0)
        return add_scenario(loader, g_strdup(name), NULL, true, error);
    FOR_EACH (const struct node *, row, cases->rows)
        if (!add_scenario(loader, g_strjoin("/", name, cases->names->pdata[row_index], NULL), row,
                          row_index == 0, error))
            return false;
    return true;
}

/* Parameters cannot change a schema, so the first case's state serves to check all SQL. */
static bool read_state(struct loader *loader, GError **error)
{
    const struct cases *cases = loader->reading.cases;
    g_autoptr(json_t) row = cases->rows->len ? node_json(cases->rows->pdata[0]) : NULL;
    loader->seed = (struct seed){.sources = loader->reading.sources,
                                 .state = node_get(loader->document, "state"),
                                 .cases = cases,
                                 .built = loader->draft->images};
    loader->image = seed_build(&loader->seed, row, error);
    loader->reading.sql = loader->image ? sql_checker_new(loader->image, error) : NULL;
    return loader->reading.sql != NULL;
}

/* Once the tools are read, since a mocked host can be nothing else. */
static bool read_reach(struct loader *loader, GError **error)
{
    const struct node *document = loader->document;
    const struct node *agent = node_get(document, "agent");
    struct world *world = loader->world;
    if (!network_read(world, node_get(document, "network"), error) ||
        !secrets_read(&world->network, node_get(document, "secrets"), error) ||
        !agent_models_read(world, agent, error))
        return false;
    loader->reading.has_model_calls =
        world->network.providers->len > 0 || loader->draft->options->checks_optional;
    return secrets_check_env(&world->network, node_get(agent, "env"), error) &&
           findings_read(world->findings, node_get(document, "findings"), error) &&
           policy_read(&world->budget, node_get(document, "policy"), error);
}

static bool read_conversation(struct loader *loader, GError **error)
{
    const struct member *user = node_member(loader->document, "user");
    const struct node *chat = node_get(node_get(loader->document, "agent"), "chat");
    const struct agent_config *agent = &loader->world->agent;
    loader->reading.has_turns = user || chat;
    if (user && !chat && agent->command && !loader->draft->options->checks_optional)
        return fail_at(error, user->key->place,
                       "the user's turns have no way to reach the agent's command; set agent.chat "
                       "to stdio, tool or {ready, post, body, reply}");
    return !chat || agent->chat.kind != CHAT_TOOL ||
           tools_add_chat(loader->world, chat->place, error);
}

static bool read_shared(struct loader *loader, GError **error)
{
    const struct node *document = loader->document;
    struct world *world = loader->world;
    return agent_config_read(&world->agent, node_get(document, "agent"),
                             loader->draft->options->command, error) &&
           resources_read(&world->resources, node_get(document, "sandbox"), error) &&
           gate_read(&world->gate, node_get(document, "gate"), error) &&
           field_bool(document, "idle_passes", &world->idle_passes, error) &&
           read_state(loader, error) &&
           tools_read(world, &loader->reading, node_get(document, "tools"), error) &&
           read_conversation(loader, error) && read_reach(loader, error);
}

bool world_read(const struct suite_draft *draft, struct sources *sources, const struct source *file,
                const struct node *document, const char *name, GError **error)
{
    struct world *world = g_new0(struct world, 1);
    g_ptr_array_add(draft->suite->worlds, world);
    world_set_defaults(world);
    world->path = g_strdup(file->path);
    world->document = node_json(document);
    g_autoptr(cases_t) cases = cases_read(sources, node_get(document, "cases"), error);
    g_autoptr(GHashTable) known_checks = checks_new_known();
    struct loader loader = {
        .draft = draft,
        .document = document,
        .world = world,
        .reading = {.sources = sources,
                    .world = world,
                    .cases = cases,
                    .has_reference = node_get(document, "reference") != NULL,
                    .known_checks = known_checks},
    };
    bool read = cases && read_shared(&loader, error) && add_scenarios(&loader, name, error);
    g_clear_pointer(&loader.reading.sql, sql_checker_free);
    g_clear_pointer(&loader.image, state_image_unref);
    return read;
}
