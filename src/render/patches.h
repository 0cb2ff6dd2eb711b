// A patch is what one face shows in one block of a tile. On a flat face under distant lamps only the highlight varies,
// and slowly, so a patch is shaded at the block's four corners and interpolated between them. What becomes of a block
// depends on its own samples alone, so neither the region nor the lane count can change a pixel.

#pragma once

#include "render/tile.h"

#define pv_patches_find PV_ISA_NAME(pv_patches_find)
#define pv_patches_fill PV_ISA_NAME(pv_patches_fill)
#define pv_patches_expose PV_ISA_NAME(pv_patches_expose)

enum { PV_MOST_PATCHES = 8 }; // in a block; more are quicker to shade pixel by pixel
enum { PV_BLOCK_PIXELS = PV_BLOCK_COLUMNS * PV_BAND_ROWS, PV_TILE_PATCHES = PV_TILE_BLOCKS * PV_MOST_PATCHES };

typedef enum {
    PV_BLOCK_PLAIN,  // one patch fills it, or the background does
    PV_BLOCK_PATCHY, // a few share it
    PV_BLOCK_ROUGH,  // it must be shaded pixel by pixel
} pv_block_kind;

// A patch has four entries in each array, for the top left, top right, bottom left and bottom right corners.
typedef struct {
    pv_block_kind kinds[PV_TILE_BLOCKS];
    uint32_t starts[PV_TILE_BLOCKS + 1]; // of each block's entries
    uint32_t primitives[4 * PV_TILE_PATCHES + PV_LANES];
    float light[3][4 * PV_TILE_PATCHES], srgb[3][4 * PV_TILE_PATCHES];
} pv_patches;

// Judges the tile's blocks, and shades the corners of their patches.
void pv_patches_find(pv_patches *patches, pv_tile *tile);

// Sets a plain block's share of the tile's pixels.
void pv_patches_fill(const pv_patches *patches, const pv_tile *tile, int block, uint32_t pixels[PV_TILE_PIXELS]);

// Sets a patchy block's share of the tile's light, in film units. The last plane counts covered samples.
void pv_patches_expose(const pv_patches *patches, pv_tile *tile, int block, int32_t light[4][PV_TILE_PIXELS]);
