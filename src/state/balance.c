#include "state/balance.h"

#include <math.h>

json_t *state_change_row(const json_t *change, size_t index)
{
    const json_t *columns = json_object_get(change, "columns");
    const json_t *cells = json_array_get(json_object_get(change, "rows"), index);
    json_t *row = json_object();
    for (size_t column = 0; column < json_array_size(columns); column++)
        json_object_set(row, json_string_value(json_array_get(columns, column)),
                        json_array_get(cells, column));
    return row;
}

static void append_comparable(GString *key, const json_t *cell)
{
    if (json_is_real(cell))
        g_string_append_printf(key, "%.9f",
                               fabs(json_real_value(cell)) < 5e-10 ? 0 : json_real_value(cell));
    else
        json_write(key, cell);
    g_string_append(key, json_is_integer(cell) ? ".000000000," : ",");
}

/* Takes over `item`. */
static void count(json_t *entries, const GString *key, const json_t *table, const char *member,
                  json_t *item, int sign)
{
    json_t *entry = json_object_get(entries, key->str);
    json_int_t total = json_get_integer(entry, "count") + sign;
    if (total == 0)
        json_object_del(entries, key->str);
    else if (entry)
        json_object_set_new(entry, "count", json_integer(total));
    else
        json_object_set_new(entries, key->str,
                            json_pack("{sO sI sO}", "table", table, "count", total, member, item));
    json_decref(item);
}

static void count_change(json_t *entries, const json_t *change, int sign)
{
    g_autoptr(GString) key = g_string_new(NULL);
    if (json_is_text(json_object_get(change, "object"), "table")) {
        json_t *sql = json_object_get(change, "sql");
        json_write(key, sql);
        count(entries, key, json_object_get(change, "name"), "sql", json_incref(sql), sign);
    }
    const json_t *table = json_object_get(change, "table");
    const json_t *rows = json_object_get(change, "rows");
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *cells = json_array_get(rows, index);
        g_string_truncate(key, 0);
        json_write(key, table);
        for (size_t column = 0; column < json_array_size(cells); column++)
            append_comparable(key, json_array_get(cells, column));
        count(entries, key, table, "row", state_change_row(change, index), sign);
    }
}

static void count_changes(json_t *entries, const json_t *changes, int sign)
{
    for (size_t index = 0; index < json_array_size(changes); index++) {
        const json_t *change = json_array_get(changes, index);
        count_change(entries, change,
                     json_is_text(json_object_get(change, "change"), "added") ? sign : -sign);
    }
}

json_t *state_balance(const json_t *changes, const json_t *baseline)
{
    g_autoptr(json_t) entries = json_object();
    count_changes(entries, changes, 1);
    count_changes(entries, baseline, -1);
    json_t *balance = json_array();
    const char *key;
    json_t *entry;
    json_object_foreach (entries, key, entry)
        json_array_append(balance, entry);
    return balance;
}
