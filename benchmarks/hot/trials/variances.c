/* The variance of each line of a table with gaps, along either axis. An odometer steps from line to line. */
#include "trial.h"

struct walk {
    int dimensions;
    long left, index[8], shape[8], strides[8];
    const double *at;
};

static void step(struct walk *walk) {
    for (int d = walk->dimensions - 1; d >= 0; d--) {
        if (++walk->index[d] < walk->shape[d]) {
            walk->at += walk->strides[d];
            break;
        }
        walk->at -= (walk->shape[d] - 1) * walk->strides[d], walk->index[d] = 0;
    }
    walk->left--;
}

KERNEL void variances(double *out, struct walk walk, long n, long stride) {
#ifdef REWRITTEN
    for (; walk.left >= 4; out += 4) {
        const double *lines[4];
        for (int lane = 0; lane < 4; lane++) lines[lane] = walk.at, step(&walk);
        __m256d sum = {0}, squares = {0}, count = {0};
        for (int pass = 0; pass < 2; pass++) {
            __m256d mean = sum / count;
            for (long i = 0; i < n; i++) {
                __m256d x = {lines[0][i * stride], lines[1][i * stride], lines[2][i * stride], lines[3][i * stride]};
                __m256d there = (__m256d)(x == x);
                /* Neither sum can be -0, so adding 0 leaves it as it is. */
                if (pass)
                    squares += _mm256_and_pd((x - mean) * (x - mean), there);
                else
                    sum += _mm256_and_pd(x, there), count += _mm256_and_pd(_mm256_set1_pd(1), there);
            }
        }
        _mm256_storeu_pd(out, squares / count);
    }
#endif
    for (; walk.left; step(&walk)) {
        const double *x = walk.at;
        double sum = 0, squares = 0;
        long count = 0;
        for (long i = 0; i < n; i++)
            if (!isnan(x[i * stride])) sum += x[i * stride], count++;
        double mean = sum / (double)count;
        for (long i = 0; i < n; i++)
            if (!isnan(x[i * stride])) squares += (x[i * stride] - mean) * (x[i * stride] - mean);
        *out++ = squares / (double)count;
    }
}

static struct state prepare(struct arena *arena) {
    double *table = doubles(arena, 250000, 0, 100);
    for (int i = 0; i < 250000; i++) table[i] = table[i] < 2 ? NAN : table[i];
    return (struct state){table, ZEROS(double, 100), .out = ZEROS(double, 2500)};
}

static void run(struct state *s) {
    variances(s->more, (struct walk){1, 100, {0}, {100}, {1}, s->in}, 2500, 100);
    variances(s->out, (struct walk){1, 2500, {0}, {2500}, {100}, s->in}, 100, 1);
}
