/* Whole-file reads with a ceiling, and writes that finish. */
#pragma once

#include "base/base.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Reads to the end. More than `limit` bytes is an ERROR_INPUT. Messages do not name the file. */
GString *fd_read_all(int fd, int64_t limit, GError **error);

/* The same for a path that a user gave: any failure is an ERROR_INPUT that starts with the path. */
GString *file_read(const char *path, int64_t limit, GError **error);

/* Writes every byte to a blocking descriptor, or returns false with errno set. */
bool fd_write_all(int fd, const void *bytes, size_t length);

/* An anonymous file holding `bytes`, positioned at its start. */
int fd_from_bytes(const void *bytes, size_t length, GError **error);

/* Opens `path` under the folder `root`; no "..", symbolic link or magic link leads out of it.
 * Close-on-exec, and never blocks on a FIFO. Returns -1 with errno set. */
int open_beneath(int root, const char *path, int flags, unsigned mode);

/* Removes a folder that Paddock made, and all in it. */
void folder_remove(const char *path);
