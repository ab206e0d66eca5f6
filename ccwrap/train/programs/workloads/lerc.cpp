#include "Lerc_c_api.h"
#include "inputs.h"

int main() {
    unsigned char *rgb = input("photo.rgb", 0), *blob = new unsigned char[1 << 24], *back = new unsigned char[1 << 24];
    float *heights = new float[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) heights[i] = 7.3f * rgb[3 * i] + noise();
    for (int pass = 0; pass < 9; pass++) {
        unsigned size, type = pass % 3 ? 6 : 1, depth = pass % 3 ? 1 : 3;
        void *data = pass % 3 ? (void *)heights : rgb;
        if (lerc_encode(data, type, depth, WIDTH, HEIGHT, 1, 0, 0, pass % 3 * 0.05, blob, 1 << 24, &size)) return 1;
        if (lerc_decode(blob, size, 0, 0, depth, WIDTH, HEIGHT, 1, type, back)) return 1;
        output(blob, 4096), output(back, 4096);
    }
}
