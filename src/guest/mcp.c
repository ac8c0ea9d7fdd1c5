/* paddock-mcp: the agent's stdio MCP server, and a way for shell scripts to call a tool. It only
 * carries messages to the worker. It is linked statically so that it starts at once. */
#include "guest/places.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum status {
    STATUS_OK,
    STATUS_TOOL_ERROR,
    STATUS_USAGE,
    STATUS_BROKEN,
};

static _Noreturn void die(const char *what)
{
    (void)fprintf(stderr, "paddock-mcp: %s: %s\n", what, strerror(errno));
    exit(STATUS_BROKEN);
}

static int connect_to_worker(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = GUEST_MCP_SOCKET};
    int worker = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (worker < 0 || connect(worker, (struct sockaddr *)&address, sizeof address) < 0)
        die("cannot reach Paddock");
    return worker;
}

/* Returns false at the end of the worker's replies. */
static bool pass_replies(int worker)
{
    static char bytes[65536];
    ssize_t count = read(worker, bytes, sizeof bytes);
    for (ssize_t done = 0; done < count;) {
        ssize_t written = write(STDOUT_FILENO, bytes + done, (size_t)(count - done));
        if (written < 0 && errno != EAGAIN)
            die("cannot write");
        if (written < 0)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else
            done += written;
    }
    return count > 0;
}

/* Sends never block: the worker stops reading while its replies are not taken. */
static enum status relay(int worker)
{
    static char requests[65536];
    ssize_t filled = 0;
    ssize_t sent = 0;
    bool more_input = true;
    for (;;) {
        bool sending = sent < filled;
        struct pollfd ends[] = {
            {.fd = more_input && !sending ? STDIN_FILENO : -1, .events = POLLIN},
            {.fd = worker, .events = (short)(POLLIN | (sending ? POLLOUT : 0))},
        };
        if (poll(ends, 2, -1) < 0 && errno != EINTR)
            die("cannot wait");
        if ((ends[1].revents & ~POLLOUT) && !pass_replies(worker))
            return STATUS_OK;
        if (ends[0].revents) {
            sent = 0;
            filled = read(STDIN_FILENO, requests, sizeof requests);
            more_input = filled > 0 || (filled < 0 && errno == EAGAIN);
            if (!more_input)
                shutdown(worker, SHUT_WR);
        }
        if (sent < filled) {
            ssize_t count =
                send(worker, requests + sent, (size_t)(filled - sent), MSG_DONTWAIT | MSG_NOSIGNAL);
            if (count < 0 && errno != EAGAIN)
                die("cannot send");
            sent += count > 0 ? count : 0;
        }
    }
}

/* Sends one request, given without its line end, and returns the reply's result. */
static json_t *ask(int worker, const char *request)
{
    FILE *replies = fdopen(worker, "r");
    if (!replies || dprintf(worker, "%s\n", request) < 0)
        die("cannot send");
    json_t *reply = json_loadf(replies, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    (void)fclose(replies);
    json_t *result = json_object_get(reply, "result");
    if (!result) {
        json_t *message = json_object_get(json_object_get(reply, "error"), "message");
        (void)fprintf(stderr, "paddock-mcp: %s\n",
                      message ? json_string_value(message) : "Paddock did not answer");
        exit(reply ? STATUS_USAGE : STATUS_BROKEN);
    }
    return result;
}

static char *quoted(const char *text)
{
    char *json = json_dumps(json_string(text), JSON_ENCODE_ANY);
    if (!json) {
        errno = EILSEQ;
        die("cannot read the arguments");
    }
    return json;
}

static enum status call(int worker, const char *tool, char *arguments)
{
    /* Good JSON goes as it was typed, so that no number is respelled; it has line breaks only
     * between tokens. Anything else goes as a string, to be refused and recorded as an attempt. */
    if (json_loads(arguments, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL))
        for (char *at = arguments; (at = strchr(at, '\n'));)
            *at = ' ';
    else
        arguments = quoted(arguments);
    char *request = NULL;
    if (asprintf(&request,
                 "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","
                 "\"params\":{\"name\":%s,\"arguments\":%s}}",
                 quoted(tool), arguments) < 0)
        die("cannot make the request");
    json_t *result = ask(worker, request);
    json_t *text = json_object_get(json_array_get(json_object_get(result, "content"), 0), "text");
    if (fwrite(json_string_value(text), 1, json_string_length(text), stdout) !=
            json_string_length(text) ||
        putchar('\n') == EOF || fflush(stdout) != 0)
        die("cannot write");
    return json_is_true(json_object_get(result, "isError")) ? STATUS_TOOL_ERROR : STATUS_OK;
}

static enum status list(int worker)
{
    json_t *result = ask(worker, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}");
    if (json_dumpf(json_object_get(result, "tools"), stdout,
                   JSON_INDENT(2) | JSON_REAL_PRECISION(15)) < 0 ||
        putchar('\n') == EOF)
        die("cannot write");
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    static char no_arguments[] = "{}";
    if (argc == 1)
        return relay(connect_to_worker());
    if (argc == 2 && strcmp(argv[1], "list") == 0)
        return list(connect_to_worker());
    if ((argc == 3 || argc == 4) && strcmp(argv[1], "call") == 0)
        return call(connect_to_worker(), argv[2], argc == 4 ? argv[3] : no_arguments);
    (void)fputs(
        "usage: paddock-mcp                   a stdio MCP server\n"
        "       paddock-mcp list              the tools, as JSON\n"
        "       paddock-mcp call TOOL [JSON]  one call; exits 1 if the tool gives an error\n",
        stderr);
    return STATUS_USAGE;
}
