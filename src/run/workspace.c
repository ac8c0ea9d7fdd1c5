#include "run/workspace.h"

#include "base/file.h"
#include "sandbox/changes.h"
#include "sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char *const change_names[] = {
    [CHANGE_ADDED] = "added", [CHANGE_MODIFIED] = "modified", [CHANGE_DELETED] = "deleted"};

/* Bytes are stored under `key` if they are text, and otherwise in base64 under KEY_base64. */
static void put_bytes(json_t *record, const char *key, struct span bytes)
{
    if (g_utf8_validate_len(bytes.bytes, bytes.length, NULL)) {
        json_object_set_new(record, key, json_stringn_nocheck(bytes.bytes, bytes.length));
        return;
    }
    g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes.bytes, bytes.length);
    json_object_set_new(record, encoded_key, json_string_nocheck(encoded));
}

static GString *get_bytes(const json_t *record, const char *key)
{
    g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL);
    const char *encoded = json_get_string(record, encoded_key);
    const char *text = json_get_string(record, key);
    if (!encoded)
        return text ? g_string_new(text) : NULL;
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    return g_string_new_len((const char *)bytes, (gssize)length);
}

static bool record_change(const struct file_change *change, void *trace, GError **error)
{
    json_t *record =
        json_pack("{ss ss si sI}", "type", "workspace", "change", change_names[change->kind],
                  "mode", (int)change->mode, "size", (json_int_t)change->size);
    put_bytes(record, "path", span_of_text(change->path));
    if (change->contents)
        put_bytes(record, "contents", span_of_string(change->contents));
    return chain_append(trace, record, error);
}

static int open_file(const struct workspace *workspace, const char *path)
{
    if (workspace->guest)
        return open_beneath(guest_workspace(workspace->guest), path, O_RDONLY, 0);
    AUTO_FD int folder =
        open(workspace->scenario->world->agent.workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? -1 : open_beneath(folder, path, O_RDONLY, 0);
}

/* Returns NULL and sets no error if there is no such file. */
static GString *read_file(const struct workspace *workspace, const char *path, int64_t limit,
                          GError **error)
{
    for (guint index = workspace->script ? workspace->script->len : 0; index-- > 0;) {
        const struct step *step = workspace->script->pdata[index];
        if (step->kind == STEP_WRITE && strcmp(step->name, path) == 0)
            return g_string_new(step->text);
    }
    struct stat status;
    AUTO_FD int fd = open_file(workspace, path);
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fd_read_all(fd, limit, error);
    if (fd >= 0)
        fail_input(error, "it is not a regular file");
    else if (errno == EXDEV)
        fail_input(error, "it is a link that may lead out of the workspace");
    else if (errno != ENOENT && errno != ENOTDIR)
        fail_errno(error, "cannot open it");
    return NULL;
}

static bool record_new_folders(const struct workspace *workspace, const char *path,
                               struct chain *trace, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    AUTO_FD int existing = open_file(workspace, parent);
    const struct file_change change = {
        .path = parent, .kind = CHANGE_ADDED, .mode = S_IFDIR | 0755};
    return existing >= 0 || !strchr(path, '/') ||
           (record_new_folders(workspace, parent, trace, error) &&
            record_change(&change, trace, error));
}

static bool record_script(const struct workspace *workspace, struct chain *trace, GError **error)
{
    FOR_EACH (const struct step *, step, workspace->script) {
        if (step->kind != STEP_WRITE)
            continue;
        g_autoptr(GString) contents = g_string_new(step->text);
        AUTO_FD int existing = open_file(workspace, step->name);
        const struct file_change change = {.path = step->name,
                                           .kind = existing < 0 ? CHANGE_ADDED : CHANGE_MODIFIED,
                                           .mode = S_IFREG | 0644,
                                           .size = (int64_t)contents->len,
                                           .contents = contents};
        if (!record_new_folders(workspace, step->name, trace, error) ||
            !record_change(&change, trace, error))
            return false;
    }
    return true;
}

static bool record_checked_files(const struct workspace *workspace, const GPtrArray *checks,
                                 struct chain *trace, GError **error)
{
    FOR_EACH (const struct check *, check, checks) {
        if (check->kind != CHECK_FILE)
            continue;
        g_autoptr(GError) problem = NULL;
        g_autoptr(GString) text = read_file(workspace, check->text, LIMIT_CHANGED_BYTES, &problem);
        if (!chain_append(trace,
                          json_pack("{ss ss so* ss*}", "type", "file", "path", check->text, "text",
                                    text ? json_string_lossy(text->str, text->len) : NULL,
                                    "problem", problem ? problem->message : NULL),
                          error))
            return false;
    }
    return true;
}

bool workspace_record(const struct workspace *workspace, struct chain *trace, GError **error)
{
    return record_checked_files(workspace, workspace->scenario->goals, trace, error) &&
           record_checked_files(workspace, workspace->scenario->rules, trace, error) &&
           (!workspace->script || record_script(workspace, trace, error)) &&
           (!workspace->guest ||
            sandbox_changes(guest_sandbox(workspace->guest), record_change, trace, error));
}

enum owner {
    OWNER_UNSTATED,
    OWNER_AGENT,
    OWNER_HOST,
};

static enum owner owner_of(const struct restoring *restoring, const char *root, const char *path)
{
    g_autofree char *part = g_build_filename(root, path, NULL);
    /* Python would run such a file in place of the source beside it. */
    if (strstr(part + strlen(root), "/__pycache__/") || g_str_has_suffix(part, "/__pycache__"))
        return OWNER_HOST;
    for (; strlen(part) > strlen(root); *strrchr(part, '/') = '\0') {
        if (g_strv_contains((const char *const *)restoring->from_agent, part))
            return OWNER_AGENT;
        if (g_hash_table_contains(restoring->guarded, part) ||
            (g_str_has_suffix(part, "/node_modules") && g_file_test(part, G_FILE_TEST_EXISTS)))
            return OWNER_HOST;
    }
    return OWNER_UNSTATED;
}

/* The folders, relative to `root`, that hold a guarded path. */
static GHashTable *find_holders(const struct restoring *restoring, const char *root)
{
    GHashTable *holders = string_set_new();
    g_autoptr(GPtrArray) guarded = string_set_sorted(restoring->guarded);
    FOR_EACH (const char *, path, guarded) {
        if (!path_within(path, root) || g_str_equal(path, root))
            continue;
        const char *relative = path + strlen(root) + 1;
        for (const char *slash = relative; (slash = strchr(slash, '/')); slash++)
            g_hash_table_add(holders, g_strndup(relative, (size_t)(slash - relative)));
    }
    return holders;
}

/* Removes all of `path` that is not guarded. */
static bool remove_around(const struct restoring *restoring, GHashTable *holders, const char *root,
                          const char *path, GError **error)
{
    if (owner_of(restoring, root, path) == OWNER_HOST)
        return true;
    if (!g_hash_table_contains(holders, path))
        return change_apply(restoring->target,
                            &(struct file_change){.path = path, .kind = CHANGE_DELETED}, error);
    g_autofree char *original = g_build_filename(root, path, NULL);
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, original);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        if (!remove_around(restoring, holders, root, child, error))
            return false;
    }
    return true;
}

