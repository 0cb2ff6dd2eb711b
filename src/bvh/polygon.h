// Ray against polygon: meet the plane, then ask whether the point is inside.
//
// Each edge has a wall, a plane through it that stands along the normal's dominant axis (Klaiber 1987). A convex
// polygon is what lies behind all of its walls. Any other counts the walls that a half-line from the point crosses.
// Walls are rounded and the corners may lie a little off the plane, so they decide only beyond `margin`;
// nearer points are left to the exact rule.
//
// Each test is written lane by lane. One ray puts the edges in the lanes, and a packet puts its rays there.

#pragma once

#include "bvh/tree.h"

#include <stddef.h>

#define pv_polygon_leaf_size PV_ISA_NAME(pv_polygon_leaf_size)
#define pv_polygon_fill PV_ISA_NAME(pv_polygon_fill)

typedef enum { PV_OUTSIDE, PV_INSIDE, PV_UNDECIDED } pv_verdict;

// The table is these columns of `edge_count` words, as far as the polygon needs them, then the first edge of each
// strip and one more, if there are several. Within a strip the edges are in ring order.
typedef enum {
    PV_WALL_U, // distance to the wall = u * WALL_U + v * WALL_V + WALL_OFFSET, positive on the inner side
    PV_WALL_V,
    PV_WALL_OFFSET,
    PV_EDGE_LOW, // the span of v; not for convex polygons
    PV_EDGE_HIGH,
    PV_EDGE_RING, // only with holes
} pv_edge_column;

// `primitive` may be a triangle too.
size_t pv_polygon_leaf_size(const pv_scene *scene, uint32_t primitive);
void pv_polygon_fill(pv_polygon_leaf *leaf, const pv_scene *scene, uint32_t primitive);

PV_INLINE size_t pv_polygon_columns(const pv_polygon_leaf *leaf)
{
    return leaf->convex ? PV_EDGE_LOW : PV_EDGE_RING + leaf->has_holes;
}

PV_INLINE const void *pv_polygon_column(const pv_polygon_leaf *leaf, size_t column)
{
    return leaf->table + column * leaf->edge_count;
}

// The rounding of a point, of a wall and of their product, in the polygon's own float coordinates.
PV_INLINE float pv_polygon_rounding(const pv_polygon_leaf *leaf)
{
    return 0x1p-21F * (leaf->size[0] + leaf->size[1]);
}

typedef struct {
    uint32_t first, end;
} pv_edge_range;

PV_INLINE pv_edge_range pv_polygon_strip(const pv_polygon_leaf *leaf, uint32_t strip)
{
    if (leaf->strip_count == 1) {
        return (pv_edge_range){0, leaf->edge_count};
    }
    const uint32_t *starts = pv_polygon_column(leaf, pv_polygon_columns(leaf));
    return (pv_edge_range){starts[strip], starts[strip + 1]};
}

typedef struct {
    vfloat u, v, margin;
} pv_plane_points;

PV_INLINE vint pv_polygon_strips_of(const pv_polygon_leaf *leaf, vfloat v)
{
    return v_to_ints(v_clamp(v * leaf->strips_per_unit, 0, (float)(leaf->strip_count - 1)));
}

// One edge in every lane, or PV_LANES edges from that one on.
PV_INLINE vfloat pv_edge_field(const pv_polygon_leaf *leaf, pv_edge_column column, uint32_t edge, bool one_edge)
{
    const float *fields = pv_polygon_column(leaf, column);
    return one_edge ? v_set(fields[edge]) : v_load(fields + edge);
}

PV_INLINE vfloat pv_wall_distance(const pv_polygon_leaf *leaf, uint32_t edge, bool one_edge, const pv_plane_points *at)
{
    return v_fma(at->u, pv_edge_field(leaf, PV_WALL_U, edge, one_edge),
                 v_fma(at->v, pv_edge_field(leaf, PV_WALL_V, edge, one_edge),
                       pv_edge_field(leaf, PV_WALL_OFFSET, edge, one_edge)));
}

