/* Server-sent events, as model APIs stream them. */
#pragma once

#include "base/json.h"
#include "base/span.h"

/* Takes the next event that has data off `stream`, and puts the data in `data`. Without one it
 * returns false, and leaves any unfinished event. If the stream has `ended`, its last event needs
 * no blank line. */
bool sse_next(struct span *stream, bool ended, GString *data);

/* A new event. One with a "type" is sent under that name, and a string is sent as it is. */
char *sse_event(const json_t *event, const char *line_end);
