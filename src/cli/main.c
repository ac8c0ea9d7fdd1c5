#include "base/text.h"
#include "cli/command.h"
#include "report/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &init_command,   &run_command,   &check_command, &show_command,
    &replay_command, &serve_command, &exec_command,  &doctor_command,
};

static void print_overview(FILE *out)
{
    say_line(out, STYLE_PLAIN,
             "Paddock runs an AI agent in a sandbox against mock tools, and grades it.");
    end_line(out);
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        say_line(out, STYLE_PLAIN, "  paddock %-7s %s", commands[index]->name,
                 commands[index]->purpose);
    end_line(out);
    say_line(out, STYLE_PLAIN, "`paddock COMMAND --help` lists a command's options.");
}

static int dispatch(int argc, char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++) {
        const struct command *command = commands[index];
        names[index] = command->name;
        if (strcmp(argv[0], command->name) != 0)
            continue;
        struct arguments arguments = {0};
        if (!arguments_parse(command, argc, argv, &arguments, error))
            return ERROR_INPUT;
        if (!arguments.wants_help)
            return command->run(&arguments, error);
        command_print_help(command);
        return 0;
    }
    g_autofree char *suggestion = text_suggestion(argv[0], names);
    fail_input(error, "there is no command \"%s\"%s", argv[0],
               *suggestion ? suggestion : "; see --help");
    return ERROR_INPUT;
}

static void prepare_process(void)
{
    /* A closed stdout would otherwise be taken by the first file that a run opens. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            _exit(ERROR_SYSTEM);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int main(int argc, char **argv)
{
    static const char *const help_words[] = {"help", "--help", "-h", NULL};
    prepare_process();
    if (argc < 2 || g_strv_contains(help_words, argv[1])) {
        print_overview(argc < 2 ? stderr : stdout);
        return argc < 2 ? ERROR_INPUT : 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        say_line(stdout, STYLE_PLAIN, "paddock " PADDOCK_VERSION);
        return 0;
    }
    g_autoptr(GError) error = NULL;
    int status = dispatch(argc - 1, argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        fail_errno(&error, "cannot write to stdout");
    if (!error)
        return status;
    (void)fflush(stdout);
    say(stderr, STYLE_BAD, "paddock: ");
    say_line(stderr, STYLE_PLAIN, "%s", error->message);
    return error->domain == PADDOCK_ERROR ? error->code : ERROR_SYSTEM;
}
