#include "unit.h"

#include "state/balance.h"
#include "state/cell.h"
#include "state/diff.h"
#include "state/sql.h"

static const char shop[] =
    "CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, status TEXT COLLATE NOCASE, any,"
    "  twice GENERATED ALWAYS AS (id * 2));"
    "CREATE TABLE log (line);"
    "CREATE TABLE items (order_id REFERENCES orders ON DELETE CASCADE, sku TEXT UNIQUE);"
    "CREATE TABLE \"odd \"\"name\" (b, a, rowid, PRIMARY KEY (a, b)) WITHOUT ROWID;"
    "CREATE INDEX by_status ON orders (status);"
    "CREATE VIRTUAL TABLE notes USING fts5(body);"
    "CREATE TRIGGER audit AFTER INSERT ON orders BEGIN INSERT INTO log VALUES (new.id); END;"
    "INSERT INTO orders (status) VALUES ('new'), ('paid'), ('paid');"
    "INSERT INTO items VALUES (1, 'a'), (2, 'b');"
    "INSERT INTO \"odd \"\"name\" VALUES (1, 2, 3), (2, 1, 4);"
    "INSERT INTO notes VALUES ('left at the door');";

static struct state *open_state(const char *sql)
{
    g_autoptr(sqlite3) db = NULL;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    struct state_image *image = state_image_from_db(db, NULL);
    struct state *state = state_open(image, NULL);
    state_image_unref(image);
    assert_non_null(state);
    return state;
}

static void run(const struct state *state, const char *sql)
{
    g_autoptr(GError) error = NULL;
    if (!sql_run(state_db(state), sql, NULL, NULL, &error))
        fail_msg("%s: %s", sql, error->message);
}

/* Goes through text, as a stored change does. */
static bool collect(json_t *change, void *changes, GError **error)
{
    g_autofree char *text = json_text(change);
    return json_array_append_new(changes, json_parse(text, strlen(text), error)) == 0;
}

static json_t *changes_of(const struct state *state)
{
    json_t *changes = json_array();
    assert_true(state_diff(state, collect, changes, NULL));
    return changes;
}

static char *dump(const struct state *state)
{
    GString *out = g_string_new(NULL);
    sqlite3 *db = state_db(state);
    g_autoptr(sqlite3_stmt) objects =
        sql_prepare(db, NULL,
                    "SELECT name, sql, type = 'table' FROM sqlite_schema WHERE name NOT GLOB "
                    "'sqlite_*' ORDER BY name");
    while (sqlite3_step(objects) == SQLITE_ROW) {
        g_string_append_printf(out, "\n%s\n", sqlite3_column_text(objects, 1));
        if (!sqlite3_column_int(objects, 2))
            continue;
        g_autoptr(sqlite3_stmt) rows =
            sql_prepare(db, NULL, "SELECT * FROM \"%w\"", sqlite3_column_text(objects, 0));
        while (sqlite3_step(rows) == SQLITE_ROW) {
            for (int column = 0; column < sqlite3_column_count(rows); column++) {
                g_autoptr(json_t) cell = cell_encode(rows, column);
                json_write(out, cell);
                g_string_append_c(out, '|');
            }
        }
    }
    return g_string_free(out, FALSE);
}

static void assert_rebuilds(const struct state *state)
{
    g_autoptr(json_t) changes = changes_of(state);
    g_autoptr(GError) error = NULL;
    g_autoptr(trial_state) rebuilt = state_rebuild(state_origin(state), changes, &error);
    if (!rebuilt)
        fail_msg("%s", error->message);
    g_autofree char *expected = dump(state);
    g_autofree char *actual = dump(rebuilt);
    assert_string_equal(actual, expected);
}

static const char *const writes[] = {
    "UPDATE orders SET status = upper(status)",
    ("INSERT INTO orders (any) VALUES (x'00ff'), (x''), (cast(x'ff41' AS TEXT)), (9e999), (1.0), "
     "(0.1 + 0.2), ('a' || char(0) || 'b'), (-9223372036854775808)"),
    "DELETE FROM orders WHERE id = 1",
    "DELETE FROM log",
    "UPDATE log SET rowid = rowid + 100000",
    "REPLACE INTO items VALUES (NULL, 'b')",
    "UPDATE \"odd \"\"name\" SET a = a + 10, rowid = 9 WHERE b = 1",
    "INSERT INTO notes VALUES ('broken on arrival')",
    ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2100) "
     "INSERT INTO log SELECT i FROM n"),
    "CREATE TABLE IF NOT EXISTS fresh AS SELECT * FROM log LIMIT 3",
    "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(word); INSERT INTO words VALUES ('one')",
    "CREATE VIEW IF NOT EXISTS paid AS SELECT id FROM orders WHERE status = 'paid'",
    "DROP INDEX IF EXISTS by_status",
};

