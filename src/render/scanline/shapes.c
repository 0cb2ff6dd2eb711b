// Rings are clipped to the guard band before the division (Sutherland and Hodgman 1974), which needs no near plane:
// the band's four sides meet at the eye. Clipping keeps the winding number of every point inside, so it suits concave
// and self-crossing rings too. An edge is always cut from its inner end, so the faces that share it agree.

#include "render/scanline/shapes.h"

#include <string.h>

enum { SIDES = 5, VECTOR_SLACK = 16 };

// Not negative on the inner side. `limits` are as pv_screen's window. The last side is the eye's own plane.
static double clearance(const pv_screen_point *point, const double limits[4], int side)
{
    if (side == SIDES - 1) {
        return point->depth;
    }
    double beyond = (side < 2 ? point->x : point->y) - limits[side] * point->weight;
    return side % 2 ? -beyond : beyond;
}

// A bit for each side that the point is outside.
static unsigned outcode(const pv_screen_point *point, const double limits[4])
{
    unsigned code = 0;
    for (int side = 0; side < SIDES; side++) {
        code |= (unsigned)(clearance(point, limits, side) < 0) << side;
    }
    return code;
}

static pv_screen_point cut_edge(const pv_screen_point *in, const pv_screen_point *out, double within, double without)
{
    double along = within / (within - without);
    return (pv_screen_point){in->x + (out->x - in->x) * along, in->y + (out->y - in->y) * along,
                             in->weight + (out->weight - in->weight) * along,
                             in->depth + (out->depth - in->depth) * along};
}

// Clips the ring in scratch[0].
static bool clip_ring(pv_shape_list *list, const double limits[4], int side)
{
    size_t count = list->scratch[0].count;
    list->scratch[1].count = 0;
    if (!PV_RESERVE(list->scratch[1], 2 * count)) {
        return false;
    }
    pv_screen_point *kept = list->scratch[1].items;
    for (size_t i = 0; i < count; i++) {
        const pv_screen_point *from = &list->scratch[0].items[i];
        const pv_screen_point *to = &list->scratch[0].items[i + 1 < count ? i + 1 : 0];
        double start = clearance(from, limits, side);
        double end = clearance(to, limits, side);
        if (start >= 0) {
            *kept++ = *from;
        }
        if ((start >= 0) != (end >= 0)) {
            *kept++ = start >= 0 ? cut_edge(from, to, start, end) : cut_edge(to, from, end, start);
        }
    }
    list->scratch[1].count = (size_t)(kept - list->scratch[1].items);
    __typeof__(list->scratch[0]) before = list->scratch[0];
    list->scratch[0] = list->scratch[1];
    list->scratch[1] = before;
    return true;
}

// Rounds as the corners of plain triangles are rounded.
static int32_t snap(const pv_screen *screen, double weighted, double weight)
{
    double unit = 1 << screen->subpixel_bits;
    double steps = weighted * (1 / weight) * unit;
    steps = steps > screen->guard[0] * unit ? steps : screen->guard[0] * unit;
    steps = steps < screen->guard[1] * unit ? steps : screen->guard[1] * unit;
    return (int32_t)(steps + PV_ROUNDER - PV_ROUNDER);
}

static const pv_screen_box EMPTY_BOX = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};

static void grow_box(pv_screen_box *box, int32_t x, int32_t y)
{
    const int32_t place[2] = {x, y};
    for (int axis = 0; axis < 2; axis++) {
        box->low[axis] = place[axis] < box->low[axis] ? place[axis] : box->low[axis];
        box->high[axis] = place[axis] > box->high[axis] ? place[axis] : box->high[axis];
    }
}

static void grow_nearness(pv_screen_shape *shape, const pv_screen *screen, const pv_screen_point *point)
{
    float nearness = point->weight > 0 ? (float)((screen->far - point->depth) / point->weight) : INFINITY;
    shape->nearness[0] = nearness < shape->nearness[0] ? nearness : shape->nearness[0];
    shape->nearness[1] = nearness > shape->nearness[1] ? nearness : shape->nearness[1];
}

// Appends the ring in scratch[0].
static bool keep_ring(pv_shape_list *list, const pv_screen *screen, pv_screen_shape *shape)
{
    size_t count = list->scratch[0].count;
    if (!PV_RESERVE(list->xs, count + 1 + VECTOR_SLACK) || !PV_RESERVE(list->ys, count + 1 + VECTOR_SLACK)) {
        return false;
    }
    pv_screen_ring ring = {list->xs.count, (uint32_t)count, EMPTY_BOX};
    int32_t *xs = list->xs.items + ring.first;
    int32_t *ys = list->ys.items + ring.first;
    for (size_t i = 0; i < count; i++) {
        const pv_screen_point *point = &list->scratch[0].items[i];
        xs[i] = snap(screen, point->x, point->weight);
        ys[i] = snap(screen, point->y, point->weight);
        grow_box(&ring.box, xs[i], ys[i]);
        if (shape->ring_count == 0) {
            grow_nearness(shape, screen, point);
        }
    }
    xs[count] = xs[0];
    ys[count] = ys[0];
    memset(xs + count + 1, 0, VECTOR_SLACK * sizeof *xs);
    memset(ys + count + 1, 0, VECTOR_SLACK * sizeof *ys);
    list->xs.count = list->ys.count = ring.first + count + 1;
    list->longest_ring = ring.count > list->longest_ring ? ring.count : list->longest_ring;
    shape->ring_count++;
    return PV_PUSH(list->rings, ring);
}

