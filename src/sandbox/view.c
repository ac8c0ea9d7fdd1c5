#include "sandbox/view.h"

#include "sandbox/command.h"
#include "sandbox/paths.h"
#include "sandbox/runtimes.h"
#include "sandbox/trust.h"

#include <glob.h>
#include <stdlib.h>

/* The kernel's own bound on the links in one path. */
#define MAX_LINKS 40

/* What programs need of the system. Nothing here holds a secret or an address. */
static const char *const system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/os-release",
    "/etc/debian_version",
    "/etc/protocols",
    "/etc/services",
    "/etc/mime.types",
    "/etc/fonts",
    "/etc/java-*",
    "/etc/python3*",
    "/etc/perl",
    "/etc/R",
    "/sys/devices/system/cpu/online",
    "/sys/devices/system/cpu/possible",
    "/sys/devices/system/cpu/present",
    NULL,
};

/* Configuration that is kept under /usr. */
static const char *const system_settings[] = {
    "etc",
    "local/etc",
    "pip.conf",
    "local/pip.conf",
    "local/ssl/private",
    "lib/credstore",
    "lib/credstore.encrypted",
    NULL,
};

void view_expose(struct view *view, const char *path, enum exposure exposure)
{
    if (!g_hash_table_contains(view->exposed, path))
        g_hash_table_insert(view->exposed, g_strdup(path), GINT_TO_POINTER(exposure));
}

static void expose_links(struct view *view, const char *path, int *budget)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (strcmp(parent, path) == 0)
        return;
    expose_links(view, parent, budget);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target || --*budget < 0)
        return;
    g_autofree char *link = path_real_parent(path);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *next =
        *target == '/' ? g_strdup(target) : g_build_filename(folder, target, NULL);
    view_expose(view, link, EXPOSE_LINK);
    expose_links(view, next, budget);
}

void view_expose_links(struct view *view, const char *path)
{
    int budget = MAX_LINKS;
    expose_links(view, path, &budget);
}

void view_hide(struct view *view, const char *folder, const char *const *names)
{
    FOR_EACH_STRING (name, names)
        if (path_has(folder, *name))
            g_hash_table_add(view->hidden, g_build_filename(folder, *name, NULL));
}

const char *view_enclosing(const struct view *view, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *slash = NULL; (slash = strrchr(part, '/'));) {
        *slash = '\0';
        if (strcmp(part, view->survey->workspace) == 0)
            return view->survey->workspace;
        void *folder = NULL;
        if (g_hash_table_lookup_extended(view->exposed, part, &folder, NULL))
            return folder;
    }
    return NULL;
}

bool view_covers(const struct view *view, const char *path)
{
    return strcmp(path, view->survey->workspace) == 0 ||
           g_hash_table_contains(view->exposed, path) || view_enclosing(view, path);
}

bool view_omits(const struct view *view, const char *path)
{
    return g_hash_table_contains(view->hidden, path) ||
           g_hash_table_contains(view->survey->hidden, path);
}

void view_set(struct view *view, const char *name, const char *value)
{
    g_ptr_array_add(view->env, g_strconcat(name, "=", value, NULL));
}

static void expose_system(struct view *view)
{
    FOR_EACH_STRING (pattern, system_paths) {
        glob_t found = {0};
        glob(*pattern, 0, NULL, &found);
        FOR_EACH_STRING (path, found.gl_pathv) {
            g_autofree char *real = realpath(*path, NULL);
            view_expose_links(view, *path);
            if (real)
                view_expose(view, real, EXPOSE_SYSTEM);
        }
        globfree(&found);
    }
    view_hide(view, "/usr", system_settings);
}

struct view *view_new(const struct survey *survey, const struct sandbox_profile *profile,
                      GError **error)
{
    struct view *view = g_new(struct view, 1);
    *view = (struct view){survey,
                          profile->doors,
                          string_set_new(),
                          string_set_new(),
                          string_set_new(),
                          g_ptr_array_new_with_free_func(g_free),
                          g_strdup(profile->trusted_certificate)};
    FOR_EACH (const char *, mount, survey->mounts)
        view_expose(view, mount, EXPOSE_MOUNT);
    FOR_EACH_STRING (mount, profile->mounts)
        view_expose_links(view, *mount);
    view_expose_links(view, profile->workspace);
    expose_system(view);
    view_set(view, "HOME", GUEST_HOME);
    view_set(view, "USER", GUEST_USER);
    view_set(view, "LANG", "C.UTF-8");
    view_set(view, "TMPDIR", "/tmp");
    if (view->certificate)
        trust_set_variables(view);
    g_auto(GStrv) search = runtimes_search_path(survey->workspace);
    if (!command_expose(view, profile->command, search, error)) {
        view_free(view);
        return NULL;
    }
    runtimes_expose(view, search);
    return view;
}

void view_free(struct view *view)
{
    g_hash_table_unref(view->exposed);
    g_hash_table_unref(view->hidden);
    g_hash_table_unref(view->installations);
    g_ptr_array_unref(view->env);
    g_free(view->certificate);
    g_free(view);
}

char *view_key(const struct view *view)
{
    g_autoptr(GPtrArray) exposed = string_set_sorted(view->exposed);
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%p %d %s", (const void *)view->survey, view->doors,
                    view->certificate ? view->certificate : "");
    FOR_EACH (const char *, path, exposed)
        g_string_append_printf(key, " %zu:%s", strlen(path), path);
    return g_string_free(key, false);
}
