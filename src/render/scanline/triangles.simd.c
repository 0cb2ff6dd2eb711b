// Triangles are set up with one in each lane, and then drawn one at a time with a scan line in each lane. Two vectors
// of crossings are all of a triangle's spans in the band, so a tiny one costs a single step for each of its columns.

#include "bvh/surface.h"
#include "render/scanline/draw.h"

enum {
    MOST_AT_ONCE = 5, // layers whose spans stay in registers: four samples and the centre
    MOST_ROUNDS = 4,
    SET_UP_COLUMNS = 4, // starting on a triangle costs as much as drawing this many
    WORTH_SORTING = 2 * PV_TILE_COLUMNS,
};

typedef union {
    vint vector;
    int32_t at[PV_LANES];
} int_lanes;

typedef union {
    vfloat vector;
    float at[PV_LANES];
} float_lanes;

// The long edge runs from the top corner to the bottom one. The upper and lower edges meet at the middle one.
typedef struct {
    int_lanes long_x, upper_x, lower_x; // where the edges start
    int_lanes top_y, middle_y, bottom_y;
    float_lanes long_slope, upper_slope, lower_slope;
    float_lanes middle, per_column, per_row, least, greatest; // of the ramp
    int_lanes first_column, last_column, primitives;
    vfloat nearest;   // no sample of the triangle in this tile is nearer
    uint32_t waiting; // lanes that are yet to be drawn
} triangle_batch;

typedef struct {
    vint long_x, upper_x, lower_x, top_y, middle_y, bottom_y;
    vfloat long_slope, upper_slope, lower_slope;
} triangle_edges;

PV_INLINE void order_by_height(pv_corner_lanes *upper, pv_corner_lanes *lower)
{
    vmask swap = vi_less(lower->y, upper->y);
    pv_corner_lanes first = *upper;
    upper->x = vi_select(swap, lower->x, first.x);
    upper->y = vi_select(swap, lower->y, first.y);
    lower->x = vi_select(swap, first.x, lower->x);
    lower->y = vi_select(swap, first.y, lower->y);
}

// The two ends of the span, in either order, on scan lines from the top corner to the bottom one.
PV_INLINE void find_span(const triangle_edges *edges, vint y, vmask lower, vint ends[2])
{
    ends[0] = pv_edge_crossing(edges->long_x, edges->long_slope, y - edges->top_y);
    ends[1] = pv_edge_crossing(vi_select(lower, edges->lower_x, edges->upper_x),
                               v_select(lower, edges->lower_slope, edges->upper_slope),
                               y - vi_select(lower, edges->middle_y, edges->top_y));
}

// The columns of the triangles' parts within the band, which for a slanting sliver are far fewer than its box has.
PV_INLINE void find_columns(const pv_tile *tile, const triangle_edges *edges, vint columns[2])
{
    int bits = tile->tiling->screen.subpixel_bits;
    vint limits[2] = {vi_set((tile->y << bits) - tile->tiling->reach),
                      vi_set(((tile->y + PV_BAND_ROWS - 1) << bits) + tile->tiling->reach)};
    vint ends[2][2];
    for (int i = 0; i < 2; i++) {
        limits[i] = vi_min(vi_max(limits[i], edges->top_y), edges->bottom_y);
        find_span(edges, limits[i], ~vi_less(limits[i], edges->middle_y), ends[i]);
    }
    vmask beyond = vi_less(edges->middle_y, limits[0]) | vi_less(limits[1], edges->middle_y);
    vint turn = vi_select(beyond, ends[0][0], edges->lower_x);
    vint low = vi_min(turn, vi_min(vi_min(ends[0][0], ends[0][1]), vi_min(ends[1][0], ends[1][1])));
    vint high = vi_max(turn, vi_max(vi_max(ends[0][0], ends[0][1]), vi_max(ends[1][0], ends[1][1])));
    // The upper edge may overshoot the middle corner by its rounding.
    vint slack = (vi_max(edges->upper_x, edges->lower_x) - vi_min(edges->upper_x, edges->lower_x)) >> 20;
    pv_columns_between(tile, low - slack, high + slack, columns);
}

