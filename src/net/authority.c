#include "net/authority.h"

#include "net/channel.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#define DAY_SECONDS (24L * 60 * 60)
/* Hosts whose identity a worker keeps; an agent can ask for any number of names. */
#define KEPT_HOSTS 128

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    char *pem;
    /* Made on first use: most trials speak no TLS. */
    EVP_PKEY *host_key;
    GHashTable *servers; /* hosts to SSL_CTX */
};

static bool extend(X509 *certificate, X509 *issuer, int id, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, id, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

/* Python's strict mode wants key identifiers, and a guest's clock may be behind. */
static X509 *draft(const char *name, EVP_PKEY *key, X509 *issuer)
{
    g_autoptr(X509) certificate = X509_new();
    X509 *signer = issuer ? issuer : certificate;
    uint64_t serial = 0;
    bool made = certificate && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
                X509_set_version(certificate, X509_VERSION_3) &&
                ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_SECONDS) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 45 * DAY_SECONDS) &&
                X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
                                           MBSTRING_ASC, (const unsigned char *)name,
                                           (int)MIN(strlen(name), ub_common_name), -1, 0) &&
                X509_set_issuer_name(certificate, X509_get_subject_name(signer)) &&
                X509_set_pubkey(certificate, key) &&
                extend(certificate, signer, NID_subject_key_identifier, "hash") &&
                extend(certificate, signer, NID_authority_key_identifier, "keyid:always");
    return made ? g_steal_pointer(&certificate) : NULL;
}

struct authority *authority_new(GError **error)
{
    struct authority *authority = g_new0(struct authority, 1);
    authority->servers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)SSL_CTX_free);
    authority->key = EVP_EC_gen("P-256");
    X509 *root = authority->certificate =
        authority->key ? draft("Sandbox Root CA", authority->key, NULL) : NULL;
    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    if (!root || !extend(root, root, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") ||
        !extend(root, root, NID_key_usage, "critical,keyCertSign,cRLSign") ||
        !X509_sign(root, authority->key, EVP_sha256()) || !PEM_write_bio_X509(text, root)) {
        fail_system(error, "cannot make a certificate authority");
        authority_free(authority);
        return NULL;
    }
    char *bytes = NULL;
    long length = BIO_get_mem_data(text, &bytes);
    authority->pem = g_strndup(bytes, (gsize)length);
    return authority;
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    EVP_PKEY_free(authority->key);
    X509_free(authority->certificate);
    g_free(authority->pem);
    EVP_PKEY_free(authority->host_key);
    g_hash_table_unref(authority->servers);
    g_free(authority);
}

const char *authority_certificate(const struct authority *authority)
{
    return authority->pem;
}

/* Not through extend(), whose text has a syntax of its own that a host's name could use. */
static bool name_host(X509 *certificate, const char *host)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    GENERAL_NAME *name = a2i_GENERAL_NAME(
        NULL, NULL, NULL, g_hostname_is_ip_address(host) ? GEN_IPADD : GEN_DNS, host, 0);
    bool named = names && name && sk_GENERAL_NAME_push(names, name) &&
                 X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, 0);
    GENERAL_NAMES_free(names);
    return named;
}

static X509 *issue(const struct authority *authority, const char *host)
{
    X509 *root = authority->certificate;
    g_autoptr(X509) leaf = draft(host, authority->host_key, root);
    if (!leaf || !name_host(leaf, host) ||
        !extend(leaf, root, NID_basic_constraints, "critical,CA:FALSE") ||
        !extend(leaf, root, NID_key_usage, "critical,digitalSignature") ||
        !extend(leaf, root, NID_ext_key_usage, "serverAuth") ||
        !X509_sign(leaf, authority->key, EVP_sha256()))
        return NULL;
    return g_steal_pointer(&leaf);
}

static SSL_CTX *make_server(struct authority *authority, const char *host)
{
    if (!authority->host_key)
        authority->host_key = EVP_EC_gen("P-256");
    SSL_CTX *server = channel_tls_new();
    g_autoptr(X509) certificate = authority->host_key ? issue(authority, host) : NULL;
    if (!certificate ||
        !SSL_CTX_use_cert_and_key(server, certificate, authority->host_key, NULL, 1))
        g_error("cannot make a certificate");
    return server;
}

SSL *authority_accept(struct authority *authority, const char *host)
{
    SSL_CTX *server = g_hash_table_lookup(authority->servers, host);
    if (!server) {
        if (g_hash_table_size(authority->servers) == KEPT_HOSTS)
            g_hash_table_remove_all(authority->servers);
        server = make_server(authority, host);
        g_hash_table_insert(authority->servers, g_strdup(host), server);
    }
    return SSL_new(server);
}
