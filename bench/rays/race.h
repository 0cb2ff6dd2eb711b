// The parts of the race against Embree.

#pragma once

#include "polyvis.h"

#include <embree4/rtcore.h>

// Exits without memory.
void *allocate(size_t count, size_t size);

// The same faces for both sides, in float32: whole for polyvis, and as triangles for Embree.
typedef struct {
    float *vertices;
    size_t vertex_count;
    int32_t *triangles;
    size_t triangle_count;
    pv_mesh faces;
    float low[3], high[3];
} model;

// False, with a message, for a file that does not load or has no flat faces.
bool model_load(model *shape, const char *path);
void model_make_terrain(model *shape, size_t triangle_count);
pv_scene *model_commit(const model *shape, int threads);
void model_free(model *shape);

enum { PICTURE_SIDE = 1024, RAY_COUNT = PICTURE_SIDE * PICTURE_SIDE };

typedef struct {
    float (*origins)[3], (*directions)[3];
    size_t count; // a multiple of 16
    bool picture; // the rays are a camera's, row by row
} ray_set;

void rays_from_camera(ray_set *rays, const model *shape, const pv_scene *scene);
void rays_bounced(ray_set *rays, const ray_set *camera, const model *shape, const pv_scene *scene);
void rays_at_random(ray_set *rays, const model *shape);
void rays_free(ray_set *rays);
pv_ray_batch rays_as_batch(const ray_set *rays);

typedef struct {
    float *t;
    int32_t *face; // Embree's triangle
    bool *occluded;
} answers;

typedef enum { EMBREE_SINGLE, EMBREE_PACKET, EMBREE_COHERENT, EMBREE_CALLS } embree_call;

typedef struct {
    RTCDevice device;
    RTCScene scene;
    int packet_size;
    _Atomic(ptrdiff_t) bytes;
} embree;

void embree_start(embree *peer, const char *isa, int threads);
void embree_build(embree *peer, const model *shape);
void embree_trace(const embree *peer, embree_call call, const ray_set *rays, bool any_hit, const answers *out);
void embree_stop(embree *peer);
