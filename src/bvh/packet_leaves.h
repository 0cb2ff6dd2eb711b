// A packet's state, and its visits to leaves. Only packet.simd.c includes this.
//
// A packet only picks each ray's primitive. It keeps bounds on the depth of the nearest certain hit and of anything
// else that may be there; a ray whose bounds overlap is in doubt, and the others get t by the usual formula.

#pragma once

#include "bvh/packet.h"
#include "bvh/polygon_lanes.h"
#include "bvh/quadric.h"
#include "bvh/walls.h"

// Work is counted in tests of one triangle against one group. A group costs a stream about as much as the budget.
enum { BUDGET_PER_GROUP = 100, NODE_COST = 8, CHILD_COST = 1, LEAF_COST = 8, EXACT_COST = 4 };

typedef struct {
    vfloat enter; // for each group
    pv_ref ref;
} stack_entry;

struct pv_packet {
    pv_beam beam;
    pv_frustum whole, groups;
    // One vector for each group of rays.
    vfloat s[2][PV_LANES];
    vfloat near[PV_LANES], far[PV_LANES]; // `far` closes in on the nearest certain hit
    vfloat winner_near[PV_LANES];         // the least depth of that hit
    vfloat rival_near[PV_LANES];          // and of any other
    uint32_t open[PV_LANES];              // rays that take part and are not yet blocked
    uint32_t doubts[PV_LANES];
    uint32_t open_groups;
    int32_t budget;
    const pv_query *query;
    pv_rays *rays;
    stack_entry stack[];
};

// ---- What a group learns from one primitive

PV_INLINE uint32_t heeding_rays(const pv_packet *packet, uint32_t group, uint32_t primitive)
{
    return packet->open[group] & ~pv_rays_ignoring(packet->query, packet->rays, (size_t)group * PV_LANES, primitive);
}

// Returns the rays that take the primitive as their nearest.
PV_INLINE vmask note_first(pv_packet *packet, uint32_t group, uint32_t primitive, pv_sighting seen)
{
    vmask wins = seen.possible & seen.certain & v_less(seen.far, packet->far[group]);
    vfloat rival = v_select(wins, packet->winner_near[group], seen.near);
    packet->rival_near[group] =
        v_select(seen.possible, v_min(packet->rival_near[group], rival), packet->rival_near[group]);
    packet->winner_near[group] = v_select(wins, seen.near, packet->winner_near[group]);
    packet->far[group] = v_select(wins, seen.far, packet->far[group]);
    uint32_t *winners = packet->rays->primitive + (size_t)group * PV_LANES;
    vi_store(winners, vi_select(wins, vi_set((int32_t)primitive), vi_load(winners)));
    return wins;
}

PV_INLINE void add_to_tally(pv_packet *packet, uint32_t group, uint32_t rays, int column, uint32_t amount, int32_t most)
{
    uint32_t *tally = packet->rays->tally[column] + (size_t)group * PV_LANES;
    vint sum = vi_load(tally) + (int32_t)amount;
    sum = vi_select(vi_less(sum, vi_set(most)), sum, vi_set(most));
    vi_store(tally, vi_select(v_mask(rays), sum, vi_load(tally)));
}

PV_INLINE const pv_tint *tint_of(const pv_packet *packet, uint32_t primitive)
{
    const pv_query *query = packet->query;
    const pv_tint *tint = query->tints ? &query->tints[pv_material_of(query->tree->scene, primitive)] : NULL;
    return tint && !tint->opaque ? tint : NULL;
}

// `rays` certainly cross the primitive. `tint` is NULL when it is opaque.
PV_INLINE void note_crossing(pv_packet *packet, pv_query_kind kind, uint32_t group, uint32_t rays, const pv_tint *tint)
{
    if (kind == PV_QUERY_ALL) {
        add_to_tally(packet, group, rays, 0, 1, INT32_MAX);
    } else if (tint) {
        for (int color = 0; color < 3; color++) {
            add_to_tally(packet, group, rays, color, tint->absorption[color], PV_TINT_BLACK);
        }
    } else {
        packet->open[group] &= ~rays;
        packet->far[group] = v_select(v_mask(rays), v_set(-INFINITY), packet->far[group]);
    }
}

// ---- Leaves

