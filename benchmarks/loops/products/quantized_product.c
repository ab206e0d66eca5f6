/* Multiplies 8-bit activations by 8-bit weights and requantizes the result. */
#include "workload.h"

struct state {
    int rows, depth, cols;
    uint8_t *input, *output;
    int8_t *weights;
};

static uint8_t saturate(int32_t v) { return (uint8_t)(v < 0 ? 0 : v > 255 ? 255 : v); }

void quantized_product(int rows, int depth, int cols, int zero_point, const uint8_t *input,
                       const int8_t *weights, uint8_t *output) {
    for (int r = 0; r < rows; r++) {
        for (int c = 0; c < cols; c++) {
            int32_t acc = 0;
            for (int k = 0; k < depth; k++)
                acc += (input[r * depth + k] - zero_point) * weights[k * cols + c];
            output[r * cols + c] = saturate(acc / 2048 + zero_point);
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->rows = size ? size : 196;
    s->depth = size ? size : 288;
    s->cols = size ? size : 160;
    s->input = ARENA_NEW(arena, uint8_t, s->rows * s->depth);
    s->weights = ARENA_NEW(arena, int8_t, s->depth * s->cols);
    s->output = ARENA_NEW(arena, uint8_t, s->rows * s->cols);
    for (int i = 0; i < s->rows * s->depth; i++)
        s->input[i] = (uint8_t)(arena->uniform(arena) * 256);
    for (int i = 0; i < s->depth * s->cols; i++)
        s->weights[i] = (int8_t)(arena->uniform(arena) * 254 - 127);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    quantized_product(s->rows, s->depth, s->cols, 128, s->input, s->weights, s->output);
}
