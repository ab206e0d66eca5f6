/* The inverse of lattice.c. Its output feeds back at once, so stages cannot run on different samples. */
#include "trial.h"

static int16_t saturated(long x) { return x > 32767 ? 32767 : x < -32768 ? -32768 : (int16_t)x; }
static int16_t scaled(long a, long b) { return a == -32768 && b == -32768 ? 32767 : (int16_t)((a * b + 16384) >> 15); }

static int16_t one_sample(int16_t value, int16_t *kept, const int16_t *gains) {
    for (int stage = 7; stage >= 0; stage--) {
        value = saturated((long)value - scaled(gains[stage], kept[stage]));
        kept[stage + 1] = saturated((long)kept[stage] + scaled(gains[stage], value));
    }
    return kept[0] = value;
}

KERNEL void synthesise(int16_t *out, const int16_t *in, int16_t *kept, const int16_t *gains, int n) {
    for (int t = 0; t < n; t++) {
#ifdef REWRITTEN
        /* Guesses that the chain of differences never saturates, which makes it a running sum, and then checks. */
        __m128i gain = load128(gains), state = load128(kept), last = {0};
        if (!_mm_movemask_epi8(_mm_cmpeq_epi16(gain, _mm_set1_epi16(-32768)))) {
            int first = t;
            for (; t < n; t++) {
                __m128i terms = _mm_mulhrs_epi16(gain, state), start = _mm_set1_epi16(in[t]);
                __m128i sums = _mm_add_epi16(terms, _mm_srli_si128(terms, 2));
                sums = _mm_add_epi16(sums, _mm_srli_si128(sums, 4));
                __m128i values = _mm_sub_epi16(_mm_sub_epi16(start, sums), _mm_srli_si128(sums, 8));
                __m128i wrong = values ^ _mm_subs_epi16(_mm_alignr_epi8(start, values, 2), terms);
                if (!_mm_testz_si128(wrong, wrong)) break;
                last = _mm_adds_epi16(state, _mm_mulhrs_epi16(gain, values));
                state = _mm_blend_epi16(_mm_slli_si128(last, 2), values, 1);
                out[t] = (int16_t)_mm_cvtsi128_si32(values);
            }
            if (t > first) _mm_storeu_si128((__m128i *)kept, state), kept[8] = (int16_t)_mm_extract_epi16(last, 7);
            if (t == n) break;
        }
#endif
        out[t] = one_sample(in[t], kept, gains);
    }
}

static struct state prepare(struct arena *arena) {
    int16_t *in = shorts(arena, 160, -2e3, 2e3);
    in[70] = in[71] = 32767; /* so that the guess fails too */
    return (struct state){in, ZEROS(short, 9), shorts(arena, 8, -1e4, 1e4), ZEROS(short, 160)};
}

static void run(struct state *s) {
    for (int part = 0; part < 4; part++)
        synthesise((int16_t *)s->out + 13 * part, (int16_t *)s->in + 13 * part, s->more, s->table, part < 3 ? 13 : 121);
}
