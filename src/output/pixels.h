// A band's colours, depths and normals as rows of PNG pixels. Each function is a pv_png_row_fn.

#pragma once

#include "polyvis.h"

typedef struct {
    const pv_band *band;
    double depth_scale; // steps of a depth PNG in one scene unit
} pv_pixel_source;

void pv_rgb_row(const void *source, int32_t row, uint8_t *pixels);
void pv_rgba_row(const void *source, int32_t row, uint8_t *pixels);

// -1 to 1 becomes 0 to 255. The background is black, which no unit vector is.
void pv_normal_row(const void *source, int32_t row, uint8_t *pixels);

// 16 bits of depth * scale, rounded. 0 is the background, so a surface within half a step of the eye is 1.
void pv_depth_row(const void *source, int32_t row, uint8_t *pixels);

// Whether pv_depth_row can show every depth of the band.
bool pv_depths_fit(const pv_pixel_source *source);
