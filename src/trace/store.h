/* A run's folder. docs/formats.md describes its files. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "base/span.h"

#define STORE_FORMAT 1
#define STORE_MANIFEST "run.json"
#define STORE_SUMMARY "summary.json"

typedef struct store run_store;

/* Makes a private folder at `path`, which must be new or empty; if NULL, under .paddock/runs. */
struct store *store_create(const char *path, GError **error);

/* A store that is removed when it is freed. */
struct store *store_create_scratch(GError **error);

/* `path` may be "last". */
struct store *store_open(const char *path, GError **error);

/* Makes a new store the one that "last" means. One that is freed before this is removed. */
void store_keep(struct store *store);

void store_free(struct store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_store, store_free)

/* As the user would type it. */
const char *store_path(const struct store *store);

/* Whether `path` is the manifest of a run. */
bool store_is_manifest(const char *path);

/* Whole files, replaced in one step. Reading refuses a newer format. */
bool store_write(const struct store *store, const char *name, const json_t *value, GError **error);
json_t *store_read(const struct store *store, const char *name, GError **error);
bool store_has(const struct store *store, const char *name);

/* Blobs are named by their digest, so equal ones are kept once. Reading checks the digest. */
bool store_put_blob(const struct store *store, const struct digest *digest, struct span bytes,
                    GError **error);
GString *store_get_blob(const struct store *store, const char *digest, GError **error);

/* Commits a trial: appends its line to trials.jsonl. */
bool store_add_trial(struct store *store, const json_t *trial, GError **error);

/* For a forked child, which must not commit any. */
void store_close_trials(struct store *store);

/* Visits each committed trial that has `containing` in its line ("" for all). */
bool store_each_trial(const struct store *store, const char *containing,
                      void (*visit)(json_t *trial, void *context), void *context, GError **error);

/* The one trial whose id starts with `prefix`. */
json_t *store_find_trial(const struct store *store, const char *prefix, GError **error);

/* A descriptor of a trial's trace: a new one to append to, or one to read. */
int store_open_trace(const struct store *store, const char *id, bool create, GError **error);
