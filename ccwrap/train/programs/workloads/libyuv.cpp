#include "inputs.h"
#include "libyuv.h"

using namespace libyuv;

int main() {
    enum { W = WIDTH, H = HEIGHT, AREA = W * H };
    static uint8_t argb[4 * AREA], other[4 * AREA], y[AREA], u[AREA / 4], v[AREA / 4];
    uint8_t *rgb = input("photo.rgb", 0);
    for (int pass = 0; pass < 16; pass++) {
        RAWToARGB(rgb, 3 * W, argb, 4 * W, W, H), ARGBToI420(argb, 4 * W, y, W, u, W / 2, v, W / 2, W, H);
        I420ToARGB(y, W, u, W / 2, v, W / 2, other, 4 * W, W, H), ARGBAttenuate(other, 4 * W, other, 4 * W, W, H);
        ARGBBlend(other, 4 * W, argb, 4 * W, argb, 4 * W, W, H);
        ARGBScale(argb, 4 * W, W, H, other, 4 * 720, 720, 540, kFilterBilinear), output(other, 4096);
        ScalePlane(y, W, W, H, other, 300, 300, 200, kFilterBox), output(other, 4096);
        ScalePlane(y, W, W, H, other, W / 2, W / 2, H / 2, kFilterBox), RotatePlane90(y, W, other, H, W, H);
        printf("%a %a\n", CalcFrameSsim(y, W, other, W, W, H), CalcFramePsnr(y, W, other, W, W, H));
    }
}
