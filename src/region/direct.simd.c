// The three classic tests, which need no index: edge planes, odd-even crossings and winding numbers.
// Points lie in the lanes, and each edge that is level with one of them is put to all. A lane too near to call goes to
// the exact test.

#include "region/crossing.h"
#include "region/kernels.h"
#include "region/lanes.h"

enum { ALL_POINTS = (1U << PV_HALF) - 1 };

typedef struct {
    vdouble winding; // kept only when `counts_turns`
    uint32_t odd, on_edge;
} ring_tally;

PV_INLINE void tally_edge(ring_tally *tally, pv_vec2 a, pv_vec2 b, vpoints points, uint32_t wanted, bool counts_turns)
{
    vdouble left = (b.x - a.x) * (points.y - a.y);
    vdouble right = (b.y - a.y) * (points.x - a.x);
    vdouble error = PV_SIDE_ERROR * (vd_abs(left) + vd_abs(right)) + PV_SIDE_UNDERFLOW;
    uint32_t to_left = vd_bits(vd_less(error, left - right));
    uint32_t to_right = vd_bits(vd_less(error, right - left));
    uint32_t above_a = vd_bits(vd_at_most(vd_set(a.y), points.y));
    uint32_t above_b = vd_bits(vd_at_most(vd_set(b.y), points.y));
    uint32_t crossed = wanted & ((above_a & ~above_b & to_left) | (~above_a & above_b & to_right));
    PV_FOR_BITS (lane, wanted & ~(to_left | to_right)) {
        pv_edge_crossing exact = pv_cross_edge_exactly(a, b, (pv_vec2){points.x[lane], points.y[lane]});
        crossed |= (uint32_t)(exact.winding != 0) << lane;
        tally->on_edge |= (uint32_t)exact.on_edge << lane;
    }
    tally->odd ^= crossed;
    if (counts_turns) {
        tally->winding += vd_select(vd_mask(crossed), vd_set(a.y < b.y ? 1 : -1), vd_set(0));
    }
}

PV_INLINE ring_tally tally_ring(const pv_shapes *shapes, const pv_shape_ring *ring, vpoints points, uint32_t wanted,
                                bool counts_turns)
{
    ring_tally tally = {0};
    wanted &= points_in_box(points, &ring->box);
    if (!wanted) {
        return tally;
    }
    const pv_vec2 *corners = shapes->corners.items;
    uint32_t end = ring->first + ring->edge_count;
    for (uint32_t first = ring->first, next = 0; first < end; first = next) {
        const pv_box2 *run = &shapes->run_boxes[first / PV_RUN_EDGES];
        next = (first / PV_RUN_EDGES + 1) * PV_RUN_EDGES;
        next = next < end ? next : end;
        uint32_t near = wanted & points_between(points.y, run->low.y, run->high.y) &
                        vd_bits(vd_at_most(points.x, vd_set(run->high.x)));
        for (uint32_t edge = first; near && edge < next; edge++) {
            pv_vec2 a = corners[edge];
            pv_vec2 b = corners[edge + 1];
            uint32_t level = near & points_between(points.y, a.y < b.y ? a.y : b.y, a.y > b.y ? a.y : b.y);
            if (level) {
                tally_edge(&tally, a, b, points, level, counts_turns);
            }
        }
    }
    return tally;
}

PV_INLINE uint32_t covered_points(const pv_shapes *shapes, const ring_tally *tally)
{
    return shapes->fill_mask == 1 ? tally->odd : vd_bits(vd_less(vd_set(0), vd_abs(tally->winding)));
}

// Sets the answers of the `wanted` lanes.
PV_INLINE void walk_rings(const pv_shapes *shapes, vpoints points, uint32_t wanted, bool counts_turns,
                          pv_answer *answers)
{
    PV_FOR_BITS (lane, wanted) {
        answers[lane] = pv_answer_outside(shapes);
    }
    const pv_shape_ring *end = shapes->rings.items + shapes->rings.count;
    for (const pv_shape_ring *ring = shapes->rings.items; wanted && ring < end;) {
        int32_t region = ring->region;
        ring_tally outer = tally_ring(shapes, ring, points, wanted, counts_turns);
        pv_polygon_bits polygon = {0};
        pv_add_ring_bits(&polygon, false, covered_points(shapes, &outer), outer.on_edge);
        for (ring++; ring < end && ring->is_hole; ring++) {
            ring_tally hole = tally_ring(shapes, ring, points, wanted, counts_turns);
            pv_add_ring_bits(&polygon, true, covered_points(shapes, &hole), hole.on_edge);
        }
        uint32_t settled = shapes->are_regions ? covered_points(shapes, &outer) & ~polygon.in_hole : wanted;
        PV_FOR_BITS (lane, settled) {
            int32_t winding = counts_turns ? (int32_t)outer.winding[lane] : (int32_t)(outer.odd >> lane & 1);
            answers[lane] = shapes->are_regions ? 2 * region : pv_polygon_answer(polygon, lane, winding);
        }
        wanted &= ~settled;
    }
}

static void crossings(const pv_point_block *block)
{
    for (size_t i = 0; i < block->count; i += PV_HALF) {
        walk_rings(block->shapes, load_points(block->points + i), ALL_POINTS, false, block->answers + i);
    }
}

__attribute__((noinline)) static void wind(const pv_shapes *shapes, const pv_vec2 *points, uint32_t wanted,
                                           pv_answer *answers)
{
    walk_rings(shapes, load_points(points), wanted, true, answers);
}

static void winding(const pv_point_block *block)
{
    for (size_t i = 0; i < block->count; i += PV_HALF) {
        wind(block->shapes, block->points + i, ALL_POINTS, block->answers + i);
    }
}

// A convex polygon is what lies behind one wall for each edge. Walls are rounded, so they decide only beyond a margin.
static void edge_planes(const pv_point_block *block)
{
    const pv_shapes *shapes = block->shapes;
    const pv_box2 box = shapes->box;
    const pv_wall2 *end = shapes->walls + shapes->rings.items[0].edge_count;
    vdouble margin = vd_set(shapes->wall_margin);
    vdouble inside = vd_set(2 * shapes->turn);
    for (size_t i = 0; i < block->count; i += PV_HALF) {
        vpoints points = load_points(block->points + i);
        vdouble x = points.x - box.low.x;
        vdouble y = points.y - box.low.y;
        vdouble nearest = vd_set(INFINITY);
        for (const pv_wall2 *wall = shapes->walls; wall < end; wall++) {
            nearest = vd_min(nearest, wall->x * x + wall->y * y + wall->offset);
        }
        nearest = vd_select(vd_mask(points_in_box(points, &box)), nearest, vd_set(-INFINITY));
        vint_half answers = __builtin_convertvector(vd_select(vd_less(margin, nearest), inside, vd_set(0)), vint_half);
        memcpy(block->answers + i, &answers, sizeof answers);
        uint32_t undecided = vd_bits(vd_at_most(vd_abs(nearest), margin));
        if (PV_RARELY(undecided)) {
            wind(shapes, block->points + i, undecided, block->answers + i);
        }
    }
}

const pv_direct_kernels PV_ISA_NAME(pv_direct) = {edge_planes, crossings, winding};
