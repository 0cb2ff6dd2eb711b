// Boxes along the axes.

#pragma once

#include "geom/vec3.h"

typedef struct {
    pv_vec3 low, high;
} pv_bounds;

static inline pv_bounds pv_bounds_empty(void)
{
    return (pv_bounds){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};
}

static inline void pv_bounds_join(pv_bounds *bounds, pv_bounds other)
{
    bounds->low = pv_vec3_min(bounds->low, other.low);
    bounds->high = pv_vec3_max(bounds->high, other.high);
}

static inline void pv_bounds_add(pv_bounds *bounds, pv_vec3 point)
{
    pv_bounds_join(bounds, (pv_bounds){point, point});
}

// The largest magnitude of any coordinate.
static inline double pv_bounds_reach(pv_bounds bounds)
{
    return pv_max_norm(pv_vec3_max(pv_scale(bounds.low, -1), bounds.high));
}
