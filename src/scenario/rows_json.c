/* Rows are parsed one by one, so that each has its own line and a large file needs no tree. */
#include "base/limits.h"
#include "scenario/rows.h"

#include <string.h>

struct cursor {
    const char *at, *end;
    struct place place;
    const struct row_visitor *visitor;
};

static void advance(struct cursor *cursor, size_t length)
{
    cursor->place = place_after(cursor->place, cursor->at, length);
    cursor->at += length;
}

/* Moves past `length` bytes and the white space that follows them. */
static void skip(struct cursor *cursor, size_t length)
{
    advance(cursor, length + strspn(cursor->at + length, " \t\r\n"));
}

static struct cursor start_of(const struct source *source, const struct row_visitor *visitor)
{
    const GString *text = source->text;
    struct cursor cursor = {text->str, text->str + text->len, source_place(source, 0), visitor};
    skip(&cursor, 0);
    return cursor;
}

static bool take(struct cursor *cursor, char character)
{
    if (*cursor->at != character)
        return false;
    skip(cursor, 1);
    return true;
}

static bool fail_json(GError **error, struct place place, const char *cause)
{
    g_autofree char *valid = g_utf8_make_valid(cause, -1);
    return fail_at(error, place,
                   "not valid JSON: %s; it takes double quotes, and no comments or trailing commas",
                   valid);
}

static json_t *take_value(struct cursor *cursor, GError **error)
{
    json_error_t problem;
    json_t *value = json_loadb(cursor->at, (size_t)(cursor->end - cursor->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES |
                                   JSON_ALLOW_NUL,
                               &problem);
    if (value) {
        skip(cursor, (size_t)problem.position);
        return value;
    }
    advance(cursor, (size_t)MAX(problem.position - 1, 0));
    fail_json(error, cursor->place, problem.text);
    return NULL;
}

static bool emit(const struct cursor *cursor, struct place place, json_t *value, GError **error)
{
    g_autoptr(node_t) row = node_from_json(place, value);
    if (row->height > LIMIT_YAML_DEPTH)
        return fail_at(error, place, "nested more than %d deep; flatten it", LIMIT_YAML_DEPTH);
    return rows_emit(row, cursor->visitor, error);
}

static bool take_row(struct cursor *cursor, GError **error)
{
    struct place place = cursor->place;
    g_autoptr(json_t) row = take_value(cursor, error);
    return row && emit(cursor, place, row, error);
}

static bool take_document(struct cursor *cursor, GError **error)
{
    struct place place = cursor->place;
    g_autoptr(json_t) key = take_value(cursor, error);
    if (!key)
        return false;
    if (!json_is_string(key) || !take(cursor, ':'))
        return fail_json(error, place, "a key and ':' expected");
    g_autoptr(json_t) document = take_value(cursor, error);
    if (!document)
        return false;
    g_autofree char *text = json_text(document);
    g_autoptr(json_t) row = json_pack("{sOss}", "key", key, "doc", text);
    return emit(cursor, place, row, error);
}

/* What follows an opening bracket, up to the end of the file. */
static bool take_all(struct cursor *cursor, bool (*take_one)(struct cursor *, GError **),
                     char closing, GError **error)
{
    for (bool first = true; !take(cursor, closing); first = false) {
        if (!first && !take(cursor, ','))
            return fail_json(error, cursor->place, "',' or a closing bracket expected");
        if (!take_one(cursor, error))
            return false;
    }
    return cursor->at == cursor->end || fail_json(error, cursor->place, "end of file expected");
}

bool json_rows_visit(const struct source *source, const struct row_visitor *visitor, GError **error)
{
    struct cursor cursor = start_of(source, visitor);
    struct place start = cursor.place;
    if (take(&cursor, '['))
        return take_all(&cursor, take_row, ']', error);
    /* One object in a .json file is more likely a wrapper, or rows by key, than a single row. */
    if (path_has_extension(source->shown, ".json")) {
        struct cursor probe = cursor;
        g_autoptr(json_t) first = take_value(&probe, error);
        if (!first)
            return false;
        if (probe.at == probe.end)
            return fail_at(error, start,
                           "a table in JSON is an array of objects; for an object of documents by "
                           "key, write {file: %s, as: documents}",
                           source->shown);
    }
    while (cursor.at < cursor.end)
        if (!take_row(&cursor, error))
            return false;
    return true;
}

bool json_documents_visit(const struct source *source, const struct row_visitor *visitor,
                          GError **error)
{
    struct cursor cursor = start_of(source, visitor);
    if (!take(&cursor, '{'))
        return fail_at(error, cursor.place,
                       "\"as: documents\" needs one JSON object; for a list of rows, leave it out");
    g_autoptr(json_t) names = json_pack("{ssss}", "key", "", "doc", "");
    g_autoptr(node_t) columns = node_from_json(cursor.place, names);
    return (!visitor->header || visitor->header(columns, visitor->context, error)) &&
           take_all(&cursor, take_document, '}', error);
}
