/* The variance of each line of a table with gaps, along either axis. */
#include "trial.h"

KERNEL void variances(double *out, const double *table, long lines, long line_stride, long n, long stride) {
    long line = 0;
#ifdef REWRITTEN
    for (; line + 4 <= lines; line += 4) {
        __m256d sum = {0}, squares = {0}, count = {0};
        for (int pass = 0; pass < 2; pass++) {
            __m256d mean = sum / count;
            for (long i = 0; i < n; i++) {
                const double *at = table + line * line_stride + i * stride;
                __m256d x = {at[0], at[line_stride], at[2 * line_stride], at[3 * line_stride]},
                        there = (__m256d)(x == x);
                /* Neither sum can be -0, so adding 0 leaves it as it is. */
                if (pass)
                    squares += _mm256_and_pd((x - mean) * (x - mean), there);
                else
                    sum += _mm256_and_pd(x, there), count += _mm256_and_pd(_mm256_set1_pd(1), there);
            }
        }
        _mm256_storeu_pd(out + line, squares / count);
    }
#endif
    for (; line < lines; line++) {
        const double *x = table + line * line_stride;
        double sum = 0, squares = 0;
        long count = 0;
        for (long i = 0; i < n; i++)
            if (!isnan(x[i * stride])) sum += x[i * stride], count++;
        double mean = sum / (double)count;
        for (long i = 0; i < n; i++)
            if (!isnan(x[i * stride])) squares += (x[i * stride] - mean) * (x[i * stride] - mean);
        out[line] = squares / (double)count;
    }
}

static struct state prepare(struct arena *arena) {
    double *table = doubles(arena, 250000, 0, 100);
    for (int i = 0; i < 250000; i++) table[i] = table[i] < 2 ? NAN : table[i];
    return (struct state){table, ZEROS(double, 100), .out = ZEROS(double, 2500)};
}

static void run(struct state *s) {
    variances(s->more, s->in, 100, 1, 2500, 100), variances(s->out, s->in, 2500, 100, 100, 1);
}
