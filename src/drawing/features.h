// The lines of a model that a draughtsman draws.

#pragma once

#include "drawing/hide.h"

// Lists the sides of all facets, sorted by edge. Each value is 4 * facet + corner. False without memory.
bool pv_list_edges(const pv_stage *stage, pv_keyed_list *edges);

// Adds the boundaries, silhouettes and creases among the edges whose runs start from `first` up to `end` in the list.
bool pv_add_edge_lines(pv_pencil *pencil, const pv_keyed_list *edges, size_t first, size_t end);

// Adds the lines where the sheets at the tree's nodes from `first` up to `end` pass through those of later nodes.
bool pv_add_intersections(pv_pencil *pencil, size_t first, size_t end);
