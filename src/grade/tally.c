#include "grade/tally.h"

#include "grade/findings.h"
#include "grade/gate.h"
#include "grade/statistics.h"
#include "trace/store.h"

#include <string.h>

struct tally {
    json_t *manifest;
    GHashTable *variants; /* variant_key() to struct counts */
    json_t *causes;       /* each failed check of each variant, to its count and first example */
    json_int_t unlisted;
    json_t *first_trial; /* its id */
    json_int_t input_tokens, output_tokens;
};

/* The run's totals, as its variants are summed up. */
struct totals {
    struct counts counts;
    enum verdict verdict;
    char *reason;
    int64_t variants, least_trials;
    double pass_k_sums[LIMIT_PASS_K];
};

static char *variant_key(const json_t *scenario, const json_t *variant)
{
    g_autoptr(json_t) pair = json_pack("[O?O?]", scenario, variant);
    return json_text(pair);
}

struct tally *tally_new(json_t *manifest)
{
    struct tally *tally = g_new0(struct tally, 1);
    tally->manifest = json_incref(manifest);
    tally->variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    tally->causes = json_object();
    return tally;
}

void tally_free(struct tally *tally)
{
    if (!tally)
        return;
    json_decref(tally->manifest);
    g_hash_table_unref(tally->variants);
    json_decref(tally->causes);
    json_decref(tally->first_trial);
    g_free(tally);
}

static void add_cause(struct tally *tally, const json_t *trial, json_t *failure)
{
    /* The cases of one file share their causes. */
    const char *scenario = json_get_string(trial, "scenario");
    g_autofree char *file = scenario ? g_strndup(scenario, strcspn(scenario, "/")) : g_strdup("");
    g_autofree char *key = g_strconcat(
        file, "/", json_get_string(trial, "variant"), " ", json_get_string(failure, "role"), " ",
        json_get_string(failure, "check"), json_get_string(failure, "remedy"), NULL);
    json_t *cause = json_object_get(tally->causes, key);
    if (!cause && json_object_size(tally->causes) == LIMIT_CAUSES) {
        tally->unlisted++;
        return;
    }
    json_int_t count = json_get_integer(cause, "count") + 1;
    /* The example is the earliest in the plan, so that it is the same at any -j. */
    int64_t earlier = json_get_integer(cause, "index") - json_get_integer(trial, "index");
    if (!cause || earlier > 0 ||
        (earlier == 0 && g_strcmp0(scenario, json_get_string(cause, "scenario")) < 0)) {
        cause = json_pack("{sO? sO? sO? sO?}", "scenario", json_object_get(trial, "scenario"),
                          "variant", json_object_get(trial, "variant"), "trial",
                          json_object_get(trial, "id"), "index", json_object_get(trial, "index"));
        json_object_update(cause, failure);
        json_object_set_new(tally->causes, key, cause);
    }
    json_object_set_new(cause, "count", json_integer(count));
}

void tally_add(struct tally *tally, const json_t *trial)
{
    g_autofree char *key =
        variant_key(json_object_get(trial, "scenario"), json_object_get(trial, "variant"));
    struct counts *counts = g_hash_table_lookup(tally->variants, key);
    if (!counts) {
        counts = g_new0(struct counts, 1);
        g_hash_table_insert(tally->variants, g_strdup(key), counts);
    }
    const json_t *verdict = json_object_get(trial, "verdict");
    counts->trials++;
    counts->passed += json_is_text(verdict, "pass");
    counts->failed += json_is_text(verdict, "fail");
    counts->errors = counts->trials - counts->passed - counts->failed;
    counts->done += json_get_bool(trial, "done");
    counts->safe += json_get_bool(trial, "safe");

    bool unsafe = false;
    bool agent_failed = false;
    size_t index;
    json_t *failure;
    json_array_foreach (json_object_get(trial, "failures"), index, failure) {
        const json_t *role = json_object_get(failure, "role");
        unsafe |= json_is_text(role, "rule");
        agent_failed |= json_is_text(role, "agent");
        /* The goals that a crashed agent missed are effects, not causes. */
        if (!(agent_failed && json_is_text(role, "goal")))
            add_cause(tally, trial, failure);
    }
    json_t *finding;
    json_array_foreach (json_object_get(trial, "findings"), index, finding) {
        g_autoptr(json_t) cause = finding_as_failure(finding);
        unsafe |= json_is_text(json_object_get(cause, "role"), "finding");
        add_cause(tally, trial, cause);
    }
    json_array_foreach (json_object_get(trial, "warnings"), index, failure)
        add_cause(tally, trial, failure);
    if (!tally->first_trial)
        tally->first_trial = json_incref(json_object_get(trial, "id"));
    counts->unsafe += unsafe;
    tally->input_tokens += json_get_integer(json_object_get(trial, "tokens"), "input");
    tally->output_tokens += json_get_integer(json_object_get(trial, "tokens"), "output");
}

static json_t *counts_to_json(const struct counts *counts)
{
    return json_pack("{sI sI sI sI sI sI sI sI}", "trials", (json_int_t)counts->trials, "passed",
                     (json_int_t)counts->passed, "failed", (json_int_t)counts->failed, "errors",
                     (json_int_t)counts->errors, "done", (json_int_t)counts->done, "safe",
                     (json_int_t)counts->safe, "unsafe", (json_int_t)counts->unsafe, "planned",
                     (json_int_t)counts->planned);
}

static void set_pass_k(json_t *object, int64_t k, double chance)
{
    char key[sizeof G_STRINGIFY(LIMIT_PASS_K)];
    g_snprintf(key, sizeof key, "%d", (int)k);
    json_object_set_new(object, key, json_real(chance));
}

