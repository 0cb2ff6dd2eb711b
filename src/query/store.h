// From a block's first hits to the caller's arrays, a vector at a time. All of it is worked out in double.

#pragma once

#include "bvh/surface.h"
#include "query/load.h"

// Words of four bytes, to the places of the group's rays.
PV_INLINE void pv_write_words(void *array, const pv_ray_group *group, vfloat words)
{
    char *first = (char *)array + 4 * group->first;
    if (group->quad_step) {
        v_store_quads(first + 4 * (size_t)group->offsets[0], 4 * group->quad_step, words);
        return;
    }
    PV_FOR_BITS (lane, group->lanes) {
        memcpy(first + 4 * (size_t)group->offsets[lane], (const char *)&words + 4 * lane, 4);
    }
}

// `columns` numbers for each ray; numbers[column][half].
PV_INLINE void pv_write_reals(void *array, pv_real_type type, const pv_ray_group *group, const vdouble (*numbers)[2],
                              size_t columns)
{
    if (type == PV_FLOAT64) {
        const double(*lanes)[PV_LANES] = (const double(*)[PV_LANES])numbers;
        PV_FOR_BITS (lane, group->lanes) {
            for (size_t column = 0; column < columns; column++) {
                ((double *)array)[(group->first + group->offsets[lane]) * columns + column] = lanes[column][lane];
            }
        }
    } else if (columns == 1) {
        pv_write_words(array, group, v_narrow(numbers[0][0], numbers[0][1]));
    } else {
        pv_float4 rows[PV_LANES];
        vfloat last = v_narrow(numbers[2][0], numbers[2][1]);
        v_store_records(rows, sizeof *rows, v_narrow(numbers[0][0], numbers[0][1]),
                        v_narrow(numbers[1][0], numbers[1][1]), last, last);
        PV_FOR_BITS (lane, group->lanes) {
            memcpy((float *)array + (group->first + group->offsets[lane]) * 3, &rows[lane], 3 * sizeof(float));
        }
    }
}

// Lanes not in `known` get NaN.
PV_INLINE void pv_write_points(void *array, pv_real_type type, const pv_ray_group *group, const vdouble3 points[2],
                               uint32_t known)
{
    vdouble numbers[3][2];
    for (int half = 0; half < 2; half++) {
        vdmask mask = vd_mask(pv_half_bits(known, half));
        // Adding zero turns a negative zero into a plain one.
        numbers[0][half] = vd_select(mask, points[half].x + 0.0, vd_set(NAN));
        numbers[1][half] = vd_select(mask, points[half].y + 0.0, vd_set(NAN));
        numbers[2][half] = vd_select(mask, points[half].z + 0.0, vd_set(NAN));
    }
    pv_write_reals(array, type, group, (const vdouble(*)[2])numbers, 3);
}

// The hits on faces that are one triangle.
PV_INLINE uint32_t pv_triangle_face_lanes(const pv_scene *scene, const pv_hit_lanes *hits)
{
    uint32_t lanes = hits->lanes & ~(hits->polygons | hits->quadrics);
    PV_FOR_BITS (lane, scene->face_primitives ? lanes : 0) {
        const uint32_t *range = &scene->face_primitives[pv_face_of(scene, hits->primitives[lane])];
        lanes &= ~((uint32_t)(range[1] - range[0] != 1) << lane);
    }
    return lanes;
}

PV_INLINE vdouble3 pv_barycentric(const pv_hit_lanes *hits, const pv_scene *scene, int half, vdouble3 point,
                                  vdouble3 normal)
{
    vdouble3 corners[3];
    pv_corners_from_points(hits, scene, half, point, corners);
    vdouble3 areas = {vd3_dot(vd3_cross(corners[1], corners[2]), normal),
                      vd3_dot(vd3_cross(corners[2], corners[0]), normal),
                      vd3_dot(vd3_cross(corners[0], corners[1]), normal)};
    return vd3_scale(areas, 1 / (areas.x + areas.y + areas.z));
}

static __attribute__((noinline, unused)) void pv_write_hit_geometry(const pv_scene *scene, const pv_hits *out,
                                                                    const pv_ray_group *group, const pv_rays *block,
                                                                    size_t row, uint32_t hit)
{
    vdouble3 points[2] = {0};
    vdouble3 normals[2] = {0};
    vdouble3 weights[2] = {0};
    vdouble3 world[2] = {0};
    uint32_t triangles = 0;
    for (size_t half = 0, at = row; hit && half < 2; half++, at += PV_HALF) {
        points[half] =
            vd3_add(pv_ray_origins(block, at), vd3_scale(pv_ray_directions(block, at), vd_load(block->t + at)));
        world[half] = vd3_add(vd3_scale(points[half], vd_set(1 / scene->scale)), vd3_set(scene->center.at));
    }
    if (hit && (out->normal || out->barycentric)) {
        pv_hit_lanes hits;
        uint32_t quadric_index[PV_LANES];
        pv_hits_begin(&hits, block->primitive + row, hit);
        if (scene->quadric_count || out->barycentric) {
            pv_hits_look_up(&hits, scene, quadric_index);
        }
        uint32_t inside_out = pv_inside_out_lanes(&hits, scene, quadric_index);
        triangles = out->barycentric ? pv_triangle_face_lanes(scene, &hits) : 0;
        for (int half = 0; half < 2; half++) {
            vdouble3 normal = pv_hit_normals(&hits, scene, quadric_index, half, points[half]);
            vdouble sign = vd_select(vd_mask(pv_half_bits(inside_out, half)), vd_set(-1), vd_set(1));
            normals[half] = vd3_scale(normal, sign / vd_sqrt(vd3_dot(normal, normal)));
            if (triangles) {
                weights[half] = pv_barycentric(&hits, scene, half, points[half], normal);
            }
        }
    }
    if (out->point) {
        pv_write_points(out->point, out->type, group, world, hit);
    }
    if (out->normal) {
        pv_write_points(out->normal, out->type, group, normals, hit);
    }
    if (out->barycentric) {
        pv_write_points(out->barycentric, out->type, group, weights, triangles);
    }
}

// The hits of the PV_LANES rays from `row` on.
PV_INLINE void pv_write_hits(const pv_scene *scene, const pv_hits *out, pv_ray_group group, const pv_rays *block,
                             size_t row, const pv_t_map maps[2])
{
    vint primitives = vi_load(block->primitive + row);
    uint32_t hit = group.lanes & ~v_sign_bits(primitives);
    if (out->t) {
        vdouble t[1][2];
        for (int half = 0; half < 2; half++) {
            vdouble found = (vd_load(block->t + row + (size_t)half * PV_HALF) + maps[half].shift) * maps[half].stretch;
            t[0][half] = vd_select(vd_mask(pv_half_bits(hit, half)), found, vd_set(INFINITY));
        }
        pv_write_reals(out->t, out->type, &group, (const vdouble(*)[2])t, 1);
    }
    if (out->face) {
        if (scene->primitive_faces && hit) {
            uint32_t faces[PV_LANES];
            vi_store(faces, vi_select(v_mask(hit), primitives, vi_set(0)));
            primitives = vi_select(v_mask(hit), vi_gather(scene->primitive_faces, faces), primitives);
        }
        pv_write_words(out->face, &group, (vfloat)primitives);
    }
    if (out->point || out->normal || out->barycentric) {
        pv_ray_group copy = group; // so that the original can stay in registers
        pv_write_hit_geometry(scene, out, &copy, block, row, hit);
    }
}
