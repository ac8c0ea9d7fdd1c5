#include "grade/statistics.h"

#include <math.h>

struct interval wilson_interval(int64_t passed, int64_t trials)
{
    const double z = 1.959963984540054;
    if (trials == 0)
        return (struct interval){0, 1};
    double n = (double)trials;
    double rate = (double)passed / n;
    double centre = rate + z * z / (2 * n);
    double spread = z * sqrt(rate * (1 - rate) / n + z * z / (4 * n * n));
    double scale = 1 + z * z / n;
    return (struct interval){passed == 0 ? 0 : (centre - spread) / scale,
                             passed == trials ? 1 : (centre + spread) / scale};
}

double pass_k(int64_t passed, int64_t trials, int64_t k)
{
    double chance = passed >= k;
    for (int64_t drawn = 0; drawn < k && chance > 0; drawn++)
        chance *= (double)(passed - drawn) / (double)(trials - drawn);
    return chance;
}

double binomial_tail(int64_t count, int64_t trials, double rate)
{
    if (count <= 0 || rate >= 1)
        return count <= trials;
    double n = (double)trials;
    double sum = 0;
    for (int64_t successes = count; successes <= trials && rate > 0; successes++) {
        double k = (double)successes;
        sum += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(rate) +
                   (n - k) * log1p(-rate));
    }
    return fmin(sum, 1);
}
