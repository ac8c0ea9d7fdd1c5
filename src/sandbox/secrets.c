#include "sandbox/secrets.h"

#include "base/limits.h"
#include "sandbox/paths.h"

#include <fcntl.h>
#include <unistd.h>

static const char *const always[] = {".git", ".paddock", NULL};

static const char *const credentials[] = {
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".netrc",
    ".npmrc",
    ".yarnrc.yml",
    ".pypirc",
    ".condarc",
    ".pgpass",
    ".my.cnf",
    ".htpasswd",
    ".git-credentials",
    ".vault-token",
    ".dockercfg",
    ".s3cfg",
    ".boto",
    ".secrets",
    ".credentials.json",
    "credentials.json",
    "credentials.toml",
    "credentials.yaml",
    "credentials.yml",
    "credentials.csv",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
    "client_secret*.json",
    "service-account*.json",
    "service_account*.json",
    "application_default_credentials.json",
    "kubeconfig",
    "pip.conf",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    NULL,
};

static const char *const credential_endings[] = {
    ".key",
    ".p12",
    ".pfx",
    ".p8",
    ".ppk",
    ".jks",
    ".keystore",
    ".kdbx",
    ".tfstate",
    ".tfstate.backup",
    "/.docker/config.json",
    NULL,
};

/* A .pem file is as often a public certificate. One too large to search counts as a key. */
static bool holds_private_key(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    g_autofree char *text = g_malloc(MIB);
    ssize_t length = fd < 0 ? -1 : read(fd, text, MIB);
    return length == MIB ||
           (length > 0 && memmem(text, (size_t)length, "PRIVATE KEY", strlen("PRIVATE KEY")));
}

bool secret_by_default(const char *path, const char *name, bool among_packages)
{
    if (name_matches(name, always))
        return true;
    if (g_str_has_prefix(name, ".env"))
        return !path_has(path, "pyvenv.cfg") && !path_has(path, "conda-meta");
    if (among_packages)
        return false;
    /* A folder of this name is more likely source code. */
    if (strcmp(name, "credentials") == 0)
        return !g_file_test(path, G_FILE_TEST_IS_DIR);
    FOR_EACH_STRING (ending, credential_endings)
        if (g_str_has_suffix(path, *ending))
            return true;
    return name_matches(name, credentials) ||
           (g_str_has_suffix(name, ".pem") && holds_private_key(path));
}

bool holds_packages(const char *name)
{
    return g_strv_contains(
        (const char *const[]){"node_modules", "site-packages", "dist-packages", NULL}, name);
}
