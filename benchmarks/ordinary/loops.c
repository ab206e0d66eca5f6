/* Loops that any program might have, with sizes that are known only at run time. driver.c calls them. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* Single loops */

void axpy(float *y, const float *x, float a, int n) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

void add_doubles(double *c, const double *a, const double *b, size_t n) {
    for (size_t i = 0; i < n; i++) c[i] = a[i] + b[i];
}

void quotients(float *c, const float *a, const float *b, int n) {
    for (int i = 0; i < n; i++) c[i] = a[i] / b[i];
}

void horner(double *y, const double *x, int n) {
    for (int i = 0; i < n; i++) y[i] = ((0.5 * x[i] + 1.5) * x[i] - 2) * x[i] + 3;
}

void complex_product(float *c, const float *a, const float *b, int n) {
    for (int i = 0; i < n; i++) {
        float re = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        float im = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
        c[2 * i] = re, c[2 * i + 1] = im;
    }
}

void rectify(float *y, const float *x, int n) {
    for (int i = 0; i < n; i++) y[i] = x[i] > 0 ? x[i] : 0;
}

void smooth(float *y, const float *x, int n) {
    for (int i = 0; i < n; i++) y[i] = (x[i] + 2 * x[i + 1] + x[i + 2]) * 0.25f;
}

float dot_floats(const float *a, const float *b, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

int dot_shorts(const int16_t *a, const int16_t *b, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

int64_t sum_ints(const int *a, int n) {
    int64_t sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

int largest(const int *a, int n) {
    int most = a[0];
    for (int i = 0; i < n; i++)
        if (a[i] > most) most = a[i];
    return most;
}

size_t count_byte(const uint8_t *a, uint8_t wanted, size_t n) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++) count += a[i] == wanted;
    return count;
}

void xor_bytes(uint8_t *a, const uint8_t *key, size_t n) {
    for (size_t i = 0; i < n; i++) a[i] ^= key[i];
}

void blend_bytes(uint8_t *c, const uint8_t *a, const uint8_t *b, int alpha, int n) {
    for (int i = 0; i < n; i++) c[i] = (a[i] * alpha + b[i] * (256 - alpha)) >> 8;
}

void to_grey(uint8_t *grey, const uint8_t *rgb, int n) {
    for (int i = 0; i < n; i++) grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

void mix_saturated(int16_t *c, const int16_t *a, const int16_t *b, int n) {
    for (int i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        c[i] = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
    }
}

void to_floats(float *y, const int16_t *x, int n) {
    for (int i = 0; i < n; i++) y[i] = x[i] * (1.0f / 32768);
}

void scale_ints(unsigned *y, const unsigned *x, unsigned k, int n) {
    for (int i = 0; i < n; i++) y[i] = x[i] * k + 7;
}

void keep_positive(int *y, const int *x, int n) {
    for (int i = 0; i < n; i++)
        if (x[i] > 0) y[i] = x[i];
}

void running_sum(unsigned *y, const unsigned *x, int n) {
    for (int i = 0; i < n; i++) y[i + 1] = y[i] + x[i];
}

int find_int(const int *a, int wanted, int n) {
    for (int i = 0; i < n; i++)
        if (a[i] == wanted) return i;
    return -1;
}

int match_length(const uint8_t *a, const uint8_t *b, int n) {
    int i = 0;
    while (i < n && a[i] == b[i]) i++;
    return i;
}

int loudest(const float *x, int n) {
    int at = 0;
    float most = 0;
    for (int i = 0; i < n; i++)
        if (fabsf(x[i]) > most) most = fabsf(x[i]), at = i;
    return at;
}

double least(const double *x, int n) {
    double found = x[0];
    for (int i = 0; i < n; i++)
        if (x[i] < found) found = x[i];
    return found;
}

void to_samples(int16_t *y, const float *x, int n) {
    for (int i = 0; i < n; i++) y[i] = lrintf(x[i] * 32000);
}

void add_pixels(float *y, const float *x, const float *weight, int n) {
    for (int i = 0; i < n; i++)
        for (int c = 0; c < 4; c++) y[4 * i + c] += x[4 * i + c] * weight[i];
}

/* Nests */

void matrix_vector(double *y, const double *a, const double *x, int rows, int columns) {
    for (int i = 0; i < rows; i++) {
        double sum = 0;
        for (int k = 0; k < columns; k++) sum += a[i * columns + k] * x[k];
        y[i] = sum;
    }
}

void column_sums(float *sums, const float *a, int rows, int columns) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) sums[j] += a[i * columns + j];
}

void outer_product(float *c, const float *a, const float *b, int rows, int columns) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) c[i * columns + j] = a[i] * b[j];
}

void gains(float *x, const float *gain, int frames, int channels) {
    for (int i = 0; i < frames; i++)
        for (int c = 0; c < channels; c++) x[i * channels + c] *= gain[c];
}

int differences(const uint8_t *a, const uint8_t *b, int height, int width, int stride) {
    int sum = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) sum += abs(a[y * stride + x] - b[y * stride + x]);
    return sum;
}

void transpose(float *t, const float *a, int rows, int columns) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) t[j * rows + i] = a[i * columns + j];
}

void row_above(float (*level)[4104], const float (*inflow)[4104], int rows, int columns) {
    for (int y = 1; y <= rows; y++)
        for (int x = 0; x < columns; x++) level[y][x] = level[y - 1][x] + inflow[y][x];
}

void stencil(float *next, const float *now, int rows, int columns) {
    int stride = columns + 2;
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= columns; x++) {
            const float *at = now + y * stride + x;
            next[y * stride + x] = (at[-1] + at[1] + at[-stride] + at[stride]) * 0.25f;
        }
}

void filter(float *y, const float *x, const float *h, int outputs, int taps) {
    for (int i = 0; i < outputs; i++) {
        float sum = 0;
        for (int k = 0; k < taps; k++) sum += x[i + k] * h[k];
        y[i] = sum;
    }
}

void filter_shorts(int16_t *y, const int16_t *x, const int16_t *h, int outputs, int taps) {
    for (int i = 0; i < outputs; i++) {
        unsigned sum = 0;
        for (int k = 0; k < taps; k++) sum += x[i + k] * h[k];
        y[i] = sum >> 15;
    }
}

void product_by_dots(float *c, const float *a, const float *b, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

void product_by_rows(double *c, const double *a, const double *b, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void shortest_paths(int *d, int n) {
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                int through = d[i * n + k] + d[k * n + j];
                if (through < d[i * n + j]) d[i * n + j] = through;
            }
}
