// Sheets that share edges, taken as one occluder of a few corners, which hides no more than they do.
//
// Each edge of a patch stands for a stretch of the sheets' outline. A point that is inside every edge by more than
// that stretch strays from it has the same winding number about both, so some sheet covers it. That holds whatever the
// patch's shape.

#pragma once

#include "drawing/stage.h"

enum { PV_PATCH_CORNERS = 6, PV_PATCHES = 4 };

typedef struct {
    pv_vec2 corners[PV_PATCH_CORNERS]; // turning as a sheet's do
    double strays[PV_PATCH_CORNERS];   // of the edge that ends at each corner; 0 for an edge of a sheet
    int count;
    bool translucent;
    pv_slope slope;   // behind all of its sheets
    double clearance; // the greatest of theirs
    double area;      // twice
    double size;      // about its longer side
} pv_patch;

typedef struct {
    pv_patch items[PV_PATCHES];
    int count;
} pv_patches;

pv_patch pv_patch_of(const pv_stage *stage, const pv_sheet *sheet);

// Adds patches that lie further back. Those that share an edge are merged, and of the rest the best are kept.
void pv_patches_add(pv_patches *patches, const pv_patches *further);

// The patch covers what is in front of all its edges.
static inline pv_cut pv_patch_edge(const pv_stage *stage, const pv_patch *patch, int corner)
{
    pv_cut edge = pv_stage_cut(stage, patch->corners[(corner ? corner : patch->count) - 1], patch->corners[corner]);
    edge.plane.offset += patch->strays[corner] * pv_sum_norm(edge.plane.normal);
    return edge;
}
