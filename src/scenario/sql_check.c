#include "scenario/sql_check.h"

#include "scenario/fields.h"
#include "state/actions_table.h"
#include "state/sql.h"
#include "state/state.h"

struct sql_checker {
    struct state *state;
    bool altered; /* a transaction is open, in which the schema was changed */
};

struct sql_checker *sql_checker_new(struct state_image *image, GError **error)
{
    struct state *state = state_open(image, error);
    if (!state)
        return NULL;
    /* Else a misspelt "column" is the text 'column', and a check on it holds by accident. */
    sqlite3_db_config(state_db(state), SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    struct sql_checker *checker = g_new0(struct sql_checker, 1);
    checker->state = state;
    return checker;
}

void sql_checker_free(struct sql_checker *checker)
{
    state_free(checker->state);
    g_free(checker);
}

static void alter(struct sql_checker *checker, const char *sql)
{
    sqlite3 *db = state_db(checker->state);
    if (!checker->altered)
        checker->altered = sql_begin(db, NULL);
    /* A failure here is the tool's error in a trial, and says nothing against the SQL. */
    sql_run(db, sql, NULL, NULL, NULL);
}

void sql_checker_reset(struct sql_checker *checker)
{
    if (checker->altered)
        sql_rollback(state_db(checker->state));
    checker->altered = false;
}

static bool alters_schema(const char *statement)
{
    return g_ascii_strncasecmp(statement, "CREATE", 6) == 0 ||
           g_ascii_strncasecmp(statement, "ALTER", 5) == 0 ||
           g_ascii_strncasecmp(statement, "DROP", 4) == 0;
}

static bool check_result(const struct sql_text *text, enum sql_use use, GError **error)
{
    int count = sqlite3_column_count(text->statement);
    if (count == 0 || sqlite3_stmt_isexplain(text->statement))
        return fail_at(error, sql_text_place(text),
                       "this SQL gives no rows; end it with a SELECT or with RETURNING");
    if (count > 1 && (use == SQL_CELL || use == SQL_CONDITION))
        return fail_at(error, sql_text_place(text), "this SQL gives %d columns; select just one",
                       count);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int column = 0; column < count; column++) {
        const char *name = sqlite3_column_name(text->statement, column);
        if (!g_hash_table_add(names, (void *)name))
            return fail_at(error, sql_text_place(text),
                           "two columns of the result are named \"%s\"; rename one with AS", name);
    }
    return true;
}

static bool check_statement(const struct sql_text *text, enum sql_use use, GError **error)
{
    bool only_reads = use == SQL_CONDITION || use == SQL_QUERY || use == SQL_TRACE;
    if (!text->statement)
        return fail_at(error, text->node->place, "this SQL is empty; write a statement");
    if (only_reads && !sqlite3_stmt_readonly(text->statement))
        return fail_at(error, sql_text_place(text), "this SQL may only read; write a SELECT");
    if (only_reads && !sql_text_is_last(text))
        return fail_at(error, sql_text_place(text),
                       "this SQL must be one statement; remove what follows the first \";\"");
    return use == SQL_CHANGES || !sql_text_is_last(text) || check_result(text, use, error);
}

static bool check_statements(struct sql_checker *checker, const struct node *node, enum sql_use use,
                             const struct sql_scope *scope, GError **error)
{
    g_auto(sql_text_t) text = {0};
    if (!sql_text_open(&text, state_db(checker->state), node, scope, error))
        return false;
    do {
        if (!sql_text_next(&text, error) || !check_statement(&text, use, error))
            return false;
        if (alters_schema(text.start))
            alter(checker, sqlite3_sql(text.statement));
    } while (!sql_text_is_last(&text));
    return true;
}

char *sql_check(struct sql_checker *checker, const struct node *node, enum sql_use use,
                const struct sql_scope *scope, GError **error)
{
    if (use == SQL_TRACE)
        alter(checker, ACTIONS_TABLE_SQL);
    bool suits = check_statements(checker, node, use, scope, error);
    if (use == SQL_TRACE)
        sql_checker_reset(checker);
    return suits ? g_strdup(node->text) : NULL;
}

/* A full-text index changes even when the rows come back, so its content is preferred. */
#define STORES_SQL \
    "WITH list AS (SELECT name, type FROM pragma_table_list WHERE schema = 'main'), " \
    "own AS (SELECT name FROM list WHERE iif(name = ?1, type <> 'virtual', type = 'shadow' AND " \
    "substr(name, 1, length(?1) + 1) = ?1 || '_' AND " \
    "NOT instr(substr(name, length(?1) + 2), '_'))) " \
    "SELECT name FROM own WHERE name = ?1 || '_content' OR ?1 || '_content' NOT IN own " \
    "ORDER BY name"

static bool add_stores(sqlite3 *db, const char *table, struct place place, GPtrArray *stores,
                       GError **error)
{
    g_autoptr(sqlite3_stmt) query = sql_prepare(db, error, STORES_SQL);
    if (!query)
        return false;
    sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC);
    guint before = stores->len;
    while (sqlite3_step(query) == SQLITE_ROW)
        g_ptr_array_add(stores, g_strdup((const char *)sqlite3_column_text(query, 0)));
    return stores->len > before ||
           fail_at(error, place,
                   "the virtual table \"%s\" stores no rows, so this check cannot fail; name the "
                   "table that it reads",
                   table);
}

bool sql_check_table(struct sql_checker *checker, const struct node *name, GPtrArray *stores,
                     GError **error)
{
    if (!field_name(name, "a table's name", error))
        return false;
    g_autoptr(GPtrArray) tables = sql_table_names(state_db(checker->state));
    FOR_EACH (const char *, table, tables)
        if (g_ascii_strcasecmp(table, name->text) == 0)
            return add_stores(state_db(checker->state), table, name->place, stores, error);
    return fail_unknown(error, name->place, "table", name->text, "", tables);
}

bool sql_check_state_has_column(struct sql_checker *checker, const char *sql, const char *column)
{
    g_autoptr(sqlite3_stmt) query =
        sql_prepare(state_db(checker->state), NULL,
                    "SELECT 1 FROM main.sqlite_schema AS s, pragma_table_info(s.name, 'main') AS c "
                    "WHERE instr(lower(%Q), lower(s.name)) AND c.name = %Q COLLATE NOCASE",
                    sql, column);
    return query && sqlite3_step(query) == SQLITE_ROW;
}
