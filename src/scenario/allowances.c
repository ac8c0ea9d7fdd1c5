#include "scenario/allowances.h"

#include "scenario/fields.h"
#include "scenario/hosts.h"
#include "scenario/keys.h"

#include <string.h>

void allowance_free(void *pointer)
{
    struct allowance *entry = pointer;
    g_free(entry->host);
    g_strfreev(entry->methods);
    g_strfreev(entry->paths);
    g_free(entry->address);
    g_free(entry->ca);
    g_free(entry);
}

static bool read_port(struct allowance *entry, const struct node *map, GError **error)
{
    int64_t port = entry->port;
    if (!field_integer(map, "port", 1, G_MAXUINT16, &port, error))
        return false;
    if (entry->port && entry->port != port)
        return fail_at(error, node_get(map, "port")->place,
                       "\"host\" already gives the port %d; keep one of the two", entry->port);
    entry->port = (int)port;
    return true;
}

static const char *read_method(const struct node *node, GError **error)
{
    static const char *const methods[] = {"GET",    "HEAD",    "POST",         "PUT",      "PATCH",
                                          "DELETE", "OPTIONS", METHOD_UPGRADE, METHOD_TCP, NULL};
    if (!field_name(node, "a method", error))
        return NULL;
    g_autofree char *upper = g_ascii_strup(node->text, -1);
    g_autoptr(node_t) word = node_new_text(node->place, upper);
    int index = field_word(word, "method", methods, error);
    return index < 0 ? NULL : methods[index];
}

static bool check_raw(const struct allowance *entry, const struct node *map,
                      const GPtrArray *methods, GError **error)
{
    if (methods->len > 1 || node_get(map, "paths"))
        return fail_at(error, node_get(map, "methods")->place,
                       "a TCP connection is passed on unread, so other methods and \"paths\" "
                       "could not be kept to; remove them");
    return entry->port || fail_at(error, map->place, "a TCP entry needs \"port\"; add it");
}

static bool read_methods(struct allowance *entry, const struct node *map, GError **error)
{
    g_autoptr(GPtrArray) listed = node_one_or_many(node_get(map, "methods"));
    g_autoptr(GPtrArray) methods = g_ptr_array_new_null_terminated(2, NULL, TRUE);
    g_ptr_array_add(methods, "GET");
    g_ptr_array_add(methods, "HEAD");
    FOR_EACH (const struct node *, node, listed) {
        const char *method = read_method(node, error);
        if (!method)
            return false;
        if (g_strv_contains((const char *const *)methods->pdata, method))
            continue;
        if (!entry->real_writes)
            return fail_at(error, node->place,
                           "%s may change the real %s; mock it with a tool's \"http\", or add "
                           "\"real_writes: true\"",
                           method, entry->host);
        if (g_str_equal(method, METHOD_TCP)) {
            if (!check_raw(entry, map, listed, error))
                return false;
            g_ptr_array_set_size(methods, 0);
        }
        g_ptr_array_add(methods, (void *)method);
    }
    entry->methods = g_strdupv((char **)methods->pdata);
    return true;
}

static char *read_path_glob(const struct node *node, GError **error)
{
    const char *glob = field_name(node, "a path", error);
    if (!glob || (strchr("/*", *glob) && !strpbrk(glob, "?# ")))
        return g_strdup(glob);
    fail_expected(error, node, "a path", "like \"/v1/*\", with no query");
    return NULL;
}

static bool read_paths(struct allowance *entry, const struct node *paths, GError **error)
{
    return !paths || (field_strings(&entry->paths, paths, read_path_glob, error) &&
                      (*entry->paths ||
                       fail_at(error, paths->place,
                               "with no paths this entry allows nothing; name one, or remove it")));
}

static bool read_address(struct allowance *entry, const struct node *address, GError **error)
{
    if (!address)
        return true;
    if (*entry->host == '*')
        return fail_at(error, address->place,
                       "\"address\" stands for one host; write its exact name in \"host\"");
    entry->address = host_read(address, HOST_EXACT, &entry->address_port, NULL);
    return (entry->address && g_hostname_is_ip_address(entry->address) &&
            !strchr(address->text, '/')) ||
           fail_member(error, address, "address", "numeric, such as 192.0.2.7 or 192.0.2.7:8443");
}

static bool read_ca(struct allowance *entry, const struct node *ca, GError **error)
{
    entry->ca = ca ? field_existing_path(ca, error) : NULL;
    return !ca ||
           (entry->ca && (g_file_test(entry->ca, G_FILE_TEST_IS_REGULAR) ||
                          fail_at(error, ca->place, "%s is no file; name a PEM file", entry->ca)));
}

bool allowance_read(struct allowance *entry, const struct node *node, GError **error)
{
    if (node->kind != NODE_SCALAR && !keys_check(node, &allow_keys, error))
        return false;
    const struct node *host = node->kind == NODE_SCALAR ? node : node_get(node, "host");
    const struct node *address = node_get(node, "address");
    entry->host = host_read(host, HOST_WILDCARD, &entry->port, error);
    if (!entry->host || !read_port(entry, node, error) ||
        !field_bool(node, "real_writes", &entry->real_writes, error) ||
        !field_bool(node, "private", &entry->is_private, error) ||
        !read_methods(entry, node, error) || !read_paths(entry, node_get(node, "paths"), error) ||
        !read_address(entry, address, error) || !read_ca(entry, node_get(node, "ca"), error))
        return false;
    const char *reached = address ? entry->address : entry->host;
    return entry->is_private || !host_is_private(reached) ||
           fail_at(error, (address ? address : host)->place,
                   "%s is on this machine or a private network; if that is meant, write the entry "
                   "as {host: ..., private: true}",
                   reached);
}
