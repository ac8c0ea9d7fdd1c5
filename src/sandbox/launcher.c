/* The runner's side of the launcher. */
#include "sandbox/launcher.h"

#include "guest/channel.h"
#include "sandbox/paths.h"
#include "sandbox/sandbox.h"
#include "sandbox/service.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct launcher {
    GHashTable *surveys;      /* by survey_key() */
    GHashTable *view_numbers; /* by view_key() */
    GPtrArray *views;
    GArray *profiles;
    pid_t pid;
    int channel;
    struct enforcement enforcement;
};

struct launcher *launcher_new(void)
{
    struct launcher *launcher = g_new0(struct launcher, 1);
    launcher->surveys =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)survey_free);
    launcher->view_numbers = string_set_new();
    launcher->views = g_ptr_array_new_with_free_func((GDestroyNotify)view_free);
    launcher->profiles = g_array_new(false, false, sizeof(struct declared));
    launcher->channel = -1;
    return launcher;
}

static char *survey_key(const struct sandbox_profile *profile)
{
    char *const *lists[] = {profile->mounts, profile->show, profile->hide, profile->private_paths};
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%jx", (uintmax_t)(uintptr_t)profile->find_private);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_string_append_c(key, ';');
        FOR_EACH_STRING (item, lists[i])
            g_string_append_printf(key, "%zu:%s", strlen(*item), *item);
    }
    return g_string_free(g_string_append(key, profile->workspace), false);
}

const struct survey *launcher_survey(struct launcher *launcher,
                                     const struct sandbox_profile *profile, GError **error)
{
    g_autofree char *key = survey_key(profile);
    struct survey *survey = g_hash_table_lookup(launcher->surveys, key);
    if (!survey && (survey = survey_new(profile, error)))
        g_hash_table_insert(launcher->surveys, g_steal_pointer(&key), survey);
    return survey;
}

int launcher_declare(struct launcher *launcher, const struct sandbox_profile *profile,
                     GError **error)
{
    const struct survey *survey = launcher_survey(launcher, profile, error);
    struct view *view = survey ? view_new(survey, profile, error) : NULL;
    if (!view)
        return -1;
    g_autofree char *key = view_key(view);
    void *number = GUINT_TO_POINTER(launcher->views->len);
    void *known = NULL;
    if (g_hash_table_lookup_extended(launcher->view_numbers, key, NULL, &known)) {
        number = known;
        view_free(view);
    } else {
        g_hash_table_insert(launcher->view_numbers, g_steal_pointer(&key), number);
        g_ptr_array_add(launcher->views, view);
    }
    struct declared declared = {GPOINTER_TO_UINT(number), profile->resources};
    g_array_append_val(launcher->profiles, declared);
    return (int)launcher->profiles->len - 1;
}

/* Root maps every id that it has, so that the launcher can read what root can, and act as nobody.
 */
static bool map_all_ids(int process, const char *name)
{
    g_autofree char *own = g_build_filename("/proc/self", name, NULL);
    g_autofree char *text = read_setting(AT_FDCWD, own);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) map = g_string_new(NULL);
    FOR_EACH_STRING (line, lines) {
        guint64 first = g_ascii_strtoull(*line, NULL, 10);
        const char *count = strrchr(*line, ' ');
        g_string_append_printf(map, "%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "%s\n", first, first,
                               count ? count : "");
    }
    return geteuid() == 0 && write_setting(process, name, map->str);
}

static bool map_own_id(int process, const char *name, unsigned id)
{
    g_autofree char *map = g_strdup_printf("%u %u 1", id, id);
    return write_setting(process, name, map);
}

static bool map_ids(const struct launcher *launcher, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", launcher->pid);
    AUTO_FD int process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool mapped = process >= 0 && write_setting(process, "setgroups", "deny") &&
                  (map_all_ids(process, "uid_map") || map_own_id(process, "uid_map", geteuid())) &&
                  (map_all_ids(process, "gid_map") || map_own_id(process, "gid_map", getegid()));
    return (mapped && channel_send(launcher->channel, "m", 1, NULL, 0)) ||
           fail_errno(error, "cannot map ids in a user namespace");
}

