/* Seeded inputs and printed results, shared by the workloads. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stddef.h>
#include <stdint.h>

/* Seeds the generator from the command line. Returns 0 for the tuning input and 1 for the second. */
int choose_input(int argc, char **argv);
uint32_t random_bits(void);
double random_signed(void); /* uniform in [-1, 1) */
void fill_doubles(double *values, size_t count);
void fill_floats(float *values, size_t count);
/* Prose-like lines mixed with log records. */
void fill_text(char *text, size_t size);

void *allocate(size_t size);
void require(int condition, const char *what);
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* Each prints magnitudes, which survive a change of rounding, and a hash on a "bits" line, which does not. */
void report_doubles(const char *name, int size, const double *values, size_t count);
void report_floats(const char *name, int size, const float *values, size_t count);

#endif
