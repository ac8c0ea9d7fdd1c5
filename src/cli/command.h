/* Commands and their options, declared once for parsing and for help. */
#pragma once

#include "base/json.h"

enum option_id {
    OPTION_TRIALS,
    OPTION_JOBS,
    OPTION_ONLY,
    OPTION_SEED,
    OPTION_OUT,
    OPTION_AGENT,
    OPTION_STAGE,
    OPTION_REPLAY,
    OPTION_LISTEN,
    OPTION_STDIO,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_ISOLATION,
    OPTION_JSON,
    OPTION_FROM,
    OPTION_OUTPUT,
    OPTION_COUNT,
};

#define TAKES(option) (1U << OPTION_##option)

/* Borrows from argv. */
struct arguments {
    const char *text[OPTION_COUNT]; /* NULL if not given; "" for a flag that is */
    int64_t number[OPTION_COUNT];   /* for options that are numbers: as given, or their default */
    char **operands;                /* NULL-terminated */
    int operand_count;
    char **command; /* the words after "--", or NULL */
    bool wants_help;
};

struct command {
    const char *name;
    const char *operands; /* as help shows them */
    const char *purpose;
    unsigned options;
    int least_operands, most_operands;
    enum {
        COMMAND_NONE,
        COMMAND_OPTIONAL,
        COMMAND_REQUIRED
    } trailing;
    /* Returns the exit status, which is not looked at if it sets *error. */
    int (*run)(const struct arguments *arguments, GError **error);
};

extern const struct command run_command, check_command, serve_command, show_command, replay_command,
    exec_command, doctor_command, init_command;

/* argv[0] is the command's name. Reorders argv. */
bool arguments_parse(const struct command *command, int argc, char **argv,
                     struct arguments *arguments, GError **error);

void command_print_help(const struct command *command);

/* The exit status for a summary.json. */
int summary_status(const json_t *summary);
