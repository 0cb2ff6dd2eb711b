// A shear along the direction's dominant axis turns the line into the point (0, 0). The winding number is the signed
// count of edges that cross the positive x axis. Ties treat the point as (e, e * e) for an infinitely small e.

#include "geom/crossing.h"

#include "geom/predicates.h"

typedef struct {
    const pv_vec3 *origin, *direction;
    int x, y, z; // axes, with z the dominant one
} line_view;

typedef struct {
    const pv_vec3 *vertex;
    double x, y;
    double error; // bounds that of x and of y twice over, which also covers rounding their products
} sheared_corner;

static inline sheared_corner shear(const line_view *view, const pv_vec3 *vertex)
{
    const double *along = view->direction->at;
    double x = vertex->at[view->x] - view->origin->at[view->x];
    double y = vertex->at[view->y] - view->origin->at[view->y];
    double z = vertex->at[view->z] - view->origin->at[view->z];
    return (sheared_corner){vertex, x * along[view->z] - along[view->x] * z, y * along[view->z] - along[view->y] * z,
                            0x1p-50 * fabs(along[view->z]) * (fabs(x) + fabs(y) + fabs(z))};
}

static inline bool is_above(const line_view *view, const sheared_corner *corner)
{
    if (fabs(corner->y) > corner->error) {
        return corner->y > 0;
    }
    return pv_cross2_exact(pv_drop_axis(corner->vertex, view->x), pv_drop_axis(view->origin, view->x),
                           pv_drop_axis(view->direction, view->x), (pv_vec2){0, 0}) > 0;
}

static inline double turn(const sheared_corner *a, const sheared_corner *b)
{
    return a->x * b->y - a->y * b->x;
}

static inline bool turn_is_sure(const sheared_corner *a, const sheared_corner *b)
{
    return fabs(turn(a, b)) >
           a->error * (fabs(b->x) + fabs(b->y) + 2 * b->error) + b->error * (fabs(a->x) + fabs(a->y));
}

// 1 when the line passes to the left of the edge, -1 to its right and 0 through it.
static inline int side(const line_view *view, const sheared_corner *a, const sheared_corner *b)
{
    if (turn_is_sure(a, b)) {
        return pv_sign(turn(a, b));
    }
    return pv_sign(pv_volume_exact(a->vertex, b->vertex, view->origin, view->direction)) *
           pv_sign(view->direction->at[view->z]);
}

static int count_crossings(const line_view *view, const pv_vec3 *vertices, const uint32_t *ring, size_t count)
{
    int winding = 0;
    sheared_corner from = shear(view, &vertices[ring[count - 1]]);
    bool from_above = is_above(view, &from);
    for (size_t i = 0; i < count; i++) {
        sheared_corner to = shear(view, &vertices[ring[i]]);
        bool to_above = is_above(view, &to);
        int rise = to_above - from_above;
        if (rise != 0 && side(view, &from, &to) == rise) {
            winding += rise;
        }
        from = to;
        from_above = to_above;
    }
    return winding;
}

int pv_ring_winding_about_ray(const pv_vec3 *vertices, const uint32_t *ring, size_t count, const pv_vec3 *origin,
                              const pv_vec3 *direction)
{
    int z = pv_dominant_axis(*direction);
    line_view view = {origin, direction, (z + 1) % 3, (z + 2) % 3, z};
    int facing = pv_sign(direction->at[z]);
    if (count == 3) {
        // Three turns settle a triangle without a branch that depends on where the line passes.
        sheared_corner a = shear(&view, &vertices[ring[0]]);
        sheared_corner b = shear(&view, &vertices[ring[1]]);
        sheared_corner c = shear(&view, &vertices[ring[2]]);
        if (turn_is_sure(&a, &b) && turn_is_sure(&b, &c) && turn_is_sure(&c, &a)) {
            int lefts = (turn(&a, &b) > 0) + (turn(&b, &c) > 0) + (turn(&c, &a) > 0);
            return facing * ((lefts == 3) - (lefts == 0));
        }
    }
    return facing * count_crossings(&view, vertices, ring, count);
}
