// A block of rays, column by column, and the question that is asked of them.

#pragma once

#include "bvh/tree.h"

enum {
    PV_PACKET_RAYS = PV_LANES * PV_LANES,
    PV_FULL_BLOCK = 1024,     // enough that a stream's last, lonely rays cost little
    PV_FARTHEST_ORIGIN = 256, // the error bounds hold up to here
    PV_TINT_ONE = 1 << 16,    // the absorption that halves the light
    PV_TINT_BLACK = 32 * PV_TINT_ONE,
};

// A queue just short of full may still gain two packets. A file that traces single rays may ask for less.
#ifndef PV_BLOCK_RAYS
#define PV_BLOCK_RAYS (PV_FULL_BLOCK + 2 * 256 + 32)
#endif

#define PV_NO_HIT UINT32_MAX

// Rays are in the scene's local frame. One takes part when tmin <= tmax; the other fields of the rest may hold
// anything. Columns are read and written by whole vectors, past `count`.
typedef struct {
    _Alignas(64) double origin[3][PV_BLOCK_RAYS];
    double direction[3][PV_BLOCK_RAYS];
    double tmin[PV_BLOCK_RAYS], tmax[PV_BLOCK_RAYS];
    uint32_t ignore_first[PV_BLOCK_RAYS], ignore_count[PV_BLOCK_RAYS]; // primitives, when the query `ignores`

    double t[PV_BLOCK_RAYS];           // PV_QUERY_FIRST: infinite for a miss
    uint32_t primitive[PV_BLOCK_RAYS]; // PV_NO_HIT for a miss. PV_QUERY_ANY tells no more than that
    uint32_t tally[3][PV_BLOCK_RAYS];  // PV_QUERY_ALL: [0] is the count. With tints: the absorption of each colour
    uint32_t count;
} pv_rays;

typedef enum { PV_QUERY_FIRST, PV_QUERY_ANY, PV_QUERY_ALL } pv_query_kind;

// What a material takes from light that passes, as a logarithm in fixed point, so that the order of the
// crossings cannot change their sum.
typedef struct {
    uint32_t absorption[3];
    bool opaque;
} pv_tint;

typedef struct {
    double t;
    uint32_t ray, primitive;
} pv_logged_hit;

typedef struct {
    PV_ARRAY(pv_logged_hit) hits; // in no order
    bool out_of_memory;
} pv_hit_log;

// Keeps the hit if it `counts`.
PV_INLINE void pv_log_hit(pv_hit_log *log, pv_logged_hit hit, bool counts)
{
    if (PV_RESERVE(log->hits, 1)) {
        log->hits.items[log->hits.count] = hit;
        log->hits.count += counts;
    } else {
        log->out_of_memory = true;
    }
}

typedef struct {
    const pv_tree *tree;
    pv_query_kind kind;
    bool ignores;
    int cull;               // 1 skips faces that a ray meets from behind, -1 those it meets from the front
    bool starts_on_ignored; // rays ignore only a surface that they start from
    // For the tracer's bounces, and not for packets. Glass is not culled. Where it touches another surface, the way out
    // of it comes last, and only that way is hit before t = 0.
    bool among_glass;
    const pv_tint *tints; // PV_QUERY_ANY: one a material. NULL makes all opaque
    pv_hit_log *log;      // PV_QUERY_ALL: NULL only counts
} pv_query;

// Whether some hits within a ray's range do not count.
PV_INLINE bool pv_query_is_picky(const pv_query *query)
{
    return query->ignores || query->cull || query->among_glass;
}

PV_INLINE vdouble3 pv_load_column3(const double columns[3][PV_BLOCK_RAYS], size_t row)
{
    return (vdouble3){vd_load(columns[0] + row), vd_load(columns[1] + row), vd_load(columns[2] + row)};
}

PV_INLINE void pv_store_column3(double columns[3][PV_BLOCK_RAYS], size_t row, vdouble3 value)
{
    vd_store(columns[0] + row, value.x);
    vd_store(columns[1] + row, value.y);
    vd_store(columns[2] + row, value.z);
}

PV_INLINE vdouble3 pv_ray_origins(const pv_rays *rays, size_t row)
{
    return pv_load_column3(rays->origin, row);
}

PV_INLINE vdouble3 pv_ray_directions(const pv_rays *rays, size_t row)
{
    return pv_load_column3(rays->direction, row);
}

PV_INLINE pv_vec3 pv_ray_origin(const pv_rays *rays, size_t row)
{
    return pv_vec3_make(rays->origin[0][row], rays->origin[1][row], rays->origin[2][row]);
}

PV_INLINE pv_vec3 pv_ray_direction(const pv_rays *rays, size_t row)
{
    return pv_vec3_make(rays->direction[0][row], rays->direction[1][row], rays->direction[2][row]);
}

// Which of the PV_LANES rays from `row` on take part.
PV_INLINE uint32_t pv_active_rays(const pv_rays *rays, uint32_t row)
{
    uint32_t low = vd_bits(vd_at_most(vd_load(rays->tmin + row), vd_load(rays->tmax + row)));
    uint32_t high = vd_bits(vd_at_most(vd_load(rays->tmin + row + PV_HALF), vd_load(rays->tmax + row + PV_HALF)));
    return (low | high << PV_HALF) & pv_first_lanes(rays->count - row);
}