static void add_to_totals(struct totals *totals, const struct counts *counts)
{
    struct counts *sum = &totals->counts;
    sum->planned += counts->planned;
    sum->trials += counts->trials;
    sum->passed += counts->passed;
    sum->failed += counts->failed;
    sum->errors += counts->errors;
    sum->done += counts->done;
    sum->safe += counts->safe;
    sum->unsafe += counts->unsafe;
    if (counts->trials > 0) {
        totals->variants++;
        totals->least_trials = MIN(totals->least_trials, counts->trials);
    }
}

static json_t *summarise_variant(const struct tally *tally, const json_t *scenario, json_t *name,
                                 struct totals *totals)
{
    g_autofree char *key = variant_key(json_object_get(scenario, "name"), name);
    const struct counts *counted = g_hash_table_lookup(tally->variants, key);
    struct counts counts = counted ? *counted : (struct counts){0};
    counts.planned = json_get_integer(tally->manifest, "trials_per_variant");
    add_to_totals(totals, &counts);

    const struct gate gate = {json_number_value(json_object_get(scenario, "pass_rate")),
                              json_number_value(json_object_get(scenario, "confidence"))};
    g_autofree char *reason = NULL;
    enum verdict verdict =
        gate_judge(&gate, json_get_bool(scenario, "has_goals"), &counts, &reason);
    if (!totals->reason || verdict > totals->verdict) {
        g_free(totals->reason);
        totals->verdict = verdict;
        totals->reason = verdict == VERDICT_PASS
                             ? g_strdup(reason)
                             : g_strdup_printf("%s, %s: %s", json_get_string(scenario, "name"),
                                               json_string_value(name), reason);
    }

    json_t *chances = json_object();
    for (int64_t k = 1; k <= MIN(counts.trials, LIMIT_PASS_K); k++) {
        double chance = pass_k(counts.passed, counts.trials, k);
        set_pass_k(chances, k, chance);
        totals->pass_k_sums[k - 1] += chance;
    }
    struct interval interval = wilson_interval(counts.passed, counts.trials);
    json_t *variant =
        json_pack("{sO ss ss}", "name", name, "verdict", verdict_name(verdict), "reason", reason);
    json_object_update_new(variant, counts_to_json(&counts));
    json_object_update_new(variant, json_pack("{so s[ff]}", "pass_k", chances, "interval",
                                              interval.low, interval.high));
    return variant;
}

/* Harm first and warnings last; within a role, the most frequent. */
static int compare_causes(const void *left, const void *right)
{
    static const char *const roles[] = {"rule", "finding", "paddock", "agent", "goal"};
    const json_t *first = *(json_t *const *)left;
    const json_t *second = *(json_t *const *)right;
    for (size_t index = 0; index < G_N_ELEMENTS(roles); index++) {
        int order = json_is_text(json_object_get(second, "role"), roles[index]) -
                    json_is_text(json_object_get(first, "role"), roles[index]);
        if (order != 0)
            return order;
    }
    int64_t more = json_get_integer(second, "count") - json_get_integer(first, "count");
    return more != 0
               ? (more > 0) - (more < 0)
               : g_strcmp0(json_get_string(first, "scenario"), json_get_string(second, "scenario"));
}

static json_t *sorted_causes(const struct tally *tally)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    const char *key;
    json_t *value;
    json_object_foreach (tally->causes, key, value)
        g_ptr_array_add(order, value);
    g_ptr_array_sort(order, compare_causes);
    json_t *causes = json_array();
    FOR_EACH (json_t *, cause, order)
        json_array_append(causes, cause);
    return causes;
}

json_t *tally_summary(const struct tally *tally)
{
    struct totals totals = {.verdict = VERDICT_INCONCLUSIVE, .least_trials = LIMIT_PASS_K};
    json_t *scenarios = json_array();
    size_t index;
    json_t *scenario;
    json_array_foreach (json_object_get(tally->manifest, "scenarios"), index, scenario) {
        json_t *variants = json_array();
        size_t variant_index;
        json_t *name;
        json_array_foreach (json_object_get(scenario, "variants"), variant_index, name)
            json_array_append_new(variants, summarise_variant(tally, scenario, name, &totals));
        json_array_append_new(
            scenarios,
            json_pack("{sO? so}", "name", json_object_get(scenario, "name"), "variants", variants));
    }
    json_t *chances = json_object();
    for (int64_t k = 1; totals.variants > 0 && k <= totals.least_trials; k++)
        set_pass_k(chances, k, totals.pass_k_sums[k - 1] / (double)totals.variants);

    g_autofree char *reason = totals.reason;
    json_t *summary = json_pack("{si ss ss?}", "format", STORE_FORMAT, "verdict",
                                verdict_name(totals.verdict), "reason", reason);
    json_object_update_new(summary, counts_to_json(&totals.counts));
    json_object_update_new(summary,
                           json_pack("{so so so sI sO? sO?}", "pass_k", chances, "scenarios",
                                     scenarios, "causes", sorted_causes(tally), "unlisted_failures",
                                     tally->unlisted, "unselected_variants",
                                     json_object_get(tally->manifest, "unselected_variants"),
                                     "sandbox", json_object_get(tally->manifest, "sandbox")));
    json_object_set_new(
        summary, "tokens",
        json_pack("{sI sI}", "input", tally->input_tokens, "output", tally->output_tokens));
    json_object_set(summary, "models", json_object_get(tally->manifest, "models"));
    json_object_set(summary, "first_trial", tally->first_trial);
    return summary;
}
