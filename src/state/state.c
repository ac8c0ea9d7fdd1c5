#define SQLITE_ENABLE_PREUPDATE_HOOK
#include "state/state.h"

#include "base/limits.h"
#include "state/sql.h"

#include <string.h>
#include <sys/mman.h>

/* Offsets in a SQLite file's header. */
enum {
    HEADER_WRITE_VERSION = 18,
    HEADER_READ_VERSION = 19,
    HEADER_SCHEMA_COOKIE = 40,
    HEADER_BYTES = 100,
};

struct database {
    sqlite3 *db;
    unsigned char *memory;
    size_t capacity;
};

struct state {
    struct state_image *origin;
    struct database open;
    GHashTable *touched; /* as for state_touched_rows(); NULL once the contents were replaced */
    GHashTable *writes;  /* table names to struct row_counts, since state_take_writes() */
    bool replaced;       /* likewise */
    uint32_t schema_cookie;
};

struct row_counts {
    json_int_t inserted, updated, deleted;
};

/* SQLite changes this number whenever it changes the schema. */
static uint32_t schema_cookie(const unsigned char *bytes, size_t length)
{
    uint32_t cookie = 0;
    if (length >= HEADER_BYTES)
        memcpy(&cookie, bytes + HEADER_SCHEMA_COOKIE, sizeof cookie);
    return cookie;
}

static void close_database(struct database *database)
{
    sqlite3_close_v2(database->db);
    if (database->memory)
        munmap(database->memory, database->capacity);
    *database = (struct database){0};
}

static bool open_database(struct database *database, const struct state_image *image,
                          GError **error)
{
    size_t length = 0;
    state_image_bytes(image, &length);
    database->capacity = length + LIMIT_STATE_GROWTH_BYTES;
    database->memory = state_image_map(image, database->capacity, error);
    if (!database->memory)
        return false;
    /* A database in memory cannot be in WAL mode. */
    if (length >= HEADER_BYTES && database->memory[HEADER_READ_VERSION] == 2)
        database->memory[HEADER_READ_VERSION] = database->memory[HEADER_WRITE_VERSION] = 1;
    if (sqlite3_open_v2(":memory:", &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK ||
        sqlite3_deserialize(database->db, "main", database->memory, (sqlite3_int64)length,
                            (sqlite3_int64)database->capacity, 0) != SQLITE_OK)
        return sql_fail(database->db, error);
    sqlite3_db_config(database->db, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    sql_confine(database->db);
    return true;
}

static void note_row(void *context, sqlite3 *db G_GNUC_UNUSED, int operation, const char *database,
                     const char *table, sqlite3_int64 old_rowid, sqlite3_int64 new_rowid)
{
    struct state *state = context;
    if (strcmp(database, "main") != 0)
        return;
    struct row_counts *counts = g_hash_table_lookup(state->writes, table);
    if (!counts) {
        counts = g_new0(struct row_counts, 1);
        g_hash_table_insert(state->writes, g_strdup(table), counts);
    }
    counts->inserted += operation == SQLITE_INSERT;
    counts->updated += operation == SQLITE_UPDATE;
    counts->deleted += operation == SQLITE_DELETE;
    if (!state->touched)
        return;
    GHashTable *rowids = g_hash_table_lookup(state->touched, table);
    if (!rowids) {
        rowids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        g_hash_table_insert(state->touched, g_strdup(table), rowids);
    }
    g_hash_table_add(rowids, g_memdup2(&old_rowid, sizeof old_rowid));
    if (new_rowid != old_rowid)
        g_hash_table_add(rowids, g_memdup2(&new_rowid, sizeof new_rowid));
}

struct state *state_open(struct state_image *image, GError **error)
{
    g_autoptr(trial_state) state = g_new0(struct state, 1);
    state->origin = state_image_ref(image);
    if (!open_database(&state->open, image, error))
        return NULL;
    state->touched =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    state->writes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    state->schema_cookie = schema_cookie(state->open.memory, state->open.capacity);
    sqlite3_preupdate_hook(state->open.db, note_row, state);
    return g_steal_pointer(&state);
}

void state_free(struct state *state)
{
    if (!state)
        return;
    close_database(&state->open);
    g_clear_pointer(&state->touched, g_hash_table_unref);
    g_clear_pointer(&state->writes, g_hash_table_unref);
    state_image_unref(state->origin);
    g_free(state);
}

sqlite3 *state_db(const struct state *state)
{
    return state->open.db;
}

const void *state_bytes(const struct state *state, size_t *length)
{
    sqlite3_int64 size = 0;
    sqlite3_serialize(state->open.db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
    *length = (size_t)MAX(size, 0);
    return state->open.memory;
}

bool state_replace(struct state *state, const void *bytes, size_t length, GError **error)
{
    size_t current_length = 0;
    const void *current = state_bytes(state, &current_length);
    if (length == current_length && memcmp(current, bytes, length) == 0)
        return true;

    struct state_image *image = state_image_from_bytes(bytes, length, error);
    struct database fresh = {0};
    bool opened = image && open_database(&fresh, image, error) &&
                  sql_run(fresh.db, "SELECT count(*) FROM sqlite_schema", NULL, NULL, error);
    state_image_unref(image);
    close_database(opened ? &state->open : &fresh);
    if (opened) {
        state->open = fresh;
        state->replaced = true;
        sqlite3_preupdate_hook(fresh.db, note_row, state);
        g_clear_pointer(&state->touched, g_hash_table_unref);
    }
    return opened;
}

struct state_image *state_origin(const struct state *state)
{
    return state->origin;
}

GHashTable *state_touched_rows(const struct state *state)
{
    size_t length = 0;
    const unsigned char *origin = state_image_bytes(state->origin, &length);
    bool same_schema =
        schema_cookie(origin, length) == schema_cookie(state->open.memory, state->open.capacity);
    return same_schema ? state->touched : NULL;
}

json_t *state_take_writes(struct state *state)
{
    uint32_t cookie = schema_cookie(state->open.memory, state->open.capacity);
    bool uncounted = state->replaced || cookie != state->schema_cookie;
    if (!uncounted && g_hash_table_size(state->writes) == 0)
        return NULL;
    json_t *writes = uncounted ? json_pack("{s{}}", STATE_ANY_TABLE) : json_object();
    GHashTableIter tables;
    void *table;
    void *value;
    for (g_hash_table_iter_init(&tables, state->writes);
         g_hash_table_iter_next(&tables, &table, &value);) {
        const struct row_counts *counts = value;
        json_object_set_new(writes, table,
                            json_pack("{sI sI sI}", "inserted", counts->inserted, "updated",
                                      counts->updated, "deleted", counts->deleted));
    }
    g_hash_table_remove_all(state->writes);
    state->replaced = false;
    state->schema_cookie = cookie;
    return writes;
}
