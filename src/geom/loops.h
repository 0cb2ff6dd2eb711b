// The outline of a union of polygons that do not overlap, on a grid of integers.
//
// Edges that run both ways along one line cancel, wholly or in part. Whatever rounding has done, every point still
// has as many edges leaving as arriving, so what remains always joins into closed loops.

#pragma once

#include "base/sort.h"

// Coordinates lie from 0 to 2^30.
typedef struct {
    int32_t x, y;
} pv_grid_point;

typedef struct {
    pv_grid_point from, to;
} pv_grid_edge;

// Starts zeroed, and keeps its memory from one outline to the next.
typedef struct {
    PV_ARRAY(pv_grid_point) points; // the result
    PV_ARRAY(size_t) ends;          // of each loop in `points`

    PV_ARRAY(pv_grid_edge) edges;
    pv_keyed_list lines, stops, links;
} pv_loops;

static inline bool pv_grid_equal(pv_grid_point a, pv_grid_point b)
{
    return a.x == b.x && a.y == b.y;
}

static inline uint64_t pv_grid_key(pv_grid_point point)
{
    return (uint64_t)point.x << 32 | (uint64_t)point.y;
}

// Edges with the same `line` must lie on one line. False without memory.
static inline bool pv_loops_add(pv_loops *loops, pv_grid_point from, pv_grid_point to, uint64_t line)
{
    return pv_grid_equal(from, to) || (PV_PUSH(loops->lines, (pv_keyed){line, loops->edges.count}) &&
                                       PV_PUSH(loops->edges, (pv_grid_edge){from, to}));
}

// Replaces the result with the loops of the edges added since the last call. Corners within `tolerance` of the line
// between their neighbours are left out, and so are loops with no others. False without memory.
bool pv_loops_join(pv_loops *loops, double tolerance);

void pv_loops_release(pv_loops *loops);
