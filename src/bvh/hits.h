// What a walker does with a hit, for each kind of query.

#pragma once

#include "bvh/exact.h"
#include "bvh/walker.h"

// `facing` is positive when the ray meets the surface from behind.
PV_INLINE bool pv_hit_is_unwanted(const pv_walk *walk, uint32_t ray, uint32_t primitive, double *t, double facing)
{
    const pv_query *query = walk->query;
    bool unwanted = facing * query->cull > 0;
    if (query->among_glass) {
        static const double DELAYS[2] = {0, 0x1p-36}; // more than a tie, and less than the tracer's clearance
        bool glass = pv_is_glass(walk->scene, primitive);
        unwanted = (glass & (*t < 0) & (facing < 0)) | (!glass & unwanted);
        *t += DELAYS[glass & (facing > 0)];
    }
    if (query->ignores) {
        unwanted |= primitive - walk->rays->ignore_first[ray] < walk->rays->ignore_count[ray];
    }
    return unwanted;
}

// `t`, or NaN. A compiler would choose with a branch.
PV_INLINE double pv_t_if(bool counts, double t)
{
    static const double SPOILERS[2] = {NAN, -0.0};
    return t + SPOILERS[counts];
}

// The winner is the lowest primitive within `tie` of the nearest hit of all, in whatever order they come.
PV_INLINE void pv_settle_tie(const pv_walk *walk, pv_walker *walker, uint32_t primitive, double t)
{
    uint32_t ray = walker->ray;
    double nearest = walk->scales->nearest[ray];
    double tie = walk->scales->tie[ray];
    if (t < nearest) {
        walk->scales->nearest[ray] = t;
        if (walk->rays->t[ray] > t + tie) {
            walker->walk_again |= nearest <= t + tie;
            walk->rays->primitive[ray] = PV_NO_HIT;
        }
    }
    if (t <= nearest + tie && primitive < walk->rays->primitive[ray]) {
        walk->rays->primitive[ray] = primitive;
        walk->rays->t[ray] = t;
    }
}

PV_INLINE void pv_keep_if_nearer(const pv_walk *walk, pv_walker *walker, uint32_t primitive, double t)
{
    uint32_t ray = walker->ray;
    double nearest = walk->scales->nearest[ray];
    if (PV_RARELY(fabs(t - nearest) <= 2 * walk->scales->tie[ray])) {
        pv_settle_tie(walk, walker, primitive, t);
        return;
    }
    walk->rays->primitive[ray] ^= (walk->rays->primitive[ray] ^ primitive) & -(uint32_t)pv_opaque(t < nearest);
    walk->rays->t[ray] = vd_min(vd_set(t), vd_set(walk->rays->t[ray]))[0];
    walk->scales->nearest[ray] = vd_min(vd_set(t), vd_set(nearest))[0];
}

// Drops what lies beyond the nearest hit, so that a stream pops without a test.
PV_INLINE void pv_prune(const pv_walk *walk, pv_walker *walker)
{
    uint32_t ray = walker->ray;
    double depth = (walk->scales->nearest[ray] - walk->scales->start[ray]) * walk->scales->rate[ray];
    vfloat far = v_set((float)(depth * (1 + 0x1p-19) + 0x1p-30));
    walker->filter.far = v_min(far, v_set(walker->filter.far))[0];
    if (walk->alone) {
        return;
    }
    float *depths = pv_stack_depths(walk, walker);
    uint32_t stacked = walker->stacked;
    uint32_t kept = 0;
    uint32_t entry = 0;
    do {
        vfloat entered = v_load(depths + entry);
        uint32_t near = v_sign_bits(~(vint)(far - entered) & (vi_lane_numbers() - (int32_t)(stacked - entry)));
        pv_compress_words(walker->stack + kept, walker->stack + entry, near);
        v_store(depths + kept, v_compress(near, entered));
        kept += (uint32_t)__builtin_popcount(near);
        entry += PV_LANES;
    } while (PV_RARELY(entry < stacked));
    walker->stacked = kept;
}

// Ends the walk when `blocked`.
PV_INLINE void pv_block_ray(const pv_walk *walk, pv_walker *walker, bool blocked)
{
    uint32_t open = (uint32_t)blocked - 1;
    walk->rays->primitive[walker->ray] &= open;
    walker->stacked = (walker->stacked & open) | blocked;
    walker->candidates &= open;
}

PV_INLINE void pv_pass_through(const pv_walk *walk, pv_walker *walker, uint32_t primitive)
{
    const pv_tint *tint = &walk->query->tints[pv_material_of(walk->scene, primitive)];
    for (int color = 0; color < 3; color++) {
        uint32_t sum = walk->rays->tally[color][walker->ray] + tint->absorption[color];
        walk->rays->tally[color][walker->ray] = sum < PV_TINT_BLACK ? sum : PV_TINT_BLACK;
    }
    pv_block_ray(walk, walker, tint->opaque);
}

// The ray's line meets `primitive` at `t`, unless that is NaN.
PV_INLINE void pv_offer_hit(const pv_walk *walk, pv_walker *walker, uint32_t primitive, double t, double facing)
{
    uint32_t ray = walker->ray;
    bool counts = (t >= walk->rays->tmin[ray]) & (t <= walk->rays->tmax[ray]);
    if (walk->picky) {
        counts &= !pv_hit_is_unwanted(walk, ray, primitive, &t, facing);
    }
    if (walk->alone && !counts) {
        return;
    }
    if (walk->kind == PV_QUERY_FIRST) {
        pv_keep_if_nearer(walk, walker, primitive, walk->alone ? t : pv_t_if(counts, t));
    } else if (walk->kind == PV_QUERY_ALL) {
        walk->rays->tally[0][ray] += counts;
        if (walk->query->log) {
            pv_log_hit(walk->query->log, (pv_logged_hit){t, ray, primitive}, counts);
        }
    } else if (!walk->query->tints) {
        pv_block_ray(walk, walker, counts);
    } else if (counts) {
        pv_pass_through(walk, walker, primitive);
    }
}

static __attribute__((noinline, unused)) double pv_ask_exact_rule(const pv_scene *scene, const pv_rays *rays,
                                                                  uint32_t ray, uint32_t primitive, double t)
{
    pv_vec3 origin = pv_ray_origin(rays, ray);
    pv_vec3 direction = pv_ray_direction(rays, ray);
    return pv_exact_hit(scene, primitive, &origin, &direction, t);
}
