// Rays of any kind, many in flight at once.

#pragma once

#include "bvh/rays.h"

#define pv_stream_bytes PV_ISA_NAME(pv_stream_bytes)
#define pv_stream_place PV_ISA_NAME(pv_stream_place)
#define pv_stream_trace PV_ISA_NAME(pv_stream_trace)

// One thread's scratch space for one tree.
typedef struct pv_stream pv_stream;
size_t pv_stream_bytes(const pv_tree *tree);
// `memory` starts a cache line. NULL gives NULL.
pv_stream *pv_stream_place(void *memory, const pv_tree *tree);

// NULL without memory; release it with free().
PV_INLINE pv_stream *pv_stream_create(const pv_tree *tree)
{
    return pv_stream_place(pv_table_alloc(pv_stream_bytes(tree), 1), tree);
}

// Answers the query for every ray of the block.
void pv_stream_trace(pv_stream *stream, const pv_query *query, pv_rays *rays);
