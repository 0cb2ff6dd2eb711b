// From the caller's rays to a block, a vector at a time.

#pragma once

#include "bvh/camera_rays.h"
#include "query/job.h"

// PV_LANES rays of a batch: number `first` + offsets[lane], for each of `lanes`.
typedef struct {
    size_t first;
    const uint32_t *offsets;
    uint32_t lanes;
    size_t quad_step; // when all lanes are used, in runs of four this far apart. Otherwise 0
} pv_ray_group;

#define PV_NO_RAY UINT32_MAX

PV_INLINE pv_ray_group pv_ray_group_at(size_t first, const uint32_t *offsets, uint32_t available)
{
    vint all = vi_load(offsets);
    uint32_t lanes = ~v_sign_bits(all) & pv_first_lanes(available);
    uint32_t step = offsets[4] - offsets[0];
    vuint quads = offsets[0] + (vuint)(vi_lane_numbers() >> 2) * step + (vuint)(vi_lane_numbers() & 3);
    bool regular = (lanes & v_bits(vi_equal(all, (vint)quads))) == PV_ALL_LANES && offsets[4] > offsets[0];
    return (pv_ray_group){first, offsets, lanes, regular ? step : 0};
}

// Rays as the caller gave them, by half.
typedef struct {
    vdouble3 origin[2], direction[2];
    vdouble tmin[2], tmax[2];
} pv_world_rays;

// Unused lanes are NaN.
PV_INLINE void pv_gather_numbers(vdouble numbers[2], const pv_ray_column *column, const pv_ray_group *group,
                                 size_t index)
{
    double gathered[PV_LANES];
    for (int lane = 0; lane < PV_LANES; lane++) {
        gathered[lane] =
            group->lanes >> lane & 1 ? pv_column_number(column, group->first + group->offsets[lane], index) : NAN;
    }
    numbers[0] = vd_load(gathered);
    numbers[1] = vd_load(gathered + PV_HALF);
}

static __attribute__((noinline, unused)) void pv_gather_points(vdouble3 points[2], const pv_ray_column *column,
                                                               const pv_ray_group *group)
{
    vdouble numbers[3][2];
    for (size_t axis = 0; axis < 3; axis++) {
        pv_gather_numbers(numbers[axis], column, group, axis);
    }
    for (int half = 0; half < 2; half++) {
        points[half] = (vdouble3){numbers[0][half], numbers[1][half], numbers[2][half]};
    }
}

PV_INLINE void pv_read_points(vdouble3 points[2], const pv_ray_column *column, size_t count, const pv_ray_group *group)
{
    ptrdiff_t stride = column->rows.stride;
    const char *first = pv_column_row(column, group->first);
    if (stride == 0) {
        points[0] = points[1] = vd3_set(pv_column_point(column, 0).at);
    } else if (group->lanes != PV_ALL_LANES) {
        pv_gather_points(points, column, group);
    } else if (column->rows.type == PV_FLOAT64) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            vdouble xy[2];
            vdouble yz[2];
            vd_load_records(xy, first, stride, group->offsets + half * PV_HALF);
            vd_load_records(yz, first + sizeof(double), stride, group->offsets + half * PV_HALF);
            points[half] = (vdouble3){xy[0], xy[1], yz[1]};
        }
    } else if (group->quad_step && stride > 0 && group->first + group->offsets[PV_LANES - 1] + 1 < count) {
        // Each load takes a fourth float, which is there because a later row is.
        vfloat rows[4];
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) {
            const void *quads[PV_LANES / 4];
#pragma GCC unroll 4
            for (size_t quad = 0; quad < PV_LANES / 4; quad++) {
                quads[quad] = first + stride * group->offsets[4 * quad] + stride * row;
            }
            rows[row] = v_load_quads(quads);
        }
        v_transpose_quads(rows);
        points[0] = v3_widen((vfloat3){rows[0], rows[1], rows[2]}, 0);
        points[1] = v3_widen((vfloat3){rows[0], rows[1], rows[2]}, 1);
    } else {
        pv_gather_points(points, column, group);
    }
}

PV_INLINE void pv_read_limits(vdouble limits[2], const pv_ray_column *column, const pv_ray_group *group, double usual)
{
    if (!column->rows.data || column->rows.stride == 0) {
        limits[0] = limits[1] = vd_set(column->rows.data ? pv_column_number(column, 0, 0) : usual);
    } else {
        pv_gather_numbers(limits, column, group, 0);
    }
}

PV_INLINE void pv_round_points(vdouble3 points[2])
{
    vfloat3 rounded = v3_narrow(points[0], points[1]);
    points[0] = v3_widen(rounded, 0);
    points[1] = v3_widen(rounded, 1);
}

