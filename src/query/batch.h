// A batch is cut into parts, one thread's job each, which go through the kernels a block at a time.

#pragma once

#include "bvh/packet.h"
#include "bvh/stream.h"
#include "query/store.h"

#define pv_load_group PV_ISA_NAME(pv_load_group)
#define pv_store_block PV_ISA_NAME(pv_store_block)
#define pv_run_parts PV_ISA_NAME(pv_run_parts)
#define pv_list_all_hits PV_ISA_NAME(pv_list_all_hits)

typedef struct {
    pv_rays rays;
    _Alignas(64) uint32_t offsets[PV_BLOCK_RAYS]; // of each ray from the part's first, or PV_NO_RAY
    bool unusual;                                 // some ray's pv_t_map is
} pv_batch_block;

typedef struct {
    const pv_query_job *job;
    pv_query query;
    pv_lens lens;
    size_t first, count; // the part in hand
    pv_stream *stream;
    pv_packet *packet;
    pv_packet_luck luck;
    pv_batch_block tile, queue;
} pv_batch_worker;

// What the rays of a tile have in common, so far. The first ray stands for them.
typedef struct {
    bool started, same_origin, same_direction;
    pv_vec3 origin, direction;
} pv_kinship;

// Appends to `block` the PV_LANES rays whose offsets already stand at its end. `kinship` may be NULL.
void pv_load_group(const pv_batch_worker *worker, pv_batch_block *block, pv_kinship *kinship);

// Writes a traced block's results to the places of its rays, or with `list_first` to the places from there on.
void pv_store_block(const pv_batch_worker *worker, const pv_batch_block *block, const size_t *list_first);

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
