// Colour textures. All of a scene's pictures share one table of texels, so that each lane of a vector can read its
// own. A picture is a chain of levels, each half the size of the one before (Williams, "Pyramidal parametrics", 1983).

#pragma once

#include "base/memory.h"
#include "polyvis.h"

// A texel holds the square roots of linear red, green and blue in ten bits each, red lowest. That keeps every sRGB
// byte, and one multiplication undoes it.
enum { PV_TEXEL_BITS = 10, PV_TEXEL_ONE = (1 << PV_TEXEL_BITS) - 1 };

// Rows run from the bottom up.
typedef struct {
    uint32_t first_texel, width, height, unused;
} pv_texture_level;

// A picture and the way to read it. One vector load.
typedef struct {
    uint32_t first_level, last_level; // the last is a single texel: the mean colour
    uint16_t wrap[2];                 // pv_wrap
    uint32_t nearest;
} pv_sampler;

// Texture t is samplers.items[t - 1].
typedef struct {
    PV_ARRAY(uint32_t) texels;
    PV_ARRAY(pv_texture_level) levels;
    PV_ARRAY(pv_sampler) samplers;
} pv_textures;

// From the picture's bottom left corner, in widths and heights.
typedef struct {
    float u, v;
} pv_uv;

// A primitive's texture coordinates: u = u[3] + dot(u, point - anchor) for a local point, and v likewise.
typedef struct {
    float anchor[3];
    uint32_t texture; // 0 for none; or with one of the flags below
    float u[4], v[4];
} pv_mapping;

#define PV_MAPPING_MEAN 0x40000000U // the face has no coordinates, and takes the mean colour
#define PV_MAPPING_BENT 0x80000000U // a polygon whose corners stray from the formula, by `polygon_uv_offsets`
#define PV_MAPPING_TEXTURE (PV_MAPPING_MEAN - 1)

// Checks that one more picture of this size stays within the limits.
pv_status pv_textures_check_size(const pv_textures *textures, int64_t width, int64_t height, pv_error *error);

void pv_textures_free(pv_textures *textures);

// Fills in the scene's mappings, if a face has a texture. `corners` are the builder's. False without memory.
bool pv_map_textures(pv_scene *scene, const pv_builder *builder, const uint32_t *corners);
