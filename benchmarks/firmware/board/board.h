// How a driver reports, without printf, whose prebuilt code would weigh more than some of the libraries.
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
void board_write(const void *bytes, size_t count);
void say(const char *line);
void say_number(const char *label, unsigned long number);
void say_hash(const char *label, const void *bytes, size_t count);
__attribute__((noreturn)) void fail(int line);
#ifdef __cplusplus
}
#endif

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__))
#define COUNT(array) (sizeof(array) / sizeof *(array))
