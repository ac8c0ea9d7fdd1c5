#include "scenario/columns.h"

#include "base/limits.h"
#include "scenario/fields.h"
#include "scenario/rows.h"

#include <string.h>

#define HOLDS_NUMBERS (HOLDS_INTEGERS | HOLDS_REALS)

/* What people and spreadsheets put among numbers where they have none, #DIV/0! included. */
static bool is_gap_mark(const char *text)
{
    static const char *const marks[] = {"n/a",  "na",    "#n/a", "null", "none", "nan", "inf",
                                        "-inf", "total", "-",    "–",    "—",    "?",   "\\n"};
    for (size_t at = 0; at < G_N_ELEMENTS(marks); at++)
        if (g_ascii_strcasecmp(marks[at], text) == 0)
            return true;
    return *text == '#' && strchr("!?", text[strlen(text) - 1]);
}

/* Digits with a comma, a currency, a percent sign or an accountant's minus. Dots, dashes and spaces
 * alone do not count: addresses, dates and telephone numbers have those. */
static bool is_formatted_number(const char *text)
{
    bool digits = false;
    bool format = g_str_has_suffix(text, ")") || g_str_has_suffix(text, "-");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalpha(character))
            return false;
        digits |= g_unichar_isdigit(character);
        /* Beyond ASCII are other currencies, minus signs, spaces and digits. */
        if (character > 0x7f || strchr(",%'$", *at))
            format = true;
        else if (!strchr("0123456789.+-() ", *at))
            return false;
    }
    return digits && format;
}

static unsigned holding_of(const struct node *cell)
{
    if (node_is_null(cell) || (cell->untyped && !*cell->text))
        return 0;
    if (json_is_integer(cell->value) || json_is_boolean(cell->value))
        return HOLDS_INTEGERS;
    if (json_is_real(cell->value))
        return HOLDS_REALS;
    if (!cell->untyped)
        return HOLDS_TEXT;
    if (!cell->text[strspn(cell->text, "0123456789")])
        return HOLDS_CODES;
    if (is_gap_mark(cell->text))
        return HOLDS_GAP_MARKS;
    return is_formatted_number(cell->text) ? HOLDS_FORMATTED_NUMBERS : HOLDS_TEXT;
}

static struct column *column_for(struct columns *columns, const struct node *name, GError **error)
{
    struct column *column = g_hash_table_lookup(columns->by_name, name->text);
    if (column)
        return column;
    if (columns->list->len == LIMIT_COLUMNS) {
        fail_at(error, name->place, "more than %d columns; split the table", LIMIT_COLUMNS);
        return NULL;
    }
    column = g_new0(struct column, 1);
    column->name = node_ref(name);
    g_ptr_array_add(columns->list, column);
    g_hash_table_insert(columns->by_name, name->text, column);
    return column;
}

static bool survey_header(const struct node *header, void *context, GError **error)
{
    FOR_EACH (const struct member *, member, header->members)
        if (!column_for(context, member->key, error))
            return false;
    return true;
}

static bool survey_row(const struct node *row, void *context, GError **error)
{
    FOR_EACH (const struct member *, member, row->members) {
        struct column *column = column_for(context, member->key, error);
        if (!column)
            return false;
        unsigned holding = holding_of(member->value);
        column->holds |= holding;
        column->untyped = member->value->untyped;
        column->numbers += json_is_number(member->value->value);
        column->others += (holding & ~HOLDS_NUMBERS) != 0;
        if (!column->first_other && holding & ~HOLDS_NUMBERS)
            column->first_other = node_ref(member->value);
        if (!column->stray && holding & (HOLDS_FORMATTED_NUMBERS | HOLDS_GAP_MARKS))
            column->stray = node_ref(member->value);
    }
    return true;
}

static void column_free(void *pointer)
{
    struct column *column = pointer;
    node_unref(column->name);
    g_clear_pointer(&column->stray, node_unref);
    g_clear_pointer(&column->first_other, node_unref);
    g_free(column);
}

struct columns *columns_survey(struct sources *sources, const struct node *table, GError **error)
{
    g_autoptr(columns_t) columns = g_new0(struct columns, 1);
    columns->list = g_ptr_array_new_with_free_func(column_free);
    columns->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const struct row_visitor visitor = {survey_header, survey_row, columns};
    return rows_visit(sources, table, &visitor, error) ? g_steal_pointer(&columns) : NULL;
}

void columns_free(struct columns *columns)
{
    g_hash_table_unref(columns->by_name);
    g_ptr_array_unref(columns->list);
    g_free(columns);
}

bool fail_not_a_number(GError **error, const struct node *cell, const char *column,
                       const char *otherwise)
{
    g_autofree char *found = field_describe(cell);
    return fail_at(error, cell->place,
                   "the column \"%s\" holds numbers, but this is %s; write numbers like 1234.5 and "
                   "%s, or %s",
                   column, found, cell->untyped ? "leave gaps empty" : "gaps as null", otherwise);
}

bool column_check_clear(const struct column *column, const char *otherwise, GError **error)
{
    bool meant_for_numbers = column->holds & (HOLDS_NUMBERS | HOLDS_FORMATTED_NUMBERS) &&
                             !(column->holds & (HOLDS_TEXT | HOLDS_CODES));
    return !column->stray || !meant_for_numbers ||
           fail_not_a_number(error, column->stray, column->name->text, otherwise);
}

bool column_check_uniform(const struct column *column, const char *otherwise, GError **error)
{
    return column_check_clear(column, otherwise, error) &&
           (column->others == 0 || column->numbers <= column->others ||
            column->holds & HOLDS_CODES ||
            fail_not_a_number(error, column->first_other, column->name->text, otherwise));
}

const char *column_sql_type(const struct column *column)
{
    if (column->holds & ~HOLDS_NUMBERS)
        return column->untyped || !(column->holds & HOLDS_NUMBERS) ? "TEXT" : "";
    if (column->holds & HOLDS_REALS)
        return "REAL";
    return column->holds ? "INTEGER" : "";
}
