#include "trace/store.h"

#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOME_FOLDER ".paddock"
#define LAST_LINK HOME_FOLDER "/last"
#define TRIALS "trials.jsonl"
/* How every manifest starts, so that a run is known without parsing it. */
#define MANIFEST_START "{\"format\":" G_STRINGIFY(STORE_FORMAT) ",\"paddock\":"

struct store {
    char *path;
    int folder;
    int trials;       /* open for appending in a new store, else -1 */
    char *disposable; /* what is removed when it is freed, or NULL */
};

static bool write_whole(int folder, const char *name, struct span bytes)
{
    g_autofree char *draft = g_strdup_printf("%s.%d.part", name, getpid());
    AUTO_FD int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0 && fd_write_all(fd, bytes.bytes, bytes.length) &&
        renameat(folder, draft, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

static struct store *open_folder(const char *path)
{
    struct store *store = g_new0(struct store, 1);
    store->path = g_strdup(path);
    store->trials = -1;
    store->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store;
}

static struct store *furnish(const char *path, bool existed, GError **error)
{
    g_autoptr(run_store) store = open_folder(path);
    /* Whoever makes this file owns the folder, should two runs name the same one. */
    if (store->folder >= 0)
        store->trials =
            openat(store->folder, TRIALS, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    /* A folder cannot be removed by the name ".", so one that was the user's is only emptied. */
    if (store->trials >= 0)
        store->disposable = g_strconcat(path, existed ? "/." : "", NULL);
    if (store->trials < 0 || fchmod(store->folder, 0700) < 0 ||
        mkdirat(store->folder, "traces", 0700) < 0 || mkdirat(store->folder, "blobs", 0700) < 0 ||
        !write_whole(store->folder, ".gitignore", span_of_text("*\n"))) {
        fail_errno(error, "cannot make a run in %s", path);
        return NULL;
    }
    return g_steal_pointer(&store);
}

static struct store *create_unique(char *template, GError **error)
{
    if (g_mkdtemp(template))
        return furnish(template, false, error);
    fail_errno(error, "cannot make the folder %s", template);
    return NULL;
}

static struct store *create_default(GError **error)
{
    if (g_mkdir_with_parents(HOME_FOLDER "/runs", 0700) < 0 ||
        !write_whole(AT_FDCWD, HOME_FOLDER "/.gitignore", span_of_text("*\n"))) {
        fail_errno(error, "cannot make " HOME_FOLDER "/runs here, so name a folder with --out");
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *template = g_date_time_format(now, HOME_FOLDER "/runs/%Y%m%d-%H%M%S-XXXXXX");
    return create_unique(template, error);
}

struct store *store_create(const char *path, GError **error)
{
    if (!path)
        return create_default(error);
    bool existed = g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(path, 0700) < 0) {
        fail_input(error, "cannot make the folder %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (entries && g_dir_read_name(entries)) {
        fail_input(error, "%s is not empty; give --out a new folder", path);
        return NULL;
    }
    return furnish(path, existed, error);
}

struct store *store_create_scratch(GError **error)
{
    g_autofree char *template = g_build_filename(g_get_tmp_dir(), "paddock-XXXXXX", NULL);
    return create_unique(template, error);
}

struct store *store_open(const char *path, GError **error)
{
    bool last = strcmp(path, "last") == 0;
    g_autofree char *target = last ? realpath(LAST_LINK, NULL) : NULL;
    if (last && !target) {
        fail_input(error, "there is no last run under " HOME_FOLDER " here; name a run's folder");
        return NULL;
    }
    g_autoptr(run_store) store = open_folder(last ? target : path);
    if (store->folder < 0)
        fail_input(error, "%s: %s", store->path, g_strerror(errno));
    else if (!store_has(store, STORE_MANIFEST))
        fail_input(error, "%s is not a run: it has no " STORE_MANIFEST, path);
    else
        return g_steal_pointer(&store);
    return NULL;
}

void store_keep(struct store *store)
{
    g_clear_pointer(&store->disposable, g_free);
    /* A run with --out leaves nothing in a folder that has no .paddock, where this fails. */
    g_autofree char *target = g_str_has_prefix(store->path, HOME_FOLDER "/")
                                  ? g_strdup(store->path + strlen(HOME_FOLDER "/"))
                                  : g_canonicalize_filename(store->path, NULL);
    g_autofree char *draft = g_strdup_printf(LAST_LINK ".%d", getpid());
    if (symlink(target, draft) == 0 && rename(draft, LAST_LINK) < 0)
        unlink(draft);
}

void store_free(struct store *store)
{
    if (!store)
        return;
    if (store->disposable)
        folder_remove(store->disposable);
    g_free(store->disposable);
    fd_close(&store->trials);
    fd_close(&store->folder);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

bool store_is_manifest(const char *path)
{
    if (!g_str_has_suffix(path, "/" STORE_MANIFEST))
        return false;
    char start[sizeof MANIFEST_START] = {0};
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, start, sizeof start - 1) > 0 && strcmp(start, MANIFEST_START) == 0;
}

bool store_has(const struct store *store, const char *name)
{
    return faccessat(store->folder, name, F_OK, 0) == 0;
}

static GString *line_of(const json_t *value)
{
    GString *line = g_string_new(NULL);
    json_write(line, value);
    return g_string_append_c(line, '\n');
}

bool store_write(const struct store *store, const char *name, const json_t *value, GError **error)
{
    g_autoptr(GString) line = line_of(value);
    return write_whole(store->folder, name, span_of_string(line)) ||
           fail_errno(error, "cannot write %s/%s", store->path, name);
}

static GString *read_whole(const struct store *store, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(store->path, name, NULL);
    return file_read(path, LIMIT_STATE_BYTES, error);
}

static json_t *parse_document(struct span text, GError **error)
{
    g_autoptr(json_t) document = json_parse_stored(text.bytes, text.length, error);
    int64_t format = json_get_integer(document, "format");
    if (document && format != STORE_FORMAT) {
        fail_input(error, " its format is %" G_GINT64_FORMAT ", and this Paddock reads format %d",
                   format, STORE_FORMAT);
        return NULL;
    }
    return g_steal_pointer(&document);
}

json_t *store_read(const struct store *store, const char *name, GError **error)
{
    g_autoptr(GString) text = read_whole(store, name, error);
    json_t *document = text ? parse_document(span_of_string(text), error) : NULL;
    if (text && !document)
        g_prefix_error(error, "%s/%s:", store->path, name);
    return document;
}

bool store_put_blob(const struct store *store, const struct digest *digest, struct span bytes,
                    GError **error)
{
    g_autofree char *name = g_strconcat("blobs/", digest->hex, NULL);
    return store_has(store, name) || write_whole(store->folder, name, bytes) ||
           fail_errno(error, "cannot write %s/%s", store->path, name);
}

GString *store_get_blob(const struct store *store, const char *digest, GError **error)
{
    if (!digest_is_valid(digest)) {
        fail_input(error, "a blob's name is malformed");
        return NULL;
    }
    g_autofree char *name = g_strconcat("blobs/", digest, NULL);
    g_autoptr(GString) bytes = read_whole(store, name, error);
    if (bytes && strcmp(digest_of(bytes->str, bytes->len).hex, digest) != 0) {
        fail_input(error, "%s/%s was altered", store->path, name);
        return NULL;
    }
    return g_steal_pointer(&bytes);
}

bool store_add_trial(struct store *store, const json_t *trial, GError **error)
{
    g_autoptr(GString) line = line_of(trial);
    return fd_write_all(store->trials, line->str, line->len) ||
           fail_errno(error, "cannot write %s/" TRIALS, store->path);
}

void store_close_trials(struct store *store)
{
    fd_close(&store->trials);
}

bool store_each_trial(const struct store *store, const char *containing,
                      void (*visit)(json_t *trial, void *context), void *context, GError **error)
{
    g_autofree char *path = g_build_filename(store->path, TRIALS, NULL);
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file)
        return fail_input(error, "%s: %s", path, g_strerror(errno));
    g_autofree char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    /* A line without its end was being written when the run died, and so was never committed. */
    for (int number = 1; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';
         number++) {
        if (!strstr(line, containing))
            continue;
        g_autoptr(json_t) trial = parse_document((struct span){line, (size_t)length}, NULL);
        if (!trial)
            return fail_input(error, "%s:%d: this is not a trial of format %d", path, number,
                              STORE_FORMAT);
        visit(trial, context);
    }
    return !ferror(file) || fail_errno(error, "cannot read %s", path);
}

struct search {
    const char *prefix;
    json_t *trial;
    int matches;
};

static void match_trial(json_t *trial, void *context)
{
    struct search *search = context;
    const char *id = json_get_string(trial, "id");
    if (id && g_str_has_prefix(id, search->prefix) && search->matches++ == 0)
        search->trial = json_incref(trial);
}

json_t *store_find_trial(const struct store *store, const char *prefix, GError **error)
{
    struct search search = {.prefix = prefix};
    bool read = store_each_trial(store, prefix, match_trial, &search, error);
    g_autoptr(json_t) trial = search.trial;
    if (read && search.matches == 1)
        return g_steal_pointer(&trial);
    if (read)
        fail_input(error, "%s trial's id starts with \"%s\"; the ids are in %s/trials.jsonl",
                   trial ? "more than one" : "no", prefix, store_path(store));
    return NULL;
}

int store_open_trace(const struct store *store, const char *id, bool create, GError **error)
{
    g_autofree char *name = g_strconcat("traces/", id, ".jsonl", NULL);
    int fd = open_beneath(store->folder, name,
                          create ? O_WRONLY | O_CREAT | O_EXCL | O_APPEND : O_RDONLY, 0600);
    if (fd < 0)
        fail_errno(error, "cannot open %s/%s", store->path, name);
    return fd;
}
