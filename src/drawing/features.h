// The lines of a model that a draughtsman draws.

#pragma once

#include "drawing/hide.h"

// Zeroed, it is empty.
typedef struct {
    pv_keyed_list sides;   // of all facets, sorted by edge. Each value is 4 * facet + corner
    PV_ARRAY(size_t) rims; // the places in `sides` of the edges that have only one
    pv_box_tree rim_tree;  // in the local frame
} pv_edges;

// False without memory, as are the rest. Free the edges either way.
bool pv_list_edges(const pv_stage *stage, pv_edges *edges);
void pv_edges_free(pv_edges *edges);

// Adds the boundaries, silhouettes and creases among the edges whose runs start from `first` up to `end` in `sides`.
bool pv_add_edge_lines(pv_pencil *pencil, const pv_edges *edges, size_t first, size_t end);

// A sheet, by its leaf in the stage's tree, and a facet that it passes through.
typedef struct {
    uint32_t leaf, facet;
} pv_crossing;

typedef PV_ARRAY(pv_crossing) pv_crossings;

// While progress goes on to `done`. Free the list whether or not it succeeds.
pv_status pv_list_crossings(pv_stage *stage, double done, pv_crossings *crossings, pv_error *error);

// False without memory.
bool pv_add_intersections(pv_pencil *pencil, const pv_crossing *crossings, size_t count);
