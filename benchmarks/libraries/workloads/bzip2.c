/* Compress and decompress a large text and a few small ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bzlib.h"
#include "support.h"

static void round_trip(char *text, unsigned size, int level) {
    unsigned length = size + size / 100 + 600, back_length = size;
    char *packed = allocate(length), *back = allocate(size);
    require(BZ2_bzBuffToBuffCompress(packed, &length, text, size, level, 0, 0) == BZ_OK, "compression");
    require(BZ2_bzBuffToBuffDecompress(back, &back_length, packed, length, 0, 0) == BZ_OK, "decompression");
    require(back_length == size && !memcmp(text, back, size), "the round trip");
    printf("%u %u %016" PRIx64 "\n", size, length, hash_bytes(0, packed, length));
    free(packed), free(back);
}

int main(int argc, char **argv) {
    int input = choose_input(argc, argv);
    unsigned large = input ? 1100000 : 880000, small = input ? 24000 : 60000;
    char *text = allocate(large);
    fill_text(text, large);
    round_trip(text, large, input ? 6 : 9);
    for (int i = 0; i < 6; i++) round_trip(text + i * small, small, 9);
    return 0;
}
