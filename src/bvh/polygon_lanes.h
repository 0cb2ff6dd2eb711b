// One polygon against a vector of rays that need have nothing in common.

#pragma once

#include "bvh/polygon.h"
#include "bvh/rays.h"

// The hits of PV_LANES rays on a primitive that is tested in double.
typedef struct {
    vdouble t[2]; // by half
    uint32_t certain, undecided;
} pv_lane_hits;

// PV_LANES rays, with the largest component of each direction and its inverse.
typedef struct {
    const pv_rays *rays;
    size_t row;
    vdouble rate[2], slowness[2];
} pv_rated_rays;

PV_INLINE pv_rated_rays pv_rate_rays(const pv_rays *rays, size_t row)
{
    vdouble low = vd3_max_norm(pv_ray_directions(rays, row));
    vdouble high = vd3_max_norm(pv_ray_directions(rays, row + PV_HALF));
    return (pv_rated_rays){rays, row, {low, high}, {1 / low, 1 / high}};
}

// The rays that stay off the polygon's plane all the way across the scene, as parallel ones do.
PV_INLINE uint32_t pv_rays_off_plane(const pv_polygon_leaf *leaf, const pv_rated_rays *group)
{
    vdouble3 normal = vd3_set(leaf->plane.normal.at);
    uint32_t off = 0;
    for (size_t half = 0; half < 2; half++) {
        size_t row = group->row + half * PV_HALF;
        vdouble3 origin = pv_ray_origins(group->rays, row);
        vdouble climb = vd_abs(vd3_dot(normal, pv_ray_directions(group->rays, row))) * group->slowness[half];
        vdouble height = vd_abs(leaf->plane.offset - vd3_dot(normal, origin));
        off |= vd_bits(vd_less(2.0 * leaf->slack + climb * (vd3_max_norm(origin) + 2), height)) << half * PV_HALF;
    }
    return off;
}

// For `lanes` of the rays. `cull` is as in pv_query.
PV_INLINE pv_lane_hits pv_meet_polygon(const pv_polygon_leaf *leaf, const pv_scene *scene, const pv_rated_rays *group,
                                       uint32_t lanes, int cull)
{
    const pv_rays *rays = group->rays;
    pv_plane_lanes plane = {vd3_set(leaf->plane.normal.at), vd_set(leaf->plane.offset)};
    pv_lane_hits hits;
    vdouble place[2][2];
    vdouble facing[2];
    vdouble room[2]; // within the range, as a depth. Adding zero leaves a sign only on what lies outside
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        size_t row = group->row + half * PV_HALF;
        vdouble3 direction = pv_ray_directions(rays, row);
        vdouble t = hits.t[half] = pv_planes_t(&plane, pv_ray_origins(rays, row), direction);
        facing[half] = vd3_dot(plane.normal, direction) * group->slowness[half];
        room[half] = (vd_min(t - vd_load(rays->tmin + row), vd_load(rays->tmax + row) - t) + 0.0) * group->rate[half];
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            place[i][half] = vd_load(rays->origin[leaf->axes[i]] + row) +
                             t * vd_load(rays->direction[leaf->axes[i]] + row) - leaf->corner[i];
        }
    }
    vfloat slant = v_narrow(facing[0], facing[1]);
    vfloat within = v_narrow(room[0], room[1]);
    vfloat margin = leaf->slack / v_abs(slant);
    lanes &= ~v_bits(v_less(within, -margin));
    for (int half = 0; cull && half < 2; half++) {
        lanes &= ~(vd_bits(vd_less(vd_set(0), facing[half] * (double)cull)) << half * PV_HALF);
    }
    pv_plane_points at = {v_narrow(place[0][0], place[0][1]), v_narrow(place[1][0], place[1][1]),
                          margin + pv_polygon_rounding(leaf)};
    pv_verdicts verdicts = pv_polygon_leaf_verdict_lanes(leaf, scene, &at, lanes);
    hits.certain = verdicts.inside & ~v_sign_bits((vint)within);
    hits.undecided = PV_RARELY(verdicts.undecided) ? verdicts.undecided & ~pv_rays_off_plane(leaf, group) : 0;
    return hits;
}