PV_INLINE vfloat nearest_on(const pv_ramp *ramp, const vint columns[2])
{
    vfloat along = v_max(ramp->per_column * v_from_ints(columns[0] - PV_TILE_COLUMNS / 2),
                         ramp->per_column * v_from_ints(columns[1] - PV_TILE_COLUMNS / 2));
    // Samples lie within half a pixel of their centres. The other half, and the last term, cover the rounding.
    vfloat slack =
        v_abs(ramp->per_row) * (PV_BAND_ROWS / 2.0F + 1) + v_abs(ramp->per_column) + v_abs(ramp->middle) * 0x1p-20F;
    return v_max(v_min(ramp->middle + along + slack, ramp->greatest), ramp->least);
}

PV_INLINE void set_up(triangle_batch *batch, const pv_tile *tile, const pv_survey *survey,
                      const uint32_t primitives[PV_LANES], uint32_t lanes)
{
    uint32_t vertices[3][PV_LANES];
    pv_load_index_triples(vertices, tile->tiling->frame->scene->primitives, primitives);
    pv_corner_lanes top = pv_load_corners(survey, vertices[0]);
    pv_corner_lanes middle = pv_load_corners(survey, vertices[1]);
    pv_corner_lanes bottom = pv_load_corners(survey, vertices[2]);
    pv_ramp ramp;
    lanes &= pv_ramps_of(tile, primitives, v_min3(top.nearness, middle.nearness, bottom.nearness),
                         v_max3(top.nearness, middle.nearness, bottom.nearness), &ramp);
    order_by_height(&top, &middle);
    order_by_height(&middle, &bottom);
    order_by_height(&top, &middle);
    triangle_edges edges = {.top_y = top.y,
                            .middle_y = middle.y,
                            .bottom_y = bottom.y,
                            .long_slope = pv_edge_slope(bottom.x - top.x, bottom.y - top.y),
                            .upper_slope = pv_edge_slope(middle.x - top.x, middle.y - top.y),
                            .lower_slope = pv_edge_slope(bottom.x - middle.x, bottom.y - middle.y)};
    edges.long_x = pv_edge_start(&tile->tiling->screen, top.x, edges.long_slope);
    edges.upper_x = pv_edge_start(&tile->tiling->screen, top.x, edges.upper_slope);
    edges.lower_x = pv_edge_start(&tile->tiling->screen, middle.x, edges.lower_slope);
    vint columns[2];
    find_columns(tile, &edges, columns);
    lanes &= ~v_sign_bits(columns[1] - columns[0]) & v_bits(vi_less(top.y, bottom.y));
    *batch = (triangle_batch){{edges.long_x},
                              {edges.upper_x},
                              {edges.lower_x},
                              {top.y},
                              {middle.y},
                              {bottom.y},
                              {edges.long_slope},
                              {edges.upper_slope},
                              {edges.lower_slope},
                              {ramp.middle},
                              {ramp.per_column},
                              {ramp.per_row},
                              {ramp.least},
                              {ramp.greatest},
                              {columns[0]},
                              {columns[1]},
                              {vi_load(primitives)},
                              nearest_on(&ramp, columns),
                              lanes};
}

