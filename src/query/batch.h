// A batch is cut into parts, one thread's job each, which go through the kernels a block at a time.

#pragma once

#include "bvh/packet.h"
#include "bvh/stream.h"
#include "query/store.h"

#define pv_load_block PV_ISA_NAME(pv_load_block)
#define pv_store_block PV_ISA_NAME(pv_store_block)
#define pv_run_parts PV_ISA_NAME(pv_run_parts)
#define pv_list_all_hits PV_ISA_NAME(pv_list_all_hits)

typedef struct {
    pv_rays rays;
    _Alignas(64) uint32_t offsets[PV_BLOCK_RAYS]; // of each ray from the part's first, or PV_NO_RAY
    size_t quad_step;                             // when it is not 0, that of every pv_ray_group
    bool tamed;                                   // some ray may have a pv_t_map of its own
} pv_batch_block;

typedef struct {
    const pv_query_job *job;
    pv_query query;
    pv_lens lens;
    size_t first, count; // the part in hand
    pv_stream *stream;
    pv_packet *packet;
    pv_packet_luck luck;
    pv_batch_block tile, queue, scratch;
} pv_batch_worker;

// What some rays have in common.
typedef struct {
    bool same_origin, same_direction;
    pv_vec3 origin; // local
} pv_kinship;

// Appends to `block` the rays whose offsets already stand at its end: `count` of them, in whole vectors, starting with
// a real one. `quad_step` is that of all their groups, or 0.
pv_kinship pv_load_block(const pv_batch_worker *worker, pv_batch_block *block, uint32_t count, size_t quad_step);

PV_INLINE void pv_empty_block(pv_batch_block *block)
{
    block->rays.count = 0;
    block->tamed = false;
}

// Writes a traced block's results to the places of its rays, or with `list_first` to the places from there on.
void pv_store_block(pv_batch_worker *worker, pv_batch_block *block, const size_t *list_first);

// Calls `run` for each part of `part_rays` rays, on the job's threads. It returns false without memory.
pv_status pv_run_parts(const pv_query_job *job, pv_query_kind kind, size_t part_rays, pv_progress progress,
                       bool (*run)(pv_batch_worker *worker, void *context), void *context);

pv_status pv_list_all_hits(const pv_query_job *job);

// The next PV_LANES rays in order from `offset`, as far as `end`.
PV_INLINE vint pv_consecutive_offsets(size_t offset, size_t end)
{
    vint offsets = (int32_t)offset + vi_lane_numbers();
    return vi_select(vi_less(offsets, vi_set((int32_t)end)), offsets, vi_set((int32_t)PV_NO_RAY));
}
