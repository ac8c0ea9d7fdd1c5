/* A trial whose agent runs elsewhere. It ends when it is told to, or at its time limit. */
#pragma once

#include "run/run.h"
#include "run/trial.h"

struct remote;

/* `graded` is as for a trial, and comes after the trial is committed or `error` is set. */
struct remote *remote_begin(struct run *run, const struct host *host, const struct trial_spec *spec,
                            void (*graded)(json_t *line, const GError *error, void *context),
                            void *context);

/* NULL if it could not begin. It stays valid after the end, and then refuses calls. */
struct session *remote_session(const struct remote *remote);
bool remote_has_ended(const struct remote *remote);

/* Each does nothing if it has ended. `answer` may be NULL. */
void remote_finish(struct remote *remote, const char *answer);
void remote_interrupt(struct remote *remote);

void remote_free(struct remote *remote);
