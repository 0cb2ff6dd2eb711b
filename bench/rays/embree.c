// Embree's side: its build, and its single-ray, packet and coherent-packet calls.

#include "race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool count_bytes(void *context, ssize_t bytes, bool done)
{
    (void)done;
    ((embree *)context)->bytes += bytes;
    return true;
}

void embree_start(embree *peer, const char *isa, int threads, bool high_quality)
{
    bool avx2 = strcmp(isa, "avx2") == 0;
    char settings[64];
    snprintf(settings, sizeof settings, "threads=%d%s", threads, avx2 ? ",isa=avx2" : "");
    *peer = (embree){.device = rtcNewDevice(settings),
                     .packet_size = strcmp(isa, "avx512") == 0 ? 16 : 8,
                     .high_quality = high_quality};
    rtcSetDeviceMemoryMonitorFunction(peer->device, count_bytes, peer);
}

void embree_build(embree *peer, const model *shape, bool filters)
{
    if (peer->scene) {
        rtcReleaseScene(peer->scene);
    }
    peer->scene = rtcNewScene(peer->device);
    // Spatial splits would report a hit more than once.
    if (peer->high_quality && !filters) {
        rtcSetSceneBuildQuality(peer->scene, RTC_BUILD_QUALITY_HIGH);
    }
    if (filters) {
        rtcSetSceneFlags(peer->scene, RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS);
    }
    RTCGeometry mesh = rtcNewGeometry(peer->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, shape->vertices, 0, 12,
                               shape->vertex_count);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, shape->triangles, 0, 12,
                               shape->triangle_count);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(peer->scene, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(peer->scene);
}

void embree_stop(embree *peer)
{
    if (peer->scene) {
        rtcReleaseScene(peer->scene);
    }
    rtcReleaseDevice(peer->device);
}

// Embree finds every hit when a filter notes each and turns it down. It is spared the keeping and sorting of a list.
typedef struct {
    struct RTCRayQueryContext base;
    const answers *out;
} hit_notes;

static void note_hits(const struct RTCFilterFunctionNArguments *found)
{
    const answers *out = ((const hit_notes *)found->context)->out;
    for (unsigned lane = 0; lane < found->N; lane++) {
        if (found->valid[lane]) {
            // Rays are stored field by field.
            const unsigned *fields = (const unsigned *)found->ray;
            out->counts[fields[offsetof(struct RTCRay, id) / sizeof *fields * found->N + lane]]++;
            found->valid[lane] = 0;
        }
    }
}

typedef struct {
    struct RTCIntersectArguments first;
    struct RTCOccludedArguments any;
} settings;

static void trace_singly(const embree *peer, settings *how, const ray_set *rays, bool any_hit, const answers *out)
{
    for (size_t i = 0; i < rays->count; i++) {
        const float *origin = rays->origins[i];
        const float *direction = rays->directions[i];
        struct RTCRayHit query = {
            .ray = {origin[0], origin[1], origin[2], 0, direction[0], direction[1], direction[2], 0, INFINITY, ~0U,
                    (unsigned)i, 0},
            .hit = {.primID = RTC_INVALID_GEOMETRY_ID, .geomID = RTC_INVALID_GEOMETRY_ID},
        };
        if (any_hit) {
            rtcOccluded1(peer->scene, &query.ray, &how->any);
            out->occluded[i] = query.ray.tfar < 0;
        } else {
            rtcIntersect1(peer->scene, &query, &how->first);
            out->t[i] = query.ray.tfar;
            out->face[i] = (int32_t)query.hit.primID;
        }
    }
}

// A picture's packets are blocks four pixels wide, which suit Embree better than runs of a row.
static inline size_t ray_of_packet(const ray_set *rays, size_t packet, size_t size, size_t lane)
{
    size_t side = rays->picture_side; // a power of two
    int across_bits = __builtin_ctzl(side | 1UL << 32) - 2;
    size_t row = (packet >> across_bits) * (size / 4) + lane / 4;
    return side ? row * side + (4 * packet & (side - 1)) + lane % 4 : packet * size + lane;
}

#define DEFINE_PACKET_TRACE(size)                                                                                      \
    static void trace_packets_##size(const embree *peer, settings *how, const ray_set *rays, bool any_hit,             \
                                     const answers *out)                                                               \
    {                                                                                                                  \
        _Alignas(64) int valid[size];                                                                                  \
        memset(valid, -1, sizeof valid);                                                                               \
        for (size_t packet = 0; packet < rays->count / (size); packet++) {                                             \
            struct RTCRayHit##size query;                                                                              \
            for (size_t lane = 0; lane < (size); lane++) {                                                             \
                size_t i = ray_of_packet(rays, packet, size, lane);                                                    \
                query.ray.org_x[lane] = rays->origins[i][0];                                                           \
                query.ray.org_y[lane] = rays->origins[i][1];                                                           \
                query.ray.org_z[lane] = rays->origins[i][2];                                                           \
                query.ray.dir_x[lane] = rays->directions[i][0];                                                        \
                query.ray.dir_y[lane] = rays->directions[i][1];                                                        \
                query.ray.dir_z[lane] = rays->directions[i][2];                                                        \
                query.ray.tnear[lane] = query.ray.time[lane] = 0;                                                      \
                query.ray.tfar[lane] = INFINITY;                                                                       \
                query.ray.flags[lane] = 0;                                                                             \
                query.ray.id[lane] = (unsigned)i;                                                                      \
                query.ray.mask[lane] = query.hit.geomID[lane] = query.hit.primID[lane] = ~0U;                          \
            }                                                                                                          \
            if (any_hit) {                                                                                             \
                rtcOccluded##size(valid, peer->scene, &query.ray, &how->any);                                          \
            } else {                                                                                                   \
                rtcIntersect##size(valid, peer->scene, &query, &how->first);                                           \
            }                                                                                                          \
            for (size_t lane = 0; lane < (size); lane++) {                                                             \
                size_t i = ray_of_packet(rays, packet, size, lane);                                                    \
                if (any_hit) {                                                                                         \
                    out->occluded[i] = query.ray.tfar[lane] < 0;                                                       \
                } else {                                                                                               \
                    out->t[i] = query.ray.tfar[lane];                                                                  \
                    out->face[i] = (int32_t)query.hit.primID[lane];                                                    \
                }                                                                                                      \
            }                                                                                                          \
        }                                                                                                              \
    }

DEFINE_PACKET_TRACE(8)
DEFINE_PACKET_TRACE(16)

void embree_trace(const embree *peer, embree_call call, const ray_set *rays, question asked, const answers *out)
{
    settings how;
    rtcInitIntersectArguments(&how.first);
    rtcInitOccludedArguments(&how.any);
    how.first.flags = how.any.flags =
        call == EMBREE_COHERENT ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    hit_notes notes = {.out = out};
    if (asked == ASK_COUNT || asked == ASK_ALL) {
        memset(out->counts, 0, rays->count * sizeof *out->counts);
        rtcInitRayQueryContext(&notes.base);
        how.any.context = &notes.base;
        how.any.filter = note_hits;
        how.any.flags |= RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
    }
    if (call == EMBREE_SINGLE) {
        trace_singly(peer, &how, rays, asked != ASK_FIRST, out);
    } else if (peer->packet_size == 16) {
        trace_packets_16(peer, &how, rays, asked != ASK_FIRST, out);
    } else {
        trace_packets_8(peer, &how, rays, asked != ASK_FIRST, out);
    }
}
