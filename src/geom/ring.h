// The shape of a face's rings: the plane that fits them, and whether one is convex.

#pragma once

#include "geom/predicates.h"

#include <stddef.h>

// A face is planar when its corners lie within this share of its size, its box's diagonal, from one plane.
#define PV_PLANAR_TOLERANCE 0x1p-20

typedef enum { PV_FIT_COLLINEAR, PV_FIT_PLANAR, PV_FIT_NOT_PLANAR } pv_fit;

// The first `outer_count` of the `count` points are the outer ring, whose winding the normal follows.
pv_fit pv_fit_plane(const pv_vec3 *points, size_t outer_count, size_t count, pv_vec3 *normal);

// Whether the ring turns once, never the other way. Corners on a line between their neighbours are allowed.
bool pv_ring_is_convex(const pv_vec2 *points, size_t count);

// The normal scaled by a power of two so that its largest component lies from 1 to 2; along an axis it is 1 or -1.
static inline pv_vec3 pv_standard_normal(pv_vec3 normal)
{
    if ((normal.x != 0) + (normal.y != 0) + (normal.z != 0) == 1) {
        return pv_vec3_make(pv_sign(normal.x), pv_sign(normal.y), pv_sign(normal.z));
    }
    pv_vec3 size = pv_vec3_make(fabs(normal.x), fabs(normal.y), fabs(normal.z));
    double largest = size.x > size.y ? size.x : size.y;
    return pv_scale(normal, pv_unit_scale(largest > size.z ? largest : size.z));
}
