/* A trace on disk: JSON objects, one a line, each ending in a hash of itself and the one before.
 * A chain cannot show that its tail was cut, so its seal is kept elsewhere, in trials.jsonl. */
#pragma once

#include "trace/store.h"

struct chain;

struct chain *chain_create(const struct store *store, const char *id, GError **error);
void chain_free(struct chain *chain);

/* Writes a record to the file before it returns, and takes it over. A large member goes to a
 * blob. After one failure, every later call fails. */
bool chain_append(struct chain *chain, json_t *record, GError **error);

/* The bytes of all records so far, blobs included. */
int64_t chain_size(const struct chain *chain);

/* A new {"records", "hash"} for the records so far. */
json_t *chain_seal(const struct chain *chain);

/* Visits each record, with its blobs read in. A trace that was altered, or that does not end at
 * `seal`, is an ERROR_INPUT, so trust nothing that was visited until this has returned true. */
bool chain_read(const struct store *store, const char *id, const json_t *seal,
                void (*visit)(json_t *record, void *context), void *context, GError **error);
