#include "run/exec.h"
#include "cli/command.h"
#include "report/terminal.h"
#include "run/run.h"

static int execute_in_scenario(const struct arguments *arguments, char **reason, GError **error)
{
    const struct suite_options options = {.command = arguments->command, .checks_optional = true};
    g_autoptr(scenario_suite) suite = suite_load(arguments->operands, &options, error);
    if (suite && suite->worlds->len > 1)
        fail_input(error, "%s holds several scenarios; name one", arguments->operands[0]);
    return suite && !*error ? exec_run(suite, reason, error) : ERROR_INPUT;
}

static int execute(const struct arguments *arguments, GError **error)
{
    g_autofree char *reason = NULL;
    int status = arguments->operand_count > 0 ? execute_in_scenario(arguments, &reason, error)
                                              : exec_run_bare(arguments->command, &reason, error);
    if (reason) {
        say(stderr, STYLE_BAD, "paddock: ");
        say_line(stderr, STYLE_PLAIN, "the command %s", reason);
    }
    return status;
}

const struct command exec_command = {
    .name = "exec",
    .operands = "[SCENARIO]",
    .purpose = "Run one command in a sandbox, with a scenario's limits and tools if one is given",
    .options = TAKES(ISOLATION),
    .most_operands = 1,
    .trailing = COMMAND_REQUIRED,
    .run = execute,
};
