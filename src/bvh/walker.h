// One ray on its way through the tree, and the steps it can take. The common steps have no branch that depends on
// the data, so that the steps of many rays overlap in the processor (stream.simd.c).
//
// The float filters measure depth: distance along the direction's dominant axis, from where the ray starts or
// reaches the scene. u is the unit roundoff, 2^-24.

#pragma once

#include "bvh/exact.h"
#include "bvh/polygon.h"
#include "bvh/quadric.h"
#include "bvh/rays.h"

typedef struct {
    _Alignas(64) float depth_at_zero[3]; // where the ray has a coordinate of 0
    float origin_error;
    float inverse[3]; // depth per unit on each axis
    float far;
    float leaf_offset[3]; // minus the origin, on the axes below; the last is times `depth_sign`
    float depth_sign;
    float shear[2];
    uint8_t near_sides[3]; // offsets into a node's sides
    uint8_t octant;
    uint8_t axes[4]; // byte offsets into a triangle leaf; the third is the dominant axis
} pv_float_ray;

// What turns a ray's t into depth, and settles its ties. Indexed like the block.
typedef struct {
    _Alignas(64) double start[PV_BLOCK_RAYS]; // t at depth 0
    double rate[PV_BLOCK_RAYS];               // depth for each unit of t
    double tie[PV_BLOCK_RAYS];                // hits within this of the nearest are a tie, which the lowest id wins
    double nearest[PV_BLOCK_RAYS];
} pv_ray_scales;

typedef struct {
    pv_float_ray filter;
    pv_ref ref; // where it stands
    uint32_t ray, stacked;
    pv_lane_bits candidates;        // the triangles, or the roots of quadrics, that are still to be judged
    pv_lane_bits certain, in_range; // those that the ray's line surely crosses; those surely within its range if so
    uint32_t primitive;             // of the first candidate
    bool walk_again;                // a tie's winner fell out of it, and the next in line is not known
    double polygon_t;
    float polygon_point[3]; // u, v, margin
    pv_quadric_roots roots;
    _Alignas(64) pv_ref stack[]; // then, `stack_capacity` on, each entry's depth as a float
} pv_walker;

// What all the rays of a block share. `kind` is a constant wherever this is inlined.
typedef struct {
    pv_query_kind kind;
    const pv_query *query;
    const pv_scene *scene;
    const char *blocks;
    const uint32_t *slots;
    const pv_plane *planes;
    pv_rays *rays;
    pv_ray_scales *scales;
    size_t stack_capacity;
    bool picky; // some hits do not count
} pv_walk;

PV_INLINE size_t pv_stack_capacity(const pv_tree *tree)
{
    return (tree->stack_size + PV_LANES + 15) / 16 * (size_t)16;
}

PV_INLINE pv_walk pv_walk_begin(const pv_query *query, pv_query_kind kind, pv_rays *rays, pv_ray_scales *scales)
{
    const pv_tree *tree = query->tree;
    return (pv_walk){kind,
                     query,
                     tree->scene,
                     tree->blocks,
                     tree->slots,
                     tree->scene->planes,
                     rays,
                     scales,
                     pv_stack_capacity(tree),
                     pv_query_is_picky(query)};
}

PV_INLINE float *pv_stack_depths(const pv_walk *walk, pv_walker *walker)
{
    return (float *)walker->stack + walk->stack_capacity;
}

// ---- Setting out

typedef struct {
    vdouble3 origin, direction;
    vdouble far;
} pv_depth_rays;

PV_INLINE pv_depth_rays pv_measure_in_depth(const pv_walk *walk, size_t row)
{
    vdouble3 origin = pv_ray_origins(walk->rays, row);
    vdouble3 direction = pv_ray_directions(walk->rays, row);
    vdouble rate = vd3_max_norm(direction);
    vdouble t_per_depth = 1 / rate;
    vdouble3 unit = vd3_scale(direction, t_per_depth);
    vdouble along = vd_select(vd_at_most(rate, vd_abs(direction.x)), origin.x * unit.x,
                              vd_select(vd_at_most(rate, vd_abs(direction.y)), origin.y * unit.y, origin.z * unit.z));
    // The scene lies from -1 to 1. Starting just before that keeps a distant origin's rounding out of the filters.
    vdouble start = vd_max((-1.02 - along) * t_per_depth, vd_load(walk->rays->tmin + row));
    vd_store(walk->scales->rate + row, rate);
    if (walk->kind == PV_QUERY_FIRST) {
        vd_store(walk->scales->start + row, start);
        vd_store(walk->scales->tie + row, pv_tie_width(origin, t_per_depth));
        vd_store(walk->scales->nearest + row, vd_set(INFINITY));
    }
    return (pv_depth_rays){vd3_add(origin, vd3_scale(direction, start)), unit,
                           vd_min(vd_set(2.25), (vd_load(walk->rays->tmax + row) - start) * rate)};
}

