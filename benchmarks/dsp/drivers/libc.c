// What tests/support/cross_runtime.c lacks.
#include "libc.h"

void *malloc(size_t size) {
    static _Alignas(32) char heap[1 << 22];
    static size_t used;
    size_t start = used;
    used += (size + 31) & -32;
    return used <= sizeof heap ? heap + start : NULL;
}
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void free(void *block) {}
int abs(int x) { return x < 0 ? -x : x; }
int memcmp(const void *first, const void *second, size_t count) {
    const unsigned char *a = first, *b = second;
    while (count && *a == *b) a++, b++, count--;
    return count ? *a - *b : 0;
}

double __hexagon_divdf3(double a, double b) {
    double inverse = 1.0f / (float)b;
    for (int round = 0; round < 2; round++) inverse *= 2 - b * inverse;
    return a * inverse;
}
double floor(double x) { return (int)x - ((int)x > x); }
double root(double x) {
    double guess = x;
    for (int round = 0; round < 20; round++) guess = (guess + x / guess) * 0.5;
    return guess;
}
double cosine(double x) {
    double sum = 1, term = 1;
    for (int n = 2; n < 40; n += 2) sum += term *= -x * x / (n * (n - 1));
    return sum;
}
