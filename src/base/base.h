/* What every file uses: GLib, the error convention, and scope-bound descriptors.
 *
 * A function that can fail takes `GError **error` last and returns false, NULL or -1. Lower layers
 * give the cause, callers add the place with g_prefix_error(), and the command prints it once.
 * A broken invariant or an empty heap ends the process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PADDOCK_ERROR (paddock_error_quark())
GQuark paddock_error_quark(void);

/* Whose fault it is. The values are the exit statuses. */
enum error_code {
    ERROR_INPUT = 2,  /* bad usage, a bad file or a bad message */
    ERROR_SYSTEM = 3, /* Paddock or the machine */
};

/* Each sets *error and returns false. fail_errno() is an ERROR_SYSTEM that ends in errno's text. */
bool fail_input(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_system(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Closes *fd if it is open and sets it to -1. Keeps errno. */
void fd_close(int *fd);

/* `AUTO_FD int fd = open(...)` closes at the end of the scope; g_steal_fd() hands it over. */
#define AUTO_FD __attribute__((cleanup(fd_close)))

/* `FOR_EACH (const struct tool *, tool, tools)` walks a GPtrArray. The outer loop only declares
 * the index, and ends with the inner one, so `break` and `continue` work as usual. */
#define FOR_EACH(type, item, array) \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (type item = NULL; \
             item##_index < (array)->len && ((item) = (array)->pdata[item##_index], true); \
             item##_index++)
