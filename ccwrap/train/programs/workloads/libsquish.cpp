#include "inputs.h"
#include "squish.h"

int main() {
    unsigned char *rgb = input("photo.rgb", 0), *rgba = new unsigned char[4 * WIDTH * HEIGHT];
    unsigned char *blocks = new unsigned char[WIDTH * HEIGHT];
    for (int i = 0; i < 4 * WIDTH * HEIGHT; i++) rgba[i] = rgb[i / 4 * 3 + i % 4 % 3];
    squish::CompressImage(rgba, WIDTH, 96, blocks, squish::kDxt1 | squish::kColourClusterFit), output(blocks, 4096);
    for (int pass = 0; pass < 3; pass++) {
        squish::CompressImage(rgba, WIDTH, HEIGHT, blocks, squish::kDxt5 | squish::kColourRangeFit);
        squish::DecompressImage(rgba, WIDTH, HEIGHT, blocks, squish::kDxt5), output(rgba, 4096);
    }
}
