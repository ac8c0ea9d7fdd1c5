#include "run/pool.h"

#include "base/file.h"
#include "grade/grade.h"
#include "net/loop.h"
#include "run/worker.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct pool {
    struct run *run;
    struct event_base *loop;
    GPtrArray *slots;
    int64_t next; /* the next position in the plan */
    bool stopping, finished;
    int64_t stopped_at;
    GError *error;
};

struct slot {
    struct pool *pool;
    pid_t pid;
    int socket;
    struct event *readable;
    GString *line;
    int64_t position; /* of the trial in hand, or -1 */
};

static void stop(struct pool *pool)
{
    pool->stopping = true;
    FOR_EACH (const struct slot *, slot, pool->slots)
        shutdown(slot->socket, SHUT_WR);
}

/* Takes over `error`. */
static void give_up(struct pool *pool, GError *error)
{
    if (pool->error)
        g_error_free(error);
    else
        pool->error = error;
    stop(pool);
}

static void commit(struct pool *pool, json_t *trial)
{
    GError *error = NULL;
    /* After a failed write, the next line would be joined to a torn one. */
    if (!pool->error && !run_commit(pool->run, trial, &error))
        give_up(pool, error);
}

static bool has_work(const struct pool *pool)
{
    return !pool->stopping && pool->next < plan_size(pool->run->plan);
}

static void assign(struct slot *slot)
{
    slot->position = has_work(slot->pool) ? slot->pool->next++ : -1;
    /* A failed write means that the worker has died, which reading then shows. */
    if (slot->position < 0 || !fd_write_all(slot->socket, &slot->position, sizeof slot->position))
        shutdown(slot->socket, SHUT_WR);
}

static void add_worker(struct pool *pool);

static void bury(struct slot *slot)
{
    struct pool *pool = slot->pool;
    int status = 0;
    waitpid(slot->pid, &status, 0);
    if (slot->position >= 0) {
        struct trial_spec spec = plan_trial(pool->run->plan, slot->position);
        g_autoptr(json_t) trial = trial_identity(&spec);
        g_autofree char *cause =
            WIFSIGNALED(status)
                ? g_strdup_printf("the worker died of signal %d (%s)", WTERMSIG(status),
                                  g_strsignal(WTERMSIG(status)))
                : g_strdup_printf("the worker exited with status %d", WEXITSTATUS(status));
        grade_as_error(trial, cause);
        commit(pool, trial);
    }
    g_ptr_array_remove_fast(pool->slots, slot);
    if (has_work(pool))
        add_worker(pool);
    pool->finished = pool->slots->len == 0;
}

static void on_readable(evutil_socket_t socket, short what G_GNUC_UNUSED, void *context)
{
    struct slot *slot = context;
    char bytes[16 * KIB];
    ssize_t count = TEMP_FAILURE_RETRY(read(socket, bytes, sizeof bytes));
    if (count <= 0) {
        bury(slot);
        return;
    }
    g_string_append_len(slot->line, bytes, count);
    if (bytes[count - 1] != '\n')
        return;
    g_autoptr(json_t) trial = json_parse_stored(slot->line->str, slot->line->len, NULL);
    g_string_truncate(slot->line, 0);
    if (!trial) {
        kill(slot->pid, SIGKILL);
        return;
    }
    assign(slot);
    if (json_is_object(trial))
        commit(slot->pool, trial);
}

static _Noreturn void become_worker(const struct pool *pool, pid_t runner, int socket)
{
    ignore_interrupts();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != runner)
        _exit(ERROR_SYSTEM);
    /* Another worker would not see the end of its input while this one held its socket. */
    FOR_EACH (struct slot *, other, pool->slots)
        fd_close(&other->socket);
    store_close_trials(pool->run->store);
    exit(worker_main(pool->run, socket));
}

static void add_worker(struct pool *pool)
{
    int ends[2] = {-1, -1};
    pid_t runner = getpid();
    (void)fflush(NULL);
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (pid == 0) {
        fd_close(&ends[0]);
        become_worker(pool, runner, ends[1]);
    }
    fd_close(&ends[1]);
    if (pid < 0) {
        GError *error = NULL;
        fail_errno(&error, "cannot start a worker; try a lower -j");
        fd_close(&ends[0]);
        give_up(pool, error);
        return;
    }
    struct slot *slot = g_new0(struct slot, 1);
    *slot = (struct slot){.pool = pool, .pid = pid, .socket = ends[0], .line = g_string_new(NULL)};
    slot->readable = event_new(pool->loop, slot->socket, EV_READ | EV_PERSIST, on_readable, slot);
    event_add(slot->readable, NULL);
    g_ptr_array_add(pool->slots, slot);
    assign(slot);
}

static void free_slot(void *data)
{
    struct slot *slot = data;
    event_free(slot->readable);
    fd_close(&slot->socket);
    g_string_free(slot->line, TRUE);
    g_free(slot);
}

/* Workers take a moment to judge what their agents have done; a second signal does not wait. */
static void on_interrupt(evutil_socket_t signal G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                         void *context)
{
    struct pool *pool = context;
    const int64_t double_press = G_USEC_PER_SEC;
    if (!pool->stopping) {
        pool->stopped_at = g_get_monotonic_time();
        stop(pool);
    } else if (g_get_monotonic_time() - pool->stopped_at > double_press) {
        FOR_EACH (const struct slot *, slot, pool->slots)
            kill(slot->pid, SIGKILL);
    }
}

bool pool_run(struct run *run, int64_t jobs, GError **error)
{
    g_autoptr(event_loop) loop = loop_new();
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(free_slot);
    struct pool pool = {.run = run, .loop = loop, .slots = slots};
    g_autoptr(GPtrArray) signals = loop_on_interrupt(loop, on_interrupt, &pool);
    /* Agents mostly wait, for a model or a tool, so there are more of them than cores. */
    if (jobs == 0)
        jobs = MIN(2LL * g_get_num_processors(), LIMIT_JOBS);
    while (slots->len < jobs && has_work(&pool))
        add_worker(&pool);
    pool.finished = slots->len == 0;
    loop_run(loop, &pool.finished);
    if (pool.error)
        g_propagate_error(error, pool.error);
    return !pool.error;
}
