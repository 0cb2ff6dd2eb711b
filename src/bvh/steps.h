// The steps that a walker can take. The common ones have no branch that depends on the data, so that the steps of many
// rays overlap in the processor (stream.simd.c).

#pragma once

#include "bvh/hits.h"
#include "bvh/polygon.h"

// ---- Nodes

typedef struct {
    vint met; // in the sign
    vfloat enter;
} pv_met_boxes;

PV_INLINE pv_met_boxes pv_meet_boxes(const pv_node *node, const pv_float_ray *ray)
{
    vfloat enter[3];
    vfloat leave[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        vfloat inverse = v_set(ray->inverse[axis]);
        vfloat at_zero = v_set(ray->depth_at_zero[axis]);
        size_t near = pv_opaque(ray->near_sides[axis]);
        enter[axis] = v_fma(v_load((const float *)node->sides + near), inverse, at_zero);
        leave[axis] = v_fma(v_load((const float *)node->sides + (near ^ PV_LANES)), inverse, at_zero);
    }
    vfloat last_in = v_max(v_max(v_set(0), enter[0]), v_max(enter[1], enter[2]));
    vfloat first_out = v_min(v_min(v_set(ray->far), leave[0]), v_min(leave[1], leave[2]));
    return (pv_met_boxes){pv_boxes_met(last_in, first_out), last_in};
}

PV_INLINE void pv_push_children(const pv_walk *walk, pv_walker *walker, const pv_node *node, pv_met_boxes boxes)
{
    vint children = vi_load(node->children);
    size_t stacked = walker->stacked;
    uint32_t lanes = 0;
    if (walk->kind == PV_QUERY_FIRST) {
        vint order = pv_node_order(node, walker->filter.octant);
        lanes = v_sign_bits(vi_permute(boxes.met, order));
        vi_store(walker->stack + stacked, vi_compress(lanes, vi_permute(children, order)));
        v_store(pv_stack_depths(walk, walker) + stacked, v_compress(lanes, v_permute(boxes.enter, order)));
    } else {
        lanes = v_sign_bits(boxes.met);
        vi_store(walker->stack + stacked, vi_compress(lanes, children));
    }
    walker->stacked = (uint32_t)stacked + (uint32_t)__builtin_popcount(lanes);
}

PV_INLINE void pv_node_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_node *node = pv_block(walk->blocks, walker->ref);
    pv_push_children(walk, walker, node, pv_meet_boxes(node, &walker->filter));
}

// ---- Triangles

// Whether any opaque hit that is clear of the ray's start ends its walk.
PV_INLINE bool pv_any_hit_blocks(const pv_walk *walk)
{
    return walk->kind == PV_QUERY_ANY && (!walk->picky || (walk->query->starts_on_ignored && !walk->query->cull));
}

PV_INLINE void pv_fetch_candidate(const pv_walk *walk, pv_walker *walker)
{
    const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
    walker->primitive = walk->slots[leaf->first_slot + (uint32_t)__builtin_ctz(walker->candidates)];
    pv_prefetch(&walk->planes[walker->primitive]);
}

// What the float filter knows of a leaf's triangles.
typedef struct {
    uint32_t triangles;            // those that matter to this walk
    vmask crossed, surely_crossed; // by the ray's line. A lane without a triangle is the first, but never the second
    vfloat room, doubt; // how far the hit lies within the ray's range, and the error of that; both times the area
} pv_met_triangles;

