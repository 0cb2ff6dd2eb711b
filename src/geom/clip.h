// Cutting convex polygons by planes (Sutherland and Hodgman 1974).
//
// Corners within a tolerance of the plane count as on it and stay where they are. A crossing is found from the edge's
// ends in one fixed order, so both halves of a polygon, and its neighbour across that edge, get the same point.

#pragma once

#include "base/memory.h"
#include "geom/vec3.h"

typedef struct {
    pv_vec3 at;
    uint64_t line; // names the line that the edge from here to the next corner lies on
} pv_clip_corner;

typedef PV_ARRAY(pv_clip_corner) pv_clip_corners;

typedef struct {
    pv_plane plane;
    double tolerance; // in units of dot(normal, point)
    uint64_t line;    // the name for edges that the cut makes
} pv_cut;

typedef enum { PV_SIDE_ON, PV_SIDE_FRONT, PV_SIDE_BACK, PV_SIDE_BOTH } pv_side;

static inline pv_cut pv_cut_reversed(pv_cut cut)
{
    cut.plane = (pv_plane){pv_scale(cut.plane.normal, -1), -cut.plane.offset};
    return cut;
}

static inline double pv_plane_height(const pv_plane *plane, pv_vec3 point)
{
    return pv_dot(plane->normal, point) - plane->offset;
}

static inline pv_side pv_side_of(const pv_clip_corner *corners, size_t count, const pv_cut *cut)
{
    int side = PV_SIDE_ON;
    for (size_t i = 0; i < count; i++) {
        double height = pv_plane_height(&cut->plane, corners[i].at);
        side |= (height > cut->tolerance) * PV_SIDE_FRONT | (height < -cut->tolerance) * PV_SIDE_BACK;
    }
    return (pv_side)side;
}

// Where the height is zero between two points whose heights differ in sign.
static inline pv_vec3 pv_plane_crossing(pv_vec3 a, double a_height, pv_vec3 b, double b_height)
{
    return pv_vec3_precedes(a, b) ? pv_lerp(a, b, a_height / (a_height - b_height))
                                  : pv_lerp(b, a, b_height / (b_height - a_height));
}

// Writes the part in front of the cut, and returns its number of corners. Rounding can make a polygon cross a plane
// more than twice, so `front` needs room for 2 * count.
static inline size_t pv_clip(const pv_clip_corner *corners, size_t count, const pv_cut *cut, pv_clip_corner *front)
{
    size_t kept = 0;
    double height = pv_plane_height(&cut->plane, corners[0].at);
    for (size_t i = 0; i < count; i++) {
        const pv_clip_corner *here = &corners[i];
        pv_vec3 next = corners[i + 1 < count ? i + 1 : 0].at;
        double next_height = pv_plane_height(&cut->plane, next);
        if (height >= -cut->tolerance) {
            front[kept++] = *here;
            if (next_height < -cut->tolerance) {
                if (height > cut->tolerance) {
                    front[kept++].at = pv_plane_crossing(here->at, height, next, next_height);
                }
                front[kept - 1].line = cut->line;
            }
        } else if (next_height > cut->tolerance) {
            front[kept++] = (pv_clip_corner){pv_plane_crossing(here->at, height, next, next_height), here->line};
        }
        height = next_height;
    }
    return kept;
}

// Appends to `to` what lies in front of the cut, of the polygon that is `count` corners of `from`. The two arrays may
// be the same. Returns the number of corners, or 0 without memory; some corner must lie in front.
static inline uint32_t pv_clip_append(pv_clip_corners *to, const pv_clip_corners *from, size_t first, size_t count,
                                      pv_cut cut)
{
    if (!PV_RESERVE(*to, 2 * count)) {
        return 0;
    }
    size_t kept = pv_clip(from->items + first, count, &cut, to->items + to->count);
    to->count += kept;
    return (uint32_t)kept;
}
