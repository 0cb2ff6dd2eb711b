#include "bvh/sweep.h"

#include "bvh/exact.h"
#include "bvh/polygon_lanes.h"

static __attribute__((noinline)) void decide_exactly(const pv_scene *scene, const pv_rays *rays, size_t row,
                                                     uint32_t primitive, pv_lane_hits *hits)
{
    PV_FOR_BITS (lane, hits->undecided) {
        size_t ray = row + lane;
        pv_vec3 origin = pv_ray_origin(rays, ray);
        pv_vec3 direction = pv_ray_direction(rays, ray);
        double *t = (double *)hits->t + lane;
        *t = pv_exact_hit(scene, primitive, &origin, &direction, *t);
        hits->certain |= (uint32_t)(*t >= rays->tmin[ray] && *t <= rays->tmax[ray]) << lane;
    }
}

// Leaves nothing undecided.
PV_INLINE pv_lane_hits meet(const pv_query *query, const pv_rated_rays *group, uint32_t lanes, uint32_t primitive)
{
    const pv_tree *tree = query->tree;
    lanes &= ~pv_rays_ignoring(query, group->rays, group->row, primitive);
    pv_lane_hits hits =
        pv_meet_polygon(pv_block(tree->blocks, tree->few[primitive]), tree->scene, group, lanes, query->cull);
    if (PV_RARELY(hits.undecided)) {
        pv_lane_hits decided = hits; // so that the original can stay in registers
        decide_exactly(tree->scene, group->rays, group->row, primitive, &decided);
        return decided;
    }
    return hits;
}

// The winner is the lowest primitive that ties with the nearest hit.
static void find_first(const pv_query *query, pv_rays *rays, uint32_t row, uint32_t lanes)
{
    pv_rated_rays group = pv_rate_rays(rays, row);
    vdouble found[PV_FEW_FACES][2];
    vdouble nearest[2] = {vd_set(INFINITY), vd_set(INFINITY)};
    for (uint32_t primitive = 0; primitive < query->tree->few_count; primitive++) {
        pv_lane_hits hits = meet(query, &group, lanes, primitive);
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            found[primitive][half] = vd_select(vd_mask(pv_half_bits(hits.certain, half)), hits.t[half], vd_set(NAN));
            nearest[half] = vd_min(found[primitive][half], nearest[half]);
        }
    }
    vdouble winners[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++, row += PV_HALF) {
        vdouble latest = nearest[half] + pv_tie_width(pv_ray_origins(rays, row), group.slowness[half]);
        vdouble t = vd_set(INFINITY);
        winners[half] = vd_set(-1);
        for (uint32_t primitive = query->tree->few_count; primitive-- > 0;) {
            vdmask ties = vd_at_most(found[primitive][half], latest);
            t = vd_select(ties, found[primitive][half], t);
            winners[half] = vd_select(ties, vd_set(primitive), winners[half]);
        }
        vd_store(rays->t + row, t);
    }
    vi_store(rays->primitive + row - PV_LANES, v_to_ints(v_narrow(winners[0], winners[1])));
}

static void find_any(const pv_query *query, pv_rays *rays, uint32_t row, uint32_t lanes)
{
    pv_rated_rays group = pv_rate_rays(rays, row);
    uint32_t blocked = 0;
    for (uint32_t primitive = 0; primitive < query->tree->few_count && blocked != lanes; primitive++) {
        blocked |= meet(query, &group, lanes, primitive).certain;
    }
    vi_store(rays->primitive + row, vi_select(v_mask(blocked), vi_set(0), vi_set((int32_t)PV_NO_HIT)));
}

static void find_all(const pv_query *query, pv_rays *rays, uint32_t row, uint32_t lanes)
{
    pv_rated_rays group = pv_rate_rays(rays, row);
    vint counts = vi_set(0);
    for (uint32_t primitive = 0; primitive < query->tree->few_count; primitive++) {
        pv_lane_hits hits = meet(query, &group, lanes, primitive);
        counts = vi_select(v_mask(hits.certain), counts + 1, counts);
        PV_FOR_BITS (lane, query->log ? hits.certain : 0) {
            pv_log_hit(query->log, (pv_logged_hit){hits.t[lane / PV_HALF][lane % PV_HALF], row + lane, primitive},
                       true);
        }
    }
    vi_store(rays->tally[0] + row, counts);
}

// An origin that pv_approach_scene left so far away is a miss, and could overflow a float.
PV_INLINE uint32_t far_rays(const pv_rays *rays, uint32_t row)
{
    vdouble farthest = vd_set(PV_FARTHEST_ORIGIN);
    return vd_bits(vd_less(farthest, vd3_max_norm(pv_ray_origins(rays, row)))) |
           vd_bits(vd_less(farthest, vd3_max_norm(pv_ray_origins(rays, row + PV_HALF)))) << PV_HALF;
}

void pv_sweep_trace(const pv_query *query, pv_rays *rays)
{
    for (uint32_t row = 0; row < rays->count; row += PV_LANES) {
        pv_clear_results(rays, query, query->kind, row);
        uint32_t lanes = pv_active_rays(rays, row) & ~far_rays(rays, row);
        if (lanes) {
            (query->kind == PV_QUERY_FIRST ? find_first
             : query->kind == PV_QUERY_ANY ? find_any
                                           : find_all)(query, rays, row, lanes);
        }
    }
}
