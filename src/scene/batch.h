// Commit judges faces in batches of a fixed size, each on its own, and then joins them in order. So the scene does
// not depend on how many threads there were. Batches are in world coordinates, because only the faces that turn out
// to have area may decide the local frame.

#pragma once

#include "geom/bounds.h"
#include "scene/builder.h"

enum { PV_BATCH_FACES = 8192 };

typedef struct {
    pv_primitive shape, normals;
    int32_t face;
} pv_batch_primitive;

typedef struct {
    pv_polygon polygon;
    pv_vec3 normal;
} pv_batch_polygon;

typedef struct {
    uint32_t vertex, normal;
} pv_corner;

// Where a face that is not planar crosses itself.
typedef struct {
    pv_vec3 position;
    pv_float4 normal, color;
} pv_added_vertex;

// How much of each table there is, or comes before a batch.
typedef struct {
    size_t primitives, polygons, rings, corners, quadrics, added;
} pv_table_sizes;

// Indices count within the batch. Those of added vertices and their normals start after the builder's own.
typedef struct {
    uint32_t first_face, end_face;
    bool plain; // every face is a triangle, so the builder's corners serve, and the only array is `dropped`
    PV_ARRAY(uint32_t) dropped; // those without area, counted from `first_face`
    pv_bounds bounds;
    uint32_t kind_counts[PV_FACE_KINDS];
    PV_ARRAY(pv_batch_primitive) primitives;
    PV_ARRAY(pv_batch_polygon) polygons;
    PV_ARRAY(uint32_t) ring_ends;
    PV_ARRAY(pv_corner) corners;
    PV_ARRAY(pv_quadric) quadrics;
    PV_ARRAY(pv_added_vertex) added;
    pv_table_sizes before;
    pv_status status;
    uint32_t failed_face;
} pv_batch;

// Fills in a batch that is zero but for its faces. The builder's optional arrays are empty or whole, and its
// `normals` are the scene's: of unit length, after a zero one.
void pv_batch_judge(pv_batch *batch, const pv_builder *builder, const pv_scene *scene);

// Writes a batch into the scene's tables, with its planes. The scene's vertices are in the local frame already.
void pv_batch_place(const pv_batch *batch, const pv_builder *builder, pv_scene *scene);

static inline size_t pv_batch_primitive_count(const pv_batch *batch)
{
    return batch->plain ? batch->end_face - batch->first_face - batch->dropped.count : batch->primitives.count;
}

static inline uint32_t pv_face_start(const pv_builder *builder, uint32_t face)
{
    return face > 0 ? builder->face_ends.items[face - 1] : 0;
}
