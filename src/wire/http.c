#include "wire/http.h"

#include "base/limits.h"

#include <string.h>

static bool is_token(unsigned char byte)
{
    return g_ascii_isalnum(byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static bool is_visible(unsigned char byte)
{
    return byte > ' ' && byte < 0x7f;
}

static bool is_field_text(unsigned char byte)
{
    return byte == '\t' || (byte >= ' ' && byte != 0x7f);
}

static char **find_header(const struct http_request *request, const char *name)
{
    for (guint index = 0; index < request->headers->len; index += 2)
        if (g_ascii_strcasecmp(request->headers->pdata[index], name) == 0)
            return (char **)&request->headers->pdata[index + 1];
    return NULL;
}

const char *http_header(const struct http_request *request, const char *name)
{
    char **value = find_header(request, name);
    return value ? *value : NULL;
}

void http_parser_clear(struct http_parser *parser)
{
    g_free(parser->request.method);
    g_free(parser->request.target);
    g_free(parser->request.path);
    g_clear_pointer(&parser->request.headers, g_ptr_array_unref);
    if (parser->line)
        g_string_free(parser->line, TRUE);
    *parser = (struct http_parser){0};
}

void http_parser_reset(struct http_parser *parser)
{
    http_parser_clear(parser);
    parser->request.headers = g_ptr_array_new_with_free_func(g_free);
    parser->line = g_string_new(NULL);
}

bool http_parser_midway(const struct http_parser *parser)
{
    return parser->at != AT_REQUEST_LINE || parser->line->len > 0;
}

static enum http_event refuse(struct http_parser *parser, int status, const char *problem)
{
    parser->status = status;
    parser->problem = problem;
    return HTTP_BAD;
}

static enum http_event read_request_line(struct http_parser *parser, struct span line)
{
    struct span method;
    struct span target;
    if (line.length == 0)
        return HTTP_MORE;
    if (!span_cut(&line, ' ', &method) || !span_cut(&line, ' ', &target) ||
        !span_all(method, is_token) || !span_all(target, is_visible))
        return refuse(parser, 400, "this is not an HTTP request");
    if (!span_is(line, "HTTP/1.1") && !span_is(line, "HTTP/1.0"))
        return refuse(parser, 505, "only HTTP/1.1 and HTTP/1.0 are spoken here");
    parser->request.target = span_dup(target);
    struct span path = target;
    span_cut(&target, '?', &path);
    parser->request.method = span_dup(method);
    parser->request.path = span_dup(path);
    parser->request.is_1_1 = span_is(line, "HTTP/1.1");
    parser->at = AT_HEADERS;
    return HTTP_MORE;
}

static enum http_event read_header(struct http_parser *parser, struct span line)
{
    struct span name;
    if (!span_cut(&line, ':', &name) || !span_all(name, is_token) ||
        (line.length > 0 && !span_all(line, is_field_text)))
        return refuse(parser, 400, "a header is malformed");
    if (parser->at == AT_TRAILERS)
        return HTTP_MORE;
    if (parser->request.headers->len / 2 == LIMIT_HTTP_HEADERS)
        return refuse(parser, 431, "there are too many headers");
    g_autofree char *key = span_dup(name);
    g_autofree char *value = span_dup(span_trim(line));
    char **earlier = find_header(&parser->request, key);
    if (earlier) {
        g_autofree char *first = *earlier;
        *earlier = g_strconcat(first, ", ", value, NULL);
    } else {
        g_ptr_array_add(parser->request.headers, g_steal_pointer(&key));
        g_ptr_array_add(parser->request.headers, g_steal_pointer(&value));
    }
    return HTTP_MORE;
}

static bool read_number(const char *digits, guint base, int64_t *number)
{
    guint64 value = 0;
    bool plain = g_ascii_string_to_unsigned(digits, base, 0, INT64_MAX, &value, NULL);
    *number = (int64_t)value;
    return plain;
}

static enum http_event end_head(struct http_parser *parser)
{
    struct http_request *request = &parser->request;
    const char *length = http_header(request, "Content-Length");
    const char *encoding = http_header(request, "Transfer-Encoding");
    const char *connection = http_header(request, "Connection");
    const char *expectation = http_header(request, "Expect");
    bool is_1_1 = request->is_1_1;
    if (is_1_1 && !http_header(request, "Host"))
        return refuse(parser, 400, "the Host header is missing");
    if (encoding && (length || !is_1_1))
        return refuse(parser, 400, "Transfer-Encoding goes with neither Content-Length nor 1.0");
    if (encoding && g_ascii_strcasecmp(encoding, "chunked") != 0)
        return refuse(parser, 501, "the only Transfer-Encoding spoken here is chunked");
    if (length && !read_number(length, 10, &request->length))
        return refuse(parser, 400, "Content-Length is not one number");
    if (encoding)
        request->length = -1;
    request->keep_alive = is_1_1 && !(connection && strcasestr(connection, "close"));
    request->expects_continue =
        is_1_1 && expectation && g_ascii_strcasecmp(expectation, "100-continue") == 0;
    parser->remaining = MAX(request->length, 0);
    parser->at = encoding ? AT_CHUNK_SIZE : AT_BODY;
    parser->head_bytes = 0;
    return HTTP_HEAD;
}

static enum http_event read_chunk_size(struct http_parser *parser, struct span line)
{
    struct span size = line;
    bool printable = span_all(line, is_field_text);
    span_cut(&line, ';', &size);
    g_autofree char *digits = span_dup(size);
    if (!printable || !read_number(g_strchomp(digits), 16, &parser->remaining))
        return refuse(parser, 400, "a chunk's size is malformed");
    parser->at = parser->remaining > 0 ? AT_CHUNK : AT_TRAILERS;
    parser->head_bytes = 0;
    return HTTP_MORE;
}

static enum http_event read_line(struct http_parser *parser, struct span line)
{
    if (line.length == 0 || line.bytes[line.length - 1] != '\r')
        return refuse(parser, 400, "a line does not end in CR LF");
    line.length--;
    switch (parser->at) {
    case AT_REQUEST_LINE:
        return read_request_line(parser, line);
    case AT_HEADERS:
        return line.length > 0 ? read_header(parser, line) : end_head(parser);
    case AT_CHUNK_SIZE:
        return read_chunk_size(parser, line);
    case AT_CHUNK_END:
        parser->at = AT_CHUNK_SIZE;
        return line.length > 0 ? refuse(parser, 400, "a chunk is longer than its size") : HTTP_MORE;
    default:
        return line.length > 0 ? read_header(parser, line) : HTTP_END;
    }
}

static enum http_event next_line(struct http_parser *parser, struct span *input)
{
    struct span part;
    bool whole = span_cut(input, '\n', &part);
    if (!whole)
        part = span_take(input, input->length);
    parser->head_bytes += (int64_t)part.length + whole;
    if (parser->head_bytes > LIMIT_HTTP_HEAD_BYTES)
        return refuse(parser, 431, "the request's head is too large");
    span_append_to(part, parser->line);
    if (!whole)
        return HTTP_MORE;
    enum http_event event = read_line(parser, span_of_string(parser->line));
    if (event != HTTP_BAD)
        g_string_truncate(parser->line, 0);
    return event;
}

enum http_event http_parser_next(struct http_parser *parser, struct span *input)
{
    if (parser->at == AT_BODY && parser->remaining == 0)
        return HTTP_END;
    while (input->length > 0) {
        if (parser->at == AT_BODY || parser->at == AT_CHUNK) {
            parser->body = span_take(input, (size_t)parser->remaining);
            parser->remaining -= (int64_t)parser->body.length;
            if (parser->at == AT_CHUNK && parser->remaining == 0)
                parser->at = AT_CHUNK_END;
            return HTTP_BODY;
        }
        enum http_event event = next_line(parser, input);
        if (event != HTTP_MORE)
            return event;
    }
    return HTTP_MORE;
}

static const char *reason_phrase(int status)
{
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {101, "Switching Protocols"},
        {200, "OK"},
        {201, "Created"},
        {204, "No Content"},
        {301, "Moved Permanently"},
        {302, "Found"},
        {304, "Not Modified"},
        {202, "Accepted"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {409, "Conflict"},
        {410, "Gone"},
        {413, "Content Too Large"},
        {421, "Misdirected Request"},
        {422, "Unprocessable Content"},
        {500, "Internal Server Error"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
        {429, "Too Many Requests"},
        {431, "Request Header Fields Too Large"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(phrases); index++)
        if (phrases[index].status == status)
            return phrases[index].phrase;
    return "";
}

void http_write_head(GString *out, int status, const GPtrArray *headers)
{
    g_string_append_printf(out, "HTTP/1.1 %d %s\r\n", status, reason_phrase(status));
    for (guint index = 0; headers && index < headers->len; index += 2) {
        if (!span_all(span_of_text(headers->pdata[index]), is_token))
            continue;
        g_string_append(g_string_append(out, headers->pdata[index]), ": ");
        for (const char *at = headers->pdata[index + 1]; *at; at++)
            g_string_append_c(out, is_field_text((unsigned char)*at) ? *at : ' ');
        g_string_append(out, "\r\n");
    }
}
