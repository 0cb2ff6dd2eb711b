// One ray, through the same steps as a batch, with all its state on the stack.

#define PV_BLOCK_RAYS PV_LANES

#include "bvh/lone_walks.h"
#include "query/store.h"

PV_INLINE void walk_tree(const pv_walk *walk, pv_walker *walker)
{
    do {
        pv_start_at_root(walk, walker);
        for (pv_ref ref = PV_REF_NODE; ref != PV_REF_END; ref = pv_pop(walker)) {
            if (pv_ref_kind(ref) == PV_REF_NODE) {
                pv_node_step(walk, walker);
            } else {
                pv_visit_leaf(walk, walker);
            }
        }
    } while (walk->kind == PV_QUERY_FIRST && PV_RARELY(walker->walk_again));
}

// Kept apart, so that the usual walk is free of these cases.
static __attribute__((noinline)) void walk_any_way(const pv_query *query, pv_rays *block, pv_ray_scales *scales,
                                                   pv_walker *walker)
{
    pv_walk walk = pv_walk_begin(query, query->kind, block, scales);
    if (query->tree->lists[0]) {
        pv_walk_list(&walk, walker);
    } else {
        walk_tree(&walk, walker);
    }
}

// Leaves the answer in the block's first row.
PV_INLINE bool trace(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, pv_query_kind kind,
                     pv_rays *block, pv_t_map *map)
{
    const pv_tree *tree = pv_tree_of(scene, options->accel, options->threads);
    if (!tree) {
        return false;
    }
    pv_ray_lanes lanes = {vd3_set(ray->origin), vd3_set(ray->direction), vd_set(ray->tmin), vd_set(ray->tmax)};
    *map = (pv_t_map){.stretch = vd_set(1 / scene->scale)};
    if (PV_RARELY(!vd_bits(pv_localize_rays(&lanes, scene->center, scene->scale)))) {
        *map = pv_tame_rays(&lanes, scene->scale);
    }
    pv_store_ray_lanes(block, 0, &lanes);
    pv_store_ray_lanes(block, PV_HALF, &lanes);
    block->count = 1;
    if (ray->ignores) {
        pv_set_ignored_face(block, 0, scene, ray->ignore);
    }
    pv_query query = {.tree = tree, .kind = kind, .ignores = ray->ignores, .cull = options->cull_back};
    pv_ray_scales scales;
    pv_walk walk = pv_walk_begin(&query, kind, block, &scales);
    // The tree's depth is bounded, and so is this: a few kilobytes.
    _Alignas(pv_walker) char memory[sizeof(pv_walker) + 2 * walk.stack_capacity * sizeof(pv_ref)];
    pv_walker *walker = (pv_walker *)memory;
    if (pv_prepare_rays(&walk, 0, true, &walker->filter)) {
        pv_walker_init(&walk, walker);
        walker->ray = 0;
        if (PV_RARELY(tree->lists[0] || walk.picky)) {
            pv_query copy = query;
            walk_any_way(&copy, block, &scales, walker);
        } else {
            walk_tree(&walk, walker);
        }
    }
    return true;
}

static pv_status intersect(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, unsigned fields,
                           pv_hit *hit)
{
    pv_rays block;
    pv_t_map map;
    if (!trace(scene, ray, options, PV_QUERY_FIRST, &block, &map)) {
        return PV_ERROR_MEMORY;
    }
    bool found = block.primitive[0] != PV_NO_HIT;
    hit->t = found ? (block.t[0] + map.shift[0]) * map.stretch[0] : INFINITY;
    hit->face = found ? pv_face_of(scene, block.primitive[0]) : -1;
    if (fields) {
        pv_hits out = {.point = fields & PV_HIT_POINT ? hit->point : NULL,
                       .normal = fields & PV_HIT_NORMAL ? hit->normal : NULL,
                       .barycentric = fields & PV_HIT_BARYCENTRIC ? hit->barycentric : NULL};
        pv_write_hit_geometry(scene, &out, &(pv_ray_group){.offsets = &(uint32_t){0}, .lanes = 1}, &block, 0, found);
    }
    return PV_OK;
}

static pv_status occluded(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, bool *blocked)
{
    pv_rays block;
    pv_t_map map;
    if (!trace(scene, ray, options, PV_QUERY_ANY, &block, &map)) {
        return PV_ERROR_MEMORY;
    }
    *blocked = block.primitive[0] != PV_NO_HIT;
    return PV_OK;
}

const pv_one_ray_kernels PV_ISA_NAME(pv_one_ray) = {intersect, occluded};
