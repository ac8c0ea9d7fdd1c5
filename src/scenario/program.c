#include "scenario/program.h"

#include "base/invocation.h"
#include "scenario/fields.h"

#include <string.h>
#include <unistd.h>

/* What a shell would act on and mere splitting does not, or NULL. */
static const char *find_shell_syntax(const char *text)
{
    int quote = 0;
    for (const char *at = text + strspn(text, " \t\n"); *at; at++) {
        if (quote != '\'' && *at == '\\' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : (unsigned char)*at;
        else if (!quote && *at == '\n' && at[strspn(at, " \t\n")])
            return "a line break would not start another one";
        else if (quote != '\'' &&
                 (*at == '`' ||
                  (*at == '$' && at[1] && (g_ascii_isalpha(at[1]) || strchr("_{(?", at[1])))))
            return "nothing after \"$\" or \"`\" would be filled in";
    }
    return NULL;
}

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
    const char *syntax = find_shell_syntax(command->text);
    if (syntax) {
        fail_at(error, command->place,
                "no shell runs this command, so %s; write [sh, -c, \"...\"], or a list of words",
                syntax);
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

char **program_script_word(const struct program *program)
{
    char **word = program->argv + invocation_program(program->argv, program->folder);
    if (invocation_is_interpreter(*word)) {
        size_t operand = invocation_operand(word, program->folder);
        return operand ? word + operand : NULL;
    }
    bool names_file =
        strchr(*word, '/') || (word != program->argv && invocation_names_script(*word));
    return names_file && !invocation_is_wrapper(*word) ? word : NULL;
}

bool program_needs_file(const struct program *program, char *const *script)
{
    const char *runner = program->argv[invocation_program(program->argv, program->folder)];
    return runner == *script || invocation_names_script(*script) ||
           g_str_has_prefix(*script, "./") || invocation_is_shell(runner) ||
           strstr(runner, "python");
}

bool program_is_installed(const char *path)
{
    g_autofree char *folder = g_strdup(path);
    char *slash = strrchr(folder, '/');
    *slash = '\0';
    g_autofree char *venv = g_build_filename(folder, "..", "pyvenv.cfg", NULL);
    g_autofree char *conda = g_build_filename(folder, "..", "conda-meta", NULL);
    return strstr(path, "/node_modules/") ||
           (g_str_has_suffix(folder, "/bin") &&
            (g_file_test(venv, G_FILE_TEST_EXISTS) || g_file_test(conda, G_FILE_TEST_EXISTS)));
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

bool program_read_words(struct program *program, const struct node *command, GError **error)
{
    program->folder = g_strdup(command->place.source->folder);
    program->argv = read_words(command, error);
    return program->argv != NULL;
}

bool program_check_executable(const struct program *program, const struct node *command,
                              GError **error)
{
    return g_strcmp0(program->script, program->argv[0]) != 0 ||
           access(program->script, X_OK) == 0 ||
           fail_at(error, command->place,
                   "%s is not executable; run chmod +x on it, or name its interpreter first",
                   program->script);
}

bool program_read(struct program *program, const struct node *command, GError **error)
{
    const struct source *source = command->place.source;
    if (!program_read_words(program, command, error))
        return false;
    char **word = program_script_word(program);
    if (word != program->argv && strchr(program->argv[0], '/'))
        anchor_word(program->argv, source);
    /* /usr/bin/test is the machine's, not the scenario's. */
    bool installed = word == program->argv + invocation_program(program->argv, program->folder) &&
                     **word == '/' && !path_is_beneath(*word, source->folder);
    if (!word || installed || !anchor_word(word, source))
        return true;
    program->script = g_strdup(*word);
    return program_check_executable(program, command, error);
}

void program_clear(struct program *program)
{
    g_strfreev(program->argv);
    g_free(program->folder);
    g_free(program->script);
    g_strfreev(program->trusted);
    g_strfreev(program->from_agent);
    *program = (struct program){0};
}

bool program_check_present(const struct program *program, const struct node *command,
                           GError **error)
{
    char **word = program_script_word(program);
    if (program->script || !word || (**word == '/' && g_file_test(*word, G_FILE_TEST_EXISTS)))
        return true;
    return !program_needs_file(program, word) ||
           fail_at(error, command->place, "there is no file \"%s\"; paths start at the folder %s",
                   *word, program->folder);
}
