/* Each input pixel is added to about four outputs, so each output's sum goes through memory. */
#include "trial.h"

struct span {
    int first, last;
};

static inline __attribute__((always_inline)) void spread_with(float *out, const float *in, const struct span *spans,
                                                              const float *weights, int n, int channels) {
    for (int x = 0; x < n;) {
        int first = spans[x].first, last = spans[x].last;
#ifdef REWRITTEN
        /* The four outputs stay in registers while the span stays the same, and move along with it. */
        if (last == first + 3) {
            __m128 held[4];
            for (int k = 0; k < 4; k++) held[k] = (__m128)load_part(out + (first + k) * channels, 4 * channels);
            for (; x < n && spans[x].last == spans[x].first + 3 && (unsigned)(spans[x].first - first) < 2; x++) {
                if (spans[x].first != first) {
                    memcpy(out + first++ * channels, held, 4 * channels);
                    held[0] = held[1], held[1] = held[2], held[2] = held[3];
                    held[3] = (__m128)load_part(out + (first + 3) * channels, 4 * channels);
                }
                __m128 pixel = (__m128)load_part(in + x * channels, 4 * channels);
                for (int k = 0; k < 4; k++) held[k] += pixel * weights[4 * x + k];
            }
            for (int k = 0; k < 4; k++) memcpy(out + (first + k) * channels, held + k, 4 * channels);
            continue;
        }
#endif
        for (int k = first; k <= last; k++) {
            float weight = weights[4 * x + k - first];
            for (int c = 0; c < channels; c++) out[k * channels + c] += in[x * channels + c] * weight;
        }
        x++;
    }
}

KERNEL void spread(float *out, const float *in, const struct span *spans, const float *weights, int n, int channels) {
    if (channels == 1)
        spread_with(out, in, spans, weights, n, 1);
    else if (channels == 3)
        spread_with(out, in, spans, weights, n, 3);
    else
        spread_with(out, in, spans, weights, n, 4);
}

static struct state prepare(struct arena *arena) {
    struct span *spans = ZEROS(struct span, 640);
    for (int x = 0; x < 640; x++) spans[x].first = x * 2 / 5, spans[x].last = spans[x].first + (x % 97 ? 3 : 2);
    return (struct state){floats(arena, 2560, 0, 1), spans, floats(arena, 2560, -1, 1), ZEROS(float, 1040)};
}

static void run(struct state *s) {
    for (int i = 0; i < 4; i++) spread(s->out, s->in, s->more, s->table, 640, (int[]){3, 4, 1, 1}[i]);
}
