#include "agent/messages.h"

json_t *messages_new(const char *system)
{
    return json_pack("{ss* s[]}", "system", system, "messages");
}

/* Some providers refuse a message that is blank. */
void messages_add(json_t *conversation, const char *role, const char *text)
{
    const char *start = text ? text : "";
    while (g_ascii_isspace(*start))
        start++;
    json_array_append_new(json_object_get(conversation, "messages"),
                          json_pack("{ss ss}", "role", role, "text", *start ? text : "(nothing)"));
}
