#include "view.h"
#include <math.h>

#define LOCALS int n = a->rows, m = a->cols, s = a->stride; double *A = a->data, *B = b->data, *C = c->data
#define FOR(i, n) for (int i = 0; i < (n); i++)
#define AT(v, i, j) v->data[(i) * v->stride + (j)]
#define WHOLE(v, i, j) v->whole[(i) * v->stride + (j)]
static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

JAM(skipping_product, 3, 4, scalar) { LOCALS;
    FOR(k, n) FOR(i, n) { double t = 0.5 * A[s * i + k]; if (t != 0) FOR(j, m) C[s * i + j] += t * B[s * k + j]; }
}
JAM(skipping_rows, 2, 4, scalar) { LOCALS;
    FOR(i, n) { double t = A[i]; if (t != 0) FOR(j, m) C[s * i + j] += t * B[j]; }
}
JAM(transposed_product, 2, 8, vector) { LOCALS;
    FOR(i, n) FOR(j, n) { double t = 0; FOR(k, m) t += A[s * k + i] * B[s * j + k]; C[s * i + j] += t; }
}
JAM(blocks_side_by_side, 2, 4, scalar) { LOCALS;
    double *right = A + m / 2 + (C - A) % 2;
    FOR(i, n) { double t = 0; FOR(k, m / 2) t += A[s * i + k] * B[k]; right[s * i] -= t; }
}
JAM(strided_update, 2, 4, scalar) { LOCALS;
    int step = 1 + (n & 2);
    FOR(j, n) { double t = B[j]; if (t != 0) for (int i = 0, y = 0; i < m; i++, y += step) C[y] += t * A[s * j + i]; }
}
JAM(forward_substitution, 2, 4, scalar) { LOCALS;
    FOR(i, n) { double t = C[i]; FOR(j, i) t -= A[s * i + j] * C[j]; C[i] = t / 7; }
}
JAM(solve_each_row, 3, 4, scalar) { LOCALS;
    FOR(i, n) FOR(j, m) { double t = C[s * i + j]; FOR(k, j) t -= A[s * j + k] * C[s * i + k]; C[s * i + j] = t / 7; }
}
JAM(autocorrelation, 2, 8, vector) { LOCALS;
    FOR(lag, n) { double t = 0; for (int i = lag; i < m; i++) t += A[i] * A[i - lag]; C[lag] = t; }
}
JAM(fields, 2, 4, scalar) {
    FOR(i, a->rows) { double t = 0; FOR(j, a->cols) t += AT(a, i, j) * b->data[j]; c->data[i] = t; }
}
JAM(reloaded_fields, 2, 8, vector) {
    FOR(j, a->cols) { WHOLE(c, 0, j) = 0; FOR(k, a->rows) WHOLE(c, 0, j) += WHOLE(a, 0, k) % 8 * WHOLE(b, k, j) % 64; }
}
JAM(bumped_pointers, 2, 4, scalar) { LOCALS;
    while (n--) { double t = 0; for (double *x = B, *end = B + m; x != end;) t += *A++ * *x++; *C++ = t; }
}
JAM(rows_of_lanes, 2, 4, scalar) {
    FOR(i, a->rows) { double t = 0; FOR(j, a->cols) t += a->row[i][j] * b->data[j]; c->data[i] = t; }
}
JAM(rows_of_the_inner_loop, 2, 8, vector) {
    FOR(i, a->rows) FOR(j, a->cols) { double t = 0; FOR(k, a->rows) t += a->row[i][k] * b->row[k][j]; c->row[i][j] = t; }
}
JAM(rows_written, 2, 4, scalar) {
    FOR(i, a->rows) { double t = 0; FOR(j, a->cols) c->row[i][j] = t = t / 2 + a->row[i][j]; }
}
JAM(rows_added, 2, 4, scalar) {
    FOR(k, a->rows) FOR(j, a->cols) c->row[0][j] += a->data[k] * b->row[k][j];
}
JAM(clamped_convolution, 2, 8, vector) { LOCALS;
    FOR(i, n) { double t = 0; FOR(k, m / 4) t += B[k] * A[clamp(i + k - 2, 0, n - 1)]; C[i] = t; }
}
JAM(padded_convolution, 2, 8, vector) { LOCALS;
    FOR(i, n) { double t = 0; FOR(k, m / 4) if (i + k - 2 >= 0 && i + k - 2 < n) t += B[k] * A[i + k - 2]; C[i] = t; }
}
JAM(window, 2, 8, vector) { LOCALS;
    int r = m / 8;
    FOR(i, n) { double t = 0; for (int k = i - r < 0 ? 0 : i - r; k <= (i + r < n - 1 ? i + r : n - 1); k++) t += A[k]; C[i] = t; }
}
JAM(distances, 2, 4, vector) { LOCALS;
    FOR(i, n) { double t = 0; FOR(j, m) if (j != i) t += sqrt(A[i] * B[j]); C[i] = t; }
}
JAM(masked, 2, 8, vector) { LOCALS;
    FOR(i, n) FOR(j, m) if (A[s * j + i] > 0.5) C[s * j + i] = B[j] / A[s * j + i];
}
JAM(wavefront, 2, 4, scalar) { LOCALS;
    double largest = 0;
    for (long i = 1; i < n; i++)
        for (long j = 1; j < m - 1; j++) {
            double v = C[s * i + j] = (C[s * i + j - 1] + C[s * (i - 1) + j + 1] + C[s * (i + 1) + j]) / 3;
            if (v > largest) largest = v;
        }
    B[0] = largest;
}
JAM(running_count, 2, 4, scalar) { LOCALS;
    int count = 3;
    FOR(i, n) { double t = 0; FOR(j, m) count += (t += A[s * i + j]) > 2; C[i] = t; }
    c->whole[0] = count;
}
JAM(complex_product, 1, 4, vector) { LOCALS;
    for (long i = 0; i < n; i++) {
        double re = A[2 * i] * B[s * i] - A[2 * i + 1] * B[s * i + 1], im = A[2 * i] * B[s * i + 1] + A[2 * i + 1] * B[s * i];
        C[2 * i] = re, C[2 * i + 1] = im;
    }
}
JAM(shift_in_place, 1, 4, vector) { LOCALS;
    FOR(i, n) C[i] = C[i] / 3 + C[i + 1] * A[i];
}
JAM(state_in_memory, 1, 2, scalar) { LOCALS;
    FOR(i, n) { double y = A[i] + B[0] / 2 - B[1] / 4; B[1] = B[0], B[0] = y, C[i] = y; }
}

TILE(tiled_fields) {
    FOR(i, a->rows) FOR(j, a->cols) FOR(k, a->rows) AT(c, i, j) += AT(a, i, k) * AT(b, k, j);
}
TILE(tiled_reloaded_fields) {
    FOR(i, a->rows) FOR(j, a->cols) FOR(k, a->rows) WHOLE(c, i, j) ^= WHOLE(a, i, k) & WHOLE(b, k, j);
}
TILE(tiled_bumped_pointers) { LOCALS;
    FOR(i, n) FOR(j, m) *C++ += *A++ * B[j];
}
TILE(tiled_rows) {
    FOR(i, a->rows) FOR(j, a->cols) FOR(k, a->rows) c->row[i][j] += a->row[i][k] * b->row[k][j];
}
