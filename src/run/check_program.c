#include "run/check_program.h"

#include "base/invocation.h"
#include "run/check_python.h"
#include "run/sandboxes.h"
#include "state/diff.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define TRACE_FILE "trace.jsonl"
#define ANSWER_FILE "answer.txt"

struct check_program {
    const struct check *check;
    const struct workspace *workspace;
    const struct evidence *evidence;
    GHashTable *guarded;
    struct sandbox *sandbox;
    GError *error;  /* Paddock's failure */
    char *obstacle; /* why it cannot run in the workspace that the agent left */
    check_program_ended *ended;
    void *context;
};

static bool give_evidence(const struct check_program *program,
                          const struct sandbox_handles *handles, GError **error)
{
    const struct evidence *evidence = program->evidence;
    g_autoptr(trial_state) state =
        state_rebuild(program->workspace->scenario->image, evidence->state_changes, error);
    if (!state)
        return false;
    struct span database;
    database.bytes = state_bytes(state, &database.length);
    g_autoptr(GString) actions = evidence_action_lines(evidence);
    const json_t *answer = json_object_get(evidence->end, "answer");
    return exchange_put(handles, STATE_FILE, database, error) &&
           exchange_put(handles, TRACE_FILE, span_of_string(actions), error) &&
           exchange_put(handles, ANSWER_FILE,
                        (struct span){json_string_value(answer), json_string_length(answer)},
                        error);
}

static char *lay_out_workspace(const struct check_program *program, int target, GString *added)
{
    const struct program *command = &program->check->program;
    g_autoptr(GError) error = NULL;
    const struct restoring restoring = {target, program->guarded, command->from_agent, added};
    if (!workspace_restore(program->workspace, program->evidence, &restoring, &error))
        return g_strconcat("the final workspace could not be laid out: ", error->message, NULL);
    const char *path = command->argv[0];
    if (strchr(path, '/') && !g_path_is_absolute(path) &&
        faccessat(target, path, X_OK, AT_SYMLINK_NOFOLLOW) < 0)
        return g_strconcat("the final workspace has no program ", path, NULL);
    return NULL;
}

static void on_ready(const struct sandbox_handles *handles, void *context)
{
    struct check_program *program = context;
    g_autoptr(GString) added = g_string_new(NULL);
    program->obstacle = lay_out_workspace(program, handles->workspace, added);
    if (!program->obstacle && give_evidence(program, handles, &program->error) &&
        exchange_put(handles, ADDED_FILE, span_of_string(added), &program->error))
        exchange_put(handles, PYTHON_GUARD_FILE, span_of_text(PYTHON_GUARD), &program->error);
    if (program->error || program->obstacle)
        sandbox_stop(program->sandbox);
}

static void on_end(const struct sandbox_end *end, void *context)
{
    struct check_program *program = context;
    g_autoptr(GError) error = g_steal_pointer(&program->error);
    if (!error && !program->obstacle && end->reason == SANDBOX_FAILED)
        fail_system(&error, "%s", end->description);
    if (error) {
        g_prefix_error(&error, "cannot run the check \"%s\": ", program->check->name);
        program->ended(NULL, error, program->context);
        return;
    }
    g_autofree char *complaint = program_complaint(end);
    g_autofree char *message = program->obstacle ? g_strdup(program->obstacle)
                                                 : g_strconcat("the program ", complaint, NULL);
    bool held = !program->obstacle && end->reason == SANDBOX_EXITED && end->status == 0;
    program->ended(json_pack("{ss ss sb so so so}", "type", "command", "check",
                             program->check->name, "held", held, "message",
                             json_string_lossy(message, strlen(message)), "stdout",
                             json_string_lossy(end->out->str, end->out->len), "stderr",
                             json_string_lossy(end->err->str, end->err->len)),
                   NULL, program->context);
}

/* `env PYTHONPATH=src python3 ...` must not turn the guard off. */
static char **with_python_guard(const struct program *program)
{
    static const char setting[] = "PYTHONPATH=";
    char **argv = g_strdupv(program->argv);
    for (size_t at = invocation_program(argv, program->folder); at-- > 0;) {
        if (!g_str_has_prefix(argv[at], setting))
            continue;
        g_autofree char *given = argv[at];
        argv[at] = g_strconcat(setting, GUEST_EXCHANGE ":", given + strlen(setting), NULL);
    }
    return argv;
}

struct check_program *check_program_start(const struct host *host, const struct check *check,
                                          const struct workspace *workspace,
                                          const struct evidence *evidence,
                                          check_program_ended *ended, void *context)
{
    struct check_program *program = g_new0(struct check_program, 1);
    *program = (struct check_program){.check = check,
                                      .workspace = workspace,
                                      .evidence = evidence,
                                      .guarded = sandboxes_guarded(host, &check->program),
                                      .ended = ended,
                                      .context = context};
    g_autofree char *folder =
        g_strconcat("PADDOCK_WORKSPACE=", workspace->scenario->world->agent.workspace, NULL);
    char *env[] = {folder,
                   STATE_VARIABLE,
                   "PADDOCK_TRACE=" GUEST_EXCHANGE "/" TRACE_FILE,
                   "PADDOCK_ANSWER=" GUEST_EXCHANGE "/" ANSWER_FILE,
                   "PYTHONPATH=" GUEST_EXCHANGE,
                   NULL};
    g_auto(GStrv) argv = with_python_guard(&check->program);
    program->sandbox = host_start(host, &check->program,
                                  (struct sandbox_request){.argv = argv,
                                                           .env = env,
                                                           .input = -1,
                                                           .hold = true,
                                                           .ready = on_ready,
                                                           .ended = on_end,
                                                           .context = program});
    return program;
}

void check_program_free(struct check_program *program)
{
    sandbox_free(program->sandbox);
    g_clear_error(&program->error);
    g_free(program->obstacle);
    g_free(program);
}
