// The shared shader, asked about single points of faces.

#pragma once

#include "render/shading.h"

typedef struct {
    pv_vec3 point, direction; // local; the direction is the viewer's
    uint32_t primitive;
} pv_spot;

typedef struct {
    float normal[3], diffuse[3]; // the normal is on the viewer's side
    // Lit, without shadows, in sRGB. Laid over white, a translucent one gives its own light plus what it lets through.
    uint8_t color[4];
} pv_swatch;

typedef struct {
    void (*shade)(const pv_shading *shading, const pv_spot *spots, size_t count, pv_swatch *swatches);
} pv_swatch_kernel;

PV_ISA_DECLARE(pv_swatch_kernel, pv_swatches);
