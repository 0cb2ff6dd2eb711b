// Reading the caller's rows of numbers.

#pragma once

#include "geom/vec3.h"
#include "polyvis.h"

#include <string.h>

static inline size_t pv_real_size(pv_real_type type)
{
    return type == PV_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline ptrdiff_t pv_reals_row_size(const pv_reals *reals, size_t columns)
{
    return (ptrdiff_t)(columns * pv_real_size(reals->type));
}

// Up to three columns; the rest are 0.
static inline pv_vec3 pv_reals_row(const pv_reals *reals, size_t row, size_t columns)
{
    pv_vec3 doubles = {{0}};
    float floats[3] = {0};
    ptrdiff_t packed = pv_reals_row_size(reals, columns);
    const char *bytes = (const char *)reals->data + (ptrdiff_t)row * (reals->stride ? reals->stride : packed);
    if (reals->type == PV_FLOAT32) {
        memcpy(floats, bytes, columns * sizeof(float));
        return pv_vec3_make(floats[0], floats[1], floats[2]);
    }
    memcpy(&doubles, bytes, columns * sizeof(double));
    return doubles;
}
