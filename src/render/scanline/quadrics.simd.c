// Spheres and cones are solved at each sample of their boxes, by the ray tracer's equation. Unlike triangles that
// stand for them, that is exact at any size of picture, and takes no memory.

#include "bvh/quadric.h"
#include "render/scanline/draw.h"

enum { DRAWN_PER_FLOORS = 8 }; // finding the floors costs about as much as a small sphere

typedef struct {
    pv_quadric_lanes surface;
    bool is_cone;
    uint32_t shown[2]; // all lanes or none: whether the side where rays go in, and where they come out, is drawn
} quadric_view;

// The nearness of what PV_HALF rays meet, or 0.
PV_INLINE vdouble meet(const pv_tiling *tiling, const quadric_view *view, vdouble x, vdouble y)
{
    vdouble3 origin;
    vdouble3 direction;
    pv_lens_rays(&tiling->lens, x, y, &origin, &direction);
    pv_quadratic equation = pv_quadric_equation(&view->surface, view->is_cone, origin, direction);
    if (!pv_quadratic_has_roots(&equation)) {
        return vd_set(0);
    }
    vdouble far = vd_set(tiling->screen.far);
    pv_quadric_roots roots = pv_quadric_solve(&view->surface, view->is_cone, &equation, vd_set(0), far);
    vdouble depth = far;
    for (int side = 0; side < 2; side++) {
        depth = vd_select(vd_mask(roots.found[side] & view->shown[side]), vd_min(roots.t[side], depth), depth);
    }
    return tiling->screen.perspective ? (far - depth) / vd_abs(depth) : far - depth;
}

// `y` is from the tile's top. A half that has none of `lanes` is skipped.
PV_INLINE vfloat meet_lanes(const pv_tile *tile, const quadric_view *view, vdouble x, vfloat y, uint32_t lanes)
{
    vdouble halves[2] = {0};
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        if (pv_half_bits(lanes, half)) {
            halves[half] = meet(tile->tiling, view, x, v_widen(y, half) + (double)tile->y);
        }
    }
    return v_narrow(halves[0], halves[1]);
}

// On columns `first` to `last`.
static void draw_quadric(pv_tile *tile, const pv_screen_shape *shape, int32_t first, int32_t last)
{
    const pv_tiling *tiling = tile->tiling;
    const pv_scene *scene = tiling->frame->scene;
    pv_quadric quadric = pv_quadric_from_narrow_end(scene->quadrics[scene->primitives[shape->primitive].vertex[0]]);
    quadric_view view = {{vd3_set(quadric.base.at), vd3_set(quadric.axis.at), vd_set(quadric.radius),
                          vd_set(quadric.slope), vd_set(quadric.length)},
                         quadric.length > 0,
                         {PV_ALL_LANES, PV_ALL_LANES}};
    if (tiling->frame->cull_back) {
        view.shown[!quadric.inside_out] = 0;
    }
    if (tile->is_blank) {
        pv_tile_clear(tile);
    }
    vfloat nearest = v_set(shape->nearness[1] * PV_NEARNESS_SLACK);
    for (int layer = 0; layer < tiling->layer_count; layer++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            vint lines = pv_scan_lines(tile, row, layer);
            vmask in_box =
                vi_less(vi_set(shape->box.low[1] - 2), lines) & vi_less(lines, vi_set(shape->box.high[1] + 2));
            vfloat y = v_from_ints(row + vi_lane_numbers()) + tiling->offsets[1][layer];
            for (int32_t column = first; column <= last; column++) {
                pv_samples *samples = pv_tile_column(tile, column) + layer;
                vmask open = in_box & v_at_most(v_load(samples->nearness + row), nearest);
                if (!v_bits(open)) {
                    continue;
                }
                vdouble x = vd_set((double)(tile->x + column) + tiling->offsets[0][layer]);
                vfloat nearness = meet_lanes(tile, &view, x, y, v_bits(open));
                pv_keep_nearer(samples, row, open & v_less(v_set(0), nearness), nearness,
                               vi_set((int32_t)shape->primitive));
            }
        }
    }
}

// Near before far. The order changes no sample; it only lets hidden ones be skipped.
void pv_draw_quadrics(pv_tile *tile, const pv_survey *survey, pv_keyed_list *quadrics)
{
    for (size_t i = 0; i < quadrics->count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &pv_shape_at(survey, quadrics->items[i].value)->nearness[1], sizeof bits);
        quadrics->items[i].key = ~bits;
    }
    (void)pv_sort_keyed(quadrics);
    float floors[PV_TILE_BLOCKS] = {0};
    for (size_t i = 0, drawn = 0; i < quadrics->count; i++) {
        const pv_screen_shape *shape = pv_shape_at(survey, quadrics->items[i].value);
        float nearest = shape->nearness[1] * PV_NEARNESS_SLACK;
        vint columns[2];
        pv_columns_between(tile, vi_set(shape->box.low[0]), vi_set(shape->box.high[0]), columns);
        int32_t first = columns[0][0];
        int32_t last = columns[1][0];
        while (first <= last && nearest < floors[first / PV_BLOCK_COLUMNS]) {
            first += PV_BLOCK_COLUMNS - first % PV_BLOCK_COLUMNS;
        }
        while (first <= last && nearest < floors[last / PV_BLOCK_COLUMNS]) {
            last -= 1 + last % PV_BLOCK_COLUMNS;
        }
        if (first > last) {
            continue;
        }
        draw_quadric(tile, shape, first, last);
        if (++drawn % DRAWN_PER_FLOORS == 0) {
            pv_tile_floors(tile, floors);
        }
    }
}
