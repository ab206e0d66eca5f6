#include "apriltag.h"
#include "inputs.h"
#include "tag16h5.h"

int main(void) {
    unsigned char *rgb = input("photo.rgb", 0);
    apriltag_detector_t *detector = apriltag_detector_create();
    apriltag_detector_add_family_bits(detector, tag16h5_create(), 1);
    for (int pass = 0; pass < 9; pass++) {
        image_u8_t *grey = image_u8_create(WIDTH, HEIGHT);
        for (int i = 0; i < WIDTH * HEIGHT; i++) grey->buf[i / WIDTH * grey->stride + i % WIDTH] = rgb[3 * i + pass % 3];
        detector->quad_decimate = pass % 3 ? 2 : 1, detector->quad_sigma = pass % 2 * 0.8f;
        int found = zarray_size(apriltag_detector_detect(detector, grey));
        printf("%d %d\n", found, detector->nquads);
    }
}
