// A tree of boxes on a page, with z towards the viewer. It lies flat in the order of a walk, nearer branches first, so
// the whole state of a search is one index: go to the next node to look inside this one, or to `skip` to pass it by.

#pragma once

#include "geom/bounds.h"

#include <stddef.h>

#define PV_BRANCH UINT32_MAX

// The tree's owner may give a branch an item from here up. Searches then return it as they do a leaf, before they go
// in.
#define PV_FIRST_STOP (UINT32_C(1) << 31)

typedef struct {
    float low[3], high[3];
    uint32_t skip;
    uint32_t item; // PV_BRANCH, unless it is a leaf or a stop
} pv_box_node;

typedef struct {
    pv_box_node *nodes; // release with free()
    uint32_t count;
} pv_box_tree;

// Items count from 0, and there are fewer than 2^31. Their boxes are finite as floats. False without memory.
bool pv_box_tree_build(pv_box_tree *tree, size_t count, pv_bounds (*box_of)(const void *context, size_t item),
                       const void *context);

// The least float box, give or take a rounding, that holds `bounds`.
static inline pv_box_node pv_box_around(pv_bounds bounds)
{
    pv_box_node box = {0};
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = (float)(bounds.low.at[axis] - 0x1p-23 * fabs(bounds.low.at[axis]));
        box.high[axis] = (float)(bounds.high.at[axis] + 0x1p-23 * fabs(bounds.high.at[axis]));
    }
    return box;
}

static inline void pv_box_join(pv_box_node *box, const pv_box_node *other)
{
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = box->low[axis] < other->low[axis] ? box->low[axis] : other->low[axis];
        box->high[axis] = box->high[axis] > other->high[axis] ? box->high[axis] : other->high[axis];
    }
}

// Whether `node` overlaps `box` on the page, and reaches as near as its far side.
static inline bool pv_box_may_hide(const pv_box_node *node, const pv_box_node *box)
{
    return (node->low[0] <= box->high[0]) & (node->low[1] <= box->high[1]) & (node->high[0] >= box->low[0]) &
           (node->high[1] >= box->low[1]) & (node->high[2] >= box->low[2]);
}

static inline bool pv_boxes_overlap(const pv_box_node *a, const pv_box_node *b)
{
    return pv_box_may_hide(a, b) & (a->low[2] <= b->high[2]);
}

// The next leaf from node `*at` on that overlaps `box` on all three axes, or NULL.
static inline const pv_box_node *pv_next_overlap(const pv_box_tree *tree, const pv_box_node *box, uint32_t *at)
{
    while (*at < tree->count) {
        const pv_box_node *node = &tree->nodes[*at];
        bool overlaps = pv_boxes_overlap(node, box);
        *at = overlaps ? *at + 1 : node->skip;
        if (overlaps && node->item != PV_BRANCH) {
            return node;
        }
    }
    return NULL;
}

// Its longer side on the page.
static inline float pv_box_size(const pv_box_node *box)
{
    float width = box->high[0] - box->low[0];
    float height = box->high[1] - box->low[1];
    return width > height ? width : height;
}

// The greatest a * x + b * y in the box.
static inline double pv_box_reach(const pv_box_node *box, double a, double b)
{
    return a * (a > 0 ? box->high[0] : box->low[0]) + b * (b > 0 ? box->high[1] : box->low[1]);
}