PV_INLINE vfloat pv_inverse_speed(vfloat speed)
{
    return v_flip(1.0F / v_max(v_abs(speed), v_set(1e-18F)), speed);
}

PV_INLINE void pv_clip_to_slab(const pv_tree *tree, int axis, vfloat origin, vfloat inverse, vfloat *enter,
                               vfloat *leave)
{
    vfloat low = (tree->low[axis] - origin) * inverse;
    vfloat high = (tree->high[axis] - origin) * inverse;
    *enter = v_max(*enter, v_min(low, high));
    *leave = v_min(*leave, v_max(low, high));
}

PV_INLINE void pv_store_prepared(float *first, bool single, vfloat a, vfloat b, vfloat c, vfloat d)
{
    if (single) {
        memcpy(first, (float[4]){a[0], b[0], c[0], d[0]}, 4 * sizeof *first);
    } else {
        v_store_records(first, sizeof(pv_float_ray), a, b, c, d);
    }
}

// Prepares PV_LANES rays from `row` on, or a `single` one, and marks them as misses. Returns those that may hit the
// scene.
PV_INLINE uint32_t pv_prepare_rays(const pv_walk *walk, uint32_t row, bool single, pv_float_ray *prepared)
{
    pv_clear_results(walk->rays, walk->query, walk->kind, row);
    pv_depth_rays low = pv_measure_in_depth(walk, row);
    pv_depth_rays high = single ? low : pv_measure_in_depth(walk, row + PV_HALF);
    vfloat3 origin = v3_narrow(low.origin, high.origin);
    vfloat3 speed = v3_narrow(low.direction, high.direction);
    vfloat far = v_narrow(low.far, high.far) + 0x1p-30F; // a range of no length must still enter boxes
    vfloat3 inverse = {pv_inverse_speed(speed.x), pv_inverse_speed(speed.y), pv_inverse_speed(speed.z)};
    vfloat reach = v_max3(v_abs(origin.x), v_abs(origin.y), v_abs(origin.z));

    vfloat enter = v_set(0);
    vfloat leave = far;
    if (!single) {
        pv_clip_to_slab(walk->query->tree, 0, origin.x, inverse.x, &enter, &leave);
        pv_clip_to_slab(walk->query->tree, 1, origin.y, inverse.y, &enter, &leave);
        pv_clip_to_slab(walk->query->tree, 2, origin.z, inverse.z, &enter, &leave);
    }
    uint32_t live = pv_active_rays(walk->rays, row) & v_bits(v_at_most(enter, leave) & v_less(reach, v_set(4)));
    if (!live) {
        return 0;
    }

    // Rotate the axes so that the dominant one comes last.
    vmask along_x = v_at_most(v_set(1), v_abs(speed.x));
    vmask along_y = v_at_most(v_set(1), v_abs(speed.y));
    vfloat3 place = v3_select(along_x, (vfloat3){origin.y, origin.z, origin.x},
                              v3_select(along_y, (vfloat3){origin.z, origin.x, origin.y}, origin));
    vfloat3 shear = v3_select(along_x, (vfloat3){speed.y, speed.z, speed.x},
                              v3_select(along_y, (vfloat3){speed.z, speed.x, speed.y}, speed));
    vint axes = vi_select(along_x, vi_set(0x000201), vi_select(along_y, vi_set(0x010002), vi_set(0x020100)));
    vint planes = vi_set(0x040200 * PV_LANES) + ((vint)speed.x >> 31 & (PV_LANES | 1 << 24)) +
                  ((vint)speed.y >> 31 & (PV_LANES << 8 | 2 << 24)) +
                  ((vint)speed.z >> 31 & (PV_LANES << 16 | 4 << 24));

    pv_store_prepared(prepared->depth_at_zero, single, -origin.x * inverse.x, -origin.y * inverse.y,
                      -origin.z * inverse.z, reach * PV_VERTEX_ERROR + 0x1p-40F);
    pv_store_prepared(prepared->inverse, single, inverse.x, inverse.y, inverse.z, far);
    pv_store_prepared(prepared->leaf_offset, single, -place.x, -place.y, -place.z * shear.z, shear.z);
    pv_store_prepared(prepared->shear, single, -shear.x, -shear.y, (vfloat)planes, (vfloat)(axes * (4 * PV_LANES)));
    return live;
}

PV_INLINE void pv_start_at_root(const pv_walk *walk, pv_walker *walker)
{
    walker->ref = PV_REF_NODE;
    walker->stacked = 1;
    if (walk->kind == PV_QUERY_FIRST) {
        walker->walk_again = false;
    }
}

