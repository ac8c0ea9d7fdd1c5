/* HTTP/1.1 requests from bytes, and responses to bytes. Strict: whatever two parsers could read
 * differently (RFC 9112, section 11.2) is refused. */
#pragma once

#include "base/span.h"

struct http_request {
    char *method; /* NULL until the request line has been read */
    char *target;
    char *path;         /* the target up to any "?" */
    GPtrArray *headers; /* char *: name, value, name, value... */
    int64_t length;     /* of the body, or -1 if it comes in chunks */
    bool is_1_1;
    bool keep_alive;
    bool expects_continue;
};

/* The header's value, or NULL. The values of a repeated header are joined by ", ". */
const char *http_header(const struct http_request *request, const char *name);

enum http_event {
    HTTP_MORE, /* all input is used, and more is needed */
    HTTP_HEAD, /* `request` is whole */
    HTTP_BODY, /* `body` is the next part */
    HTTP_END,  /* http_parser_reset() before going on */
    HTTP_BAD,  /* `status` and `problem` say why; the connection cannot go on */
};

struct http_parser {
    struct http_request request;
    struct span body; /* part of the input */
    int status;
    const char *problem;

    enum {
        AT_REQUEST_LINE,
        AT_HEADERS,
        AT_BODY,
        AT_CHUNK_SIZE,
        AT_CHUNK,
        AT_CHUNK_END,
        AT_TRAILERS,
    } at;
    GString *line;
    int64_t head_bytes;
    int64_t remaining;
};

/* Makes a zeroed or used parser ready for a request. */
void http_parser_reset(struct http_parser *parser);
void http_parser_clear(struct http_parser *parser);

/* Takes bytes off `input` until there is something to tell. */
enum http_event http_parser_next(struct http_parser *parser, struct span *input);

/* Whether part of a request has been read. */
bool http_parser_midway(const struct http_parser *parser);

/* Appends a status line and `headers` (name, value...), but not the empty line that ends them. A
 * line break in a value becomes a space. */
void http_write_head(GString *out, int status, const GPtrArray *headers);
