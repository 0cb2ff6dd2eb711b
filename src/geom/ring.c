// Two planes compete for a face. Newell's shows the most area, but the lobes of a bow-tie cancel in it and leave
// noise. The plane of a large triangle of corners is always sound, but tilts with whichever corners it picks.

#include "geom/ring.h"

#include "geom/bounds.h"

static const pv_vec3 *farthest_from(const pv_vec3 *points, size_t count, const pv_vec3 *from)
{
    const pv_vec3 *farthest = from;
    double most = 0;
    for (const pv_vec3 *point = points; point < points + count; point++) {
        double distance = pv_sum_norm(pv_sub(*point, *from));
        if (distance > most || (distance == most && pv_vec3_precedes(*point, *farthest))) {
            most = distance;
            farthest = point;
        }
    }
    return farthest;
}

// Zero only when all the points lie on a line. The corners are picked by position alone, so that a copy of the face
// that starts elsewhere, or runs backwards, gets the same plane and ties with it.
static pv_vec3 spanning_normal(const pv_vec3 *points, size_t count)
{
    const pv_vec3 *least = points;
    for (const pv_vec3 *point = points; point < points + count; point++) {
        least = pv_vec3_precedes(*point, *least) ? point : least;
    }
    const pv_vec3 *a = farthest_from(points, count, least);
    const pv_vec3 *b = farthest_from(points, count, a);
    const pv_vec3 *third = a;
    pv_vec3 best = {{0, 0, 0}};
    for (const pv_vec3 *c = points; c < points + count; c++) {
        if (c != a && c != b) {
            pv_vec3 normal = pv_triangle_normal(a, b, c);
            double gain = pv_sum_norm(normal) - pv_sum_norm(best);
            if (gain > 0 || (gain == 0 && pv_vec3_precedes(*c, *third))) {
                best = normal;
                third = c;
            }
        }
    }
    return best;
}

static pv_vec3 newell_normal(const pv_vec3 *points, size_t count)
{
    pv_vec3 sum = {{0, 0, 0}};
    for (size_t i = 2; i < count; i++) {
        sum = pv_add(sum, pv_triangle_normal(points, &points[i - 1], &points[i]));
    }
    return sum;
}

// The width of the slab across `normal` that holds the points.
static double slab_width(const pv_vec3 *points, size_t count, pv_vec3 normal)
{
    double low = 0;
    double high = 0;
    for (size_t i = 1; i < count; i++) {
        double height = pv_dot(normal, pv_sub(points[i], points[0]));
        low = height < low ? height : low;
        high = height > high ? height : high;
    }
    return (high - low) / pv_length(normal);
}

pv_fit pv_fit_plane(const pv_vec3 *points, size_t outer_count, size_t count, pv_vec3 *normal)
{
    pv_vec3 spanning = pv_standard_normal(spanning_normal(points, outer_count));
    if (pv_sum_norm(spanning) == 0) {
        return PV_FIT_COLLINEAR;
    }
    pv_vec3 newell = pv_standard_normal(newell_normal(points, outer_count));
    if (pv_dot(spanning, newell) < 0) {
        spanning = pv_scale(spanning, -1);
    }
    double spanning_width = slab_width(points, count, spanning);
    double newell_width = pv_sum_norm(newell) > 0 ? slab_width(points, count, newell) : INFINITY;

    pv_bounds bounds = pv_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        pv_bounds_add(&bounds, points[i]);
    }
    double allowed = 2 * PV_PLANAR_TOLERANCE * pv_length(pv_sub(bounds.high, bounds.low));
    if (spanning_width <= allowed || newell_width <= allowed) {
        *normal = newell_width < spanning_width ? newell : spanning;
        return PV_FIT_PLANAR;
    }
    // Newell's view is the less likely to fold a warped face over itself, so it wins unless it fits far worse.
    *normal = newell_width <= 4 * spanning_width ? newell : spanning;
    return PV_FIT_NOT_PLANAR;
}

bool pv_ring_is_convex(const pv_vec2 *points, size_t count)
{
    pv_vec2 a = points[count - 2];
    pv_vec2 b = points[count - 1];
    int way = 0;
    int reversals = 0;
    for (size_t i = 0; i < count; i++) {
        pv_vec2 c = points[i];
        int turn = pv_orient2(a, b, c);
        reversals += pv_vec2_precedes(a, b) != pv_vec2_precedes(b, c);
        if (turn * way < 0 || pv_vec2_equal(b, c)) {
            return false;
        }
        way = turn != 0 ? turn : way;
        a = b;
        b = c;
    }
    return way != 0 && reversals == 2;
}
