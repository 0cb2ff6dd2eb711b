// Each tile walks the part of the tree that it can see. Fragments meet in T-junctions, where no rule for their own
// edges could be watertight. So they decide only the samples that are clearly inside or outside. One within a hair of
// an edge asks the whole primitive by the exact rule, as a ray would, and is painted unless something nearer is there.

#include "render/painter.h"

enum { TILE_WALLS = 5 };

typedef struct {
    pv_tiling tiling;
    pv_projector view;
    const pv_bsp *bsp;
    size_t most_corners;
    double hair; // in pixels
} studio;

// An edge on the page: dx * x + dy * y + base is about the distance inside it.
typedef pv_slope edge;

typedef struct {
    const studio *shared;
    pv_tile *tile;
    pv_canvas *canvas; // NULL unless there are colours and glass
    pv_plane walls[TILE_WALLS];
    pv_clip_corners polygon;
    edge *edges;
    // The fragment in hand.
    uint32_t primitive;
    bool curved, glass;
    pv_slope nearness;
} painter;

// ---- Setting up

static void end_painter(void *data)
{
    studio *shared = data;
    pv_shading_free(&shared->tiling.shading);
    free(shared);
}

static void *begin_painter(const pv_frame *frame)
{
    studio *shared = calloc(1, sizeof *shared);
    if (!shared) {
        return NULL;
    }
    shared->view = pv_projector_of(frame);
    shared->hair = 0x1p-30 * fmax(shared->view.width, shared->view.height);
    shared->bsp = frame->bsp;
    if (!pv_tiling_prepare(&shared->tiling, frame)) {
        end_painter(shared);
        return NULL;
    }
    for (size_t i = 0; i < shared->bsp->tree.fragments.count; i++) {
        size_t count = shared->bsp->tree.fragments.items[i].count;
        shared->most_corners = count > shared->most_corners ? count : shared->most_corners;
    }
    return shared;
}

static void destroy_worker(void *data)
{
    painter *worker = data;
    free(worker->tile);
    free(worker->canvas);
    free(worker->polygon.items);
    free(worker->edges);
    free(worker);
}

static void *create_worker(const void *data)
{
    const studio *shared = data;
    const pv_tiling *tiling = &shared->tiling;
    painter *worker = calloc(1, sizeof *worker);
    if (!worker) {
        return NULL;
    }
    // A wall at most doubles the corners, and needs room for those before it too. So clipping never allocates.
    size_t room = shared->most_corners << (PV_VIEW_WALLS + 1);
    bool blends = tiling->shading.any_glass && tiling->color_layers > 0;
    worker->shared = shared;
    worker->tile = pv_tile_create(tiling);
    worker->canvas = blends ? pv_table_alloc((size_t)PV_TILE_COLUMNS * tiling->layer_count, sizeof(pv_canvas)) : NULL;
    worker->edges = pv_table_alloc(room, sizeof(edge));
    if (!worker->tile || (blends && !worker->canvas) || !worker->edges || !PV_RESERVE(worker->polygon, room)) {
        destroy_worker(worker);
        return NULL;
    }
    return worker;
}

// ---- One fragment

// Where a dab's first sample lies on the page.
PV_INLINE pv_vec3 place_of(const pv_tile *tile, pv_dab dab)
{
    return pv_vec3_make(tile->x + dab.column + 0.5 + tile->tiling->offsets[0][dab.layer],
                        tile->y + dab.row + 0.5 + tile->tiling->offsets[1][dab.layer], 0);
}

static uint32_t settle_doubts(const painter *worker, pv_dab dab, uint32_t doubts, vfloat nearness)
{
    const pv_tiling *tiling = &worker->shared->tiling;
    const pv_samples *samples = &worker->tile->samples[pv_dab_index(worker->tile, dab)];
    pv_vec3 place = place_of(worker->tile, dab);
    uint32_t painted = 0;
    PV_FOR_BITS (lane, doubts) {
        float there = samples->nearness[dab.row + lane];
        bool wins = fabsf(nearness[lane] - there) <= 0x1p-22F * there
                        ? (int32_t)worker->primitive < samples->primitives[dab.row + lane]
                        : nearness[lane] > there;
        vdouble3 origins;
        vdouble3 directions;
        pv_lens_rays(&tiling->lens, vd_set(place.x - 0.5), vd_set(place.y - 0.5 + lane), &origins, &directions);
        pv_vec3 origin = pv_vec3_make(origins.x[0], origins.y[0], origins.z[0]);
        pv_vec3 direction = pv_vec3_make(directions.x[0], directions.y[0], directions.z[0]);
        if (wins &&
            (worker->curved || pv_primitive_meets_line(tiling->frame->scene, worker->primitive, &origin, &direction))) {
            painted |= 1U << lane;
        }
    }
    return painted;
}

