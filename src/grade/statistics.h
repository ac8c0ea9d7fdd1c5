/* What `passed` of `trials` says about an agent. */
#pragma once

#include <stdint.h>

struct interval {
    double low, high;
};

/* Wilson's, at 95%. With no trials it is everything. */
struct interval wilson_interval(int64_t passed, int64_t trials);

/* The chance that k trials drawn from these all passed: C(passed, k) / C(trials, k). */
double pass_k(int64_t passed, int64_t trials, int64_t k);

/* The chance of `count` or more successes in `trials`, each with chance `rate`. */
double binomial_tail(int64_t count, int64_t trials, double rate);
