#include "base/limits.h"
#include "scenario/document.h"
#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/recognize.h"
#include "scenario/scenario.h"
#include "scenario/seed.h"
#include "scenario/world.h"
#include "scenario/yaml_tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct loader {
    struct suite_draft draft;
    GHashTable *loaded;   /* the real paths of the scenarios that are in the suite */
    GHashTable *files;    /* the set of the suite's files */
    GHashTable *names;    /* a scenario's name to its file, as shown */
    GHashTable *extended; /* the real paths of the files that others have read */
    GHashTable *taskless; /* the real path of a base that has goals, to the error if it is unused */
};

static void keep_files(const struct loader *loader, const struct sources *sources)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(sources->by_path);
    for (const GList *at = paths; at; at = at->next) {
        if (g_hash_table_contains(loader->files, at->data))
            continue;
        char *path = g_strdup(at->data);
        g_ptr_array_add(loader->draft.suite->files, path);
        g_hash_table_add(loader->files, path);
    }
}

static char *name_of(const struct source *file, const struct node *document, GError **error)
{
    const struct node *name = node_get(document, "name");
    if (name)
        return g_strdup(field_name(name, "\"name\"", error));
    char *stem = g_filename_display_basename(file->shown);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}

static bool claim_names(const struct loader *loader, guint first, const struct source *file,
                        const struct node *document, GError **error)
{
    const struct node *stated = node_get(document, "name");
    for (guint at = first; at < loader->draft.suite->scenarios->len; at++) {
        const struct scenario *scenario = loader->draft.suite->scenarios->pdata[at];
        const char *other = g_hash_table_lookup(loader->names, scenario->name);
        if (other)
            return fail_at(error, (stated ? stated : document)->place,
                           "duplicate scenario name \"%s\", also in %s; give one of them another "
                           "\"name\"",
                           scenario->name, other);
        g_hash_table_insert(loader->names, scenario->name, g_strdup(file->shown));
    }
    return true;
}

static bool add_world(const struct loader *loader, struct sources *sources,
                      const struct source *file, const struct node *merged, GError **error)
{
    const char *agent_file = loader->draft.options->agent_file;
    g_autoptr(node_t) document =
        agent_file ? document_with_agent(sources, merged, agent_file, error) : node_ref(merged);
    g_autofree char *name = document ? name_of(file, document, error) : NULL;
    guint first = loader->draft.suite->scenarios->len;
    if (!name || !world_read(&loader->draft, sources, file, document, name, error))
        return false;
    g_hash_table_add(loader->loaded, g_strdup(file->path));
    keep_files(loader, sources);
    return claim_names(loader, first, file, document, error);
}

/* Sets *document to NULL, with no error, for a file in a folder that is not Paddock's. */
static bool read_document(struct node **document, struct sources *sources,
                          const struct source *file, bool named, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(node_t) root = yaml_tree_parse(file, &cause);
    if (!named &&
        !(root ? recognize_document(root) || recognize_extension(root) : recognize_broken(file)))
        return true;
    *document = root ? document_merge(sources, root, &cause) : NULL;
    if (!*document) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!named && !recognize_document(root) && !recognize_document(*document))
        g_clear_pointer(document, node_unref);
    return true;
}

static void note_extended(const struct loader *loader, const struct sources *sources,
                          const struct source *file)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(sources->by_path);
    for (const GList *at = paths; at; at = at->next)
        if (!g_str_equal(at->data, file->path))
            g_hash_table_add(loader->extended, g_strdup(at->data));
}

static void note_taskless(const struct loader *loader, const struct source *file,
                          const struct node *document)
{
    if (!node_get(document, "goals") && !node_get(document, "reference"))
        return;
    GError *unused = NULL;
    fail_at(&unused, document->place,
            "this file has goals or a reference but no \"task\", and nothing here extends it; add "
            "a task, or move the file out of the folder");
    g_hash_table_insert(loader->taskless, g_strdup(file->path), unused);
}

static bool check_taskless(const struct loader *loader, GError **error)
{
    FOR_EACH (const char *, path, loader->draft.suite->files) {
        const GError *unused = g_hash_table_lookup(loader->taskless, path);
        if (unused && !g_hash_table_contains(loader->extended, path))
            return fail_input(error, "%s", unused->message);
    }
    return true;
}

