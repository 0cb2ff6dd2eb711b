// A leaf's triangles as a packet sees them. Each edge becomes a wall through the rays' common point (Klaiber 1987),
// so two multiplications place a ray on one side of it. Walls and depths carry error bounds, derived below in beam
// space (beam.h), with u = 2^-24.

#pragma once

#include "bvh/beam.h"

// Triangles are in the lanes.
typedef struct {
    vfloat low[2], high[2]; // of s
    vfloat near, far;
    vfloat walls[3][3]; // wall[0] * s.x + wall[1] * s.y + wall[2], positive inside
    vfloat margin;      // walls decide beyond this
    vfloat3 normal;     // the plane is normal . (x, y, z) = offset, within `offset_error`
    vfloat offset, offset_error;
} pv_walled_triangles;

typedef struct {
    vfloat3 corners[3];
    float error; // of each coordinate
} pv_beam_triangles;

PV_INLINE vfloat pv_lateral_norm(vfloat3 a, float per_depth)
{
    return v_fma(v_abs(a.z), v_set(per_depth), v_abs(a.x) + v_abs(a.y));
}

// Moves the leaf into beam space and bounds each triangle. Returns those whose bounds meet the frustum.
PV_INLINE uint32_t pv_bound_triangles(const pv_beam *beam, const pv_frustum *frustum, const pv_triangle_leaf *leaf,
                                      pv_beam_triangles *placed, pv_walled_triangles *bounds)
{
    vfloat z = v_fma(v_load(leaf->vertices[beam->axes[2]]), v_set(beam->depth_sign), v_set(-beam->origin[2]));
    vfloat x = v_fma(z, v_set(-beam->shear[0]), v_load(leaf->vertices[beam->axes[0]]) - beam->origin[0]);
    vfloat y = v_fma(z, v_set(-beam->shear[1]), v_load(leaf->vertices[beam->axes[1]]) - beam->origin[1]);
    // As for one ray, and 2u more for the error of z as |s| <= 1 carries it sideways.
    float error = 1.25F * (PV_VERTEX_ERROR * beam->reach + leaf->vertex_error) + 0x1p-36F;
    placed->error = error;

    vfloat inverse_width = 1.0F / v_fma(z, v_set(beam->spread), v_set(beam->base));
    vfloat3 s[3];
    vfloat3 *at = placed->corners;
    pv_leaf_corners(leaf, (vfloat3){x * inverse_width, y * inverse_width, z}, s);
    pv_leaf_corners(leaf, (vfloat3){x, y, z}, at);
    bounds->near = v_min3(at[0].z, at[1].z, at[2].z) - error;
    bounds->far = v_max3(at[0].z, at[1].z, at[2].z) + error;

    // A triangle that reaches back to the common point has no bounds in s.
    vfloat narrowest = v_fma(bounds->near, v_set(beam->spread), v_set(beam->base));
    vmask bounded = v_less(v_set(4 * error), narrowest);
    vfloat s_error = 3 * error / narrowest;
    vmask meets = v_at_most(bounds->near, frustum->far) & v_at_most(frustum->near, bounds->far);
#pragma GCC unroll 2
    for (int axis = 0; axis < 2; axis++) {
        vfloat a = axis ? s[0].y : s[0].x;
        vfloat b = axis ? s[1].y : s[1].x;
        vfloat c = axis ? s[2].y : s[2].x;
        bounds->low[axis] = v_select(bounded, v_min3(a, b, c) - s_error, v_set(-INFINITY));
        bounds->high[axis] = v_select(bounded, v_max3(a, b, c) + s_error, v_set(INFINITY));
        meets &= v_at_most(bounds->low[axis], frustum->high[axis]) & v_at_most(frustum->low[axis], bounds->high[axis]);
    }
    return v_bits(meets);
}

