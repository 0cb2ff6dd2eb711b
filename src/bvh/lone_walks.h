// Searches that take one ray at a time. Nothing else is there to overlap with a step, so these branch wherever the
// stream does not: a guess that proves right lets the next step start early.

#pragma once

#include "bvh/steps.h"

PV_INLINE bool pv_is_blocked(const pv_walk *walk, const pv_walker *walker)
{
    return walk->kind == PV_QUERY_ANY && walk->rays->primitive[walker->ray] != PV_NO_HIT;
}

// Each visit returns whether the ray is blocked.

PV_INLINE bool pv_visit_triangles(const pv_walk *walk, pv_walker *walker)
{
    const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
    if (walk->kind == PV_QUERY_FIRST) {
        pv_prefetch(walk->slots + leaf->first_slot + PV_LANES / 4);
    }
    pv_met_triangles met = pv_meet_triangles(walk, leaf, &walker->filter);
    if (!(v_bits(met.crossed) & met.triangles)) {
        return false;
    }
    uint32_t possible = met.triangles & v_bits(met.crossed & v_at_most(-met.doubt, met.room));
    if (!possible) {
        return false;
    }
    uint32_t hits = v_bits(met.surely_crossed & v_less(met.doubt, met.room));
    if (pv_any_hit_blocks(walk) && (hits & (walk->query->tints ? leaf->opaque : PV_ALL_LANES))) {
        pv_block_ray(walk, walker, true);
        return true;
    }
    walker->certain = (pv_lane_bits)v_bits(met.surely_crossed);
    for (walker->candidates = (pv_lane_bits)possible; walker->candidates;) {
        pv_fetch_candidate(walk, walker);
        pv_candidate_step(walk, walker);
    }
    if (walk->kind == PV_QUERY_FIRST) {
        pv_prune(walk, walker);
    }
    return pv_is_blocked(walk, walker);
}

PV_INLINE bool pv_visit_leaf(const pv_walk *walk, pv_walker *walker)
{
    if (pv_ref_kind(walker->ref) == PV_REF_TRIANGLES) {
        return pv_visit_triangles(walk, walker);
    }
    if (pv_ref_kind(walker->ref) == PV_REF_POLYGON) {
        if (pv_polygon_step(walk, walker)) {
            pv_polygon_hit_step(walk, walker);
        }
    } else if (pv_quadric_step(walk, walker)) {
        pv_quadric_hit_step(walk, walker);
    }
    return pv_is_blocked(walk, walker);
}

// Passes over what lies beyond the nearest hit.
PV_INLINE pv_ref pv_pop_near(const pv_walk *walk, pv_walker *walker)
{
    size_t top = walker->stacked - 1;
    float far = walker->filter.far * (1 + 0x1p-19F); // with room for the rounding that pv_boxes_met allows
    while (walk->kind == PV_QUERY_FIRST && pv_stack_depths(walk, walker)[top] > far) {
        top--;
    }
    walker->stacked = (uint32_t)top;
    return walker->stack[top];
}

// Returns where to go next. One child, the usual case, is reached without the stack.
PV_INLINE pv_ref pv_visit_node(const pv_walk *walk, pv_walker *walker, pv_ref ref)
{
    const pv_node *node = pv_block(walk->blocks, ref);
    pv_met_boxes boxes = pv_meet_boxes(node, &walker->filter);
    uint32_t lanes = v_sign_bits(boxes.met);
    if (lanes == 0) {
        return pv_pop_near(walk, walker);
    }
    if ((lanes & (lanes - 1)) == 0) {
        return node->children[__builtin_ctz(lanes)];
    }
    pv_push_children(walk, walker, node, boxes);
    if (walk->kind != PV_QUERY_FIRST) {
        walker->stacked--;
        return node->children[31 - __builtin_clz(lanes)];
    }
    pv_prefetch_block(pv_block(walk->blocks, walker->stack[walker->stacked - 2]));
    return pv_pop(walker);
}

PV_INLINE void pv_walk_tree(const pv_walk *walk, pv_walker *walker)
{
    do {
        pv_start_at_root(walk, walker);
        for (pv_ref ref = PV_REF_NODE; ref != PV_REF_END;) {
            if (pv_ref_kind(ref) == PV_REF_NODE) {
                ref = pv_visit_node(walk, walker, ref);
                continue;
            }
            walker->ref = ref;
            if (pv_visit_leaf(walk, walker)) {
                return;
            }
            ref = pv_pop_near(walk, walker);
        }
    } while (walk->kind == PV_QUERY_FIRST && PV_RARELY(walker->walk_again));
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
