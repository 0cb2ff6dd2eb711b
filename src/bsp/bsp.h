// The BSP tree of Fuchs, Kedem and Naylor (1980). Each node has a plane and the fragments that lie in it. All that is
// in front of the plane is in one subtree and all that is behind in the other, so no fragment on the far side of a
// plane can hide one on the viewer's side.

#pragma once

#include "base/progress.h"
#include "geom/box_tree.h"
#include "geom/clip.h"
#include "scene/facets.h"

#define PV_BSP_NONE UINT32_MAX

// Corners this near a plane, in local units, lie in it.
#define PV_BSP_TOLERANCE 0x1p-42

// Inside out, and beyond the scene.
#define PV_NO_BOX ((pv_box_node){.low = {8, 8, 8}, .high = {-8, -8, -8}})

enum { PV_BSP_BACK, PV_BSP_FRONT };

// A convex part of a facet, wound as it is.
typedef struct {
    uint32_t facet;
    uint32_t first, count; // in `corners`
} pv_fragment;

typedef struct {
    pv_plane plane;  // a facet's, or one across an axis
    pv_box_node box; // holds its fragments and its subtrees
    uint32_t children[2], parent;
    uint32_t first, count; // its fragments, lowest facet first
} pv_bsp_node;

// The root is node 0, unless there are none.
typedef struct {
    PV_ARRAY(pv_bsp_node) nodes;
    PV_ARRAY(pv_fragment) fragments;
    PV_ARRAY(pv_vec3) corners;
    uint32_t depth;
} pv_bsp_tree;

// The public object.
struct pv_bsp {
    pv_facets facets;
    pv_bsp_tree tree;
};

typedef struct {
    const pv_facets *facets;
    bool (*includes)(const void *context, uint32_t facet); // NULL for all
    // Optional: the place in `list` of the fragment whose plane is to divide it.
    size_t (*choose)(const void *context, const pv_fragment *list, size_t count);
    const void *context;
    size_t max_fragments; // 0 for the default
    pv_meter *meter;
    double done; // where the meter is to end
} pv_bsp_recipe;

// Free the tree whether or not it succeeds.
pv_status pv_bsp_build(pv_bsp_tree *tree, const pv_bsp_recipe *recipe, pv_error *error);
void pv_bsp_tree_free(pv_bsp_tree *tree);

// pv_bsp_create, with a say in how closely facets follow curved surfaces.
pv_bsp *pv_bsp_make(const pv_scene *scene, pv_fineness fineness, pv_bsp_options options, pv_error *error);

// The scene's own tree, built on first use with the default options. NULL on failure.
const pv_bsp *pv_bsp_of(const pv_scene *scene, pv_error *error);

// ---- Walking

// A walk needs no stack: it climbs back through the parents.
typedef struct {
    const pv_bsp_tree *tree;
    pv_vec3 eye;       // or the direction towards it
    double eye_weight; // 1 for a point and 0 for a direction
    bool front_to_back;
    uint32_t node; // the one returned last; PV_BSP_NONE at the start
} pv_bsp_walk;

static inline pv_bsp_walk pv_bsp_walk_from(const pv_bsp_tree *tree, pv_vec3 eye, bool parallel, bool front_to_back)
{
    return (pv_bsp_walk){tree, eye, parallel ? 0 : 1, front_to_back, PV_BSP_NONE};
}

// An eye in the plane sees each side in its own half of the view, so either answer is right.
static inline int pv_bsp_first_side(const pv_bsp_walk *walk, const pv_bsp_node *node)
{
    bool eye_in_front = pv_dot(node->plane.normal, walk->eye) > node->plane.offset * walk->eye_weight;
    return eye_in_front == walk->front_to_back ? PV_BSP_FRONT : PV_BSP_BACK;
}

// The next node in order, or NULL at the end. Subtrees that are not `wanted` are passed by; NULL wants them all.
static inline const pv_bsp_node *pv_bsp_next(pv_bsp_walk *walk, bool (*wanted)(const void *context, uint32_t node),
                                             const void *context)
{
    const pv_bsp_node *nodes = walk->tree->nodes.items;
    uint32_t from = walk->node;
    uint32_t next = walk->tree->nodes.count ? 0 : PV_BSP_NONE;
    if (from != PV_BSP_NONE) {
        next = nodes[from].children[!pv_bsp_first_side(walk, &nodes[from])];
    }
    walk->node = PV_BSP_NONE;
    while (next != PV_BSP_NONE && (!wanted || wanted(context, next))) {
        walk->node = next;
        next = nodes[next].children[pv_bsp_first_side(walk, &nodes[next])];
    }
    while (walk->node == PV_BSP_NONE && from != PV_BSP_NONE) {
        uint32_t parent = nodes[from].parent;
        if (parent != PV_BSP_NONE && nodes[parent].children[pv_bsp_first_side(walk, &nodes[parent])] == from) {
            walk->node = parent;
        }
        from = parent;
    }
    return walk->node == PV_BSP_NONE ? NULL : &nodes[walk->node];
}

// A node's fragments in the walk's order, in which the lowest facet counts as the nearest.
static inline const pv_fragment *pv_bsp_fragment(const pv_bsp_walk *walk, const pv_bsp_node *node, uint32_t place)
{
    return &walk->tree->fragments.items[node->first + (walk->front_to_back ? place : node->count - 1 - place)];
}
