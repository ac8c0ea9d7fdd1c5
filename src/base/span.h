/* Outside bytes are reached through a span, so that parsers do no pointer arithmetic. */
#pragma once

#include "base/base.h"

/* Borrows its bytes. */
struct span {
    const char *bytes;
    size_t length;
};

struct span span_of_text(const char *text);
struct span span_of_string(const GString *string);

/* Removes and returns the first `length` bytes, or as many as there are. */
struct span span_take(struct span *span, size_t length);

/* Removes the bytes up to and with the first `separator`, and gives those before it as *part.
 * If there is none, returns false and changes nothing. */
bool span_cut(struct span *span, char separator, struct span *part);

/* Without spaces, tabs and carriage returns at either end. */
struct span span_trim(struct span span);

bool span_is(struct span span, const char *text);

/* Whether it is not empty and `accept` holds for each byte. */
bool span_all(struct span span, bool (*accept)(unsigned char byte));

char *span_dup(struct span span);
void span_append_to(struct span span, GString *out);
