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

// A file, or terrain:TRIANGLES, soup:TRIANGLES, needles:TRIANGLES or star:CORNERS. False, with a message, for a file
// that does not load or has no flat faces.
bool model_make(model *shape, const char *name);
pv_scene *model_commit(const model *shape, int threads);
void model_free(model *shape);

// From 0 up to 1.
double random_share(uint64_t *state);

typedef struct {
    float (*origins)[3], (*directions)[3];
    double (*wide_origins)[3], (*wide_directions)[3]; // the same rays, for polyvis; NULL until rays_widen
    size_t count;                                     // a multiple of 16
    size_t picture_side;                              // when the rays are a camera's, row by row. Otherwise 0
} ray_set;

void rays_from_camera(ray_set *rays, const model *shape, const pv_scene *scene, size_t side);
void rays_bounced(ray_set *rays, const ray_set *camera, const model *shape, const pv_scene *scene);
void rays_at_random(ray_set *rays, const model *shape, size_t count);
void rays_astray(ray_set *rays, const model *shape, size_t count);
void rays_widen(ray_set *rays);
void rays_free(ray_set *rays);
pv_ray_batch rays_as_batch(const ray_set *rays, size_t first, size_t count);

typedef enum { ASK_FIRST, ASK_ANY, ASK_COUNT, ASK_ALL } question;

typedef struct {
    float *t;
    double *wide_t;
    int32_t *face; // Embree's triangle
    bool *occluded;
    int32_t *counts;
} answers;

typedef enum { EMBREE_SINGLE, EMBREE_PACKET, EMBREE_COHERENT, EMBREE_CALLS } embree_call;

typedef struct {
    RTCDevice device;
    RTCScene scene;
    int packet_size;
    bool high_quality;
    _Atomic(ptrdiff_t) bytes;
} embree;

void embree_start(embree *peer, const char *isa, int threads, bool high_quality);
// Counts and lists of hits need a scene that `filters`.
void embree_build(embree *peer, const model *shape, bool filters);
void embree_trace(const embree *peer, embree_call call, const ray_set *rays, question asked, const answers *out);
void embree_stop(embree *peer);
