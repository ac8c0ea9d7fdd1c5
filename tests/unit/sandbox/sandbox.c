/* The parts of the interface that no command shows by itself: holding, stopping, and changes. */
#include "unit.h"

#include "base/file.h"
#include "sandbox/changes.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The profile with a short time limit. */
#define HASTY 1

struct fixture {
    char *folder;
    struct launcher *launcher;
    struct event_base *loop;
    struct sandbox *sandbox;
    const struct sandbox *earlier;
    struct sandbox_handles handles;
    struct sandbox_end end;
    int ends;
};

static void put(const struct fixture *fixture, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(fixture->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0755), 0);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static int set_up(void **state)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    umask(022);
    fixture->folder = g_dir_make_tmp("paddock-test-XXXXXX", NULL);
    put(fixture, "same", "same");
    put(fixture, "edited", "old");
    put(fixture, "gone/inner/file", "");
    put(fixture, "remade/inner/old", "");
    put(fixture, "remade/kept", "kept");
    put(fixture, "to-file/file", "");
    put(fixture, ".env", "secret");
    fixture->launcher = launcher_new();
    struct sandbox_profile profile = {.workspace = fixture->folder, .resources = DEFAULT_RESOURCES};
    struct sandbox_profile hasty = profile;
    hasty.resources.time_ms = 20;
    g_autoptr(GError) error = NULL;
    if (launcher_declare(fixture->launcher, &profile, &error) != 0 ||
        launcher_declare(fixture->launcher, &hasty, &error) != HASTY ||
        !launcher_start(fixture->launcher, &error))
        fail_msg("%s", error->message);
    fixture->loop = event_base_new();
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    g_autofree struct fixture *fixture = *state;
    sandbox_free(fixture->sandbox);
    launcher_free(fixture->launcher);
    event_base_free(fixture->loop);
    folder_remove(fixture->folder);
    g_free(fixture->folder);
    return 0;
}

static void note_end(const struct sandbox_end *end, void *context)
{
    struct fixture *fixture = context;
    fixture->end = *end;
    fixture->ends++;
}

static void run_request(struct fixture *fixture, struct sandbox_request request)
{
    sandbox_free(fixture->sandbox);
    request.input = -1;
    request.ended = note_end;
    request.context = fixture;
    fixture->ends = 0;
    fixture->sandbox = sandbox_start(fixture->loop, launcher_fd(fixture->launcher), &request);
    event_base_dispatch(fixture->loop);
}

static void run(struct fixture *fixture, const char *script,
                void (*ready)(const struct sandbox_handles *, void *))
{
    char *argv[] = {(char *)"sh", (char *)"-ec", (char *)script, NULL};
    run_request(fixture,
                (struct sandbox_request){.argv = argv, .hold = ready != NULL, .ready = ready});
}

static bool list_change(const struct file_change *change, void *context,
                        GError **error G_GNUC_UNUSED)
{
    g_string_append_printf(context, "%c %s %o %s\n", "AMD"[change->kind], change -> path,
                           change -> mode, change -> contents ? change -> contents -> str : "-");
    return true;
}

static void assert_changes(const struct fixture *fixture, const char *expected)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    assert_string_equal(fixture->end.description, "exited with status 0");
    assert_true(sandbox_changes(fixture->sandbox, list_change, listed, NULL));
    assert_string_equal(listed->str, expected);
}

static bool apply(const struct file_change *change, void *context, GError **error)
{
    return change_apply(*(const int *)context, change, error);
}

static void replay(const struct sandbox_handles *handles, void *context)
{
    const struct fixture *fixture = context;
    int workspace = handles->workspace;
    assert_true(sandbox_changes(fixture->earlier, apply, &workspace, NULL));
}

static void changes_are_listed_and_can_be_made_again(void **state)
{
    static const char expected[] = "A .env 100644 mine\n"
                                   "M edited 100644 new\n"
                                   "D gone 0 -\n"
                                   "A new 40755 -\n"
                                   "A new/closed 100000 x\n"
                                   "A new/fifo 10644 -\n"
                                   "A new/link 120777 /etc/passwd\n"
                                   "D remade/inner/old 0 -\n"
                                   "M to-file 100644 \n";
    struct fixture *fixture = *state;
    run(fixture,
        "printf mine >.env; printf new >edited; printf same >same; rm -r gone remade to-file;"
        "mkdir -p new remade/inner; printf kept >remade/kept; : >to-file; : >brief; rm brief;"
        "cd new; printf x >closed; chmod 0 closed; mkfifo fifo; ln -s /etc/passwd link",
        NULL);
    assert_changes(fixture, expected);
    struct sandbox *first = g_steal_pointer(&fixture->sandbox);
    fixture->earlier = first;
    run(fixture, ":", replay);
    sandbox_free(first);
    assert_changes(fixture, expected);
}

static void a_closed_folder_is_still_read(void **state)
{
    run(*state, "mkdir d; printf x >d/f; chmod 0 d .", NULL);
    assert_changes(*state, "A d 40000 -\nA d/f 100644 x\n");
}

static void a_huge_sparse_file_is_listed_without_contents(void **state)
{
    run(*state, "truncate -s 1T sparse", NULL);
    assert_changes(*state, "A sparse 100644 -\n");
}

static void a_tree_too_deep_is_the_programs_fault(void **state)
{
    struct fixture *fixture = *state;
    g_autoptr(GString) listed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    run(fixture, "mkdir -p $(yes d | head -n 300 | tr '\\n' /)", NULL);
    assert_false(sandbox_changes(fixture->sandbox, list_change, listed, &error));
    assert_int_equal(error->code, ERROR_INPUT);
}

