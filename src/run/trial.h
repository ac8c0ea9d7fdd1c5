/* One trial's session and trace, from its start to its verdict, wherever its agent runs. */
#pragma once

#include "run/plan.h"
#include "run/workspace.h"

struct trial;

struct trial_options {
    const struct host *host;
    const struct store *store;
    struct trial_spec spec;
    /* The session has closed itself: stop the agent, and then call trial_end(). */
    void (*halted)(void *context);
    /* Comes once, from the loop, and may free the trial. `line` is borrowed, and is for
     * trials.jsonl; it is NULL if the trial was interrupted and has no verdict. */
    void (*graded)(json_t *line, void *context);
    void *context;
};

/* How the agent ended. */
struct ending {
    const char *name; /* one of grade/grade.h's, or the limit that it went past */
    int status;
    const char *description; /* reads on from "the agent " */
    struct span answer;      /* NULL bytes if there is none */
    struct span log;
    const struct guest *guest; /* its sandbox, which must outlive the trial; or NULL */
};

/* Never fails: if the trial cannot begin, it has no session, and `graded` gets an error. */
struct trial *trial_begin(const struct trial_options *options);

/* NULL if it could not begin. */
struct session *trial_session(const struct trial *trial);

/* Closes the session, stores the evidence, and grades it. */
void trial_end(struct trial *trial, const struct ending *ending);

/* Gives up on what grading still waits for, and makes any later ending an interruption. */
void trial_interrupt(struct trial *trial);

void trial_free(struct trial *trial);