PV_INLINE void paint_dab(painter *worker, pv_dab dab)
{
    pv_tile *tile = worker->tile;
    pv_vec3 place = place_of(tile, dab);
    vfloat rows = v_from_ints(vi_lane_numbers());
    vdouble y[2] = {v_widen(rows, 0) + place.y, v_widen(rows, 1) + place.y};
    vdouble least[2] = {vd_set(INFINITY), vd_set(INFINITY)};
    for (const edge *side = worker->edges; side < worker->edges + worker->polygon.count; side++) {
        double at_top = side->dx * place.x + side->base;
        least[0] = vd_min(least[0], side->dy * y[0] + at_top);
        least[1] = vd_min(least[1], side->dy * y[1] + at_top);
    }
    vfloat inside = v_narrow(least[0], least[1]);
    vfloat hair = v_set((float)worker->shared->hair);
    uint32_t touched = v_bits(v_at_most(-hair, inside));
    if (!touched) {
        return;
    }
    double at_top = worker->nearness.dx * place.x + worker->nearness.base;
    vfloat nearness = v_narrow(worker->nearness.dy * y[0] + at_top, worker->nearness.dy * y[1] + at_top);
    nearness = v_max(nearness, v_set(0x1p-100F));
    uint32_t lanes = v_bits(v_less(hair, inside));
    if (PV_RARELY(lanes != touched)) {
        lanes |= settle_doubts(worker, dab, touched & ~lanes, nearness);
    }
    size_t index = pv_dab_index(tile, dab);
    if (worker->canvas && worker->glass && lanes) {
        pv_canvas_glaze(worker->canvas, tile, dab, lanes, worker->primitive, nearness);
    } else if (worker->canvas) {
        int32_t *unshaded = worker->canvas[index].unshaded + dab.row;
        vi_store(unshaded, vi_select(v_mask(lanes), vi_set(-1), vi_load(unshaded)));
    }
    int32_t *primitives = tile->samples[index].primitives + dab.row;
    float *stored = tile->samples[index].nearness + dab.row;
    vi_store(primitives, vi_select(v_mask(lanes), vi_set((int32_t)worker->primitive), vi_load(primitives)));
    v_store(stored, v_select(v_mask(lanes), nearness, v_load(stored)));
}

// Sets the edges from the polygon on the page, and returns its bounds.
static pv_bounds set_edges(painter *worker, bool from_front)
{
    const pv_clip_corner *corners = worker->polygon.items;
    pv_bounds bounds = pv_bounds_empty();
    for (size_t i = 0, before = worker->polygon.count - 1; i < worker->polygon.count; before = i++) {
        pv_vec3 run = pv_sub(corners[i].at, corners[before].at);
        double length = fabs(run.x) + fabs(run.y);
        double scale = (from_front == worker->shared->view.mirrors ? 1 : -1) / length;
        // The direction of a very short edge is mostly rounding, and its neighbours bound the polygon as well.
        worker->edges[i] =
            length > worker->shared->hair / 4
                ? (edge){-run.y * scale, run.x * scale, (run.y * corners[i].at.x - run.x * corners[i].at.y) * scale}
                : (edge){0, 0, INFINITY};
        pv_bounds_add(&bounds, corners[i].at);
    }
    // One that is too thin to have an inside leaves every sample to the exact rule.
    pv_vec3 size = pv_sub(bounds.high, bounds.low);
    worker->edges[0] = size.x + size.y < 16 * worker->shared->hair ? (edge){0, 0, 0} : worker->edges[0];
    return bounds;
}

// The tile's nearness is a linear function of the page's.
static pv_slope nearness_of(const studio *shared, const pv_plane *plane)
{
    pv_slope slope = pv_slope_of(&shared->view, plane);
    double far = shared->tiling.screen.far;
    return shared->view.perspective ? (pv_slope){far * slope.dx, far * slope.dy, far * slope.base - 1}
                                    : (pv_slope){slope.dx, slope.dy, slope.base + (far - shared->view.slid)};
}