// Once for each walker: the bottom of its stack ends a walk, and no hit is near enough to remove it.
PV_INLINE void pv_walker_init(const pv_walk *walk, pv_walker *walker)
{
    walker->stack[0] = PV_REF_END;
    walker->walk_again = false;
    pv_stack_depths(walk, walker)[0] = -INFINITY;
}

PV_INLINE pv_ref pv_pop(pv_walker *walker)
{
    return walker->ref = walker->stack[--walker->stacked];
}

// ---- Nodes

// Pushes the children that the ray meets. The rounding of a side's depth is at most 6u of that depth, which the factor
// below allows for, plus a part that grows with the side's coordinate, which its padding does.
PV_INLINE void pv_node_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_node *node = pv_block(walk->blocks, walker->ref);
    const pv_float_ray *ray = &walker->filter;
    vfloat enter = v_set(0);
    vfloat leave = v_set(ray->far);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        vfloat inverse = v_set(ray->inverse[axis]);
        vfloat at_zero = v_set(ray->depth_at_zero[axis]);
        size_t near = ray->near_sides[axis];
        enter = v_max(enter, v_fma(v_load((const float *)node->sides + near), inverse, at_zero));
        leave = v_min(leave, v_fma(v_load((const float *)node->sides + (near ^ PV_LANES)), inverse, at_zero));
    }
    vint met = (vint)v_fma(leave, v_set(-1 - 0x1p-20F), enter); // in the sign
    vint children = vi_load(node->children);
    size_t stacked = walker->stacked;
    uint32_t lanes = 0;
    if (walk->kind == PV_QUERY_FIRST) {
        vint order = pv_node_order(node, ray->octant);
        lanes = v_sign_bits(vi_permute(met, order));
        vi_store(walker->stack + stacked, vi_compress(lanes, vi_permute(children, order)));
        v_store(pv_stack_depths(walk, walker) + stacked, v_compress(lanes, v_permute(enter, order)));
    } else {
        lanes = v_sign_bits(met);
        vi_store(walker->stack + stacked, vi_compress(lanes, children));
    }
    walker->stacked = (uint32_t)stacked + (uint32_t)__builtin_popcount(lanes);
}

// ---- Hits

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

