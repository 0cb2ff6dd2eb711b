// Fits a beam to the rays, walks the tree with its frusta, and turns what the leaves found into results.

#include "bvh/packet.h"

#include "bvh/packet_leaves.h"

size_t pv_packet_bytes(const pv_tree *tree)
{
    return sizeof(pv_packet) + tree->stack_size * sizeof(stack_entry);
}

// ---- Setting out

// The beam in double, to place the rays.
typedef struct {
    double origin[3], sign;
} beam_anchor;

static bool aim_beam(pv_beam *beam, beam_anchor *anchor, const pv_rays *rays, uint32_t ray, const pv_vec3 *apex)
{
    pv_vec3 origin = pv_ray_origin(rays, ray);
    pv_vec3 direction = pv_ray_direction(rays, ray);
    int along = pv_dominant_axis(direction);
    beam->reversed = apex && (origin.at[along] - apex->at[along]) * direction.at[along] < 0;
    anchor->sign = (direction.at[along] < 0) != beam->reversed ? -1 : 1;
    beam->depth_sign = (float)anchor->sign;
    beam->axes[2] = along;

    // The origin is where the first ray starts, brought into the scene's slab.
    pv_vec3 through = apex ? *apex : origin;
    double start = anchor->sign * through.at[along];
    double depth = anchor->sign * origin.at[along];
    depth = depth < -1 ? -1 : depth > 1 ? 1 : depth;
    depth = apex && depth < start ? start : depth;
    beam->spread = apex ? 1 : 0;
    beam->base = apex ? (float)(depth - start) : 1;
    double advance = apex ? beam->base : depth - start;
    anchor->origin[2] = start + advance;
    for (int i = 0; i < 2; i++) {
        int axis = beam->axes[i] = (along + 1 + i) % 3;
        double slope = anchor->sign * direction.at[axis] / direction.at[along];
        beam->shear[i] = (float)slope;
        anchor->origin[i] = through.at[axis] + advance * (apex ? beam->shear[i] : slope);
    }
    for (int i = 0; i < 3; i++) {
        beam->origin[i] = (float)anchor->origin[i];
    }
    beam->reach = (float)pv_max_norm(pv_vec3_from(anchor->origin));
    return beam->base < 0x1p14F && beam->reach < 0x1p14F;
}

typedef struct {
    vdouble s[2], near, far, rate;
} placed_rays;

PV_INLINE placed_rays place_half(const pv_beam *beam, const beam_anchor *anchor, const pv_rays *rays, size_t row)
{
    placed_rays placed;
    placed.rate = anchor->sign * vd_load(rays->direction[beam->axes[2]] + row);
    vdouble depth = anchor->sign * vd_load(rays->origin[beam->axes[2]] + row) - anchor->origin[2];
    vdouble first = depth + vd_load(rays->tmin + row) * placed.rate;
    vdouble last = depth + vd_load(rays->tmax + row) * placed.rate;
    placed.near = vd_min(first, last);
    placed.far = vd_max(first, last);
    vdouble per_depth = 1 / placed.rate;
    for (int i = 0; i < 2; i++) {
        vdouble slope = vd_load(rays->direction[beam->axes[i]] + row) * per_depth;
        placed.s[i] = beam->spread > 0 ? slope - beam->shear[i]
                                       : vd_load(rays->origin[beam->axes[i]] + row) - slope * depth - anchor->origin[i];
    }
    return placed;
}

