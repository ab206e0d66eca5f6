// Float 13x40 matrix times a vector, as in the DCT from mel bands to cepstra.
#include "harness.h"

#define ROWS 13
#define COLS 40
void kernel(const float *matrix, const float *x, float *y);

#ifndef DRIVER
void kernel(const float *matrix, const float *x, float *y) {
    for (int i = 0; i < ROWS; i++) {
        y[i] = 0.0f;
        for (int j = 0; j < COLS; j++)
            y[i] += matrix[i * COLS + j] * x[j];
    }
}
#else
int main(int argc, char **argv) {
    static float matrix[ROWS * COLS], x[COLS], y[ROWS];
    fill_f32(matrix, ROWS * COLS, 33);
    fill_f32(x, COLS, 34);
    kernel(matrix, x, y);
    checksum(y, sizeof y);
    return 0;
}
#endif
