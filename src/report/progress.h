/* A progress bar on stderr, if that is a terminal. */
#pragma once

#include "base/json.h"

struct progress {
    bool shown;
    int64_t planned, finished, failed, errors;
    int64_t began, drawn;
};

struct progress progress_start(int64_t planned);

/* Counts a line of trials.jsonl. */
void progress_add(struct progress *progress, const json_t *trial);

/* Prints a line on stderr, over the bar if there is one. */
void progress_notify(const char *text);

/* Rubs the bar out. */
void progress_end(const struct progress *progress);
