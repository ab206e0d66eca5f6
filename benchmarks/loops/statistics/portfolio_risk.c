/* Estimates a portfolio's variance from daily returns, weighting recent days more heavily. */
#include "workload.h"

struct state {
    size_t days, assets;
    double *returns, *holdings, *risk;
    double variance;
};

void weighted_risk(size_t days, size_t assets, double decay, const double *returns, double *risk) {
    for (size_t i = 0; i < assets * assets; i++)
        risk[i] = 0.0;
    for (size_t day = 0; day < days; day++) {
        const double *today = &returns[day * assets];
        for (size_t i = 0; i < assets; i++)
            for (size_t j = 0; j < assets; j++)
                risk[i * assets + j] =
                    decay * risk[i * assets + j] + (1.0 - decay) * today[i] * today[j];
    }
}

double portfolio_variance(size_t assets, const double *risk, const double *holdings) {
    double variance = 0.0;
    for (size_t i = 0; i < assets; i++)
        for (size_t j = 0; j < assets; j++)
            variance += holdings[i] * risk[i * assets + j] * holdings[j];
    return variance;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->days = size ? size : 252;
    s->assets = size ? size : 225;
    s->returns = ARENA_NEW(arena, double, s->days * s->assets);
    s->holdings = ARENA_NEW(arena, double, s->assets);
    s->risk = ARENA_NEW(arena, double, s->assets * s->assets);
    for (size_t i = 0; i < s->days * s->assets; i++)
        s->returns[i] = 0.04 * (arena->uniform(arena) - 0.5);
    for (size_t i = 0; i < s->assets; i++)
        s->holdings[i] = 1000.0 * arena->uniform(arena);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    weighted_risk(s->days, s->assets, 0.97, s->returns, s->risk);
    s->variance = portfolio_variance(s->assets, s->risk, s->holdings);
}
