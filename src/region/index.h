// An index of shapes: their box is halved again and again, and a grid leads straight to the cell that holds a point.
//
// A cell that no border touches holds the answer. Any other holds, for each ring that matters there, the edges that
// touch it and a base, so that for every point of the cell
//
//     winding number = base + sum over those edges of (crossing - [a is beside] [a.y <= y] + [b is beside] [b.y <= y])
//
// A corner is beside a cell when it is level with it, and further along x. Over a whole ring those terms cancel; their
// use is that they make the term of an edge that misses the cell a constant, which the base takes in.
//
// Cells are ranges of fine coordinates: integers that never decrease as the true ones grow. So order in them is exact.

#pragma once

#include "region/shapes.h"

enum { PV_FINE_BITS = 30 };

// A link is an answer if it is even, and otherwise twice a place in `words`, plus 1. There lies
//   a branch: (first fine coordinate of the high half << 2 | axis << 1 | 1), the low link, the high link; or
//   a leaf:   (its length << 1), then a group for each ring: these words, and (edge << 2 | PV_BESIDE_ flags) for each
enum { PV_GROUP_RING, PV_GROUP_BASE, PV_GROUP_EDGE_COUNT, PV_GROUP_EDGES };
enum { PV_BESIDE_START = 1, PV_BESIDE_END = 2 };

struct pv_shape_index {
    pv_vec2 origin, scale; // to fine coordinates
    int grid_bits;         // along each axis
    int32_t *grid;         // links, row by row; then that of all outside the box
    PV_ARRAY(int32_t) words;
    size_t most_edges; // in one leaf
};

// As fine as pays for this many points. NULL when memory runs out.
pv_shape_index *pv_shape_index_create(const pv_shapes *shapes, size_t point_count);
void pv_shape_index_destroy(pv_shape_index *index);
