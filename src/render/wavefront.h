// Whitted's ray tree, a level at a time. Rays wait in a queue for each depth, are traced when it is full, and are
// shaded a packet at a time, which feeds the next queue and the shadow rays. Deep queues are emptied first, so
// memory does not grow with the tree.

#pragma once

#include "bvh/packet.h"
#include "bvh/stream.h"
#include "render/film.h"
#include "render/shader.h"

#define pv_wavefront_shade PV_ISA_NAME(pv_wavefront_shade)
#define pv_wavefront_trace PV_ISA_NAME(pv_wavefront_trace)
#define pv_wavefront_finish PV_ISA_NAME(pv_wavefront_finish)

// In a sample's number: the path has only passed through things, so what lies behind them is the background itself.
#define PV_PATH_DIRECT 0x80000000U

// How far from its surface a ray starts: far above the rounding of a hit point.
#define PV_CLEARANCE 0x1p-32F

typedef struct {
    pv_rays rays;
    _Alignas(64) float weight[3][PV_BLOCK_RAYS]; // of a shadow ray: the light that it brings if it gets through
    uint32_t sample[PV_BLOCK_RAYS];
    pv_packet_luck shadow_luck;
} pv_paths;

// What a picture's threads share.
typedef struct {
    const pv_frame *frame;
    pv_shading shading;
    pv_tint *tints;
    pv_query eye, bounce, shadow;
    float *clearances; // one a primitive, when some are more than PV_CLEARANCE
    double lamp_reach; // the share of the way to a point light that a shadow ray goes
} pv_tracing;

// The light of one group of hits, and what it is made from.
typedef struct {
    pv_surface surface;
    vfloat3 weight, lamp_light;
    vint light[4]; // in film units
    uint32_t hits;
    uint32_t turned; // those whose smooth normal faces the lamp, though their facet does not
} pv_shaded_group;

typedef struct {
    const pv_tracing *tracing;
    pv_stream *stream;
    pv_packet *packet;
    pv_film film;
    pv_render_stats *stats;
    pv_shaded_group groups[PV_LANES];
    pv_rays to_lamp;
    pv_paths shadows;  // those that no packet settled
    pv_paths levels[]; // rays of depth 1, 2, ...
} pv_wavefront;

// Shades the traced rays of `paths` in `lanes`, a word for each group from `row` on, and leaves their light, less what
// is still on its way, in `groups`. The caller adds it to the film, and then calls pv_wavefront_trace.
void pv_wavefront_shade(pv_wavefront *front, int level, pv_paths *paths, uint32_t row, const uint32_t lanes[PV_LANES]);

// Traces and shades a level's queue if it holds at least `least` rays, and so on for the full queues below it.
void pv_wavefront_trace(pv_wavefront *front, int level, uint32_t least);

// Empties every queue into the film.
void pv_wavefront_finish(pv_wavefront *front);
