#include "sandbox/trust.h"

#include "base/binary.h"
#include "base/file.h"
#include "sandbox/paths.h"

#include <glob.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SYSTEM_FOLDER "/etc/ssl/certs"
#define SYSTEM_BUNDLE SYSTEM_FOLDER "/ca-certificates.crt"
#define JAVA_STORE SYSTEM_FOLDER "/java/cacerts"

/* These replace a program's own list, so they name the whole bundle. */
static const char *const bundle_variables[] = {
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "PIP_CERT",
    "HTTPLIB2_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    NULL,
};

/* These add to it. */
static const char *const certificate_variables[] = {"NODE_EXTRA_CA_CERTS", "DENO_CERT", NULL};

/* Bundles within an installation, which code may name outright whatever the variables say. */
static const char *const packaged_bundles[] = {
    "lib/python*/*-packages/certifi/cacert.pem",
    "lib/python*/*-packages/stripe/data/ca-certificates.crt",
    "versions/*/lib/python*/site-packages/certifi/cacert.pem",
    "ssl/cacert.pem",
    NULL,
};

void trust_set_variables(struct view *view)
{
    FOR_EACH_STRING (name, bundle_variables)
        view_set(view, *name, GUEST_BUNDLE);
    FOR_EACH_STRING (name, certificate_variables)
        view_set(view, *name, GUEST_CERTIFICATE);
}

/* The copy will be open to the sandbox, so the file must be open to all. */
static GString *read_store(const char *path)
{
    struct stat status;
    bool public = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH;
    return public ? file_read(path, LIMIT_TRUST_STORE_BYTES, NULL) : NULL;
}

static GString *extend_bundle(GString *bundle, const char *certificate)
{
    return bundle ? g_string_append(g_string_append_c(bundle, '\n'), certificate) : NULL;
}

GString *trust_bundle(const struct view *view)
{
    GString *bundle = extend_bundle(read_store(SYSTEM_BUNDLE), view->certificate);
    return bundle ? bundle : g_string_new(view->certificate);
}

static void append_sized(GString *bytes, const void *field, size_t length, size_t size)
{
    binary_append(bytes, size, length);
    g_string_append_len(bytes, field, (gssize)length);
}

/* A JKS file is a header that ends in the number of entries, the entries, and a digest of it all
 * after the store's password, in UTF-16, and a fixed phrase. */
static GString *extend_java_store(const GString *store, const X509 *certificate)
{
    static const char header[] = "\xfe\xed\xfe\xed\0\0\0\2";
    static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    enum {
        TRUSTED_ENTRY = 2,
        COUNT_AT = sizeof header - 1,
        ENTRIES_AT = COUNT_AT + 4
    };
    guint8 digest[SHA_DIGEST_LENGTH];
    gsize digest_length = sizeof digest;
    if (!store || store->len < ENTRIES_AT + sizeof digest ||
        memcmp(store->str, header, COUNT_AT) != 0)
        return NULL;
    uint32_t count = 0;
    memcpy(&count, store->str + COUNT_AT, sizeof count);
    GString *bytes = g_string_new_len(header, COUNT_AT);
    binary_append(bytes, 4, GUINT32_FROM_BE(count) + 1);
    g_string_append_len(bytes, store->str + ENTRIES_AT,
                        (gssize)(store->len - ENTRIES_AT - sizeof digest));
    binary_append(bytes, 4, TRUSTED_ENTRY);
    append_sized(bytes, "paddock", strlen("paddock"), 2);
    binary_append(bytes, 8, 0); /* its date */
    append_sized(bytes, "X.509", strlen("X.509"), 2);
    unsigned char *der = NULL;
    int length = i2d_X509(certificate, &der);
    append_sized(bytes, der, (size_t)MAX(length, 0), 4);
    OPENSSL_free(der);

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(checksum, (const guchar *)salt, sizeof salt - 1);
    g_checksum_update(checksum, (const guchar *)bytes->str, (gssize)bytes->len);
    g_checksum_get_digest(checksum, digest, &digest_length);
    return g_string_append_len(bytes, (const char *)digest, sizeof digest);
}

/* Takes `path` and `contents`, either of which may be NULL. */
static void add_store(GHashTable *stores, char *path, GString *contents)
{
    g_autofree char *key = path;
    g_autoptr(GString) value = contents;
    if (key && value)
        g_hash_table_insert(stores, g_steal_pointer(&key), g_steal_pointer(&value));
}

static void add_system_stores(GHashTable *stores, const struct view *view)
{
    add_store(stores, realpath(SYSTEM_BUNDLE, NULL), trust_bundle(view));
    BIO *text = BIO_new_mem_buf(view->certificate, -1);
    X509 *certificate = PEM_read_bio_X509(text, NULL, NULL, NULL);
    BIO_free(text);
    g_assert(certificate);
    /* A folder of authorities is searched by the hash of a subject's name. */
    g_autofree char *hashed =
        g_strdup_printf(SYSTEM_FOLDER "/%08lx.0", X509_subject_name_hash(certificate));
    add_store(stores, path_real_parent(hashed), g_string_new(view->certificate));
    g_autoptr(GString) java = read_store(JAVA_STORE);
    add_store(stores, realpath(JAVA_STORE, NULL), extend_java_store(java, certificate));
    X509_free(certificate);
}

static void add_packaged_bundles(GHashTable *stores, const struct view *view, const char *prefix)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (const char *at = prefix; *at; at++)
        g_string_append_c(g_string_append(quoted, *at == '/' ? "" : "\\"), *at);
    FOR_EACH_STRING (bundle, packaged_bundles) {
        g_autofree char *pattern = g_build_filename(quoted->str, *bundle, NULL);
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        FOR_EACH_STRING (path, found.gl_pathv) {
            /* A workspace may come from anyone, so its links are not followed. */
            g_autofree char *real = realpath(*path, NULL);
            if (g_strcmp0(real, *path) == 0)
                add_store(stores, g_strdup(real),
                          extend_bundle(read_store(real), view->certificate));
        }
        globfree(&found);
    }
}

static void free_contents(void *contents)
{
    g_string_free(contents, true);
}

GHashTable *trust_stores(const struct view *view)
{
    GHashTable *stores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_contents);
    if (!view->certificate)
        return stores;
    add_system_stores(stores, view);
    g_autofree char *user = g_build_filename(g_get_home_dir(), ".local", NULL);
    FOR_EACH_STRING (prefix, ((const char *const[]){"/usr", "/usr/local", user, NULL}))
        add_packaged_bundles(stores, view, *prefix);
    g_autoptr(GPtrArray) installations = string_set_sorted(view->installations);
    FOR_EACH (const char *, prefix, installations)
        add_packaged_bundles(stores, view, prefix);
    return stores;
}
