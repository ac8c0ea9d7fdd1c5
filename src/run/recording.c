#include "run/recording.h"

struct recording {
    struct store *store;
    json_t *manifest;
    json_t *seals; /* by trial */
};

static void add_seal(json_t *trial, void *seals)
{
    if (!json_is_text(json_object_get(trial, "verdict"), "error"))
        json_object_set(seals, json_get_string(trial, "id"), json_object_get(trial, "trace"));
}

struct recording *recording_open(const char *path, GError **error)
{
    g_autoptr(run_recording) recording = g_new0(struct recording, 1);
    recording->seals = json_object();
    recording->store = store_open(path, error);
    recording->manifest =
        recording->store ? store_read(recording->store, STORE_MANIFEST, error) : NULL;
    return recording->manifest &&
                   store_each_trial(recording->store, "", add_seal, recording->seals, error)
               ? g_steal_pointer(&recording)
               : NULL;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    store_free(recording->store);
    json_decref(recording->manifest);
    json_decref(recording->seals);
    g_free(recording);
}

const struct store *recording_store(const struct recording *recording)
{
    return recording->store;
}

const json_t *recording_manifest(const struct recording *recording)
{
    return recording->manifest;
}

bool recording_has(const struct recording *recording, const char *id, GError **error)
{
    return json_object_get(recording->seals, id) ||
           fail_input(error,
                      "%s has no finished trial %s to replay: it has fewer trials, another seed or "
                      "scenario name, or an error there",
                      store_path(recording->store), id);
}

struct evidence *recording_read(const struct recording *recording, const char *id, GError **error)
{
    return evidence_read(recording->store, id, json_object_get(recording->seals, id), error);
}
