/* Text for people. Every char * returned is new, unless it is const. */
#pragma once

#include "base/base.h"

/* One line that a terminal shows as it is: control codes, line breaks, direction overrides and
 * bytes that are not UTF-8 become visible escapes. The escapes are JSON's, so JSON stays JSON. */
char *text_printable(const char *text);

/* At most `width` characters of UTF-8 `text`, the last being "…" if any were cut. */
char *text_shorten(const char *text, size_t width);

/* `; did you mean "NAME"?` for the nearest of the NULL-terminated `known`, or "" if none is near.
 */
char *text_suggestion(const char *word, const char *const *known);

/* "512M", "90s": the spellings that scenarios use. */
char *text_size(int64_t bytes);
char *text_duration(int64_t milliseconds);

/* "" for 1, else "s". */
const char *text_plural(int64_t count);

/* The last line of a log that names an error, or else its last line, as UTF-8 and cut to fit a
 * message. */
char *text_last_line(const char *bytes, size_t length);

/* As text_printable() for text that comes in pieces, but line breaks and tabs stay. `held` keeps
 * the start of a character whose end is in the next piece. */
char *text_printable_stream(GString *held, const char *bytes, size_t length);
