// Polygons of any shape. Each ring's crossings are sorted by column as changes to the winding number, and a running
// sum along the scan lines then gives the spans under either fill rule. Holes are taken out of the outer ring's spans.

#include "render/scanline/draw.h"

typedef struct {
    const pv_tile *tile;
    const int32_t *xs, *ys; // the ring's corners
    const uint32_t *edges;  // those that cross the band
    uint32_t edge_count;
    int32_t first, last; // columns
} active_ring;

PV_INLINE bool find_columns(const pv_tile *tile, const pv_screen_box *box, int32_t *first, int32_t *last)
{
    vint columns[2];
    pv_columns_between(tile, vi_set(box->low[0]), vi_set(box->high[0]), columns);
    *first = columns[0][0];
    *last = columns[1][0];
    return *first <= *last;
}

// False when the ring misses the tile.
PV_INLINE bool activate_ring(active_ring *active, const pv_tile *tile, const pv_shape_list *list,
                             const pv_screen_ring *ring, uint32_t *edges)
{
    int bits = tile->tiling->screen.subpixel_bits;
    int32_t top = (tile->y << bits) - tile->tiling->reach;
    int32_t bottom = ((tile->y + PV_BAND_ROWS - 1) << bits) + tile->tiling->reach;
    *active = (active_ring){tile, list->xs.items + ring->first, list->ys.items + ring->first, edges, 0, 0, 0};
    if (ring->box.high[1] <= top || ring->box.low[1] > bottom ||
        !find_columns(tile, &ring->box, &active->first, &active->last)) {
        return false;
    }
    for (uint32_t edge = 0; edge < ring->count; edge += PV_LANES) {
        vint from = vi_load(active->ys + edge);
        vint to = vi_load(active->ys + edge + 1);
        uint32_t lanes = v_bits(vi_less(vi_set(top), vi_max(from, to)) & vi_less(vi_min(from, to), vi_set(bottom + 1)));
        lanes &= pv_first_lanes(ring->count - edge);
        vi_store(edges + active->edge_count, vi_compress(lanes, (int32_t)edge + vi_lane_numbers()));
        active->edge_count += (uint32_t)__builtin_popcount(lanes);
    }
    return true;
}

// Sets, for each of the ring's columns, the scan lines that it fills there. False if it surely fills none.
PV_INLINE bool fill_ring(const active_ring *ring, int row, int layer, pv_lane_bits filled[PV_TILE_COLUMNS])
{
    const pv_tiling *tiling = ring->tile->tiling;
    const pv_screen *screen = &tiling->screen;
    int bits = screen->subpixel_bits;
    _Alignas(64) int32_t changes[PV_TILE_COLUMNS][PV_LANES];
    bool is_crossed = false; // most tiles of a large face have no edge in them
    vint y = pv_scan_lines(ring->tile, row, layer);
    vint winding = {0};
    for (uint32_t i = 0; i < ring->edge_count; i++) {
        uint32_t edge = ring->edges[i];
        bool rises = ring->ys[edge + 1] < ring->ys[edge];
        uint32_t top = edge + rises;
        uint32_t bottom = edge + !rises;
        vint down = y - ring->ys[top];
        vint height = vi_set(ring->ys[bottom] - ring->ys[top]);
        vmask crosses =
            vi_less(pv_corner_level(screen, vi_set(0)), down) & ~vi_less(pv_corner_level(screen, height), down);
        vfloat slope = pv_edge_slope(vi_set(ring->xs[bottom] - ring->xs[top]), height);
        vint start = pv_edge_start(screen, vi_set(ring->xs[top]), slope);
        vint x = pv_edge_crossing(start, slope, vi_select(crosses, down, vi_set(0)));
        // The first column whose sample is not to the left of the crossing.
        vint columns = ((x - tiling->steps[0][layer] + ((1 << bits) - 1)) >> bits) - ring->tile->x;
        vmask before = vi_less(columns, vi_set(ring->first + 1));
        int32_t turn = rises ? 1 : -1;
        winding = vi_select(crosses & before, winding + turn, winding);
        int32_t places[PV_LANES];
        vi_store(places, columns);
        uint32_t within = v_bits(crosses & ~before & vi_less(columns, vi_set(ring->last + 1)));
        for (int32_t column = ring->first; within && !is_crossed && column <= ring->last; column++) {
            vi_store(changes[column], vi_set(0));
        }
        is_crossed |= within != 0;
        PV_FOR_BITS (lane, within) {
            changes[places[lane]][lane] += turn;
        }
    }
    int32_t telling_bits = tiling->frame->scene->fill_rule == PV_FILL_NONZERO ? -1 : 1;
    if (!is_crossed) {
        uint32_t lines = v_bits(~vi_equal(winding & telling_bits, vi_set(0)));
        for (int32_t column = 0; column < PV_TILE_COLUMNS; column++) {
            filled[column] = (pv_lane_bits)lines;
        }
        return lines != 0;
    }
    for (int32_t column = ring->first; column <= ring->last; column++) {
        winding += vi_load(changes[column]);
        filled[column] = (pv_lane_bits)v_bits(~vi_equal(winding & telling_bits, vi_set(0)));
    }
    return true;
}

