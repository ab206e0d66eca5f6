/* Compress text in blocks, fast and with HC. As in ordinary use, a block is read more often than it is written. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lz4.h"
#include "lz4hc.h"
#include "support.h"

enum { READS = 4 };

static void run(const char *text, int size, int block, int high, int rounds) {
    int capacity = LZ4_compressBound(block), total = 0;
    char *packed = allocate(capacity), *back = allocate(block);
    uint64_t hash = 0;
    for (int left = rounds; left--;)
        for (const char *next = text; next + block <= text + size; next += block) {
            int length = high ? LZ4_compress_HC(next, packed, block, capacity, LZ4HC_CLEVEL_DEFAULT)
                              : LZ4_compress_default(next, packed, block, capacity);
            require(length > 0, "compression");
            for (int i = 0; i < READS; i++)
                require(LZ4_decompress_safe(packed, back, length, block) == block, "decompression");
            if (left) continue;
            require(!memcmp(next, back, block), "the round trip");
            hash = hash_bytes(hash, packed, length);
            total += length;
        }
    printf("%s %d %d %016" PRIx64 "\n", high ? "high" : "fast", block, total, hash);
}

int main(int argc, char **argv) {
    int input = choose_input(argc, argv), size = input ? 786432 : 524288;
    char *text = allocate(size);
    fill_text(text, size);
    run(text, size, input ? 4096 : 16384, 0, input ? 10 : 14);
    run(text, size, input ? 262144 : 65536, 0, input ? 10 : 14);
    run(text, size, input ? 131072 : 65536, 1, input ? 1 : 2);
    return 0;
}
