// A tile holds what each sample of a piece of a band sees, and is then resolved into pixels. Visibility comes first
// and shading second, so only what survives is shaded, and only once for each pixel and primitive.
//
// Rows lie in the lanes: one vector is a column of samples that have the same place in their pixels. Tiles are fixed
// to the whole picture, whatever region is drawn.

#pragma once

#include "bvh/camera_rays.h"
#include "render/screen.h"
#include "render/shading.h"

#define pv_tiling_prepare PV_ISA_NAME(pv_tiling_prepare)
#define pv_tile_create PV_ISA_NAME(pv_tile_create)
#define pv_tile_clear PV_ISA_NAME(pv_tile_clear)
#define pv_tile_floors PV_ISA_NAME(pv_tile_floors)
#define pv_tile_resolve PV_ISA_NAME(pv_tile_resolve)
#define pv_tile_shade PV_ISA_NAME(pv_tile_shade)

enum { PV_MOST_LAYERS = PV_MAX_GRID * PV_MAX_GRID + 1, PV_TILE_PIXELS = PV_TILE_COLUMNS * PV_BAND_ROWS };
enum { PV_TILE_BLOCKS = PV_TILE_COLUMNS / PV_BLOCK_COLUMNS };

// What a picture's tiles share. A layer is one sample of every pixel.
typedef struct {
    const pv_frame *frame;
    pv_screen screen;
    pv_lens lens;
    pv_shading shading;
    int layer_count;
    int color_layers;                 // the first layers make the colour; 0 when none is wanted
    int center_layer;                 // makes the maps, if any are wanted
    int32_t steps[2][PV_MOST_LAYERS]; // x and y from the pixel's centre, in fixed point
    float offsets[2][PV_MOST_LAYERS]; // the same in pixels
    int32_t reach;                    // the largest of the steps, and one more for the lean
    bool needs_points;                // whether the shader asks where on its face a sample lies
    float patch_shininess;            // the most that a patch may have; 0 when there are to be no patches
    float lamp_strength;              // of all the lamps together, each in its brightest colour
    uint32_t background;              // as a pixel
} pv_tiling;

// One layer of one column.
typedef struct {
    float nearness[PV_BAND_ROWS];     // 0 on the background
    int32_t primitives[PV_BAND_ROWS]; // -1 likewise
} pv_samples;

typedef struct {
    const pv_tiling *tiling;
    int32_t x, y;  // of its first pixel in the whole picture: multiples of PV_TILE_COLUMNS and PV_BAND_ROWS
    bool is_blank; // nothing is drawn in it, and `samples` means nothing
    _Alignas(64) pv_samples samples[]; // column by column, and layer by layer within each
} pv_tile;

// False without memory. Free its `shading` either way.
bool pv_tiling_prepare(pv_tiling *tiling, const pv_frame *frame);

// Release it with free().
pv_tile *pv_tile_create(const pv_tiling *tiling);

// Makes a blank tile ready to be drawn in.
void pv_tile_clear(pv_tile *tile);

// The least nearness in each block of columns, of a tile that is not blank. Whatever is less near is hidden there.
void pv_tile_floors(pv_tile *tile, float floors[PV_TILE_BLOCKS]);

// Fills the outputs of the band where the tile meets its columns `x0` up to `x1`. It uses up the samples.
void pv_tile_resolve(pv_tile *tile, const pv_band *band, int32_t x0, int32_t x1);

// The colours of the tile's pixels, column by column. It uses up the samples.
void pv_tile_shade(pv_tile *tile, uint32_t pixels[PV_TILE_PIXELS]);

PV_INLINE pv_samples *pv_tile_column(pv_tile *tile, int32_t column)
{
    return tile->samples + (size_t)column * (size_t)tile->tiling->layer_count;
}

// The direction of the ray through the tile's first pixel, and its steps.
typedef struct {
    float corner[3], right[3], down[3];
} pv_tile_rays;

PV_INLINE pv_tile_rays pv_tile_rays_of(const pv_tile *tile)
{
    const pv_lens *lens = &tile->tiling->lens;
    pv_tile_rays rays;
    for (int axis = 0; axis < 3; axis++) {
        double right = lens->perspective ? lens->right.at[axis] : 0;
        double down = lens->perspective ? lens->down.at[axis] : 0;
        rays.corner[axis] =
            (float)(lens->forward.at[axis] + right * (tile->x - lens->cx) + down * (tile->y - lens->cy));
        rays.right[axis] = (float)right;
        rays.down[axis] = (float)down;
    }
    return rays;
}

// Of unit length, at (x, y) pixels from the tile's first.
PV_INLINE vfloat3 pv_tile_direction(const pv_tile_rays *rays, vfloat x, vfloat y)
{
    return v3_normalize(
        v3_add(v3_set(rays->corner), v3_add(v3_scale(v3_set(rays->right), x), v3_scale(v3_set(rays->down), y))));
}

// The points, in the local frame, that have a nearness at (x, y) pixels from the tile's first.
PV_INLINE void pv_tile_points(const pv_tile *tile, vfloat x, vfloat y, vfloat nearness, vdouble3 points[2])
{
    const pv_screen *screen = &tile->tiling->screen;
    for (int half = 0; half < 2; half++) {
        vdouble3 origin;
        vdouble3 direction;
        pv_lens_rays(&tile->tiling->lens, v_widen(x, half) + (double)tile->x, v_widen(y, half) + (double)tile->y,
                     &origin, &direction);
        vdouble near = v_widen(nearness, half);
        vdouble depth = screen->perspective ? screen->far / (1 + near) : screen->far - near;
        points[half] = vd3_add(origin, vd3_scale(direction, depth));
    }
}
