// Polygons of any shape. A scan line's columns are the bits of two words, and each crossing adds to the winding numbers
// of all the columns to its right at once. Holes are taken out of the outer ring's fill.

#include "render/scanline/draw.h"

enum { WORD_COLUMNS = 32, WORDS = PV_TILE_COLUMNS / WORD_COLUMNS, STRIPS = PV_BAND_ROWS / PV_LANES };

// A bit for each column of each of PV_LANES scan lines, the first column highest.
typedef struct {
    vuint words[WORDS];
} column_bits;

// The edges of a ring that bear on a tile. They are gathered by their ends, and then readied in the same arrays.
typedef struct {
    uint32_t count;
    int digits; // binary digits that tell whether a winding number is inside
    union {
        struct {
            int32_t *from_x, *from_y, *to_x, *to_y;
        };
        struct {
            int32_t *start, *top, *slope, *rise; // `slope` holds floats, and `rise` is negative for an edge that falls
        };
    };
} active_edges;

// Edges to the right of the tile change nothing in it, and a run of edges to its left counts as its chord does.
PV_INLINE void gather_edges(active_edges *active, const pv_tile *tile, const pv_shape_list *list,
                            const pv_screen_ring *ring)
{
    int bits = tile->tiling->screen.subpixel_bits;
    vint top = vi_set((tile->y << bits) - tile->tiling->reach);
    vint bottom = vi_set(((tile->y + PV_BAND_ROWS - 1) << bits) + tile->tiling->reach + 1);
    const int32_t *xs = list->xs.items + ring->first;
    const int32_t *ys = list->ys.items + ring->first;
    const uint32_t count = ring->count;
    for (uint32_t edge = 0; edge < count; edge += PV_LANES) {
        vint y[2] = {vi_load(ys + edge), vi_load(ys + edge + 1)};
        uint32_t lanes =
            v_bits((vi_less(top, y[0]) | vi_less(top, y[1])) & (vi_less(y[0], bottom) | vi_less(y[1], bottom)));
        if (!lanes) {
            continue;
        }
        vint x[2] = {vi_load(xs + edge), vi_load(xs + edge + 1)};
        vint columns[2];
        pv_columns_between(tile, vi_min(x[0], x[1]), vi_max(x[0], x[1]), columns);
        lanes &= pv_first_lanes(count - edge) & v_bits(vi_less(columns[0], vi_set(PV_TILE_COLUMNS)));
        uint32_t left = lanes & v_bits(vi_less(columns[1], vi_set(-1))); // the spare column covers a chord's rounding
        uint32_t starts = lanes & ~(left & left << 1);
        uint32_t ends = lanes & ~(left & left >> 1);
        vi_store(active->from_x + active->count, vi_compress(starts, x[0]));
        vi_store(active->from_y + active->count, vi_compress(starts, y[0]));
        vi_store(active->to_x + active->count, vi_compress(ends, x[1]));
        vi_store(active->to_y + active->count, vi_compress(ends, y[1]));
        active->count += (uint32_t)__builtin_popcount(starts);
    }
}

PV_INLINE void ready_edges(const active_edges *active, const pv_screen *screen)
{
    for (uint32_t i = 0; i < active->count; i += PV_LANES) {
        vmask used = v_mask(pv_first_lanes(active->count - i));
        vint x[2] = {vi_select(used, vi_load(active->from_x + i), vi_set(0)),
                     vi_select(used, vi_load(active->to_x + i), vi_set(0))};
        vint y[2] = {vi_select(used, vi_load(active->from_y + i), vi_set(0)),
                     vi_select(used, vi_load(active->to_y + i), vi_set(0))};
        vmask rises = vi_less(y[1], y[0]);
        vint top_x = vi_select(rises, x[1], x[0]);
        vint top = vi_min(y[0], y[1]);
        vfloat slope = pv_edge_slope(vi_select(rises, x[0], x[1]) - top_x, vi_max(y[0], y[1]) - top);
        vi_store(active->start + i, pv_edge_start(screen, top_x, slope));
        vi_store(active->top + i, top);
        vi_store(active->slope + i, (vint)slope);
        vi_store(active->rise + i, y[0] - y[1]);
    }
}

// False when the ring misses the tile.
PV_INLINE bool activate_ring(active_edges *active, const pv_tile *tile, const pv_shape_list *list,
                             const pv_screen_ring *ring, int32_t *scratch)
{
    int bits = tile->tiling->screen.subpixel_bits;
    const int32_t size[2] = {PV_TILE_COLUMNS, PV_BAND_ROWS};
    const int32_t corner[2] = {tile->x, tile->y};
    for (int axis = 0; axis < 2; axis++) {
        if (ring->box.high[axis] >> bits < corner[axis] - 1 ||
            ring->box.low[axis] >> bits > corner[axis] + size[axis]) {
            return false;
        }
    }
    size_t room = (size_t)ring->count + PV_LANES;
    bool counts = tile->tiling->frame->scene->fill_rule == PV_FILL_NONZERO;
    active->count = 0;
    active->from_x = scratch;
    active->from_y = scratch + room;
    active->to_x = scratch + 2 * room;
    active->to_y = scratch + 3 * room;
    gather_edges(active, tile, list, ring);
    ready_edges(active, &tile->tiling->screen);
    active->digits = counts ? 32 - __builtin_clz(active->count | 1) : 1;
    return active->count > 0;
}

