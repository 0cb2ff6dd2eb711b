// From the caller's rays to the kernels', a vector at a time.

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
#define PV_SLOWEST_RAY 0x1p-160 // with its inverse, it bounds the length of a direction that needs no taming

PV_INLINE pv_ray_group pv_ray_group_at(size_t first, const uint32_t *offsets, uint32_t available)
{
    vint all = vi_load(offsets);
    uint32_t lanes = ~v_sign_bits(all) & pv_first_lanes(available);
    uint32_t step = offsets[4] - offsets[0];
    vuint quads = offsets[0] + (vuint)(vi_lane_numbers() >> 2) * step + (vuint)(vi_lane_numbers() & 3);
    bool regular = (lanes & v_bits(vi_equal(all, (vint)quads))) == PV_ALL_LANES && offsets[4] > offsets[0];
    return (pv_ray_group){first, offsets, lanes, regular ? step : 0};
}

// Rows `first` on, in runs of four that are `quad_step` apart. A float row is loaded with the four bytes after it.
PV_INLINE void pv_read_regular_points(vdouble3 points[2], const char *first, ptrdiff_t stride, size_t quad_step,
                                      pv_real_type type)
{
    ptrdiff_t leap = stride * (ptrdiff_t)quad_step;
    vfloat rows[4];
    const void *quads[PV_LANES / 4];
    if (type == PV_FLOAT32) {
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) {
#pragma GCC unroll 4
            for (int quad = 0; quad < PV_LANES / 4; quad++) {
                quads[quad] = first + quad * leap + row * stride;
            }
            rows[row] = v_load_quads(quads);
        }
        v_transpose_quads(rows);
        points[0] = v3_widen((vfloat3){rows[0], rows[1], rows[2]}, 0);
        points[1] = v3_widen((vfloat3){rows[0], rows[1], rows[2]}, 1);
        return;
    }
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) { // x and y of the even lanes and of the odd ones, then y and z
#pragma GCC unroll 4
            for (int pair = 0; pair < PV_LANES / 4; pair++) {
                int lane = half * PV_HALF + 2 * pair + row % 2;
                quads[pair] = first + lane / 4 * leap + lane % 4 * stride + row / 2 * sizeof(double);
            }
            rows[row] = v_load_quads(quads);
        }
        points[half] =
            (vdouble3){vd_zip_low((vdouble)rows[0], (vdouble)rows[1]), vd_zip_high((vdouble)rows[0], (vdouble)rows[1]),
                       vd_zip_high((vdouble)rows[2], (vdouble)rows[3])};
    }
}

PV_INLINE void pv_round_points(vdouble3 points[2])
{
    vfloat3 rounded = v3_narrow(points[0], points[1]);
    points[0] = v3_widen(rounded, 0);
    points[1] = v3_widen(rounded, 1);
}

PV_INLINE void pv_make_camera_rays(vdouble3 origin[2], vdouble3 direction[2], const pv_ray_source *source,
                                   const pv_lens *lens, const pv_ray_group *group)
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
        pv_lens_rays(lens, v_widen(x, half), v_widen(y, half), &origin[half], &direction[half]);
        direction[half] = vd3_scale(direction[half], 1 / vd_sqrt(vd3_dot(direction[half], direction[half])));
    }
    if (source->camera_type == PV_FLOAT32) {
        pv_round_points(origin);
        pv_round_points(direction);
    }
}

// Half a vector of rays.
typedef struct {
    vdouble3 origin, direction;
    vdouble tmin, tmax;
} pv_ray_lanes;

PV_INLINE pv_ray_lanes pv_load_ray_lanes(const pv_rays *block, size_t row)
{
    return (pv_ray_lanes){pv_ray_origins(block, row), pv_ray_directions(block, row), vd_load(block->tmin + row),
                          vd_load(block->tmax + row)};
}

PV_INLINE void pv_store_ray_lanes(pv_rays *block, size_t row, const pv_ray_lanes *rays)
{
    pv_store_column3(block->origin, row, rays->origin);
    pv_store_column3(block->direction, row, rays->direction);
    vd_store(block->tmin + row, rays->tmin);
    vd_store(block->tmax + row, rays->tmax);
}

// Into the scene's local frame. Returns the rays that are then fit for the kernels; the others need pv_tame_rays.
PV_INLINE vdmask pv_localize_rays(pv_ray_lanes *rays, pv_vec3 center, double scale)
{
    rays->origin = vd3_scale(vd3_sub(rays->origin, vd3_set(center.at)), vd_set(scale));
    rays->tmin *= scale;
    rays->tmax *= scale;
    vdouble speed = vd_abs(rays->direction.x) + vd_abs(rays->direction.y) + vd_abs(rays->direction.z);
    vdouble reach = vd_abs(rays->origin.x) + vd_abs(rays->origin.y) + vd_abs(rays->origin.z);
    return vd_less(vd_set(PV_SLOWEST_RAY), speed) & vd_less(speed, vd_set(1 / PV_SLOWEST_RAY)) &
           vd_at_most(reach, vd_set(PV_FARTHEST_ORIGIN));
}

// The caller's t is (local t + shift) * stretch.
typedef struct {
    vdouble shift, stretch;
} pv_t_map;

// Brings far origins near and extreme directions to a fair length, and takes rays that are not valid out of play.
// It leaves a fit ray as it is.
PV_INLINE pv_t_map pv_tame_rays(pv_ray_lanes *rays, double scale)
{
    vdouble factor = vd_set(1);
    for (int step = 0; step < 3; step++) {
        vdouble length = vd3_max_norm(vd3_scale(rays->direction, factor));
        factor *= vd_select(vd_less(length, vd_set(0x1p-162)), vd_set(0x1p320),
                            vd_select(vd_less(vd_set(0x1p160), length), vd_set(0x1p-320), vd_set(1)));
    }
    rays->direction = vd3_scale(rays->direction, factor);
    pv_t_map map = {pv_approach_scene(&rays->origin, rays->direction), factor / scale};
    vdouble speed = vd3_dot(rays->direction, rays->direction);
    vdmask valid = vd_less(vd_set(0), speed) & vd_less(speed + vd3_dot(rays->origin, rays->origin), vd_set(INFINITY));
    rays->tmin = rays->tmin / factor - map.shift;
    rays->tmax = vd_select(valid, rays->tmax / factor - map.shift, vd_set(NAN));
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
