// Ray against sphere, cone or cylinder, in double. Either the rays or the surfaces may be in the lanes:
// each lane gets the same bits both ways.

#pragma once

#include "base/simd.h"

typedef struct {
    vdouble3 base, axis;
    vdouble radius, slope, length;
} pv_quadric_lanes;

// a s^2 + 2 b s + c = 0, where t = closest + s.
typedef struct {
    vdouble closest, a, b, c, discriminant;
    vdouble height, climb; // along the axis: at s = 0, and for each unit of s
} pv_quadratic;

// [0] is where the ray goes in, [1] where it comes out.
typedef struct {
    vdouble t[2];
    uint32_t found[2];
} pv_quadric_roots;

// Starting from the ray's closest approach to the base keeps small, far surfaces accurate.
// Without `cones`, the terms that are zero for a sphere are left out.
PV_INLINE pv_quadratic pv_quadric_equation(const pv_quadric_lanes *surface, bool cones, vdouble3 origin,
                                           vdouble3 direction)
{
    vdouble3 from_base = vd3_sub(origin, surface->base);
    pv_quadratic equation = {.a = vd3_dot(direction, direction)};
    equation.closest = -vd3_dot(from_base, direction) * (1 / equation.a);
    from_base = vd3_add(from_base, vd3_scale(direction, equation.closest));
    equation.c = vd3_dot(from_base, from_base);
    vdouble radius = surface->radius;
    if (cones) {
        equation.height = vd3_dot(from_base, surface->axis);
        equation.climb = vd3_dot(direction, surface->axis);
        vdouble widening = surface->slope * equation.climb;
        radius += surface->slope * equation.height;
        equation.a -= equation.climb * equation.climb + widening * widening;
        equation.b = -(equation.height * equation.climb + radius * widening);
        equation.c -= equation.height * equation.height;
    }
    equation.c -= radius * radius;
    equation.discriminant = equation.b * equation.b - equation.a * equation.c;
    return equation;
}

// A tangent ray misses, so that crossings come in pairs.
PV_INLINE uint32_t pv_quadratic_has_roots(const pv_quadratic *equation)
{
    return vd_bits(vd_less(vd_set(0), equation->discriminant));
}

PV_INLINE pv_quadric_roots pv_quadric_solve(const pv_quadric_lanes *surface, bool cones, const pv_quadratic *equation,
                                            vdouble tmin, vdouble tmax)
{
    vdmask falling = cones ? vd_less(equation->b, vd_set(0)) : vd_mask(0);
    vdouble root = vd_sqrt(vd_abs(equation->discriminant));
    vdouble sum = cones ? vd_select(falling, root, -root) - equation->b : -root; // of like signs, so nothing cancels
    vdouble steps[2] = {sum * (1 / equation->a)};
    steps[1] = cones ? vd_select(vd_less(vd_set(0), vd_abs(equation->b)), equation->c / sum, -steps[0]) : -steps[0];
    pv_quadric_roots roots;
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        vdouble step = cones ? vd_select(falling, steps[!side], steps[side]) : steps[side];
        roots.t[side] = equation->closest + step;
        vdmask found = vd_at_most(tmin, roots.t[side]) & vd_at_most(roots.t[side], tmax);
        if (cones) {
            vdouble height = equation->height + step * equation->climb;
            found &= vd_at_most(vd_set(0), height) & vd_at_most(height, surface->length);
        }
        roots.found[side] = vd_bits(found) & pv_quadratic_has_roots(equation);
    }
    return roots;
}
