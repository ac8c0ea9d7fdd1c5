#include "scenario/check_files.h"

#include "base/invocation.h"
#include "scenario/fields.h"
#include "scenario/program.h"

#include <string.h>

/* What parts the names of files from the code around them. */
#define SEPARATORS " \t\n\"'`;|&<>(),="

struct sorting {
    const struct node *command, *scenario;
    const char *workspace;
    GPtrArray *trusted, *from_agent; /* absolute paths */
};

static bool covers(const GPtrArray *paths, const char *path)
{
    FOR_EACH (const char *, listed, paths)
        if (g_str_equal(listed, path) || path_is_beneath(path, listed))
            return true;
    return false;
}

/* Whether the `key` of one of the scenario's `part` names `path`. */
static bool is_named(const struct sorting *sorting, const char *part, const char *key,
                     const char *path)
{
    g_autoptr(GPtrArray) entries = node_one_or_many(node_get(sorting->scenario, part));
    FOR_EACH (const struct node *, entry, entries) {
        const struct node *name = node_get(entry, key);
        g_autofree char *named = node_is(name, NODE_SCALAR)
                                     ? g_canonicalize_filename(name->text, sorting->workspace)
                                     : NULL;
        if (g_strcmp0(named, path) == 0)
            return true;
    }
    return false;
}

/* A `file` check says nothing of a script that is there already: it may be guarding it. */
static bool claim_for_agent(const struct sorting *sorting, const char *path, bool is_run)
{
    if (g_ptr_array_find_with_equal_func(sorting->from_agent, path, g_str_equal, NULL))
        return true;
    if (covers(sorting->trusted, path))
        return false;
    bool is_ready_script = is_run && g_file_test(path, G_FILE_TEST_EXISTS);
    if (!is_named(sorting, "reference", "write", path) &&
        (is_ready_script ||
         !(is_named(sorting, "goals", "file", path) || is_named(sorting, "rules", "file", path))))
        return covers(sorting->from_agent, path);
    g_ptr_array_add(sorting->from_agent, g_strdup(path));
    return true;
}

static bool fail_unclear(const struct sorting *sorting, const char *name, GError **error)
{
    return fail_at(error, sorting->command->place,
                   "the agent could change \"%s\", which this command names; add \"trusted: [%s]\" "
                   "to the check if it must be as you wrote it, or \"from_agent: [%s]\" if the "
                   "agent's version is meant",
                   name, name, name);
}

static bool fail_missing(const struct sorting *sorting, const char *name, GError **error)
{
    return fail_at(error, sorting->command->place,
                   "there is no file \"%s\"; mend the path, which starts at the folder %s, or add "
                   "\"from_agent: [%s]\" to the check if the agent makes it",
                   name, sorting->command->place.source->folder, name);
}

/* A name that is part of a longer word, and so can only be a path from the workspace. */
static bool sort_mention(const struct sorting *sorting, const char *mention, bool must_exist,
                         GError **error)
{
    g_autofree char *stem = g_strndup(mention, strcspn(mention, "*?[:"));
    char next = mention[strlen(stem)];
    g_autofree char *name = next && next != ':' ? g_path_get_dirname(stem) : g_strdup(stem);
    g_autofree char *path = g_canonicalize_filename(name, sorting->workspace);
    if (!path_is_beneath(path, sorting->workspace) || claim_for_agent(sorting, path, false) ||
        covers(sorting->trusted, path) || program_is_installed(path))
        return true;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_unclear(sorting, name, error);
    return !must_exist || !invocation_names_script(name) || fail_missing(sorting, name, error);
}

static bool sort_mentions(const struct sorting *sorting, const char *word, bool is_shell_code,
                          GError **error)
{
    g_auto(GStrv) mentions = g_strsplit_set(word, SEPARATORS, -1);
    bool moves = g_strv_contains((const char *const *)mentions, "cd");
    for (char **mention = mentions; *mention; mention++) {
        /* In a shell, `test` is the program even beside a folder of that name. */
        g_autofree char *program =
            is_shell_code && !strchr(*mention, '/') ? g_find_program_in_path(*mention) : NULL;
        if (!program && !sort_mention(sorting, *mention, is_shell_code && !moves, error))
            return false;
    }
    return true;
}

enum role {
    ROLE_DATA,
    ROLE_SHELL_CODE,
    ROLE_SCRIPT,
};

