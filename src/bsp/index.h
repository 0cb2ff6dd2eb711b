// The BSP tree as a guide for rays. Each primitive is at home at the node of its first fragment, and only there, so a
// ray meets it once. A node's box is widened to hold the whole of every primitive at home below it, so no ray misses
// one. The tree only picks candidates, front to back: the tests, and so the answers, are those of every other search.

#pragma once

#include "bsp/bsp.h"

// A group is a run of `primitives` that are tested together.
typedef struct {
    const pv_bsp_tree *tree;
    uint32_t *primitives;   // all of them, in the order of their homes
    uint32_t *homes;        // beside them
    uint32_t *first_groups; // for each node, and one past the last
    pv_box_node *boxes;     // for each node
    PV_ARRAY(pv_box_node) groups;
} pv_bsp_index;

// Zero the index first, and free it either way. False when the scene has no tree, or without memory, as is the next.
bool pv_bsp_index_begin(pv_bsp_index *index, const pv_scene *scene);
// Groups come in order, and together hold every primitive.
bool pv_bsp_index_add_group(pv_bsp_index *index, const pv_scene *scene, uint32_t first, uint32_t count);
void pv_bsp_index_finish(pv_bsp_index *index);
void pv_bsp_index_free(pv_bsp_index *index);

// On each axis, the ray reaches x at depth x * inverse + depth_at_zero. It runs from a depth of 0, within 4 of the
// origin, to *far, which may shrink during a walk.
typedef struct {
    const pv_bsp_index *index;
    const float *depth_at_zero, *inverse, *far;
} pv_bsp_ray;

static inline bool pv_bsp_ray_meets(const pv_bsp_ray *ray, const pv_box_node *box)
{
    float enter = 0;
    float leave = *ray->far;
    for (int axis = 0; axis < 3; axis++) {
        bool backwards = ray->inverse[axis] < 0;
        float near = (backwards ? box->high : box->low)[axis] * ray->inverse[axis] + ray->depth_at_zero[axis];
        float far = (backwards ? box->low : box->high)[axis] * ray->inverse[axis] + ray->depth_at_zero[axis];
        enter = near > enter ? near : enter;
        leave = far < leave ? far : leave;
    }
    return enter <= leave;
}

static inline bool pv_bsp_ray_wants(const void *context, uint32_t node)
{
    const pv_bsp_ray *ray = context;
    return pv_bsp_ray_meets(ray, &ray->index->boxes[node]);
}

static inline pv_bsp_walk pv_bsp_walk_along(const pv_bsp_ray *ray)
{
    pv_vec3 back = pv_vec3_make(-1 / ray->inverse[0], -1 / ray->inverse[1], -1 / ray->inverse[2]);
    return pv_bsp_walk_from(ray->index->tree, back, true, true);
}