// Leaves out a ring that the window cannot show.
static bool add_ring(pv_shape_list *list, const pv_screen *screen, const pv_scene *scene, const uint32_t *corners,
                     uint32_t count, pv_screen_shape *shape)
{
    list->scratch[0].count = 0;
    if (!PV_RESERVE(list->scratch[0], count)) {
        return false;
    }
    const double guard[4] = {screen->guard[0], screen->guard[1], screen->guard[0], screen->guard[1]};
    unsigned all_outside = ~0U;
    unsigned any_beyond = 0;
    for (uint32_t i = 0; i < count; i++) {
        pv_screen_point point = pv_screen_project(screen, scene->vertices[corners[i]]);
        all_outside &= outcode(&point, screen->window);
        any_beyond |= outcode(&point, guard);
        list->scratch[0].items[list->scratch[0].count++] = point;
    }
    if (all_outside) {
        return true;
    }
    for (int side = 0; any_beyond && side < SIDES - screen->perspective; side++) {
        if (!clip_ring(list, guard, side)) {
            return false;
        }
    }
    return list->scratch[0].count < 3 || keep_ring(list, screen, shape);
}

// Such a face is seen edge-on, and where it passes the eye its corners could land anywhere.
static bool holds_eye(const pv_screen *screen, const pv_plane *plane, double thickness)
{
    double rounding = 0x1p-44 * (1 + pv_max_norm(screen->eye));
    return screen->perspective && fabs(plane->offset - pv_dot(plane->normal, screen->eye)) <= rounding + 4 * thickness;
}

static bool add_outline(pv_shape_list *list, const pv_screen *screen, const pv_scene *scene, pv_screen_shape *shape)
{
    const pv_primitive *primitive = &scene->primitives[shape->primitive];
    const pv_polygon *polygon = pv_is_triangle(*primitive) ? NULL : &scene->polygons[primitive->vertex[0]];
    if (holds_eye(screen, &scene->planes[shape->primitive], polygon ? polygon->thickness : 0)) {
        return true;
    }
    bool added = polygon || add_ring(list, screen, scene, primitive->vertex, 3, shape);
    for (uint32_t ring = 0; polygon && added && ring < polygon->ring_count && (!ring || shape->ring_count); ring++) {
        const uint32_t *starts = &scene->ring_starts[polygon->first_ring + ring];
        added = add_ring(list, screen, scene, scene->polygon_corners + starts[0], starts[1] - starts[0], shape);
    }
    if (!added || !shape->ring_count) {
        return added;
    }
    shape->box = list->rings.items[shape->first_ring].box;
    return PV_PUSH(list->shapes, *shape);
}

// Its box on the screen is that of its box in space, or everything if that reaches behind the eye.
static bool add_quadric(pv_shape_list *list, const pv_screen *screen, const pv_scene *scene, pv_screen_shape *shape)
{
    pv_vec3 ends[2];
    pv_primitive_bounds(scene, shape->primitive, &ends[0], &ends[1]);
    unsigned all_outside = ~0U;
    for (int corner = 0; corner < 8; corner++) {
        pv_screen_point point =
            pv_screen_project(screen, pv_vec3_make(ends[corner & 1].x, ends[corner >> 1 & 1].y, ends[corner >> 2].z));
        all_outside &= outcode(&point, screen->window);
        grow_nearness(shape, screen, &point);
        if (point.weight > 0) {
            grow_box(&shape->box, snap(screen, point.x, point.weight), snap(screen, point.y, point.weight));
            continue;
        }
        for (int end = 0; end < 2; end++) {
            grow_box(&shape->box, snap(screen, screen->guard[end], 1), snap(screen, screen->guard[end], 1));
        }
    }
    return all_outside || PV_PUSH(list->shapes, *shape);
}

bool pv_add_shape(pv_shape_list *list, const pv_screen *screen, const pv_scene *scene, uint32_t primitive)
{
    pv_screen_shape shape = {primitive, (uint32_t)list->rings.count, 0, {INFINITY, 0}, EMPTY_BOX};
    bool curved = scene->primitives[primitive].vertex[2] == PV_QUADRIC_MARK;
    return curved ? add_quadric(list, screen, scene, &shape) : add_outline(list, screen, scene, &shape);
}

void pv_shape_list_free(pv_shape_list *list)
{
    free(list->shapes.items);
    free(list->rings.items);
    free(list->xs.items);
    free(list->ys.items);
    free(list->scratch[0].items);
    free(list->scratch[1].items);
}
