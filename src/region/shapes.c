#include "region/shapes.h"

#include "base/error.h"
#include "geom/ring.h"
#include "region/index.h"

// With more walls than this an index is quicker.
enum { FEW_WALLS = 12 };

static inline void widen(pv_box2 *box, pv_vec2 point)
{
    box->low.x = point.x < box->low.x ? point.x : box->low.x;
    box->low.y = point.y < box->low.y ? point.y : box->low.y;
    box->high.x = point.x > box->high.x ? point.x : box->high.x;
    box->high.y = point.y > box->high.y ? point.y : box->high.y;
}

pv_vec2 *pv_shapes_begin_ring(pv_shapes *shapes, size_t count, pv_error *error)
{
    if (count >= PV_MAX_SHAPE_CORNERS - shapes->corners.count) {
        pv_fail(error, PV_ERROR_LIMIT, "the polygons have more than the limit of %d corners", PV_MAX_SHAPE_CORNERS);
        return NULL;
    }
    if (!PV_RESERVE(shapes->corners, count + 1) || !PV_RESERVE(shapes->rings, 1)) {
        pv_fail_memory(error);
        return NULL;
    }
    return shapes->corners.items + shapes->corners.count;
}

void pv_shapes_end_ring(pv_shapes *shapes, size_t count, int32_t region, bool is_hole)
{
    shapes->lacks_outer_ring = is_hole ? shapes->lacks_outer_ring : count == 0;
    if (count == 0 || shapes->lacks_outer_ring) {
        return;
    }
    pv_vec2 *corners = shapes->corners.items + shapes->corners.count;
    pv_box2 box = {corners[0], corners[0]};
    uint32_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        widen(&box, corners[i]);
        if (!pv_vec2_equal(corners[i], corners[i - 1])) {
            corners[kept++] = corners[i];
        }
    }
    kept -= kept > 1 && pv_vec2_equal(corners[kept - 1], corners[0]);
    corners[kept] = corners[0];
    shapes->rings.items[shapes->rings.count++] =
        (pv_shape_ring){(uint32_t)shapes->corners.count, kept, region, is_hole, box};
    shapes->corners.count += kept + 1;
}

static bool bound_runs(pv_shapes *shapes)
{
    size_t count = shapes->corners.count;
    shapes->run_boxes = malloc((count / PV_RUN_EDGES + 1) * sizeof *shapes->run_boxes);
    for (size_t first = 0; shapes->run_boxes && first < count; first += PV_RUN_EDGES) {
        const pv_vec2 *corners = shapes->corners.items;
        pv_box2 box = {corners[first], corners[first]};
        for (size_t i = first + 1; i <= first + PV_RUN_EDGES && i < count; i++) {
            widen(&box, corners[i]);
        }
        shapes->run_boxes[first / PV_RUN_EDGES] = box;
    }
    return shapes->run_boxes != NULL;
}

static double size_of(pv_box2 box)
{
    return (box.high.x - box.low.x) + (box.high.y - box.low.y);
}

static bool is_one_convex_ring(const pv_shapes *shapes)
{
    if (shapes->are_regions || shapes->rings.count != 1 || shapes->rings.items[0].edge_count < 3) {
        return false;
    }
    const pv_vec2 *corners = shapes->corners.items;
    uint32_t count = shapes->rings.items[0].edge_count;
    // The turn between tiny edges underflows, which could hide a dent.
    for (uint32_t i = 0; i < count; i++) {
        if (fabs(corners[i + 1].x - corners[i].x) + fabs(corners[i + 1].y - corners[i].y) < 0x1p-300) {
            return false;
        }
    }
    return pv_ring_is_convex(corners, count);
}

// Klaiber, "Point inside of polygon revisited", comp.graphics, 1987. The ring's turn takes the place of his inner
// point.
static pv_status raise_walls(pv_shapes *shapes, pv_error *error)
{
    const pv_vec2 *corners = shapes->corners.items;
    uint32_t count = shapes->rings.items[0].edge_count;
    shapes->walls = malloc(count * sizeof *shapes->walls);
    if (!shapes->walls) {
        return pv_fail_memory(error);
    }
    for (uint32_t i = 0; shapes->turn == 0; i++) {
        shapes->turn = pv_orient2(corners[i], corners[i + 1], corners[(i + 2) % count]);
    }
    for (uint32_t i = 0; i < count; i++) {
        pv_vec2 along = {corners[i + 1].x - corners[i].x, corners[i + 1].y - corners[i].y};
        double length = shapes->turn * (fabs(along.x) + fabs(along.y));
        pv_wall2 wall = {-along.y / length, along.x / length, 0};
        wall.offset = -wall.x * (corners[i].x - shapes->box.low.x) - wall.y * (corners[i].y - shapes->box.low.y);
        shapes->walls[i] = wall;
    }
    // Within the box a distance carries fewer than 16 roundings, of terms no larger than the box.
    shapes->wall_margin = 0x1p-49 * size_of(shapes->box);
    return PV_OK;
}

pv_status pv_shapes_finish(pv_shapes *shapes, const pv_polygon_options *options, pv_error *error)
{
    pv_polygon_options chosen = options ? *options : (pv_polygon_options){0};
    if ((unsigned)chosen.fill_rule > PV_FILL_NONZERO || (unsigned)chosen.method > PV_POLYGON_GRID) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "fill_rule is not a pv_fill_rule, or method not a pv_polygon_method");
    }
    shapes->fill_mask = chosen.fill_rule == PV_FILL_EVENODD ? 1 : -1;
    shapes->method = chosen.method;
    shapes->box = shapes->rings.count ? shapes->rings.items[0].box : (pv_box2){0};
    for (size_t i = 1; i < shapes->rings.count; i++) {
        widen(&shapes->box, shapes->rings.items[i].box.low);
        widen(&shapes->box, shapes->rings.items[i].box.high);
    }
    pv_status status = bound_runs(shapes) ? pv_isa_choose(&shapes->isa, error) : pv_fail_memory(error);
    bool asked = chosen.method == PV_POLYGON_EDGE_PLANES;
    if (status != PV_OK || !(asked || (chosen.method == PV_POLYGON_AUTO && shapes->corners.count <= FEW_WALLS + 1))) {
        return status;
    }
    if (is_one_convex_ring(shapes)) {
        return raise_walls(shapes, error);
    }
    return asked ? pv_fail(error, PV_ERROR_ARGUMENT,
                           "edge planes need one convex polygon without holes; use the method auto")
                 : PV_OK;
}

void pv_shapes_free(pv_shapes *shapes)
{
    for (int i = 0; i < PV_INDEX_SIZES; i++) {
        pv_shape_index_destroy(atomic_load(&shapes->indexes[i]));
    }
    free(shapes->corners.items);
    free(shapes->rings.items);
    free(shapes->run_boxes);
    free(shapes->walls);
}
