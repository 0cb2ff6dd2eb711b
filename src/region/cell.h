// A cell of the index while it is built. Its groups lie on a stack, laid out as a leaf's but with plain edges.
//
// While a run of edges lies wholly in one cell it changes no base, and is one item of its group: ~(its first edge).

#pragma once

#include "region/index.h"

typedef struct {
    int32_t at[2];
} pv_fine_point;

typedef struct {
    int32_t low[2];
    int bits[2];          // of its width and height
    size_t first, length; // of its groups, on the stack
    size_t edge_count;
    double allowance; // its share of the copies of edges
} pv_index_cell;

typedef struct {
    const pv_shapes *shapes;
    pv_fine_point *fine;      // of each corner
    pv_fine_point *run_boxes; // low and high
    PV_ARRAY(int32_t) stack;
} pv_cell_store;

static inline int32_t pv_cell_end(const pv_index_cell *box, int axis)
{
    return box->low[axis] + (1 << box->bits[axis]);
}

static inline bool pv_is_beside(const pv_index_cell *box, pv_fine_point corner)
{
    bool level = (uint32_t)(corner.at[1] - box->low[1]) >> box->bits[1] == 0;
    int32_t end = pv_cell_end(box, 0);
    return level & (corner.at[0] >= end);
}

// The most words that the cell's groups can take, once its runs are undone.
static inline size_t pv_cell_room(const pv_index_cell *box)
{
    return box->length + box->edge_count;
}

// The halves' groups go on the stack at `top`, which has twice the whole's room.
void pv_split_cell(const pv_cell_store *store, const pv_index_cell *whole, int axis, size_t top,
                   pv_index_cell halves[2]);
