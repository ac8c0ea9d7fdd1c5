/* The forms in which a server may give a secret back, and how to recognise them. No I/O. */
#pragma once

#include "base/span.h"

struct echoes;

/* Starts with what `base` has, if that is not NULL. It must outlive the new one. */
struct echoes *echoes_new(const struct echoes *base);
void echoes_free(struct echoes *echoes);

/* Adds a value as it is, in hexadecimal, and in either alphabet of base64 at any offset. Any byte
 * of any of these may be percent-encoded or escaped as in JSON. */
void echoes_add_secret(struct echoes *echoes, const char *value, const char *stand_in);

/* Adds one base64 text that holds a secret, with the text to give back for it. */
void echoes_add_base64(struct echoes *echoes, const char *text, const char *replacement);

bool echoes_are_none(const struct echoes *echoes);

struct sighting {
    size_t offset;           /* the length of the text if there is nothing */
    size_t length;           /* 0 for nothing, and for one that more text must decide */
    const char *replacement; /* of a whole one */
    size_t matched;          /* of an undecided one: how many of its characters are there */
};

/* The first echo in `text`. Unless `last`, more text may follow. */
struct sighting echoes_find(const struct echoes *echoes, struct span text, bool last);

/* For error messages. Overwrites with "*" each word that holds a long part of a secret; and each
 * that looks like a key with its middle left out, such as "sk-ab***yz". */
void echoes_mask_parts(const struct echoes *echoes, GString *text);
void mask_elided_words(GString *text);