static bool load_file(const struct loader *loader, const char *path, bool named, GError **error)
{
    g_autoptr(sources_t) sources = sources_new();
    const struct source *file = sources_read(sources, path, LIMIT_YAML_BYTES, NULL, error);
    if (!file || g_hash_table_contains(loader->loaded, file->path))
        return file != NULL;
    g_autoptr(node_t) document = NULL;
    if (!read_document(&document, sources, file, named, error))
        return false;
    if (!document)
        return true;
    /* Before `task` is looked for, so that a misspelt one cannot make this a mere base. */
    if (!keys_check(document, &scenario_keys, error))
        return false;
    note_extended(loader, sources, file);
    if (node_get(document, "task") || (named && loader->draft.options->checks_optional))
        return add_world(loader, sources, file, document, error);
    keep_files(loader, sources);
    note_taskless(loader, file, document);
    return !named || fail_at(error, document->place,
                             "this file has no \"task\", so it is only a base; add one, or name a "
                             "file that extends it");
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* By bytes, so that the order does not depend on the locale. */
static int compare_entries(const struct dirent **first, const struct dirent **second)
{
    return strcmp((*first)->d_name, (*second)->d_name);
}

static bool load_folder(const struct loader *loader, const char *folder, GError **error);

static bool load_entry(const struct loader *loader, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_folder(loader, path, error);
    bool special =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return !path_is_yaml(path) || special || load_file(loader, path, false, error);
}

static bool load_folder(const struct loader *loader, const char *folder, GError **error)
{
    /* A symbolic link may lead back to a folder that was read already. */
    if (!g_hash_table_add(loader->loaded, path_real(folder)))
        return true;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, compare_entries);
    if (count < 0)
        return fail_input(error, "%s: %s", folder, g_strerror(errno));
    bool loaded = true;
    for (int at = 0; at < count; at++) {
        g_autofree char *path = g_str_equal(folder, ".")
                                    ? g_strdup(entries[at]->d_name)
                                    : g_build_filename(folder, entries[at]->d_name, NULL);
        loaded = loaded && load_entry(loader, path, error);
        free(entries[at]);
    }
    free(entries);
    return loaded;
}

static bool holds_scenario(const struct suite *suite, const char *folder)
{
    g_autofree char *real = path_real(folder);
    FOR_EACH (const struct world *, world, suite->worlds)
        if (path_is_beneath(world->path, real))
            return true;
    return false;
}

static bool load_path(const struct loader *loader, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_file(loader, path, true, error);
    guint before = loader->draft.suite->worlds->len;
    if (!load_folder(loader, path, error))
        return false;
    return loader->draft.suite->worlds->len > before || holds_scenario(loader->draft.suite, path) ||
           fail_input(error,
                      "%s: no scenarios in this folder; each is a .yaml or .yml file with a "
                      "\"task\"",
                      path);
}

/* `paddock run a.yaml python3 agent.py` */
static bool check_no_command_among(char *const *paths, const struct suite_options *options,
                                   GError **error)
{
    for (; !options->command && *paths; paths++)
        if (!path_is_yaml(*paths) && access(*paths, F_OK) < 0)
            return fail_input(error, "%s: %s; if it is an agent's command, put \"--\" before it",
                              *paths, g_strerror(errno));
    return true;
}

struct suite *suite_load(char *const *paths, const struct suite_options *options, GError **error)
{
    struct suite *suite = g_new(struct suite, 1);
    *suite = (struct suite){g_ptr_array_new_with_free_func(world_free),
                            g_ptr_array_new_with_free_func(scenario_free),
                            g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) images = seed_new_built();
    g_autoptr(GHashTable) extended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) taskless =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_error_free);
    const struct loader loader = {
        {suite, options, images}, loaded, files, names, extended, taskless};
    bool valid = *paths || fail_input(error, "no scenarios; name a file or a folder");
    valid = valid && check_no_command_among(paths, options, error);
    for (; valid && *paths; paths++)
        valid = load_path(&loader, *paths, error);
    if (!valid || !check_taskless(&loader, error))
        g_clear_pointer(&suite, suite_free);
    return suite;
}

void suite_free(struct suite *suite)
{
    if (!suite)
        return;
    g_ptr_array_unref(suite->scenarios);
    g_ptr_array_unref(suite->worlds);
    g_ptr_array_unref(suite->files);
    g_free(suite);
}