// Shears the vertices so that the ray is the depth axis (Woop, Benthin and Wald 2013).
PV_INLINE pv_met_triangles pv_meet_triangles(const pv_walk *walk, const pv_triangle_leaf *leaf, const pv_float_ray *ray)
{
    const char *columns = (const char *)leaf->vertices;
    vfloat z =
        v_fma(v_load((const float *)(columns + ray->axes[2])), v_set(ray->depth_sign), v_set(ray->leaf_offset[2]));
    vfloat x = v_fma(z, v_set(ray->shear[0]), v_load((const float *)(columns + ray->axes[0])) + ray->leaf_offset[0]);
    vfloat y = v_fma(z, v_set(ray->shear[1]), v_load((const float *)(columns + ray->axes[1])) + ray->leaf_offset[1]);
    vfloat3 corners[3];
    pv_leaf_corners(leaf, (vfloat3){x, y, z}, corners);
    vfloat3 a = corners[0];
    vfloat3 b = corners[1];
    vfloat3 c = corners[2];
    // Unfused, so that rounding never turns a sign: a triangle that seems to hold the ray is near it.
    vfloat3 weights = {b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x};
    vfloat inside = v_max(v_min3(weights.x, weights.y, weights.z), -v_max3(weights.x, weights.y, weights.z));

    vfloat area = weights.x + weights.y + weights.z;
    vfloat depth = v_flip(v_fma(weights.x, a.z, v_fma(weights.y, b.z, weights.z * c.z)), area);
    vfloat room = v_min(depth, v_fma(v_set(ray->far), v_abs(area), -depth));

    // An edge function is off by at most a vertex's error times the distances of the edge's ends from the ray.
    // That error times each corner's distance from the hit, summed, bounds the error of `room`.
    vfloat error = v_set(leaf->vertex_error) + ray->origin_error;
    vfloat span = v_fma(error, v_set(4), v_set(leaf->span));
    vfloat margin = error * span;

    uint32_t triangles = walk->kind == PV_QUERY_FIRST && !walk->picky ? leaf->distinct : leaf->triangles;
    return (pv_met_triangles){triangles, v_at_most(-margin, inside), v_less(margin, inside), room, margin * span};
}

// Finds the triangles whose edge functions and depths do not rule a hit out.
PV_INLINE void pv_triangle_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
    pv_met_triangles met = pv_meet_triangles(walk, leaf, &walker->filter);
    walker->candidates = (pv_lane_bits)(met.triangles & v_bits(met.crossed & v_at_most(-met.doubt, met.room)));
    walker->certain = (pv_lane_bits)v_bits(met.surely_crossed);
    if (pv_any_hit_blocks(walk)) {
        walker->in_range = (pv_lane_bits)v_bits(v_less(met.doubt, met.room));
    } else {
        pv_prefetch(walk->slots + leaf->first_slot + PV_LANES / 4);
    }
}

// Ends an any-hit walk that the filter alone shows to be blocked.
PV_INLINE void pv_block_if_certain(const pv_walk *walk, pv_walker *walker)
{
    if (pv_any_hit_blocks(walk)) {
        const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
        uint32_t blockers = walker->candidates & walker->certain & walker->in_range;
        pv_block_ray(walk, walker, (walk->query->tints ? blockers & leaf->opaque : blockers) != 0);
    }
}

// Judges the first candidate in double.
PV_INLINE void pv_candidate_step(const pv_walk *walk, pv_walker *walker)
{
    uint32_t primitive = walker->primitive;
    const pv_plane *plane = &walk->planes[primitive];
    pv_vec3 direction = pv_ray_direction(walk->rays, walker->ray);
    double t = pv_plane_t(plane, pv_ray_origin(walk->rays, walker->ray), direction);
    double facing = pv_dot(plane->normal, direction);
    uint32_t first = walker->candidates & -walker->candidates;
    walker->candidates ^= first;
    if (PV_RARELY(!(walker->certain & first))) {
        t = pv_ask_exact_rule(walk->scene, walk->rays, walker->ray, primitive, t);
    }
    pv_offer_hit(walk, walker, primitive, t, facing);
}

// ---- Polygons and quadrics: each takes two steps, so that the arithmetic is done before anything branches on it

// Whether the ray meets the polygon's plane within its range and within the polygon's bounds, or may do so.
PV_INLINE bool pv_polygon_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_polygon_leaf *leaf = pv_block(walk->blocks, walker->ref);
    const pv_rays *rays = walk->rays;
    uint32_t ray = walker->ray;
    pv_vec3 direction = pv_ray_direction(rays, ray);
    double t = pv_plane_t(&leaf->plane, pv_ray_origin(rays, ray), direction);
    double t_doubt = leaf->slack / fabs(pv_dot(leaf->plane.normal, direction));
    float margin = (float)(t_doubt * walk->scales->rate[ray]) + pv_polygon_rounding(leaf);
    double tmax = rays->tmax[ray];
    bool ruled_out = (t + t_doubt < rays->tmin[ray]) | (t - t_doubt > tmax);
    if (walk->kind == PV_QUERY_FIRST) {
        ruled_out |= t - t_doubt > walk->scales->nearest[ray] + walk->scales->tie[ray];
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        float place =
            (float)(rays->origin[leaf->axes[i]][ray] + t * rays->direction[leaf->axes[i]][ray] - leaf->corner[i]);
        ruled_out |= (place < -margin) | (place > leaf->size[i] + margin);
        walker->polygon_point[i] = place;
    }
    walker->polygon_point[2] = margin;
    walker->polygon_t = t;
    return !ruled_out;
}

