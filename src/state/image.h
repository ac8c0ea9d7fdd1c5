/* The bytes of a state as every trial starts with it. Read-only, and shared across forks. */
#pragma once

#include "base/base.h"
#include "base/digest.h"

#include <sqlite3.h>

struct state_image;

/* A copy of the main database of `db`. Past LIMIT_STATE_BYTES is an ERROR_INPUT. */
struct state_image *state_image_from_db(sqlite3 *db, GError **error);

/* A copy of the bytes of a SQLite file. */
struct state_image *state_image_from_bytes(const void *bytes, size_t length, GError **error);

struct state_image *state_image_ref(struct state_image *image);
void state_image_unref(struct state_image *image);

/* Valid while the image lives. */
const void *state_image_bytes(const struct state_image *image, size_t *length);
const struct digest *state_image_digest(const struct state_image *image);

/* A private, writable mapping of `capacity` bytes that starts as the image; munmap() it. */
void *state_image_map(const struct state_image *image, size_t capacity, GError **error);