typedef struct {
    vmask rising, falling; // edges that the half-line towards greater u crosses
    vmask near;
} pv_crossings;

PV_INLINE pv_crossings pv_cross_edges(const pv_polygon_leaf *leaf, uint32_t edge, bool one_edge,
                                      const pv_plane_points *at)
{
    vfloat distance = pv_wall_distance(leaf, edge, one_edge, at);
    vfloat low = pv_edge_field(leaf, PV_EDGE_LOW, edge, one_edge);
    vfloat high = pv_edge_field(leaf, PV_EDGE_HIGH, edge, one_edge);
    vfloat zero = v_set(0);
    vmask crossed = v_at_most(low, at->v) & v_less(at->v, high) &
                    v_less(v_flip(distance, pv_edge_field(leaf, PV_WALL_U, edge, one_edge)), zero);
    vmask left = v_less(zero, distance);
    return (pv_crossings){crossed & left, crossed & ~left,
                          v_at_most(v_max3(v_abs(distance), low - at->v, at->v - high), at->margin)};
}

// A winding number covers a point when it shares a bit with this.
PV_INLINE int32_t pv_covering_bits(const pv_scene *scene)
{
    return scene->fill_rule == PV_FILL_NONZERO ? -1 : 1;
}

PV_INLINE pv_verdict pv_point_behind_walls(const pv_polygon_leaf *leaf, pv_edge_range edges, const pv_plane_points *at)
{
    uint32_t outside = 0;
    uint32_t near = 0;
    for (uint32_t edge = edges.first; edge < edges.end; edge += PV_LANES) {
        uint32_t real = pv_first_lanes(edges.end - edge);
        vfloat distance = pv_wall_distance(leaf, edge, false, at);
        outside |= real & v_bits(v_less(distance, -at->margin));
        near |= real & ~v_bits(v_less(at->margin, distance));
    }
    return (pv_verdict)((outside == 0) * (PV_INSIDE + (near != 0)));
}

PV_INLINE pv_verdict pv_point_by_crossings(const pv_polygon_leaf *leaf, pv_edge_range edges, const pv_plane_points *at,
                                           int32_t covering)
{
    const uint32_t *rings = pv_polygon_column(leaf, PV_EDGE_RING);
    int32_t windings[2] = {0, 0}; // of the outer ring, and of the hole `ring`
    uint32_t ring = 0;
    bool in_hole = false;
    uint32_t near = 0;
    for (uint32_t edge = edges.first; edge < edges.end; edge += PV_LANES) {
        uint32_t real = pv_first_lanes(edges.end - edge);
        pv_crossings crossings = pv_cross_edges(leaf, edge, false, at);
        uint32_t rising = real & v_bits(crossings.rising);
        uint32_t falling = real & v_bits(crossings.falling);
        near |= real & v_bits(crossings.near);
        if (!leaf->has_holes) {
            windings[0] += __builtin_popcount(rising) - __builtin_popcount(falling);
            continue;
        }
        PV_FOR_BITS (lane, rising | falling) {
            if (rings[edge + lane] != ring) {
                in_hole |= (windings[1] & covering) != 0;
                windings[1] = 0;
                ring = rings[edge + lane];
            }
            windings[ring > 0] += rising >> lane & 1 ? 1 : -1;
        }
    }
    bool inside = (windings[0] & covering) != 0 && (windings[1] & covering) == 0 && !in_hole;
    return near ? PV_UNDECIDED : (pv_verdict)inside;
}

