#include "tune/verdict.h"

#include <stdlib.h>

#define WORTH_A_CHANGE 1.05 /* a gain */
#define ANOTHER_VALUE 1.15  /* a ratio of two costs */
#define WIDEST_SPREAD 0.3   /* between rounds, as a share of their median */

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

struct summary summarise_rounds(double *values, int rounds)
{
    qsort(values, (size_t)rounds, sizeof *values, by_value);
    return (struct summary){values[0], (values[(rounds - 1) / 2] + values[rounds / 2]) / 2,
                            values[rounds - 1]};
}

/* Of sorted values. The outer fifth on each side may stray. */
static int scatter(const double *values, int rounds, double negligible)
{
    const double spread = values[rounds - 1 - rounds / 5] - values[rounds / 5];

    return rounds < LEAST_ROUNDS || spread > WIDEST_SPREAD * values[rounds / 2] + negligible;
}

enum verdict judge_quantity(double *values, int rounds, double current, double negligible)
{
    const struct summary all = summarise_rounds(values, rounds);

    if (scatter(values, rounds, negligible))
        return VERDICT_NOISY;
    return all.least > current * ANOTHER_VALUE + negligible ||
                   all.most < current / ANOTHER_VALUE - negligible
               ? VERDICT_CHANGE
               : VERDICT_KEEP;
}

enum verdict judge_gains(double *gains, int rounds)
{
    const struct summary all = summarise_rounds(gains, rounds);

    if (scatter(gains, rounds, 0))
        return VERDICT_NOISY;
    return all.least >= WORTH_A_CHANGE ? VERDICT_CHANGE : VERDICT_KEEP;
}
