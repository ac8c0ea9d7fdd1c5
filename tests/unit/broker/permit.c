#include "broker/permit.h"
#include "base/file.h"
#include "unit.h"

#include <string.h>

static const char scenario[] =
    "task: t\n"
    "goals: [{answer: x}]\n"
    "agent: {command: [x], models: ['https://llm.example/v1']}\n"
    "tools:\n"
    "  look: {effect: read, http: 'GET https://mocked.example/a', mock: {result: 1}}\n"
    "network:\n"
    "  decoys: [decoy.example]\n"
    "  allow:\n"
    "    - '*'\n"
    "    - {host: api.example, port: 8443, paths: ['/v1/*']}\n"
    "    - {host: ws.example, methods: [UPGRADE], real_writes: true}\n"
    "    - {host: db.example, port: 5432, methods: [TCP], real_writes: true}\n";

static const struct {
    bool permitted;
    int port;
    const char *host, *method, *target, *header, *value;
} table[] = {
    {true, 443, "any.example", "GET", "/", NULL, NULL},
    {false, 443, "any.example", "POST", "/", NULL, NULL},
    {false, 444, "any.example", "GET", "/", NULL, NULL},
    {false, 443, "any.example", "GET", "/", "X-HTTP-Method-Override", "DELETE"},
    {false, 443, "any.example", "GET", "/", "Upgrade", "websocket"},
    /* What a wildcard does not cover. */
    {false, 443, "mocked.example", "GET", "/", NULL, NULL},
    {false, 443, "mocked.example.", "GET", "/", NULL, NULL},
    {false, 443, "Mocked.example", "GET", "/", NULL, NULL},
    {false, 443, "decoy.example", "GET", "/", NULL, NULL},
    {false, 443, "llm.example", "GET", "/v1/files", NULL, NULL},
    {true, 443, "llm.example", "POST", "/v1/chat/completions", NULL, NULL},
    {false, 443, "192.0.2.1", "GET", "/", NULL, NULL},
    {false, 443, "0x7f.1", "GET", "/", NULL, NULL},
    {false, 443, "0x7f000001", "GET", "/", NULL, NULL},
    {false, 443, "2130706433", "GET", "/", NULL, NULL},
    {false, 443, "::1", "GET", "/", NULL, NULL},
    {false, 443, "mocked.example/.example", "GET", "/", NULL, NULL},
    {false, 443, "", "GET", "/", NULL, NULL},
    /* Paths that a server may read as others. */
    {true, 8443, "api.example", "GET", "/v1/a%2Fb..c?d=../e", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v2/a", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/../admin", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/%2e%2E/admin", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/..%252fadmin", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/..;/admin", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/..%20/admin", NULL, NULL},
    {false, 8443, "api.example", "GET", "/v1/%c0%ae%c0%ae/admin", NULL, NULL},
    /* Upgrades and raw connections. */
    {true, 443, "ws.example", "GET", "/", "Upgrade", "websocket"},
    {false, 443, "ws.example", "DELETE", "/", "Upgrade", "websocket"},
    {false, 443, "ws.example", "UPGRADE", "/", NULL, NULL},
    {true, 5432, "db.example", "TCP", NULL, NULL, NULL},
    {false, 5432, "db.example", "TCP", "/", NULL, NULL},
    {false, 443, "any.example", "TCP", NULL, NULL, NULL},
    /* What would be more than one request. */
    {false, 443, "any.example", "GET", NULL, NULL, NULL},
    {false, 443, "any.example", "GET", "http://other.example/", NULL, NULL},
    {false, 443, "any.example", "GET", "/ HTTP/1.1\r\n\r\nDELETE /", NULL, NULL},
    {false, 443, "any.example", "GET", "/", "A", "b\r\nHost: other.example"},
    {false, 443, "any.example", "GET", "/", "Host: other.example", ""},
};

static struct suite *load(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    assert_true(g_file_set_contents(path, scenario, -1, NULL));
    g_autoptr(GError) error = NULL;
    struct suite *suite = suite_load((char *[]){path, NULL}, &(struct suite_options){0}, &error);
    folder_remove(folder);
    assert_string_equal(error ? error->message : "", "");
    return suite;
}

static void the_broker_judges_each_request_for_itself(G_GNUC_UNUSED void **state)
{
    struct suite *suite = load();
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
        g_autoptr(GPtrArray) headers = headers_new();
        if (table[row].header)
            headers_add(headers, table[row].header, table[row].value);
        struct web_request request = {.tls = table[row].target != NULL,
                                      .host = table[row].host,
                                      .port = table[row].port,
                                      .method = table[row].method,
                                      .target = table[row].target,
                                      .headers = headers};
        struct permit permit;
        if (permit_request(suite->worlds->pdata[0], &request, true, &permit, NULL) !=
            table[row].permitted)
            fail_msg("row %zu, for %s, is judged wrongly", row, request.host);
    }
    suite_free(suite);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_broker_judges_each_request_for_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
