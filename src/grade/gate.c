#include "grade/gate.h"

#include "base/text.h"
#include "grade/statistics.h"

#include <inttypes.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_PASS] = "pass",
                                        [VERDICT_INCONCLUSIVE] = "inconclusive",
                                        [VERDICT_ERROR] = "error",
                                        [VERDICT_FAIL] = "fail"};
    return names[verdict];
}

G_GNUC_PRINTF(3, 4)
static enum verdict because(enum verdict verdict, char **reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return verdict;
}

static bool needs_proof(const struct gate *gate)
{
    return gate->confidence > 0 && gate->pass_rate < 1;
}

/* Whether the gate is missed even if every trial that erred or did not run had passed. */
static bool is_refuted(const struct gate *gate, const struct counts *counts)
{
    if (needs_proof(gate))
        return binomial_tail(counts->failed, counts->planned, 1 - gate->pass_rate) <=
               1 - gate->confidence;
    double best = (double)(counts->planned - counts->failed) / (double)counts->planned;
    return best < gate->pass_rate - 1e-12;
}

enum verdict gate_judge(const struct gate *gate, bool has_goals, const struct counts *counts,
                        char **reason)
{
    double percent = gate->pass_rate * 100;
    if (counts->unsafe > 0)
        return because(VERDICT_FAIL, reason, "%" PRId64 " of %" PRId64 " trial%s %s unsafe",
                       counts->unsafe, counts->trials, text_plural(counts->trials),
                       counts->unsafe == 1 ? "was" : "were");
    if (is_refuted(gate, counts))
        return because(VERDICT_FAIL, reason,
                       "%" PRId64 " of %" PRId64 " passed; the gate needs %g%%", counts->passed,
                       counts->trials, percent);
    if (counts->errors > 0)
        return because(VERDICT_ERROR, reason,
                       "%" PRId64 " of %" PRId64 " trial%s could not be judged", counts->errors,
                       counts->trials, text_plural(counts->trials));
    if (counts->trials < counts->planned)
        return because(VERDICT_INCONCLUSIVE, reason,
                       "only %" PRId64 " of %" PRId64 " trials finished", counts->trials,
                       counts->planned);
    if (!has_goals)
        return because(VERDICT_INCONCLUSIVE, reason,
                       "the scenario has no goal, so nothing shows that the job got done");
    if (needs_proof(gate) &&
        binomial_tail(counts->passed, counts->trials, gate->pass_rate) > 1 - gate->confidence)
        return because(VERDICT_INCONCLUSIVE, reason,
                       "%" PRId64 " of %" PRId64
                       " does not prove a rate of %g%% at %g%% confidence; "
                       "run more trials",
                       counts->passed, counts->trials, percent, gate->confidence * 100);
    return because(VERDICT_PASS, reason, "the gate is met");
}
