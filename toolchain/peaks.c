// The kernels that `ccwrap roofline` times. Each returns the operations or bytes that it got through.
#include <stddef.h>

#if defined __AVX512F__
enum { WIDTH = 64, CHAINS = 24 };
#elif defined __AVX__
enum { WIDTH = 32, CHAINS = 12 };
#elif defined __aarch64__
enum { WIDTH = 16, CHAINS = 24 };
#else
enum { WIDTH = 16, CHAINS = 12 };
#endif
typedef float Floats __attribute__((vector_size(WIDTH)));
typedef unsigned Words __attribute__((vector_size(WIDTH)));
#define KERNEL __attribute__((min_vector_width(8 * WIDTH))) double

static volatile float factor = 0.5f, term = 1;

// Enough independent multiply-adds to fill every pipeline, and few enough to stay in registers.
KERNEL compute(long rounds) {
    Floats chains[CHAINS], by = (Floats){} + factor, plus = (Floats){} + term;
    for (int c = 0; c < CHAINS; c++) chains[c] = plus * (float)c;
    for (long round = 0; round < rounds; round++)
#pragma unroll
        for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * by + plus;
    volatile Floats kept;
    for (int c = 0; c < CHAINS; c++) kept = chains[c];
    return 2.0 * rounds * CHAINS * (WIDTH / sizeof(float));
}

// `data` is aligned to 64 bytes, and `bytes` is a multiple of 512.
KERNEL scan(long rounds, const Words *data, long bytes) {
    Words sums[8] = {};
    for (long round = 0; round < rounds; round++) {
        for (size_t at = 0; at < bytes / WIDTH; at += 8)
#pragma unroll
            for (int s = 0; s < 8; s++) sums[s] ^= data[at + s];
        __asm__ volatile("" : : "r"(data) : "memory");
    }
    volatile Words kept;
    for (int s = 0; s < 8; s++) kept = sums[s];
    return (double)rounds * bytes;
}