PV_INLINE void pv_polygon_hit_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_polygon_leaf *leaf = pv_block(walk->blocks, walker->ref);
    const float *point = walker->polygon_point;
    pv_verdict verdict = pv_polygon_leaf_verdict(leaf, walk->scene, point[0], point[1], point[2]);
    double t = pv_t_if(verdict != PV_OUTSIDE, walker->polygon_t);
    if (PV_RARELY(verdict == PV_UNDECIDED)) {
        t = pv_ask_exact_rule(walk->scene, walk->rays, walker->ray, leaf->primitive, t);
    }
    pv_offer_hit(walk, walker, leaf->primitive, t,
                 pv_dot(leaf->plane.normal, pv_ray_direction(walk->rays, walker->ray)));
    if (walk->kind == PV_QUERY_FIRST) {
        pv_prune(walk, walker);
    }
}

PV_INLINE pv_quadric_roots pv_leaf_roots(const pv_walk *walk, const pv_walker *walker, bool cones)
{
    const pv_quadric_leaf *leaf = pv_block(walk->blocks, walker->ref);
    uint32_t ray = walker->ray;
    pv_quadric_lanes surfaces = {leaf->base, leaf->axis, leaf->radius, leaf->slope, leaf->length};
    pv_vec3 origin = pv_ray_origin(walk->rays, ray);
    pv_vec3 direction = pv_ray_direction(walk->rays, ray);
    pv_quadratic equation = pv_quadric_equation(&surfaces, cones, vd3_set(origin.at), vd3_set(direction.at));
    vdouble tmax = vd_set(walk->rays->tmax[ray]);
    if (walk->kind == PV_QUERY_FIRST) {
        tmax = vd_min(tmax, vd_set(walk->scales->nearest[ray] + walk->scales->tie[ray]));
    }
    vdouble tmin = vd_set(walk->rays->tmin[ray]);
    if (walk->picky && walk->query->among_glass) {
        tmin = vd_select(vd_mask(leaf->opaque), tmin, vd_max(tmin, vd_set(0)));
    }
    return pv_quadric_solve(&surfaces, cones, &equation, tmin, tmax);
}

// Whether the ray meets any of the leaf's surfaces.
PV_INLINE bool pv_quadric_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_quadric_leaf *leaf = pv_block(walk->blocks, walker->ref);
    pv_quadric_roots roots = leaf->cones ? pv_leaf_roots(walk, walker, true) : pv_leaf_roots(walk, walker, false);
    if (walk->picky && walk->query->ignores) {
        vint place = (vint)((vuint)vi_load(leaf) - walk->rays->ignore_first[walker->ray]); // it starts with them
        uint32_t ignored =
            v_bits(vi_less(vi_set(-1), place) & vi_less(place, vi_set((int32_t)walk->rays->ignore_count[walker->ray])));
        roots.found[0] &= ~ignored;
        roots.found[1] &= ~ignored;
    }
    if (walk->kind == PV_QUERY_FIRST && !(walk->picky && walk->query->cull)) {
        roots.found[1] &= ~roots.found[0];
    }
    walker->roots.t[0] = roots.t[0];
    walker->roots.t[1] = roots.t[1];
    walker->candidates = (roots.found[0] & leaf->quadrics) | (roots.found[1] & leaf->quadrics) << PV_HALF;
    if (pv_any_hit_blocks(walk)) {
        uint32_t blockers = walk->query->tints ? leaf->opaque : leaf->quadrics;
        pv_block_ray(walk, walker, (blockers & (roots.found[0] | roots.found[1])) != 0);
    }
    return walker->candidates != 0;
}

PV_INLINE void pv_quadric_hit_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_quadric_leaf *leaf = pv_block(walk->blocks, walker->ref);
    while (walker->candidates) {
        uint32_t root = (uint32_t)__builtin_ctz(walker->candidates);
        uint32_t lane = root % PV_HALF;
        uint32_t from_behind = root / PV_HALF ^ (leaf->inside_out >> lane & 1);
        walker->candidates &= walker->candidates - 1;
        pv_offer_hit(walk, walker, leaf->primitives[lane], walker->roots.t[root / PV_HALF][lane], from_behind - 0.5);
    }
    if (walk->kind == PV_QUERY_FIRST) {
        pv_prune(walk, walker);
    }
}
