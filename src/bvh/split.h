// The first stage of a build: a binary tree by the surface area heuristic, which also knows its best collapse
// into wide nodes (Ylitie, Karras and Laine 2017).

#pragma once

#include "bvh/tree.h"

#define pv_binary_tree_build PV_ISA_NAME(pv_binary_tree_build)
#define pv_leaf_list_build PV_ISA_NAME(pv_leaf_list_build)
#define pv_binary_tree_free PV_ISA_NAME(pv_binary_tree_free)

// A box is its low corner and its negated high corner, so that one minimum joins two.
typedef union {
    vbox box;
    vquad half[2];
    struct {
        float low[3];
        float size; // the sum of its sides: a fourth axis to split on, which parts huge faces from tiny ones
        float negated_high[3];
        uint32_t tag; // the primitive, and in the top two bits its pv_item_kind
    };
} pv_item;

typedef enum { PV_ITEM_TRIANGLE, PV_ITEM_QUADRIC, PV_ITEM_POLYGON } pv_item_kind;

typedef struct pv_branch {
    pv_item bounds;
    struct pv_branch *sides[2];     // NULL in a leaf. The first is the lower along `axis`
    uint32_t first, count;          // of the items
    const pv_triangle_leaf *welded; // a leaf of triangles: its vertices and corners
    int axis;
    float cover;                       // the area of the primitives below
    float cost[PV_LANES + 1];          // [n]: the least cost as at most n children of a wide node
    uint8_t first_share[PV_LANES + 1]; // [n]: how many of those go to the first side; 0 to stay one child.
                                       // [0]: the share when this is itself a wide node
} pv_branch;

typedef struct pv_branch_chunk pv_branch_chunk;

typedef struct {
    pv_item *items;
    pv_branch *root; // NULL when the scene is empty
    pv_branch_chunk *chunks;
    PV_ARRAY(pv_branch) leaves; // of a list, in place of `root`
} pv_binary_tree;

// The result does not depend on `threads`. False without memory; free it either way.
bool pv_binary_tree_build(pv_binary_tree *tree, const pv_scene *scene, int threads);
// Likewise, but only packs neighbours into leaves: in the scene's order, or by least z when `sorted`.
bool pv_leaf_list_build(pv_binary_tree *tree, const pv_scene *scene, bool sorted);
void pv_binary_tree_free(pv_binary_tree *tree);

PV_INLINE uint32_t pv_item_primitive(const pv_item *item)
{
    return item->tag & 0x3fffffffU;
}

PV_INLINE pv_item_kind pv_item_kind_of(const pv_item *item)
{
    return (pv_item_kind)(item->tag >> 30);
}

// Half of the surface area.
PV_INLINE float pv_item_area(pv_item item)
{
    float x = item.low[0] + item.negated_high[0];
    float y = item.low[1] + item.negated_high[1];
    float z = item.low[2] + item.negated_high[2];
    return x * (y + z) + y * z;
}

PV_INLINE float pv_item_reach(const pv_item *item)
{
    float reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        reach = reach > -item->low[axis] ? reach : -item->low[axis];
        reach = reach > -item->negated_high[axis] ? reach : -item->negated_high[axis];
    }
    return reach;
}
