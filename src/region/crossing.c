#include "region/crossing.h"

pv_edge_crossing pv_cross_edge_exactly(pv_vec2 a, pv_vec2 b, pv_vec2 point)
{
    if ((a.y < point.y && b.y < point.y) || (a.y > point.y && b.y > point.y) || (a.x < point.x && b.x < point.x)) {
        return (pv_edge_crossing){0, false};
    }
    int rise = (a.y <= point.y) - (b.y <= point.y);
    if (a.x > point.x && b.x > point.x) {
        return (pv_edge_crossing){rise, false};
    }
    int side = pv_orient2_any(a, b, point);
    return (pv_edge_crossing){side == rise ? rise : 0, side == 0};
}
