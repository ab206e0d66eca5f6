/* Scale grey, RGB, sRGB-with-alpha and floating-point images down and up, with the default filters. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "stb_image_resize.h"
#include "support.h"

/* Gradients and edges with a little grain. */
static unsigned char *picture(int width, int height) {
    unsigned char *pixels = allocate(width * height * 4), *next = pixels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            uint32_t grain = random_bits();
            *next++ = (x / 3 & 127) + 64 + (grain & 15);
            *next++ = (y / 2 & 127) + 32 + (grain >> 8 & 15);
            *next++ = ((x ^ y) & 64) + 96 + (grain >> 16 & 15);
            *next++ = 255 - ((x + y) / 8 & 63);
        }
    return pixels;
}

static void report(const char *name, int width, const unsigned char *pixels, int count) {
    uint32_t sum = 0;
    for (int i = 0; i < count; i++) sum += pixels[i];
    printf("%s %d %.9g\nbits %016" PRIx64 "\n", name, width, (double)sum / count, hash_bytes(0, pixels, count));
}

static void scale(int width, int height, int new_width, int new_height) {
    int count = width * height, new_count = new_width * new_height;
    unsigned char *rgba = picture(width, height), *rgb = allocate(count * 3), *grey = allocate(count);
    unsigned char *out = allocate(new_count * 4);
    float *linear = allocate(count * sizeof *linear), *linear_out = allocate(new_count * sizeof *linear);
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) rgb[3 * i + c] = rgba[4 * i + c];
        grey[i] = rgba[4 * i];
        linear[i] = rgba[4 * i + 1] / 256.0f;
    }

    for (int i = 0; i < 2; i++) {
        require(stbir_resize_uint8(rgb, width, height, 0, out, new_width, new_height, 0, 3), "rgb");
        if (i) report("rgb", new_width, out, new_count * 3);
        require(stbir_resize_uint8_srgb(rgba, width, height, 0, out, new_width, new_height, 0, 4, 3, 0), "srgba");
        if (i) report("srgba", new_width, out, new_count * 4);
        require(stbir_resize_uint8(grey, width, height, 0, out, new_width, new_height, 0, 1), "grey");
        if (i) report("grey", new_width, out, new_count);
        require(stbir_resize_float(linear, width, height, 0, linear_out, new_width, new_height, 0, 1), "float");
        if (i) report_floats("float", new_width, linear_out, new_count);
    }
    free(rgba), free(rgb), free(grey), free(out), free(linear), free(linear_out);
}

int main(int argc, char **argv) {
    static const int cases[2][3][4] = {{{640, 480, 160, 120}, {640, 360, 426, 240}, {320, 240, 640, 480}},
                                       {{800, 450, 128, 72}, {512, 512, 256, 256}, {300, 200, 690, 460}}};
    int input = choose_input(argc, argv);
    for (int i = 0; i < 3; i++) scale(cases[input][i][0], cases[input][i][1], cases[input][i][2], cases[input][i][3]);
    return 0;
}
