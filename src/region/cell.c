// A split deals a cell's edges to its halves, and works out each half's bases for a point at its very bottom.

#include "region/cell.h"

// 1 or -1 if the cell lies wholly to the left or right of the line, and otherwise 0. The cell is widened by two
// units, which is more than the fine coordinates are off.
static inline int side_of_cell(const pv_index_cell *box, pv_fine_point a, pv_fine_point b)
{
    int64_t along_x = b.at[0] - a.at[0];
    int64_t along_y = b.at[1] - a.at[1];
    int64_t width = INT64_C(1) << box->bits[0];
    int64_t height = INT64_C(1) << box->bits[1];
    int64_t centre = along_x * (2 * (int64_t)(box->low[1] - a.at[1]) + height) -
                     along_y * (2 * (int64_t)(box->low[0] - a.at[0]) + width);
    int64_t reach = llabs(along_x) * (height + 4) + llabs(along_y) * (width + 4);
    return (centre > reach) - (centre < -reach);
}

// 1 if the edge rises through the cell's bottom, -1 if it falls through it.
static inline int rise_through(const pv_index_cell *box, pv_fine_point a, pv_fine_point b)
{
    return (a.at[1] < box->low[1]) - (b.at[1] < box->low[1]);
}

// One ring's groups in the two halves, as they grow.
typedef struct {
    int32_t *to[2];
    int32_t bases[2];
} group_pair;

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE void deal_edge(const pv_fine_point *fine, int32_t edge, int axis, const pv_index_cell halves[2],
                             group_pair *pair)
{
    pv_fine_point a = fine[edge];
    pv_fine_point b = fine[edge + 1];
    if (axis == 1) { // corners beside the low half are below all of the high one
        pair->bases[1] += pv_is_beside(&halves[0], b) - pv_is_beside(&halves[0], a);
    }
    bool high = a.at[axis] >= halves[1].low[axis];
    if (high != (b.at[axis] >= halves[1].low[axis])) {
        for (int half = 0; half < 2; half++) {
            int side = side_of_cell(&halves[half], a, b);
            *pair->to[half] = edge;
            pair->to[half] += side == 0;
            pair->bases[half] += side == rise_through(&halves[half], a, b) ? side : 0;
        }
    } else if (high) {
        *pair->to[1]++ = edge;
        pair->bases[0] += axis == 0 ? rise_through(&halves[0], a, b) : 0;
    } else {
        *pair->to[0]++ = edge;
    }
}

// Also counts the runs that each half gets.
ALWAYS_INLINE void deal_group(const pv_cell_store *store, const int32_t *group, int axis,
                              const pv_index_cell halves[restrict 2], int32_t *const dealt[2], size_t runs[2])
{
    group_pair pair = {{dealt[0] + PV_GROUP_EDGES, dealt[1] + PV_GROUP_EDGES},
                       {group[PV_GROUP_BASE], group[PV_GROUP_BASE]}};
    const int32_t *end = group + PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT];
    for (const int32_t *item = group + PV_GROUP_EDGES; item < end; item++) {
        if (*item >= 0) {
            deal_edge(store->fine, *item, axis, halves, &pair);
            continue;
        }
        int32_t first = ~*item;
        const pv_fine_point *box = &store->run_boxes[2 * (size_t)(first / PV_RUN_EDGES)];
        if (box[1].at[axis] < halves[1].low[axis]) {
            *pair.to[0]++ = *item;
            runs[0]++;
        } else if (box[0].at[axis] >= halves[1].low[axis]) {
            *pair.to[1]++ = *item;
            runs[1]++;
        } else {
            for (int32_t edge = first; edge < first + PV_RUN_EDGES; edge++) {
                deal_edge(store->fine, edge, axis, halves, &pair);
            }
        }
    }
    for (int half = 0; half < 2; half++) {
        dealt[half][PV_GROUP_RING] = group[PV_GROUP_RING];
        dealt[half][PV_GROUP_BASE] = pair.bases[half];
        dealt[half][PV_GROUP_EDGE_COUNT] = (int32_t)(pair.to[half] - dealt[half] - PV_GROUP_EDGES);
    }
}

// A half's groups as they arrive, less those that cannot change an answer in it.
typedef struct {
    pv_index_cell *box;
    pv_index_cell before_polygon; // the box as it was before the latest outer ring
    bool polygon_is_absent;
    bool polygon_fills; // so far; if it stays so, no later one is seen
} sieve;

static inline void sift(const pv_shapes *shapes, const int32_t *group, size_t runs, sieve *kept)
{
    int32_t edge_count = group[PV_GROUP_EDGE_COUNT];
    bool fills = edge_count == 0 && (group[PV_GROUP_BASE] & shapes->fill_mask);
    if (!shapes->rings.items[group[PV_GROUP_RING]].is_hole) {
        // A polygon has a winding number to give even where its rule leaves it empty.
        bool matters = edge_count > 0 || fills || (!shapes->are_regions && group[PV_GROUP_BASE] != 0);
        kept->polygon_is_absent = kept->polygon_fills || !matters;
        kept->polygon_fills |= fills;
        kept->before_polygon = *kept->box;
    } else if (kept->polygon_is_absent || (edge_count == 0 && !fills)) {
        return;
    } else {
        kept->polygon_fills = false;
        kept->polygon_is_absent = fills;
        *kept->box = fills ? kept->before_polygon : *kept->box;
    }
    if (!kept->polygon_is_absent) {
        kept->box->length += PV_GROUP_EDGES + (size_t)edge_count;
        kept->box->edge_count += (size_t)edge_count + runs * (PV_RUN_EDGES - 1);
    }
}

void pv_split_cell(const pv_cell_store *store, const pv_index_cell *whole, int axis, size_t top,
                   pv_index_cell halves[2])
{
    sieve sieves[2];
    for (int half = 0; half < 2; half++) {
        halves[half] = (pv_index_cell){.low = {whole->low[0], whole->low[1]},
                                       .bits = {whole->bits[0], whole->bits[1]},
                                       .first = top + (size_t)half * pv_cell_room(whole)};
        halves[half].low[axis] += half << --halves[half].bits[axis];
        sieves[half] = (sieve){.box = &halves[half]};
    }
    int32_t *stack = store->stack.items;
    const int32_t *end = stack + whole->first + whole->length;
    for (const int32_t *group = stack + whole->first; group < end;
         group += PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT]) {
        int32_t *const dealt[2] = {stack + halves[0].first + halves[0].length,
                                   stack + halves[1].first + halves[1].length};
        size_t runs[2] = {0, 0};
        if (axis == 0) {
            deal_group(store, group, 0, halves, dealt, runs);
        } else {
            deal_group(store, group, 1, halves, dealt, runs);
        }
        sift(store->shapes, dealt[0], runs[0], &sieves[0]);
        sift(store->shapes, dealt[1], runs[1], &sieves[1]);
    }
}
