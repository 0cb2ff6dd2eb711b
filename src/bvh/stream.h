// Rays of any kind, many in flight at once.

#pragma once

#include "bvh/rays.h"

#define pv_stream_create PV_ISA_NAME(pv_stream_create)
#define pv_stream_trace PV_ISA_NAME(pv_stream_trace)

// One thread's scratch space for one tree. NULL without memory; release it with free().
typedef struct pv_stream pv_stream;
pv_stream *pv_stream_create(const pv_tree *tree);

// Answers the query for every ray of the block.
void pv_stream_trace(pv_stream *stream, const pv_query *query, pv_rays *rays);
