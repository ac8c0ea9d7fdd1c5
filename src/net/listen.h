/* Listening on an address that a user gave. */
#pragma once

#include "base/base.h"

struct listening {
    int fd;          /* non-blocking */
    char *authority; /* "ADDRESS:PORT", with the port that was really taken */
};

/* `address` is "IPV4:PORT", "[IPV6]:PORT" or "localhost:PORT"; port 0 takes a free one. Without
 * `has_tls`, anything but loopback is refused before it is bound. */
bool listening_open(struct listening *listening, const char *address, bool has_tls, GError **error);
void listening_close(struct listening *listening);
