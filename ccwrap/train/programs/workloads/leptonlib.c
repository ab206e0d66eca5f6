#include "allheaders.h"
#include "inputs.h"

static void keep(PIX *made) { output(pixGetData(made) + 9000, 4096), pixDestroy(&made); }

int main(void) {
    unsigned char *rgb = input("photo.rgb", 0);
    PIX *colour = pixCreate(WIDTH, HEIGHT, 32);
    for (int i = 0; i < WIDTH * HEIGHT; i++) pixGetData(colour)[i] = rgb[3 * i] << 24 | rgb[3 * i + 1] << 16 | rgb[3 * i + 2] << 8;
    for (int pass = 0; pass < 4; pass++) {
        PIX *grey = pixConvertRGBToLuminance(colour);
        keep(pixScaleColorLI(colour, 1.3, 1.3)), keep(pixScaleAreaMap(colour, 0.4, 0.4));
        keep(pixScaleGrayLI(grey, 1.7, 1.7)), keep(pixRotateAMGray(grey, 0.1, 0));
        keep(pixBlockconvGray(grey, 0, 4, 4)), keep(pixSobelEdgeFilter(grey, L_ALL_EDGES));
        keep(pixErodeGray(grey, 7, 7)), keep(pixDitherToBinary(grey)), keep(pixThresholdToBinary(grey, 120));
        keep(pixConvolve(grey, makeGaussianKernel(1, 2, 1.2, 1), 8, 1)), keep(grey);
    }
}
