// Seeded inputs and an output checksum for the drivers of the DSP kernels.
#ifndef HARNESS_H
#define HARNESS_H
#include <stddef.h>
#include <stdint.h>

#ifdef DRIVER
int printf(const char *, ...);

static inline int32_t next_random(uint32_t *seed) {
    uint32_t x = *seed = *seed * 1664525u + 1013904223u;
    x = (x ^ (x >> 15)) * 2654435761u;
    return (int32_t)(x ^ (x >> 16));
}

// The integer fills give signed values that fit in `bits` bits, the sign included.
static inline void fill_i8(int8_t *p, size_t n, int bits, uint32_t seed) {
    while (n--) *p++ = (int8_t)(next_random(&seed) >> (32 - bits));
}

static inline void fill_i16(int16_t *p, size_t n, int bits, uint32_t seed) {
    while (n--) *p++ = (int16_t)(next_random(&seed) >> (32 - bits));
}

static inline void fill_i32(int32_t *p, size_t n, int bits, uint32_t seed) {
    while (n--) *p++ = next_random(&seed) >> (32 - bits);
}

// Values lie in [-1, 1).
static inline void fill_f32(float *p, size_t n, uint32_t seed) {
    while (n--) *p++ = (float)(next_random(&seed) >> 8) * 0x1p-23f;
}

// Prints the FNV-1a hash of the bytes.
static inline void checksum(const void *data, size_t bytes) {
    const uint8_t *p = data;
    uint32_t hash = 2166136261u;
    while (bytes--) hash = (hash ^ *p++) * 16777619u;
    printf("%x\n", (unsigned)hash);
}
#endif
#endif
