#include "sandbox/runtimes.h"

#include "sandbox/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* The parts of an installation that run it. Anything else in its folder is left out. */
static const char *const parts[] = {
    "bin",
    "sbin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "share",
    "etc",
    "ssl",
    "pyvenv.cfg",
    "conda-meta",
    "condabin",
    "envs",
    "*-conda*-linux-gnu",
    "compiler_compat",
    "shims",
    "versions",
    "version",
    "plugins",
    "pyenv.d",
    "BUILD",
    NULL,
};

/* Where package managers keep their settings, with registry passwords among them. */
static const char *const settings[] = {
    "pip.conf",
    "etc/pip.conf",
    "etc/npmrc",
    "lib/node_modules/npm/npmrc",
    ".npmrc",
    ".condarc",
    "condarc",
    "condarc.d",
    ".mambarc",
    "conda-meta/state",
    "etc/conda/activate.d",
    NULL,
};

/* Programs that are worth showing from a folder like ~/.local/bin, whose others are the user's. */
static const char *const interpreters[] = {
    "python", "python[23]", "python3.[0-9]", "python3.[0-9][0-9]", "uv", "uvx", "node", "npm",
    "npx",    "bun",        "deno",          "micromamba",         NULL,
};

static bool has_python(const char *prefix)
{
    g_autofree char *path = g_build_filename(prefix, "lib", NULL);
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, path);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *library = g_build_filename(path, entry->d_name, NULL);
        if (g_str_has_prefix(entry->d_name, "py") && path_has(library, "os.py"))
            return true;
    }
    return false;
}

static bool is_installation(const char *folder)
{
    return path_has(folder, "pyvenv.cfg") || path_has(folder, "conda-meta") ||
           (path_has(folder, "shims") && path_has(folder, "versions")) ||
           (path_has(folder, "bin/node") && path_has(folder, "lib/node_modules")) ||
           (path_has(folder, "bin") && has_python(folder));
}

/* A venv holds only packages; its interpreter is where `home` in its pyvenv.cfg says. */
static void expose_base(struct view *view, const char *venv)
{
    g_autofree char *file = g_build_filename(venv, "pyvenv.cfg", NULL);
    g_autofree char *text = read_setting(AT_FDCWD, file);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    FOR_EACH_STRING (line, lines) {
        g_auto(GStrv) pair = g_strsplit(*line, "=", 2);
        if (pair[0] && pair[1] && strcmp(g_strstrip(pair[0]), "home") == 0 &&
            *g_strstrip(pair[1]) == '/')
            runtimes_expose_owner(view, pair[1]);
    }
    g_autofree char *python = g_build_filename(venv, "bin", "python", NULL);
    if (*text)
        runtimes_expose_owner(view, python);
}

/* pyenv, conda and uv keep further installations in one folder. */
static void hide_members_settings(struct view *view, const char *path)
{
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, path);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *member = g_build_filename(path, entry->d_name, NULL);
        if (entry->d_type == DT_DIR)
            view_hide(view, member, settings);
        else if (entry->d_type == DT_LNK)
            runtimes_expose_owner(view, member);
    }
}

/* One overlay with whiteouts is cheaper than a mount for each part, but would also hide the way to
 * anything else that is to be seen inside the folder. */
static bool holds_other_things(const struct view *view, const char *prefix)
{
    bool holds = path_within(view->survey->workspace, prefix);
    FOR_EACH (const char *, mount, view->survey->mounts)
        holds = holds || path_within(mount, prefix);
    return holds;
}

static void expose_parts(struct view *view, const char *prefix)
{
    /* These also hold the user's own data, in share/ and bin/. */
    bool personal = path_holds_home(prefix) || g_str_has_suffix(prefix, "/.local");
    bool one_by_one = personal || holds_other_things(view, prefix);
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, prefix);
    if (!one_by_one)
        view_expose(view, prefix, EXPOSE_PLAIN);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *path = g_build_filename(prefix, entry->d_name, NULL);
        bool wanted =
            personal ? strcmp(entry->d_name, "lib") == 0 : name_matches(entry->d_name, parts);
        if (one_by_one && wanted)
            view_expose(view, path, entry->d_type == DT_LNK ? EXPOSE_LINK : EXPOSE_PLAIN);
        else if (!one_by_one && !wanted)
            g_hash_table_add(view->hidden, g_steal_pointer(&path));
    }
}

static void expose_installation(struct view *view, const char *prefix)
{
    if (!g_hash_table_add(view->installations, g_strdup(prefix)))
        return;
    if (!view_covers(view, prefix)) {
        expose_parts(view, prefix);
        view_hide(view, prefix, settings);
        FOR_EACH_STRING (name, ((const char *const[]){"versions", "envs", NULL})) {
            g_autofree char *members = g_build_filename(prefix, *name, NULL);
            hide_members_settings(view, members);
        }
    }
    expose_base(view, prefix);
}

/* The nearest installation that has the real `path` among its parts. */
static char *owner_of(const char *path)
{
    g_autofree char *prefix = g_strdup(path);
    if (is_installation(prefix))
        return g_steal_pointer(&prefix);
    for (char *slash = NULL; (slash = strrchr(prefix, '/')) && slash != prefix;) {
        *slash = '\0';
        if (name_matches(slash + 1, parts) && is_installation(prefix))
            return g_steal_pointer(&prefix);
    }
    return NULL;
}

bool runtimes_expose_owner(struct view *view, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return false;
    if (path_within(real, "/usr") && !path_within(real, view->survey->workspace)) {
        view_expose_links(view, path);
        return true;
    }
    g_autofree char *prefix = owner_of(real);
    if (!prefix || survey_hides(view->survey, prefix))
        return false;
    view_expose_links(view, path);
    expose_installation(view, prefix);
    g_autofree char *programs = g_build_filename(prefix, "bin", NULL);
    if (!view_covers(view, real) && path_within(real, programs) &&
        g_file_test(real, G_FILE_TEST_IS_REGULAR) && access(real, X_OK) == 0)
        view_expose(view, real, EXPOSE_PLAIN);
    return true;
}

