#include "cli/command.h"

#include "base/limits.h"
#include "base/text.h"
#include "report/terminal.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

/* What getopt_long() returns for the first option; letters lie below it. */
#define FIRST_CODE 256

static const struct option_spec {
    const char *name;
    char letter;
    const char *value; /* its name in help; NULL for a flag */
    const char *help;
    int64_t least, most, fallback; /* a number if `most` is not 0 */
    const char *only;              /* the one value that this version supports */
} specs[OPTION_COUNT] = {
    [OPTION_TRIALS] = {"trials", 'n', "N", "trials for each variant (default 10)", .least = 1,
                       .most = LIMIT_TRIALS, .fallback = 10},
    [OPTION_JOBS] = {"jobs", 'j', "N", "trials at a time (default: twice the cores)", .least = 1,
                     .most = LIMIT_JOBS},
    [OPTION_ONLY] = {"only", .value = "GLOB", .help = "only these variants or scenarios"},
    [OPTION_SEED] = {"seed", .value = "N",
                     .help = "what each trial's id and seed derive from (default 0)",
                     .most = INT64_MAX},
    [OPTION_OUT] = {"out", .value = "RUN",
                    .help = "a new folder for the run (default: under .paddock/runs)"},
    [OPTION_AGENT] = {"agent", .value = "FILE", .help = "a YAML file with the keys of `agent`"},
    [OPTION_STAGE] = {"stage", .value = "STAGE", .help = "what answers the tools: mock",
                      .only = "mock"},
    [OPTION_REPLAY] = {"replay", .value = "RUN", .help = "take model replies from that run"},
    [OPTION_LISTEN] = {"listen", .value = "ADDRESS:PORT",
                       .help = "where to listen (default: a free port on 127.0.0.1)"},
    [OPTION_STDIO] = {"stdio", .help = "serve one trial on stdin and stdout"},
    [OPTION_TLS_CERT] = {"tls-cert", .value = "FILE",
                         .help = "a certificate chain, in PEM; needed beyond loopback"},
    [OPTION_TLS_KEY] = {"tls-key", .value = "FILE", .help = "its private key, in PEM"},
    [OPTION_ISOLATION] = {"isolation", .value = "KIND", .help = "the kind of sandbox: namespace",
                          .only = "namespace"},
    [OPTION_JSON] = {"json", .help = "print JSON: the summary, or one action a line"},
    [OPTION_FROM] = {"from", .value = "SOURCE", .help = "an OpenAPI 3 file, in JSON or YAML"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", .help = "a new file (default: scenario.yaml)"},
};

static bool takes(const struct command *command, int id)
{
    return command->options & (1U << id);
}

static bool set_option(struct arguments *arguments, int id, const char *text, GError **error)
{
    const struct option_spec *spec = &specs[id];
    if (arguments->text[id])
        return fail_input(error, "--%s is given twice", spec->name);
    arguments->text[id] = text ? text : "";
    if (spec->only && strcmp(arguments->text[id], spec->only) != 0)
        return fail_input(error, "--%s %s is not supported by this version; it has only \"%s\"",
                          spec->name, text, spec->only);
    if (spec->most > 0 && !g_ascii_string_to_signed(arguments->text[id], 10, spec->least,
                                                    spec->most, &arguments->number[id], NULL))
        return fail_input(error,
                          "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                          spec->name, spec->least, spec->most, text);
    return true;
}

static bool refuse_option(const struct command *command, const char *word, GError **error)
{
    const char *known[OPTION_COUNT + 1] = {0};
    for (int id = 0, count = 0; id < OPTION_COUNT; id++)
        if (takes(command, id))
            known[count++] = specs[id].name;
    g_autofree char *suggestion = text_suggestion(word + strspn(word, "-"), known);
    return fail_input(error, "%s has no option \"%s\"%s", command->name, word,
                      *suggestion ? suggestion : "; see --help");
}

static bool read_options(const struct command *command, int argc, char **argv,
                         struct arguments *arguments, GError **error)
{
    struct option table[OPTION_COUNT + 2] = {{"help", no_argument, NULL, 'h'}};
    g_autoptr(GString) letters = g_string_new(":h");
    for (int id = 0, count = 1; id < OPTION_COUNT; id++) {
        arguments->number[id] = specs[id].fallback;
        if (takes(command, id))
            table[count++] =
                (struct option){specs[id].name, specs[id].value != NULL, NULL, FIRST_CODE + id};
        if (takes(command, id) && specs[id].letter)
            g_string_append_printf(letters, "%c:", specs[id].letter);
    }
    for (int code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;) {
        const char letter[] = {'-', (char)optopt, '\0'};
        if (code == '?')
            return refuse_option(
                command, optopt > 0 && optopt < FIRST_CODE ? letter : argv[optind - 1], error);
        if (code == ':')
            return fail_input(error, "%s needs a value", argv[optind - 1]);
        arguments->wants_help |= code == 'h';
        for (int id = 0; id < OPTION_COUNT; id++)
            if ((code == FIRST_CODE + id || code == specs[id].letter) &&
                !set_option(arguments, id, optarg, error))
                return false;
    }
    return true;
}

static char *usage(const struct command *command)
{
    static const char *const trailing[] = {[COMMAND_NONE] = "",
                                           [COMMAND_OPTIONAL] = " [-- COMMAND...]",
                                           [COMMAND_REQUIRED] = " -- COMMAND..."};
    return g_strconcat("usage: paddock ", command->name, *command->operands ? " " : "",
                       command->operands, command->options ? " [OPTIONS]" : "",
                       trailing[command->trailing], NULL);
}

bool arguments_parse(const struct command *command, int argc, char **argv,
                     struct arguments *arguments, GError **error)
{
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    arguments->command = own < argc ? &argv[own + 1] : NULL;
    argv[own] = NULL;
    if (!read_options(command, own, argv, arguments, error))
        return false;
    arguments->operands = &argv[optind];
    arguments->operand_count = own - optind;
    bool command_fits = arguments->command
                            ? command->trailing != COMMAND_NONE && *arguments->command
                            : command->trailing != COMMAND_REQUIRED;
    g_autofree char *line = usage(command);
    return arguments->wants_help ||
           (command_fits && arguments->operand_count >= command->least_operands &&
            arguments->operand_count <= command->most_operands) ||
           fail_input(error, "%s", line);
}

void command_print_help(const struct command *command)
{
    g_autofree char *line = usage(command);
    say_line(stdout, STYLE_PLAIN, "%s", line);
    end_line(stdout);
    say_line(stdout, STYLE_PLAIN, "%s.", command->purpose);
    if (command->options)
        end_line(stdout);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &specs[id];
        const char letter[] = {'-', spec->letter, ',', '\0'};
        g_autofree char *form = g_strjoin(" ", spec->name, spec->value, NULL);
        if (takes(command, id))
            say_line(stdout, STYLE_PLAIN, "  %3s --%-20s %s", spec->letter ? letter : "", form,
                     spec->help);
    }
}

int summary_status(const json_t *summary)
{
    const json_t *verdict = json_object_get(summary, "verdict");
    if (json_is_text(verdict, "error"))
        return ERROR_SYSTEM;
    return json_is_text(verdict, "pass") ? 0 : 1;
}
