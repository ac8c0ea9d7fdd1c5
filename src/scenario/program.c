#include "scenario/program.h"

#include "scenario/fields.h"

#include <string.h>
#include <unistd.h>

static char **split_words(const struct node *command, GError **error)
{
    static const char *const operators[] = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1", NULL};
    if (!field_text(command, "a command", error))
        return NULL;
    if (command->from_case) {
        fail_at(error, command->place,
                "a case's value could fall into several words here; write the command as a list");
        return NULL;
    }
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command->text, NULL, &words, NULL)) {
        fail_at(error, command->place,
                "this command is empty, or its quotes do not close; write it as a list of words");
        return NULL;
    }
    for (char **word = words; *word; word++) {
        if (!g_strv_contains(operators, *word))
            continue;
        fail_at(error, command->place,
                "no shell runs this command, so \"%s\" would be a plain word; write "
                "[sh, -c, \"...\"], or a list of words",
                *word);
        return NULL;
    }
    return g_steal_pointer(&words);
}

static char **read_words(const struct node *command, GError **error)
{
    if (command->kind != NODE_LIST)
        return split_words(command, error);
    g_auto(GStrv) words = g_new0(char *, command->items->len + 1);
    FOR_EACH (const struct node *, word, command->items) {
        words[word_index] = g_strdup(field_text(word, "a word of a command", error));
        if (!words[word_index])
            return NULL;
    }
    if (words[0] && *words[0])
        return g_steal_pointer(&words);
    fail_at(error, command->place, "this command is empty; name a program");
    return NULL;
}

static bool is_interpreter(const char *word)
{
    static const char *const interpreters[] = {
        "python", "pypy", "node", "nodejs", "deno", "bun", "tsx", "ts-node", "sh",    "bash",
        "dash",   "zsh",  "ruby", "perl",   "php",  "lua", "uv",  "Rscript", "julia", NULL};
    g_autofree char *name = g_path_get_basename(word);
    name[strcspn(name, "0123456789")] = '\0';
    return g_strv_contains(interpreters, name);
}

/* The word that would name the script, or NULL if the code is in the command itself. */
static char **script_word(char **argv)
{
    static const char *const inline_code[] = {"-c", "-m", "-p", "--eval", "--print", NULL};
    if (!is_interpreter(argv[0]))
        return strchr(argv[0], '/') ? argv : NULL;
    for (char **word = argv + 1; *word; word++) {
        if (g_strv_contains(inline_code, *word))
            return NULL;
        if (**word != '-' && !g_str_equal(*word, "run") && !is_interpreter(*word))
            return word;
    }
    return NULL;
}

/* Makes a word absolute if it names a file from `source`'s folder. */
static bool anchor_word(char **word, const struct source *source)
{
    g_autofree char *path = source_resolve(source, *word);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_free(*word);
    *word = g_steal_pointer(&path);
    return true;
}

bool program_read(struct program *program, const struct node *command, GError **error)
{
    const struct source *source = command->place.source;
    program->folder = g_strdup(source->folder);
    program->argv = read_words(command, error);
    if (!program->argv)
        return false;
    char **word = script_word(program->argv);
    if (word != program->argv && strchr(program->argv[0], '/'))
        anchor_word(program->argv, source);
    /* /usr/bin/test is the machine's, not the scenario's. */
    bool installed =
        word == program->argv && **word == '/' && !path_is_beneath(*word, source->folder);
    if (!word || installed || !anchor_word(word, source))
        return true;
    program->script = g_strdup(*word);
    return word != program->argv || access(*word, X_OK) == 0 ||
           fail_at(error, command->place,
                   "%s is not executable; run chmod +x on it, or name its interpreter first",
                   *word);
}

void program_clear(struct program *program)
{
    g_strfreev(program->argv);
    g_free(program->folder);
    g_free(program->script);
    *program = (struct program){0};
}

bool program_check_present(const struct program *program, const struct node *command,
                           GError **error)
{
    char **word = script_word(program->argv);
    if (program->script || !word || (**word == '/' && g_file_test(*word, G_FILE_TEST_EXISTS)))
        return true;
    bool names_file =
        word == program->argv ||
        g_regex_match_simple("^[\\w./-]+\\.(py|[cm]?[jt]s|sh|rb|pl|php|lua)$|^\\./", *word, 0, 0);
    return !names_file ||
           fail_at(error, command->place, "there is no file \"%s\"; paths start at the folder %s",
                   *word, program->folder);
}
