// The visible part of a convex polygon: what is left once every opaque sheet has been taken away where it is nearer.
// No order among the faces is needed, so cycles and faces that pierce each other are no special case.

#pragma once

#include "drawing/solids.h"
#include "geom/loops.h"

// A convex piece that has yet to meet the sheets from `node` on. Its corners are in the cutter's.
typedef struct {
    size_t first;
    uint32_t count, node;
    int shield;      // the next to meet, if the node is a crowd's
    uint32_t cuts;   // how often its forebears were cut
    uint32_t doubts; // how many of the cutter's it has passed
} pv_piece;

// One thread's tools. Starts zeroed but for `stage` and `repairs`.
typedef struct {
    pv_stage *stage;
    bool repairs;              // averted facets that were seen count as any other
    bool spoiled;              // an averted facet hides something that was kept
    PV_ARRAY(uint32_t) doubts; // averted sheets that may hide some of the piece in hand
    pv_clip_corners corners;
    PV_ARRAY(pv_piece) waiting;
    pv_loops loops;             // gathers the edges of what is visible, on a grid of pv_grid_step
    uint64_t cuts_made;         // names the lines
    uint32_t home;              // that of the facet in hand
    const pv_sheet *last_cover; // the latest to hide a whole piece, which often hides the next facet too
    size_t unpaid;              // pieces not yet counted against the budget
    size_t pieces_met;          // whether or not they were kept
} pv_cutter;

// A power of two, so that whole pixels stay whole.
static inline double pv_grid_step(const pv_stage *stage)
{
    return 0x1p-29 / pv_unit_scale(stage->size);
}

static inline bool pv_cutter_sets_aside(const pv_cutter *cutter, uint32_t facet)
{
    pv_aversion aversion = pv_aversion_of(cutter->stage, facet);
    return cutter->repairs ? aversion == PV_AVERTED : aversion != PV_NOT_AVERTED;
}

// Adds to the loops the polygon in `corners`, which is part of a facet: what is visible of it, or else all that is in
// view. False without memory, or when pv_stage_spend refuses.
bool pv_cutter_add(pv_cutter *cutter, uint32_t facet, bool visible_only);

// False past the budget.
bool pv_cutter_finish(pv_cutter *cutter);
