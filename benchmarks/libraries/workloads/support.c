#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

int choose_input(int argc, char **argv) {
    require(argc == 2 && (!strcmp(argv[1], "1") || !strcmp(argv[1], "2")), "the one argument is 1 or 2");
    int input = argv[1][0] - '1';
    state = input ? 0x2545f4914f6cdd1d : 0x9e3779b97f4a7c15;
    return input;
}

void *allocate(size_t size) {
    void *memory = malloc(size);
    require(memory != NULL, "malloc");
    return memory;
}

uint32_t random_bits(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

double random_signed(void) { return (int32_t)random_bits() / 2147483648.0; }

void fill_doubles(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = random_signed();
}

void fill_floats(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = (float)random_signed();
}

enum { WORDS = 4096, WORD_SIZE = 16, LINE_SIZE = 512 };

/* Roughly Zipf's law: each doubling of the rank is equally likely. */
static unsigned common_word(void) {
    uint32_t bits = random_bits();
    return (bits >> 20) >> (bits & 0xffff) % 11;
}

void fill_text(char *text, size_t size) {
    static const char letters[] = "eeeeeeeettttttaaaaaoooooiiiinnnnsssshhhrrrrdddllcuumwfgypbvkjxqz";
    static const char *const records[] = {"INFO  request served status=200 bytes=", "DEBUG cache lookup hit=true key=",
                                          "WARN  slow response from upstream ms=", "INFO  session opened user="};
    static char words[WORDS][WORD_SIZE];
    static unsigned char lengths[WORDS];
    for (int i = 0; i < WORDS; i++) {
        lengths[i] = 2 + random_bits() % (i < 64 ? 3 : 9);
        for (int j = 0; j < lengths[i]; j++) words[i][j] = letters[random_bits() % (sizeof letters - 1)];
    }
    for (size_t done = 0; done < size;) {
        char line[LINE_SIZE], *end = line;
        if (random_bits() % 4 == 0) {
            const char *record = records[random_bits() % 4];
            end += strlen(strcpy(end, record));
            for (int i = 0; i < 4; i++) *end++ = '0' + random_bits() % 10;
        } else {
            unsigned word = common_word();
            for (int left = 6 + random_bits() % 12; left--;) {
                /* A third of the time a word has its usual successor, which makes phrases recur. */
                word = random_bits() % 3 ? common_word() : (word * 5 + 3) % 512;
                memcpy(end, words[word], WORD_SIZE);
                end += lengths[word];
                *end++ = left ? ' ' : '.';
            }
        }
        *end++ = '\n';
        size_t length = (size_t)(end - line) < size - done ? (size_t)(end - line) : size - done;
        memcpy(text + done, line, length);
        done += length;
    }
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    for (; size >= 8; size -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, 8);
        hash = ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15;
    }
    while (size--) hash = (hash ^ *next++) * 0x100000001b3;
    return hash;
}

void report_doubles(const char *name, int size, const double *values, size_t count) {
    double sum = 0, weighted = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fabs(values[i]);
        weighted += fabs(values[i]) * (int)(i % 16);
    }
    printf("%s %d %.17g %.17g\n", name, size, sum, weighted);
    printf("bits %016" PRIx64 "\n", hash_bytes(0, values, count * sizeof *values));
}

void report_floats(const char *name, int size, const float *values, size_t count) {
    double sum = 0, weighted = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fabs(values[i]);
        weighted += fabs(values[i]) * (int)(i % 16);
    }
    printf("%s %d %.9g %.9g\n", name, size, sum, weighted);
    printf("bits %016" PRIx64 "\n", hash_bytes(0, values, count * sizeof *values));
}
