/* Computes the power spectra of overlapping frames of a signal with a radix-2 FFT. */
#include "workload.h"
#include <math.h>

struct state {
    size_t frames, n;
    size_t *reversed;
    float *signal, *cosine, *sine, *re, *im, *power;
};

/* Transforms in place. The input is in bit-reversed order. */
void fft(size_t n, const float *cosine, const float *sine, float *re, float *im) {
    for (size_t half = 1; half < n; half *= 2) {
        size_t stride = n / (2 * half);
        for (size_t start = 0; start < n; start += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                size_t a = start + k, b = a + half;
                float tr = re[b] * cosine[k * stride] + im[b] * sine[k * stride];
                float ti = im[b] * cosine[k * stride] - re[b] * sine[k * stride];
                re[b] = re[a] - tr;
                im[b] = im[a] - ti;
                re[a] += tr;
                im[a] += ti;
            }
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    size_t n = 4;
    while (n < (size_t)(size ? size : 1024))
        n *= 2;
    s->n = n;
    s->frames = size ? size : 300;
    size_t length = (s->frames + 1) * n / 2;
    s->reversed = ARENA_NEW(arena, size_t, n);
    s->signal = ARENA_NEW(arena, float, length);
    s->cosine = ARENA_NEW(arena, float, n);
    s->sine = ARENA_NEW(arena, float, n);
    s->re = ARENA_NEW(arena, float, n);
    s->im = ARENA_NEW(arena, float, n);
    s->power = ARENA_NEW(arena, float, s->frames * n / 2);
    for (size_t i = 0; i < n; i++) {
        double angle = 6.283185307179586 * (double)i / (double)n;
        s->cosine[i] = (float)cos(angle);
        s->sine[i] = (float)sin(angle);
        s->reversed[i] = s->reversed[i / 2] / 2 + i % 2 * (n / 2);
    }
    for (size_t i = 0; i < length; i++)
        s->signal[i] = (float)(arena->uniform(arena) - 0.5);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    size_t hop = s->n / 2;
    for (size_t f = 0; f < s->frames; f++) {
        for (size_t i = 0; i < s->n; i++) {
            s->re[s->reversed[i]] = s->signal[f * hop + i] * 0.5f * (1.0f - s->cosine[i]);
            s->im[i] = 0.0f;
        }
        fft(s->n, s->cosine, s->sine, s->re, s->im);
        for (size_t k = 0; k < hop; k++)
            s->power[f * hop + k] = s->re[k] * s->re[k] + s->im[k] * s->im[k];
    }
}
