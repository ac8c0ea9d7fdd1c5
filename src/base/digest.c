#include "base/digest.h"

/* The EVP interface loads providers on first use, which takes longer than a whole trial. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdef";

struct digest digest_after(const struct digest *previous, const void *bytes, size_t length)
{
    SHA256_CTX context;
    unsigned char raw[SHA256_DIGEST_LENGTH];
    SHA256_Init(&context);
    SHA256_Update(&context, previous->hex, strlen(previous->hex));
    SHA256_Update(&context, bytes, length);
    SHA256_Final(raw, &context);

    struct digest digest = {0};
    for (size_t index = 0; index < sizeof raw; index++) {
        digest.hex[2 * index] = hex_digits[raw[index] >> 4];
        digest.hex[2 * index + 1] = hex_digits[raw[index] & 15];
    }
    return digest;
}

struct digest digest_of(const void *bytes, size_t length)
{
    return digest_after(&(struct digest){0}, bytes, length);
}

bool digest_is_valid(const char *text)
{
    return text && strspn(text, hex_digits) == DIGEST_LENGTH && text[DIGEST_LENGTH] == '\0';
}
