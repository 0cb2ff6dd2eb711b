// Ray against sphere, cone or cylinder, in double. Either the rays or the surfaces may be in the lanes:
// each lane gets the same bits both ways.

#pragma once

#include "base/simd.h"

// As a pv_quadric, with a cone's base at its narrow end.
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

// A tangent ray misses, so that crossings come in pairs. One that is steeper than a cone's side always meets it.
PV_INLINE uint32_t pv_quadratic_has_roots(const pv_quadratic *equation)
{
    return vd_bits(vd_less(vd_set(0), equation->discriminant) | vd_less(equation->a, vd_set(0)));
}

// The equation also holds on the cone's mirror image beyond its tip. Which of the two a root is on is decided without
// its height, which at the tip is only rounding.
PV_INLINE void pv_keep_roots_on_cone(const pv_quadric_lanes *surface, const pv_quadratic *equation,
                                     const vdouble steps[2], vdmask found[2])
{
    vdouble zero = vd_set(0);
    vdouble heights[2] = {equation->height + steps[0] * equation->climb, equation->height + steps[1] * equation->climb};
    vdmask steep = vd_less(equation->a, zero);
    vdmask climbs = vd_less(zero, equation->climb);
    vdmask pointed = vd_at_most(surface->radius, zero);
    vdmask above_tip = steep | vd_less(zero, heights[0] + heights[1]);
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        found[side] &= ~steep | (side == 0 ? climbs : ~climbs);
        found[side] &= (pointed & above_tip) | (~pointed & vd_at_most(zero, heights[side]));
        found[side] &= vd_at_most(heights[side], surface->length);
    }
}

// Where both roots are found, the first is the nearer.
PV_INLINE pv_quadric_roots pv_quadric_solve(const pv_quadric_lanes *surface, bool cones, const pv_quadratic *equation,
                                            vdouble tmin, vdouble tmax)
{
    vdouble root = vd_sqrt(vd_max(equation->discriminant, vd_set(0)));
    vdouble steps[2] = {-root * (1 / equation->a), root * (1 / equation->a)};
    if (cones) {
        vdmask falling = vd_less(equation->b, vd_set(0));
        vdouble sum = vd_select(falling, root, -root) - equation->b; // of like signs, so nothing cancels
        vdouble larger = sum * (1 / equation->a);
        vdouble smaller = vd_select(vd_less(vd_set(0), vd_abs(equation->b)), equation->c / sum, -larger);
        steps[0] = vd_select(falling, smaller, larger);
        steps[1] = vd_select(falling, larger, smaller);
    }
    pv_quadric_roots roots = {.t = {equation->closest + steps[0], equation->closest + steps[1]}};
    vdmask found[2] = {vd_at_most(tmin, roots.t[0]) & vd_at_most(roots.t[0], tmax),
                       vd_at_most(tmin, roots.t[1]) & vd_at_most(roots.t[1], tmax)};
    if (cones) {
        pv_keep_roots_on_cone(surface, equation, steps, found);
    }
    roots.found[0] = vd_bits(found[0]) & pv_quadratic_has_roots(equation);
    roots.found[1] = vd_bits(found[1]) & pv_quadratic_has_roots(equation);
    return roots;
}
