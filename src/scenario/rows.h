/* A table as a scenario gives it: a list of rows, or a file. Files are read one row at a time. */
#pragma once

#include "scenario/node.h"

/* Rows are maps. A visitor that keeps one takes a reference. */
struct row_visitor {
    /* Optional. Gets the columns of a format that names them apart from its rows, as keys of a
     * map; before or after the rows. */
    bool (*header)(const struct node *columns, void *context, GError **error);
    bool (*row)(const struct node *row, void *context, GError **error);
    void *context;
};

/* Visits `table`: a list, a file's name, or {file, as}. A file is read from disk only once. */
bool rows_visit(struct sources *sources, const struct node *table,
                const struct row_visitor *visitor, GError **error);

/* Checks that `row` is a map, and hands it over. For the readers of each format. */
bool rows_emit(const struct node *row, const struct row_visitor *visitor, GError **error);

/* Cells are `untyped`. The delimiter is a comma, semicolon, tab or bar. */
bool csv_visit(const struct source *source, const struct row_visitor *visitor, GError **error);

/* An array of objects, or one object after another. */
bool json_rows_visit(const struct source *source, const struct row_visitor *visitor,
                     GError **error);

/* An object, as the rows {key, doc}. */
bool json_documents_visit(const struct source *source, const struct row_visitor *visitor,
                          GError **error);
