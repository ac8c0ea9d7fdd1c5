#include "base/span.h"

#include <string.h>

struct span span_of_text(const char *text)
{
    return (struct span){text, strlen(text)};
}

struct span span_of_string(const GString *string)
{
    return (struct span){string->str, string->len};
}

struct span span_take(struct span *span, size_t length)
{
    struct span taken = {span->bytes, MIN(length, span->length)};
    if (taken.length > 0) {
        span->bytes += taken.length;
        span->length -= taken.length;
    }
    return taken;
}

bool span_cut(struct span *span, char separator, struct span *part)
{
    const char *found = span->length > 0 ? memchr(span->bytes, separator, span->length) : NULL;
    if (!found)
        return false;
    *part = span_take(span, (size_t)(found - span->bytes));
    span_take(span, 1);
    return true;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

struct span span_trim(struct span span)
{
    while (span.length > 0 && is_blank(span.bytes[0]))
        span_take(&span, 1);
    while (span.length > 0 && is_blank(span.bytes[span.length - 1]))
        span.length--;
    return span;
}

bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) &&
           (span.length == 0 || memcmp(span.bytes, text, span.length) == 0);
}

bool span_all(struct span span, bool (*accept)(unsigned char byte))
{
    for (size_t index = 0; index < span.length; index++)
        if (!accept((unsigned char)span.bytes[index]))
            return false;
    return span.length > 0;
}

char *span_dup(struct span span)
{
    return g_strndup(span.bytes ? span.bytes : "", span.length);
}

void span_append_to(struct span span, GString *out)
{
    g_string_append_len(out, span.bytes, (gssize)span.length);
}