// One point, with the edges in the lanes.
PV_INLINE pv_verdict pv_polygon_leaf_verdict(const pv_polygon_leaf *leaf, const pv_scene *scene, float u, float v,
                                             float margin)
{
    if (PV_RARELY(!(margin <= leaf->strip_overlap))) {
        return PV_UNDECIDED;
    }
    pv_plane_points at = {v_set(u), v_set(v), v_set(margin)};
    pv_edge_range edges = {0, leaf->edge_count};
    if (leaf->strip_count > 1) {
        if (v < -margin || v > leaf->size[1] + margin) {
            return PV_OUTSIDE;
        }
        edges = pv_polygon_strip(leaf, (uint32_t)pv_polygon_strips_of(leaf, at.v)[0]);
    }
    return leaf->convex ? pv_point_behind_walls(leaf, edges, &at)
                        : pv_point_by_crossings(leaf, edges, &at, pv_covering_bits(scene));
}

// Lanes, as bits.
typedef struct {
    uint32_t inside, undecided;
} pv_verdicts;

PV_INLINE pv_verdicts pv_points_behind_walls(const pv_polygon_leaf *leaf, pv_edge_range edges,
                                             const pv_plane_points *at)
{
    vfloat nearest = v_set(INFINITY);
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        nearest = v_min(nearest, pv_wall_distance(leaf, edge, true, at));
    }
    return (pv_verdicts){v_bits(v_less(at->margin, nearest)), v_bits(v_at_most(v_abs(nearest), at->margin))};
}

PV_INLINE pv_verdicts pv_points_by_crossings(const pv_polygon_leaf *leaf, pv_edge_range edges,
                                             const pv_plane_points *at, int32_t covering)
{
    const uint32_t *rings = pv_polygon_column(leaf, PV_EDGE_RING);
    uint32_t inside = 0;
    vmask near = v_mask(0);
    for (uint32_t edge = edges.first; edge < edges.end;) {
        uint32_t ring = leaf->has_holes ? rings[edge] : 0;
        vint winding = vi_set(0);
        for (; edge < edges.end && (!leaf->has_holes || rings[edge] == ring); edge++) {
            pv_crossings crossings = pv_cross_edges(leaf, edge, true, at);
            winding = vi_select(crossings.rising, winding + 1, winding);
            winding = vi_select(crossings.falling, winding - 1, winding);
            near |= crossings.near;
        }
        uint32_t uncovered = v_bits(vi_equal(winding & covering, vi_set(0)));
        inside = ring == 0 ? ~uncovered : inside & uncovered;
    }
    return (pv_verdicts){inside & ~v_bits(near), v_bits(near)};
}

// A point in each of `lanes`.
PV_INLINE pv_verdicts pv_polygon_leaf_verdict_lanes(const pv_polygon_leaf *leaf, const pv_scene *scene,
                                                    const pv_plane_points *at, uint32_t lanes)
{
    pv_verdicts all = {0, lanes & ~v_bits(v_at_most(at->margin, v_set(leaf->strip_overlap)))};
    if (leaf->convex && leaf->strip_count == 1) {
        pv_verdicts found = pv_points_behind_walls(leaf, (pv_edge_range){0, leaf->edge_count}, at);
        return (pv_verdicts){found.inside & lanes & ~all.undecided, (found.undecided & lanes) | all.undecided};
    }
    vfloat beyond = v_max(v_max(-at->u, at->u - leaf->size[0]), v_max(-at->v, at->v - leaf->size[1]));
    lanes &= ~all.undecided & v_bits(v_at_most(beyond, at->margin));
    vint strips = pv_polygon_strips_of(leaf, at->v);
    while (lanes) {
        int32_t strip = strips[__builtin_ctz(lanes)];
        uint32_t here = lanes & v_bits(vi_equal(strips, vi_set(strip)));
        pv_edge_range edges = pv_polygon_strip(leaf, (uint32_t)strip);
        pv_verdicts found = leaf->convex ? pv_points_behind_walls(leaf, edges, at)
                                         : pv_points_by_crossings(leaf, edges, at, pv_covering_bits(scene));
        all.inside |= found.inside & here;
        all.undecided |= found.undecided & here;
        lanes &= ~here;
    }
    return all;
}
