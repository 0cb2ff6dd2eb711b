// The geometry at hits, a vector at a time. Lanes that hold no hit must name a primitive all the same.

#pragma once

#include "bvh/rays.h"

// The primitives of PV_LANES hits, and their kinds as bits.
typedef struct {
    uint32_t primitives[PV_LANES];
    uint32_t lanes, polygons, quadrics;
    uint32_t vertices[3][PV_LANES]; // of pv_primitive; filled only by pv_hits_look_up
} pv_hit_lanes;

// Misses are given a primitive that another lane has hit. There must be one.
PV_INLINE void pv_hits_begin(pv_hit_lanes *hits, const uint32_t *primitives, uint32_t lanes)
{
    vint filler = vi_set((int32_t)primitives[__builtin_ctz(lanes)]);
    vi_store(hits->primitives, vi_select(v_mask(lanes), vi_load(primitives), filler));
    hits->lanes = lanes;
    hits->polygons = hits->quadrics = 0;
}

// Reads a table of pv_primitive, whose records are one word short of a vector load.
PV_INLINE void pv_load_index_triples(uint32_t triples[3][PV_LANES], const pv_primitive *table, const uint32_t *index)
{
    vfloat fields[4];
    v_load_records(fields, table, sizeof *table, index);
    for (int i = 0; i < 3; i++) {
        vi_store(triples[i], (vint)fields[i]);
    }
}

// Sorts the hits by kind. Afterwards `vertices` can index the vertex table in every lane, and `quadric_index` the
// quadrics, if there are any among the hits.
PV_INLINE void pv_hits_look_up(pv_hit_lanes *hits, const pv_scene *scene, uint32_t quadric_index[PV_LANES])
{
    pv_load_index_triples(hits->vertices, scene->primitives, hits->primitives);
    vint mark = vi_load(hits->vertices[2]);
    vmask quadrics = vi_equal(mark, vi_set((int32_t)PV_QUADRIC_MARK));
    hits->quadrics = v_bits(quadrics);
    hits->polygons = v_bits(vi_equal(mark, vi_set((int32_t)PV_POLYGON_MARK)));
    vi_store(quadric_index, vi_select(quadrics, vi_load(hits->vertices[0]), vi_set(0)));
    for (int corner = 0; corner < 3; corner++) {
        vi_store(hits->vertices[corner], vi_load(hits->vertices[corner]) & ~(mark >> 31));
    }
}

// Three doubles that start at `first` in record index[i].
PV_INLINE vdouble3 pv_load_points(const pv_vec3 *first, size_t record_size, const uint32_t *index)
{
    vdouble xy[2];
    vdouble yz[2];
    vd_load_records(xy, &first->x, record_size, index);
    vd_load_records(yz, &first->y, record_size, index);
    return (vdouble3){xy[0], xy[1], yz[1]};
}

// Away from the axis or the centre, of about the radius's length, whether or not the quadric is inside out.
PV_INLINE vdouble3 pv_quadric_gradients(const pv_scene *scene, const uint32_t *index, vdouble3 point)
{
    const pv_quadric *table = scene->quadrics;
    vdouble3 from_base = vd3_sub(point, pv_load_points(&table->base, sizeof *table, index));
    vdouble3 axis = pv_load_points(&table->axis, sizeof *table, index);
    vdouble shape[2]; // radius, slope
    vd_load_records(shape, &table->radius, sizeof *table, index);
    vdouble height = vd3_dot(from_base, axis);
    vdouble radius = vd_max(shape[0] + shape[1] * height, vd_set(0x1p-46)); // at a cone's tip it runs along the axis
    return vd3_sub(from_base, vd3_scale(axis, height + radius * shape[1]));
}

// Half of the hits' normals, not of unit length. A quadric's point outwards: see pv_inside_out_lanes.
PV_INLINE vdouble3 pv_hit_normals(const pv_hit_lanes *hits, const pv_scene *scene, const uint32_t *quadric_index,
                                  int half, vdouble3 point)
{
    size_t first = (size_t)half * PV_HALF;
    vdouble3 normal = {0};
    if (hits->quadrics != PV_ALL_LANES) {
        normal = pv_load_planes(scene, hits->primitives + first).normal;
    }
    if (hits->quadrics) {
        vdmask curved = vd_mask(pv_half_bits(hits->quadrics, half));
        vdouble3 gradient = pv_quadric_gradients(scene, quadric_index + first, point);
        normal = (vdouble3){vd_select(curved, gradient.x, normal.x), vd_select(curved, gradient.y, normal.y),
                            vd_select(curved, gradient.z, normal.z)};
    }
    return normal;
}

PV_INLINE uint32_t pv_inside_out_lanes(const pv_hit_lanes *hits, const pv_scene *scene, const uint32_t *quadric_index)
{
    uint32_t lanes = 0;
    PV_FOR_BITS (lane, hits->quadrics) {
        lanes |= (uint32_t)scene->quadrics[quadric_index[lane]].inside_out << lane;
    }
    return lanes;
}

// The triangles' corners, from half of the hit points.
PV_INLINE void pv_corners_from_points(const pv_hit_lanes *hits, const pv_scene *scene, int half, vdouble3 point,
                                      vdouble3 corners[3])
{
#pragma GCC unroll 3
    for (int corner = 0; corner < 3; corner++) {
        const uint32_t *index = hits->vertices[corner] + (size_t)half * PV_HALF;
        corners[corner] = vd3_sub(pv_load_points(scene->vertices, sizeof *scene->vertices, index), point);
    }
}