// Draws the triangles in `lanes` on PV_LANES rows of `count` layers.
PV_INLINE void draw_layers(pv_tile *tile, const triangle_batch *batch, uint32_t lanes, int row, int first_layer,
                           int count)
{
    const pv_tiling *tiling = tile->tiling;
    const int bits = tiling->screen.subpixel_bits;
    const size_t stride = (size_t)tiling->layer_count;
    const int32_t tile_x = tile->x;
    vint lines[MOST_AT_ONCE];
    for (int i = 0; i < count; i++) {
        lines[i] = pv_scan_lines(tile, row, first_layer + i);
    }
    PV_FOR_BITS (lane, lanes) {
        triangle_edges edges = {
            vi_set(batch->long_x.at[lane]),    vi_set(batch->upper_x.at[lane]),    vi_set(batch->lower_x.at[lane]),
            vi_set(batch->top_y.at[lane]),     vi_set(batch->middle_y.at[lane]),   vi_set(batch->bottom_y.at[lane]),
            v_set(batch->long_slope.at[lane]), v_set(batch->upper_slope.at[lane]), v_set(batch->lower_slope.at[lane])};
        pv_ramp ramp = {v_set(batch->middle.at[lane]), v_set(batch->per_column.at[lane]),
                        v_set(batch->per_row.at[lane]), v_set(batch->least.at[lane]), v_set(batch->greatest.at[lane])};
        vint top = pv_corner_level(&tiling->screen, edges.top_y);
        vint middle = pv_corner_level(&tiling->screen, edges.middle_y);
        vint bottom = pv_corner_level(&tiling->screen, edges.bottom_y);
        vint ends[MOST_AT_ONCE][2];
        vfloat down_middle[MOST_AT_ONCE];
#pragma GCC unroll 5
        for (int i = 0; i < count; i++) {
            // Scan lines that miss the triangle take an empty span at its top corner.
            vmask crosses = vi_less(top, lines[i]) & ~vi_less(bottom, lines[i]);
            find_span(&edges, vi_select(crosses, lines[i], edges.top_y), crosses & vi_less(middle, lines[i]), ends[i]);
            ends[i][0] -= tiling->steps[0][first_layer + i];
            ends[i][1] = vi_select(crosses, ends[i][1] - tiling->steps[0][first_layer + i], ends[i][0]);
            down_middle[i] = pv_ramp_down(&ramp, tiling, row, first_layer + i);
        }
        vint primitive = vi_set(batch->primitives.at[lane]);
        int32_t column = batch->first_column.at[lane];
        int32_t last = batch->last_column.at[lane];
        pv_samples *samples = tile->samples + (size_t)column * stride + first_layer;
        vint x = (vi_set(column) + tile_x) << bits;
        vfloat from_middle = v_from_ints(vi_set(column) - PV_TILE_COLUMNS / 2);
        do {
#pragma GCC unroll 5
            for (int i = 0; i < count; i++) {
                pv_keep_nearer(samples + i, row, vi_less(x, ends[i][0]) ^ vi_less(x, ends[i][1]),
                               pv_ramp_at(&ramp, down_middle[i], from_middle), primitive);
            }
            samples += stride;
            x += 1 << bits;
            from_middle += 1.0F;
        } while (column++ < last);
    }
}

PV_INLINE uint32_t lanes_on_rows(const pv_tile *tile, const triangle_batch *batch, int row)
{
    const pv_tiling *tiling = tile->tiling;
    int32_t top = ((tile->y + row) << tiling->screen.subpixel_bits) - tiling->reach;
    int32_t bottom = ((tile->y + row + PV_LANES - 1) << tiling->screen.subpixel_bits) + tiling->reach;
    return v_bits(vi_less(vi_set(top), batch->bottom_y.vector) & vi_less(batch->top_y.vector, vi_set(bottom + 1)));
}

static void draw_batch(pv_tile *tile, const triangle_batch *batch, uint32_t chosen)
{
    int layers = tile->tiling->layer_count;
    for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
        uint32_t lanes = PV_LANES == PV_BAND_ROWS ? chosen : chosen & lanes_on_rows(tile, batch, row);
        int layer = 0;
        for (; layers - layer >= 4 && layers - layer != MOST_AT_ONCE; layer += 4) {
            draw_layers(tile, batch, lanes, row, layer, 4);
        }
        if (layers - layer == MOST_AT_ONCE) {
            draw_layers(tile, batch, lanes, row, layer, MOST_AT_ONCE);
        } else if (layer < layers) { // a square leaves 0 or 1 after fours, and an even one with its centre 1
            draw_layers(tile, batch, lanes, row, layer, 1);
        }
    }
}

// ---- Near before far. The order changes no sample; it only lets hidden triangles be skipped.

