#include "unit.h"

#include "grade/gate.h"

#include <math.h>

/* The exact chance of that verdict for an agent whose true rate is the gate's own. */
static double chance_of(enum verdict wanted, const struct gate *gate, int trials)
{
    double rate = gate->pass_rate;
    double chance = pow(1 - rate, trials);
    double sum = 0;
    for (int passed = 0; passed <= trials; passed++) {
        const struct counts counts = {trials, trials, passed, .failed = trials - passed};
        g_autofree char *reason = NULL;
        if (gate_judge(gate, true, &counts, &reason) == wanted)
            sum += chance;
        chance *= rate / (1 - rate) * (trials - passed) / (passed + 1);
    }
    return sum;
}

static void
a_rate_is_wrongly_proven_or_refuted_no_more_often_than_stated(void **unused G_GNUC_UNUSED)
{
    const struct gate gates[] = {{0.9, 0.95}, {0.5, 0.99}, {0.75, 0.8}};
    for (size_t index = 0; index < G_N_ELEMENTS(gates); index++) {
        double allowed = 1 - gates[index].confidence;
        double highest = 0;
        for (int trials = 1; trials <= 120; trials++) {
            highest = fmax(highest, chance_of(VERDICT_PASS, &gates[index], trials));
            assert_true(chance_of(VERDICT_FAIL, &gates[index], trials) <= allowed + 1e-9);
        }
        assert_true(highest <= allowed + 1e-9);
        assert_true(highest > 0.9 * allowed);
    }
}

static void errors_and_missing_trials_never_pass(void **unused G_GNUC_UNUSED)
{
    const struct {
        struct counts counts;
        enum verdict verdict;
    } cases[] = {
        {{10, 10, 7, .failed = 3}, VERDICT_PASS},
        {{10, 10, 6, .failed = 4}, VERDICT_FAIL},
        {{10, 10, 9, .errors = 1}, VERDICT_ERROR},
        {{10, 10, 5, .failed = 4, .errors = 1}, VERDICT_FAIL},
        {{10, 10, 9, .errors = 1, .unsafe = 1}, VERDICT_FAIL},
        {{10, 9, .passed = 9}, VERDICT_INCONCLUSIVE},
        {{10, 4, .failed = 4}, VERDICT_FAIL},
        {{.planned = 10}, VERDICT_INCONCLUSIVE},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autofree char *reason = NULL;
        assert_int_equal(gate_judge(&(struct gate){0.7, 0}, true, &cases[index].counts, &reason),
                         cases[index].verdict);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_is_wrongly_proven_or_refuted_no_more_often_than_stated),
        cmocka_unit_test(errors_and_missing_trials_never_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
