// The painter: fragments of the BSP tree, back to front, each over whatever is there.

#pragma once

#include "bsp/bsp.h"
#include "render/projector.h"
#include "render/tile.h"

#define pv_canvas_clear PV_ISA_NAME(pv_canvas_clear)
#define pv_canvas_glaze PV_ISA_NAME(pv_canvas_glaze)
#define pv_canvas_develop PV_ISA_NAME(pv_canvas_develop)

// Beside each of a tile's pv_samples, in scenes with glass. An opaque sample is shaded only once glass comes over it,
// or at the end.
typedef struct {
    float light[3][PV_BAND_ROWS];
    float clear[PV_BAND_ROWS];      // how much of the background shows
    int32_t unshaded[PV_BAND_ROWS]; // negative where the tile's sample has yet to replace both
} pv_canvas;

// PV_LANES samples of a tile, from `row` down.
typedef struct {
    int32_t column, layer, row;
} pv_dab;

PV_INLINE size_t pv_dab_index(const pv_tile *tile, pv_dab dab)
{
    return (size_t)dab.column * (size_t)tile->tiling->layer_count + (size_t)dab.layer;
}

void pv_canvas_clear(pv_canvas *canvas, const pv_tile *tile);

// Lays a translucent primitive over the `lanes` of a dab. The tile's samples are still those beneath it.
void pv_canvas_glaze(pv_canvas *canvas, const pv_tile *tile, pv_dab dab, uint32_t lanes, uint32_t primitive,
                     vfloat nearness);

// Fills the band's colours where the tile meets its columns `x0` up to `x1`.
void pv_canvas_develop(pv_canvas *canvas, const pv_tile *tile, const pv_band *band, int32_t x0, int32_t x1);
