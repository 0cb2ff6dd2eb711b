// Meshes and rays for the tests of ray queries. Nothing here calls the maths library, apart from the square root,
// so a seed gives the same bits on every machine.

#pragma once

#include "base/memory.h"
#include "geom/vec3.h"
#include "polyvis.h"
#include "testing.h"

#include <string.h>

#define ADD(array, ...) (PV_PUSH(array, __VA_ARGS__) ? (void)0 : abort())

typedef struct {
    PV_ARRAY(pv_vec3) vertices;
    PV_ARRAY(int32_t) corners, ring_sizes, ring_counts;
} shape;

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static inline void shape_free(shape *mesh)
{
    free(mesh->vertices.items);
    free(mesh->corners.items);
    free(mesh->ring_sizes.items);
    free(mesh->ring_counts.items);
}

// Every corner gets a vertex of its own, as in an STL file.
static inline void add_ring(shape *mesh, const pv_vec3 *points, int count, bool hole)
{
    for (int i = 0; i < count; i++) {
        ADD(mesh->corners, (int32_t)mesh->vertices.count);
        ADD(mesh->vertices, points[i]);
    }
    ADD(mesh->ring_sizes, count);
    if (hole) {
        mesh->ring_counts.items[mesh->ring_counts.count - 1]++;
    } else {
        ADD(mesh->ring_counts, 1);
    }
}

static inline void add_triangle(shape *mesh, pv_vec3 a, pv_vec3 b, pv_vec3 c)
{
    add_ring(mesh, (pv_vec3[]){a, b, c}, 3, false);
}

// Anticlockwise seen from where `u` x `v` points.
static inline void add_parallelogram(shape *mesh, pv_vec3 corner, pv_vec3 u, pv_vec3 v)
{
    add_ring(mesh, (pv_vec3[]){corner, pv_add(corner, u), pv_add(pv_add(corner, u), v), pv_add(corner, v)}, 4, false);
}

static inline void add_box(shape *mesh, pv_vec3 low, pv_vec3 sides)
{
    for (int axis = 0; axis < 3; axis++) {
        pv_vec3 steps[3] = {0};
        for (int i = 0; i < 3; i++) {
            steps[i].at[(axis + i) % 3] = sides.at[(axis + i) % 3];
        }
        add_parallelogram(mesh, low, steps[2], steps[1]);
        add_parallelogram(mesh, pv_add(low, steps[0]), steps[1], steps[2]);
    }
}

static inline pv_mesh mesh_of(const shape *mesh)
{
    return (pv_mesh){.vertices = {mesh->vertices.items, PV_FLOAT64, 0},
                     .vertex_count = mesh->vertices.count,
                     .indices = mesh->corners.items,
                     .index_count = mesh->corners.count,
                     .face_count = mesh->ring_counts.count,
                     .ring_sizes = mesh->ring_sizes.items,
                     .ring_counts = mesh->ring_counts.items};
}

static inline pv_builder *builder_of(const shape *mesh)
{
    pv_builder *builder = pv_builder_create(NULL);
    pv_mesh faces = mesh_of(mesh);
    assert_int_equal(pv_builder_add_mesh(builder, &faces, NULL), PV_OK);
    return builder;
}

static inline pv_scene *commit(pv_builder *builder, pv_fill_rule rule)
{
    pv_scene *scene = pv_builder_commit(builder, &(pv_scene_options){.fill_rule = rule}, NULL);
    assert_non_null(scene);
    return scene;
}

static inline pv_scene *scene_of(const shape *mesh)
{
    return commit(builder_of(mesh), PV_FILL_EVENODD);
}

static const char *const ISAS[] = {"portable", "neon", "avx2", "avx512"};

// Makes later scenes use the kernels, if this processor runs them.
static inline bool use_isa(size_t index)
{
    setenv("POLYVIS_ISA", ISAS[index], 1);
    bool runs = pv_isa() != NULL;
    if (!runs) {
        unsetenv("POLYVIS_ISA");
    }
    return runs;
}

