/* A run: its plan, its folder, its sandboxes and its running totals. */
#pragma once

#include "grade/tally.h"
#include "run/sandboxes.h"
#include "trace/store.h"

typedef struct suite scenario_suite;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario_suite, suite_free)

struct run_options {
    const struct suite *suite;
    const struct plan *plan;
    const struct suite_options *loaded_with; /* optional; kept for `paddock replay` */
    const char *out;                         /* NULL for a new folder under .paddock/runs */
    bool scratch;                            /* keeps no folder */
    bool agents;                             /* false if they run elsewhere */
    /* Optional. Told of each trial once it is committed. */
    void (*committed)(json_t *trial, void *context);
    void *context;
    void (*notify)(const char *text); /* as in struct host; called in a worker */
};

typedef struct run {
    struct run_options options;
    const struct plan *plan;
    struct store *store;
    struct sandboxes *sandboxes;
    struct tally *tally;
} paddock_run;

/* Refuses all that can be refused before a trial starts, and then leaves no folder. */
struct run *run_open(const struct run_options *options, GError **error);

/* Stores and counts a trial's line. */
bool run_commit(struct run *run, json_t *trial, GError **error);

/* Writes summary.json, and returns it. */
json_t *run_summarise(struct run *run, GError **error);

void run_free(struct run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(paddock_run, run_free)
