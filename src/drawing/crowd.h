// Boxes say nothing of thousands of slivers that fan out from a point, or of plates in a close stack: all overlap. A
// branch of the stage's tree with such a crowd below it has two more bounds. Its hull and its two planes hold all the
// sheets, so a search that misses them passes it by. Its shields lie within the sheets, and hide at one stroke what
// would take thousands.

#pragma once

#include "drawing/shield.h"
#include "geom/hull.h"

struct pv_crowd {
    pv_hull hull;
    pv_slope front, back; // parallel
    double clearance;     // the greatest of its sheets'
    pv_shields shields;
    uint32_t primitive; // if all its sheets are of one that is flat, and otherwise UINT32_MAX
};

// Finds the stage's crowds, and makes their branches stops of its tree. False without memory.
bool pv_find_crowds(pv_stage *stage);

// NULL unless the node is a crowd's.
static inline const pv_crowd *pv_crowd_at(const pv_stage *stage, const pv_box_node *node)
{
    return node->item >= PV_FIRST_STOP && node->item != PV_BRANCH ? &stage->crowds.items[node->item - PV_FIRST_STOP]
                                                                  : NULL;
}

// Whether it is all of the facet's own polygon, which neither hides nor crosses the facet.
static inline bool pv_crowd_is_flat_with(const pv_stage *stage, const pv_crowd *crowd, uint32_t facet)
{
    return crowd->primitive == stage->facets.list.items[facet].primitive;
}

static inline pv_cut pv_crowd_edge(const pv_stage *stage, const pv_crowd *crowd, int corner)
{
    const pv_hull *hull = &crowd->hull;
    return pv_stage_cut(stage, hull->corners[(corner ? corner : hull->count) - 1], hull->corners[corner]);
}

// Whether a convex polygon on the page shares an area with the hull, in which it is somewhere no more than `before` in
// front of the crowd, and somewhere no more than `behind` behind it. True when in doubt.
bool pv_crowd_meets(const pv_stage *stage, const pv_crowd *crowd, const pv_clip_corner *corners, size_t count,
                    double before, double behind);

// The first sheet of the crowd at `node` on the way from a point of the page to the eye, or NULL. Translucent and
// averted ones do not count.
const pv_sheet *pv_closest_in_crowd(const pv_stage *stage, uint32_t node, pv_vec3 point);
