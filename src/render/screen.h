// The picture's plane, for methods that project faces onto it instead of casting rays through it.
//
// Places on it are fixed-point numbers, with pixel centres on whole pixels. Depth is kept as nearness, which is linear
// across the picture on any plane, and positive throughout the scene: (far - depth) / depth in perspective, and
// far - depth otherwise. Measuring from `far` spends a float's bits on the scene, however distant the eye.

#pragma once

#include "render/method.h"

typedef struct {
    pv_vec3 eye;
    pv_vec3 to_x, to_y, to_depth; // dotted with a point's offset from the eye; x and y come out times the weight
    double x_shift, y_shift;      // added to x and y
    float lean[2];                // the way, in x and y, that a sample steps off an edge that it lies exactly on
    bool perspective;
    double far;        // a depth beyond the scene, in local units
    int subpixel_bits; // 16, or fewer on a side of over 16384 pixels
    double guard[2];   // the least and greatest x or y, in pixels, that fixed point holds with room to spare
    double window[4];  // the least and greatest x, then y, of the pixels just outside the blocks that the region meets
} pv_screen;

// A point before the division: it is at x / weight, y / weight.
typedef struct {
    double x, y, weight, depth;
} pv_screen_point;

// Adding this to a double leaves it, rounded to a whole number, in the low word.
#define PV_ROUNDER 0x1.8p52

pv_screen pv_screen_of(const pv_frame *frame);

static inline pv_screen_point pv_screen_project(const pv_screen *screen, pv_vec3 point)
{
    pv_vec3 offset = pv_sub(point, screen->eye);
    double depth = pv_dot(offset, screen->to_depth);
    return (pv_screen_point){pv_dot(offset, screen->to_x) + screen->x_shift,
                             pv_dot(offset, screen->to_y) + screen->y_shift, screen->perspective ? depth : 1, depth};
}
