/* SHA-256, as lower-case hexadecimal. */
#pragma once

#include "base/base.h"

#define DIGEST_LENGTH 64

struct digest {
    char hex[DIGEST_LENGTH + 1];
};

struct digest digest_of(const void *bytes, size_t length);

/* The digest of `previous` (its hexadecimal text) followed by `bytes`: one link of a chain. */
struct digest digest_after(const struct digest *previous, const void *bytes, size_t length);

/* Whether text that was read from a file has the form of a digest. */
bool digest_is_valid(const char *text);
