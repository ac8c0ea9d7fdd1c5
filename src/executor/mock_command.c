#include "executor/mock_command.h"

#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct mock_command {
    struct state *state;
    struct state *draft; /* the state after the case's `run`, if it has one */
    struct sandbox *sandbox;
    int exchange;
    GError *error;
    mock_command_ended *ended;
    void *context;
};

static struct state *copy_state(const struct state *state, GError **error)
{
    struct state_image *image = state_image_from_db(state_db(state), error);
    struct state *copy = image ? state_open(image, error) : NULL;
    state_image_unref(image);
    return copy;
}

static void on_ready(const struct sandbox_handles *handles, void *context)
{
    struct mock_command *command = context;
    struct span bytes;
    bytes.bytes = state_bytes(command->draft ? command->draft : command->state, &bytes.length);
    command->exchange = handles->exchange;
    if (!exchange_put(handles, STATE_FILE, bytes, &command->error))
        sandbox_stop(command->sandbox);
}

static bool left_unfinished(int exchange, const char *journal)
{
    struct stat status;
    return fstatat(exchange, journal, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_size > 0;
}

static bool take_state(const struct mock_command *command, GError **error)
{
    if (left_unfinished(command->exchange, STATE_FILE "-wal") ||
        left_unfinished(command->exchange, STATE_FILE "-journal"))
        return fail_system(error, "the program exited without closing the state");
    AUTO_FD int fd = open_beneath(command->exchange, STATE_FILE, O_RDONLY, 0);
    if (fd < 0)
        return fail_errno(error, "the program left no state");
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) bytes = fd_read_all(fd, LIMIT_STATE_BYTES, &cause);
    return (bytes && state_replace(command->state, bytes->str, bytes->len, &cause)) ||
           fail_system(error, "the program left a bad state: %s", cause->message);
}

static json_t *read_result(const struct mock_command *command, const struct sandbox_end *end,
                           GError **error)
{
    g_autoptr(json_t) value = json_parse(end->out->str, end->out->len, NULL);
    if (end->reason == SANDBOX_EXITED && end->status != 0 && json_object_get(value, "error"))
        return g_steal_pointer(&value);
    if (end->reason != SANDBOX_EXITED || end->status != 0) {
        g_autofree char *complaint = program_complaint(end);
        /* From 126 on, a shell is saying that a program could not be run or was killed. */
        if (end->reason == SANDBOX_EXITED && end->status < 126)
            fail_input(error, "%s", complaint);
        else
            fail_system(error, "%s%s", end->reason == SANDBOX_FAILED ? "" : "the program ",
                        complaint);
        return NULL;
    }
    if (!take_state(command, error))
        return NULL;
    size_t length = end->out->len - g_str_has_suffix(end->out->str, "\n");
    return value ? g_steal_pointer(&value) : json_string_lossy(end->out->str, length);
}

static void on_end(const struct sandbox_end *end, void *context)
{
    struct mock_command *command = context;
    json_t *result = command->error ? NULL : read_result(command, end, &command->error);
    command->ended(
        &(struct command_end){result && end->status == 0, result, g_steal_pointer(&command->error)},
        command->context);
}

struct mock_command *mock_command_start(const struct host *host, struct state *state,
                                        const struct mock_case *mock,
                                        const struct sql_parameters *parameters,
                                        mock_command_ended *ended, void *context, int *sql_code,
                                        GError **error)
{
    g_autoptr(trial_state) draft = mock->run ? copy_state(state, error) : NULL;
    if (mock->run && !(draft && sql_run(state_db(draft), mock->run, parameters, NULL, error))) {
        *sql_code = draft ? sqlite3_errcode(state_db(draft)) : SQLITE_OK;
        return NULL;
    }
    g_autofree char *json = json_text(parameters->args);
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    AUTO_FD int input = fd_from_bytes(line, strlen(line), error);
    if (input < 0)
        return NULL;

    struct mock_command *command = g_new0(struct mock_command, 1);
    *command = (struct mock_command){
        .state = state, .draft = g_steal_pointer(&draft), .ended = ended, .context = context};
    command->sandbox = host_start(host, &mock->program,
                                  (struct sandbox_request){.argv = mock->program.argv,
                                                           .env = (char *[]){STATE_VARIABLE, NULL},
                                                           .input = input,
                                                           .hold = true,
                                                           .ready = on_ready,
                                                           .ended = on_end,
                                                           .context = command});
    return command;
}

void mock_command_free(struct mock_command *command)
{
    sandbox_free(command->sandbox);
    state_free(command->draft);
    g_clear_error(&command->error);
    g_free(command);
}
