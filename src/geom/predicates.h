// Exact signs of small determinants, after Shewchuk, "Adaptive Precision Floating-Point Arithmetic and Fast Robust
// Geometric Predicates" (1997). Plain arithmetic answers when it clears its error bound, and expansions otherwise.
//
// Nothing overflows or underflows, and so every sign is exact, for inputs that are zero or from 2^-300 to 2^300.

#pragma once

#include "geom/vec3.h"

typedef struct {
    double x, y;
} pv_vec2;

// The `_exact` functions return the true value to within a few units in the last place, so zero only when it is zero.

// The cross product of a - a_from and b - b_from.
double pv_cross2_exact(pv_vec2 a, pv_vec2 a_from, pv_vec2 b, pv_vec2 b_from);

// The determinant of a - origin, b - origin and direction.
double pv_volume_exact(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *origin, const pv_vec3 *direction);

// The cross product of b - a and c - a.
pv_vec3 pv_triangle_normal_exact(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *c);

static inline int pv_sign(double value)
{
    return (value > 0) - (value < 0);
}

static inline bool pv_vec2_equal(pv_vec2 a, pv_vec2 b)
{
    return a.x == b.x && a.y == b.y;
}

// By x, and then y.
static inline bool pv_vec2_precedes(pv_vec2 a, pv_vec2 b)
{
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

// The other two coordinates, in the order that keeps a turn about `axis` anticlockwise.
static inline pv_vec2 pv_drop_axis(const pv_vec3 *point, int axis)
{
    return (pv_vec2){point->at[(axis + 1) % 3], point->at[(axis + 2) % 3]};
}

// pv_cross2_exact in plain arithmetic.
static inline double pv_cross2(pv_vec2 a, pv_vec2 a_from, pv_vec2 b, pv_vec2 b_from)
{
    return (a.x - a_from.x) * (b.y - b_from.y) - (a.y - a_from.y) * (b.x - b_from.x);
}

// 1 when a, b, c turn anticlockwise, -1 when clockwise and 0 when they lie on a line.
static inline int pv_orient2(pv_vec2 a, pv_vec2 b, pv_vec2 c)
{
    double left = (b.x - a.x) * (c.y - a.y);
    double right = (b.y - a.y) * (c.x - a.x);
    // Each product carries three roundings.
    if (fabs(left - right) >= 0x1p-51 * (fabs(left) + fabs(right))) {
        return pv_sign(left - right);
    }
    return pv_sign(pv_cross2_exact(b, a, c, a));
}

// The same for all finite doubles, and without the filter.
int pv_orient2_any(pv_vec2 a, pv_vec2 b, pv_vec2 c);

// The cross product of b - a and c - a in plain arithmetic. True when it is finite and right to 2^-38 of its length.
static inline bool pv_triangle_normal_quick(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *c, pv_vec3 *normal)
{
    pv_vec3 u = pv_sub(*b, *a);
    pv_vec3 v = pv_sub(*c, *a);
    pv_vec3 left = pv_vec3_make(u.y * v.z, u.z * v.x, u.x * v.y);
    pv_vec3 right = pv_vec3_make(u.z * v.y, u.x * v.z, u.y * v.x);
    *normal = pv_sub(left, right);
    // Where the products cancel they are alike, so one of each pair bounds the error.
    return pv_sum_norm(*normal) > 0x1p-11 * pv_sum_norm(left) + 0x1p-900 && pv_sum_norm(*normal) < 0x1p900;
}

// The cross product of b - a and c - a, accurate for slivers too, and zero only when the corners lie on a line.
static inline pv_vec3 pv_triangle_normal(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *c)
{
    pv_vec3 normal;
    return pv_triangle_normal_quick(a, b, c, &normal) ? normal : pv_triangle_normal_exact(a, b, c);
}