// Whether all the rays fit the beam.
static bool place_rays(pv_packet *packet, const beam_anchor *anchor)
{
    const pv_beam *beam = &packet->beam;
    vfloat none = v_set(-INFINITY);
    vfloat extremes[5][PV_LANES]; // s, -s and -near
    uint32_t misfits = 0;
    for (uint32_t group = 0; group < PV_LANES; group++) {
        if (!packet->open[group]) {
            packet->far[group] = none;
            for (int i = 0; i < 5; i++) {
                extremes[i][group] = none;
            }
            continue;
        }
        vmask open = v_mask(packet->open[group]);
        placed_rays low = place_half(beam, anchor, packet->rays, (size_t)group * PV_LANES);
        placed_rays high = place_half(beam, anchor, packet->rays, (size_t)group * PV_LANES + PV_HALF);
        vfloat rate = v_narrow(low.rate, high.rate);
        vmask fits = v_less(v_set(0), beam->reversed ? -rate : rate);
        for (int i = 0; i < 2; i++) {
            vfloat s = packet->s[i][group] = v_narrow(low.s[i], high.s[i]);
            extremes[i][group] = v_select(open, s, none);
            extremes[2 + i][group] = v_select(open, -s, none);
            fits &= v_at_most(v_abs(s), v_set(1));
        }
        misfits |= v_bits(open & ~fits);
        packet->near[group] = v_narrow(low.near, high.near);
        packet->far[group] = v_select(open, v_min(v_narrow(low.far, high.far), v_set(0x1p16F)), none);
        extremes[4][group] = v_select(open, -packet->near[group], none);
        packet->winner_near[group] = packet->rival_near[group] = v_set(INFINITY);
    }
    pv_frustum *groups = &packet->groups;
    pv_frustum *whole = &packet->whole;
    float widest = 0;
    for (int i = 0; i < 2; i++) {
        groups->high[i] = v_greatest_of_rows(extremes[i]);
        groups->low[i] = -v_greatest_of_rows(extremes[2 + i]);
        whole->high[i] = v_set(v_greatest(groups->high[i]));
        whole->low[i] = v_set(-v_greatest(-groups->low[i]));
        widest = v_max3(whole->high[i], -whole->low[i], v_set(widest))[0];
    }
    groups->near = -v_greatest_of_rows(extremes[4]);
    whole->near = v_set(-v_greatest(-groups->near));
    packet->beam.widest = widest;
    packet->beam.reach += widest * beam->base;
    pv_frustum_set_sides(groups, beam);
    pv_frustum_set_sides(whole, beam);
    return misfits == 0;
}

PV_INLINE void narrow_frusta(pv_packet *packet)
{
    packet->groups.far = v_greatest_of_rows(packet->far);
    packet->whole.far = v_set(v_greatest(packet->groups.far));
}

// ---- The walk

PV_INLINE stack_entry *visit_node(pv_packet *packet, const pv_node *node, uint32_t groups, uint32_t octant,
                                  stack_entry *top)
{
    const pv_beam *beam = &packet->beam;
    pv_beam_boxes boxes;
    float slack = pv_beam_box_slack(beam, 0); // a node's own share is in its padding
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        int axis = beam->axes[i];
        pv_beam_place_boxes(beam, i, v_load(node->sides[axis][0]), v_load(node->sides[axis][1]), slack, &boxes);
    }
    vint order = pv_node_order(node, octant) & (PV_LANES - 1);
    vint met = (vint)(pv_frustum_enters(&packet->whole, &boxes) - 0x1p100F);
    uint32_t places = v_sign_bits(vi_permute(met, order));
    uint32_t children[PV_LANES];
    vi_store(children, vi_compress(places, order));
    int count = __builtin_popcount(places);
    vmask wanted = v_mask(groups);
    for (int i = 0; i < count; i++) {
        pv_beam_boxes box = spread_box(&boxes, children[i]);
        top->enter = v_select(wanted, pv_frustum_enters(&packet->groups, &box), v_set(INFINITY));
        top->ref = node->children[children[i]];
        pv_prefetch_block(pv_block(packet->query->tree->blocks, top->ref));
        top += entering(top->enter) != 0;
    }
    packet->budget -= NODE_COST + CHILD_COST * count;
    return top;
}

// False when the budget runs out.
PV_INLINE bool walk_tree(pv_packet *packet, pv_query_kind kind)
{
    const pv_beam *beam = &packet->beam;
    const char *blocks = packet->query->tree->blocks;
    uint32_t octant = (uint32_t)(beam->shear[0] < 0) << beam->axes[0] |
                      (uint32_t)(beam->shear[1] < 0) << beam->axes[1] |
                      (uint32_t)(beam->depth_sign < 0) << beam->axes[2];
    stack_entry *top = visit_node(packet, pv_block(blocks, PV_REF_NODE), packet->open_groups, octant, packet->stack);
    while (top > packet->stack) {
        top--;
        uint32_t groups = v_bits(v_at_most(top->enter, packet->groups.far));
        if (!groups) {
            continue;
        }
        if (packet->budget < 0) {
            return false;
        }
        const void *block = pv_block(blocks, top->ref);
        bool tested = true;
        if (pv_ref_kind(top->ref) == PV_REF_NODE) {
            top = visit_node(packet, block, groups, octant, top);
            continue;
        }
        if (pv_ref_kind(top->ref) == PV_REF_TRIANGLES) {
            tested = visit_triangles(packet, kind, block, groups);
        } else if (pv_ref_kind(top->ref) == PV_REF_POLYGON) {
            PV_FOR_BITS (group, groups) {
                test_polygon(packet, kind, block, group);
                packet->budget -= EXACT_COST;
            }
        } else {
            tested = visit_quadrics(packet, kind, block, groups);
        }
        if (tested && kind != PV_QUERY_ALL) {
            narrow_frusta(packet);
        }
    }
    return true;
}

