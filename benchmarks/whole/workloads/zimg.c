/* Take a 1080p photograph, read as planes of RGB bytes, through the conversions of a video pipeline. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "zimg.h"

enum { ALIGNMENT = 64 };

struct image {
    zimg_image_format format;
    unsigned char *planes[3];
    size_t strides[3], sizes[3];
};

static size_t aligned(size_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

static void *allocate_aligned(size_t size) {
    void *memory = aligned_alloc(ALIGNMENT, aligned(size));
    require(memory != NULL, "aligned_alloc");
    return memset(memory, 0, size);
}

/* Full-range RGB, or limited-range YUV 4:2:0, in BT.709. */
static struct image new_image(unsigned width, unsigned height, zimg_color_family_e family, unsigned depth) {
    struct image image;
    zimg_image_format *format = &image.format;
    int is_yuv = family == ZIMG_COLOR_YUV;
    zimg_image_format_default(format, ZIMG_API_VERSION);
    format->width = width, format->height = height, format->depth = depth;
    format->pixel_type = depth > 8 ? ZIMG_PIXEL_WORD : ZIMG_PIXEL_BYTE;
    format->color_family = family;
    format->subsample_w = format->subsample_h = is_yuv;
    format->pixel_range = is_yuv ? ZIMG_RANGE_LIMITED : ZIMG_RANGE_FULL;
    format->matrix_coefficients = is_yuv ? ZIMG_MATRIX_BT709 : ZIMG_MATRIX_RGB;
    format->transfer_characteristics = ZIMG_TRANSFER_BT709;
    format->color_primaries = ZIMG_PRIMARIES_BT709;
    for (int p = 0; p < 3; p++) {
        int shift = p && is_yuv;
        image.strides[p] = aligned((width >> shift) * (depth > 8 ? 2 : 1));
        image.sizes[p] = image.strides[p] * (height >> shift);
        image.planes[p] = allocate_aligned(image.sizes[p]);
    }
    return image;
}

static void convert(const char *name, const struct image *from, const struct image *to, zimg_resample_filter_e filter,
                    zimg_dither_type_e dither) {
    zimg_graph_builder_params params;
    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    params.resample_filter = filter, params.dither_type = dither;
    zimg_filter_graph *graph = zimg_filter_graph_build(&from->format, &to->format, &params);
    size_t scratch_size;
    require(graph && !zimg_filter_graph_get_tmp_size(graph, &scratch_size), name);
    void *scratch = allocate_aligned(scratch_size);

    zimg_image_buffer_const source = {.version = ZIMG_API_VERSION};
    zimg_image_buffer target = {.version = ZIMG_API_VERSION};
    for (int p = 0; p < 3; p++) {
        source.plane[p].data = from->planes[p], source.plane[p].stride = from->strides[p];
        target.plane[p].data = to->planes[p], target.plane[p].stride = to->strides[p];
        source.plane[p].mask = target.plane[p].mask = ZIMG_BUFFER_MAX;
    }
    require(!zimg_filter_graph_process(graph, &source, &target, scratch, NULL, NULL, NULL, NULL), name);
    free(scratch);
    zimg_filter_graph_free(graph);

    uint64_t hash = 0;
    for (int p = 0; p < 3; p++) hash = hash_bytes(hash, to->planes[p], to->sizes[p]);
    printf("%s %016" PRIx64 "\n", name, hash);
}

int main(void) {
    struct image photograph = new_image(1920, 1080, ZIMG_COLOR_RGB, 8), master = new_image(1920, 1080, ZIMG_COLOR_YUV, 10);
    struct image stream = new_image(1280, 720, ZIMG_COLOR_YUV, 8), screen = new_image(1920, 1080, ZIMG_COLOR_RGB, 8);
    struct image broadcast = new_image(1920, 1080, ZIMG_COLOR_YUV, 8), preview = new_image(640, 360, ZIMG_COLOR_YUV, 10);
    preview.format.matrix_coefficients = ZIMG_MATRIX_BT2020_NCL;
    preview.format.color_primaries = ZIMG_PRIMARIES_BT2020;
    for (int p = 0; p < 3; p++) require(fread(photograph.planes[p], photograph.sizes[p], 1, stdin), "reading a plane");

    convert("master", &photograph, &master, ZIMG_RESIZE_BICUBIC, ZIMG_DITHER_NONE);
    convert("broadcast", &master, &broadcast, ZIMG_RESIZE_BICUBIC, ZIMG_DITHER_ERROR_DIFFUSION);
    convert("stream", &master, &stream, ZIMG_RESIZE_LANCZOS, ZIMG_DITHER_ORDERED);
    convert("screen", &stream, &screen, ZIMG_RESIZE_BICUBIC, ZIMG_DITHER_NONE);
    convert("preview", &master, &preview, ZIMG_RESIZE_BILINEAR, ZIMG_DITHER_NONE);
    return 0;
}
