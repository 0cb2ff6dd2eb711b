// A whole picture in the caller's memory: filled from bands, and written as PNG.

#include "base/error.h"
#include "base/memory.h"
#include "output/pixels.h"
#include "output/png.h"
#include "scene/camera.h"

#include <string.h>

enum { STRIP_ROWS = 64, CHANNEL_BYTES = 4 };

static void copy_rows(void *to, const void *from, const pv_band *band, size_t channels)
{
    size_t row_size = CHANNEL_BYTES * channels * band->width;
    if (to && from) {
        memcpy((char *)to + row_size * band->y, from, row_size * band->rows);
    }
}

bool pv_image_receive(void *image, const pv_band *band)
{
    const pv_image *whole = image;
    if (band->width != whole->width || band->y + band->rows > whole->height) {
        return false;
    }
    copy_rows(whole->color, band->color, band, 1);
    copy_rows(whole->depth, band->depth, band, 1);
    copy_rows(whole->normal, band->normal, band, 3);
    copy_rows(whole->face, band->face, band, 1);
    return true;
}

static bool is_opaque(const pv_image *image)
{
    uint8_t alpha = UINT8_MAX;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        alpha &= image->color[4 * i + 3];
    }
    return alpha == UINT8_MAX;
}

static pv_status write_png(const pv_image *image, pv_output *file, pv_error *error)
{
    bool opaque = is_opaque(image);
    pv_png png = {
        .layout = opaque ? PV_PNG_RGB : PV_PNG_RGBA, .width = image->width, .height = image->height, .srgb = true};
    pv_png_strip *strip = pv_table_alloc(pv_png_strip_size(&png, STRIP_ROWS), 1);
    void *scratch = pv_table_alloc(pv_png_scratch_size(&png, STRIP_ROWS), 1);
    pv_status status = strip && scratch ? pv_png_write_header(&png, file, error) : pv_fail_memory(error);
    for (int32_t y = 0; y < image->height && status == PV_OK; y += STRIP_ROWS) {
        pv_band band = {.y = y,
                        .width = image->width,
                        .rows = image->height - y < STRIP_ROWS ? image->height - y : STRIP_ROWS,
                        .color = image->color + (size_t)4 * image->width * y};
        pv_png_encode(&png, band.rows, opaque ? pv_rgb_row : pv_rgba_row, &(pv_pixel_source){.band = &band}, scratch,
                      strip);
        status = pv_png_write_strip(&png, file, strip, error);
    }
    free(scratch);
    free(strip);
    return status ? status : pv_png_write_end(&png, file, error);
}

pv_status pv_image_write_png(const pv_image *image, const char *path, pv_error *error)
{
    if (!image || !path) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", image ? "path" : "image");
    }
    if (!image->color) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the image has no color to write");
    }
    if (image->width < 1 || image->height < 1 || image->width > PV_MAX_IMAGE_SIDE ||
        image->height > PV_MAX_IMAGE_SIDE) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the image is %dx%d, but a side must have from 1 to %d pixels",
                       image->width, image->height, PV_MAX_IMAGE_SIDE);
    }
    pv_output file = {.path = path};
    pv_meter meter = {0};
    pv_status status = pv_outputs_locate(&file, 1, error);
    if (status == PV_OK && !file.in_place && !pv_output_ends_with(&file, ".png")) {
        status = pv_fail(error, PV_ERROR_ARGUMENT, "%s: the name of a picture must end in .png", path);
    }
    status = status ? status : pv_outputs_open(&file, 1, &meter, error);
    status = status ? status : write_png(image, &file, error);
    return pv_outputs_finish(&file, 1, status, error);
}
