// A board under qemu's user mode: start-up code, a serial port, a clock that stands still, and no files.
#include "board.h"
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#define WEAK __attribute__((weak))

int main(void);
void _set_tls(void *);
extern char __tls_base[];

#ifdef __riscv
enum { WRITE = 64, EXIT = 93 };
__asm__(".section .text.start, \"ax\"\n.globl _start\n_start:\n"
        ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\ntail reset\n.text");
#else
enum { WRITE = 4, EXIT = 1 };
__attribute__((naked)) void _start(void) { __asm__("b reset"); }
#endif

static void kernel(long number, long a, long b, long c) {
#ifdef __riscv
    register long n __asm__("a7") = number, x __asm__("a0") = a, y __asm__("a1") = b, z __asm__("a2") = c;
    __asm__ volatile("ecall" : "+r"(x) : "r"(n), "r"(y), "r"(z) : "memory");
#else
    register long x __asm__("r0") = a, y __asm__("r1") = b, z __asm__("r2") = c;
    __asm__ volatile("mov ip, r7\nmov r7, %1\nsvc 0\nmov r7, ip"
                     : "+r"(x) : "r"(number), "r"(y), "r"(z) : "ip", "memory");
#endif
}

__attribute__((noreturn)) void _exit(int status) {
    for (;;) kernel(EXIT, status, 0, 0);
}

void reset(void) {
    _set_tls(__tls_base);
    _exit(main());
}

void board_write(const void *bytes, size_t count) { kernel(WRITE, 1, (long)bytes, count); }

void say(const char *line) {
    board_write(line, strlen(line));
    board_write("\n", 1);
}

void say_number(const char *label, unsigned long number) {
    char digits[12], *at = digits + sizeof digits;
    *--at = 0;
    do *--at = '0' + number % 10;
    while (number /= 10);
    *--at = ' ';
    board_write(label, strlen(label));
    say(at);
}

void say_hash(const char *label, const void *bytes, size_t count) {
    unsigned long hash = 2166136261u;
    for (const unsigned char *at = bytes; count--; at++) hash = (hash ^ *at) * 16777619u;
    say_number(label, hash);
}

void fail(int line) {
    say_number("the driver's check failed on line", line);
    _exit(1);
}

// What picolibc asks of a board.
static int put(char c, FILE *file) { return board_write(&c, 1), (unsigned char)c; }
static int get(FILE *file) { return _FDEV_EOF; }
static FILE serial = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
WEAK FILE *const stdin = &serial, *const stdout = &serial, *const stderr = &serial;

int gettimeofday(struct timeval *now, void *zone) { return *now = (struct timeval){1700000000, 0}, 0; }
static int absent(void) { return -1; }
#define ABSENT(name) WEAK __attribute__((alias("absent"))) int absent_##name(void) __asm__(#name);
ABSENT(open) ABSENT(close) ABSENT(read) ABSENT(write) ABSENT(times) ABSENT(getpid) ABSENT(kill)
WEAK off_t lseek(int file, off_t offset, int whence) { return -1; }
