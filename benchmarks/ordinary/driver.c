/* Calls the loop named LOOP. The size is its innermost count. A nest has as many rows, but at most 64; a filter has
 * 64 outputs, and `gains` 64 frames. Three loops deep, every count is the size, but at most 256. */
#include "loops.h"
#include "workload.h"

#define NAMED(name) same(STRING(LOOP), #name)
#define STRING(text) QUOTED(text)
#define QUOTED(text) #text
#define same !__builtin_strcmp

struct state {
    int n, rows, calls;
    void *a, *b, *c;
    double result;
};

static void *filled(struct arena *arena, size_t count, char kind) {
    void *array = arena->alloc(arena, count * 8);
    for (size_t i = 0; i < count; i++) {
        double value = arena->uniform(arena);
        if (kind == 'f') ((float *)array)[i] = (float)(value < 0.5 ? value - 1 : value);
        else if (kind == 'd') ((double *)array)[i] = value - 0.5;
        else if (kind == 's') ((float *)array)[i] = value < 0.5 ? -1 : 1;
        else if (kind == 'p') ((int *)array)[i] = 1 + (int)(value * 1000);
        else ((int *)array)[i] = (int)(value * 4e9 - 2e9);
    }
    return array;
}

/* Each loop's name, the kind of its elements, how many each array needs, and its call. */
#define LOOPS(X) \
    X(axpy, 'f', n, axpy(c, a, 2, n)) \
    X(add_doubles, 'd', n, add_doubles(c, a, b, n)) \
    X(quotients, 'f', n, quotients(c, a, b, n)) \
    X(horner, 'd', n, horner(c, a, n)) \
    X(complex_product, 'f', 2 * n, complex_product(c, a, b, n)) \
    X(rectify, 'f', n, rectify(c, a, n)) \
    X(smooth, 'f', n + 2, smooth(c, a, n)) \
    X(dot_floats, 'f', n, s->result = dot_floats(a, b, n)) \
    X(dot_shorts, 'i', n, s->result = dot_shorts(a, b, n)) \
    X(sum_ints, 'i', n, s->result = sum_ints(a, n)) \
    X(largest, 'i', n, s->result = largest(a, n)) \
    X(count_byte, 'i', n, s->result = count_byte(a, 7, n)) \
    X(xor_bytes, 'i', n, xor_bytes(c, a, n)) \
    X(blend_bytes, 'i', n, blend_bytes(c, a, b, 100, n)) \
    X(to_grey, 'i', n, to_grey(c, a, n)) \
    X(mix_saturated, 'i', n, mix_saturated(c, a, b, n)) \
    X(to_floats, 'i', n, to_floats(c, a, n)) \
    X(scale_ints, 'i', n, scale_ints(c, a, 3, n)) \
    X(keep_positive, 'i', n, keep_positive(c, a, n)) \
    X(running_sum, 'i', n + 1, running_sum(c, a, n)) \
    X(find_int, 'p', n, s->result = find_int(a, 0, n)) \
    X(match_length, 'i', n, s->result = match_length(a, a, n)) \
    X(loudest, 'f', n, s->result = loudest(a, n)) \
    X(least, 'd', n, s->result = least(a, n)) \
    X(to_samples, 'f', n, to_samples(c, a, n)) \
    X(add_pixels, 'f', 4 * n, add_pixels(c, a, b, n)) \
    X(matrix_vector, 'd', rows * n, matrix_vector(c, a, b, rows, n)) \
    X(column_sums, 'f', rows * n, column_sums(c, a, rows, n)) \
    X(outer_product, 'f', rows * n, outer_product(c, a, b, rows, n)) \
    X(gains, 's', 64 * n, gains(c, a, 64, n)) \
    X(differences, 'i', rows * n, s->result = differences(a, b, rows, n, n)) \
    X(transpose, 'f', rows * n, transpose(c, a, rows, n)) \
    X(row_above, 'f', (rows + 1) * 4104, row_above(c, a, rows, n)) \
    X(stencil, 'f', (rows + 2) * (n + 2), stencil(c, a, rows, n)) \
    X(filter, 'f', 64 + n, filter(c, a, b, 64, n)) \
    X(filter_shorts, 'i', 64 + n, filter_shorts(c, a, b, 64, n)) \
    X(product_by_dots, 'f', side * side, product_by_dots(c, a, b, side)) \
    X(product_by_rows, 'd', side * side, product_by_rows(c, a, b, side)) \
    X(shortest_paths, 'p', side * side, shortest_paths(c, side))

void *workload_setup(struct arena *arena, int n) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    int rows = n < 64 ? n : 64, side = n < 256 ? n : 256;
    s->n = n, s->rows = rows, s->calls = n > 64 ? 1 : CALLS;
#define SET_UP(name, kind, count, call) \
    if (NAMED(name)) s->a = filled(arena, count, kind), s->b = filled(arena, count, kind), s->c = filled(arena, count, kind);
    LOOPS(SET_UP)
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    int n = s->n, rows = s->rows, side = n < 256 ? n : 256;
    void *a = s->a, *b = s->b, *c = s->c;
#define RUN(name, kind, count, call) \
    if (NAMED(name)) \
        for (int left = s->calls; left; left--) call;
    LOOPS(RUN)
}
