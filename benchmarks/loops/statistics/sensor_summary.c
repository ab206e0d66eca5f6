/* Summarizes each sensor's integer readings, skipping the ones marked as missing. */
#include "workload.h"

enum { MISSING = -32768 };

struct summary {
    int count, low, high, alarms;
    int64_t total;
};

struct state {
    int sensors, length;
    int16_t *readings;
    struct summary *summaries;
};

void summarize(int sensors, int length, int limit, const int16_t *readings, struct summary *out) {
    for (int i = 0; i < sensors; i++) {
        struct summary sum = {0, INT16_MAX, INT16_MIN, 0, 0};
        for (int t = 0; t < length; t++) {
            int v = readings[i * length + t];
            if (v == MISSING)
                continue;
            sum.count++;
            sum.total += v;
            if (v < sum.low)
                sum.low = v;
            if (v > sum.high)
                sum.high = v;
            if (v > limit)
                sum.alarms++;
        }
        out[i] = sum;
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->sensors = size ? size : 2000;
    s->length = size ? size : 1440;
    s->readings = ARENA_NEW(arena, int16_t, s->sensors * s->length);
    s->summaries = ARENA_NEW(arena, struct summary, s->sensors);
    for (int i = 0; i < s->sensors * s->length; i++) {
        int v = (int)(arena->uniform(arena) * 1200) - 200;
        s->readings[i] = (int16_t)(arena->uniform(arena) < 0.02 ? MISSING : v);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    summarize(s->sensors, s->length, 900, s->readings, s->summaries);
}
