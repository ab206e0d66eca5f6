// What the libraries need of a C library. It stands in for each standard header that clang does not have itself.
#pragma once
#include <stddef.h>

typedef struct FILE FILE;
void *malloc(size_t), *calloc(size_t, size_t), free(void *);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int printf(const char *, ...), memcmp(const void *, const void *, size_t), abs(int);
double cosine(double), root(double), floor(double);
#define cos cosine
#define sin(x) cosine((x) - 1.5707963267948966)
#define sqrt root
#define assert(holds) ((void)0)
#define fprintf(...) 0
