// What the workloads share. Each writes its results to standard output.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1024, HEIGHT = 768 }; // of photo.rgb

static inline unsigned char *input(const char *name, size_t *size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("IN"), name);
    FILE *file = fopen(path, "rb");
    unsigned char *bytes = (unsigned char *)malloc(1 << 24);
    size_t length = fread(bytes, 1, 1 << 24, file);
    if (size) *size = length;
    fclose(file);
    return bytes;
}

static inline void output(const void *bytes, size_t size) { fwrite(bytes, 1, size, stdout); }

static inline float noise(void) {
    static unsigned state = 1;
    return (int)(state = state * 1664525 + 1013904223) * 0x1p-31f;
}