static void expose_interpreters(struct view *view, const char *path)
{
    g_autoptr(DIR) folder = opendir(path);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        if (!name_matches(entry->d_name, interpreters))
            continue;
        g_autofree char *program = g_build_filename(path, entry->d_name, NULL);
        g_autofree char *real = realpath(program, NULL);
        if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR) || access(real, X_OK) < 0 ||
            survey_hides(view->survey, real))
            continue;
        view_expose_links(view, program);
        if (!runtimes_expose_owner(view, program))
            view_expose(view, real, EXPOSE_PLAIN);
    }
}

static bool holds_exposed(const struct view *view, const char *folder)
{
    g_autoptr(GPtrArray) exposed = string_set_sorted(view->exposed);
    FOR_EACH (const char *, path, exposed)
        if (path_within(path, folder))
            return true;
    return false;
}

static void expose_search_path(struct view *view, char **search)
{
    g_autoptr(GString) value = g_string_new(GUEST_BIN);
    FOR_EACH_STRING (folder, search) {
        g_autofree char *real = realpath(*folder, NULL);
        if (!real)
            continue;
        runtimes_expose_owner(view, *folder);
        /* The system's large folders link only into themselves, and a workspace's must lead
         * nowhere. */
        if (strcmp(real, "/usr/local/bin") == 0 || !view_covers(view, real))
            expose_interpreters(view, *folder);
        if (view_covers(view, real) || holds_exposed(view, real)) {
            view_expose_links(view, *folder);
            g_string_append_printf(value, ":%s", *folder);
        }
    }
    view_set(view, "PATH", value->str);
}

static bool on_path(char **search, const char *name)
{
    FOR_EACH_STRING (folder, search)
        if (path_has(*folder, name))
            return true;
    return false;
}

/* Exposes a folder that a tool would look for under the real home folder. */
static char *expose_store(struct view *view, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real || path_holds_home(real)) {
        free(real);
        return NULL;
    }
    view_expose_links(view, path);
    view_expose(view, real, EXPOSE_PLAIN);
    return real;
}

static void expose_uv(struct view *view)
{
    /* Its cache and the network are out of reach, so `uv run` has to take what is installed. */
    view_set(view, "UV_PYTHON_DOWNLOADS", "never");
    if (path_has(view->survey->workspace, ".venv") &&
        path_has(view->survey->workspace, "pyproject.toml"))
        view_set(view, "UV_NO_SYNC", "1");

    const char *chosen = g_getenv("UV_PYTHON_INSTALL_DIR");
    g_autofree char *path = chosen ? g_canonicalize_filename(chosen, NULL)
                                   : g_build_filename(g_get_user_data_dir(), "uv", "python", NULL);
    g_autofree char *real = expose_store(view, path);
    if (real) {
        hide_members_settings(view, real);
        view_set(view, "UV_PYTHON_INSTALL_DIR", path);
    }
}

/* What `pip install --user` installed. */
static void expose_user_packages(struct view *view)
{
    g_autofree char *base = g_build_filename(g_get_home_dir(), ".local", NULL);
    g_autofree char *libraries = g_build_filename(base, "lib", NULL);
    g_autoptr(DIR) folder = opendir(libraries);
    bool any = false;
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *path = g_build_filename(libraries, entry->d_name, "site-packages", NULL);
        g_autofree char *real =
            g_str_has_prefix(entry->d_name, "python") ? expose_store(view, path) : NULL;
        any = any || real;
    }
    if (any)
        view_set(view, "PYTHONUSERBASE", base);
}

/* pyenv and uv look for the nearest .python-version, also above the workspace. */
static void expose_python_version(struct view *view)
{
    g_autofree char *folder = g_strdup(view->survey->workspace);
    for (char *slash = NULL; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *path = g_build_filename(folder, ".python-version", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            view_expose(view, path, EXPOSE_PLAIN);
            return;
        }
    }
}

void runtimes_expose(struct view *view, char **search)
{
    expose_search_path(view, search);
    FOR_EACH (const char *, environment, view->survey->environments)
        expose_installation(view, environment);
    g_autofree char *linked_venv = g_build_filename(view->survey->workspace, ".venv", NULL);
    runtimes_expose_owner(view, linked_venv);
    FOR_EACH_STRING (name,
                     ((const char *const[]){"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", NULL})) {
        const char *value = g_getenv(*name);
        if (value && *value == '/' && runtimes_expose_owner(view, value))
            view_set(view, *name, value);
    }
    if (g_getenv("PYENV_VERSION"))
        view_set(view, "PYENV_VERSION", g_getenv("PYENV_VERSION"));
    if (on_path(search, "uv"))
        expose_uv(view);
    expose_user_packages(view);
    expose_python_version(view);
}

char **runtimes_search_path(const char *workspace)
{
    g_autofree char *joined =
        g_strjoin(":", g_getenv("PATH") ? g_getenv("PATH") : "", SYSTEM_PATH, NULL);
    g_auto(GStrv) given = g_strsplit(joined, ":", -1);
    g_autoptr(GHashTable) seen = string_set_new();
    g_autoptr(GStrvBuilder) search = g_strv_builder_new();
    FOR_EACH_STRING (entry, given) {
        g_autofree char *folder = g_canonicalize_filename(*entry, workspace);
        if (**entry && g_hash_table_add(seen, g_strdup(folder)))
            g_strv_builder_add(search, folder);
    }
    return g_strv_builder_end(search);
}
