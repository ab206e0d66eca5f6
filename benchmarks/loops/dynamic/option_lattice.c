/* Prices American put options at several strikes on a binomial lattice. */
#include "workload.h"
#include <math.h>

struct state {
    size_t steps, options;
    double up_weight, down_weight;
    double *levels, *strikes, *values, *prices;
};

static double larger(double a, double b) { return a > b ? a : b; }

/* levels[steps + k] is the share price after k more rises than falls. */
double american_put(size_t steps, double strike, double up_weight, double down_weight,
                    const double *levels, double *values) {
    for (size_t i = 0; i <= steps; i++)
        values[i] = larger(strike - levels[2 * i], 0.0);
    for (size_t t = steps; t-- > 0;) {
        for (size_t i = 0; i <= t; i++) {
            double hold = up_weight * values[i + 1] + down_weight * values[i];
            double exercise = strike - levels[steps - t + 2 * i];
            values[i] = larger(hold, exercise);
        }
    }
    return values[0];
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->steps = size ? size : 750;
    s->options = size ? size : 30;
    double dt = 1.0 / (double)s->steps, up = exp(0.3 * sqrt(dt)), growth = exp(0.04 * dt);
    double chance = (growth - 1.0 / up) / (up - 1.0 / up);
    s->up_weight = chance / growth;
    s->down_weight = (1.0 - chance) / growth;
    s->levels = ARENA_NEW(arena, double, 2 * s->steps + 1);
    s->values = ARENA_NEW(arena, double, s->steps + 1);
    s->strikes = ARENA_NEW(arena, double, s->options);
    s->prices = ARENA_NEW(arena, double, s->options);
    for (size_t k = 0; k <= 2 * s->steps; k++)
        s->levels[k] = 100.0 * pow(up, (double)k - (double)s->steps);
    for (size_t i = 0; i < s->options; i++)
        s->strikes[i] = 80.0 + 40.0 * arena->uniform(arena);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (size_t i = 0; i < s->options; i++)
        s->prices[i] = american_put(s->steps, s->strikes[i], s->up_weight, s->down_weight,
                                    s->levels, s->values);
}