static bool restore_change(const struct workspace *workspace, const json_t *record,
                           const struct restoring *restoring, GHashTable *holders, GError **error)
{
    g_autoptr(GString) path = get_bytes(record, "path");
    g_autoptr(GString) contents = get_bytes(record, "contents");
    const char *root = workspace->scenario->world->agent.workspace;
    enum owner owner = owner_of(restoring, root, path->str);
    if (owner == OWNER_HOST)
        return true;
    struct file_change change = {.path = path->str,
                                 .mode = (unsigned)json_get_integer(record, "mode"),
                                 .size = json_get_integer(record, "size")};
    while (change.kind < CHANGE_DELETED &&
           !json_is_text(json_object_get(record, "change"), change_names[change.kind]))
        change.kind++;
    if (change.kind == CHANGE_DELETED)
        return remove_around(restoring, holders, root, change.path, error);
    if (!S_ISDIR(change.mode) && g_hash_table_contains(holders, change.path))
        return fail_input(error,
                          "%s: the agent replaced this folder, which holds the check's files",
                          change.path);
    if (change.kind == CHANGE_ADDED && owner != OWNER_AGENT)
        g_string_append_printf(restoring->added, "%s/%s%c", root, change.path, '\0');
    /* What was too large to store is still in the agent's sandbox. */
    g_autoptr(GError) cause = NULL;
    if (!contents && S_ISREG(change.mode))
        contents =
            read_file(workspace, change.path, workspace->scenario->world->resources.disk, &cause);
    if (cause)
        return fail_input(error, "%s: %s", change.path, cause->message);
    change.contents = contents;
    return change_apply(restoring->target, &change, error);
}

bool workspace_restore(const struct workspace *workspace, const struct evidence *evidence,
                       const struct restoring *restoring, GError **error)
{
    g_autoptr(GHashTable) holders =
        find_holders(restoring, workspace->scenario->world->agent.workspace);
    for (size_t index = 0; index < json_array_size(evidence->file_changes); index++)
        if (!restore_change(workspace, json_array_get(evidence->file_changes, index), restoring,
                            holders, error))
            return false;
    return true;
}