static bool await_greeting(struct launcher *launcher, GError **error)
{
    struct greeting greeting;
    if (channel_receive(launcher->channel, &greeting, sizeof greeting, NULL, 0) != sizeof greeting)
        return fail_system(error, "the launcher ended as it started");
    if (greeting.failure) {
        g_set_error_literal(error, PADDOCK_ERROR, (int)greeting.failure, greeting.cause);
        return false;
    }
    /* The kernel does not hold root to RLIMIT_NPROC. */
    const char *without_pids = geteuid() == 0 ? "watchdog" : "rlimit";
    launcher->enforcement = (struct enforcement){
        .time = "watchdog",
        .memory = greeting.controllers[CONTROLLER_MEMORY] ? "cgroup" : "watchdog",
        .cpus = greeting.controllers[CONTROLLER_CPU] ? "cgroup" : "affinity",
        .processes = greeting.controllers[CONTROLLER_PIDS] ? "cgroup" : without_pids,
        .disk = greeting.changes_on_disk ? "watchdog" : "tmpfs",
    };
    return true;
}

static bool fork_service(struct launcher *launcher, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    launcher->channel = ends[0];
    AUTO_FD int theirs = ends[1];
    pid_t runner = getpid();
    launcher->pid = fork();
    if (launcher->pid == 0)
        service_run(theirs, runner, launcher->views, launcher->profiles);
    return launcher->pid > 0 || fail_errno(error, "cannot start the launcher");
}

struct attempt {
    bool ran_program;
    GError *failure;
};

static void note_failure(const struct sandbox_end *end, void *context)
{
    struct attempt *attempt = context;
    bool failed = end->reason == SANDBOX_FAILED;
    if (failed || (attempt->ran_program && (end->reason != SANDBOX_EXITED || end->status != 0)))
        fail_system(&attempt->failure, "%s%s", failed ? "" : "a test program ", end->description);
}

bool launcher_try(const struct launcher *launcher, char *const *command, GError **error)
{
    struct event_base *loop = event_base_new();
    if (!loop)
        return fail_system(error, "cannot make an event loop");
    struct attempt attempt = {command != NULL, NULL};
    struct sandbox_request request = {
        .argv = command, .input = -1, .ended = note_failure, .context = &attempt};
    struct sandbox *sandbox = sandbox_start(loop, launcher->channel, &request);
    event_base_dispatch(loop);
    sandbox_free(sandbox);
    event_base_free(loop);
    if (attempt.failure)
        g_propagate_error(error, attempt.failure);
    return !attempt.failure;
}

bool launcher_start(struct launcher *launcher, GError **error)
{
    GError *cause = NULL;
    if (fork_service(launcher, &cause) && await_greeting(launcher, &cause) &&
        map_ids(launcher, &cause) && await_greeting(launcher, &cause) &&
        (launcher->profiles->len == 0 || launcher_try(launcher, NULL, &cause)))
        return true;
    if (cause->code == ERROR_INPUT) {
        g_propagate_error(error, cause);
        return false;
    }
    fail_system(error, NO_SANDBOX_PREFIX "%s" NO_SANDBOX_SUFFIX, cause->message);
    g_error_free(cause);
    return false;
}

int launcher_fd(const struct launcher *launcher)
{
    return launcher->channel;
}

const struct enforcement *launcher_enforcement(const struct launcher *launcher)
{
    return &launcher->enforcement;
}

void launcher_free(struct launcher *launcher)
{
    if (!launcher)
        return;
    if (launcher->pid > 0) {
        shutdown(launcher->channel, SHUT_RDWR);
        TEMP_FAILURE_RETRY(waitpid(launcher->pid, NULL, 0));
    }
    fd_close(&launcher->channel);
    g_array_unref(launcher->profiles);
    g_ptr_array_unref(launcher->views);
    g_hash_table_unref(launcher->view_numbers);
    g_hash_table_unref(launcher->surveys);
    g_free(launcher);
}
