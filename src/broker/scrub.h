/* Takes secrets out of text that comes in pieces. No I/O. */
#pragma once

#include "broker/echo.h"

enum scrub_manner {
    SCRUB_REPLACE,   /* with the stand-in */
    SCRUB_OVERWRITE, /* with "*", so that lengths stay true */
    /* Likewise, where the other side may say no more until it is answered. A start of a secret that
     * is shorter than LIMIT_UNHELD_CHARACTERS is passed on; the rest is still overwritten. */
    SCRUB_DIALOGUE,
};

/* Set the first two, and zero the rest. */
struct scrub {
    const struct echoes *echoes;
    enum scrub_manner manner;
    GString *held;
    size_t passed; /* bytes of `held` that have gone out all the same */
};

/* Appends to `out` all that cannot be the start of a secret, and if this is the `last`, the rest.
 */
void scrub_next(struct scrub *scrub, struct span bytes, bool last, GString *out);
void scrub_clear(struct scrub *scrub);

/* A new string, with stand-ins for the secrets in a whole text. */
GString *scrub_whole(const struct echoes *echoes, struct span text);
