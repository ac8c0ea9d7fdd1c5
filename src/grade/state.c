/* Checks on the state, which is rebuilt from the image and the stored changes. */
#include "grade/judge.h"

#include "base/text.h"
#include "state/actions_table.h"
#include "state/balance.h"
#include "state/diff.h"
#include "state/sql.h"

#include <inttypes.h>
#include <string.h>

/* The first or last action that wrote to a table for which `concerns` holds, or else that may have.
 */
static const struct action *writer(const struct judging *judging, bool first,
                                   bool (*concerns)(const char *subject, const char *table),
                                   const char *subject)
{
    const struct action *certain = NULL;
    const struct action *possible = NULL;
    FOR_EACH (const struct action *, action, judging->evidence->actions) {
        const char *table;
        json_t *counts;
        json_object_foreach (json_object_get(action->outcome, "wrote"), table, counts) {
            bool unknown = strcmp(table, STATE_ANY_TABLE) == 0;
            const struct action **found = unknown ? &possible : &certain;
            if ((unknown || concerns(subject, table)) && !(first && *found))
                *found = action;
        }
    }
    return certain ? certain : possible;
}

static bool is_table(const char *name, const char *table)
{
    return strcmp(name, table) == 0;
}

static bool mentions_table(const char *sql, const char *table)
{
    for (const char *at = sql; *table && (at = strcasestr(at, table)); at++) {
        char next = at[strlen(table)];
        if (at > sql && at[-1] != '_' && !g_ascii_isalnum(at[-1]) && next != '_' &&
            !g_ascii_isalnum(next))
            return true;
    }
    return false;
}

/* SQL has no booleans, and holds objects and lists as text. */
static json_t *read_cell(json_t *cell, enum matcher_subject subject)
{
    json_int_t number = json_integer_value(cell);
    if (subject == SUBJECT_BOOLEAN && json_is_integer(cell) && (number == 0 || number == 1))
        return json_boolean(number);
    json_t *parsed = (subject == SUBJECT_OBJECT || subject == SUBJECT_ARRAY) && json_is_string(cell)
                         ? json_parse(json_string_value(cell), json_string_length(cell), NULL)
                         : NULL;
    if (subject == SUBJECT_OBJECT ? json_is_object(parsed) : json_is_array(parsed))
        return parsed;
    json_decref(parsed);
    return json_incref(cell);
}

static json_t *shape_result(const json_t *rows, enum matcher_subject subject)
{
    g_autoptr(json_t) values = json_array();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        json_array_append(values, json_object_size(row) == 1 ? sql_first_cell(row) : row);
    }
    if (json_array_size(values) > 1)
        return g_steal_pointer(&values);
    g_autoptr(json_t) only = read_cell(json_array_get(values, 0), subject);
    if (json_is_null(only))
        return NULL;
    if (subject == SUBJECT_ARRAY && !json_is_array(only))
        return g_steal_pointer(&values);
    if (subject == SUBJECT_OBJECT && !json_is_object(only))
        return json_incref(json_array_get(rows, 0));
    return g_steal_pointer(&only);
}

static bool judge_query(struct judging *judging, const struct check *check,
                        const struct state *state, const struct action *step)
{
    g_autoptr(json_t) rows = NULL;
    g_autoptr(GError) error = NULL;
    if (!sql_run(state_db(state), check->text,
                 &(struct sql_parameters){.row = judging->scenario->row}, &rows, &error)) {
        if (error->code == ERROR_INPUT)
            return judge_against(judging, step, "the query failed: %s", error->message);
        judging->error = g_steal_pointer(&error);
        return false;
    }
    g_autoptr(json_t) value = shape_result(rows, value_matcher_subject(check->value));
    g_autofree char *reason = NULL;
    if (!value)
        return judge_against(judging, step, "expected a value, but the query gave %s",
                             json_array_size(rows) > 0 ? "NULL" : "no row");
    return value_matcher_test(check->value, value, &reason) == MATCH_YES ||
           judge_against(judging, step, "%s", reason);
}

static struct state *rebuild(struct judging *judging)
{
    return state_rebuild(judging->scenario->image, judging->evidence->state_changes,
                         &judging->error);
}

