#include "broker/scrub.h"

#include "base/limits.h"

#include <string.h>

static void put_in_place(const struct scrub *scrub, const struct sighting *seen, GString *out)
{
    if (scrub->manner == SCRUB_REPLACE) {
        g_string_append(out, seen->replacement);
    } else {
        g_string_set_size(out, out->len + seen->length);
        memset(out->str + out->len - seen->length, '*', seen->length);
    }
}

void scrub_next(struct scrub *scrub, struct span bytes, bool last, GString *out)
{
    g_autoptr(GString) joined = g_steal_pointer(&scrub->held);
    if (joined) {
        span_append_to(bytes, joined);
        bytes = span_of_string(joined);
    }
    size_t start = out->len;
    struct sighting seen;
    do {
        seen = echoes_find(scrub->echoes, bytes, last);
        span_append_to(span_take(&bytes, seen.offset), out);
        if (span_take(&bytes, seen.length).length > 0)
            put_in_place(scrub, &seen, out);
    } while (seen.length > 0);
    if (bytes.length > 0)
        scrub->held = g_string_new_len(bytes.bytes, (gssize)bytes.length);
    if (scrub->manner != SCRUB_DIALOGUE)
        return;
    size_t decided = out->len - start;
    if (seen.matched < LIMIT_UNHELD_CHARACTERS)
        span_append_to(bytes, out);
    size_t reached = MAX(scrub->passed, out->len - start);
    g_string_erase(out, (gssize)start, (gssize)MIN(scrub->passed, out->len - start));
    scrub->passed = reached - decided;
}

void scrub_clear(struct scrub *scrub)
{
    if (scrub->held)
        g_string_free(g_steal_pointer(&scrub->held), true);
}

GString *scrub_whole(const struct echoes *echoes, struct span text)
{
    GString *out = g_string_sized_new(text.length);
    scrub_next(&(struct scrub){.echoes = echoes, .manner = SCRUB_REPLACE}, text, true, out);
    return out;
}
