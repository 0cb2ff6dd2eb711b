// A scene of a few faces needs no tree: each face in turn meets a vector of rays.

#pragma once

#include "bvh/rays.h"

#define pv_sweep_trace PV_ISA_NAME(pv_sweep_trace)

PV_INLINE bool pv_can_sweep(const pv_query *query)
{
    return query->tree->few_count > 0 && !query->among_glass && !query->tints;
}

void pv_sweep_trace(const pv_query *query, pv_rays *rays);
