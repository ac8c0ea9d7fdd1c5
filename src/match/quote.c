#include "match/quote.h"

static struct quote quote_within(const json_t *value, size_t width)
{
    g_autofree char *excerpt = value ? json_excerpt(value, width) : g_strdup("nothing");
    struct quote quoted;
    g_strlcpy(quoted.text, excerpt, sizeof quoted.text);
    return quoted;
}

struct quote quote(const json_t *value)
{
    return quote_within(value, QUOTE_WIDTH);
}

struct quote quote_wide(const json_t *value)
{
    return quote_within(value, QUOTE_WIDE_WIDTH);
}

struct quote quote_name(const char *name, size_t length)
{
    g_autoptr(json_t) string = json_string_lossy(name, length);
    return quote(string);
}
