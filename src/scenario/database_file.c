#include "scenario/database_file.h"

#include "base/limits.h"
#include "base/text.h"
#include "state/sql.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Offsets in a SQLite file's header of two bytes that are 2 in WAL mode, and otherwise 1. */
enum {
    HEADER_WRITE_VERSION = 18,
    HEADER_READ_VERSION = 19,
};

bool database_file_is(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, magic, sizeof magic) == 0;
}

static bool note_if_beside(struct sources *sources, const char *path, const char *suffix)
{
    g_autofree char *other = g_strconcat(path, suffix, NULL);
    return g_file_test(other, G_FILE_TEST_EXISTS) && sources_note(sources, other);
}

/* Even a read-only connection would create the missing ones of the -wal and -shm files. */
static char *uri_of(struct sources *sources, const char *path, bool *private_index)
{
    bool has_log = note_if_beside(sources, path, "-wal");
    bool has_journal = note_if_beside(sources, path, "-journal");
    *private_index = has_log && !note_if_beside(sources, path, "-shm");
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    return g_strconcat("file:", escaped, has_log || has_journal ? "?mode=ro" : "?immutable=1",
                       *private_index ? "&vfs=unix-none" : "", NULL);
}

static bool copy_into(sqlite3 *db, sqlite3 *file, const char *path, GError **error)
{
    sqlite3_int64 length = 0;
    unsigned char *bytes = sqlite3_serialize(file, "main", &length, 0);
    if (!bytes || length <= HEADER_READ_VERSION) {
        sqlite3_free(bytes);
        return fail_system(error, "cannot copy %s: out of memory", path);
    }
    /* A database in memory cannot be in WAL mode. */
    bytes[HEADER_WRITE_VERSION] = bytes[HEADER_READ_VERSION] = 1;
    if (sqlite3_deserialize(db, "main", bytes, length, length,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) !=
        SQLITE_OK)
        return sql_fail(db, error);
    sqlite3_int64 limit = LIMIT_STATE_BYTES;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_SIZE_LIMIT, &limit);
    return true;
}

bool database_file_load(sqlite3 *db, struct sources *sources, const char *path, GError **error)
{
    const char *real = sources_note(sources, path)->path;
    struct stat status;
    if (stat(real, &status) == 0 && status.st_size > LIMIT_STATE_BYTES) {
        g_autofree char *limit = text_size(LIMIT_STATE_BYTES);
        return fail_input(error, "%s is larger than the limit of %s; use a part of it", path,
                          limit);
    }
    bool private_index = false;
    g_autofree char *uri = uri_of(sources, real, &private_index);
    g_autoptr(sqlite3) file = NULL;
    bool opened =
        sqlite3_open_v2(uri, &file, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK &&
        sqlite3_db_config(file, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) == SQLITE_OK &&
        (!private_index ||
         sqlite3_exec(file, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL) == SQLITE_OK) &&
        sqlite3_exec(file, "BEGIN; SELECT count(*) FROM sqlite_schema", NULL, NULL, NULL) ==
            SQLITE_OK;
    if (!opened)
        return fail_input(error, "cannot read %s: %s; make a fresh copy with sqlite3's .backup",
                          path, sqlite3_errmsg(file));
    return copy_into(db, file, path, error);
}
