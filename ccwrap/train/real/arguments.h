/* Fills a function's arguments from a recipe (recipe.py). The probe and every driver share this, and a value depends
 * only on its place, so a driver's data are the very ones that were probed. */
#include <stdint.h>
#include <string.h>

struct field {
    long offset, copies, stride;
    char type, kind;
    double a, b;
};

/* Where one allocation stands among the arguments. */
struct place {
    uint64_t seed;
    long row; /* the index of the pointer that leads to it */
};

static char *new_block(int block, struct place place);

static uint64_t mixed(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

#define PUT(type, value) memcpy(at, &(type){(type)(value)}, sizeof(type))

static void fill_element(char *element, long index, const struct field *fields, int count, struct place place, long n) {
    for (const struct field *f = fields; f < fields + count; f++)
        for (long copy = 0; copy < f->copies; copy++) {
            char *at = element + f->offset + copy * f->stride;
            long i = index * f->copies + copy;
            uint64_t seed = mixed(place.seed + ((uint64_t)f->offset << 40) + (uint64_t)i + 1);
            double random = (double)(int64_t)(seed >> 11) * 0x1p-53, value = 0;
            switch (f->kind) {
            case 'p': PUT(char *, new_block((int)f->b, (struct place){seed, i})); continue;
            case 'c': value = f->a * (double)n + f->b; break;
            case 'u': value = f->a * random + f->b; break;
            case 'x': value = random * (double)n; break;
            case 'r': value = f->a * (double)i + f->b; break;
            case 'd': /* a matrix with a dominant diagonal, whether it is flat or a table of rows */
                value = (random + 0.25) / (double)(2 * n) + (i % (n + 1) == 0 || i == place.row);
                break;
            }
            switch (f->type) {
            case 'b': case 'B': PUT(uint8_t, (int64_t)value); break;
            case 'h': case 'H': PUT(uint16_t, (int64_t)value); break;
            case 'i': case 'I': PUT(uint32_t, (int64_t)value); break;
            case 'f': PUT(float, value); break;
            case 'd': PUT(double, value); break;
            default: PUT(int64_t, value);
            }
        }
}
