// The far side of a closed solid is nearly always hidden by its near side. So its facets are set aside: they are not
// cut, and they cut nothing.
//
// Only a solid that passes through itself, or lies flat against itself, can show one. A ray that meets such a facet
// first must still meet the near side, since the solid is closed. Some piece that was kept is therefore behind it, and
// to check the kept pieces is to find them all.

#pragma once

#include "drawing/stage.h"

typedef enum { PV_NOT_AVERTED, PV_AVERTED, PV_AVERTED_BUT_SEEN } pv_aversion;

// Fills in the stage's `averted`. False without memory.
bool pv_find_averted(pv_stage *stage);

static inline pv_aversion pv_aversion_of(const pv_stage *stage, uint32_t facet)
{
    return stage->averted ? atomic_load_explicit(&stage->averted[facet], memory_order_relaxed) : PV_NOT_AVERTED;
}

static inline bool pv_hides_faces(const pv_stage *stage, uint32_t facet)
{
    return !pv_stage_is_translucent(stage, facet) && pv_aversion_of(stage, facet) == PV_NOT_AVERTED;
}