static void any_run_of_writes_is_rebuilt_exactly(void **unused G_GNUC_UNUSED)
{
    static const char *const endings[] = {"SELECT 1",
                                          "SELECT 2",
                                          "DROP TABLE items",
                                          "DROP TABLE notes",
                                          "ALTER TABLE log RENAME TO journal",
                                          "ALTER TABLE orders ADD COLUMN extra DEFAULT 5"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 120; round++) {
        g_autoptr(trial_state) state = open_state(shop);
        for (int step = 0; step <= round % 5; step++)
            run(state, writes[g_rand_int_range(random, 0, G_N_ELEMENTS(writes))]);
        run(state, endings[round % G_N_ELEMENTS(endings)]);
        assert_rebuilds(state);
    }
}

static void replaced_contents_are_compared_whole(void **unused G_GNUC_UNUSED)
{
    g_autoptr(trial_state) state = open_state(shop);
    g_autoptr(trial_state) other = open_state(shop);
    run(other, "UPDATE orders SET status = 'lost' WHERE id = 2");
    size_t length = 0;
    const void *bytes = state_bytes(other, &length);
    assert_false(state_replace(state, "this is no database, but is long enough", 39, NULL));
    assert_true(state_replace(state, bytes, length, NULL));
    g_autoptr(json_t) changes = changes_of(state);
    assert_int_equal(json_array_size(changes), 2);
    assert_rebuilds(state);
}

static void an_empty_image_takes_tables(void **unused G_GNUC_UNUSED)
{
    g_autoptr(trial_state) state = open_state("");
    run(state, "CREATE TABLE late (x); INSERT INTO late VALUES (1)");
    assert_rebuilds(state);
}

static void a_large_image_is_not_changed_by_its_users(void **unused G_GNUC_UNUSED)
{
    g_autoptr(trial_state) first =
        open_state("CREATE TABLE big (x); INSERT INTO big VALUES (zeroblob(1000000))");
    run(first, "DELETE FROM big; INSERT INTO big VALUES (zeroblob(3000000))");
    g_autoptr(trial_state) second = state_open(state_origin(first), NULL);
    g_autoptr(json_t) rows = NULL;
    assert_true(sql_run(state_db(second), "SELECT length(x) FROM big", NULL, &rows, NULL));
    assert_int_equal(json_integer_value(sql_first_cell(json_array_get(rows, 0))), 1000000);
}

static size_t differences(const char *sql, const char *baseline_sql)
{
    g_autoptr(trial_state) state = open_state(shop);
    g_autoptr(trial_state) baseline = open_state(shop);
    run(state, sql);
    run(baseline, baseline_sql);
    g_autoptr(json_t) changes = changes_of(state);
    g_autoptr(json_t) baseline_changes = changes_of(baseline);
    g_autoptr(json_t) balance = state_balance(changes, baseline_changes);
    return json_array_size(balance);
}

static void the_balance_ignores_order_but_not_counts(void **unused G_GNUC_UNUSED)
{
    assert_int_equal(differences("DELETE FROM log WHERE line = 1; INSERT INTO log VALUES (1)", ""),
                     0);
    assert_int_equal(differences("INSERT INTO log VALUES (0.1 + 0.2), (7)",
                                 "INSERT INTO log VALUES (7.0), (0.3)"),
                     0);
    assert_int_equal(differences("INSERT INTO log VALUES (7), (7)", "INSERT INTO log VALUES (7)"),
                     1);
    assert_int_equal(differences("INSERT INTO log VALUES ('7')", "INSERT INTO log VALUES (7)"), 2);
    assert_int_equal(differences("UPDATE orders SET status = 'NEW' WHERE id = 1", ""), 2);
    assert_int_equal(differences("DROP TABLE items", "DELETE FROM items"), 1);
}

static void sql_cannot_leave_its_database(void **unused G_GNUC_UNUSED)
{
    static const char *const escapes[] = {"ATTACH ':memory:' AS other",
                                          "VACUUM INTO ':memory:'",
                                          "PRAGMA foreign_keys = OFF",
                                          "BEGIN",
                                          "SAVEPOINT a",
                                          "SELECT load_extension('absent')"};
    g_autoptr(trial_state) state = open_state(shop);
    for (size_t index = 0; index < G_N_ELEMENTS(escapes); index++) {
        g_autoptr(GError) error = NULL;
        assert_false(sql_run(state_db(state), escapes[index], NULL, NULL, &error));
        assert_non_null(strstr(error->message, "authoriz"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_run_of_writes_is_rebuilt_exactly),
        cmocka_unit_test(replaced_contents_are_compared_whole),
        cmocka_unit_test(an_empty_image_takes_tables),
        cmocka_unit_test(a_large_image_is_not_changed_by_its_users),
        cmocka_unit_test(the_balance_ignores_order_but_not_counts),
        cmocka_unit_test(sql_cannot_leave_its_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
