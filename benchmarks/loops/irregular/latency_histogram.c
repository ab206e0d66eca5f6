/* Bins request latencies by endpoint and reads off each endpoint's 99th percentile. */
#include "workload.h"
#include <math.h>
#include <string.h>

struct state {
    int requests, endpoints, bins;
    int *endpoint, *counts;
    float *latency, *tail;
};

void bin_latencies(int requests, int bins, float bin_width, const int *endpoint,
                   const float *latency, int *counts) {
    for (int i = 0; i < requests; i++) {
        int bin = (int)(latency[i] / bin_width);
        if (bin >= bins)
            bin = bins - 1;
        counts[endpoint[i] * bins + bin]++;
    }
}

static int percentile_bin(const int *counts, int bins, double fraction) {
    int total = 0, bin = 0;
    for (int b = 0; b < bins; b++)
        total += counts[b];
    for (int seen = counts[0]; seen < fraction * total; seen += counts[bin])
        bin++;
    return bin;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->requests = size ? size * size : 2500000;
    s->endpoints = size ? size : 120;
    s->bins = size ? size : 200;
    s->endpoint = ARENA_NEW(arena, int, s->requests);
    s->latency = ARENA_NEW(arena, float, s->requests);
    s->counts = ARENA_NEW(arena, int, s->endpoints * s->bins);
    s->tail = ARENA_NEW(arena, float, s->endpoints);
    for (int i = 0; i < s->requests; i++) {
        double u = arena->uniform(arena);
        s->endpoint[i] = (int)(u * u * s->endpoints);
        s->latency[i] = (float)(2.0 - 60.0 * log(1.0 - arena->uniform(arena)));
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    float bin_width = 500.0f / (float)s->bins;
    memset(s->counts, 0, sizeof(int) * s->endpoints * s->bins);
    bin_latencies(s->requests, s->bins, bin_width, s->endpoint, s->latency, s->counts);
    for (int e = 0; e < s->endpoints; e++)
        s->tail[e] = bin_width * (float)percentile_bin(&s->counts[e * s->bins], s->bins, 0.99);
}