static __attribute__((noinline)) bool walk_first(pv_packet *packet)
{
    return walk_tree(packet, PV_QUERY_FIRST);
}

static __attribute__((noinline)) bool walk_any(pv_packet *packet)
{
    return walk_tree(packet, PV_QUERY_ANY);
}

static __attribute__((noinline)) bool walk_all(pv_packet *packet)
{
    return walk_tree(packet, PV_QUERY_ALL);
}

// ---- Results

static void finish_first(pv_packet *packet)
{
    pv_rays *rays = packet->rays;
    PV_FOR_BITS (group, packet->open_groups) {
        size_t first = (size_t)group * PV_LANES;
        packet->doubts[group] |= packet->open[group] & v_bits(v_at_most(packet->rival_near[group], packet->far[group]));
        vint winners = vi_load(rays->primitive + first);
        uint32_t hit = v_sign_bits(~winners);
        if (!hit) {
            continue;
        }
        uint32_t primitives[PV_LANES];
        vi_store(primitives, winners & ~(winners >> 31));
        for (int half = 0; half < 2; half++) {
            size_t row = first + (size_t)half * PV_HALF;
            pv_plane_lanes planes = pv_load_planes(packet->query->tree->scene, primitives + (size_t)half * PV_HALF);
            vdouble t = pv_planes_t(&planes, pv_ray_origins(rays, row), pv_ray_directions(rays, row));
            // A quadric's plane is zero, which gives NaN; its t is already there.
            vdmask flat = vd_at_most(t, vd_set(INFINITY));
            vdouble kept = vd_select(flat, t, vd_load(rays->t + row));
            vd_store(rays->t + row, vd_select(vd_mask(pv_half_bits(hit, half)), kept, vd_set(INFINITY)));
        }
    }
}

bool pv_packet_trace(pv_packet *packet, const pv_query *query, pv_rays *rays, const pv_vec3 *apex,
                     uint32_t doubts[PV_LANES])
{
    packet->query = query;
    packet->rays = rays;
    packet->open_groups = 0;
    for (uint32_t group = 0; group < PV_LANES; group++) {
        bool exists = group * PV_LANES < rays->count;
        doubts[group] = packet->open[group] = exists ? pv_active_rays(rays, group * PV_LANES) : 0;
        packet->open_groups |= (uint32_t)(packet->open[group] != 0) << group;
        packet->doubts[group] = 0;
        pv_clear_results(rays, query, query->kind, (size_t)group * PV_LANES);
    }
    if (!packet->open_groups) {
        return true;
    }
    uint32_t first_group = (uint32_t)__builtin_ctz(packet->open_groups);
    uint32_t first_ray = first_group * PV_LANES + (uint32_t)__builtin_ctz(packet->open[first_group]);
    beam_anchor anchor;
    if (query->tree->lists[0] || !aim_beam(&packet->beam, &anchor, rays, first_ray, apex) ||
        (packet->beam.reversed && query->kind == PV_QUERY_FIRST) || !place_rays(packet, &anchor)) {
        return false;
    }
    narrow_frusta(packet);
    packet->budget = BUDGET_PER_GROUP * (1 + __builtin_popcount(packet->open_groups));
    bool finished = query->kind == PV_QUERY_FIRST ? walk_first(packet)
                    : query->kind == PV_QUERY_ANY ? walk_any(packet)
                                                  : walk_all(packet);
    if (finished && query->kind == PV_QUERY_FIRST) {
        finish_first(packet);
    }
    PV_FOR_BITS (group, packet->open_groups) {
        if (query->kind == PV_QUERY_ANY) {
            vmask blocked = v_mask(doubts[group] & ~packet->open[group]);
            vi_store(rays->primitive + (size_t)group * PV_LANES,
                     vi_select(blocked, vi_set(0), vi_set((int32_t)PV_NO_HIT)));
        }
        doubts[group] = packet->open[group] & (finished ? packet->doubts[group] : PV_ALL_LANES);
    }
    return finished;
}
