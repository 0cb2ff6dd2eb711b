// The first stage of a build: a binary tree by the surface area heuristic, which also knows its best collapse
// into wide nodes (Ylitie, Karras and Laine 2017).

#pragma once

#include "bvh/partition.h"

#define pv_binary_tree_build PV_ISA_NAME(pv_binary_tree_build)
#define pv_leaf_list_build PV_ISA_NAME(pv_leaf_list_build)
#define pv_binary_tree_free PV_ISA_NAME(pv_binary_tree_free)

typedef struct pv_branch {
    struct pv_branch *sides[2];        // NULL in a leaf. The first is the lower along `axis`
    uint8_t first_share[PV_LANES + 1]; // [n]: how many of n children go to the first side; 0 to stay one child.
                                       // [0]: the share when this is itself a wide node
    uint8_t axis, kind;                // the second is a leaf's pv_item_kind
    uint32_t first, count;             // of the items
    uint32_t leaves;                   // below it
    const pv_triangle_leaf *welded;    // a leaf of triangles, all but finished
    float cover;                       // the area of the primitives below
    pv_item bounds;
    float cost[PV_LANES]; // [n - 1]: the least cost as at most n children of a wide node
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
// Likewise, but only packs neighbours into leaves: in the given `order`, failing that the scene's, or by least z when
// `sorted`.
bool pv_leaf_list_build(pv_binary_tree *tree, const pv_scene *scene, const uint32_t *order, bool sorted);
void pv_binary_tree_free(pv_binary_tree *tree);