PV_INLINE void test_triangle(pv_packet *packet, pv_query_kind kind, uint32_t group, uint32_t primitive,
                             pv_sighting seen, bool opaque)
{
    seen.possible &= v_at_most(packet->near[group], seen.far);
    seen.certain &= v_less(packet->near[group], seen.near);
    if (kind == PV_QUERY_FIRST) {
        if (packet->query->ignores) {
            seen.possible &= v_mask(heeding_rays(packet, group, primitive));
        }
        note_first(packet, group, primitive, seen);
        return;
    }
    uint32_t possible =
        heeding_rays(packet, group, primitive) & v_bits(seen.possible & v_at_most(seen.near, packet->far[group]));
    uint32_t certain = possible & v_bits(seen.certain & v_less(seen.far, packet->far[group]));
    packet->doubts[group] |= possible & ~certain;
    note_crossing(packet, kind, group, certain, opaque ? NULL : tint_of(packet, primitive));
}

// Returns whether any ray was tested.
PV_INLINE bool visit_triangles(pv_packet *packet, pv_query_kind kind, const pv_triangle_leaf *leaf, uint32_t groups)
{
    const pv_query *query = packet->query;
    const uint32_t *primitives = query->tree->slots + leaf->first_slot;
    pv_prefetch(primitives);
    pv_beam beam = packet->beam;
    pv_beam_triangles placed;
    pv_walled_triangles walled;
    uint32_t triangles = kind != PV_QUERY_FIRST || pv_query_is_picky(query) ? leaf->triangles : leaf->distinct;
    triangles &= pv_bound_triangles(&beam, &packet->whole, leaf, &placed, &walled);
    packet->budget -= LEAF_COST;
    if (!triangles) {
        return false;
    }
    triangles &= pv_raise_walls(&beam, &placed, query->cull, &walled);

    // One flat list of pairs costs one mispredicted loop end, where a loop for each triangle would cost many.
    uint32_t pairs[PV_PACKET_RAYS + PV_LANES];
    uint32_t pair_count = 0;
    PV_FOR_BITS (triangle, triangles) {
        if (kind == PV_QUERY_FIRST) {
            pv_prefetch(&query->tree->scene->planes[primitives[triangle]]);
        }
        uint32_t touched = groups & pv_groups_at_triangle(&packet->groups, &walled, triangle);
        vi_store(pairs + pair_count, vi_compress(touched, vi_lane_numbers()) + (int32_t)(triangle * PV_LANES));
        pair_count += (uint32_t)__builtin_popcount(touched);
    }
    bool opaque = !query->tints || leaf->opaque == leaf->triangles;
    for (uint32_t i = 0; i < pair_count; i++) {
        uint32_t triangle = pairs[i] / PV_LANES;
        uint32_t group = pairs[i] % PV_LANES;
        pv_sighting seen = pv_sight_triangle(&beam, &walled, triangle, packet->s[0][group], packet->s[1][group]);
        test_triangle(packet, kind, group, primitives[triangle], seen, opaque);
    }
    packet->budget -= (int32_t)pair_count + __builtin_popcount(triangles);
    return pair_count > 0;
}

PV_INLINE void note_exact_hits(pv_packet *packet, pv_query_kind kind, uint32_t group, uint32_t primitive,
                               const pv_lane_hits *hits)
{
    packet->doubts[group] |= hits->undecided;
    if (kind != PV_QUERY_FIRST) {
        note_crossing(packet, kind, group, hits->certain, tint_of(packet, primitive));
        return;
    }
    const pv_beam *beam = &packet->beam;
    size_t row = (size_t)group * PV_LANES;
    vdouble along[2];
    for (size_t half = 0; half < 2; half++) {
        along[half] = vd_load(packet->rays->origin[beam->axes[2]] + row + half * PV_HALF) +
                      hits->t[half] * vd_load(packet->rays->direction[beam->axes[2]] + row + half * PV_HALF);
    }
    vfloat depth = v_narrow(along[0], along[1]) * beam->depth_sign - beam->origin[2];
    vfloat error = 0x1p-22F * (v_abs(depth) + beam->reach) + 0x1p-32F;
    vmask certain = v_mask(hits->certain);
    uint32_t wins =
        v_bits(note_first(packet, group, primitive, (pv_sighting){certain, certain, depth - error, depth + error}));
    for (int half = 0; half < 2; half++) {
        double *t = packet->rays->t + row + (size_t)half * PV_HALF;
        vd_store(t, vd_select(vd_mask(pv_half_bits(wins, half)), hits->t[half], vd_load(t)));
    }
}

PV_INLINE void test_polygon(pv_packet *packet, pv_query_kind kind, const pv_polygon_leaf *leaf, uint32_t group)
{
    pv_rated_rays rated = pv_rate_rays(packet->rays, (size_t)group * PV_LANES);
    pv_lane_hits hits = pv_meet_polygon(leaf, packet->query->tree->scene, &rated,
                                        heeding_rays(packet, group, leaf->primitive), packet->query->cull);
    if (hits.certain | hits.undecided) {
        note_exact_hits(packet, kind, group, leaf->primitive, &hits);
    }
}

