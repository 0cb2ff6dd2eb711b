// Rays whose lines meet in one point, or are parallel, walk the tree together.

#pragma once

#include "bvh/rays.h"

#define pv_packet_bytes PV_ISA_NAME(pv_packet_bytes)
#define pv_packet_trace PV_ISA_NAME(pv_packet_trace)

// One thread's scratch space for one tree. It starts a cache line, and needs no setting up.
typedef struct pv_packet pv_packet;
size_t pv_packet_bytes(const pv_tree *tree);

// NULL without memory; release it with free().
PV_INLINE pv_packet *pv_packet_create(const pv_tree *tree)
{
    return pv_table_alloc(pv_packet_bytes(tree), 1);
}

// Answers the query for a block of at most PV_PACKET_RAYS rays, where it can do so with certainty: the rest are
// named in `doubts`, PV_LANES rays to a word, and must go to a stream. It is quickest when each word's rays are
// neighbours. The rays' lines pass through `apex`, and the rays do not reach past it; NULL means that they all have
// the same direction. The query lists no hits. False when the rays spread too far for a packet to pay.
bool pv_packet_trace(pv_packet *packet, const pv_query *query, pv_rays *rays, const pv_vec3 *apex,
                     uint32_t doubts[PV_LANES]);

// Spares a caller the cost of packets that keep failing: each failure in a row doubles the number that are skipped.
typedef struct {
    uint32_t skip, penalty;
} pv_packet_luck;

PV_INLINE bool pv_packet_skips(pv_packet_luck *luck)
{
    bool skips = luck->skip > 0;
    luck->skip -= skips;
    return skips;
}

// In place of a packet.
PV_INLINE void pv_doubt_all(const pv_query *query, pv_rays *rays, uint32_t doubts[PV_LANES])
{
    for (uint32_t row = 0; row < rays->count; row += PV_LANES) {
        pv_clear_results(rays, query, query->kind, row);
        doubts[row / PV_LANES] = pv_active_rays(rays, row);
    }
}

PV_INLINE void pv_packet_try(pv_packet *packet, pv_packet_luck *luck, const pv_query *query, pv_rays *rays,
                             const pv_vec3 *apex, uint32_t doubts[PV_LANES])
{
    if (pv_packet_skips(luck)) {
        pv_doubt_all(query, rays, doubts);
    } else if (pv_packet_trace(packet, query, rays, apex, doubts)) {
        luck->penalty /= 4;
    } else {
        luck->skip = luck->penalty;
        luck->penalty = luck->penalty < 16 ? 2 * luck->penalty + 1 : luck->penalty;
    }
}
