/* Rescales each column of a table of measurements to zero mean and unit variance. */
#include "workload.h"
#include <math.h>

struct state {
    size_t rows, cols;
    float *table, *mean, *deviation, *scores;
};

void column_moments(size_t rows, size_t cols, const float *table, float *mean, float *deviation) {
    for (size_t c = 0; c < cols; c++) {
        double sum = 0.0, squares = 0.0;
        for (size_t r = 0; r < rows; r++)
            sum += table[r * cols + c];
        double average = sum / (double)rows;
        for (size_t r = 0; r < rows; r++) {
            double d = table[r * cols + c] - average;
            squares += d * d;
        }
        mean[c] = (float)average;
        deviation[c] = (float)sqrt(squares / (double)(rows - 1));
    }
}

void standardize(size_t rows, size_t cols, const float *table, const float *mean,
                 const float *deviation, float *scores) {
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < cols; c++)
            scores[r * cols + c] = (table[r * cols + c] - mean[c]) / (deviation[c] + 1e-6f);
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->rows = size ? size : 4000;
    s->cols = size ? size : 300;
    s->table = ARENA_NEW(arena, float, s->rows * s->cols);
    s->scores = ARENA_NEW(arena, float, s->rows * s->cols);
    s->mean = ARENA_NEW(arena, float, s->cols);
    s->deviation = ARENA_NEW(arena, float, s->cols);
    for (size_t i = 0; i < s->rows * s->cols; i++)
        s->table[i] = (float)(arena->uniform(arena) * (double)(1 + i % s->cols));
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    column_moments(s->rows, s->cols, s->table, s->mean, s->deviation);
    standardize(s->rows, s->cols, s->table, s->mean, s->deviation, s->scores);
}
