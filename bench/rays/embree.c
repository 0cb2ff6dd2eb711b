// Embree's side: its default build, and its single-ray, packet and coherent-packet calls.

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

void embree_start(embree *peer, const char *isa, int threads)
{
    bool avx2 = strcmp(isa, "avx2") == 0;
    char settings[64];
    snprintf(settings, sizeof settings, "threads=%d%s", threads, avx2 ? ",isa=avx2" : "");
    *peer = (embree){.device = rtcNewDevice(settings), .packet_size = strcmp(isa, "avx512") == 0 ? 16 : 8};
    rtcSetDeviceMemoryMonitorFunction(peer->device, count_bytes, peer);
}

void embree_build(embree *peer, const model *shape)
{
    if (peer->scene) {
        rtcReleaseScene(peer->scene);
    }
    peer->scene = rtcNewScene(peer->device);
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
    rtcReleaseScene(peer->scene);
    rtcReleaseDevice(peer->device);
}

static void trace_singly(const embree *peer, const ray_set *rays, bool any_hit, const answers *out)
{
    for (size_t i = 0; i < rays->count; i++) {
        const float *origin = rays->origins[i];
        const float *direction = rays->directions[i];
        struct RTCRayHit query = {
            .ray = {origin[0], origin[1], origin[2], 0, direction[0], direction[1], direction[2], 0, INFINITY, ~0U, 0,
                    0},
            .hit = {.primID = RTC_INVALID_GEOMETRY_ID, .geomID = RTC_INVALID_GEOMETRY_ID},
        };
        if (any_hit) {
            rtcOccluded1(peer->scene, &query.ray, NULL);
            out->occluded[i] = query.ray.tfar < 0;
        } else {
            rtcIntersect1(peer->scene, &query, NULL);
            out->t[i] = query.ray.tfar;
            out->face[i] = (int32_t)query.hit.primID;
        }
    }
}

// A picture's packets are blocks four pixels wide, which suit Embree better than runs of a row.
static inline size_t ray_of_packet(const ray_set *rays, size_t packet, size_t size, size_t lane)
{
    size_t across = PICTURE_SIDE / 4;
    return rays->picture ? (packet / across * (size / 4) + lane / 4) * PICTURE_SIDE + packet % across * 4 + lane % 4
                         : packet * size + lane;
}

#define DEFINE_PACKET_TRACE(size)                                                                                      \
    static void trace_packets_##size(const embree *peer, enum RTCRayQueryFlags flags, const ray_set *rays,             \
                                     bool any_hit, const answers *out)                                                 \
    {                                                                                                                  \
        _Alignas(64) int valid[size];                                                                                  \
        memset(valid, -1, sizeof valid);                                                                               \
        struct RTCIntersectArguments first;                                                                            \
        struct RTCOccludedArguments any;                                                                               \
        rtcInitIntersectArguments(&first);                                                                             \
        rtcInitOccludedArguments(&any);                                                                                \
        first.flags = any.flags = flags;                                                                               \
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
                query.ray.mask[lane] = query.hit.geomID[lane] = query.hit.primID[lane] = ~0U;                          \
            }                                                                                                          \
            if (any_hit) {                                                                                             \
                rtcOccluded##size(valid, peer->scene, &query.ray, &any);                                               \
            } else {                                                                                                   \
                rtcIntersect##size(valid, peer->scene, &query, &first);                                                \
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

void embree_trace(const embree *peer, embree_call call, const ray_set *rays, bool any_hit, const answers *out)
{
    enum RTCRayQueryFlags flags = call == EMBREE_COHERENT ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    if (call == EMBREE_SINGLE) {
        trace_singly(peer, rays, any_hit, out);
    } else if (peer->packet_size == 16) {
        trace_packets_16(peer, flags, rays, any_hit, out);
    } else {
        trace_packets_8(peer, flags, rays, any_hit, out);
    }
}
