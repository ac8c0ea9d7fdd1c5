#include "scenario/mocks.h"

#include "scenario/arguments.h"
#include "scenario/case_fill.h"
#include "scenario/fields.h"
#include "scenario/http.h"
#include "scenario/keys.h"
#include "scenario/matchers.h"
#include "scenario/placeholder.h"
#include "scenario/program.h"

static void mock_case_free(void *pointer)
{
    struct mock_case *mock = pointer;
    g_clear_pointer(&mock->when, args_matcher_free);
    g_free(mock->condition);
    g_free(mock->run);
    g_free(mock->query);
    json_decref(mock->literal);
    json_decref(mock->headers);
    program_clear(&mock->program);
    g_free(mock);
}

static bool check_text(const struct node *scalar, const struct sql_scope *scope, GError **error)
{
    const char *rest = scalar->text;
    for (struct piece piece; piece_next(&rest, &piece);) {
        g_autofree char *name = g_strndup(piece.start, piece.length);
        const char *column = placeholder_column(name);
        if (!piece.is_placeholder ||
            (column ? json_object_get(scope->cases->columns, column) != NULL
                    : tool_takes(scope->tool, name)))
            continue;
        struct place place = node_place_within(scalar, (size_t)(piece.start - 2 - scalar->text));
        return column ? cases_check_column(scope->cases, column, place, error)
                      : fail_no_argument(error, place, scope->tool, name);
    }
    return true;
}

static bool check_placeholders(const struct node *node, const struct sql_scope *scope,
                               GError **error)
{
    if (!node || node->kind == NODE_SCALAR)
        return !node || check_text(node, scope, error);
    bool known = true;
    if (node->kind == NODE_LIST)
        FOR_EACH (const struct node *, item, node->items)
            known = known && check_placeholders(item, scope, error);
    else
        FOR_EACH (const struct member *, member, node->members)
            known = known && check_placeholders(member->value, scope, error);
    return known;
}

static bool read_command(struct mock_case *mock, const struct reading *reading,
                         const struct node *written, GError **error)
{
    g_autoptr(node_t) command = case_fill_command(written, error);
    if (!command || !program_read(&mock->program, command, error) ||
        !program_check_present(&mock->program, command, error))
        return false;
    if (mock->program.script)
        sources_note(reading->sources, mock->program.script);
    return true;
}

static bool read_answer(struct mock_case *mock, const struct reading *reading,
                        const struct member *answer, const struct sql_scope *scope, GError **error)
{
    static const char *const answers[] = {[MOCK_ROW] = "row",
                                          [MOCK_ROWS] = "rows",
                                          [MOCK_JSON] = "json",
                                          [MOCK_RESULT] = "result",
                                          [MOCK_ERROR] = "error",
                                          [MOCK_COMMAND] = "command",
                                          NULL};
    mock->answer = field_word(answer->key, "answer", answers, error);
    if (mock->answer == MOCK_COMMAND)
        return read_command(mock, reading, answer->value, error);
    if (mock->answer == MOCK_RESULT || mock->answer == MOCK_ERROR) {
        mock->literal = node_json(answer->value);
        return check_placeholders(answer->value, scope, error);
    }
    mock->query = sql_check(reading->sql, answer->value,
                            mock->answer == MOCK_JSON ? SQL_CELL : SQL_ROWS, scope, error);
    return mock->query != NULL;
}

static bool read_when(struct mock_case *mock, const struct node *when, const struct tool *tool,
                      GError **error)
{
    if (when->kind == NODE_MAP && when->members->len == 0)
        return fail_at(error, when->place, "\"when\" is empty; name an argument, or remove it");
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    g_ptr_array_add(tools, (void *)tool);
    g_autoptr(node_t) plain = case_fill(when, NULL, error);
    mock->when = plain ? args_matcher_read(plain, tools, error) : NULL;
    return mock->when != NULL;
}

static bool read_case(struct mock_case *mock, const struct reading *reading,
                      const struct tool *tool, const struct node *map, GError **error)
{
    const struct member *answer = keys_choice(map, &mock_keys, error);
    const struct sql_scope scope = {.cases = reading->cases, .tool = tool};
    const struct node *when = node_get(map, "when");
    const struct node *condition = node_get(map, "if");
    const struct node *run = node_get(map, "run");
    if (!answer || (when && !read_when(mock, when, tool, error)))
        return false;
    mock->condition =
        condition ? sql_check(reading->sql, condition, SQL_CONDITION, &scope, error) : NULL;
    if (condition && !mock->condition)
        return false;
    mock->run = run ? sql_check(reading->sql, run, SQL_CHANGES, &scope, error) : NULL;
    if (run && !mock->run)
        return false;
    return read_answer(mock, reading, answer, &scope, error) && http_read_reply(mock, map, error) &&
           check_placeholders(node_get(map, "headers"), &scope, error);
}

GPtrArray *mocks_read(const struct reading *reading, const struct tool *tool,
                      const struct node *mock, GError **error)
{
    g_autoptr(GPtrArray) nodes = node_one_or_many(mock);
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(mock_case_free);
    const struct mock_case *previous = NULL;
    FOR_EACH (const struct node *, node, nodes) {
        if (previous && !previous->when && !previous->condition) {
            fail_at(error, node->place,
                    "this case is never reached, since the one before it always applies; put the "
                    "case with no \"when\" or \"if\" last");
            return NULL;
        }
        struct mock_case *next = g_new0(struct mock_case, 1);
        g_ptr_array_add(cases, next);
        if (!read_case(next, reading, tool, node, error))
            return NULL;
        sql_checker_reset(reading->sql);
        previous = next;
    }
    if (previous)
        return g_steal_pointer(&cases);
    fail_at(error, mock->place, "\"mock\" has no cases; add one");
    return NULL;
}
