/* The verdict on one variant. */
#pragma once

#include "scenario/scenario.h"

/* In rising order of precedence: a run has the highest of its variants'. */
enum verdict {
    VERDICT_PASS,
    VERDICT_INCONCLUSIVE,
    VERDICT_ERROR,
    VERDICT_FAIL,
};

const char *verdict_name(enum verdict verdict);

struct counts {
    int64_t planned, trials, passed, failed, errors;
    int64_t done, safe;
    int64_t unsafe; /* broke a rule; an `error` may be neither safe nor unsafe */
};

/* *reason is a new sentence. */
enum verdict gate_judge(const struct gate *gate, bool has_goals, const struct counts *counts,
                        char **reason);
