#include "wire/model_sse.h"

static void read_field(struct span line, GString *data)
{
    struct span name;
    if (!span_cut(&line, ':', &name))
        return;
    if (span_is(name, "data")) {
        if (data->len > 0)
            g_string_append_c(data, '\n');
        span_append_to(span_trim(line), data);
    } else if (span_is(name, "error")) {
        /* Older llama.cpp servers report a failure in a field of their own. */
        g_string_assign(data, "{\"error\":");
        span_append_to(line, data);
        g_string_append_c(data, '}');
    }
}

bool sse_next(struct span *stream, bool ended, GString *data)
{
    struct span rest = *stream;
    struct span line;
    g_string_truncate(data, 0);
    while (span_cut(&rest, '\n', &line)) {
        if (span_trim(line).length > 0) {
            read_field(line, data);
            continue;
        }
        *stream = rest;
        if (data->len > 0)
            return true;
    }
    if (!ended)
        return false;
    read_field(rest, data);
    span_take(stream, stream->length);
    return data->len > 0;
}

char *sse_event(const json_t *event, const char *line_end)
{
    const char *name = json_get_string(event, "type");
    g_autofree char *heading = name ? g_strconcat("event: ", name, line_end, NULL) : g_strdup("");
    g_autofree char *data = json_plain_text(event);
    return g_strconcat(heading, "data: ", data, line_end, line_end, NULL);
}