static void paint_fragment(painter *worker, const pv_fragment *fragment)
{
    const studio *shared = worker->shared;
    const pv_facets *facets = &shared->bsp->facets;
    worker->polygon.count = fragment->count;
    for (uint32_t i = 0; i < fragment->count; i++) {
        worker->polygon.items[i] = (pv_clip_corner){shared->bsp->tree.corners.items[fragment->first + i], 0};
    }
    for (int wall = 0; wall < TILE_WALLS; wall++) {
        if (pv_side_of(worker->polygon.items, fragment->count, &(pv_cut){.plane = worker->walls[wall]}) ==
            PV_SIDE_BACK) {
            return;
        }
    }
    pv_plane plane = pv_facet_plane(facets, fragment->facet);
    double facing = pv_facing(&shared->view, &plane);
    if (!((shared->tiling.frame->cull_back ? facing : fabs(facing)) > 0x1p-48) ||
        !pv_project_polygon(&shared->view, &worker->polygon) || worker->polygon.count == 0) {
        return;
    }
    pv_tile *tile = worker->tile;
    pv_bounds bounds = set_edges(worker, facing > 0);
    worker->primitive = facets->list.items[fragment->facet].primitive;
    worker->curved = pv_facet_is_curved(facets, fragment->facet);
    worker->glass = worker->canvas &&
                    shared->tiling.shading.finishes[pv_material_of(facets->scene, worker->primitive)].is_glass > 0;
    worker->nearness = nearness_of(shared, &plane);
    for (int32_t layer = 0; layer < shared->tiling.layer_count; layer++) {
        pv_vec3 first = place_of(tile, (pv_dab){0, layer, 0});
        double top = bounds.low.y - first.y - shared->hair;
        double bottom = bounds.high.y - first.y + shared->hair;
        double left = bounds.low.x - first.x - shared->hair;
        double right = bounds.high.x - first.x + shared->hair;
        for (int32_t row = 0; row < PV_BAND_ROWS && row <= bottom; row += PV_LANES) {
            int32_t column = left > 0 ? (int32_t)left + 1 : 0;
            for (; row + PV_LANES - 1 >= top && column < PV_TILE_COLUMNS && column <= right; column++) {
                paint_dab(worker, (pv_dab){column, layer, row});
            }
        }
    }
}

// ---- Tiles

static bool is_in_view(const void *context, uint32_t node)
{
    const painter *worker = context;
    const pv_box_node *box = &worker->shared->bsp->tree.nodes.items[node].box;
    const pv_plane *walls = worker->walls;
    bool seen = true;
    for (const pv_plane *wall = walls; wall < walls + TILE_WALLS; wall++) {
        double along_z = wall->normal.z * (wall->normal.z > 0 ? box->high[2] : box->low[2]);
        seen &= pv_box_reach(box, wall->normal.x, wall->normal.y) + along_z >= wall->offset;
    }
    return seen;
}

static void paint_tile(painter *worker)
{
    const pv_projector *view = &worker->shared->view;
    pv_tile *tile = worker->tile;
    const double sides[4] = {tile->x, tile->x + PV_TILE_COLUMNS, tile->y, tile->y + PV_BAND_ROWS};
    for (int wall = 0; wall < 4; wall++) {
        worker->walls[wall] = pv_wall_at(view, wall, sides[wall]);
    }
    worker->walls[4] = view->walls[4].plane;
    pv_tile_clear(tile);
    if (worker->canvas) {
        pv_canvas_clear(worker->canvas, tile);
    }
    pv_bsp_walk walk = pv_bsp_walk_from(&worker->shared->bsp->tree, pv_viewpoint(view), !view->perspective, false);
    tile->is_blank = true;
    for (const pv_bsp_node *node; (node = pv_bsp_next(&walk, is_in_view, worker));) {
        tile->is_blank = false;
        for (uint32_t i = 0; i < node->count; i++) {
            paint_fragment(worker, pv_bsp_fragment(&walk, node, i));
        }
    }
}

static void draw_band(void *data, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    (void)stats;
    painter *worker = data;
    pv_tile *tile = worker->tile;
    const pv_rectangle *region = &tile->tiling->frame->region;
    tile->y = (region->y + band->y) / PV_BAND_ROWS * PV_BAND_ROWS;
    for (tile->x = (region->x + x0) / PV_TILE_COLUMNS * PV_TILE_COLUMNS; tile->x < region->x + x1;
         tile->x += PV_TILE_COLUMNS) {
        paint_tile(worker);
        pv_band rest = *band;
        if (worker->canvas && !tile->is_blank) {
            pv_canvas_develop(worker->canvas, tile, band, x0, x1);
            rest.color = NULL;
        }
        pv_tile_resolve(tile, &rest, x0, x1);
    }
}

const pv_method_table PV_ISA_NAME(pv_painter) = {begin_painter, end_painter, create_worker, destroy_worker, draw_band};