bool judge_state(struct judging *judging, const struct check *check)
{
    if (!judging->final_state)
        judging->final_state = rebuild(judging);
    return judging->final_state && judge_query(judging, check, judging->final_state,
                                               writer(judging, false, mentions_table, check->text));
}

static bool insert_action(sqlite3_stmt *insert, const struct action *action, GError **error)
{
    g_autoptr(json_t) row = action_row(action);
    int index = 0;
    const char *column;
    json_t *value;
    json_object_foreach (row, column, value) {
        if (strcmp(column, "args") == 0 || strcmp(column, "result") == 0)
            sqlite3_bind_text(insert, ++index, json_text(value), -1, g_free);
        else
            sql_bind(insert, ++index, value);
    }
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK || sql_fail(sqlite3_db_handle(insert), error);
}

static bool add_actions(sqlite3 *db, const GPtrArray *actions, GError **error)
{
    if (!sql_begin(db, error) || !sql_run(db, ACTIONS_TABLE_SQL, NULL, NULL, error))
        return false;
    g_autoptr(sqlite3_stmt) insert =
        sql_prepare(db, error, "INSERT INTO temp.actions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    FOR_EACH (const struct action *, action, actions)
        if (!insert || !insert_action(insert, action, error))
            return false;
    return insert && sql_commit(db, error);
}

bool judge_trace(struct judging *judging, const struct check *check)
{
    if (!judging->with_actions) {
        judging->with_actions = rebuild(judging);
        if (!judging->with_actions || !add_actions(state_db(judging->with_actions),
                                                   judging->evidence->actions, &judging->error))
            return false;
    }
    return judge_query(judging, check, judging->with_actions, NULL);
}

/* Appends such as `2 rows lost, such as {"id":7}` for the table's entries of that sign. */
static void describe_rows(GString *out, const json_t *balance, const char *table, int sign,
                          const char *verb)
{
    int64_t total = 0;
    const json_t *example = NULL;
    for (size_t index = json_array_size(balance); index-- > 0;) {
        const json_t *entry = json_array_get(balance, index);
        int64_t count = json_get_integer(entry, "count") * sign;
        if (count > 0 && json_object_get(entry, "row") &&
            json_is_text(json_object_get(entry, "table"), table)) {
            total += count;
            example = json_object_get(entry, "row");
        }
    }
    g_autofree char *row = json_excerpt(example, 200);
    if (total > 0)
        g_string_append_printf(out, "%s%" PRId64 " row%s %s%s %s", out->len > 0 ? "; " : "", total,
                               text_plural(total), verb, total > 1 ? ", such as" : ":", row);
}

static bool judge_table(struct judging *judging, const json_t *balance, const char *table,
                        bool against_reference)
{
    bool differs = false;
    for (size_t index = 0; index < json_array_size(balance) && !differs; index++)
        differs = json_is_text(json_object_get(json_array_get(balance, index), "table"), table);
    if (!differs)
        return true;
    g_autoptr(GString) rows = g_string_new(NULL);
    describe_rows(rows, balance, table, -1, against_reference ? "missing" : "lost");
    describe_rows(rows, balance, table, 1, against_reference ? "extra" : "gained");
    return judge_against(judging, writer(judging, !against_reference, is_table, table), "in %s, %s",
                         table, rows->len > 0 ? rows->str : "the table's definition differs");
}

bool judge_unchanged(struct judging *judging, const struct check *check)
{
    if (!judging->balance)
        judging->balance = state_balance(judging->evidence->state_changes, NULL);
    FOR_EACH (const char *, table, check->names)
        if (!judge_table(judging, judging->balance, table, false))
            return false;
    return true;
}

bool judge_same_state(struct judging *judging, const struct check *check G_GNUC_UNUSED)
{
    g_autoptr(json_t) balance =
        state_balance(judging->evidence->state_changes, judging->evidence->reference_changes);
    return json_array_size(balance) == 0 ||
           judge_table(judging, balance, json_get_string(json_array_get(balance, 0), "table"),
                       true);
}
