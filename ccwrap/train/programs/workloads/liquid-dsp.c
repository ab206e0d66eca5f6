#include "inputs.h"
#include <complex.h>
#include "liquid.h"

int main(void) {
    enum { N = 1024, SIDE = 40 };
    static float complex in[N], a[2 * N], b[N];
    static float matrix[SIDE * SIDE], square[SIDE * SIDE];
    firfilt_crcf filter = firfilt_crcf_create_kaiser(57, 0.2, 60, 0);
    firdecim_crcf decimator = firdecim_crcf_create_kaiser(4, 7, 60);
    firinterp_crcf interpolator = firinterp_crcf_create_kaiser(2, 5, 60);
    eqlms_cccf equaliser = eqlms_cccf_create(0, 15);
    fftplan whole = fft_create_plan(N, a, b, LIQUID_FFT_FORWARD, 0), mixed = fft_create_plan(600, a, b, LIQUID_FFT_FORWARD, 0);
    for (int pass = 0; pass < 500; pass++) {
        for (int i = 0; i < N; i++) in[i] = noise(), in[i] += I * noise();
        firfilt_crcf_execute_block(filter, in, N, b), firinterp_crcf_execute_block(interpolator, b, N, a);
        firdecim_crcf_execute_block(decimator, a, N / 2, b), output(b, 64);
        for (int i = 0; i < N / 2; i++)
            eqlms_cccf_push(equaliser, in[i]), eqlms_cccf_execute(equaliser, b + i), eqlms_cccf_step(equaliser, in[i], b[i]);
        fft_execute(whole), output(b, 64), fft_execute(mixed), output(b, 64);
        for (int i = 0; i < SIDE * SIDE; i++) matrix[i] = noise() + 9 * (i % (SIDE + 1) == 0);
        matrixf_mul(matrix, SIDE, SIDE, matrix, SIDE, SIDE, square, SIDE, SIDE), matrixf_inv(square, SIDE, SIDE);
        output(square, 64);
    }
}
