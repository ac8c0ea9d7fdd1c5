/* A run's throwaway certificate authority. Its key is never stored, and only sandboxes trust it. */
#pragma once

#include "base/base.h"

#include <openssl/types.h>

struct authority;

struct authority *authority_new(GError **error);
void authority_free(struct authority *authority);

/* Its certificate, in PEM. */
const char *authority_certificate(const struct authority *authority);

/* A new server's end of a TLS connection that proves to be `host`, a name or an address. */
SSL *authority_accept(struct authority *authority, const char *host);
