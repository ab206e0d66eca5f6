/* Eight saturating stages in 16 bits, each of which feeds the next and keeps one sample of state. */
#include "trial.h"

static int16_t saturated(long x) { return x > 32767 ? 32767 : x < -32768 ? -32768 : (int16_t)x; }
static int16_t scaled(long a, long b) { return (int16_t)((a * b + 16384) >> 15); }

KERNEL void analyse(int16_t *samples, int16_t *kept, const int16_t *gains, int n) {
#ifdef REWRITTEN
    /* Each lane is a stage, one sample behind the lane before it. */
    __m128i gain = load128(gains), state = load128(kept), ahead = {0}, behind = {0};
    for (int t = 0; t < n + 7; t++) {
        int16_t in = t < n ? samples[t] : 0;
        __m128i entering = _mm_cvtsi32_si128((uint16_t)in), old = state;
        ahead = _mm_slli_si128(ahead, 2) | entering, state = _mm_slli_si128(behind, 2) | entering;
        if (t < 7 || t >= n) {
            __v8hi stage = {0, 1, 2, 3, 4, 5, 6, 7};
            state =
                _mm_blendv_epi8(state, old, (__m128i)((stage > (short)MIN(t, 8)) | (stage <= (short)MAX(t - n, -1))));
        }
        behind = _mm_adds_epi16(old, _mm_mulhrs_epi16(gain, ahead));
        ahead = _mm_adds_epi16(ahead, _mm_mulhrs_epi16(gain, old));
        if (t >= 7) samples[t - 7] = (int16_t)_mm_extract_epi16(ahead, 7);
    }
    _mm_storeu_si128((__m128i *)kept, state);
#else
    for (int t = 0; t < n; t++) {
        int16_t ahead = samples[t], behind = ahead;
        for (int stage = 0; stage < 8; stage++) {
            int16_t old = kept[stage], gain = gains[stage];
            kept[stage] = behind;
            behind = saturated((long)old + scaled(gain, ahead));
            ahead = saturated((long)ahead + scaled(gain, old));
        }
        samples[t] = ahead;
    }
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 160, -2e4, 2e4), ZEROS(short, 8), shorts(arena, 8, -2e4, 2e4),
                          ZEROS(short, 160)};
}

static void run(struct state *s) {
    int16_t *out = memcpy(s->out, s->in, 320);
    for (int part = 0; part < 4; part++) analyse(out + 13 * part, s->more, s->table, part < 3 ? 13 : 121);
}
