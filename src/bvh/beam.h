// The space that a packet works in, and the frusta that walk the tree for it.
//
// The axes are turned so that the rays run along z, and sheared so that the first ray is the z axis, from a point on
// it near the scene. A ray is then a pair s: at depth z it stands at (x, y) = s * (base + spread * z). Rays through
// one point have a spread of 1 and that point at z = -base; parallel ones have a spread of 0 and a base of 1.
//
// A packet is PV_LANES groups of PV_LANES rays. One frustum tests a node's children, with the children in the lanes;
// a child that passes is tested again with the groups' frusta in the lanes.

#pragma once

#include "bvh/rays.h"

typedef struct {
    int axes[3];
    float depth_sign; // z is this times the third axis
    float origin[3];  // on `axes`; the last is times `depth_sign`
    float shear[2];
    float base, spread;
    float reach;   // the largest magnitude that enters a ray's position, which scales the error bounds
    float widest;  // the largest |s|
    bool reversed; // the rays run against z
} pv_beam;

// One side of a frustum is the line position = at_zero + z / inverse_slope.
typedef struct {
    vfloat at_zero, inverse_slope;
    vmask rising;
} pv_frustum_side;

typedef struct {
    vfloat low[2], high[2]; // of s
    vfloat near, far;
    pv_frustum_side sides[2][2]; // axis, then low or high
} pv_frustum;

PV_INLINE void pv_frustum_set_sides(pv_frustum *frustum, const pv_beam *beam)
{
    for (int axis = 0; axis < 2; axis++) {
        for (int side = 0; side < 2; side++) {
            vfloat s = side ? frustum->high[axis] : frustum->low[axis];
            vfloat slope = beam->shear[axis] + beam->spread * s;
            vmask rising = v_at_most(v_set(0), slope);
            vfloat inverse = 1.0F / v_max(v_abs(slope), v_set(1e-18F));
            frustum->sides[axis][side] = (pv_frustum_side){s * beam->base, v_select(rising, inverse, -inverse), rising};
        }
    }
}

// Boxes on the beam's axes, relative to its origin but not sheared.
typedef struct {
    vfloat low[3], high[3];
} pv_beam_boxes;

// Where the frusta enter the boxes, or infinity.
PV_INLINE vfloat pv_frustum_enters(const pv_frustum *frustum, const pv_beam_boxes *boxes)
{
    vfloat enter = v_max(boxes->low[2], frustum->near);
    vfloat leave = v_min(boxes->high[2], frustum->far);
#pragma GCC unroll 2
    for (int axis = 0; axis < 2; axis++) {
        // The frustum's low side must be below the box's high side, and its high side above the box's low side.
        const pv_frustum_side *low = &frustum->sides[axis][0];
        const pv_frustum_side *high = &frustum->sides[axis][1];
        vfloat low_crosses = (boxes->high[axis] - low->at_zero) * low->inverse_slope;
        vfloat high_crosses = (boxes->low[axis] - high->at_zero) * high->inverse_slope;
        leave = v_select(low->rising, v_min(leave, low_crosses), leave);
        enter = v_select(low->rising, enter, v_max(enter, low_crosses));
        enter = v_select(high->rising, v_max(enter, high_crosses), enter);
        leave = v_select(high->rising, leave, v_min(leave, high_crosses));
    }
    return v_select(v_at_most(enter, leave), enter, v_set(INFINITY));
}

// How far boxes grow to cover the rounding of the test above.
PV_INLINE float pv_beam_box_slack(const pv_beam *beam, float box_reach)
{
    return 0x1p-20F * (beam->reach + box_reach);
}

// One axis of boxes whose sides lie at `low` and `high` in the scene.
PV_INLINE void pv_beam_place_boxes(const pv_beam *beam, int axis, vfloat low, vfloat high, float slack,
                                   pv_beam_boxes *boxes)
{
    bool mirrored = axis == 2 && beam->depth_sign < 0;
    boxes->low[axis] = (mirrored ? -high : low) - (beam->origin[axis] + slack);
    boxes->high[axis] = (mirrored ? -low : high) - (beam->origin[axis] - slack);
}