// The winding numbers are kept as binary digits, each in a column_bits of its own. Even-odd needs only the lowest.
PV_INLINE column_bits fill_ring(const active_edges *edges, const pv_tile *tile, int row, int layer, int digit_count)
{
    const pv_screen *screen = &tile->tiling->screen;
    int bits = screen->subpixel_bits;
    vint y = pv_scan_lines(tile, row, layer);
    vint round_up = vi_set((1 << bits) - 1 - tile->tiling->steps[0][layer]);
    column_bits digits[32];
    for (int digit = 0; digit < digit_count; digit++) {
        digits[digit] = (column_bits){0};
    }
    for (uint32_t i = 0; i < edges->count; i++) {
        vint down = y - vi_set(edges->top[i]);
        vmask crosses = vi_less(pv_corner_level(screen, vi_set(0)), down) &
                        ~vi_less(pv_corner_level(screen, vi_set(abs(edges->rise[i]))), down);
        vint x = pv_edge_crossing(vi_set(edges->start[i]), (vfloat)vi_set(edges->slope[i]),
                                  vi_select(crosses, down, vi_set(0)));
        // The first column whose sample is not to the left of the crossing.
        vint column = ((x + round_up) >> bits) - vi_set(tile->x);
        vuint borrows = (vuint)vi_set(edges->rise[i] >> 31);
#pragma GCC unroll 2
        for (int word = 0; word < WORDS; word++, column -= WORD_COLUMNS) {
            vint ones = vi_select(crosses & vi_less(column, vi_set(WORD_COLUMNS)), vi_set(-1), vi_set(0));
            vuint carry = (vuint)ones >> (vuint)(column & ~(column >> 31) & (WORD_COLUMNS - 1));
            for (int digit = 0; digit < digit_count; digit++) {
                vuint before = digits[digit].words[word];
                digits[digit].words[word] = before ^ carry;
                carry &= before ^ borrows;
            }
        }
    }
    column_bits filled = {0};
    for (int digit = 0; digit < digit_count; digit++) {
        for (int word = 0; word < WORDS; word++) {
            filled.words[word] |= digits[digit].words[word];
        }
    }
    return filled;
}

// The samples that a face covers, by layer and by strip of PV_LANES rows.
typedef column_bits coverage[PV_MOST_LAYERS][STRIPS];

// Returns the columns in which any sample is then covered, the first highest.
static uint64_t apply_ring(coverage covered, const active_edges *edges, const pv_tile *tile, bool is_hole)
{
    column_bits any = {0};
    for (int layer = 0; layer < tile->tiling->layer_count; layer++) {
        for (int strip = 0; strip < STRIPS; strip++) {
            column_bits filled = edges->digits == 1 ? fill_ring(edges, tile, strip * PV_LANES, layer, 1)
                                                    : fill_ring(edges, tile, strip * PV_LANES, layer, edges->digits);
            for (int word = 0; word < WORDS; word++) {
                vuint *face = &covered[layer][strip].words[word];
                any.words[word] |= *face = is_hole ? *face & ~filled.words[word] : filled.words[word];
            }
        }
    }
    uint64_t columns = 0;
    for (int word = 0; word < WORDS; word++) {
        uint32_t merged = 0;
        for (int lane = 0; lane < PV_LANES; lane++) {
            merged |= any.words[word][lane];
        }
        columns = columns << WORD_COLUMNS | merged;
    }
    return columns;
}

PV_INLINE void draw_strip(pv_tile *tile, const column_bits *covered, uint64_t columns, const pv_ramp *ramp,
                          vint primitive, int row, int layer)
{
    const size_t stride = (size_t)tile->tiling->layer_count;
    vfloat down_middle = pv_ramp_down(ramp, tile->tiling, row, layer);
    for (int word = 0; word < WORDS; word++, columns <<= WORD_COLUMNS) {
        uint32_t here = (uint32_t)(columns >> WORD_COLUMNS);
        if (!here) {
            continue;
        }
        int32_t first = word * WORD_COLUMNS + __builtin_clz(here);
        vuint bits = covered->words[word] << __builtin_clz(here);
        pv_samples *samples = pv_tile_column(tile, first) + layer;
        vfloat from_middle = v_set((float)first - PV_TILE_COLUMNS / 2.0F);
        for (int left = WORD_COLUMNS - __builtin_clz(here) - __builtin_ctz(here); left > 0; left--) {
            pv_keep_nearer(samples, row, vi_less((vint)bits, vi_set(0)), pv_ramp_at(ramp, down_middle, from_middle),
                           primitive);
            samples += stride;
            bits <<= 1;
            from_middle += 1.0F;
        }
    }
}

void pv_draw_outline(pv_tile *tile, const pv_shape_list *list, const pv_screen_shape *shape, int32_t *scratch)
{
    const pv_screen_ring *rings = list->rings.items + shape->first_ring;
    coverage covered;
    active_edges edges;
    uint64_t columns = activate_ring(&edges, tile, list, rings, scratch) ? apply_ring(covered, &edges, tile, false) : 0;
    for (uint32_t i = 1; columns && i < shape->ring_count; i++) {
        if (activate_ring(&edges, tile, list, &rings[i], scratch)) {
            columns = apply_ring(covered, &edges, tile, true);
        }
    }
    uint32_t primitive[PV_LANES];
    vi_store(primitive, vi_set((int32_t)shape->primitive));
    pv_ramp ramp;
    if (!columns || !pv_ramps_of(tile, primitive, v_set(shape->nearness[0]), v_set(shape->nearness[1]), &ramp)) {
        return;
    }
    if (tile->is_blank) {
        pv_tile_clear(tile);
    }
    for (int layer = 0; layer < tile->tiling->layer_count; layer++) {
        for (int strip = 0; strip < STRIPS; strip++) {
            draw_strip(tile, &covered[layer][strip], columns, &ramp, vi_load(primitive), strip * PV_LANES, layer);
        }
    }
}