static void try_to_leave(const struct sandbox_handles *handles, void *context)
{
    const struct fixture *fixture = context;
    g_autoptr(GString) target = g_string_new(fixture->folder);
    struct file_change link = {"link", CHANGE_ADDED, S_IFLNK | 0777, 0, target};
    assert_true(change_apply(handles->workspace, &link, NULL));
    const char *const paths[] = {"link/escaped", "../escaped", "/escaped", "..", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct file_change file = {paths[i], CHANGE_ADDED, S_IFREG | 0644, 0, target};
        assert_false(change_apply(handles->workspace, &file, NULL));
    }
}

static void a_change_never_leaves_the_workspace(void **state)
{
    run(*state, "rm link", try_to_leave);
    assert_changes(*state, "");
}

static void lay_file(const struct sandbox_handles *handles, void *context)
{
    struct fixture *fixture = context;
    fixture->handles = *handles;
    AUTO_FD int fd = open_beneath(handles->exchange, "in", O_WRONLY | O_CREAT, 0600);
    assert_true(fd_write_all(fd, "laid", 4));
}

static void files_pass_both_ways_through_the_exchange(void **state)
{
    struct fixture *fixture = *state;
    run(fixture, "cd " GUEST_EXCHANGE "; cat in; printf back >out; printf log >&2; exit 7",
        lay_file);
    assert_int_equal(fixture->end.status, 7);
    assert_string_equal(fixture->end.out->str, "laid");
    assert_string_equal(fixture->end.err->str, "log");
    assert_int_equal(fixture->handles.http_listener, -1);
    AUTO_FD int fd = open_beneath(fixture->handles.exchange, "out", O_RDONLY, 0);
    g_autoptr(GString) text = fd_read_all(fd, KIB, NULL);
    assert_string_equal(text->str, "back");
}

static void stop(const struct sandbox_handles *handles G_GNUC_UNUSED, void *context)
{
    sandbox_stop(((struct fixture *)context)->sandbox);
}

static void stopped_while_held_it_never_runs(void **state)
{
    struct fixture *fixture = *state;
    run(fixture, "echo ran", stop);
    assert_int_equal(fixture->end.reason, SANDBOX_STOPPED);
    assert_string_equal(fixture->end.out->str, "");
}

static void discard(const struct sandbox_handles *handles G_GNUC_UNUSED, void *context)
{
    sandbox_free(g_steal_pointer(&((struct fixture *)context)->sandbox));
}

static void freed_in_a_callback_it_calls_no_more(void **state)
{
    struct fixture *fixture = *state;
    run(fixture, "sleep 100", discard);
    assert_int_equal(fixture->ends, 0);
}

static void pause_clock(const struct sandbox_handles *handles G_GNUC_UNUSED, void *context)
{
    sandbox_pause_clock(((struct fixture *)context)->sandbox, true);
}

static void resume_clock(int stream G_GNUC_UNUSED, const char *bytes G_GNUC_UNUSED,
                         size_t length G_GNUC_UNUSED, void *context)
{
    sandbox_pause_clock(((struct fixture *)context)->sandbox, false);
}

static void the_time_limit_waits_while_the_clock_is_paused(void **state)
{
    struct fixture *fixture = *state;
    char *argv[] = {(char *)"sh", (char *)"-c", (char *)"sleep 0.1", NULL};
    struct sandbox_request request = {HASTY, argv, .hold = true, .ready = pause_clock,
                                      .output = resume_clock};
    run_request(fixture, request);
    assert_int_equal(fixture->end.reason, SANDBOX_EXITED);
    argv[2] = (char *)"sleep 0.1; echo resume; sleep 60";
    run_request(fixture, request);
    assert_int_equal(fixture->end.reason, SANDBOX_TIME);
}

static void a_signal_is_told_from_an_exit(void **state)
{
    struct fixture *fixture = *state;
    run(fixture, "kill -KILL $$", NULL);
    assert_int_equal(fixture->end.reason, SANDBOX_SIGNALLED);
    assert_int_equal(fixture->end.status, 9);
}

static void what_cannot_start_is_a_failure(void **state)
{
    struct fixture *fixture = *state;
    char *argv[] = {(char *)"absent", NULL};
    run_request(fixture, (struct sandbox_request){.argv = argv});
    assert_int_equal(fixture->end.reason, SANDBOX_FAILED);
    assert_string_equal(fixture->end.description, "cannot start absent: No such file or directory");
    run_request(fixture, (struct sandbox_request){.profile = HASTY + 1, .argv = argv});
    assert_string_equal(fixture->end.description, "no such sandbox was declared");
    assert_int_equal(fixture->ends, 1);
}

static void a_sandbox_is_lost_with_its_launcher(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(shutdown(launcher_fd(fixture->launcher), SHUT_RDWR), 0);
    run(fixture, ":", NULL);
    assert_int_equal(fixture->ends, 1);
    assert_int_equal(fixture->end.reason, SANDBOX_FAILED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(changes_are_listed_and_can_be_made_again),
        TEST(a_closed_folder_is_still_read),
        TEST(a_huge_sparse_file_is_listed_without_contents),
        TEST(a_tree_too_deep_is_the_programs_fault),
        TEST(a_change_never_leaves_the_workspace),
        TEST(files_pass_both_ways_through_the_exchange),
        TEST(stopped_while_held_it_never_runs),
        TEST(freed_in_a_callback_it_calls_no_more),
        TEST(the_time_limit_waits_while_the_clock_is_paused),
        TEST(a_signal_is_told_from_an_exit),
        TEST(what_cannot_start_is_a_failure),
        TEST(a_sandbox_is_lost_with_its_launcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
