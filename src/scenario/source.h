/* The files that a scenario is read from, and places in them. */
#pragma once

#include "base/base.h"

struct source {
    char *shown;   /* as the user would recognise it */
    char *path;    /* absolute, with no symbolic link */
    char *folder;  /* absolute: where the paths that it names start */
    GString *text; /* without a UTF-8 byte-order mark; NULL if the file was only noted */
};

/* Lines and columns count from 1; a column is a character. */
struct place {
    const struct source *source;
    int line, column;
};

/* Owns its sources, so it must outlive every place in them. */
struct sources {
    GHashTable *by_path; /* char * to struct source */
};

struct sources *sources_new(void);
void sources_free(struct sources *sources);
typedef struct sources sources_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sources_t, sources_free)

/* Records that the scenario uses `path`, without reading it. */
struct source *sources_note(struct sources *sources, const char *path);

/* Reads `path` once, however often it is asked for. `named_at`, if not NULL, starts any error. */
const struct source *sources_read(struct sources *sources, const char *path, int64_t limit,
                                  const struct place *named_at, GError **error);

/* The same for data, which must be UTF-8. */
const struct source *sources_read_text(struct sources *sources, const char *path,
                                       const struct place *named_at, GError **error);

/* The absolute path that `written` stands for in `source`. "~/" is the home folder. */
char *source_resolve(const struct source *source, const char *written);

/* Absolute, and free of symbolic links if it exists. */
char *path_real(const char *path);

/* Whether `path` ends in `extension`, in any letter case. */
bool path_has_extension(const char *path, const char *extension);

/* Whether one absolute path lies inside another. */
bool path_is_beneath(const char *path, const char *folder);

/* The place that is reached from `start` by reading `length` bytes of `text`. */
struct place place_after(struct place start, const char *text, size_t length);
struct place source_place(const struct source *source, size_t offset);

/* An ERROR_INPUT that starts with "FILE:LINE:COLUMN: ". Returns false. */
bool fail_at(GError **error, struct place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts the place before an error that is already set. Returns false. */
bool place_error(GError **error, struct place place);
