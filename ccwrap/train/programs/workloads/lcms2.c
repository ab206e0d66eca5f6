#include "inputs.h"
#include "lcms2.h"

static void convert(cmsHPROFILE from, int given, cmsHPROFILE to, int wanted, void *in, void *out, int pixels) {
    cmsDoTransform(cmsCreateTransform(from, given, to, wanted, INTENT_PERCEPTUAL, 0), in, out, pixels);
    output(out, 4096);
}

int main(void) {
    unsigned char *rgb = input("photo.rgb", 0), *a = malloc(1 << 24), *b = malloc(1 << 24);
    cmsToneCurve *curve = cmsBuildGamma(0, 1.8), *curves[] = {curve, curve, curve};
    cmsCIExyYTRIPLE primaries = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
    cmsHPROFILE screen = cmsCreate_sRGBProfile(), lab = cmsCreateLab4Profile(0);
    cmsHPROFILE wide = cmsCreateRGBProfile(cmsD50_xyY(), &primaries, curves);
    for (int pass = 0; pass < 3; pass++) {
        convert(screen, TYPE_RGB_8, wide, TYPE_RGB_8, rgb, a, WIDTH * HEIGHT);
        convert(screen, TYPE_RGB_8, lab, TYPE_Lab_16, rgb, a, WIDTH * HEIGHT);
        convert(lab, TYPE_Lab_16, wide, TYPE_RGB_16, a, b, WIDTH * HEIGHT);
        convert(wide, TYPE_RGB_16, screen, TYPE_RGB_FLT, b, a, WIDTH * 100);
    }
}
