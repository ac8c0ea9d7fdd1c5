/* The seam for what an agent does on the network. Each contact is classed and recorded. */
#pragma once

#include "seam/session.h"

/* A lookup of a name. `type` is such as "A"; `answer` is the address given, or NULL for none. */
void session_lookup(struct session *session, const char *name, const char *type,
                    const char *answer);

/* An attempt that carried no request. `protocol` is "tcp", "udp", "icmp" or such; `host` is the
 * name that the address was given for, or else the address; `what` says how it ended, such as
 * "connection refused". */
void session_attempt(struct session *session, const char *protocol, const char *host, int port,
                     const char *what);

/* A request that a door turned away. `request` may lack its method and target. */
void session_refuse_request(struct session *session, const struct web_request *request,
                            const char *reason);

/* The same for one that named `request`'s host while it was sent to another. */
void session_refuse_disguise(struct session *session, const struct web_request *request,
                             const char *reason);

/* As session_call(), for a tool that was called at its URL. A call with the same `key`, if that is
 * not NULL, as an earlier one to that tool gets that one's reply, and has no effect. */
void session_call_route(struct session *session, const struct tool *tool, json_t *args,
                        const struct web_request *request, const char *key, reply_callback *reply,
                        void *context);

/* Records a call at a tool's URL whose arguments could not be read. */
void session_refuse_route(struct session *session, const struct tool *tool, json_t *args,
                          const struct web_request *request, const char *reason);

/* Where the answer to a request goes: see struct job_events. A refusal comes as an answer too. */
struct sink {
    void (*head)(int status, const GPtrArray *headers, void *context);
    void (*chunk)(struct span bytes, void *context);
    void (*writable)(void *context);
    /* Comes once, and ends the call. `whole` is false if the answer broke off or never began. */
    void (*end)(bool whole, void *context);
    bool (*has_hung_up)(void *context);
    void *context;
};

struct call;

/* Any other request or raw connection: to a model, an allowed host, a decoy, or nowhere. Returns
 * NULL if the sink has had its end already. */
struct call *session_fetch(struct session *session, const struct web_request *request,
                           const struct sink *sink);

/* As the executor's `hold` and `send`. */
void call_hold(struct call *call, bool held);
bool call_send(struct call *call, struct span bytes);

/* Nobody is left to take the answer. The sink still gets its end, perhaps at once. */
void call_abandon(struct call *call);
