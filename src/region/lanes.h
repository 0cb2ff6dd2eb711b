// A point of the plane in each lane, for *.simd.c files.

#pragma once

#include "base/simd.h"
#include "region/shapes.h"

typedef int32_t vint_half __attribute__((vector_size(2 * PV_LANES)));

typedef struct {
    vdouble x, y;
} vpoints;

PV_INLINE vpoints load_points(const pv_vec2 *points)
{
    static const uint32_t IN_ORDER[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vdouble fields[2];
    vd_load_records(fields, points, sizeof *points, IN_ORDER);
    return (vpoints){fields[0], fields[1]};
}

PV_INLINE uint32_t points_between(vdouble values, double low, double high)
{
    return vd_bits(vd_at_most(vd_set(low), values) & vd_at_most(values, vd_set(high)));
}

PV_INLINE uint32_t points_in_box(vpoints points, const pv_box2 *box)
{
    return points_between(points.x, box->low.x, box->high.x) & points_between(points.y, box->low.y, box->high.y);
}
