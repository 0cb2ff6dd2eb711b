// The rings of one polygon, or of many regions, as every method reads them.
//
// Rings lie in order of region and polygon, each outer ring before its holes. Each ends with its first corner again,
// so edge i runs from corner i to corner i + 1. No edge has zero length, but for that of a ring of one corner.

#pragma once

#include "base/isa.h"
#include "base/memory.h"
#include "geom/predicates.h"

#include <stdatomic.h>

#define PV_MAX_COORDINATE 1e90
enum { PV_MAX_SHAPE_CORNERS = 1 << 27, PV_MAX_REGIONS = 1 << 29, PV_INDEX_SIZES = 5, PV_RUN_EDGES = 16 };

typedef struct {
    pv_vec2 low, high;
} pv_box2;

typedef struct {
    uint32_t first, edge_count;
    int32_t region;
    bool is_hole;
    pv_box2 box;
} pv_shape_ring;

// Its distance from a point, measured from the low corner of the shapes' box, is positive inside.
typedef struct {
    double x, y, offset;
} pv_wall2;

typedef struct pv_shape_index pv_shape_index;

typedef struct {
    PV_ARRAY(pv_vec2) corners;
    PV_ARRAY(pv_shape_ring) rings;
    bool lacks_outer_ring; // while building: the holes that follow are in nothing
    pv_box2 box;
    pv_box2 *run_boxes; // round each PV_RUN_EDGES edges in turn, so that far ones can be passed over together
    bool are_regions;
    int32_t fill_mask; // a ring covers the points whose winding number has one of these bits
    pv_polygon_method method;
    pv_isa_id isa;

    pv_wall2 *walls;    // one for each edge, if they are to be used
    double wall_margin; // bound on the rounding error of a wall's distance
    int32_t turn;       // of the convex ring: 1 or -1

    // All that a query changes. An index is built once the points so far would have paid for it.
    atomic_size_t points_so_far, bucket_cost;
    _Atomic(pv_shape_index *) indexes[PV_INDEX_SIZES];
} pv_shapes;

// What is found for one point: twice the region, or twice the polygon's winding number plus 1 on its boundary.
typedef int32_t pv_answer;

static inline pv_answer pv_answer_outside(const pv_shapes *shapes)
{
    return shapes->are_regions ? -2 : 0;
}

// Zeroed shapes are empty. Write up to `count` corners to the room that this gives, and then end the ring.
pv_vec2 *pv_shapes_begin_ring(pv_shapes *shapes, size_t count, pv_error *error);
void pv_shapes_end_ring(pv_shapes *shapes, size_t count, int32_t region, bool is_hole);

static inline bool pv_is_coordinate(double value)
{
    return fabs(value) <= PV_MAX_COORDINATE;
}

pv_status pv_shapes_finish(pv_shapes *shapes, const pv_polygon_options *options, pv_error *error);
void pv_shapes_free(pv_shapes *shapes);
