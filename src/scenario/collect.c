/* Finds what a scenario would give away to an agent, whether or not it is the one being run. */
#include "base/limits.h"
#include "scenario/check_files.h"
#include "scenario/document.h"
#include "scenario/program.h"
#include "scenario/recognize.h"
#include "scenario/scenario.h"
#include "scenario/seed.h"
#include "scenario/yaml_tree.h"

#include <string.h>

static void note_file(struct sources *sources, const struct node *name, const char *suffix)
{
    if (!node_is(name, NODE_SCALAR))
        return;
    g_autofree char *resolved = source_resolve(name->place.source, name->text);
    g_autofree char *path = g_strconcat(resolved, suffix, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        sources_note(sources, path);
}

static void note_table(struct sources *sources, const struct node *table)
{
    note_file(sources, node_is(table, NODE_MAP) ? node_get(table, "file") : table, "");
}

/* `entries` are the cases of a mock. */
static void note_scripts(struct sources *sources, const struct node *entries)
{
    g_autoptr(GPtrArray) maps = node_one_or_many(entries);
    FOR_EACH (const struct node *, map, maps) {
        struct program program = {0};
        if (node_get(map, "command"))
            program_read(&program, node_get(map, "command"), NULL);
        if (program.script)
            sources_note(sources, program.script);
        program_clear(&program);
    }
}

static void note_trusted(struct sources *sources, const struct node *document,
                         const struct node *checks)
{
    const struct node *stated = node_get(node_get(document, "agent"), "workspace");
    g_autofree char *folder = node_is(stated, NODE_SCALAR)
                                  ? source_resolve(stated->place.source, stated->text)
                                  : g_get_current_dir();
    g_autofree char *workspace = path_real(folder);
    g_autoptr(GPtrArray) maps = node_one_or_many(checks);
    FOR_EACH (const struct node *, map, maps) {
        struct program program = {0};
        if (node_get(map, "command"))
            check_files_read(&program, map, document, workspace, NULL);
        for (char **path = program.trusted; path && *path; path++)
            sources_note(sources, *path);
        program_clear(&program);
    }
}

static void note_data(struct sources *sources, const struct node *document)
{
    const struct node *state = node_get(document, "state");
    g_autoptr(GPtrArray) entries = node_one_or_many(node_get(state, "sql"));
    FOR_EACH (const struct node *, entry, entries) {
        if (!seed_names_file(entry))
            continue;
        note_file(sources, entry, "");
        note_file(sources, entry, "-wal");
    }
    const struct node *tables = node_get(state, "tables");
    if (node_is(tables, NODE_MAP))
        FOR_EACH (const struct member *, table, tables->members)
            note_table(sources, table->value);
    note_table(sources, node_get(document, "cases"));

    const struct node *tools = node_get(document, "tools");
    if (node_is(tools, NODE_MAP))
        FOR_EACH (const struct member *, tool, tools->members)
            note_scripts(sources, node_get(tool->value, "mock"));
    note_trusted(sources, document, node_get(document, "goals"));
    note_trusted(sources, document, node_get(document, "rules"));
    g_autoptr(GPtrArray) faults = node_one_or_many(node_get(document, "faults"));
    FOR_EACH (const struct node *, fault, faults)
        note_trusted(sources, document, node_get(fault, "goals"));
}

/* Spares the parsing of lock files and the like. Text with NULs may be UTF-16, and is parsed. */
static bool may_be_scenario(const GString *text)
{
    static const char *const words[] = {"task",  "goals",     "rules",  "mock",
                                        "state", "reference", "extends"};
    for (size_t at = 0; at < G_N_ELEMENTS(words); at++)
        for (const char *found = text->str; (found = strstr(found, words[at])); found++) {
            const char *after = found + strlen(words[at]);
            if (after[strspn(after, "\"' \t")] == ':')
                return true;
        }
    return strlen(text->str) < text->len;
}

static bool note_scenario(struct sources *sources, const char *path)
{
    const struct source *source = sources_read(sources, path, LIMIT_YAML_BYTES, NULL, NULL);
    if (!source || !may_be_scenario(source->text))
        return false;
    g_autoptr(node_t) root = yaml_tree_parse(source, NULL);
    if (!root)
        return recognize_broken(source);
    g_autoptr(node_t) merged = recognize_document(root) || recognize_extension(root)
                                   ? document_merge(sources, root, NULL)
                                   : NULL;
    const struct node *document = merged ? merged : root;
    if (!recognize_document(document))
        return false;
    note_data(sources, document);
    return true;
}

void scenario_collect_files(const char *path, GPtrArray *files)
{
    if (!path_is_yaml(path))
        return;
    g_autoptr(sources_t) sources = sources_new();
    if (!note_scenario(sources, path))
        return;
    g_autoptr(GList) paths = g_hash_table_get_keys(sources->by_path);
    for (const GList *at = paths; at; at = at->next)
        g_ptr_array_add(files, g_strdup(at->data));
}
