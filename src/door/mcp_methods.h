/* What the MCP door does with a message, whichever way it came. */
#pragma once

#include "seam/session.h"
#include "wire/mcp.h"

struct mcp_client {
    struct session *session;
    const struct http_request *http; /* NULL on stdio */
    /* Called once for each message. `json` is empty if there is nothing to say. */
    void (*send)(void *target, int status, GString *json);
    void *target;
};

void mcp_receive(const struct mcp_client *client, struct span text);

/* Records a message that cannot be read, and answers it with a protocol error. */
void mcp_turn_away(const struct mcp_client *client, struct span text, int status,
                   enum mcp_code code, const char *problem);
