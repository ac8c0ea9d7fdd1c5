#include "wire/form.h"

#include "base/limits.h"

#include <string.h>

struct form {
    const json_t *whole;
    json_t *fields;
    json_t *lengths; /* of each list that "[]" has added to, by the name before the brackets */
    size_t count;
};

static void form_clear(struct form *form)
{
    json_decref(form->fields);
    json_decref(form->lengths);
}

typedef struct form form_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(form_t, form_clear)

void percent_decode(GString *out, struct span text)
{
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.bytes[at];
        if (byte == '%' && at + 2 < text.length && g_ascii_isxdigit(text.bytes[at + 1]) &&
            g_ascii_isxdigit(text.bytes[at + 2])) {
            byte = (char)(g_ascii_xdigit_value(text.bytes[at + 1]) * 16 +
                          g_ascii_xdigit_value(text.bytes[at + 2]));
            at += 2;
        }
        g_string_append_c(out, byte);
    }
}

/* A new list of the parts of "a[b][c]", or of the name alone if it has another form. */
static char **name_parts(const char *name, const json_t *whole, GError **error)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    struct span rest = span_of_text(name), part;
    bool nests = !json_object_get(whole, name) && span_cut(&rest, '[', &part) && part.length > 0;
    for (int depth = 0; nests; depth++) {
        if (depth > LIMIT_FORM_DEPTH) {
            fail_input(error, "a field is nested more than %d deep", LIMIT_FORM_DEPTH);
            return NULL;
        }
        g_autofree char *text = span_dup(part);
        g_strv_builder_add(parts, text);
        if (depth > 0 && rest.length == 0)
            return g_strv_builder_end(parts);
        nests = (depth == 0 || span_is(span_take(&rest, 1), "[")) && span_cut(&rest, ']', &part);
    }
    return g_strdupv((char *[]){(char *)name, NULL});
}

/* As in Rack, `a[][x]=1&a[][y]=2` fills one item, and a field that the item has starts the next. */
static json_int_t next_index(struct form *form, const char *list, char **inner)
{
    json_int_t length = json_get_integer(form->lengths, list);
    g_autofree char *path = g_strjoinv("][", inner);
    g_autofree char *in_last =
        g_strdup_printf("%s[%" JSON_INTEGER_FORMAT "][%s]", list, length - 1, path);
    if (length > 0 && *inner && !json_object_get(form->fields, in_last))
        return length - 1;
    json_object_set_new(form->lengths, list, json_integer(length + 1));
    return length;
}

/* Takes `text`, which is NULL if it was not UTF-8. */
static bool add_field(struct form *form, struct span spelt, json_t *text, GError **error)
{
    g_autoptr(json_t) value = text;
    if (++form->count > LIMIT_FORM_FIELDS)
        return fail_input(error, "there are more than %d fields", LIMIT_FORM_FIELDS);
    if (!value || !g_utf8_validate_len(spelt.bytes, spelt.length, NULL))
        return fail_input(error, "field %zu is not UTF-8 text", form->count);
    g_autofree char *written = span_dup(spelt);
    g_auto(GStrv) parts = name_parts(written, form->whole, error);
    if (!parts)
        return false;
    g_autoptr(GString) name = g_string_new(parts[0]);
    for (char **part = parts + 1; *part; part++) {
        if (**part)
            g_string_append_printf(name, "[%s]", *part);
        else
            g_string_append_printf(name, "[%" JSON_INTEGER_FORMAT "]",
                                   next_index(form, name->str, part + 1));
    }
    if (!json_object_get(form->fields, name->str))
        json_object_set_new(form->fields, name->str, json_array());
    json_array_append(json_object_get(form->fields, name->str), value);
    return true;
}

static GString *decode(struct span text)
{
    GString *out = g_string_new(NULL);
    for (struct span word; span_cut(&text, '+', &word); g_string_append_c(out, ' '))
        percent_decode(out, word);
    percent_decode(out, text);
    return out;
}

/* Up to the next `separator`, or else all that is left. */
static struct span take_until(struct span *text, char separator)
{
    struct span part;
    return span_cut(text, separator, &part) ? part : span_take(text, text->length);
}

