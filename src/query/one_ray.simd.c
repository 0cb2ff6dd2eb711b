// One ray, through the same steps as a batch, with all its state on the stack.

#define PV_BLOCK_RAYS PV_LANES

#include "bvh/launch.h"
#include "bvh/lone_walks.h"
#include "query/store.h"

// Kept apart, so that the usual walk is free of these cases.
static __attribute__((noinline)) void walk_any_way(const pv_tree *tree, const pv_ray *ray, bool cull,
                                                   pv_query_kind kind, pv_rays *block, pv_ray_scales *scales,
                                                   pv_walker *walker)
{
    pv_set_ignored_face(block, 0, tree->scene, ray->ignores ? ray->ignore : -1);
    pv_query query = {.tree = tree, .kind = kind, .ignores = ray->ignores, .cull = cull};
    pv_walk walk = pv_walk_begin(&query, kind, block, scales);
    walk.alone = true;
    if (tree->lists[0]) {
        pv_walk_list(&walk, walker);
    } else {
        pv_walk_tree(&walk, walker);
    }
}

// The caller's t is (local t + shift) * stretch.
typedef struct {
    double shift, stretch;
} t_map;

static __attribute__((noinline)) t_map tame_ray(const pv_scene *scene, pv_rays *block)
{
    pv_ray_lanes lanes = {vd3_set(pv_ray_origin(block, 0).at), vd3_set(pv_ray_direction(block, 0).at),
                          vd_set(block->tmin[0]), vd_set(block->tmax[0])};
    pv_t_map map = pv_tame_rays(&lanes, scene->scale);
    pv_store_ray_lanes(block, 0, &lanes);
    return (t_map){map.shift[0], map.stretch[0]};
}

// Leaves the answer in the block's first row.
PV_INLINE bool trace(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, pv_query_kind kind,
                     pv_rays *block, t_map *map)
{
    const pv_tree *tree = pv_tree_of(scene, options->accel, options->threads);
    if (!tree) {
        return false;
    }
    pv_vec3 origin = pv_to_local(scene, pv_vec3_from(ray->origin));
    pv_vec3 direction = pv_vec3_from(ray->direction);
    for (int axis = 0; axis < 3; axis++) {
        block->origin[axis][0] = origin.at[axis];
        block->direction[axis][0] = direction.at[axis];
    }
    block->tmin[0] = ray->tmin * scene->scale;
    block->tmax[0] = ray->tmax * scene->scale;
    *map = (t_map){.stretch = 1 / scene->scale};
    double speed = pv_sum_norm(direction);
    if (PV_RARELY(
            !(speed > PV_SLOWEST_RAY && speed < 1 / PV_SLOWEST_RAY && pv_sum_norm(origin) <= PV_FARTHEST_ORIGIN))) {
        *map = tame_ray(scene, block);
        origin = pv_ray_origin(block, 0);
        direction = pv_ray_direction(block, 0);
    }
    const pv_query query = {.tree = tree, .kind = kind};
    pv_ray_scales scales;
    pv_walk walk = pv_walk_begin(&query, kind, block, &scales);
    walk.alone = true;
    // The tree's depth is bounded, and so is this: a few kilobytes.
    _Alignas(pv_walker) char memory[sizeof(pv_walker) + 2 * walk.stack_capacity * sizeof(pv_ref)];
    pv_walker *walker = (pv_walker *)memory;
    if (pv_prepare_ray(&walk, 0, origin, direction, &walker->filter) && block->tmin[0] <= block->tmax[0]) {
        pv_walker_init(&walk, walker);
        walker->ray = 0;
        if (PV_RARELY(tree->lists[0] || ray->ignores || options->cull_back)) {
            walk_any_way(tree, ray, options->cull_back, kind, block, &scales, walker);
        } else {
            pv_walk_tree(&walk, walker);
        }
    }
    return true;
}

static pv_status intersect(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, unsigned fields,
                           pv_hit *hit)
{
    pv_rays block;
    t_map map;
    if (!trace(scene, ray, options, PV_QUERY_FIRST, &block, &map)) {
        return PV_ERROR_MEMORY;
    }
    bool found = block.primitive[0] != PV_NO_HIT;
    hit->t = found ? (block.t[0] + map.shift) * map.stretch : INFINITY;
    hit->face = found ? pv_face_of(scene, block.primitive[0]) : -1;
    if (fields) {
        pv_ray_lanes lanes = {vd3_set(pv_ray_origin(&block, 0).at), vd3_set(pv_ray_direction(&block, 0).at), {0}, {0}};
        vdouble t = vd_set(block.t[0]);
        for (size_t row = 0; row < PV_LANES; row += PV_HALF) {
            pv_store_ray_lanes(&block, row, &lanes);
            vd_store(block.t + row, t);
        }
        vi_store(block.primitive, vi_set((int32_t)block.primitive[0]));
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
    t_map map;
    if (!trace(scene, ray, options, PV_QUERY_ANY, &block, &map)) {
        return PV_ERROR_MEMORY;
    }
    *blocked = block.primitive[0] != PV_NO_HIT;
    return PV_OK;
}

const pv_one_ray_kernels PV_ISA_NAME(pv_one_ray) = {intersect, occluded};
