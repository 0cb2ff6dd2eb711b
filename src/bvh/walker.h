// One ray on its way through the tree.
//
// The float filters measure depth: distance along the direction's dominant axis, from where the ray starts or
// reaches the scene. u is the unit roundoff, 2^-24.

#pragma once

#include "bvh/quadric.h"
#include "bvh/rays.h"

typedef struct {
    _Alignas(64) float depth_at_zero[3]; // where the ray has a coordinate of 0
    float origin_error;
    float inverse[3]; // depth per unit on each axis
    float far;
    float leaf_offset[3]; // minus the origin, on the axes below; the last is times `depth_sign`
    float depth_sign;
    float shear[2];
    uint8_t near_sides[3]; // offsets into a node's sides
    uint8_t octant;
    uint8_t axes[4]; // byte offsets into a triangle leaf; the third is the dominant axis
} pv_float_ray;

// What turns a ray's t into depth, and settles its ties. Indexed like the block.
typedef struct {
    _Alignas(64) double start[PV_BLOCK_RAYS]; // t at depth 0
    double rate[PV_BLOCK_RAYS];               // depth for each unit of t
    double tie[PV_BLOCK_RAYS];                // hits within this of the nearest are a tie, which the lowest id wins
    double nearest[PV_BLOCK_RAYS];
} pv_ray_scales;

typedef struct {
    pv_float_ray filter;
    pv_ref ref; // where it stands
    uint32_t ray, stacked;
    pv_lane_bits candidates;        // the triangles, or the roots of quadrics, that are still to be judged
    pv_lane_bits certain, in_range; // those that the ray's line surely crosses; those surely within its range if so
    uint32_t primitive;             // of the first candidate
    bool walk_again;                // a tie's winner fell out of it, and the next in line is not known
    double polygon_t;
    float polygon_point[3]; // u, v, margin
    pv_quadric_roots roots;
    _Alignas(64) pv_ref stack[]; // then, `stack_capacity` on, each entry's depth as a float
} pv_walker;

// What all the rays of a block share. `kind` is a constant wherever this is inlined.
typedef struct {
    pv_query_kind kind;
    const pv_query *query;
    const pv_scene *scene;
    const char *blocks;
    const uint32_t *slots;
    const pv_plane *planes;
    pv_rays *rays;
    pv_ray_scales *scales;
    size_t stack_capacity;
    bool picky; // some hits do not count
    bool alone; // it is one of lone_walks.h
} pv_walk;

PV_INLINE size_t pv_stack_capacity(const pv_tree *tree)
{
    return (tree->stack_size + PV_LANES + 15) / 16 * (size_t)16;
}

PV_INLINE pv_walk pv_walk_begin(const pv_query *query, pv_query_kind kind, pv_rays *rays, pv_ray_scales *scales)
{
    const pv_tree *tree = query->tree;
    return (pv_walk){kind,
                     query,
                     tree->scene,
                     tree->blocks,
                     tree->slots,
                     tree->scene->planes,
                     rays,
                     scales,
                     pv_stack_capacity(tree),
                     pv_query_is_picky(query),
                     false};
}

PV_INLINE float *pv_stack_depths(const pv_walk *walk, pv_walker *walker)
{
    return (float *)walker->stack + walk->stack_capacity;
}

// In the sign, whether a ray meets boxes that it enters and leaves at these depths. The rounding of a side's depth is
// at most 6u of that depth, which the factor allows for, plus a part that grows with the side's coordinate, which its
// padding does.
PV_INLINE vint pv_boxes_met(vfloat enter, vfloat leave)
{
    return (vint)v_fma(leave, v_set(-1 - 0x1p-20F), enter);
}

PV_INLINE void pv_start_at_root(const pv_walk *walk, pv_walker *walker)
{
    walker->ref = PV_REF_NODE;
    walker->stacked = 1;
    if (walk->kind == PV_QUERY_FIRST) {
        walker->walk_again = false;
    }
}

// Once for each walker: the bottom of its stack ends a walk, and no hit is near enough to remove it.
PV_INLINE void pv_walker_init(const pv_walk *walk, pv_walker *walker)
{
    walker->stack[0] = PV_REF_END;
    walker->walk_again = false;
    pv_stack_depths(walk, walker)[0] = -INFINITY;
}

PV_INLINE pv_ref pv_pop(pv_walker *walker)
{
    return walker->ref = walker->stack[--walker->stacked];
}
