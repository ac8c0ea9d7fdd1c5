#include "base/invocation.h"

#include <string.h>

bool invocation_names_script(const char *word)
{
    const char *ending = strrchr(word, '.');
    static const char *const endings[] = {".py", ".js",   ".cjs", ".mjs", ".ts",  ".cts", ".mts",
                                          ".sh", ".bash", ".rb",  ".pl",  ".php", ".lua", NULL};
    return ending && ending != word && g_strv_contains(endings, ending) &&
           !strpbrk(word, " \t\n*?[{$=:\\^");
}

/* Whatever its folder and version. */
static bool is_among(const char *program, const char *const *names)
{
    g_autofree char *name = g_path_get_basename(program);
    name[strcspn(name, "0123456789")] = '\0';
    return g_strv_contains(names, name) && !invocation_names_script(program);
}

bool invocation_is_shell(const char *program)
{
    return is_among(program, (const char *const[]){"sh", "bash", "dash", "zsh", NULL});
}

bool invocation_is_interpreter(const char *program)
{
    static const char *const others[] = {"python", "pypy",    "node",    "nodejs", "deno", "bun",
                                         "tsx",    "ts-node", "ruby",    "perl",   "php",  "lua",
                                         "julia",  "java",    "Rscript", NULL};
    return invocation_is_shell(program) || is_among(program, others);
}

bool invocation_is_wrapper(const char *program)
{
    static const char *const wrappers[] = {"env",    "uv",    "npx",  "timeout", "nice",
                                           "stdbuf", "nohup", "time", "poetry",  NULL};
    return is_among(program, wrappers);
}

/* After such an option, the program is in the argument itself or is found by name. */
static bool ends_search(const char *program, const char *option)
{
    if (*option != '-')
        return false;
    if (invocation_is_shell(program))
        return option[1] != '-' && strchr(option, 'c');
    if (invocation_is_wrapper(program))
        return g_str_equal(option, "-c") || g_str_equal(option, "-m");
    return g_regex_match_simple("^-([a-zA-Z]?[cm]|[lnp]?e|p|-eval|-print)$", option, 0, 0);
}

/* No table knows which options take a value, so a word that names nothing is taken for one. */
static bool is_option_value(char *const *word, bool wrapper, const char *folder)
{
    const char *option = word[-1];
    bool is_last_after_flag = !word[1] && !g_str_has_prefix(option, "--");
    if (*option != '-' || is_last_after_flag || strchr(*word, '/') ||
        invocation_names_script(*word))
        return false;
    g_autofree char *file = g_canonicalize_filename(*word, folder);
    g_autofree char *program = wrapper ? g_find_program_in_path(*word) : NULL;
    return !program && !g_file_test(file, G_FILE_TEST_IS_REGULAR);
}

size_t invocation_operand(char *const *words, const char *folder)
{
    bool wrapper = invocation_is_wrapper(words[0]);
    if (!wrapper && !invocation_is_interpreter(words[0]))
        return 0;
    for (size_t at = 1; words[at] && !ends_search(words[0], words[at]); at++) {
        const char *word = words[at];
        bool is_setting = wrapper && (strchr(word, '=') || g_ascii_isdigit(*word));
        if (*word != '-' && !g_str_equal(word, "run") && !is_setting &&
            !is_option_value(words + at, wrapper, folder))
            return at;
    }
    return 0;
}

size_t invocation_program(char *const *words, const char *folder)
{
    size_t at = 0;
    for (size_t step = 1; step > 0 && invocation_is_wrapper(words[at]); at += step)
        step = invocation_operand(words + at, folder);
    return at;
}