json_t *form_parse(struct span encoded, const json_t *whole, GError **error)
{
    g_auto(form_t) form = {whole, json_object(), json_object(), 0};
    while (encoded.length > 0) {
        struct span field = take_until(&encoded, '&');
        if (field.length == 0)
            continue;
        g_autoptr(GString) name = decode(take_until(&field, '='));
        g_autoptr(GString) text = decode(field);
        if (!add_field(&form, span_of_string(name), json_stringn(text->str, text->len), error))
            return NULL;
    }
    return g_steal_pointer(&form.fields);
}

/* As span_cut(), for a separator of several bytes. */
static bool cut_at(struct span *text, const char *separator, struct span *part)
{
    size_t length = strlen(separator);
    const char *found = text->length ? memmem(text->bytes, text->length, separator, length) : NULL;
    if (!found)
        return false;
    *part = span_take(text, (size_t)(found - text->bytes));
    span_take(text, length);
    return true;
}

static bool is_named(struct span text, const char *name)
{
    text = span_trim(text);
    return text.length == strlen(name) && g_ascii_strncasecmp(text.bytes, name, text.length) == 0;
}

/* Finds NAME in a header's value of the form `kind; NAME=text; other="text"`. */
static bool find_parameter(struct span header, const char *name, struct span *value)
{
    take_until(&header, ';');
    for (struct span key; span_cut(&header, '=', &key);) {
        header = span_trim(header);
        bool quoted = header.length > 0 && header.bytes[0] == '"';
        span_take(&header, quoted);
        *value = quoted ? take_until(&header, '"') : span_trim(take_until(&header, ';'));
        if (is_named(key, name))
            return true;
        if (quoted)
            take_until(&header, ';');
    }
    return false;
}

static bool add_part(struct form *form, struct span part, GError **error)
{
    struct span head = {0}, name, file;
    cut_at(&part, "\r\n\r\n", &head);
    while (head.length > 0) {
        struct span line = take_until(&head, '\n');
        if (!is_named(take_until(&line, ':'), "Content-Disposition") ||
            !find_parameter(line, "name", &name))
            continue;
        return add_field(form, name,
                         find_parameter(line, "filename", &file)
                             ? json_string_lossy(part.bytes, part.length)
                             : json_stringn(part.bytes, part.length),
                         error);
    }
    return fail_input(error, "part %zu has no Content-Disposition with a name", form->count + 1);
}

json_t *form_parse_multipart(struct span body, const char *content_type, const json_t *whole,
                             GError **error)
{
    g_auto(form_t) form = {whole, json_object(), json_object(), 0};
    struct span boundary, part;
    if (!find_parameter(span_of_text(content_type), "boundary", &boundary)) {
        fail_input(error, "its Content-Type names no boundary");
        return NULL;
    }
    g_autofree char *delimiter =
        g_strdup_printf("\r\n--%.*s", (int)boundary.length, boundary.bytes);
    /* The first boundary needs no line break before it. */
    for (bool more = cut_at(&body, delimiter + 2, &part); more;) {
        struct span ahead = body;
        if (span_is(span_take(&ahead, 2), "--"))
            return g_steal_pointer(&form.fields);
        more = cut_at(&body, delimiter, &part);
        if (more && !add_part(&form, part, error))
            return NULL;
    }
    fail_input(error, "it does not end with its boundary");
    return NULL;
}

json_t *form_nest(json_t *fields, const json_t *whole, GError **error)
{
    g_autoptr(json_t) tree = json_object();
    const char *name;
    json_t *texts;
    json_object_foreach (fields, name, texts) {
        g_auto(GStrv) parts = name_parts(name, whole, error);
        if (!parts)
            return NULL;
        json_t *parent = tree;
        char **part = parts;
        for (; part[1] && json_is_object(parent); part++) {
            if (!json_object_get(parent, *part))
                json_object_set_new(parent, *part, json_object());
            parent = json_object_get(parent, *part);
        }
        if (!json_is_object(parent) || json_object_get(parent, *part)) {
            fail_input(error, "\"%s\" is given both as a value and with parts in brackets",
                       parts[0]);
            return NULL;
        }
        json_object_set(parent, *part, texts);
    }
    return g_steal_pointer(&tree);
}
