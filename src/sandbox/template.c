#include "sandbox/template.h"

#include "sandbox/embedded.h"
#include "sandbox/layers.h"
#include "sandbox/paths.h"
#include "sandbox/trust.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROOT BUILD_SITE TEMPLATE_ROOT

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0755) == 0 || fail_errno(error, "cannot make %s", path);
}

static bool make_skeleton(GError **error)
{
    static const char *const folders[] = {
        STAGE_PROC,
        STAGE_LOWER,
        STAGE_ORIGINAL,
        STAGE_SCRATCH,
        STAGE_OWN,
        TEMPLATE_ROOT "/proc",
        TEMPLATE_ROOT "/etc",
        TEMPLATE_ROOT "/tmp",
        TEMPLATE_ROOT "/var/tmp",
        TEMPLATE_ROOT "/dev/pts",
        TEMPLATE_ROOT "/dev/shm",
        TEMPLATE_ROOT GUEST_HOME,
        TEMPLATE_ROOT GUEST_BIN,
        TEMPLATE_ROOT GUEST_EXCHANGE,
        NULL,
    };
    if (unshare(CLONE_NEWNS) < 0 ||
        mount("tmpfs", BUILD_SITE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755") < 0)
        return fail_errno(error, "cannot mount a tmpfs");
    FOR_EACH_STRING (folder, folders) {
        g_autofree char *path = g_strconcat(BUILD_SITE, *folder, NULL);
        if (!make_folder(path, error))
            return false;
    }
    if (mkdir(BUILD_SITE STAGE_EMPTY, 0) < 0)
        return fail_errno(error, "cannot make a folder");
    return write_new_file(BUILD_SITE STAGE_SEALED, "", 0, 0, error) &&
           write_new_file(BUILD_SITE STAGE_INIT, embedded_init,
                          (uintptr_t)embedded_init_end - (uintptr_t)embedded_init, 0555, error);
}

/* The mounts are read-only so that root cannot change the host's nodes; writing to them works. */
static bool make_devices(GError **error)
{
    static const char *const devices[] = {"/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                          "/dev/urandom", "/dev/tty",  NULL};
    static const char *const links[][2] = {
        {"/proc/self/fd", ROOT "/dev/fd"},       {"/proc/self/fd/0", ROOT "/dev/stdin"},
        {"/proc/self/fd/1", ROOT "/dev/stdout"}, {"/proc/self/fd/2", ROOT "/dev/stderr"},
        {"pts/ptmx", ROOT "/dev/ptmx"},          {"/proc/self/mounts", ROOT "/etc/mtab"},
    };
    FOR_EACH_STRING (device, devices) {
        g_autofree char *target = g_strconcat(ROOT, *device, NULL);
        if (!write_new_file(target, "", 0, 0, error) || !bind_read_only(*device, target, error))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        if (symlink(links[i][0], links[i][1]) < 0)
            return fail_errno(error, "cannot make %s", links[i][1]);
    return true;
}

/* A file that the profile mounts at the same place wins. */
static bool write_text(const char *path, const char *text, GError **error)
{
    return access(path, F_OK) == 0 || write_new_file(path, text, strlen(text), 0644, error);
}

static bool write_settings(const struct plan *identity, GError **error)
{
    g_autofree char *users =
        g_strdup_printf(GUEST_USER ":x:%u:%u::" GUEST_HOME ":/bin/sh\n"
                                   "root:x:0:0::/root:/bin/sh\n"
                                   "nobody:x:65534:65534::/nonexistent:/bin/false\n",
                        identity->uid, identity->gid);
    g_autofree char *groups =
        g_strdup_printf(GUEST_USER ":x:%u:\nroot:x:0:\nnogroup:x:65534:\n", identity->gid);
    return write_text(ROOT "/etc/passwd", users, error) &&
           write_text(ROOT "/etc/group", groups, error) &&
           write_text(ROOT "/etc/hostname", GUEST_HOSTNAME "\n", error) &&
           write_text(ROOT "/etc/hosts",
                      "127.0.0.1 localhost\n127.0.1.1 " GUEST_HOSTNAME "\n::1 ip6-localhost\n",
                      error) &&
           write_text(ROOT "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n",
                      error);
}

static bool write_trust(const struct view *view, GError **error)
{
    g_autoptr(GString) bundle = trust_bundle(view);
    return write_text(ROOT GUEST_CERTIFICATE, view->certificate, error) &&
           write_text(ROOT GUEST_BUNDLE, bundle->str, error);
}

static bool write_doors(GError **error)
{
    return write_text(ROOT "/etc/resolv.conf", "nameserver " GUEST_RESOLVER_TEXT "\n", error) &&
           write_text(ROOT GUEST_MCP_CONFIG,
                      "{\"mcpServers\": {\"paddock\": {\"command\": \"" GUEST_MCP_PROGRAM
                      "\", \"args\": []}}}\n",
                      error) &&
           write_new_file(ROOT GUEST_MCP_PROGRAM, embedded_mcp,
                          (uintptr_t)embedded_mcp_end - (uintptr_t)embedded_mcp, 0555, error);
}

static void add_step(struct template *template, enum step_kind kind, const char *source,
                     const char *target)
{
    g_string_append_printf(template->steps, "%c%s%c%s%c", kind, source, '\0', target, '\0');
    template->step_count++;
}

/* Whether each sandbox mounts something of its own over this path. */
static bool is_covered_later(const struct view *view, const char *path)
{
    return path_within(path, "/tmp") || path_within(path, "/var/tmp") ||
           path_within(path, "/dev/shm") || path_within(path, view->survey->workspace);
}

static bool place_later(struct template *template, struct layers *layers, const char *path,
                        enum exposure exposure, GError **error)
{
    g_autofree char *link = g_file_read_link(path, NULL);
    if (link) {
        add_step(template, STEP_LINK, link, path);
        return true;
    }
    g_autofree char *staged = g_strdup_printf(BUILD_SITE STAGE "/later-%u", template->step_count);
    if (!layers_place(layers, path, staged, exposure, error))
        return false;
    if (access(staged, F_OK) == 0)
        add_step(template, g_file_test(staged, G_FILE_TEST_IS_DIR) ? STEP_FOLDER : STEP_FILE,
                 staged + strlen(BUILD_SITE), path);
    return true;
}

static bool place_exposed(struct template *template, struct layers *layers, const char *path,
                          GError **error)
{
    const struct view *view = layers->view;
    enum exposure exposure = GPOINTER_TO_INT(g_hash_table_lookup(view->exposed, path));
    const char *enclosing = strcmp(path, view->survey->workspace) == 0 ? view->survey->workspace
                                                                       : view_enclosing(view, path);
    if (enclosing && !(exposure == EXPOSE_MOUNT && enclosing == view->survey->workspace))
        return true;
    if (is_covered_later(view, path))
        return place_later(template, layers, path, exposure, error);
    g_autofree char *target = g_strconcat(ROOT, path, NULL);
    g_autofree char *parent = g_path_get_dirname(target);
    return make_folder(parent, error) && layers_place(layers, path, target, exposure, error);
}

static bool place_view(struct template *template, const struct view *view, GError **error)
{
    g_autoptr(GPtrArray) hidden = string_set_sorted(view->survey->hidden);
    g_autoptr(GHashTable) all_hidden = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_extend_and_steal(hidden, string_set_sorted(view->hidden));
    FOR_EACH (char *, path, hidden)
        g_hash_table_add(all_hidden, path);
    g_autoptr(GPtrArray) in_order = string_set_sorted(all_hidden);
    g_autoptr(GHashTable) stores = trust_stores(view);
    struct layers layers = {.view = view, .hidden = in_order, .substitutes = stores};

    /* In this order, a folder comes before what is in it. */
    const char *workspace = view->survey->workspace;
    g_autoptr(GPtrArray) exposed = string_set_sorted(view->exposed);
    FOR_EACH (const char *, path, exposed)
        if (!path_within(path, workspace) && !place_exposed(template, &layers, path, error))
            return false;
    add_step(template, STEP_WORKSPACE, "", workspace);
    FOR_EACH (const char *, path, exposed)
        if (path_within(path, workspace) && !place_exposed(template, &layers, path, error))
            return false;
    g_autofree char *mount_point = g_strconcat(ROOT, workspace, NULL);
    return make_folder(mount_point, error) && layers_stage_workspace(&layers, error);
}

/* Covers what root may read and other users may not, which differs from kernel to kernel. */
static void cover_root_only(struct template *template, const char *path)
{
    g_autoptr(DIR) folder = folder_open(AT_FDCWD, path);
    for (const struct dirent *entry = NULL; folder && (entry = folder_next(folder));) {
        struct stat status;
        /* A sandbox has its own processes and network. */
        if (g_ascii_isdigit(*entry->d_name) || strcmp(entry->d_name, "net") == 0 ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        if ((status.st_mode & (S_IRUSR | S_IROTH)) == S_IRUSR)
            add_step(template, STEP_COVER, S_ISDIR(status.st_mode) ? STAGE_EMPTY : STAGE_SEALED,
                     child);
        else if (S_ISDIR(status.st_mode))
            cover_root_only(template, child);
    }
}

static bool leave_host(struct template *template, const char *scratch, GError **error)
{
    if (scratch && mount(scratch, BUILD_SITE STAGE_SCRATCH, NULL, MS_BIND, NULL) < 0)
        return fail_errno(error, "cannot mount %s", scratch);
    if (mount("/proc", BUILD_SITE STAGE_PROC, NULL, MS_BIND | MS_REC, NULL) < 0)
        return fail_errno(error, "cannot mount /proc");
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};
    template->mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    if (template->mounts < 0 || chdir(BUILD_SITE) < 0 ||
        mount_setattr(AT_FDCWD, ".", 0, &read_only, sizeof read_only) < 0 ||
        syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return fail_errno(error, "cannot change the root");
    return true;
}

bool template_build(struct template *template, const struct view *view, const struct plan *identity,
                    const char *scratch, GError **error)
{
    template->steps = g_string_new(NULL);
    /* It lists the user's keys, in every namespace. */
    add_step(template, STEP_COVER, STAGE_SEALED, "/proc/keys");
    if (identity->host_uid == 0)
        cover_root_only(template, "/proc");
    return make_skeleton(error) && make_devices(error) && place_view(template, view, error) &&
           write_settings(identity, error) && (!view->doors || write_doors(error)) &&
           (!view->certificate || write_trust(view, error)) && leave_host(template, scratch, error);
}
