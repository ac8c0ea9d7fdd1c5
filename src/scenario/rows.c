#include "scenario/rows.h"

#include "scenario/fields.h"
#include "scenario/keys.h"

bool rows_emit(const struct node *row, const struct row_visitor *visitor, GError **error)
{
    if (row->kind != NODE_MAP)
        return fail_expected(error, row, "a row", "a mapping of columns to values");
    if (row->members->len == 0)
        return fail_at(error, row->place, "this row has no columns; fill it in or remove it");
    return visitor->row(row, visitor->context, error);
}

static bool visit_file(struct sources *sources, const struct node *name, bool as_documents,
                       const struct row_visitor *visitor, GError **error)
{
    static const struct {
        const char *extension;
        bool (*visit)(const struct source *, const struct row_visitor *, GError **);
    } formats[] = {{".csv", csv_visit},
                   {".tsv", csv_visit},
                   {".json", json_rows_visit},
                   {".jsonl", json_rows_visit},
                   {".ndjson", json_rows_visit}};
    if (!field_name(name, "a table's file", error))
        return false;
    g_autofree char *path = source_resolve(name->place.source, name->text);
    for (size_t at = 0; at < G_N_ELEMENTS(formats); at++) {
        if (!path_has_extension(path, formats[at].extension))
            continue;
        const struct source *source = sources_read_text(sources, path, &name->place, error);
        return source &&
               (as_documents ? json_documents_visit : formats[at].visit)(source, visitor, error);
    }
    return fail_at(error, name->place,
                   "cannot tell the format of \"%s\"; give a list of rows, or a file that ends in "
                   ".csv, .tsv, .json, .jsonl or .ndjson",
                   name->text);
}

bool rows_visit(struct sources *sources, const struct node *table,
                const struct row_visitor *visitor, GError **error)
{
    if (node_is_null(table))
        return fail_expected(error, table, "a table", "a list of rows or a file's name");
    if (table->kind == NODE_SCALAR)
        return visit_file(sources, table, false, visitor, error);
    if (table->kind == NODE_LIST) {
        FOR_EACH (const struct node *, row, table->items)
            if (!rows_emit(row, visitor, error))
                return false;
        return true;
    }
    if (!keys_check(table, &table_keys, error))
        return false;
    const struct node *as = node_get(table, "as");
    bool as_documents = as && json_is_text(as->value, "documents");
    if (as && !as_documents && !json_is_text(as->value, "rows"))
        return fail_member(error, as, "as", "rows or documents");
    return visit_file(sources, node_get(table, "file"), as_documents, visitor, error);
}