// Drops what lies beyond the nearest hit, so that popping needs no test.
PV_INLINE void pv_prune(const pv_walk *walk, pv_walker *walker)
{
    uint32_t ray = walker->ray;
    double depth = (walk->scales->nearest[ray] - walk->scales->start[ray]) * walk->scales->rate[ray];
    vfloat far = v_set((float)(depth * (1 + 0x1p-19) + 0x1p-30));
    walker->filter.far = v_min(far, v_set(walker->filter.far))[0];
    float *depths = pv_stack_depths(walk, walker);
    uint32_t stacked = walker->stacked;
    uint32_t kept = 0;
    uint32_t entry = 0;
    do {
        vfloat entered = v_load(depths + entry);
        uint32_t near =
            v_bits(v_at_most(entered, far) & vi_less(vi_lane_numbers(), vi_set((int32_t)(stacked - entry))));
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
    if (walk->kind == PV_QUERY_FIRST) {
        pv_keep_if_nearer(walk, walker, primitive, pv_t_if(counts, t));
    } else if (walk->kind == PV_QUERY_ALL) {
        walk->rays->tally[0][ray] += counts;
        pv_hit_log *log = walk->query->log;
        if (log && PV_RESERVE(log->hits, 1)) {
            log->hits.items[log->hits.count] = (pv_logged_hit){t, ray, primitive};
            log->hits.count += counts;
        } else if (log) {
            log->out_of_memory = true;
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

// Whether any opaque hit that is clear of the ray's start ends its walk.
PV_INLINE bool pv_any_hit_blocks(const pv_walk *walk)
{
    return walk->kind == PV_QUERY_ANY && (!walk->picky || (walk->query->starts_on_ignored && !walk->query->cull));
}

// ---- Triangles

PV_INLINE void pv_fetch_candidate(const pv_walk *walk, pv_walker *walker)
{
    const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
    walker->primitive = walk->slots[leaf->first_slot + (uint32_t)__builtin_ctz(walker->candidates)];
    __builtin_prefetch(&walk->planes[walker->primitive]);
}

// Shears the vertices so that the ray is the depth axis (Woop, Benthin and Wald 2013), and finds the triangles whose
// edge functions and depths do not rule a hit out.
PV_INLINE void pv_triangle_step(const pv_walk *walk, pv_walker *walker)
{
    const pv_triangle_leaf *leaf = pv_block(walk->blocks, walker->ref);
    const pv_float_ray *ray = &walker->filter;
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

    // The hit's depth, and its room within the ray's range, both times the area.
    vfloat area = weights.x + weights.y + weights.z;
    vfloat depth = v_flip(v_fma(weights.x, a.z, v_fma(weights.y, b.z, weights.z * c.z)), area);
    vfloat room = v_min(depth, v_fma(v_set(ray->far), v_abs(area), -depth));

    // An edge function is off by at most a vertex's error times the distances of the edge's ends from the ray.
    // That error times each corner's distance from the hit, summed, bounds the error of `room`.
    vfloat error = v_set(leaf->vertex_error) + ray->origin_error;
    vfloat span = v_fma(error, v_set(4), v_set(leaf->span));
    vfloat margin = error * span;
    vfloat doubt = margin * span;

    uint32_t triangles = walk->kind == PV_QUERY_FIRST && !walk->picky ? leaf->distinct : leaf->triangles;
    vmask possible = v_mask(triangles) & v_at_most(-margin, inside) & v_at_most(-doubt, room);
    vmask certain = v_less(margin, inside);
    walker->candidates = (pv_lane_bits)v_bits(possible);
    walker->certain = (pv_lane_bits)v_bits(certain);
    if (pv_any_hit_blocks(walk)) {
        walker->in_range = (pv_lane_bits)v_bits(v_less(doubt, room));
    } else {
        __builtin_prefetch(walk->slots + leaf->first_slot + PV_LANES / 4);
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

// ---- One ray by itself

// Takes the walker through the leaf that it stands at.
PV_INLINE void pv_visit_leaf(const pv_walk *walk, pv_walker *walker)
{
    pv_ref ref = walker->ref;
    if (pv_ref_kind(ref) == PV_REF_TRIANGLES) {
        pv_triangle_step(walk, walker);
        pv_block_if_certain(walk, walker);
        while (walker->candidates) {
            pv_fetch_candidate(walk, walker);
            pv_candidate_step(walk, walker);
            if (walk->kind == PV_QUERY_FIRST) {
                pv_prune(walk, walker);
            }
        }
    } else if (pv_ref_kind(ref) == PV_REF_POLYGON) {
        if (pv_polygon_step(walk, walker)) {
            pv_polygon_hit_step(walk, walker);
        }
    } else if (pv_quadric_step(walk, walker)) {
        pv_quadric_hit_step(walk, walker);
    }
}

PV_INLINE bool pv_is_blocked(const pv_walk *walk, const pv_walker *walker)
{
    return walk->kind == PV_QUERY_ANY && walk->rays->primitive[walker->ray] != PV_NO_HIT;
}

PV_INLINE void pv_walk_bsp(const pv_walk *walk, pv_walker *walker)
{
    const pv_tree *tree = walk->query->tree;
    const pv_bsp_ray ray = {&tree->bsp, walker->filter.depth_at_zero, walker->filter.inverse, &walker->filter.far};
    do {
        pv_start_at_root(walk, walker);
        pv_bsp_walk order = pv_bsp_walk_along(&ray);
        while (!pv_is_blocked(walk, walker) && pv_bsp_next(&order, pv_bsp_ray_wants, &ray)) {
            const uint32_t *leaves = tree->bsp.first_groups + order.node;
            for (uint32_t leaf = leaves[0]; leaf < leaves[1] && !pv_is_blocked(walk, walker); leaf++) {
                if (pv_bsp_ray_meets(&ray, &tree->bsp.groups.items[leaf])) {
                    walker->ref = tree->lists[0][leaf].ref;
                    pv_visit_leaf(walk, walker);
                }
            }
        }
    } while (walk->kind == PV_QUERY_FIRST && walker->walk_again);
}

// The plain search tests every leaf. The presorted one goes on past its first hit while the next leaf starts before
// that hit in z, since overlapping polygons may still be nearer.
PV_INLINE void pv_walk_list(const pv_walk *walk, pv_walker *walker)
{
    const pv_tree *tree = walk->query->tree;
    if (tree->bsp.tree && tree->bsp.tree->nodes.count > 0) {
        pv_walk_bsp(walk, walker);
        return;
    }
    const pv_float_ray *ray = &walker->filter;
    bool down = ray->inverse[2] < 0;
    float start = -ray->depth_at_zero[2] / fabsf(ray->inverse[2]) + 0x1p-18F;
    do {
        pv_start_at_root(walk, walker);
        for (const pv_list_entry *entry = tree->lists[down]; entry < tree->lists[down] + tree->list_length; entry++) {
            if (pv_is_blocked(walk, walker) || entry->nearest > start + ray->far / fabsf(ray->inverse[2])) {
                break;
            }
            walker->ref = entry->ref;
            pv_visit_leaf(walk, walker);
        }
    } while (walk->kind == PV_QUERY_FIRST && walker->walk_again);
}
