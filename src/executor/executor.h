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
    json_t *result;
    json_t *wrote;       /* as from state_take_writes() */
    const GError *error; /* set if Paddock itself failed, so that the trial proves nothing */
};

/* The caller's, and alive until `finish` is called. That happens once, perhaps inside `start`. */
struct job {
    const struct tool *tool;
    json_t *args; /* valid, with defaults filled in */
    void (*finish)(struct job *job, const struct job_end *end);
};

struct executor {
    const char *name;
    void (*start)(struct executor *executor, struct job *job);
    /* Finishes the job before it returns. */
    void (*cancel)(struct executor *executor, struct job *job);
    /* No job may be unfinished. */
    void (*free)(struct executor *executor);
};

/* The result of a call that failed: a new {"error": MESSAGE}. */
json_t *error_result(const char *format, ...) G_GNUC_PRINTF(1, 2);
