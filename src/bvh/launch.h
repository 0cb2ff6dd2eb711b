// Setting rays out: from their doubles to the floats that the filters use.

#pragma once

#include "bvh/walker.h"

// The scene lies from -1 to 1. Starting just before that keeps a distant origin's rounding out of the filters.
#define PV_FIRST_DEPTH (-1.02)
#define PV_LONGEST_DEPTH 2.25
#define PV_LEAST_DEPTH 0x1p-30F // a range of no length must still enter boxes
#define PV_LEAST_SPEED 1e-18F
#define PV_START_ERROR 0x1p-40F // of moving an origin there

typedef struct {
    vdouble3 origin, direction;
    vdouble far;
} pv_depth_rays;

PV_INLINE pv_depth_rays pv_measure_in_depth(const pv_walk *walk, size_t row)
{
    vdouble3 origin = pv_ray_origins(walk->rays, row);
    vdouble3 direction = pv_ray_directions(walk->rays, row);
    vdouble rate = vd3_max_norm(direction);
    vdouble t_per_depth = 1 / rate;
    vdouble3 unit = vd3_scale(direction, t_per_depth);
    vdouble along = vd_select(vd_at_most(rate, vd_abs(direction.x)), origin.x * unit.x,
                              vd_select(vd_at_most(rate, vd_abs(direction.y)), origin.y * unit.y, origin.z * unit.z));
    vdouble start = vd_max((PV_FIRST_DEPTH - along) * t_per_depth, vd_load(walk->rays->tmin + row));
    vd_store(walk->scales->rate + row, rate);
    if (walk->kind == PV_QUERY_FIRST) {
        vd_store(walk->scales->start + row, start);
        vd_store(walk->scales->tie + row, pv_tie_width(origin, t_per_depth));
        vd_store(walk->scales->nearest + row, vd_set(INFINITY));
    }
    return (pv_depth_rays){vd3_add(origin, vd3_scale(direction, start)), unit,
                           vd_min(vd_set(PV_LONGEST_DEPTH), (vd_load(walk->rays->tmax + row) - start) * rate)};
}

PV_INLINE vfloat pv_inverse_speed(vfloat speed)
{
    return v_flip(1.0F / v_max(v_abs(speed), v_set(PV_LEAST_SPEED)), speed);
}

PV_INLINE void pv_clip_to_slab(const pv_tree *tree, int axis, vfloat origin, vfloat inverse, vfloat *enter,
                               vfloat *leave)
{
    vfloat low = (tree->low[axis] - origin) * inverse;
    vfloat high = (tree->high[axis] - origin) * inverse;
    *enter = v_max(*enter, v_min(low, high));
    *leave = v_min(*leave, v_max(low, high));
}

// The rays that meet a child of the root, by the test of pv_meet_boxes with rays in the lanes.
PV_INLINE uint32_t pv_screen_rays(const pv_node *root, vfloat3 inverse, vfloat3 at_zero, vfloat far)
{
    const vfloat inverses[3] = {inverse.x, inverse.y, inverse.z};
    const vfloat at_zeros[3] = {at_zero.x, at_zero.y, at_zero.z};
    vint met = vi_set(0);
    for (int child = 0; child < PV_LANES && root->children[child] != PV_REF_END; child++) {
        vfloat enter = v_set(0);
        vfloat leave = far;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            vfloat low = v_fma(v_set(root->sides[axis][0][child]), inverses[axis], at_zeros[axis]);
            vfloat high = v_fma(v_set(root->sides[axis][1][child]), inverses[axis], at_zeros[axis]);
            enter = v_max(enter, v_min(low, high));
            leave = v_min(leave, v_max(low, high));
        }
        met |= pv_boxes_met(enter, leave);
    }
    return v_sign_bits(met);
}

// How many rays a screen was put to, and how many it stopped.
typedef struct {
    uint32_t tried, stopped;
} pv_screen_tally;

