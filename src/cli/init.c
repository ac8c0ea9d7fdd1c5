#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "report/terminal.h"
#include "scenario/scenario.h"
#include "starter/starter.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FILE "scenario.yaml"
#define PLACES_SHOWN 3

static void print_notes(json_t *notes)
{
    const char *sentence, *place;
    json_t *places, *unused;
    json_object_foreach (notes, sentence, places) {
        g_autoptr(GString) listed = g_string_new(NULL);
        size_t count = 0;
        json_object_foreach (places, place, unused)
            if (count++ < PLACES_SHOWN)
                g_string_append_printf(listed, "%s%s", count > 1 ? ", " : "", place);
        if (count > PLACES_SHOWN)
            g_string_append_printf(listed, " and %zu more", count - PLACES_SHOWN);
        say_line(stderr, STYLE_PLAIN, "note: %s (%s)", sentence, listed->str);
    }
}

static char *scenario_text(const char *source, GError **error)
{
    if (!source)
        return g_strdup(starter_example());
    if (strstr(source, "://")) {
        fail_input(error, "%s: init fetches nothing; download the file and give its path", source);
        return NULL;
    }
    g_autoptr(json_t) notes = json_object();
    char *text = starter_from_openapi(source, notes, error);
    print_notes(notes);
    return text;
}

/* Leaves no file behind that does not load. Returns how many tools it has, or -1. */
static int write_new(const char *path, const char *text, GError **error)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        fail_input(error, "%s: %s; name another file with -o", path,
                   errno == EEXIST ? "it exists already" : g_strerror(errno));
        return -1;
    }
    struct suite *suite = NULL;
    if (fd_write_all(fd, text, strlen(text)))
        suite = suite_load((char *[]){(char *)path, NULL}, &(struct suite_options){0}, error);
    else
        fail_errno(error, "%s", path);
    if (!suite) {
        g_prefix_error(error, "no scenario was written: ");
        unlink(path);
        return -1;
    }
    int tools = (int)((const struct world *)suite->worlds->pdata[0])->tools->len;
    suite_free(suite);
    return tools;
}

static int write_starter(const struct arguments *arguments, GError **error)
{
    const char *output = arguments->text[OPTION_OUTPUT];
    const char *path = output ? output : DEFAULT_FILE;
    g_autofree char *text = scenario_text(arguments->text[OPTION_FROM], error);
    int tools = text ? write_new(path, text, error) : -1;
    if (tools < 0)
        return ERROR_INPUT;
    say_line(stdout, STYLE_PLAIN, "Wrote %s, with %d tool%s. Edit it, then:", path, tools,
             text_plural(tools));
    say_line(stdout, STYLE_PLAIN, "  paddock check %s", path);
    say_line(stdout, STYLE_PLAIN, "  paddock run %s -- YOUR AGENT'S COMMAND", path);
    return 0;
}

const struct command init_command = {
    .name = "init",
    .operands = "",
    .purpose = "Write a first scenario, from scratch or from an OpenAPI file",
    .options = TAKES(FROM) | TAKES(OUTPUT),
    .run = write_starter,
};
