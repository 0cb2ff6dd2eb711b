// What a picture's threads share: every vertex on the screen, and the sorted surface table.

#pragma once

#include "render/scanline/shapes.h"
#include "render/scanline/tables.h"
#include "render/tile.h"

#define pv_survey_scene PV_ISA_NAME(pv_survey_scene)
#define pv_survey_free PV_ISA_NAME(pv_survey_free)

enum { PV_PART_PRIMITIVES = 8192 };

// One vector load.
typedef struct {
    int32_t x, y;
    float nearness;
    uint32_t outcode; // a bit for each side of the window that it is outside; the sign bit if it needs clipping
} pv_screen_vertex;

// The table is in parts, each sorted by itself, so that threads make them without waiting for each other. Part i has
// the primitives, and numbers its shapes, from i * PV_PART_PRIMITIVES on.
typedef struct {
    pv_surface_table sorted;
    pv_shape_list shapes;
} pv_survey_part;

typedef struct {
    pv_tiling tiling;
    pv_screen_vertex *vertices;
    pv_surface_entry *entries; // the memory of every part's table
    pv_survey_part *parts;
    uint32_t part_count, surface_count, longest_ring;
    uint32_t first_place[2], place_count[2]; // the region's tiles and bands, by pv_sweep
} pv_survey;

// `survey` must be zeroed. False without memory; free it either way.
bool pv_survey_scene(pv_survey *survey, const pv_frame *frame);
void pv_survey_free(pv_survey *survey);

static inline const pv_screen_shape *pv_shape_at(const pv_survey *survey, size_t number)
{
    return &survey->parts[number / PV_PART_PRIMITIVES].shapes.shapes.items[number % PV_PART_PRIMITIVES];
}

// The corners of PV_LANES triangles.
typedef struct {
    vint x, y, outcode;
    vfloat nearness;
} pv_corner_lanes;

PV_INLINE pv_corner_lanes pv_load_corners(const pv_survey *survey, const uint32_t index[PV_LANES])
{
    vfloat fields[4];
    v_load_records(fields, survey->vertices, sizeof *survey->vertices, index);
    return (pv_corner_lanes){(vint)fields[0], (vint)fields[1], (vint)fields[3], fields[2]};
}

PV_INLINE vint vi_min(vint a, vint b)
{
    return vi_select(vi_less(a, b), a, b);
}

PV_INLINE vint vi_max(vint a, vint b)
{
    return vi_select(vi_less(a, b), b, a);
}

// The first and last pixels that may have a sample from `low` to `high`, kept within `least` to `most`. There are none
// where the last is less than the first. The slack covers the rounding of an edge's crossings.
PV_INLINE void pv_pixels_between(const pv_tiling *tiling, vint low, vint high, int32_t least, int32_t most,
                                 vint pixels[2])
{
    int bits = tiling->screen.subpixel_bits;
    vint slack = tiling->reach + 1 + ((high - low) >> 20);
    pixels[0] = vi_max((low - slack + ((1 << bits) - 1)) >> bits, vi_set(least));
    pixels[1] = vi_min((high + slack) >> bits, vi_set(most));
}
