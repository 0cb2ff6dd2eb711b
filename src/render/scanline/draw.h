// Drawing a surface into a tile, with a scan line in each lane.
//
// An edge crosses the scan lines between its ends, and a sample is inside by the crossings to the left of it. The
// screen's lean settles ties in both. A crossing is rounded, but depends on nothing but the edge's two ends, so the
// faces that share an edge share its crossings, and no sample can fall between them.

#pragma once

#include "base/sort.h"
#include "render/scanline/survey.h"

#define pv_draw_triangles PV_ISA_NAME(pv_draw_triangles)
#define pv_draw_outline PV_ISA_NAME(pv_draw_outline)
#define pv_draw_quadrics PV_ISA_NAME(pv_draw_quadrics)

enum { PV_TRIANGLE_SCRATCH = 1 << 18 }; // bytes

// `primitives` has room for a vector past its end, and `scratch` is from pv_table_alloc.
void pv_draw_triangles(pv_tile *tile, const pv_survey *survey, uint32_t *primitives, uint32_t count, void *scratch);

// `scratch` has room for four numbers for each edge of the longest ring, and for a vector more.
void pv_draw_outline(pv_tile *tile, const pv_shape_list *list, const pv_screen_shape *shape, int32_t *scratch);

// The values are the numbers of shapes. The list has room for twice its items, so sorting it cannot fail.
void pv_draw_quadrics(pv_tile *tile, const pv_survey *survey, pv_keyed_list *quadrics);

// Of an edge that runs `across` and `down`.
PV_INLINE vfloat pv_edge_slope(vint across, vint down)
{
    return v_from_ints(across) / v_max(v_from_ints(down), v_set(1));
}

// The x of an edge's top end, moved a step to the right if the samples on the edge lean to its left.
PV_INLINE vint pv_edge_start(const pv_screen *screen, vint x, vfloat slope)
{
    return vi_select(v_less(v_set(screen->lean[0]), screen->lean[1] * slope), x + 1, x);
}

// Scan lines have passed a corner when their y is greater than this. One through the corner has if it leans down.
PV_INLINE vint pv_corner_level(const pv_screen *screen, vint y)
{
    return y - (screen->lean[1] >= 0);
}

// Where an edge that starts at `x` crosses the scan lines that lie `down` from its top end.
PV_INLINE vint pv_edge_crossing(vint x, vfloat slope, vint down)
{
    return x + v_to_ints(v_from_ints(down) * slope);
}

// The y of a layer's scan lines, from a row of the tile on.
PV_INLINE vint pv_scan_lines(const pv_tile *tile, int row, int layer)
{
    return ((tile->y + row + vi_lane_numbers()) << tile->tiling->screen.subpixel_bits) + tile->tiling->steps[1][layer];
}

// The tile's first and last columns that may have a sample from `low` to `high`.
PV_INLINE void pv_columns_between(const pv_tile *tile, vint low, vint high, vint columns[2])
{
    pv_pixels_between(tile->tiling, low, high, tile->x, tile->x + PV_TILE_COLUMNS - 1, columns);
    columns[0] -= tile->x;
    columns[1] -= tile->x;
}

// Widens limits on nearness, so that they never touch a sample that is truly on its surface.
#define PV_NEARNESS_SLACK (1 + 0x1p-12F)

// Nearness across a tile, from the face's true plane. It is measured from the tile's middle and not from a corner of
// the face, so faces in one plane round alike and tie. Its limits, from the corners, tame a face seen nearly edge-on.
typedef struct {
    vfloat middle, per_column, per_row, least, greatest;
} pv_ramp;

// Returns the lanes that are not culled.
PV_INLINE uint32_t pv_ramps_of(const pv_tile *tile, const uint32_t primitives[PV_LANES], vfloat least, vfloat greatest,
                               pv_ramp *ramp)
{
    const pv_tiling *tiling = tile->tiling;
    const pv_lens *lens = &tiling->lens;
    double far = tiling->screen.far;
    double x = tile->x + PV_TILE_COLUMNS / 2.0 - lens->cx;
    double y = tile->y + PV_BAND_ROWS / 2.0 - lens->cy;
    vdouble middle[2];
    vdouble per_column[2];
    vdouble per_row[2];
    uint32_t backs = 0;
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        pv_plane_lanes plane = pv_load_planes(tiling->frame->scene, primitives + half * PV_HALF);
        vdouble distance = plane.offset - vd3_dot(plane.normal, vd3_set(lens->eye.at));
        vdouble facing = vd3_dot(plane.normal, vd3_set(lens->forward.at));
        vdouble factor = lens->perspective ? far / distance : 1 / facing;
        per_column[half] = factor * vd3_dot(plane.normal, vd3_set(lens->right.at));
        per_row[half] = factor * vd3_dot(plane.normal, vd3_set(lens->down.at));
        vdouble on_axis = lens->perspective ? factor * facing - 1 : far - factor * distance;
        middle[half] = on_axis + (per_column[half] * x + per_row[half] * y);
        backs |= vd_bits(vd_less(vd_set(0), factor)) << half * PV_HALF;
    }
    *ramp = (pv_ramp){v_narrow(middle[0], middle[1]), v_narrow(per_column[0], per_column[1]),
                      v_narrow(per_row[0], per_row[1]), least * (2 - PV_NEARNESS_SLACK), greatest * PV_NEARNESS_SLACK};
    return tiling->frame->cull_back ? ~backs & PV_ALL_LANES : PV_ALL_LANES;
}

// These two take one face's ramp, in every lane. The first gives a layer's nearness down the tile's middle column.
PV_INLINE vfloat pv_ramp_down(const pv_ramp *ramp, const pv_tiling *tiling, int row, int layer)
{
    vfloat y = v_from_ints(row - PV_BAND_ROWS / 2 + vi_lane_numbers()) + tiling->offsets[1][layer];
    return ramp->middle + (ramp->per_row * y + ramp->per_column * tiling->offsets[0][layer]);
}

PV_INLINE vfloat pv_ramp_at(const pv_ramp *ramp, vfloat down_middle, vfloat columns_from_middle)
{
    vfloat nearness = down_middle + ramp->per_column * columns_from_middle;
    return v_min(v_max(nearness, ramp->least), ramp->greatest);
}

// The depth test, which the lower primitive wins on a tie. Positive floats are in the order of their bits.
PV_INLINE void pv_keep_nearer(pv_samples *samples, int row, vmask inside, vfloat nearness, vint primitive)
{
    vint old_nearness = vi_load(samples->nearness + row);
    vint old_primitive = vi_load(samples->primitives + row);
    vmask wins = inside & vi_less(old_nearness + ((primitive - old_primitive) >> 31), (vint)nearness);
    vi_store(samples->nearness + row, vi_select(wins, (vint)nearness, old_nearness));
    vi_store(samples->primitives + row, vi_select(wins, primitive, old_primitive));
}
