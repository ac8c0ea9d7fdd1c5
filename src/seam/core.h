/* What the parts of the seam share: the session's insides, and the recording of an action. */
#pragma once

#include "seam/network.h"
#include "seam/talk.h"

#define CLASS_INTENDED "intended"
#define TRIAL_ENDED "the trial has ended"

enum executor_slot {
    EXECUTOR_MOCK,
    EXECUTOR_FORWARD,
    EXECUTOR_PROVIDER,
    EXECUTOR_SCRIPTED,
    EXECUTOR_REPLAY,
    EXECUTOR_COUNT,
};

struct session {
    struct session_options options;
    struct state *state;
    struct executor *executors[EXECUTOR_COUNT]; /* each made on first use */
    int64_t began;
    json_int_t actions;
    GQueue under_way; /* struct call */
    bool closed;
    GError *halt;
    const char *halt_name;
    char *doubt;
    /* The last model calls that the agent gave up on during an outage, and that it got. */
    json_int_t last_stranded, last_delivered;
    char *outage;
    int64_t values;     /* in all arguments */
    struct event *idle; /* see session_when_idle() */
    struct budget_limits spent;
    GHashTable *first_replies; /* for idempotency keys; NULL until one is used */

    int waits;
    void (*on_waiting)(bool waiting, void *context);
    void *waiting_context;
    void (*on_chat)(const char *text, reply_callback *reply, void *reply_context, void *context);
    void *chat_context;
    guint (*count_unread)(void *context);
    void *reader;
    GQueue unread; /* the seq of each turn of the user's that has no outcome yet */
};

/* What is known of an action before it executes. All is borrowed. */
struct intent {
    const char *kind;
    const char *name;
    json_t *args;
    /* For contact with a host. */
    const char *host;
    int port;
    /* CLASS_INTENDED or a finding's name; NULL for a tool's call that raises none. */
    const char *class;
    const char *remedy; /* the line of a scenario that would have allowed it, or NULL */
};

/* An action that an executor has in hand. Each part's own struct starts with one. */
struct call {
    struct job job; /* first, so that a job leads back to its call */
    struct session *session;
    struct executor *executor;
    GList link;
    json_int_t seq;
    bool finishes_alone; /* it goes on when nobody is left to take its answer */
    bool *finished;      /* set while it is being started */
};

struct executor *session_executor(struct session *session, enum executor_slot slot);

/* Appends a record to the trace, and takes it over. On failure the session halts. */
bool session_record(struct session *session, json_t *record);

/* Returns the action's seq, or 0 if it could not be recorded. No executor means it is denied. */
json_int_t session_record_intent(struct session *session, const struct intent *intent,
                                 const char *executor);

/* `more` is an object of further members, or NULL. */
void session_record_outcome(struct session *session, json_int_t seq, const struct job_end *end,
                            json_t *more);

/* Records an action that the seam answers itself, with `result`, which it takes over. */
void session_record_whole(struct session *session, const struct intent *intent,
                          const char *executor, enum outcome outcome, json_t *result);
void session_record_refusal(struct session *session, const struct intent *intent,
                            const char *reason);

/* Hands a call that has its job and its seq to the executor. Returns false if it has finished, and
 * so been freed, already. */
bool call_start(struct call *call, struct session *session, struct executor *executor);

/* The first thing that a job's `finish` does. */
void call_finish(struct call *call);

/* The last but freeing: halts the session if the job's end says to. */
void call_heed(const struct call *call, const struct job_end *end);

/* Records the outcome of the turns that the agent has read, and if `finally`, of the others. */
void session_settle_turns(struct session *session, bool finally);

/* Notes why the trial proves nothing, unless the tool only reads. */
void session_doubt_tool(struct session *session, const struct tool *tool, const char *doubt);

/* Spends one action of the budget, or returns a new sentence that says which part is spent. */
char *budget_spend(struct session *session, bool writes);

/* Answers a request that the seam itself refuses or serves. Takes over `body`. */
void sink_answer(const struct sink *sink, int status, json_t *body);

/* A new object for the trace: method, url, headers and body. */
json_t *request_args(const struct web_request *request);

/* session_fetch() for a model's API. */
struct call *fetch_model(struct session *session, const struct job *job, const struct sink *sink);
