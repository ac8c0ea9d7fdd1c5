/* The seam: the one path that every action takes. A session is one agent's view of one world.
 *
 *     validate > record the intent > execute > record the outcome > reply
 *
 * Nothing executes unless its intent is in the trace. */
#pragma once

#include "executor/executor.h"
#include "executor/host.h"
#include "state/state.h"
#include "trace/chain.h"
#include "trace/evidence.h"

struct session;

struct session_options {
    const struct scenario *scenario;
    const struct host *host;
    struct chain *trace;              /* NULL to keep none */
    const struct evidence *recording; /* the trial whose model replies are replayed, or NULL */
    /* Optional. The session has closed itself, for session_halt(). It must not be freed inside. */
    void (*halted)(void *context);
    void *context;
};

struct reply {
    enum outcome outcome;
    json_t *result; /* borrowed */
    bool unknown_tool;
    /* For a tool's reply over HTTP. */
    int status;
    json_t *headers; /* an object, or NULL */
};

typedef void reply_callback(const struct reply *reply, void *context);

struct session *session_new(const struct session_options *options, GError **error);

/* Closes it first. Accepts NULL. */
void session_free(struct session *session);

/* Calls the tool of that name. `args` is whatever the agent sent, or NULL. The reply comes once,
 * perhaps before this returns. */
void session_call(struct session *session, const char *name, json_t *args, reply_callback *reply,
                  void *context);

/* Records an attempt that a door turned away. */
void session_refuse(struct session *session, const char *kind, const char *name, json_t *args,
                    const char *reason);

/* Tells `callback` when the agent begins and ends waiting for something that is not its doing, so
 * that its clock can stand still. Waits that overlap are told as one. NULL to stop. */
void session_on_waiting(struct session *session, void (*callback)(bool waiting, void *context),
                        void *context);

/* Begins or ends such a wait. */
void session_wait(struct session *session, bool waiting);

/* Closes the session for `cause`, which session_halt() then gives. Only the first counts. */
void session_fail(struct session *session, const GError *cause);

/* Makes `event` active once nothing is under way. NULL to stop. */
void session_when_idle(struct session *session, struct event *event);

/* Why the trial proves nothing although it ran to its end, or NULL. */
const char *session_doubt(const struct session *session);

/* Cancels what is under way. Later calls are recorded and refused. */
void session_close(struct session *session);

/* Why it closed itself, or NULL: an ERROR_SYSTEM if Paddock failed, or an ERROR_INPUT that reads on
 * from "the agent " if that went past a limit. */
const GError *session_halt(const struct session *session);

/* For an ERROR_INPUT, the trial's ending: "actions", DIVERGENCE or "stopped". */
const char *session_halt_name(const struct session *session);

bool session_is_closed(const struct session *session);
const struct scenario *session_scenario(const struct session *session);
const struct host *session_host(const struct session *session);
const struct world *session_world(const struct session *session);
const struct state *session_state(const struct session *session);

/* Seconds since it began. */
double session_time(const struct session *session);
