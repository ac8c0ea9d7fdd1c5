/* Values inside messages. The text is returned in a struct, so `quote(value).text` can stand among
 * a call's arguments with nothing to free. */
#pragma once

#include "base/json.h"

#define QUOTE_WIDTH 80
/* For what a schema allows, since a model needs all the choices to pick one. */
#define QUOTE_WIDE_WIDTH 240

struct quote {
    char text[4 * QUOTE_WIDE_WIDTH + 1]; /* a character is at most 4 bytes */
};

/* JSON, cut to QUOTE_WIDTH characters; "nothing" for NULL, the absent value. */
struct quote quote(const json_t *value);
struct quote quote_wide(const json_t *value);
struct quote quote_name(const char *name, size_t length);
