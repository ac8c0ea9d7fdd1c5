#include "sandbox/command.h"

#include "sandbox/paths.h"
#include "sandbox/runtimes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The kernel's bounds on a "#!" line, and on one such script running another. */
#define SHEBANG_BYTES 256
#define SHEBANG_DEPTH 4

/* Their first operand is a script. */
static const char *const interpreters[] = {
    "python", "python[0-9]*", "pypy*", "node", "nodejs", "tsx", "ts-node", "bun",     "deno", "sh",
    "bash",   "dash",         "zsh",   "ruby", "perl",   "php", "lua",     "Rscript", "java", NULL,
};

/* They run another command, or a script. */
static const char *const wrappers[] = {"env", "uv", "npx", "timeout", "nice", "stdbuf", NULL};

/* After these, the program is in the argument itself or is found by name. */
static const char *const inline_options[] = {"-c", "-[a-z]c", "-[a-z][a-z]c", "-m", "--eval", NULL};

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

static void expose_shebang(struct view *view, const char *real, char **search, int depth)
{
    char line[SHEBANG_BYTES] = {0};
    AUTO_FD int fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (depth == SHEBANG_DEPTH || fd < 0 || read(fd, line, sizeof line - 1) < 2 ||
        !g_str_has_prefix(line, "#!"))
        return;
    line[strcspn(line, "\n")] = '\0';
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(line + 2, NULL, &words, NULL))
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

static void expose_operand(struct view *view, char *const *words, bool wrapper, char **search,
                           int depth)
{
    bool shell = g_str_has_suffix(words[0], "sh");
    for (char *const *word = words + 1; *word; word++) {
        if (name_matches(*word, inline_options) || (!shell && strcmp(*word, "-e") == 0))
            return;
        if (**word == '-' || strcmp(*word, "run") == 0)
            continue;
        g_autofree char *program = wrapper ? find_program(view, *word, search) : NULL;
        if (program && access(program, X_OK) == 0) {
            expose_words(view, word, search, depth);
            return;
        }
        g_autofree char *script = **word == '/'
                                      ? g_strdup(*word)
                                      : g_build_filename(view->survey->workspace, *word, NULL);
        bool option_value = *word[-1] == '-' && !strchr(*word, '/');
        if (expose_runnable(view, script, search, depth) || !(wrapper || option_value))
            return;
    }
}

static void expose_words(struct view *view, char *const *words, char **search, int depth)
{
    g_autofree char *program = find_program(view, words[0], search);
    if (!program || !expose_runnable(view, program, search, depth))
        return;
    const char *name = strrchr(program, '/') + 1;
    bool wrapper = name_matches(name, wrappers);
    if (wrapper || name_matches(name, interpreters))
        expose_operand(view, words, wrapper, search, depth);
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
        return fail_input(error, "%s: program not found %s", name,
                          strchr(name, '/') ? "(a relative path starts at the workspace)"
                                            : "on PATH");
    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR) || access(real, X_OK) < 0)
        return fail_input(error, "%s: not executable; use chmod +x, or name its interpreter first",
                          name);
    if (!path_within(real, "/usr") && survey_hides(view->survey, real))
        return fail_input(error, "%s: it is hidden from the agent; list it in agent.show", name);
    expose_words(view, command, search, 0);
    return true;
}
