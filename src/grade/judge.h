/* What the kinds of check share. */
#pragma once

#include "scenario/scenario.h"
#include "state/state.h"
#include "trace/evidence.h"

/* One trial under judgement. The parts that cost something are made when a check first needs them.
 */
struct judging {
    const struct scenario *scenario;
    const struct evidence *evidence;
    struct state *final_state;
    struct state *with_actions; /* apart, since the state may have its own table `actions` */
    json_t *balance;
    GError *error; /* set if Paddock could not judge */

    /* Why the last check did not hold. */
    char *message;
    const struct action *step; /* or NULL */
};

/* Sets the reason, and returns false. */
bool judge_against(struct judging *judging, const struct action *step, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns whether the check holds. */
typedef bool judge(struct judging *judging, const struct check *check);

/* An agent's own tools are known only from its model calls, so a slip in an `own_tool` matcher is
 * found only now. Sets judging->error and returns false for one. */
judge own_tools_are_known;

/* route.c: what the agent did. */
judge judge_calls, judge_order, judge_never, judge_always, judge_before;
/* state.c: what it left in the state. */
judge judge_state, judge_trace, judge_unchanged, judge_same_state;
/* output.c: what it said and wrote. */
judge judge_answer, judge_file, judge_command;
