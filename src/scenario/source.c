#include "scenario/source.h"

#include "base/file.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

static void source_free(void *pointer)
{
    struct source *source = pointer;
    g_free(source->shown);
    g_free(source->path);
    g_free(source->folder);
    if (source->text)
        g_string_free(source->text, TRUE);
    g_free(source);
}

struct sources *sources_new(void)
{
    struct sources *sources = g_new0(struct sources, 1);
    sources->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, source_free);
    return sources;
}

void sources_free(struct sources *sources)
{
    g_hash_table_unref(sources->by_path);
    g_free(sources);
}

char *path_real(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

bool path_is_beneath(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
}

static char *shown_path(const char *path)
{
    g_autofree char *current = path_real(".");
    return g_strdup(path_is_beneath(path, current) ? path + strlen(current) + 1 : path);
}

struct source *sources_note(struct sources *sources, const char *path)
{
    g_autofree char *real = path_real(path);
    struct source *source = g_hash_table_lookup(sources->by_path, real);
    if (source)
        return source;
    g_autofree char *folder = g_path_get_dirname(path);
    source = g_new0(struct source, 1);
    source->shown = g_strdup(path);
    source->path = g_steal_pointer(&real);
    source->folder = path_real(folder);
    g_hash_table_insert(sources->by_path, source->path, source);
    return source;
}

const struct source *sources_read(struct sources *sources, const char *path, int64_t limit,
                                  const struct place *named_at, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *shown = named_at ? shown_path(path) : g_strdup(path);
    struct source *source = sources_note(sources, shown);
    if (!source->text)
        source->text = file_read(shown, limit, error);
    if (!source->text) {
        if (named_at)
            place_error(error, *named_at);
        return NULL;
    }
    if (g_str_has_prefix(source->text->str, byte_order_mark))
        g_string_erase(source->text, 0, sizeof byte_order_mark - 1);
    return source;
}

const struct source *sources_read_text(struct sources *sources, const char *path,
                                       const struct place *named_at, GError **error)
{
    const struct source *source = sources_read(sources, path, LIMIT_DATA_BYTES, named_at, error);
    const char *end = NULL;
    if (!source || g_utf8_validate_len(source->text->str, source->text->len, &end))
        return source;
    fail_at(error, source_place(source, (size_t)(end - source->text->str)),
            "%s; save the file as plain text with the encoding UTF-8",
            *end ? "this is not UTF-8" : "text cannot hold a NUL character");
    return NULL;
}

char *source_resolve(const struct source *source, const char *written)
{
    if (g_str_has_prefix(written, "~/"))
        return g_canonicalize_filename(written + 2, g_get_home_dir());
    return g_canonicalize_filename(written, source->folder);
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

struct place place_after(struct place start, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) {
            start.line++;
            start.column = 1;
        } else if ((text[at] & 0xc0) != 0x80) {
            start.column++;
        }
    }
    return start;
}

struct place source_place(const struct source *source, size_t offset)
{
    return place_after((struct place){source, 1, 1}, source->text->str,
                       MIN(offset, source->text->len));
}

bool place_error(GError **error, struct place place)
{
    g_prefix_error(error, "%s:%d:%d: ", place.source->shown, place.line, place.column);
    return false;
}

bool fail_at(GError **error, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail_input(error, "%s", cause);
    return place_error(error, place);
}
