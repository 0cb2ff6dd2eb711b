// Sheets that share edges, taken as one occluder of a few corners, which hides no more than they do.
//
// Each edge of a shield stands for a stretch of the sheets' outline. A point that is inside every edge by more than
// that stretch strays from it has the same winding number about both, so some sheet covers it. That holds whatever the
// shield's shape.

#pragma once

#include "drawing/stage.h"

enum { PV_SHIELD_CORNERS = 6, PV_SHIELDS = 4 };

typedef struct {
    pv_vec2 corners[PV_SHIELD_CORNERS]; // turning as a sheet's do
    double strays[PV_SHIELD_CORNERS];   // of the edge that ends at each corner; 0 for an edge of a sheet
    int count;
    bool lines_only;  // its sheets are translucent, or averted
    pv_slope slope;   // behind all of its sheets
    double clearance; // the greatest of theirs
    double area;      // twice
    double size;      // about its longer side
} pv_shield;

typedef struct {
    pv_shield items[PV_SHIELDS];
    int count;
} pv_shields;

pv_shield pv_shield_of(const pv_stage *stage, const pv_sheet *sheet);

// Adds shields that lie further back. Those that share an edge are merged, and of the rest the best are kept.
void pv_shields_add(pv_shields *shields, const pv_shields *further);

// The shield covers what is in front of all its edges.
static inline pv_cut pv_shield_edge(const pv_stage *stage, const pv_shield *shield, int corner)
{
    pv_cut edge = pv_stage_cut(stage, shield->corners[(corner ? corner : shield->count) - 1], shield->corners[corner]);
    edge.plane.offset += shield->strays[corner] * pv_sum_norm(edge.plane.normal);
    return edge;
}