static bool sort_word(const struct sorting *sorting, char **word, enum role role, GError **error)
{
    g_autofree char *inside = g_canonicalize_filename(*word, sorting->workspace);
    g_autofree char *beside = source_resolve(sorting->command->place.source, *word);
    const char *path = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : inside;
    bool is_machines = **word == '/' && !path_is_beneath(path, sorting->workspace) &&
                       !path_is_beneath(path, sorting->command->place.source->folder);
    if (g_str_equal(inside, sorting->workspace) ||
        claim_for_agent(sorting, inside, role == ROLE_SCRIPT))
        return true;
    if (role == ROLE_SHELL_CODE || !g_file_test(path, G_FILE_TEST_EXISTS))
        return role == ROLE_SCRIPT || (invocation_names_script(*word) && !is_machines)
                   ? fail_missing(sorting, *word, error)
                   : sort_mentions(sorting, *word, role == ROLE_SHELL_CODE, error);
    bool installed = program_is_installed(path);
    if (role == ROLE_SCRIPT && !installed && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(sorting->trusted, g_strdup(path));
    if (!installed && !covers(sorting->trusted, path))
        return is_machines || fail_unclear(sorting, *word, error);
    if (role == ROLE_SCRIPT || !g_str_equal(path, inside)) {
        g_free(*word);
        *word = g_strdup(path);
    }
    return true;
}

static bool is_test_file(const char *program, const char *word)
{
    g_autofree char *runner = g_path_get_basename(program);
    return invocation_names_script(word) &&
           (invocation_is_interpreter(program) ||
            g_strv_contains((const char *const[]){"pytest", "jest", "vitest", "mocha", NULL},
                            runner)) &&
           g_regex_match_simple("(^|/)test_[^/]*$|[._](test|spec)\\.\\w+$", word, 0, 0);
}

/* `python3 -m unittest tests.test_a` names tests/test_a.py. */
static bool sort_modules(const struct sorting *sorting, char *const *runner, GError **error)
{
    bool names_modules = false;
    for (char *const *word = runner; *word && strstr(*runner, "python"); word++) {
        g_autofree char *stem = g_strdelimit(g_strdup(*word), ".", '/');
        g_autofree char *file = g_strconcat(stem, ".py", NULL);
        if (names_modules && (!sort_mention(sorting, file, false, error) ||
                              !sort_mention(sorting, stem, false, error)))
            return false;
        names_modules |= g_str_equal(*word, "-m");
    }
    return true;
}

static bool sort_words(const struct sorting *sorting, struct program *program, GError **error)
{
    char **argv = program->argv;
    char **runner = argv + invocation_program(argv, program->folder);
    char **script = program_script_word(program);
    if (script && !program_needs_file(program, script) && script != argv) {
        g_autofree char *path = source_resolve(sorting->command->place.source, *script);
        script = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? script : NULL;
    }
    for (char **word = argv; *word; word++) {
        enum role role = ROLE_DATA;
        if (word == script || (!script && word > runner && is_test_file(*runner, *word)) ||
            (script && word > script && is_test_file(*runner, *script) &&
             is_test_file(*runner, *word)))
            role = ROLE_SCRIPT;
        else if (!script && word > runner && invocation_is_shell(*runner) && *word[-1] == '-')
            role = ROLE_SHELL_CODE;
        bool is_on_path = (word == argv || word == runner) && !strchr(*word, '/');
        bool is_machines = word == runner && **word == '/' &&
                           !path_is_beneath(*word, program->folder) &&
                           !path_is_beneath(*word, sorting->workspace);
        if ((role == ROLE_SCRIPT || !is_on_path) && !is_machines &&
            !sort_word(sorting, word, role, error))
            return false;
    }
    if (script && **script == '/' && covers(sorting->trusted, *script))
        program->script = g_strdup(*script);
    return sort_modules(sorting, runner, error) &&
           program_check_executable(program, sorting->command, error);
}

static bool add_trusted(const struct sorting *sorting, const struct node *name, GError **error)
{
    if (!field_name(name, "a path", error))
        return false;
    g_autofree char *beside = source_resolve(name->place.source, name->text);
    g_autofree char *inside = g_canonicalize_filename(name->text, sorting->workspace);
    const char *path = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : inside;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_at(error, name->place,
                       "there is nothing at %s; paths start at the folder of this file", beside);
    if (g_str_equal(path, sorting->workspace) || path_is_beneath(sorting->workspace, path))
        return fail_at(error, name->place,
                       "this holds the whole workspace, so the check would see nothing of the "
                       "agent's; name the files or folders in it");
    if (g_ptr_array_find_with_equal_func(sorting->from_agent, path, g_str_equal, NULL))
        return fail_at(error, name->place, "this is also in \"from_agent\"; keep one");
    g_ptr_array_add(sorting->trusted, g_strdup(path));
    return true;
}

static bool read_lists(const struct sorting *sorting, const struct node *check, GError **error)
{
    g_autoptr(GPtrArray) from_agent = node_one_or_many(node_get(check, "from_agent"));
    FOR_EACH (const struct node *, name, from_agent) {
        g_autofree char *path = field_name(name, "a path", error)
                                    ? g_canonicalize_filename(name->text, sorting->workspace)
                                    : NULL;
        if (!path)
            return false;
        if (!path_is_beneath(path, sorting->workspace))
            return fail_expected(error, name, "this", "a path inside the workspace");
        g_ptr_array_add(sorting->from_agent, g_steal_pointer(&path));
    }
    g_autoptr(GPtrArray) trusted = node_one_or_many(node_get(check, "trusted"));
    FOR_EACH (const struct node *, name, trusted)
        if (!add_trusted(sorting, name, error))
            return false;
    return true;
}

static char **to_strings(GPtrArray *paths)
{
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

bool check_files_read(struct program *program, const struct node *check,
                      const struct node *scenario, const char *workspace, GError **error)
{
    const struct node *command = node_get(check, "command");
    if (!program_read_words(program, command, error))
        return false;
    const struct sorting sorting = {command, scenario, workspace, g_ptr_array_new(),
                                    g_ptr_array_new()};
    bool read = read_lists(&sorting, check, error) && sort_words(&sorting, program, error);
    program->trusted = to_strings(sorting.trusted);
    program->from_agent = to_strings(sorting.from_agent);
    return read;
}
