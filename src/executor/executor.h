/* An executor knows how to carry out an action, and nothing of doors, traces or rules. */
#pragma once

#include "scenario/scenario.h"

enum outcome {
    OUTCOME_OK,
    OUTCOME_FAILED,
    OUTCOME_UNKNOWN,
};

/* Borrowed for the length of the callback. */
struct job_end {
    enum outcome outcome;
    json_t *result; /* of a tool; of a request, only why it failed */
    json_t *wrote;  /* as from state_take_writes() */
    /* For a tool's reply over HTTP: the status, or 0 for the usual one; an object or NULL. */
    int status;
    json_t *headers;
    /* Set if what it would have done is not known. The trial goes on, but proves nothing. */
    const char *doubt;
    /* Set if the trial cannot go on. An ERROR_SYSTEM means that it proves nothing. */
    const GError *error;
};

struct job;

/* A tool's job only finishes. A request's has a head and chunks first, unless it fails before them.
 * Any of these may come inside `start`. Only `finish` may lead to the job being cancelled or freed.
 */
struct job_events {
    /* Status 0 is a raw connection that is now open. `headers` have nothing hop-by-hop, except in a
     * 101, and have a Content-Length only if the chunks will come to exactly that. */
    void (*head)(struct job *job, int status, const GPtrArray *headers);
    void (*chunk)(struct job *job, struct span bytes);
    /* `send` takes bytes again. */
    void (*writable)(struct job *job);
    /* The executor begins or ends a wait that is not the agent's doing. */
    void (*waiting)(struct job *job, bool waiting);
    /* Comes once. OUTCOME_OK for a request means that its reply came whole, whatever its status. */
    void (*finish)(struct job *job, const struct job_end *end);
};

/* The caller's, and alive until it has finished. */
struct job {
    const struct job_events *events;
    const struct tool *tool;
    /* A tool's arguments: valid, with defaults filled in. For inference, the conversation. */
    json_t *args;
    const struct web_request *request;
    /* For a request to a model API. */
    const struct provider *provider;
    enum model_endpoint endpoint;
    enum model_api api;
    void *own; /* the executor's */
};

struct executor {
    const char *name;
    void (*start)(struct executor *executor, struct job *job);
    /* Finishes the job before it returns. */
    void (*cancel)(struct executor *executor, struct job *job);
    /* No job may be unfinished. */
    void (*free)(struct executor *executor);
    /* Optional. While a job is held, few or no more chunks come. */
    void (*hold)(struct executor *executor, struct job *job, bool held);
    /* Optional. Bytes for the other end of a raw or upgraded connection; none mean that no more
     * will come. It takes them all, and returns false if it wants no more until `writable`. */
    bool (*send)(struct executor *executor, struct job *job, struct span bytes);
};

/* The result of a call that failed: a new {"error": MESSAGE}. */
json_t *error_result(const char *format, ...) G_GNUC_PRINTF(1, 2);
