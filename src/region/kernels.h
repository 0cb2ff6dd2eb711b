// The methods, each over one block of points. There is a build of each for every instruction set.

#pragma once

#include "region/index.h"

// A block holds at most PV_BLOCK_POINTS. Its arrays reach to the next multiple of PV_POINT_PADDING.
enum { PV_BLOCK_POINTS = 1024, PV_POINT_PADDING = 16 };

typedef struct {
    const pv_shapes *shapes;
    const pv_vec2 *points;
    size_t count;
    pv_answer *answers;
} pv_point_block;

typedef struct {
    void (*edge_planes)(const pv_point_block *block);
    void (*crossings)(const pv_point_block *block); // a winding number is then only odd or even
    void (*winding)(const pv_point_block *block);
} pv_direct_kernels;

typedef struct {
    void (*look_up)(const pv_shape_index *index, const pv_point_block *block);
} pv_grid_kernels;

PV_ISA_DECLARE(pv_direct_kernels, pv_direct);
PV_ISA_DECLARE(pv_grid_kernels, pv_grid);

// Rings into polygons, for several points at once: a bit for each.
typedef struct {
    uint32_t in_hole; // by the rule for borders
    uint32_t touched; // on the edge of some ring
    uint32_t clear;   // outside the outer ring or within a hole, and not on that ring's edge
} pv_polygon_bits;

static inline void pv_add_ring_bits(pv_polygon_bits *polygon, bool is_hole, uint32_t covered, uint32_t on_edge)
{
    polygon->in_hole |= is_hole ? covered : 0;
    polygon->touched |= on_edge;
    polygon->clear |= (is_hole ? covered : ~covered) & ~on_edge;
}

static inline pv_answer pv_polygon_answer(pv_polygon_bits polygon, uint32_t point, int32_t outer_winding)
{
    return (polygon.in_hole >> point & 1 ? 0 : 2 * outer_winding) +
           (int32_t)((polygon.touched & ~polygon.clear) >> point & 1);
}