// For each layer, strip of PV_LANES rows and column, the scan lines that a face covers.
typedef pv_lane_bits coverage[PV_MOST_LAYERS][PV_BAND_ROWS / PV_LANES][PV_TILE_COLUMNS];

// False if the ring surely fills no sample.
PV_INLINE bool apply_ring(coverage covered, const active_ring *ring, bool is_hole)
{
    bool fills = false;
    for (int layer = 0; layer < ring->tile->tiling->layer_count; layer++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            pv_lane_bits *face = covered[layer][row / PV_LANES];
            pv_lane_bits hole[PV_TILE_COLUMNS];
            fills |= fill_ring(ring, row, layer, is_hole ? hole : face);
            for (int32_t column = ring->first; is_hole && column <= ring->last; column++) {
                face[column] &= (pv_lane_bits)~hole[column];
            }
        }
    }
    return fills;
}

void pv_draw_outline(pv_tile *tile, const pv_shape_list *list, const pv_screen_shape *shape, uint32_t *edges)
{
    uint32_t primitive[PV_LANES];
    vi_store(primitive, vi_set((int32_t)shape->primitive));
    pv_ramp ramp;
    active_ring outer;
    const pv_screen_ring *rings = list->rings.items + shape->first_ring;
    coverage covered;
    if (!activate_ring(&outer, tile, list, rings, edges) || !apply_ring(covered, &outer, false) ||
        !pv_ramps_of(tile, primitive, v_set(shape->nearness[0]), v_set(shape->nearness[1]), &ramp)) {
        return;
    }
    for (uint32_t i = 1; i < shape->ring_count; i++) {
        active_ring hole;
        if (activate_ring(&hole, tile, list, &rings[i], edges)) {
            hole.first = hole.first > outer.first ? hole.first : outer.first;
            hole.last = hole.last < outer.last ? hole.last : outer.last;
            apply_ring(covered, &hole, true);
        }
    }
    if (tile->is_blank) {
        pv_tile_clear(tile);
    }
    for (int layer = 0; layer < tile->tiling->layer_count; layer++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            vfloat down_middle = pv_ramp_down(&ramp, tile->tiling, row, layer);
            for (int32_t column = outer.first; column <= outer.last; column++) {
                pv_keep_nearer(
                    pv_tile_column(tile, column) + layer, row, v_mask(covered[layer][row / PV_LANES][column]),
                    pv_ramp_at(&ramp, down_middle, v_set((float)column - PV_TILE_COLUMNS / 2.0F)), vi_load(primitive));
            }
        }
    }
}
