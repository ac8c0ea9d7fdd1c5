#include "run/run.h"

#include <string.h>

static json_t *words_to_json(char *const *words)
{
    json_t *array = words ? json_array() : json_null();
    for (; words && *words; words++)
        json_array_append_new(array, json_string_lossy(*words, strlen(*words)));
    return array;
}

/* Stores a scenario file as it was understood, so that the run can be graded again without it. */
static json_t *store_world(const struct store *store, const struct world *world, GError **error)
{
    g_autofree char *text = json_text(world->document);
    struct digest digest = digest_of(text, strlen(text));
    if (!store_put_blob(store, &digest, span_of_text(text), error))
        return NULL;
    return json_pack("{so ss so}", "path", json_string_lossy(world->path, strlen(world->path)),
                     "document", digest.hex, "command", words_to_json(world->agent.command));
}

static bool store_image(const struct store *store, const struct state_image *image, GError **error)
{
    struct span bytes;
    bytes.bytes = state_image_bytes(image, &bytes.length);
    return store_put_blob(store, state_image_digest(image), bytes, error);
}

static json_t *describe_scenario(const struct scenario *scenario, size_t file)
{
    const struct gate *gate = &scenario->world->gate;
    return json_pack("{ss sI sf sf sb s[]}", "name", scenario->name, "file", (json_int_t)file,
                     "pass_rate", gate->pass_rate, "confidence", gate->confidence, "has_goals",
                     scenario->goals->len > 0, "variants");
}

static bool store_scenarios(const struct run *run, json_t *files, json_t *scenarios, GError **error)
{
    const struct scenario *last = NULL;
    for (guint index = 0; index < run->plan->entries->len; index++) {
        const struct plan_entry *entry =
            &g_array_index(run->plan->entries, struct plan_entry, index);
        const struct scenario *scenario = entry->scenario;
        if ((!last || scenario->world != last->world) &&
            json_array_append_new(files, store_world(run->store, scenario->world, error)) < 0)
            return false;
        if ((!last || scenario->image != last->image) &&
            !store_image(run->store, scenario->image, error))
            return false;
        if (scenario != last)
            json_array_append_new(scenarios,
                                  describe_scenario(scenario, json_array_size(files) - 1));
        json_t *described = json_array_get(scenarios, json_array_size(scenarios) - 1);
        json_array_append_new(json_object_get(described, "variants"), json_string(entry->variant));
        last = scenario;
    }
    return true;
}

static void describe_origin(const struct run *run, json_t *manifest)
{
    const struct suite_options *options = run->options.loaded_with;
    const char *agent_file = options ? options->agent_file : NULL;
    g_autofree char *folder = g_get_current_dir();
    const char *models = run->plan->replay ? "replayed" : NULL;
    for (guint index = 0; !models && index < run->plan->entries->len; index++)
        if (g_array_index(run->plan->entries, struct plan_entry, index).scenario->model_script)
            models = "scripted";
    json_object_update_new(
        manifest,
        json_pack("{so so? so ss?}", "folder", json_string_lossy(folder, strlen(folder)),
                  "agent_file",
                  agent_file ? json_string_lossy(agent_file, strlen(agent_file)) : NULL, "command",
                  words_to_json(options ? options->command : NULL), "models", models));
}

static json_t *store_manifest(const struct run *run, GError **error)
{
    g_autoptr(json_t) files = json_array();
    g_autoptr(json_t) scenarios = json_array();
    if (!store_scenarios(run, files, scenarios, error))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *began = g_date_time_format_iso8601(now);
    g_autoptr(json_t) manifest = json_pack(
        "{si ss ss ss sI sI sI sb so sO sO}", "format", STORE_FORMAT, "paddock", PADDOCK_VERSION,
        "began", began, "stage", "mock", "seed", (json_int_t)run->plan->seed, "trials_per_variant",
        (json_int_t)run->plan->trials, "unselected_variants", (json_int_t)run->plan->unselected,
        "served", !run->options.agents, "sandbox",
        run->options.agents ? sandboxes_describe(run->sandboxes) : json_null(), "files", files,
        "scenarios", scenarios);
    describe_origin(run, manifest);
    return store_write(run->store, STORE_MANIFEST, manifest, error) ? g_steal_pointer(&manifest)
                                                                    : NULL;
}

struct run *run_open(const struct run_options *options, GError **error)
{
    g_autoptr(paddock_run) run = g_new0(struct run, 1);
    run->options = *options;
    run->plan = options->plan;
    run->store = options->scratch ? store_create_scratch(error) : store_create(options->out, error);
    if (run->store)
        run->sandboxes = sandboxes_start(options->suite, options->plan, options->agents,
                                         store_path(run->store), error);
    g_autoptr(json_t) manifest = run->sandboxes ? store_manifest(run, error) : NULL;
    if (!manifest)
        return NULL;
    run->tally = tally_new(manifest);
    if (!options->scratch)
        store_keep(run->store);
    return g_steal_pointer(&run);
}

bool run_commit(struct run *run, json_t *trial, GError **error)
{
    if (!store_add_trial(run->store, trial, error))
        return false;
    tally_add(run->tally, trial);
    if (run->options.committed)
        run->options.committed(trial, run->options.context);
    return true;
}

json_t *run_summarise(struct run *run, GError **error)
{
    g_autoptr(json_t) summary = tally_summary(run->tally);
    return store_write(run->store, STORE_SUMMARY, summary, error) ? g_steal_pointer(&summary)
                                                                  : NULL;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    tally_free(run->tally);
    sandboxes_free(run->sandboxes);
    store_free(run->store);
    g_free(run);
}
