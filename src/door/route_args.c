#include "door/route_args.h"

#include "door/route_path.h"
#include "door/route_types.h"
#include "wire/form.h"

#include <string.h>

/* The argument that takes a body which has no names of its own. */
#define WHOLE_BODY "body"

struct span request_query(const struct web_request *request)
{
    const char *mark = strchr(request->target, '?');
    return span_of_text(mark ? mark + 1 : "");
}

char *request_media_type(const struct web_request *request)
{
    const char *type = headers_find(request->headers, "Content-Type");
    return type ? g_strstrip(g_ascii_strdown(type, (gssize)strcspn(type, ";"))) : g_strdup("");
}

/* Takes `more`, which is NULL after an error. */
static bool merge(json_t *args, json_t *more, GError **error)
{
    g_autoptr(json_t) taken = more;
    const char *name;
    json_t *value;
    json_object_foreach (taken, name, value)
        if (json_object_get(args, name) &&
            !typed_agree(name, json_object_get(args, name), value, error))
            return false;
    return taken && json_object_update_missing(args, taken) == 0;
}

static json_t *from_fields(const struct tool *tool, json_t *fields, GError **error)
{
    g_autoptr(json_t) tree = fields ? form_nest(fields, tool->arguments, error) : NULL;
    return tree ? typed_from_texts(tool, tree, error) : NULL;
}

static json_t *from_path(const struct tool *tool, const struct web_request *request, GError **error)
{
    g_autoptr(GPtrArray) segments = path_segments(request->target);
    g_autoptr(json_t) captures = json_object();
    template_fits(tool->route->url.path, segments, captures);
    const char *name;
    size_t index;
    json_t *texts, *text;
    json_object_foreach (captures, name, texts) {
        json_array_foreach (texts, index, text) {
            if (json_is_null(text)) {
                fail_input(error, "\"%s\" in the path is not UTF-8 text", name);
                return NULL;
            }
        }
    }
    return typed_from_texts(tool, captures, error);
}

static bool all_agree(const char *name, const json_t *texts, GError **error)
{
    for (size_t index = 1; index < json_array_size(texts); index++)
        if (!typed_agree(name, json_array_get(texts, 0), json_array_get(texts, index), error))
            return false;
    return true;
}

static json_t *from_query(const struct tool *tool, const struct web_request *request,
                          GError **error)
{
    static const char *const envelope[] = {"query", "variables", "operationName", "extensions"};
    g_autoptr(json_t) whole = json_copy(tool->arguments);
    json_object_update_missing(whole, tool->route->query);
    g_autoptr(json_t) fields = form_parse(request_query(request), whole, error);
    if (!fields) {
        g_prefix_error(error, "the query cannot be read: ");
        return NULL;
    }
    const char *name;
    json_t *fixed;
    json_object_foreach (tool->route->query, name, fixed) {
        if (!all_agree(name, json_object_get(fields, name), error))
            return NULL;
        if (!json_object_get(tool->arguments, name))
            json_object_del(fields, name);
    }
    for (size_t at = 0; tool->route->graphql_field && at < G_N_ELEMENTS(envelope); at++)
        json_object_del(fields, envelope[at]);
    return from_fields(tool, fields, error);
}

static bool merge_headers(json_t *args, const struct tool *tool, const struct web_request *request,
                          GError **error)
{
    const char *header;
    json_t *argument;
    json_object_foreach (tool->route->headers, header, argument) {
        const char *text = headers_find(request->headers, header);
        if (!text)
            continue;
        g_autoptr(json_t) tree =
            json_pack("{s[o]}", json_string_value(argument), json_string_lossy(text, strlen(text)));
        if (!merge(args, typed_from_texts(tool, tree, error), error))
            return false;
    }
    return true;
}

/* `value` is the body, as JSON or as text. */
static json_t *from_value(const struct tool *tool, json_t *value, GError **error)
{
    if (json_is_object(value))
        return typed_from_json(tool, value, false);
    if (json_is_null(value))
        return json_object();
    if (!json_object_get(tool->arguments, WHOLE_BODY)) {
        fail_input(error, "it must be a JSON object or a form");
        return NULL;
    }
    g_autoptr(json_t) wrapped = json_pack("{sO}", WHOLE_BODY, value);
    return typed_from_json(tool, wrapped, false);
}

static bool starts_as_object(struct span body)
{
    while (body.length > 0 && g_ascii_isspace(body.bytes[0]))
        span_take(&body, 1);
    return span_is(span_take(&body, 1), "{");
}

static json_t *read_body(const struct tool *tool, const struct web_request *request, GError **error)
{
    const struct span body = request->body;
    g_autofree char *type = request_media_type(request);
    bool is_form = g_str_equal(type, "application/x-www-form-urlencoded");
    g_autoptr(json_t) value = NULL;
    /* curl calls whatever it sends a form, and fetch() calls it text, unless they are told. */
    if (g_str_has_suffix(type, "/json") || g_str_has_suffix(type, "+json") ||
        (is_form && starts_as_object(body))) {
        value = json_parse(body.bytes, body.length, error);
        g_prefix_error(error, "it is not valid JSON: ");
        return value ? from_value(tool, value, error) : NULL;
    }
    if (is_form || g_str_equal(type, "multipart/form-data")) {
        value = is_form ? form_parse(body, tool->arguments, error)
                        : form_parse_multipart(body, headers_find(request->headers, "Content-Type"),
                                               tool->arguments, error);
        return from_fields(tool, value, error);
    }
    if ((!*type || g_str_equal(type, "text/plain")) && starts_as_object(body))
        value = json_parse(body.bytes, body.length, NULL);
    if (!value)
        value = json_string_lossy(body.bytes, body.length);
    return from_value(tool, value, error);
}

static json_t *from_body(const struct tool *tool, const struct web_request *request, GError **error)
{
    if (request->body.length == 0)
        return json_object();
    const char *encoding = headers_find(request->headers, "Content-Encoding");
    json_t *args = NULL;
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        fail_input(error, "it is compressed; send it with no Content-Encoding");
    else
        args = read_body(tool, request, error);
    g_prefix_error(error, "the body cannot be read: ");
    return args;
}

json_t *route_arguments(const struct tool *tool, const struct web_request *request,
                        json_t *field_args, GError **error)
{
    g_autoptr(json_t) args = from_path(tool, request, error);
    bool read = args && merge(args, from_query(tool, request, error), error) &&
                merge_headers(args, tool, request, error) &&
                merge(args,
                      field_args ? typed_from_json(tool, field_args, true)
                                 : from_body(tool, request, error),
                      error);
    return read ? g_steal_pointer(&args) : NULL;
}