// Returns the triangles that `cull` does not remove.
PV_INLINE uint32_t pv_raise_walls(const pv_beam *beam, const pv_beam_triangles *placed, int cull,
                                  pv_walled_triangles *walled)
{
    const vfloat3 *at = placed->corners;
    vfloat3 edges[3] = {v3_sub(at[1], at[0]), v3_sub(at[2], at[0]), v3_sub(at[2], at[1])};
    vfloat3 normal = v3_cross(edges[0], edges[1]);
    vfloat offset = v3_dot(normal, at[0]);
    vfloat facing = v_fma(offset, v_set(beam->spread), beam->base * normal.z);

    // A wall is off by a vertex's error times the distance of the edge's ends from the ray, which for a ray that
    // hits is at most the longest edge, plus the rounding of its own products.
    float sideways = 2 * beam->widest * beam->spread;
    vfloat longest = v_max3(pv_lateral_norm(edges[0], sideways), pv_lateral_norm(edges[1], sideways),
                            pv_lateral_norm(edges[2], sideways));
    vfloat outermost = pv_lateral_norm(at[0], sideways) + longest + 2 * beam->widest * beam->base;
    vfloat margin = v_fma(longest + placed->error, v_set(2 * placed->error), 6 * 0x1p-24F * outermost * outermost);

    // The plane is off by a vertex's error along the normal, plus the normal's rounding across the triangle.
    vfloat first = pv_lateral_norm(edges[0], 1);
    vfloat second = pv_lateral_norm(edges[1], 1);
    vfloat offset_error = v_fma(pv_lateral_norm(normal, 1), v_set(1.5F * placed->error),
                                4 * 0x1p-24F * first * second * v_max(first, second));

    // Seen almost edge-on, a triangle may really face the other way; its walls are then all within two margins.
    vfloat widest = v_fma(walled->far, v_set(beam->spread), v_set(beam->base));
    vmask edge_on = v_at_most(v_abs(facing), 2 * margin * widest);
    walled->margin = v_select(edge_on, margin + margin, margin);
    float cull_sign = (float)(beam->reversed ? -cull : cull) * beam->depth_sign;
    vmask culled = v_less(v_set(0), facing * cull_sign);
    // Where the plane may hold the common point, or the side that is seen matters and is not known, the walls are
    // zero: every ray within the bounds is in doubt.
    vmask unknown = v_at_most(v_abs(facing), 2 * beam->spread * offset_error) | (edge_on & culled);
    vfloat sign = v_select(unknown, v_set(0), v_flip(v_set(1), facing));

    vfloat3 rays[3]; // to the corners, from the common point
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        rays[i] = (vfloat3){at[i].x, at[i].y, v_fma(at[i].z, v_set(beam->spread), v_set(beam->base))};
    }
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        vfloat3 wall = v3_scale(v3_cross(rays[i], rays[(i + 1) % 3]), sign);
        walled->walls[i][0] = wall.x;
        walled->walls[i][1] = wall.y;
        walled->walls[i][2] = wall.z;
    }
    walled->normal = (vfloat3){normal.x * sign, normal.y * sign, v_select(unknown, v_set(1), normal.z * sign)};
    walled->offset = v_select(unknown, 0.5F * (walled->near + walled->far), offset * sign);
    walled->offset_error = v_select(unknown, 0.5F * (walled->far - walled->near) + placed->error, offset_error);
    return ~v_bits(culled & ~unknown);
}

// One triangle's value, in every lane.
PV_INLINE vfloat pv_of_triangle(const vfloat *field, uint32_t triangle)
{
    return v_set(((const float *)field)[triangle]);
}

PV_INLINE vfloat pv_wall_at(const pv_walled_triangles *walled, uint32_t triangle, int wall, vfloat x, vfloat y)
{
    const vfloat *terms = walled->walls[wall];
    return v_fma(x, pv_of_triangle(&terms[0], triangle),
                 v_fma(y, pv_of_triangle(&terms[1], triangle), pv_of_triangle(&terms[2], triangle)));
}

// The groups that one triangle may touch.
PV_INLINE uint32_t pv_groups_at_triangle(const pv_frustum *groups, const pv_walled_triangles *walled, uint32_t triangle)
{
    vfloat room = v_min(groups->far - pv_of_triangle(&walled->near, triangle),
                        pv_of_triangle(&walled->far, triangle) - groups->near);
#pragma GCC unroll 2
    for (int axis = 0; axis < 2; axis++) {
        room = v_min3(room, groups->high[axis] - pv_of_triangle(&walled->low[axis], triangle),
                      pv_of_triangle(&walled->high[axis], triangle) - groups->low[axis]);
    }
#pragma GCC unroll 3
    for (int wall = 0; wall < 3; wall++) {
        // At the corner of the group that is deepest behind the wall.
        vfloat best[2];
        for (int axis = 0; axis < 2; axis++) {
            vmask rising = v_less(v_set(0), pv_of_triangle(&walled->walls[wall][axis], triangle));
            best[axis] = v_select(rising, groups->high[axis], groups->low[axis]);
        }
        room = v_min(room,
                     pv_wall_at(walled, triangle, wall, best[0], best[1]) + pv_of_triangle(&walled->margin, triangle));
    }
    return v_bits(v_at_most(v_set(0), room));
}

// What a filter knows of one primitive and a group of rays.
typedef struct {
    vmask possible, certain;
    vfloat near, far; // the hit's depth lies between
} pv_sighting;

PV_INLINE pv_sighting pv_sight_triangle(const pv_beam *beam, const pv_walled_triangles *walled, uint32_t triangle,
                                        vfloat x, vfloat y)
{
    vfloat inside = v_min3(pv_wall_at(walled, triangle, 0, x, y), pv_wall_at(walled, triangle, 1, x, y),
                           pv_wall_at(walled, triangle, 2, x, y));
    vfloat margin = pv_of_triangle(&walled->margin, triangle);
    vfloat tilt =
        v_fma(x, pv_of_triangle(&walled->normal.x, triangle), y * pv_of_triangle(&walled->normal.y, triangle));
    vfloat speed = v_fma(tilt, v_set(beam->spread), pv_of_triangle(&walled->normal.z, triangle));
    vfloat inverse = 1.0F / v_max(speed, v_set(1e-30F));
    vfloat distance = v_fma(tilt, v_set(-beam->base), pv_of_triangle(&walled->offset, triangle));
    vfloat error = pv_of_triangle(&walled->offset_error, triangle);
    return (pv_sighting){v_at_most(v_abs(v_min(inside, v_set(0))), margin), v_less(margin, inside),
                         (distance - error) * inverse, (distance + error) * inverse};
}
