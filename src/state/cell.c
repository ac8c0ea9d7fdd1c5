#include "state/cell.h"

#include "state/sql.h"

#include <math.h>

json_t *cell_encode(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT) {
        double number = sqlite3_column_double(statement, column);
        return isfinite(number) ? json_real(number)
                                : json_pack("{si}", "infinity", number > 0 ? 1 : -1);
    }
    const void *bytes = type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                            : sqlite3_column_blob(statement, column);
    size_t length = (size_t)sqlite3_column_bytes(statement, column);
    json_t *text = type == SQLITE_TEXT ? json_stringn(bytes, length) : NULL;
    if (text)
        return text;
    g_autofree char *encoded = g_base64_encode(bytes, length);
    return json_pack("{ss}", type == SQLITE_TEXT ? "text" : "blob", encoded);
}

void cell_bind(sqlite3_stmt *statement, int index, const json_t *cell)
{
    const char *blob = json_get_string(cell, "blob");
    const char *text = json_get_string(cell, "text");
    if (blob || text) {
        gsize length = 0;
        guchar *bytes = g_base64_decode(blob ? blob : text, &length);
        if (blob)
            sqlite3_bind_blob64(statement, index, bytes, length, g_free);
        else
            sqlite3_bind_text64(statement, index, (char *)bytes, length, g_free, SQLITE_UTF8);
    } else if (json_is_object(cell)) {
        sqlite3_bind_double(statement, index,
                            json_get_integer(cell, "infinity") > 0 ? HUGE_VAL : -HUGE_VAL);
    } else {
        sql_bind(statement, index, cell);
    }
}

char *cell_columns_sql(const json_t *names, const char *suffix, const char *separator)
{
    GString *sql = g_string_new(NULL);
    for (size_t index = 0; index < json_array_size(names); index++) {
        char *quoted = sqlite3_mprintf("\"%w\"", json_string_value(json_array_get(names, index)));
        g_string_append_printf(sql, "%s%s%s", index > 0 ? separator : "", quoted, suffix);
        sqlite3_free(quoted);
    }
    return g_string_free(sql, FALSE);
}
