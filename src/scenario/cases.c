#include "scenario/cases.h"

#include "base/limits.h"
#include "scenario/columns.h"
#include "scenario/fields.h"
#include "scenario/rows.h"
#include "state/sql.h"

struct collection {
    GPtrArray *rows;
    const struct columns *columns;
};

/* Beside 007, the cell 123 is a code too. */
static bool collect_row(const struct node *row, void *context, GError **error)
{
    const struct collection *collection = context;
    if (collection->rows->len == LIMIT_CASES)
        return fail_at(error, row->place, "more than %d cases; split them among several scenarios",
                       LIMIT_CASES);
    struct node *typed = node_new_map(row->place);
    g_ptr_array_add(collection->rows, typed);
    FOR_EACH (const struct member *, member, row->members) {
        const struct column *column =
            g_hash_table_lookup(collection->columns->by_name, member->key->text);
        g_autoptr(node_t) cell = column->holds & HOLDS_CODES
                                     ? node_new_text(member->value->place, member->value->text)
                                     : node_ref(member->value);
        node_set(typed, column->name, cell);
    }
    return true;
}

/* NULL unless the column gives every row a name of its own. */
static GPtrArray *names_from(const GPtrArray *rows, const char *column)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const struct node *, row, rows) {
        const struct node *cell = node_get(row, column);
        if (!cell || !field_name(cell, column, NULL) || !g_hash_table_add(seen, cell->text))
            return NULL;
        g_ptr_array_add(names, g_strdup(cell->text));
    }
    return g_steal_pointer(&names);
}

static GPtrArray *name_rows(const GPtrArray *rows, const struct columns *columns)
{
    static const char *const naming[] = {"name", "id"};
    GPtrArray *names = NULL;
    for (size_t at = 0; at < G_N_ELEMENTS(naming); at++)
        FOR_EACH (const struct column *, column, columns->list)
            if (!names && g_ascii_strcasecmp(column->name->text, naming[at]) == 0)
                names = names_from(rows, column->name->text);
    if (names)
        return names;
    names = g_ptr_array_new_with_free_func(g_free);
    while (names->len < rows->len)
        g_ptr_array_add(names, g_strdup_printf("%u", names->len + 1));
    return names;
}

/* The first row that lacks the column, or NULL. */
static const struct node *row_without(const GPtrArray *rows, const char *column)
{
    FOR_EACH (const struct node *, row, rows)
        if (!node_get(row, column))
            return row;
    return NULL;
}

static bool read_rows(struct cases *cases, struct sources *sources, const struct node *table,
                      GError **error)
{
    g_autoptr(columns_t) columns = columns_survey(sources, table, error);
    struct collection collection = {cases->rows, columns};
    const struct row_visitor visitor = {.row = collect_row, .context = &collection};
    if (!columns || !rows_visit(sources, table, &visitor, error))
        return false;
    if (cases->rows->len == 0)
        return fail_at(error, table->place,
                       "\"cases\" has no rows, so nothing would be tested; add a row");
    FOR_EACH (const struct column *, column, columns->list) {
        if (!column_check_clear(column, "give the cases as JSON Lines if it is text", error))
            return false;
        if (!row_without(cases->rows, column->name->text))
            json_object_set_new(cases->columns, column->name->text, json_true());
    }
    cases->names = name_rows(cases->rows, columns);
    return true;
}

struct cases *cases_read(struct sources *sources, const struct node *table, GError **error)
{
    g_autoptr(cases_t) cases = g_new0(struct cases, 1);
    cases->rows = g_ptr_array_new_with_free_func(node_unref);
    cases->columns = json_object();
    if (!table)
        cases->names = g_ptr_array_new();
    return !table || read_rows(cases, sources, table, error) ? g_steal_pointer(&cases) : NULL;
}

void cases_free(struct cases *cases)
{
    g_ptr_array_unref(cases->rows);
    g_clear_pointer(&cases->names, g_ptr_array_unref);
    json_decref(cases->columns);
    g_free(cases);
}

bool cases_check_column(const struct cases *cases, const char *column, struct place place,
                        GError **error)
{
    if (sql_case_value(cases->columns, column))
        return true;
    return fail_no_column(error, place, row_without(cases->rows, column), column);
}

bool fail_no_column(GError **error, struct place place, const struct node *row, const char *column)
{
    if (!row)
        return fail_at(
            error, place,
            "no case gives the column \"%s\" here; add \"cases\", and use it in the task, "
            "checks, steps, a mock's result or SQL",
            column);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (const struct member *, member, row->members)
        g_ptr_array_add(known, member->key->text);
    g_autofree char *context =
        g_strdup_printf(" in the case at %s:%d", row->place.source->shown, row->place.line);
    return fail_unknown(error, place, "column", column, context, known);
}
