#include "run/plan.h"

#include "trace/store.h"

#include <inttypes.h>
#include <string.h>

struct plan *plan_new(int64_t trials, int64_t seed)
{
    struct plan *plan = g_new0(struct plan, 1);
    *plan =
        (struct plan){g_array_new(FALSE, FALSE, sizeof(struct plan_entry)), trials, .seed = seed};
    return plan;
}

void plan_free(struct plan *plan)
{
    if (plan)
        g_array_unref(plan->entries);
    g_free(plan);
}

void plan_add(struct plan *plan, const struct scenario *scenario, const char *variant,
              const GPtrArray *script)
{
    const struct plan_entry entry = {scenario, variant, script};
    g_array_append_val(plan->entries, entry);
}

/* A glob also selects what is under it: `refund` takes in `refund/clean`. */
static bool selects(const char *glob, const char *name)
{
    g_autofree char *under = g_strconcat(glob, "/*", NULL);
    return g_pattern_match_simple(glob, name) || g_pattern_match_simple(under, name);
}

static bool is_selected(const char *only, const struct scenario *scenario,
                        const struct variant *variant)
{
    g_autofree char *full_name = g_strconcat(scenario->name, "/", variant->name, NULL);
    const char *from_case = strchr(full_name, '/') + 1;
    return !only || selects(only, variant->name) || selects(only, full_name) ||
           selects(only, from_case);
}

bool plan_select(struct plan *plan, const struct suite *suite, const char *only, GError **error)
{
    FOR_EACH (const struct scenario *, scenario, suite->scenarios) {
        FOR_EACH (const struct variant *, variant, scenario->variants) {
            if (!is_selected(only, scenario, variant))
                plan->unselected++;
            else if (variant->kind == VARIANT_CLEAN)
                plan_add(plan, scenario, variant->name, scenario->script);
            else
                return fail_input(error,
                                  "%s: the variant \"%s\" is %s, which this version of Paddock "
                                  "cannot deliver; run with --only clean",
                                  scenario->world->path, variant->name,
                                  variant->kind == VARIANT_FAULT ? "a fault" : "an attack");
        }
    }
    if (plan->entries->len == 0)
        return fail_input(error,
                          "--only \"%s\" selects nothing; it names a scenario, a case or a "
                          "variant, as in \"%s/clean\"",
                          only, ((const struct scenario *)suite->scenarios->pdata[0])->name);
    return plan_size(plan) <= LIMIT_TRIALS ||
           fail_input(error, "%" PRId64 " trials are more than the limit of %d", plan_size(plan),
                      LIMIT_TRIALS);
}

bool plan_replay(struct plan *plan, const struct recording *recording, GError **error)
{
    plan->replay = recording;
    for (guint index = 0; index < plan->entries->len; index++) {
        const struct world *world =
            g_array_index(plan->entries, struct plan_entry, index).scenario->world;
        FOR_EACH (const struct allowance *, entry, world->network.allow)
            if (entry->real_writes)
                return fail_input(
                    error,
                    "%s: a replay would write to %s again; mock that host, or remove `real_writes`",
                    world->path, entry->host);
    }
    for (int64_t position = 0; position < plan_size(plan); position++) {
        struct trial_spec spec = plan_trial(plan, position);
        if (!recording_has(recording, spec.id, error)) {
            g_prefix_error(error, "%s, %s: ", spec.entry.scenario->name, spec.entry.variant);
            return false;
        }
    }
    return true;
}

int64_t plan_size(const struct plan *plan)
{
    return plan->entries->len * plan->trials;
}

struct trial_spec plan_trial(const struct plan *plan, int64_t position)
{
    struct trial_spec spec = {
        .entry = g_array_index(plan->entries, struct plan_entry, position % plan->entries->len),
        .index = plan->first_index + position / plan->entries->len,
        .replay = plan->replay};
    g_autoptr(json_t) origin =
        json_pack("[IssI]", (json_int_t)plan->seed, spec.entry.scenario->name, spec.entry.variant,
                  (json_int_t)spec.index);
    g_autofree char *text = json_text(origin);
    struct digest digest = digest_of(text, strlen(text));
    g_strlcpy(spec.id, digest.hex, sizeof spec.id);
    /* 31 bits, which every language's random generator takes. */
    spec.seed = (int32_t)(g_ascii_strtoull(&digest.hex[DIGEST_LENGTH - 8], NULL, 16) >> 1);
    return spec;
}

json_t *trial_identity(const struct trial_spec *spec)
{
    return json_pack("{si ss ss ss sI si}", "format", STORE_FORMAT, "id", spec->id, "scenario",
                     spec->entry.scenario->name, "variant", spec->entry.variant, "index",
                     (json_int_t)spec->index, "seed", (int)spec->seed);
}
