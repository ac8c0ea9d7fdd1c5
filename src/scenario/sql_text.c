#include "scenario/sql_text.h"

#include "base/text.h"
#include "scenario/arguments.h"
#include "scenario/fields.h"
#include "scenario/placeholder.h"
#include "state/sql.h"

#include <string.h>

#define CASE_PARAMETER "case_"

static const char *skip_blanks(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");
        if (strncmp(sql, "--", 2) == 0) {
            sql += strcspn(sql, "\n");
        } else if (strncmp(sql, "/*", 2) == 0) {
            const char *end = strstr(sql + 2, "*/");
            sql = end ? end + 2 : sql + strlen(sql);
        } else {
            return sql;
        }
    }
}

static struct place place_at(const struct sql_text *text, const char *at)
{
    return node_place_within(text->node, (size_t)(at - text->node->text));
}

struct place sql_text_place(const struct sql_text *text)
{
    return place_at(text, text->start);
}

static bool check_nothing_spliced(const struct sql_text *text, GError **error)
{
    if (text->node->from_case)
        return fail_at(error, text->node->place,
                       "values are never spliced into SQL; in place of ${case.COLUMN} write "
                       ":case_COLUMN, with no quotes around it");
    const struct tool *tool = text->scope->tool;
    const char *rest = text->node->text;
    for (struct piece piece; piece_next(&rest, &piece);) {
        g_autofree char *name = piece.is_placeholder ? g_strndup(piece.start, piece.length) : NULL;
        const char *column = name ? placeholder_column(name) : NULL;
        if (column || (name && tool && json_object_get(tool->arguments, name)))
            return fail_at(error, place_at(text, piece.start - 2),
                           "values are never spliced into SQL; in place of ${%s} write :%s%s, with "
                           "no quotes around it",
                           name, column ? CASE_PARAMETER : "", column ? column : name);
    }
    return true;
}

bool sql_text_open(struct sql_text *text, sqlite3 *db, const struct node *node,
                   const struct sql_scope *scope, GError **error)
{
    *text = (struct sql_text){db, node, scope, node->text, node->text, NULL};
    return field_text(node, "SQL", error) && check_nothing_spliced(text, error);
}

void sql_text_clear(struct sql_text *text)
{
    sqlite3_finalize(text->statement);
    text->statement = NULL;
}

static struct place place_of_parameter(const struct sql_text *text, const char *parameter)
{
    const char *at = text->start;
    size_t length = strlen(parameter);
    while ((at = strstr(at, parameter)) && (g_ascii_isalnum(at[length]) || at[length] == '_'))
        at += length;
    return place_at(text, at ? at : text->start);
}

static bool check_parameter(const struct sql_text *text, const char *parameter, GError **error)
{
    const struct sql_scope *scope = text->scope;
    if (!parameter || *parameter != ':')
        return fail_at(error, place_of_parameter(text, parameter ? parameter : "?"),
                       "nothing is bound to \"%s\"; write parameters as :name",
                       parameter ? parameter : "?");
    const char *name = parameter + 1;
    const char *column =
        g_str_has_prefix(name, CASE_PARAMETER) ? name + strlen(CASE_PARAMETER) : NULL;
    bool is_column = column && json_object_get(scope->cases->columns, column);
    bool is_argument = scope->tool && json_object_get(scope->tool->arguments, name);
    if (is_column != is_argument || g_strcmp0(name, scope->extra) == 0 ||
        (!column && scope->tool && scope->tool->open_arguments))
        return true;
    struct place place = place_of_parameter(text, parameter);
    if (is_column)
        return fail_at(error, place,
                       "%s is both an argument and the case's column \"%s\"; rename the column",
                       parameter, column);
    if (column)
        return cases_check_column(scope->cases, column, place, error);
    if (scope->tool)
        return fail_no_argument(error, place, scope->tool, name);
    return fail_at(error, place, "nothing is bound to \"%s\"; this SQL has only %s%s%s:case_COLUMN",
                   parameter, scope->extra ? ":" : "", scope->extra ? scope->extra : "",
                   scope->extra ? " and " : "");
}

GPtrArray *sql_table_names(sqlite3 *db)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(sqlite3_stmt) query =
        sql_prepare(db, NULL,
                    "SELECT name FROM main.sqlite_schema "
                    "WHERE type = 'table' AND substr(name, 1, 7) <> 'sqlite_'");
    while (query && sqlite3_step(query) == SQLITE_ROW)
        g_ptr_array_add(names, g_strdup((const char *)sqlite3_column_text(query, 0)));
    return names;
}

static char *advice_for(sqlite3 *db, const char *cause, const char *at)
{
    static const char no_table[] = "no such table: ";
    if (g_str_has_prefix(cause, no_table)) {
        g_autoptr(GPtrArray) names = sql_table_names(db);
        g_autofree char *nearest =
            text_suggestion(cause + strlen(no_table), (const char *const *)names->pdata);
        return g_strdup(*nearest ? nearest : "; create it in \"state\"");
    }
    if (g_str_has_prefix(cause, "no such column"))
        return g_strdup(*at == '"' ? "; text takes single quotes in SQL"
                                   : "; check its name, and write an argument as :name");
    if (sqlite3_errcode(db) == SQLITE_AUTH)
        return g_strdup("; a scenario's SQL cannot open files, and only state.sql may hold "
                        "transactions and settings");
    return g_strdup("; the SQL must be valid for SQLite");
}

bool sql_text_fail(const struct sql_text *text, GError **error)
{
    g_autofree char *cause = g_utf8_make_valid(sqlite3_errmsg(text->db), -1);
    /* An offset may be into a view or a trigger, and then means nothing here. */
    size_t offset = (size_t)MAX(sqlite3_error_offset(text->db), 0);
    const char *at = text->start + (strnlen(text->start, offset) == offset ? offset : 0);
    g_autofree char *advice = advice_for(text->db, cause, at);
    return fail_at(error, place_at(text, at), "SQL: %s%s", cause, advice);
}

bool sql_text_next(struct sql_text *text, GError **error)
{
    sql_text_clear(text);
    text->start = skip_blanks(text->rest);
    if (sqlite3_prepare_v2(text->db, text->start, -1, &text->statement, &text->rest) != SQLITE_OK)
        return sql_text_fail(text, error);
    for (int index = 1; index <= sqlite3_bind_parameter_count(text->statement); index++)
        if (!check_parameter(text, sqlite3_bind_parameter_name(text->statement, index), error))
            return false;
    return true;
}

bool sql_text_is_last(const struct sql_text *text)
{
    return !*skip_blanks(text->rest);
}