// Prepares PV_LANES rays from `row` on, and marks them as misses. Returns those that may hit the scene. With a `screen`
// it takes longer, and returns fewer.
PV_INLINE uint32_t pv_prepare_rays(const pv_walk *walk, uint32_t row, pv_screen_tally *screen, pv_float_ray *prepared)
{
    pv_clear_results(walk->rays, walk->query, walk->kind, row);
    pv_depth_rays low = pv_measure_in_depth(walk, row);
    pv_depth_rays high = pv_measure_in_depth(walk, row + PV_HALF);
    vfloat3 origin = v3_narrow(low.origin, high.origin);
    vfloat3 speed = v3_narrow(low.direction, high.direction);
    vfloat far = v_narrow(low.far, high.far) + PV_LEAST_DEPTH;
    vfloat3 inverse = {pv_inverse_speed(speed.x), pv_inverse_speed(speed.y), pv_inverse_speed(speed.z)};
    vfloat reach = v_max3(v_abs(origin.x), v_abs(origin.y), v_abs(origin.z));

    vfloat enter = v_set(0);
    vfloat leave = far;
    pv_clip_to_slab(walk->query->tree, 0, origin.x, inverse.x, &enter, &leave);
    pv_clip_to_slab(walk->query->tree, 1, origin.y, inverse.y, &enter, &leave);
    pv_clip_to_slab(walk->query->tree, 2, origin.z, inverse.z, &enter, &leave);
    uint32_t live = pv_active_rays(walk->rays, row) & v_bits(v_at_most(enter, leave) & v_less(reach, v_set(4)));
    vfloat3 at_zero = v3_mul((vfloat3){-origin.x, -origin.y, -origin.z}, inverse);
    if (live && screen) {
        uint32_t stopped = live & ~pv_screen_rays(pv_block(walk->blocks, PV_REF_NODE), inverse, at_zero, far);
        screen->tried += (uint32_t)__builtin_popcount(live);
        screen->stopped += (uint32_t)__builtin_popcount(stopped);
        live ^= stopped;
    }
    if (!live) {
        return 0;
    }

    // Rotate the axes so that the dominant one comes last.
    vmask along_x = v_at_most(v_set(1), v_abs(speed.x));
    vmask along_y = v_at_most(v_set(1), v_abs(speed.y));
    vfloat3 place = v3_select(along_x, (vfloat3){origin.y, origin.z, origin.x},
                              v3_select(along_y, (vfloat3){origin.z, origin.x, origin.y}, origin));
    vfloat3 shear = v3_select(along_x, (vfloat3){speed.y, speed.z, speed.x},
                              v3_select(along_y, (vfloat3){speed.z, speed.x, speed.y}, speed));
    vint axes = vi_select(along_x, vi_set(0x000201), vi_select(along_y, vi_set(0x010002), vi_set(0x020100)));
    vint planes = vi_set(0x040200 * PV_LANES) + ((vint)speed.x >> 31 & (PV_LANES | 1 << 24)) +
                  ((vint)speed.y >> 31 & (PV_LANES << 8 | 2 << 24)) +
                  ((vint)speed.z >> 31 & (PV_LANES << 16 | 4 << 24));

    v_store_records(prepared->depth_at_zero, sizeof *prepared, at_zero.x, at_zero.y, at_zero.z,
                    reach * PV_VERTEX_ERROR + PV_START_ERROR);
    v_store_records(prepared->inverse, sizeof *prepared, inverse.x, inverse.y, inverse.z, far);
    v_store_records(prepared->leaf_offset, sizeof *prepared, -place.x, -place.y, -place.z * shear.z, shear.z);
    v_store_records(prepared->shear, sizeof *prepared, -shear.x, -shear.y, (vfloat)planes,
                    (vfloat)(axes * (4 * PV_LANES)));
    return live;
}

// Likewise for the ray in `row` alone, with its axes in the lanes: a third of the work, and half of the wait.
PV_INLINE bool pv_prepare_ray(const pv_walk *walk, uint32_t row, pv_vec3 from, pv_vec3 along, pv_float_ray *prepared)
{
    typedef double four_doubles __attribute__((vector_size(32)));
    static const uint8_t AXES[3][4] = {{1, 2, 0}, {2, 0, 1}, {0, 1, 2}};
    four_doubles origin = {from.x, from.y, from.z, from.z};
    four_doubles direction = {along.x, along.y, along.z, along.z};
    double rate = vd3_max_norm(vd3_set(along.at))[0];
    size_t dominant = (size_t)(fabs(along.x) < rate) << ((fabs(along.y) < rate) & 1);
    double t_per_depth = 1 / rate;
    double sign = copysign(1, walk->rays->direction[dominant][row]);
    double reached = (PV_FIRST_DEPTH - walk->rays->origin[dominant][row] * sign) * t_per_depth;
    double start = reached > walk->rays->tmin[row] ? reached : walk->rays->tmin[row];
    double far = (walk->rays->tmax[row] - start) * rate;
    walk->rays->primitive[row] = PV_NO_HIT;
    walk->scales->rate[row] = rate;
    if (walk->kind == PV_QUERY_FIRST) {
        walk->scales->start[row] = start;
        walk->scales->tie[row] = pv_tie_width(vd3_set(from.at), vd_set(t_per_depth))[0];
        walk->scales->nearest[row] = walk->rays->t[row] = INFINITY;
    }
    vquad place = __builtin_convertvector(origin + direction * start, vquad);
    vquad speed = __builtin_convertvector(direction * t_per_depth, vquad);
    vquad_int slow = (vquad)((vquad_int)speed & INT32_MAX) < PV_LEAST_SPEED;
    vquad_int slowest = ((vquad_int)speed & INT32_MIN) | (vquad_int)(1 / PV_LEAST_SPEED - (vquad){0});
    vquad inverse = (vquad)((slow & slowest) | (~slow & (vquad_int) __builtin_convertvector(rate / direction, vquad)));
    vquad sizes = (vquad)((vquad_int)place & INT32_MAX);
    float reach = v_max3(v_set(sizes[0]), v_set(sizes[1]), v_set(sizes[2]))[0];
    vquad at_zero = -place * inverse;
    memcpy(prepared->depth_at_zero, &at_zero, sizeof at_zero);
    memcpy(prepared->inverse, &inverse, sizeof inverse);
    prepared->origin_error = reach * PV_VERTEX_ERROR + PV_START_ERROR;
    prepared->far = (float)(far < PV_LONGEST_DEPTH ? far : PV_LONGEST_DEPTH) + PV_LEAST_DEPTH;
    uint32_t octant = 0;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        uint32_t backwards = signbit(along.at[i]) != 0;
        prepared->near_sides[i] = (uint8_t)((2 * i + backwards) * PV_LANES);
        octant |= backwards << i;
        prepared->axes[i] = (uint8_t)(AXES[dominant][i] * sizeof(vfloat));
    }
    prepared->octant = (uint8_t)octant;
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        prepared->leaf_offset[i] = -place[AXES[dominant][i]];
        prepared->shear[i] = -speed[AXES[dominant][i]];
    }
    prepared->depth_sign = (float)sign;
    prepared->leaf_offset[2] = -place[dominant] * (float)sign;
    return far >= 0 && reach < 4;
}
