#include "unit.h"

#include "wire/http.h"

#include <string.h>

/* Feeds `text` in pieces of `piece` bytes, and tells what came of it. */
static char *parse(const char *text, size_t piece)
{
    GString *story = g_string_new(NULL);
    struct http_parser parser = {0};
    http_parser_reset(&parser);
    struct span rest = span_of_text(text);
    struct span input = {0};
    for (enum http_event event = HTTP_END; event != HTTP_BAD;) {
        event = http_parser_next(&parser, &input);
        if (event == HTTP_MORE && rest.length == 0)
            break;
        if (event == HTTP_MORE)
            input = span_take(&rest, piece);
        else if (event == HTTP_HEAD)
            g_string_append_printf(story, "%s %s [", parser.request.method, parser.request.path);
        else if (event == HTTP_BODY)
            span_append_to(parser.body, story);
        else if (event == HTTP_BAD)
            g_string_printf(story, "%d", parser.status);
        else
            g_string_append(story, parser.request.keep_alive ? "] " : "] close");
        if (event == HTTP_END)
            http_parser_reset(&parser);
    }
    http_parser_clear(&parser);
    return g_string_free(story, FALSE);
}

#define POST "POST /a HTTP/1.1\r\nHost: x\r\n"
#define CHUNKED POST "Transfer-Encoding: Chunked\r\n\r\n"

static void requests_read_the_same_in_pieces_of_any_size(void **unused G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"\r\nGET /a?b HTTP/1.1\r\nhost:x\r\nEmpty:\r\n\r\n", "GET /a [] "},
        {"GET / HTTP/1.0\r\n\r\n", "GET / [] close"},
        {POST "Connection: TE, Close\r\n\r\n", "POST /a [] close"},
        {POST "Content-Length: \t2 \r\n\r\nhi" POST "\r\n", "POST /a [hi] POST /a [] "},
        {CHUNKED "2;x=y\r\nhi\r\nA\r\n0123456789\r\n0\r\nLate: 1\r\n\r\n",
         "POST /a [hi0123456789] "},
        {"GET /a HTTP/1.1\r\n\r\n", "400"},
        {"GET /a HTTP/1.1\nHost: x\n\n", "400"},
        {"GET  /a HTTP/1.1\r\n", "400"},
        {"PRI * HTTP/2.0\r\n", "505"},
        {POST "Content-Length : 2\r\n\r\nhi", "400"},
        {POST "A: b\r\n folded\r\n\r\n", "400"},
        {POST "A: b\rContent-Length: 2\r\n\r\n", "400"},
        {POST "Content-Length: +2\r\n\r\nhi", "400"},
        {POST "Content-Length: 2\r\nContent-Length: 2\r\n\r\nhi", "400"},
        {POST "Content-Length: 99999999999999999999\r\n\r\n", "400"},
        {POST "Transfer-Encoding: gzip, chunked\r\n\r\n", "501"},
        {CHUNKED "0x2\r\nhi\r\n0\r\n\r\n", "400"},
        {CHUNKED "-1\r\n", "400"},
        {CHUNKED "ffffffffffffffff\r\n", "400"},
        {CHUNKED "1\r\nhi\r\n0\r\n\r\n", "400"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        for (size_t piece = 1; piece <= strlen(cases[index][0]); piece++) {
            g_autofree char *story = parse(cases[index][0], piece);
            assert_string_equal(story, cases[index][1]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_read_the_same_in_pieces_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