PV_INLINE uint32_t unhidden_lanes(const triangle_batch *batch, const float floors[PV_TILE_BLOCKS])
{
    uint32_t lanes = 0;
#pragma GCC unroll 8
    for (int32_t block = 0; block < PV_TILE_BLOCKS; block++) {
        lanes |= v_bits(vi_less(batch->first_column.vector, vi_set((block + 1) * PV_BLOCK_COLUMNS)) &
                        vi_less(vi_set(block * PV_BLOCK_COLUMNS - 1), batch->last_column.vector) &
                        v_at_most(v_set(floors[block]), batch->nearest));
    }
    return lanes;
}

PV_INLINE float sum_of_lanes(vfloat value)
{
    for (int lanes = PV_HALF; lanes > 0; lanes /= 2) {
        value += v_permute(value, vi_lane_numbers() ^ lanes);
    }
    return value[0];
}

// Drops the hidden triangles, and returns how near one of the rest must be to be drawn next: nearer than the mean, or
// 0 when so little is left that it is quicker to draw it all.
static float drop_hidden(pv_tile *tile, triangle_batch *batches, uint32_t count)
{
    float floors[PV_TILE_BLOCKS];
    if (!tile->is_blank) {
        pv_tile_floors(tile, floors);
    }
    vfloat columns = {0};
    vfloat nearness = {0};
    for (triangle_batch *batch = batches; batch < batches + count; batch++) {
        batch->waiting &= tile->is_blank ? PV_ALL_LANES : unhidden_lanes(batch, floors);
        vfloat width = v_from_ints(batch->last_column.vector - batch->first_column.vector + SET_UP_COLUMNS);
        columns += v_select(v_mask(batch->waiting), width, v_set(0));
        nearness += v_select(v_mask(batch->waiting), width * batch->nearest, v_set(0));
    }
    float work = sum_of_lanes(columns);
    return work > WORTH_SORTING ? sum_of_lanes(nearness) / work : 0;
}

static void draw_near_to_far(pv_tile *tile, triangle_batch *batches, uint32_t count)
{
    for (int round = 1;; round++) {
        float limit = drop_hidden(tile, batches, count);
        bool is_last = round == MOST_ROUNDS || !(limit > 0);
        uint32_t left = 0;
        for (triangle_batch *batch = batches; batch < batches + count; batch++) {
            uint32_t lanes = batch->waiting & (is_last ? PV_ALL_LANES : ~v_bits(v_less(batch->nearest, v_set(limit))));
            if (lanes && tile->is_blank) {
                pv_tile_clear(tile);
            }
            if (lanes) {
                draw_batch(tile, batch, lanes);
            }
            left |= batch->waiting &= ~lanes;
        }
        if (!left) {
            return;
        }
    }
}

// Another core may have projected the corners.
PV_INLINE void prefetch(const pv_survey *survey, const uint32_t primitives[PV_LANES])
{
    const pv_scene *scene = survey->tiling.frame->scene;
    for (int lane = 0; lane < PV_LANES; lane++) {
        __builtin_prefetch(&scene->planes[primitives[lane]]);
        for (int corner = 0; corner < 3; corner++) {
            __builtin_prefetch(&survey->vertices[scene->primitives[primitives[lane]].vertex[corner]]);
        }
    }
}

void pv_draw_triangles(pv_tile *tile, const pv_survey *survey, uint32_t *primitives, uint32_t count, void *scratch)
{
    triangle_batch *batches = scratch;
    vi_store(primitives + count, vi_set(count ? (int32_t)primitives[0] : 0));
    for (uint32_t first = 0; first < count;) {
        uint32_t ready = 0;
        for (; first < count && ready < PV_TRIANGLE_SCRATCH / sizeof *batches; first += PV_LANES, ready++) {
            if (first + PV_LANES < count) {
                prefetch(survey, primitives + first + PV_LANES);
            }
            set_up(&batches[ready], tile, survey, primitives + first, pv_first_lanes(count - first));
        }
        draw_near_to_far(tile, batches, ready);
    }
}