PV_INLINE void test_quadric(pv_packet *packet, pv_query_kind kind, const pv_quadric_leaf *leaf, uint32_t lane,
                            bool cone, uint32_t group)
{
    const pv_rays *rays = packet->rays;
    uint32_t heeding = heeding_rays(packet, group, leaf->primitives[lane]);
    if (!heeding) {
        return;
    }
    pv_quadric_lanes surface = {{vd_set(leaf->base.x[lane]), vd_set(leaf->base.y[lane]), vd_set(leaf->base.z[lane])},
                                {vd_set(leaf->axis.x[lane]), vd_set(leaf->axis.y[lane]), vd_set(leaf->axis.z[lane])},
                                vd_set(leaf->radius[lane]),
                                vd_set(leaf->slope[lane]),
                                vd_set(leaf->length[lane])};
    size_t rows[2] = {(size_t)group * PV_LANES, (size_t)group * PV_LANES + PV_HALF};
    pv_quadratic equations[2];
    uint32_t near = 0;
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        equations[half] =
            pv_quadric_equation(&surface, cone, pv_ray_origins(rays, rows[half]), pv_ray_directions(rays, rows[half]));
        near |= pv_quadratic_has_roots(&equations[half]) << half * PV_HALF;
    }
    if (!(near & heeding)) {
        return;
    }
    pv_lane_hits sides[2] = {0};
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        pv_quadric_roots roots = pv_quadric_solve(&surface, cone, &equations[half], vd_load(rays->tmin + rows[half]),
                                                  vd_load(rays->tmax + rows[half]));
        for (int side = 0; side < 2; side++) {
            sides[side].t[half] = roots.t[side];
            sides[side].certain |= roots.found[side] << half * PV_HALF & heeding;
        }
    }
    if (packet->query->cull) {
        sides[(packet->query->cull > 0) ^ (leaf->inside_out >> lane & 1)].certain = 0;
    }
    if (kind == PV_QUERY_FIRST) {
        sides[1].certain &= ~sides[0].certain;
    }
    for (int side = 0; side < 2; side++) {
        if (side == 0 || sides[side].certain) {
            note_exact_hits(packet, kind, group, leaf->primitives[lane], &sides[side]);
        }
    }
}

// One box of `boxes`, in every lane.
PV_INLINE pv_beam_boxes spread_box(const pv_beam_boxes *boxes, uint32_t lane)
{
    pv_beam_boxes box;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = v_set(((const float *)&boxes->low[axis])[lane]);
        box.high[axis] = v_set(((const float *)&boxes->high[axis])[lane]);
    }
    return box;
}

PV_INLINE uint32_t entering(vfloat enter)
{
    return v_bits(v_less(enter, v_set(INFINITY)));
}

PV_INLINE bool visit_quadrics(pv_packet *packet, pv_query_kind kind, const pv_quadric_leaf *leaf, uint32_t groups)
{
    const pv_beam *beam = &packet->beam;
    pv_beam_boxes boxes;
    float slack = 2 * pv_beam_box_slack(beam, leaf->reach);
    for (int i = 0; i < 3; i++) {
        const float(*sides)[PV_HALF] = leaf->bounds[beam->axes[i]];
        vfloat both = v_load(sides[0]);
        pv_beam_place_boxes(beam, i, both, v_permute(both, vi_lane_numbers() + PV_HALF), slack, &boxes);
    }
    uint32_t pairs[PV_PACKET_RAYS + PV_LANES];
    uint32_t pair_count = 0;
    PV_FOR_BITS (lane, leaf->quadrics & entering(pv_frustum_enters(&packet->whole, &boxes))) {
        pv_beam_boxes box = spread_box(&boxes, lane);
        uint32_t touched = groups & entering(pv_frustum_enters(&packet->groups, &box));
        vi_store(pairs + pair_count, vi_compress(touched, vi_lane_numbers()) + (int32_t)(lane * PV_LANES));
        pair_count += (uint32_t)__builtin_popcount(touched);
    }
    for (uint32_t i = 0; i < pair_count; i++) {
        uint32_t lane = pairs[i] / PV_LANES;
        if (leaf->cones >> lane & 1) {
            test_quadric(packet, kind, leaf, lane, true, pairs[i] % PV_LANES);
        } else {
            test_quadric(packet, kind, leaf, lane, false, pairs[i] % PV_LANES);
        }
    }
    packet->budget -= LEAF_COST + EXACT_COST * (int32_t)pair_count;
    return pair_count > 0;
}