// Which of them pass through `primitive`.
PV_INLINE uint32_t pv_rays_ignoring(const pv_query *query, const pv_rays *rays, size_t row, uint32_t primitive)
{
    if (!query->ignores) {
        return 0;
    }
    vint place = (int32_t)primitive - vi_load(rays->ignore_first + row);
    return v_bits(vi_less(vi_set(-1), place) & vi_less(place, vi_load(rays->ignore_count + row)));
}

PV_INLINE void pv_clear_results(pv_rays *rays, const pv_query *query, pv_query_kind kind, size_t row)
{
    vi_store(rays->primitive + row, vi_set((int32_t)PV_NO_HIT));
    if (kind == PV_QUERY_FIRST) {
        vd_store(rays->t + row, vd_set(INFINITY));
        vd_store(rays->t + row + PV_HALF, vd_set(INFINITY));
    } else if (kind == PV_QUERY_ALL || query->tints) {
        for (int color = 0; color < 3; color++) {
            vi_store(rays->tally[color] + row, vi_set(0));
        }
    }
}

// Moves `lanes` of the PV_LANES doubles at `from` to `to` and on. `to` may be the same place or an earlier one.
PV_INLINE void pv_compress_doubles(double *to, const double *from, uint32_t lanes)
{
    vdouble low = vd_load(from);
    vdouble high = vd_load(from + PV_HALF);
    vd_store(to, vd_compress(pv_half_bits(lanes, 0), low));
    vd_store(to + __builtin_popcount(pv_half_bits(lanes, 0)), vd_compress(pv_half_bits(lanes, 1), high));
}

PV_INLINE void pv_compress_words(void *to, const void *from, uint32_t lanes)
{
    vi_store(to, vi_compress(lanes, vi_load(from)));
}

// Appends `lanes` of the PV_LANES rays from `row` on, without their results.
PV_INLINE void pv_append_rays(pv_rays *to, const pv_rays *from, uint32_t row, uint32_t lanes, bool ignores)
{
    uint32_t end = to->count;
    for (int axis = 0; axis < 3; axis++) {
        pv_compress_doubles(to->origin[axis] + end, from->origin[axis] + row, lanes);
        pv_compress_doubles(to->direction[axis] + end, from->direction[axis] + row, lanes);
    }
    pv_compress_doubles(to->tmin + end, from->tmin + row, lanes);
    pv_compress_doubles(to->tmax + end, from->tmax + row, lanes);
    if (ignores) {
        pv_compress_words(to->ignore_first + end, from->ignore_first + row, lanes);
        pv_compress_words(to->ignore_count + end, from->ignore_count + row, lanes);
    }
    to->count = end + (uint32_t)__builtin_popcount(lanes);
}

// Slides origins that are too far away along their rays, to beside the scene. Returns by how much t shrinks.
// It depends on the ray alone, so every path sees the same ray.
PV_INLINE vdouble pv_approach_scene(vdouble3 *origin, vdouble3 direction)
{
    vdmask far = vd_less(vd_set(PV_FARTHEST_ORIGIN), vd3_max_norm(*origin));
    if (!PV_RARELY(vd_bits(far))) {
        return vd_set(0);
    }
    vdouble travelled = vd_set(0);
    // A step leaves only its rounding between the origin and its closest approach, but that may itself be far.
    while (vd_bits(far)) {
        vdouble before = vd3_max_norm(*origin);
        vdouble advance = vd_select(far, -vd3_dot(*origin, direction) / vd3_dot(direction, direction), vd_set(0));
        *origin = vd3_add(*origin, vd3_scale(direction, advance));
        travelled += advance;
        far &= vd_less(vd_set(4), vd3_max_norm(*origin)) & vd_less(2 * vd3_max_norm(*origin), before);
    }
    return travelled;
}

// Hits this close in t are a tie: a thousand times the rounding of t on a plane that the ray meets squarely.
// `slowness` is 1 over the direction's largest component.
PV_INLINE vdouble pv_tie_width(vdouble3 origin, vdouble slowness)
{
    return 0x1p-42 * (1 + vd3_max_norm(origin)) * slowness;
}

typedef struct {
    vdouble3 normal;
    vdouble offset;
} pv_plane_lanes;

PV_INLINE pv_plane_lanes pv_load_planes(const pv_scene *scene, const uint32_t primitives[PV_HALF])
{
    vdouble first[2];
    vdouble second[2];
    vd_load_records(first, &scene->planes->normal.x, sizeof(pv_plane), primitives);
    vd_load_records(second, &scene->planes->normal.z, sizeof(pv_plane), primitives);
    return (pv_plane_lanes){{first[0], first[1], second[0]}, second[1]};
}

// The one formula for t on a flat primitive, in lanes and for one ray. The two round alike.
PV_INLINE vdouble pv_planes_t(const pv_plane_lanes *plane, vdouble3 origin, vdouble3 direction)
{
    return (plane->offset - vd3_dot(plane->normal, origin)) / vd3_dot(plane->normal, direction);
}

PV_INLINE double pv_plane_t(const pv_plane *plane, pv_vec3 origin, pv_vec3 direction)
{
    return (plane->offset - pv_dot(plane->normal, origin)) / pv_dot(plane->normal, direction);
}
