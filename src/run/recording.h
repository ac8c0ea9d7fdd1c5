/* A stored run, as the source of model replies for another. */
#pragma once

#include "trace/evidence.h"

typedef struct recording run_recording;

struct recording *recording_open(const char *path, GError **error);
void recording_free(struct recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_recording, recording_free)

const struct store *recording_store(const struct recording *recording);
const json_t *recording_manifest(const struct recording *recording);

/* Refuses a trial that it does not have, or that was an error. */
bool recording_has(const struct recording *recording, const char *id, GError **error);

struct evidence *recording_read(const struct recording *recording, const char *id, GError **error);
