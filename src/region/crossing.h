// What one edge adds to a point's winding number: its signed crossing of the ray from the point towards greater x.
//
// A corner level with the point counts as below it, and an edge through the point as behind it. That is the answer for
// a point moved a hair along x and far less along y, which lies on no edge, so neighbours never disagree.

#pragma once

#include "geom/predicates.h"

// A determinant left - right has its true sign beyond PV_SIDE_ERROR * (|left| + |right|) + PV_SIDE_UNDERFLOW.
#define PV_SIDE_ERROR 0x1p-51
#define PV_SIDE_UNDERFLOW 0x1p-1000

typedef struct {
    int winding;
    bool on_edge;
} pv_edge_crossing;

// Exact for all finite doubles.
pv_edge_crossing pv_cross_edge_exactly(pv_vec2 a, pv_vec2 b, pv_vec2 point);

static inline int pv_cross_edge(pv_vec2 a, pv_vec2 b, pv_vec2 point, bool *on_edge)
{
    double left = (b.x - a.x) * (point.y - a.y);
    double right = (b.y - a.y) * (point.x - a.x);
    if (__builtin_expect(fabs(left - right) > PV_SIDE_ERROR * (fabs(left) + fabs(right)) + PV_SIDE_UNDERFLOW, 1)) {
        int rise = (a.y <= point.y) - (b.y <= point.y);
        return rise & -((left > right) == (rise > 0));
    }
    pv_edge_crossing crossing = pv_cross_edge_exactly(a, b, point);
    *on_edge |= crossing.on_edge;
    return crossing.winding;
}
