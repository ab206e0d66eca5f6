/* A row of a table of five states, whose sums are taken on logarithms by a cubic in four pieces. */
#include "trial.h"

static const float cubics[4][4] = {{-0.00935f, 0.13064f, 0.49882f, 0.6932f},
                                   {-0.01561f, 0.14495f, 0.48807f, 0.69584f},
                                   {-0.00699f, 0.08668f, 0.62116f, 0.59349f},
                                   {-0.00051f, 0.01079f, 0.92309f, 0.18528f}};

static float cubic(const float *c, float x) { return ((c[0] * x + c[1]) * x + c[2]) * x + c[3]; }

static float joined(float high, float low) {
    float gap = high - low;
    if (gap >= 8) return high;
    if (gap <= 1) return cubic(cubics[0], gap) + low;
    if (gap <= 2) return cubic(cubics[1], gap) + low;
    return gap <= 4 ? cubic(cubics[2], gap) + low : cubic(cubics[3], gap) + low;
}

static float add(float a, float b) { return a < b ? joined(b, a) : joined(a, b); }

#ifdef REWRITTEN
INLINE __m256 add_lanes(__m256 a, __m256 b) {
    __m256 high = _mm256_max_ps(b, a), low = _mm256_min_ps(a, b), gap = high - low, sum;
    __m256i piece = (__m256i)(3 + (gap <= 1) + (gap <= 2) + (gap <= 4));
    for (int i = 0; i < 4; i++) {
        __m128 choices = {cubics[0][i], cubics[1][i], cubics[2][i], cubics[3][i]};
        __m256 term = _mm256_permutevar_ps(_mm256_set_m128(choices, choices), piece);
        sum = i ? sum * gap + term : term;
    }
    return _mm256_blendv_ps(sum + low, high, (__m256)(gap >= 8));
}
#endif

/* State 0 comes from the cell up and to the left, 1 and 2 from above, and 3 and 4 from the left. */
KERNEL void advance(float (*row)[5], float (*above)[5], const float *scores, const float *moves, int n) {
    int j = 1;
#ifdef REWRITTEN
    for (; j + 8 <= n; j += 8) {
        __m256 corner[5], up[3];
        for (int lane = 0; lane < 8; lane++) {
            for (int k = 0; k < 5; k++) corner[k][lane] = above[j + lane - 1][k];
            for (int k = 0; k < 3; k++) up[k][lane] = above[j + lane][k];
        }
        __m256 match = corner[0] + moves[0];
        for (int k = 1; k < 5; k++) match = add_lanes(match, corner[k] + moves[k]);
        for (int k = 1; k < 3; k++) up[k] = add_lanes(up[0] + moves[4 + k], up[k] + moves[8 + k]);
        up[0] = match + _mm256_loadu_ps(scores + j);
        for (int lane = 0; lane < 8; lane++)
            for (int k = 0; k < 3; k++) row[j + lane][k] = up[k][lane];
    }
    __m256 left = {row[0][3], row[0][4]}, opening = {moves[7], moves[8]}, staying = {moves[11], moves[12]};
    for (int at = 1; at < j; at++) {
        left = add_lanes(row[at - 1][0] + opening, left + staying);
        row[at][3] = left[0], row[at][4] = left[1];
    }
#endif
    for (; j < n; j++) {
        float match = above[j - 1][0] + moves[0];
        for (int k = 1; k < 5; k++) match = add(match, above[j - 1][k] + moves[k]);
        row[j][0] = match + scores[j];
        for (int k = 1; k < 3; k++) row[j][k] = add(above[j][0] + moves[4 + k], above[j][k] + moves[8 + k]);
        for (int k = 3; k < 5; k++) row[j][k] = add(row[j - 1][0] + moves[4 + k], row[j - 1][k] + moves[8 + k]);
    }
}

enum { SIDE = 201 };

static struct state prepare(struct arena *arena) {
    static const float moves[13] = {-0.05f, -0.6f, -2.3f, -0.6f, -2.3f, -4.4f, -4.8f,
                                    -4.4f,  -4.8f, -0.9f, -0.1f, -0.9f, -0.1f};
    float *kept = memcpy(ZEROS(float, 13), moves, sizeof moves);
    return (struct state){floats(arena, SIDE * SIDE, -2, 1.3), kept, .out = ZEROS(float, 5 * SIDE * SIDE)};
}

static void run(struct state *s) {
    float(*cells)[5] = s->out;
    for (int i = 1; i < SIDE; i++)
        advance(cells + i * SIDE, cells + (i - 1) * SIDE, (float *)s->in + i * SIDE, s->more, SIDE);
}
