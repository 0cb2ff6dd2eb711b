// Glass in the painter's order: its own light, plus what it lets through of the light so far. It bends nothing.

#include "render/film.h"
#include "render/painter.h"
#include "render/unshadowed.h"

void pv_canvas_clear(pv_canvas *canvas, const pv_tile *tile)
{
    const pv_frame *frame = tile->tiling->frame;
    for (int row = 0; row < PV_BAND_ROWS; row++) {
        for (int color = 0; color < 3; color++) {
            canvas->light[color][row] = frame->transparent ? 0 : frame->background[color];
        }
        canvas->clear[row] = 1;
        canvas->unshaded[row] = 0;
    }
    for (int i = 1; i < PV_TILE_COLUMNS * tile->tiling->layer_count; i++) {
        canvas[i] = canvas[0];
    }
}

// Blends the primitives' light over the `lanes` of a dab. An opaque one lets nothing through.
static void blend(pv_canvas *canvas, const pv_tile *tile, pv_dab dab, uint32_t lanes, const uint32_t *primitives,
                  vfloat nearness)
{
    const pv_tiling *tiling = tile->tiling;
    vfloat x = v_set((float)dab.column + tiling->offsets[0][dab.layer]);
    vfloat y = v_from_ints(dab.row + vi_lane_numbers()) + tiling->offsets[1][dab.layer];
    vdouble3 points[2];
    pv_tile_points(tile, x, y, v_select(v_mask(lanes), nearness, v_set(1)), points);
    vdouble3 origin;
    vdouble3 directions[2];
    for (int half = 0; half < 2; half++) {
        pv_lens_rays(&tiling->lens, v_widen(x, half) + (double)tile->x, v_widen(y, half) + (double)tile->y, &origin,
                     &directions[half]);
    }
    pv_hit_lanes hits;
    pv_hits_begin(&hits, primitives, lanes);
    pv_surface surface;
    pv_surface_at(&surface, &tiling->shading, &hits, points, v3_normalize(v3_narrow(directions[0], directions[1])));
    vfloat is_glass;
    vfloat3 transmit = pv_finish_row(&surface, tiling->shading.finishes->transmit, &is_glass);
    pv_canvas *spot = &canvas[pv_dab_index(tile, dab)];
    vfloat3 under = {v_load(spot->light[0] + dab.row), v_load(spot->light[1] + dab.row),
                     v_load(spot->light[2] + dab.row)};
    vfloat3 over = v3_add(pv_unshadowed_light(&tiling->shading, &surface, points), v3_mul(transmit, under));
    over = v3_select(v_mask(lanes), over, under);
    v_store(spot->light[0] + dab.row, over.x);
    v_store(spot->light[1] + dab.row, over.y);
    v_store(spot->light[2] + dab.row, over.z);
    vfloat passing = v_select(v_mask(lanes), (transmit.x + transmit.y + transmit.z) / 3, v_set(1));
    v_store(spot->clear + dab.row, v_load(spot->clear + dab.row) * passing);
}

static void shade_opaque(pv_canvas *canvas, const pv_tile *tile, pv_dab dab)
{
    size_t index = pv_dab_index(tile, dab);
    uint32_t lanes = v_sign_bits(vi_load(canvas[index].unshaded + dab.row));
    if (lanes) {
        blend(canvas, tile, dab, lanes, (const uint32_t *)tile->samples[index].primitives + dab.row,
              v_load(tile->samples[index].nearness + dab.row));
        vi_store(canvas[index].unshaded + dab.row, vi_set(0));
    }
}

void pv_canvas_glaze(pv_canvas *canvas, const pv_tile *tile, pv_dab dab, uint32_t lanes, uint32_t primitive,
                     vfloat nearness)
{
    uint32_t primitives[PV_LANES];
    vi_store(primitives, vi_set((int32_t)primitive));
    shade_opaque(canvas, tile, dab);
    blend(canvas, tile, dab, lanes, primitives, nearness);
}

static vint develop(pv_canvas *canvas, const pv_tile *tile, int32_t column, int32_t row)
{
    vint light[4] = {0};
    for (pv_dab dab = {column, 0, row}; dab.layer < tile->tiling->color_layers; dab.layer++) {
        shade_opaque(canvas, tile, dab);
        const pv_canvas *spot = &canvas[pv_dab_index(tile, dab)];
        for (int color = 0; color < 3; color++) {
            light[color] += pv_film_units(v_load(spot->light[color] + row));
        }
        light[PV_FILM_CLEAR] += pv_film_units(v_load(spot->clear + row));
    }
    return pv_film_pixels(light, tile->tiling->color_layers, tile->tiling->frame->transparent);
}

void pv_canvas_develop(pv_canvas *canvas, const pv_tile *tile, const pv_band *band, int32_t x0, int32_t x1)
{
    const pv_rectangle *region = &tile->tiling->frame->region;
    for (int32_t column = 0; column < PV_TILE_COLUMNS; column++) {
        int32_t x = tile->x + column - region->x;
        for (int32_t row = 0; x >= x0 && x < x1 && row < PV_BAND_ROWS; row += PV_LANES) {
            int32_t pixels[PV_LANES];
            vi_store(pixels, develop(canvas, tile, column, row));
            for (int32_t lane = 0, y = tile->y + row - region->y - band->y; lane < PV_LANES; lane++, y++) {
                if (y >= 0 && y < band->rows) {
                    memcpy(band->color + 4 * ((size_t)y * (size_t)band->width + (size_t)x), &pixels[lane], 4);
                }
            }
        }
    }
}
