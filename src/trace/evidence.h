/* All that one trial stored, read back and checked. Grading and showing use nothing else. The
 * records are described in docs/formats.md. */
#pragma once

#include "trace/store.h"

/* An intent joined with its outcome. */
struct action {
    int64_t seq; /* from 1 */
    const char *kind;
    const char *name;
    const json_t *args;
    const char *host; /* or NULL */
    bool succeeded;
    int64_t ended_after; /* the last action that had begun when this one ended */
    json_t *intent;
    json_t *outcome; /* NULL if the trace has none */
};

typedef struct evidence {
    json_t *start;
    GPtrArray *actions; /* struct action, by seq */
    /* struct action, for matchers: the actions and, after each model call, one of kind "own_tool"
     * with its seq for each tool that the model called. */
    GPtrArray *moves;
    json_t *asides;            /* an array: the model calls of the simulated user and the judge */
    json_t *state_changes;     /* an array, as from state_diff() */
    json_t *reference_changes; /* the same for the reference, if a check needed it */
    json_t *file_changes;      /* an array */
    json_t *files;             /* paths to what `file` checks found there */
    json_t *commands;          /* names of `command` and `judge` checks to how they ended */
    json_t *end;               /* NULL if the trace has none */
    json_t *verdict;           /* likewise */
} trial_evidence;

struct evidence *evidence_read(const struct store *store, const char *id, const json_t *seal,
                               GError **error);
void evidence_free(struct evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trial_evidence, evidence_free)

/* The new last record of the trial with that line in trials.jsonl. */
json_t *evidence_verdict_record(const json_t *trial);

/* A new object with the columns of the table `actions`, in order. */
json_t *action_row(const struct action *action);

/* Those objects for all actions, one a line. */
GString *evidence_action_lines(const struct evidence *evidence);

/* A new `refund {"id":9}`, cut to fit a line. */
char *action_describe(const struct action *action);

/* A new {"input", "output"} for the agent's model calls, or NULL if it made none. */
json_t *evidence_tokens(const struct evidence *evidence);
