// 3x3 convolution of a Q7 image, valid region only, with rounding and saturation.
#include "harness.h"

void kernel(const int8_t *restrict in, const int8_t *restrict mask, int8_t *restrict out, int width, int height);

#ifndef DRIVER
void kernel(const int8_t *restrict in, const int8_t *restrict mask, int8_t *restrict out, int width, int height) {
    for (int y = 0; y < height - 2; y++) {
        for (int x = 0; x < width - 2; x++) {
            int32_t acc = 64;
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++)
                    acc += in[(y + i) * width + x + j] * mask[3 * i + j];
            acc >>= 7;
            if (acc > 127) acc = 127;
            if (acc < -128) acc = -128;
            out[y * (width - 2) + x] = (int8_t)acc;
        }
    }
}
#else
int main(int argc, char **argv) {
    static int8_t in[24 * 32], mask[9], out[22 * 30];
    fill_i8(in, 24 * 32, 8, 21);
    fill_i8(mask, 9, 7, 22);
    kernel(in, mask, out, 32, 24);
    checksum(out, sizeof out);
    return 0;
}
#endif
