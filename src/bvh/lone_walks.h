// Searches that take one ray at a time.

#pragma once

#include "bvh/steps.h"

// Takes the walker through the leaf that it stands at.
PV_INLINE void pv_visit_leaf(const pv_walk *walk, pv_walker *walker)
{
    pv_ref ref = walker->ref;
    if (pv_ref_kind(ref) == PV_REF_TRIANGLES) {
        pv_triangle_step(walk, walker);
        pv_block_if_certain(walk, walker);
        while (walker->candidates) {
            pv_fetch_candidate(walk, walker);
            pv_candidate_step(walk, walker);
            if (walk->kind == PV_QUERY_FIRST) {
                pv_prune(walk, walker);
            }
        }
    } else if (pv_ref_kind(ref) == PV_REF_POLYGON) {
        if (pv_polygon_step(walk, walker)) {
            pv_polygon_hit_step(walk, walker);
        }
    } else if (pv_quadric_step(walk, walker)) {
        pv_quadric_hit_step(walk, walker);
    }
}

PV_INLINE bool pv_is_blocked(const pv_walk *walk, const pv_walker *walker)
{
    return walk->kind == PV_QUERY_ANY && walk->rays->primitive[walker->ray] != PV_NO_HIT;
}

PV_INLINE void pv_walk_bsp(const pv_walk *walk, pv_walker *walker)
{
    const pv_tree *tree = walk->query->tree;
    const pv_bsp_ray ray = {&tree->bsp, walker->filter.depth_at_zero, walker->filter.inverse, &walker->filter.far};
    do {
        pv_start_at_root(walk, walker);
        pv_bsp_walk order = pv_bsp_walk_along(&ray);
        while (!pv_is_blocked(walk, walker) && pv_bsp_next(&order, pv_bsp_ray_wants, &ray)) {
            const uint32_t *leaves = tree->bsp.first_groups + order.node;
            for (uint32_t leaf = leaves[0]; leaf < leaves[1] && !pv_is_blocked(walk, walker); leaf++) {
                if (pv_bsp_ray_meets(&ray, &tree->bsp.groups.items[leaf])) {
                    walker->ref = tree->lists[0][leaf].ref;
                    pv_visit_leaf(walk, walker);
                }
            }
        }
    } while (walk->kind == PV_QUERY_FIRST && walker->walk_again);
}

// The plain search tests every leaf. The presorted one goes on past its first hit while the next leaf starts before
// that hit in z, since overlapping polygons may still be nearer.
PV_INLINE void pv_walk_list(const pv_walk *walk, pv_walker *walker)
{
    const pv_tree *tree = walk->query->tree;
    if (tree->bsp.tree && tree->bsp.tree->nodes.count > 0) {
        pv_walk_bsp(walk, walker);
        return;
    }
    const pv_float_ray *ray = &walker->filter;
    bool down = ray->inverse[2] < 0;
    float start = -ray->depth_at_zero[2] / fabsf(ray->inverse[2]) + 0x1p-18F;
    do {
        pv_start_at_root(walk, walker);
        for (const pv_list_entry *entry = tree->lists[down]; entry < tree->lists[down] + tree->list_length; entry++) {
            if (pv_is_blocked(walk, walker) || entry->nearest > start + ray->far / fabsf(ray->inverse[2])) {
                break;
            }
            walker->ref = entry->ref;
            pv_visit_leaf(walk, walker);
        }
    } while (walk->kind == PV_QUERY_FIRST && walker->walk_again);
}
