#include "scenario/case_fill.h"

#include "scenario/cases.h"
#include "scenario/placeholder.h"

#include <string.h>

static const struct node *find_cell(const char *name, const struct node *scalar, size_t offset,
                                    const struct node *row, GError **error)
{
    const char *column = placeholder_column(name);
    const struct node *cell = column ? node_get(row, column) : NULL;
    if (cell)
        return cell;
    if (column && row)
        FOR_EACH (const struct member *, member, row->members)
            if (g_ascii_strcasecmp(member->key->text, column) == 0)
                return member->value;
    struct place place = node_place_within(scalar, offset);
    if (column)
        fail_no_column(error, place, row, column);
    else
        fail_at(error, place,
                "unknown placeholder \"${%s}\"; only ${case.COLUMN} is filled in here, and $${ "
                "gives a plain ${",
                name);
    return NULL;
}

static char *cell_text(const struct node *cell)
{
    if (cell->kind == NODE_SCALAR)
        return g_strdup(cell->text);
    g_autoptr(json_t) value = node_json(cell);
    return json_text(value);
}

/* A scalar takes the placeholder's place, since what is wrong with it is usually its use. */
static struct node *fill_alone(const char *name, const struct node *scalar, const struct node *row,
                               GError **error)
{
    const struct node *cell = find_cell(name, scalar, 0, row, error);
    if (!cell || cell->kind != NODE_SCALAR)
        return cell ? node_ref(cell) : NULL;
    struct node *filled = node_new_scalar(scalar->place, node_is_null(cell) ? "null" : cell->text,
                                          json_incref(cell->value));
    filled->untyped = cell->untyped;
    filled->from_case = true;
    filled->as_pattern = g_regex_escape_string(filled->text, -1);
    return filled;
}

static struct node *fill_text(const struct node *scalar, const struct node *row, bool for_shell,
                              GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    bool uses_case = false;
    const char *rest = scalar->text;
    const char *start = rest;
    for (struct piece piece; piece_next(&rest, &piece); start = rest) {
        g_autofree char *name = g_strndup(piece.start, piece.length);
        if (!piece.is_placeholder || (for_shell && !placeholder_column(name))) {
            g_string_append_printf(text, piece.is_placeholder ? "${%s}" : "%s", name);
            g_string_append_printf(pattern, piece.is_placeholder ? "${%s}" : "%s", name);
            continue;
        }
        const struct node *cell =
            find_cell(name, scalar, (size_t)(start - scalar->text), row, error);
        if (!cell)
            return NULL;
        g_autofree char *value = cell_text(cell);
        g_autofree char *escaped = g_regex_escape_string(value, -1);
        g_string_append(text, value);
        g_string_append(pattern, escaped);
        uses_case = true;
    }
    struct node *filled = node_new_text(scalar->place, text->str);
    filled->from_case = uses_case;
    filled->as_pattern = uses_case ? g_strdup(pattern->str) : NULL;
    return filled;
}

static struct node *fill(const struct node *node, const struct node *row, bool for_shell,
                         GError **error);

static struct node *fill_list(const struct node *list, const struct node *row, bool for_shell,
                              GError **error)
{
    g_autoptr(node_t) filled = node_new_list(list->place);
    bool changed = false;
    FOR_EACH (const struct node *, item, list->items) {
        g_autoptr(node_t) value = fill(item, row, for_shell, error);
        if (!value)
            return NULL;
        node_append(filled, value);
        changed |= value != item;
    }
    return node_ref(changed ? filled : list);
}

static struct node *fill_map(const struct node *map, const struct node *row, bool for_shell,
                             GError **error)
{
    g_autoptr(node_t) filled = node_new_map(map->place);
    bool changed = false;
    FOR_EACH (const struct member *, member, map->members) {
        const struct node *key = member->key;
        if (strstr(key->text, "${" CASE_PLACEHOLDER)) {
            fail_at(error, key->place,
                    "a key cannot hold a placeholder; put the whole mapping in a column instead");
            return NULL;
        }
        g_autoptr(node_t) value =
            fill(member->value, row, for_shell || g_str_equal(key->text, "command"), error);
        if (!value)
            return NULL;
        node_set(filled, key, value);
        changed |= value != member->value;
    }
    return node_ref(changed ? filled : map);
}

static struct node *fill(const struct node *node, const struct node *row, bool for_shell,
                         GError **error)
{
    if (node->kind == NODE_LIST)
        return fill_list(node, row, for_shell, error);
    if (node->kind == NODE_MAP)
        return fill_map(node, row, for_shell, error);
    if (!strstr(node->text, "${"))
        return node_ref(node);
    g_autofree char *alone = placeholder_alone(node->text);
    return alone && placeholder_column(alone) ? fill_alone(alone, node, row, error)
                                              : fill_text(node, row, for_shell, error);
}

struct node *case_fill(const struct node *node, const struct node *row, GError **error)
{
    return fill(node, row, false, error);
}

struct node *case_fill_command(const struct node *command, GError **error)
{
    return fill(command, NULL, true, error);
}