PV_INLINE void pv_make_camera_rays(pv_world_rays *rays, const pv_ray_source *source, const pv_lens *lens,
                                   const pv_ray_group *group)
{
    size_t width = (size_t)source->camera->width;
    // Offsets within a job stay below 2^25, and the float quotient is put right afterwards.
    vint place = (int32_t)(group->first % width) + vi_select(v_mask(group->lanes), vi_load(group->offsets), vi_set(0));
    vint row = v_to_ints(v_from_ints(place) * (1.0F / (float)width));
    vint column = place - row * (int32_t)width;
    vint carry = (column >> 31) - (((int32_t)width - 1 - column) >> 31);
    vfloat x = v_from_ints(column - carry * (int32_t)width);
    vfloat y = v_from_ints(row + carry + (int32_t)(group->first / width));
    for (int half = 0; half < 2; half++) {
        pv_lens_rays(lens, v_widen(x, half), v_widen(y, half), &rays->origin[half], &rays->direction[half]);
        rays->direction[half] =
            vd3_scale(rays->direction[half], 1 / vd_sqrt(vd3_dot(rays->direction[half], rays->direction[half])));
    }
    if (source->camera_type == PV_FLOAT32) {
        pv_round_points(rays->origin);
        pv_round_points(rays->direction);
    }
}

// `lens` is the camera's, in world coordinates, if the source is one.
PV_INLINE void pv_read_rays(pv_world_rays *rays, const pv_ray_source *source, const pv_lens *lens,
                            const pv_ray_group *group)
{
    if (source->camera) {
        pv_make_camera_rays(rays, source, lens, group);
    } else {
        pv_read_points(rays->origin, &source->origins, source->count, group);
        pv_read_points(rays->direction, &source->directions, source->count, group);
    }
    pv_read_limits(rays->tmin, &source->tmin, group, 0);
    pv_read_limits(rays->tmax, &source->tmax, group, INFINITY);
}

// The caller's t is (local t + shift) * stretch.
typedef struct {
    vdouble shift, stretch;
    bool unusual; // some lane's is not simply the scene's scale
} pv_t_map;

// Puts one half of the rays into the block, if there is one, in the local frame. Those not in `lanes`, or not valid,
// take no part.
PV_INLINE pv_t_map pv_localize_rays(pv_rays *block, size_t row, const pv_scene *scene, const pv_world_rays *rays,
                                    int half, uint32_t lanes)
{
    vdouble3 origin = vd3_scale(vd3_sub(rays->origin[half], vd3_set(scene->center.at)), vd_set(scene->scale));
    vdouble3 direction = rays->direction[half];
    vdouble tmin = rays->tmin[half] * scene->scale;
    vdouble tmax = rays->tmax[half] * scene->scale;
    pv_t_map map = {.stretch = vd_set(1 / scene->scale)};
    vdouble speed = vd_abs(direction.x) + vd_abs(direction.y) + vd_abs(direction.z);
    vdouble reach = vd_abs(origin.x) + vd_abs(origin.y) + vd_abs(origin.z);
    vdmask valid = vd_mask(lanes);
    vdmask usual = vd_less(vd_set(0x1p-160), speed) & vd_less(speed, vd_set(0x1p160)) &
                   vd_at_most(reach, vd_set(PV_FARTHEST_ORIGIN));
    if (PV_RARELY(lanes & ~vd_bits(usual))) {
        // Powers of two bring any finite direction to where its square neither overflows nor vanishes.
        vdouble factor = vd_set(1);
        for (int step = 0; step < 3; step++) {
            vdouble length = vd3_max_norm(vd3_scale(direction, factor));
            factor *= vd_select(vd_less(length, vd_set(0x1p-160)), vd_set(0x1p320),
                                vd_select(vd_less(vd_set(0x1p160), length), vd_set(0x1p-320), vd_set(1)));
        }
        direction = vd3_scale(direction, factor);
        map = (pv_t_map){pv_approach_scene(&origin, direction), map.stretch * factor, true};
        tmin = tmin / factor - map.shift;
        tmax = tmax / factor - map.shift;
        speed = vd3_dot(direction, direction);
        valid &= vd_less(vd_set(0), speed) & vd_less(speed + vd3_dot(origin, origin), vd_set(INFINITY));
    }
    if (block) {
        pv_store_column3(block->origin, row, origin);
        pv_store_column3(block->direction, row, direction);
        vd_store(block->tmin + row, tmin);
        vd_store(block->tmax + row, vd_select(valid, tmax, vd_set(NAN)));
    }
    return map;
}

// A face that does not exist is nothing to pass through.
PV_INLINE void pv_set_ignored_face(pv_rays *block, size_t row, const pv_scene *scene, int32_t face)
{
    uint32_t index = (uint32_t)face;
    bool exists = index < scene->face_count;
    bool mapped = exists && scene->face_primitives;
    block->ignore_first[row] = mapped ? scene->face_primitives[index] : exists ? index : 0;
    block->ignore_count[row] = mapped ? scene->face_primitives[index + 1] - scene->face_primitives[index] : exists;
}
