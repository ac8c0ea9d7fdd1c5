/* One trial's own SQLite database: a copy-on-write view of an image. */
#pragma once

#include "base/json.h"
#include "state/image.h"

typedef struct state trial_state;

/* Keeps a reference to `image`. */
struct state *state_open(struct state_image *image, GError **error);
void state_free(struct state *state);

/* The connection, confined as by sql_confine(). It changes at state_replace(). */
sqlite3 *state_db(const struct state *state);

/* The database as a SQLite file. Valid until the state next changes. */
const void *state_bytes(const struct state *state, size_t *length);

/* Takes the contents of a SQLite file in place of its own. Bytes that are no database are an
 * ERROR_INPUT, and leave the state as it was. */
bool state_replace(struct state *state, const void *bytes, size_t length, GError **error);

/* The image that it started from. */
struct state_image *state_origin(const struct state *state);

/* Table names to sets (GHashTable of int64_t *) of the rowids that statements have touched since
 * the start, or NULL if anything may have changed. */
GHashTable *state_touched_rows(const struct state *state);

/* What was written since the last call, or NULL if nothing was: a new object that maps tables to
 * {"inserted", "updated", "deleted"}. STATE_ANY_TABLE stands for changes that cannot be counted. */
json_t *state_take_writes(struct state *state);
#define STATE_ANY_TABLE "*"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(trial_state, state_free)