#define FOR_EACH_ISA(index)                                                                                            \
    for (size_t index = 0; (index) < PV_LENGTH(ISAS); (index)++)                                                       \
        if (use_isa(index))

static inline pv_vec3 random_point(uint64_t *seed, double reach)
{
    pv_vec3 point;
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = random_between(seed, -reach, reach);
    }
    return point;
}

typedef struct {
    pv_vec3 axes[3], origin;
} frame;

static inline frame random_frame(uint64_t *seed, double scale)
{
    pv_vec3 x = pv_normalize(random_point(seed, 1));
    pv_vec3 y = pv_normalize(pv_cross(x, random_point(seed, 1)));
    return (frame){{pv_scale(x, scale), pv_scale(y, scale), pv_scale(pv_cross(x, y), scale)},
                   random_point(seed, scale)};
}

static inline pv_vec3 place(const frame *in, pv_vec3 point)
{
    return pv_add(in->origin, pv_add(pv_scale(in->axes[0], point.x),
                                     pv_add(pv_scale(in->axes[1], point.y), pv_scale(in->axes[2], point.z))));
}

// A point of the unit circle in the xy plane, going once round as `turn` goes from 0 to 1.
static inline pv_vec3 on_circle(double turn)
{
    double quarter = 4 * turn;
    double x = quarter < 2 ? 1 - quarter : quarter - 3;
    return pv_normalize(pv_vec3_make(x, quarter < 2 ? 1 - fabs(x) : fabs(x) - 1, 0));
}

static inline pv_ray_batch batch_of(const pv_vec3 *origins, const pv_vec3 *directions, size_t count)
{
    return (pv_ray_batch){.count = count, .origins = {.rows.data = origins}, .directions = {.rows.data = directions}};
}

// Every answer for a batch.
typedef struct {
    double *t;
    int32_t *face, *count;
    bool *occluded;
    pv_vec3 *point, *normal, *barycentric;
} answers;

static inline answers ask(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options)
{
    size_t count = rays->count;
    answers all = {zeroed(count, sizeof(double)), zeroed(count, sizeof(int32_t)), zeroed(count, sizeof(int32_t)),
                   zeroed(count, sizeof(bool)),   zeroed(count, sizeof(pv_vec3)), zeroed(count, sizeof(pv_vec3)),
                   zeroed(count, sizeof(pv_vec3))};
    pv_hits hits = {PV_FLOAT64, all.t, all.face, all.point, all.normal, all.barycentric};
    assert_int_equal(pv_intersect(scene, rays, options, &hits, NULL), PV_OK);
    assert_int_equal(pv_count(scene, rays, options, all.count, NULL), PV_OK);
    assert_int_equal(pv_occluded(scene, rays, options, all.occluded, NULL), PV_OK);
    for (size_t i = 0; i < count; i++) {
        assert_true(all.occluded[i] == (all.face[i] >= 0) && all.occluded[i] == (all.count[i] > 0));
    }
    return all;
}

static inline void answers_free(answers *all)
{
    free(all->t);
    free(all->face);
    free(all->count);
    free(all->occluded);
    free(all->point);
    free(all->normal);
    free(all->barycentric);
}

static inline pv_hit first_hit(const pv_scene *scene, pv_vec3 origin, pv_vec3 direction)
{
    pv_ray ray = {{origin.x, origin.y, origin.z}, {direction.x, direction.y, direction.z}, 0, INFINITY, false, 0};
    pv_hit hit;
    assert_int_equal(pv_intersect_one(scene, &ray, NULL, PV_HIT_POINT | PV_HIT_NORMAL | PV_HIT_BARYCENTRIC, &hit, NULL),
                     PV_OK);
    return hit;
}

// FNV-1a.
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    }
    return hash;
}
