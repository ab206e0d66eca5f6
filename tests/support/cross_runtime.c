// Just enough of a C library to run a test program on any machine of benchmarks/cross.py.
// printf prints its format and then the bits of each argument, which is all that a comparison needs.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#if defined __wasm__
__attribute__((import_name("put"))) void put(int);
#define ENTRY __main_argc_argv
#else
#define ENTRY main
static void kernel(long number, long a, long b, long c) {
#if defined __riscv
    register long n __asm__("a7") = number, x __asm__("a0") = a, y __asm__("a1") = b, z __asm__("a2") = c;
    __asm__ volatile("ecall" : "+r"(x) : "r"(n), "r"(y), "r"(z) : "memory");
#elif defined __hexagon__
    register long n __asm__("r6") = number, x __asm__("r0") = a, y __asm__("r1") = b, z __asm__("r2") = c;
    __asm__ volatile("trap0(#1)" : "+r"(x) : "r"(n), "r"(y), "r"(z) : "memory");
#else
    register long n __asm__("r7") = number, x __asm__("r0") = a, y __asm__("r1") = b, z __asm__("r2") = c;
    __asm__ volatile("svc 0" : "+r"(x) : "r"(n), "r"(y), "r"(z) : "memory");
#endif
}
#if defined __riscv || defined __hexagon__
enum { WRITE = 64, EXIT = 93 };
#else
enum { WRITE = 4, EXIT = 1 };
#endif
static void put(char c) { kernel(WRITE, 1, (long)&c, 1); }
#endif

int putchar(int c) { return put(c), c; }

int puts(const char *text) {
    while (*text) put(*text++);
    return putchar('\n');
}

int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *c = format; *c; c++) {
        put(*c);
        if (*c != '%') continue;
        int longs = 0;
        while (*++c < 'A' || *c == 'l') longs += *c == 'l';
        union { double real; uint64_t bits; } value;
        if (*c == 's') puts(va_arg(arguments, char *)), value.bits = 0;
        else if (*c == 'a' || *c == 'f' || *c == 'g') value.real = va_arg(arguments, double);
        else value.bits = longs > 1 ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
        for (int shift = 60; shift >= 0; shift -= 4) put("0123456789abcdef"[value.bits >> shift & 15]);
    }
    return 0;
}

void *memmove(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = to < from ? i : count - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}
void *memcpy(void *to, const void *from, size_t count) { return memmove(to, from, count); }
void *memset(void *to, int value, size_t count) {
    while (count--) ((char *)to)[count] = value;
    return to;
}
int strcmp(const char *a, const char *b) { return *a && *a == *b ? strcmp(a + 1, b + 1) : *a - *b; }

// Nothing like the real ones, so that a call shows when one build folds it and another does not.
double sin(double x) { return x + 1; }
double exp(double x) { return x + 2; }
double pow(double x, double y) { return x + y; }

#if defined __riscv || defined __hexagon__
static uint64_t divide(uint64_t a, uint64_t b, int wants_rest) {
    uint64_t quotient = 0, rest = 0;
    for (int bit = 63; bit >= 0; bit--) {
        int carry = rest >> 63;
        rest = rest << 1 | (a >> bit & 1);
        if (carry || rest >= b) rest -= b, quotient |= 1ull << bit;
    }
    return wants_rest ? rest : quotient;
}
static uint64_t magnitude(int64_t x) { return x < 0 ? -(uint64_t)x : x; }
uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(a, b, 0); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(a, b, 1); }
int64_t __divdi3(int64_t a, int64_t b) { return ((a < 0) == (b < 0) ? 1 : -1) * divide(magnitude(a), magnitude(b), 0); }
int64_t __moddi3(int64_t a, int64_t b) { return (a < 0 ? -1 : 1) * divide(magnitude(a), magnitude(b), 1); }
uint64_t __ashldi3(uint64_t a, int count) { return a << count; }
uint64_t __lshrdi3(uint64_t a, int count) { return a >> count; }
int64_t __ashrdi3(int64_t a, int count) { return a >> count; }
#endif
#if defined __hexagon__
unsigned __hexagon_udivsi3(unsigned a, unsigned b) { return divide(a, b, 0); }
unsigned __hexagon_umodsi3(unsigned a, unsigned b) { return divide(a, b, 1); }
int __hexagon_divsi3(int a, int b) { return __divdi3(a, b); }
int __hexagon_modsi3(int a, int b) { return __moddi3(a, b); }
uint64_t __hexagon_udivdi3(uint64_t a, uint64_t b) { return divide(a, b, 0); }
uint64_t __hexagon_umoddi3(uint64_t a, uint64_t b) { return divide(a, b, 1); }
int64_t __hexagon_divdi3(int64_t a, int64_t b) { return __divdi3(a, b); }
int64_t __hexagon_moddi3(int64_t a, int64_t b) { return __moddi3(a, b); }
void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, void *from, size_t count) { memmove(to, from, count); }
#elif defined __arm__
#define HELPERS(n)                                                                         \
    void __aeabi_memcpy##n(void *to, void *from, size_t count) { memmove(to, from, count); }  \
    void __aeabi_memmove##n(void *to, void *from, size_t count) { memmove(to, from, count); } \
    void __aeabi_memset##n(void *to, size_t count, int value) { memset(to, value, count); }   \
    void __aeabi_memclr##n(void *to, size_t count) { memset(to, 0, count); }
HELPERS() HELPERS(4) HELPERS(8)
void __aeabi_unwind_cpp_pr0(void) {}
void raise(void) { __builtin_trap(); }
#endif

int ENTRY(int, char **);
#if defined __wasm__
int _start(void) { return ENTRY(1, 0); }
#else
void _start(void) { kernel(EXIT, ENTRY(1, 0), 0, 0); }
#endif
