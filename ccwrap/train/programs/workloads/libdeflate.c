#include "inputs.h"
#include "libdeflate.h"

int main(void) {
    size_t size;
    unsigned char *text = input("text.txt", &size), *packed = malloc(size), *back = malloc(size);
    for (int level = 1; level <= 10; level += 3) {
        size_t length = libdeflate_deflate_compress(libdeflate_alloc_compressor(level), text, size, packed, size);
        for (int pass = 0; pass < 5; pass++)
            if (libdeflate_deflate_decompress(libdeflate_alloc_decompressor(), packed, length, back, size, 0)) return 1;
        output(packed, length);
    }
}
