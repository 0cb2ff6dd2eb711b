// The bounding volume hierarchy, as wide as the vector. It is one array of blocks: nodes, and leaves of three kinds.
//
// Everything here that is in float is a filter. It may pass too much but never too little, and what it cannot
// decide goes to the exact rule (exact.h). So no answer depends on the tree's shape or on the instruction set.

#pragma once

#include "base/simd.h"
#include "bsp/index.h"
#include "scene/scene.h"

// Each instruction set has its own copy of these.
#define pv_tree_make PV_ISA_NAME(pv_tree_make)

// A reference is a block's byte offset / PV_REF_UNIT, plus its kind. The root is a node at offset 0.
typedef uint32_t pv_ref;

enum {
    PV_REF_POLYGON,
    PV_REF_QUADRICS,
    PV_REF_TRIANGLES,
    PV_REF_CANDIDATES, // only on a stack: triangles that the float filter has been through. It is PV_REF_TRIANGLES | 1
    PV_REF_NODE,
    PV_REF_END, // at the bottom of every stack
    PV_REF_KINDS
};

enum {
    PV_BLOCK_ALIGN = sizeof(vfloat),
    PV_REF_UNIT = PV_BLOCK_ALIGN / 8,
    PV_REF_KIND = 7,
    PV_FEW_FACES = 24,
};

// Children are stored with the likeliest occluder last, which is the order that any-hit rays push them in. Rays that
// want the nearest hit push them farthest first: the lowest four bits of the first four rows of sides list them so
// for the octants with z positive, and the opposite octants read those lists backwards.
typedef struct {
    _Alignas(PV_BLOCK_ALIGN) float sides[3][2][PV_LANES]; // axis, low or high, child
    pv_ref children[PV_LANES];
} pv_node;

// With u = 2^-24, a vertex in ray space is off by at most 8u (|origin| + |vertex|), the rounding of both included.
#define PV_VERTEX_ERROR (8 * 0x1p-24F)

// A small mesh: its vertices go into ray space once, and are then permuted into corners.
typedef struct {
    _Alignas(PV_BLOCK_ALIGN) float vertices[3][PV_LANES];
    int16_t corners[PV_LANES]; // three vertex numbers of four bits
    uint32_t first_slot;       // triangle i is primitive slots[first_slot + i]
    float vertex_error; // PV_VERTEX_ERROR times the largest coordinate, and a share for an edge function's products
    float span;         // bounds the summed distances of an edge's ends from a ray through its triangle, in ray space
    pv_lane_bits triangles;
    pv_lane_bits distinct; // without the copies of a lower primitive, which can never be seen first
    pv_lane_bits opaque;
} pv_triangle_leaf;

// Spheres and cones are tested in double outright, so a leaf holds half as many.
typedef struct {
    _Alignas(PV_BLOCK_ALIGN) uint32_t primitives[PV_HALF];
    uint8_t quadrics; // a bit for each, as are the next three
    uint8_t opaque;
    uint8_t inside_out;
    uint8_t cones;
    float reach;
    vdouble3 base;
    vdouble radius;
    vdouble3 axis;
    vdouble slope, length;
    float bounds[3][2][PV_HALF]; // axis, low or high
} pv_quadric_leaf;

// One whole polygon, seen along the dominant axis of its normal, where a point is (u, v) from `corner`.
// Large ones are cut into strips of v, each listing the edges that come within `strip_overlap` of it.
typedef struct {
    _Alignas(PV_BLOCK_ALIGN) pv_plane plane;
    double corner[2];
    uint32_t primitive;
    float size[2];
    float slack; // bounds how far a corner moves when the ray carries it onto the plane, times |normal . ray|
    float strips_per_unit, strip_overlap;
    uint32_t strip_count;
    uint32_t edge_count; // over all strips
    uint8_t axes[2];
    bool convex, has_holes;
    float table[]; // the edges: see polygon.h
} pv_polygon_leaf;

// A leaf's place in a plain or presorted list.
typedef struct {
    float nearest; // its least z, or for rays that go down its greatest, negated; minus infinity in a plain list
    pv_ref ref;
} pv_list_entry;

typedef struct {
    const pv_scene *scene;
    char *blocks;
    uint32_t *slots;
    size_t bytes;
    uint32_t stack_size; // entries that a walk may need, a vector's overrun included
    float low[3], high[3];
    bool has_polygons, has_quadrics;
    pv_ref few[PV_FEW_FACES]; // each primitive as a polygon, in a scene so small that sweep.h outruns the tree
    uint32_t few_count;       // 0 in any other scene
    pv_list_entry *lists[2];  // in place of nodes: the leaves, for rays that go up and down. NULL in a tree
    size_t list_length;
    pv_bsp_index bsp; // picks from the first list, whose leaves are its groups. Zeroed in any other search
} pv_tree;

const pv_tree *pv_tree_make(const pv_scene *scene, pv_accel accel, int threads);

// The scene's tree or list, built on first use. NULL without memory.
PV_INLINE const pv_tree *pv_tree_of(const pv_scene *scene, pv_accel accel, int threads)
{
    const pv_tree *tree = accel == PV_ACCEL_BVH ? pv_scene_peek(scene, PV_CACHE_BVH) : NULL;
    return PV_RARELY(!tree) ? pv_tree_make(scene, accel, threads) : tree;
}

static inline bool pv_is_glass(const pv_scene *scene, uint32_t primitive)
{
    return pv_transmits(&scene->materials[pv_material_of(scene, primitive)]);
}

PV_INLINE const void *pv_block(const char *blocks, pv_ref ref)
{
    return blocks + (size_t)(ref & ~(pv_ref)PV_REF_KIND) * PV_REF_UNIT;
}

PV_INLINE pv_ref pv_ref_kind(pv_ref ref)
{
    return ref & PV_REF_KIND;
}

PV_INLINE void pv_prefetch_block(const void *block)
{
#pragma GCC unroll 8
    for (size_t offset = 0; offset < sizeof(pv_triangle_leaf); offset += PV_CACHE_LINE) {
        pv_prefetch((const char *)block + offset);
    }
}

// From a point for each of a leaf's vertices, the three of each triangle.
PV_INLINE void pv_leaf_corners(const pv_triangle_leaf *leaf, vfloat3 points, vfloat3 corners[3])
{
    vint numbers = vi_load_shorts(leaf->corners);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        vint index = numbers >> 4 * i;
        corners[i] = (vfloat3){v_permute(points.x, index), v_permute(points.y, index), v_permute(points.z, index)};
    }
}

// Bit k of an octant is set when the direction is negative on axis k. Lane i is the child to push i-th.
PV_INLINE vint pv_node_order(const pv_node *node, uint32_t octant)
{
    static const int32_t POSITIONS[2][16] = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                                             {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}};
    static const uint8_t ROWS[8] = {0, 1, 2, 3, 3, 2, 1, 0};
    vint order = vi_load((const float *)node->sides + (size_t)ROWS[octant] * PV_LANES);
    return vi_permute(order, vi_load(POSITIONS[octant >> 2]));
}
