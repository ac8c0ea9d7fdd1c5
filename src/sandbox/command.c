#include "sandbox/command.h"

#include "base/invocation.h"
#include "sandbox/paths.h"
#include "sandbox/runtimes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The kernel's bounds on a "#!" line, and on one such script running another. */
#define SHEBANG_BYTES 256
#define SHEBANG_DEPTH 4

static char *find_program(const struct view *view, const char *name, char **search)
{
    if (strchr(name, '/'))
        return *name == '/' ? g_strdup(name)
                            : g_build_filename(view->survey->workspace, name, NULL);
    FOR_EACH_STRING (folder, search) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* A program that npm installed needs the packages beside it. */
static void expose_file(struct view *view, const char *real)
{
    const char *modules = strstr(real, "/node_modules/");
    g_autofree char *path =
        modules ? g_strndup(real, (size_t)(modules - real) + strlen("/node_modules"))
                : g_strdup(real);
    if (!view_covers(view, path))
        view_expose(view, path, EXPOSE_PLAIN);
}

static void expose_words(struct view *view, char *const *words, char **search, int depth);

/* The words of the file's "#!" line, or NULL. */
static char **read_shebang(const char *path)
{
    char line[SHEBANG_BYTES] = {0};
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, line, sizeof line - 1) < 2 || !g_str_has_prefix(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    char **words = NULL;
    g_shell_parse_argv(line + 2, NULL, &words, NULL);
    return words;
}

static void expose_shebang(struct view *view, const char *real, char **search, int depth)
{
    g_auto(GStrv) words = depth == SHEBANG_DEPTH ? NULL : read_shebang(real);
    if (words)
        expose_words(view, words, search, depth + 1);
}

/* Returns whether `path` is a file. */
static bool expose_runnable(struct view *view, const char *path, char **search, int depth)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return false;
    /* The place of the name counts too: a venv's python is a link out of the venv. */
    g_autofree char *folder = g_path_get_dirname(path);
    runtimes_expose_owner(view, folder);
    if (!runtimes_expose_owner(view, path) && !view_covers(view, real)) {
        /* A workspace may come from anyone, so its links and "#!" lines open only programs. */
        g_autofree char *named = g_canonicalize_filename(path, NULL);
        bool untrusted = depth > 0 || path_within(named, view->survey->workspace);
        if (survey_hides(view->survey, real) || (untrusted && access(real, X_OK) < 0))
            return true;
        expose_file(view, real);
    }
    view_expose_links(view, path);
    expose_shebang(view, real, search, depth);
    return true;
}

static void expose_words(struct view *view, char *const *words, char **search, int depth)
{
    g_autofree char *program = find_program(view, words[0], search);
    if (!program || !expose_runnable(view, program, search, depth))
        return;
    char *const *operand = words + invocation_operand(words, view->survey->workspace);
    if (operand == words)
        return;
    g_autofree char *inner =
        invocation_is_wrapper(*words) ? find_program(view, *operand, search) : NULL;
    g_autofree char *script = **operand == '/'
                                  ? g_strdup(*operand)
                                  : g_build_filename(view->survey->workspace, *operand, NULL);
    if (inner && access(inner, X_OK) == 0)
        expose_words(view, operand, search, depth);
    else
        expose_runnable(view, script, search, depth);
}

static bool fail_not_found(const struct view *view, const char *name, GError **error)
{
    if (strpbrk(name, " \t"))
        return fail_input(error,
                          "%s: program not found; if this is a program and its arguments, give "
                          "them as separate words, without the quotes",
                          name);
    if (strchr(name, '/'))
        return fail_input(error, "%s: program not found (a relative path starts at the workspace)",
                          name);
    if (path_has(view->survey->workspace, name))
        return fail_input(error,
                          "%s: program not found on PATH; for the file in the workspace, write "
                          "./%s, or name its interpreter first",
                          name, name);
    return fail_input(error, "%s: program not found on PATH", name);
}

static bool check_shebang(const struct view *view, const char *name, const char *real,
                          char **search, GError **error)
{
    g_auto(GStrv) words = read_shebang(real);
    if (!words)
        return true;
    /* Only env is sure to look its operand up on PATH. */
    bool looks_up = g_str_has_suffix(words[0], "/env") && words[1] && *words[1] != '-' &&
                    !strchr(words[1], '=');
    for (size_t at = 0; at <= (size_t)looks_up; at++) {
        g_autofree char *program = find_program(view, words[at], search);
        if (!program || access(program, X_OK) < 0)
            return fail_input(error,
                              "%s: its \"#!\" line names %s, which is not there; mend that line%s, "
                              "or name an interpreter first",
                              name, words[at],
                              strchr(words[at], '\r') ? " (it has a Windows line ending)" : "");
    }
    return true;
}

static bool check_script(const struct view *view, char *const *command, GError **error)
{
    static const char *const moving[] = {"-C", "--chdir*", "--cwd*", "--directory*", NULL};
    const char *workspace = view->survey->workspace;
    char *const *runner = command + invocation_program(command, workspace);
    char *const *script = runner + invocation_operand(runner, workspace);
    for (char *const *word = command; word < script; word++)
        if (name_matches(*word, moving))
            return true;
    g_autofree char *path = g_canonicalize_filename(*script, workspace);
    return script == runner || !invocation_names_script(*script) || access(path, F_OK) == 0 ||
           fail_input(error, "%s: there is no such script; a relative path starts at %s", *script,
                      workspace);
}

bool command_expose(struct view *view, char *const *command, char **search, GError **error)
{
    if (!command || !command[0])
        return true;
    const char *name = command[0];
    if (view->doors && (strcmp(name, "paddock-mcp") == 0 || strcmp(name, GUEST_MCP_PROGRAM) == 0))
        return true;
    g_autofree char *program = find_program(view, name, search);
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    if (!real)
        return fail_not_found(view, name, error);
    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR) || access(real, X_OK) < 0)
        return fail_input(error, "%s: not executable; use chmod +x, or name its interpreter first",
                          name);
    if (!path_within(real, "/usr") && survey_hides(view->survey, real))
        return fail_input(error, "%s: it is hidden from the agent; list it in agent.show", name);
    /* A check's script may be one that the agent is still to make. */
    if (!check_shebang(view, name, real, search, error) ||
        (view->doors && !check_script(view, command, error)))
        return false;
    expose_words(view, command, search, 0);
    return true;
}
