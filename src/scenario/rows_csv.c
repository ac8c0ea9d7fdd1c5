#include "base/limits.h"
#include "base/text.h"
#include "scenario/rows.h"

#include <csv.h>
#include <string.h>

#define HEADER_ADVICE "the first line must name the columns, so remove any title above them"

struct reader {
    const struct row_visitor *visitor;
    struct node *header; /* its keys are the columns; NULL until it is read */
    GPtrArray *cells;    /* of the record being read */
    struct place place;  /* of the cell being read */
    bool cell_ended, record_ended;
};

/* The commonest delimiter of the first line that has any. Looking a few lines on keeps a title
 * from making the file one wide column. */
static char find_delimiter(const char *text)
{
    static const char delimiters[] = ",;\t|";
    const int lines_tried = 4;
    size_t counts[sizeof delimiters] = {0};
    size_t commonest = 0;
    bool quoted = false;
    for (int lines = 0; *text && lines < lines_tried; text++) {
        quoted ^= *text == '"';
        const char *delimiter = quoted ? NULL : strchr(delimiters, *text);
        if (delimiter && ++counts[delimiter - delimiters] > counts[commonest])
            commonest = (size_t)(delimiter - delimiters);
        if (quoted || !strchr("\r\n", *text))
            continue;
        if (counts[commonest] > 0)
            break;
        lines += !strchr("\r\n", text[1]);
    }
    return delimiters[commonest];
}

static void end_cell(void *text, size_t length G_GNUC_UNUSED, void *context)
{
    struct reader *reader = context;
    reader->cell_ended = true;
    /* One more than the limit is enough to refuse the record. */
    if (reader->cells->len > LIMIT_COLUMNS)
        return;
    struct node *cell = node_new_scalar(reader->place, text, scalar_guess(text));
    cell->untyped = true;
    g_ptr_array_add(reader->cells, cell);
}

static void end_record(int terminator G_GNUC_UNUSED, void *context)
{
    struct reader *reader = context;
    reader->cell_ended = reader->record_ended = true;
}

/* The number of cells up to the last that is not empty. */
static guint filled_width(const GPtrArray *cells)
{
    guint width = cells->len;
    while (width > 0 && !*((const struct node *)cells->pdata[width - 1])->text)
        width--;
    return width;
}

static bool take_header(struct reader *reader, GError **error)
{
    const struct node *first = reader->cells->pdata[0];
    bool all_numbers = true;
    reader->header = node_new_map(first->place);
    for (guint at = 0, width = filled_width(reader->cells); at < width; at++) {
        const struct node *cell = reader->cells->pdata[at];
        g_autofree char *text = g_strstrip(g_strdup(cell->text));
        if (!*text)
            return fail_at(error, cell->place, "column %u has no name; " HEADER_ADVICE, at + 1);
        if (node_get(reader->header, text))
            return fail_at(error, cell->place, "two columns are named \"%s\"; rename one", text);
        g_autoptr(node_t) name = node_new_text(cell->place, text);
        node_set(reader->header, name, name);
        all_numbers &= json_is_number(cell->value);
    }
    return !all_numbers ||
           fail_at(error, first->place, "this line holds only numbers; " HEADER_ADVICE);
}

static bool take_row(const struct reader *reader, GError **error)
{
    const GPtrArray *names = reader->header->members;
    const struct node *first = reader->cells->pdata[0];
    guint width = filled_width(reader->cells);
    if (width > names->len)
        return fail_at(error, first->place,
                       "this row has %u cells, but the header on line %d has %u; quote cells that "
                       "hold the delimiter; " HEADER_ADVICE,
                       width, reader->header->place.line, names->len);
    if (reader->cells->len < names->len)
        return fail_at(error, first->place,
                       "this row has %u cell%s, but the header on line %d has %u; add the missing "
                       "ones, or remove the line if it is a note",
                       reader->cells->len, text_plural(reader->cells->len),
                       reader->header->place.line, names->len);
    g_autoptr(node_t) row = node_new_map(first->place);
    bool repeats_header = names->len > 1;
    FOR_EACH (const struct member *, name, names) {
        const struct node *cell = reader->cells->pdata[name_index];
        node_set(row, name->key, cell);
        repeats_header &= g_str_equal(name->key->text, cell->text);
    }
    if (repeats_header)
        return fail_at(error, first->place, "this row repeats the header; remove it");
    return rows_emit(row, reader->visitor, error);
}

static bool take_record(struct reader *reader, GError **error)
{
    if (reader->cells->len > LIMIT_COLUMNS)
        return fail_at(error, reader->place, "more than %d columns; split the table",
                       LIMIT_COLUMNS);
    bool taken = filled_width(reader->cells) == 0 ||
                 (reader->header ? take_row(reader, error) : take_header(reader, error));
    g_ptr_array_set_size(reader->cells, 0);
    reader->record_ended = false;
    return taken;
}

static bool fail_quotes(const struct reader *reader, GError **error)
{
    return fail_at(error, reader->place,
                   "the quotes of this cell do not close at its end; write a quote inside a quoted "
                   "cell as \"\"");
}

/* libcsv gives no positions, so it is fed up to each character that may end a cell. */
static bool read_records(struct reader *reader, struct csv_parser *parser, const char *text,
                         GError **error)
{
    const unsigned char options = CSV_APPEND_NULL | CSV_REPALL_NL;
    const char stops[] = {(char)csv_get_delim(parser), '\r', '\n', '\0'};
    for (const char *cell = text; *text;) {
        /* A quote inside an unquoted cell, as in 5" nail, is only a character. */
        if (text == cell)
            csv_set_opts(parser, text[strspn(text, " ")] == '"'
                                     ? options | CSV_STRICT | CSV_STRICT_FINI
                                     : options);
        size_t length = strcspn(text, stops);
        length += text[length] != '\0';
        reader->cell_ended = false;
        if (csv_parse(parser, text, length, end_cell, end_record, reader) != length)
            return fail_quotes(reader, error);
        text += length;
        if (reader->record_ended && !take_record(reader, error))
            return false;
        if (reader->cell_ended) {
            reader->place = place_after(reader->place, cell, (size_t)(text - cell));
            cell = text;
        }
    }
    if (csv_fini(parser, end_cell, end_record, reader) != 0)
        return fail_quotes(reader, error);
    return take_record(reader, error) &&
           (reader->header || fail_at(error, source_place(reader->place.source, 0),
                                      "the file is empty; its first line must name the columns"));
}

bool csv_visit(const struct source *source, const struct row_visitor *visitor, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(node_unref);
    const char *text = source->text->str;
    /* Excel's way to state the delimiter is a first line such as "sep=;". */
    const size_t mark = strlen("sep=");
    bool stated = g_ascii_strncasecmp(text, "sep=", mark) == 0 && text[mark] &&
                  strchr(",;\t|", text[mark]) && strchr("\r\n", text[mark + 1]);
    size_t start = stated ? mark + 1 : 0;
    struct reader reader = {
        .visitor = visitor, .cells = cells, .place = source_place(source, start)};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)(stated ? text[mark] : find_delimiter(text)));
    /* Its buffer grows by this much at a time; the default makes a large cell quadratic. */
    csv_set_blk_size(&parser, 64 * KIB + source->text->len / 16);
    /* The header comes last, so that a title is reported as one, and not as unknown columns. */
    bool read = read_records(&reader, &parser, text + start, error) &&
                (!visitor->header || visitor->header(reader.header, visitor->context, error));
    csv_free(&parser);
    g_clear_pointer(&reader.header, node_unref);
    return read;
}
