// Building the index. The groups of a cell lie on a stack; a split deals their edges to the two halves, and works
// out each half's bases for a point at its very bottom.
//
// While a run of edges lies wholly in one cell it changes no base, and is dealt as one item: ~(its first edge).

#include "region/index.h"

#include <string.h>

enum {
    FEW_EDGES = 6,        // not worth a branch below the grid
    MOST_GRID_BITS = 10,  // 4 MiB
    POINTS_PER_CELL = 4,  // a cell that expects fewer is not split
    COPIES_PER_EDGE = 4,  // long edges are in many cells, and this bounds their memory
    MOST_WORDS = 1 << 30, // that a link can reach
};

typedef struct {
    int32_t at[2];
} fine_point;

typedef struct {
    int32_t low[2];
    int bits[2];          // of its width and height
    size_t first, length; // of its groups, on the stack
    size_t edge_count;
    double allowance; // its share of the copies of edges
} cell;

typedef struct {
    const pv_shapes *shapes;
    pv_shape_index *index;
    fine_point *fine;      // of each corner
    fine_point *run_boxes; // low and high
    PV_ARRAY(int32_t) stack;
    double points_per_area, points_per_edge; // if they are spread evenly, and if they hug the borders
} index_builder;

static inline int32_t cell_end(const cell *box, int axis)
{
    return box->low[axis] + (1 << box->bits[axis]);
}

static inline bool is_beside(const cell *box, fine_point corner)
{
    return (corner.at[0] >= cell_end(box, 0)) & (corner.at[1] >= box->low[1]) & (corner.at[1] < cell_end(box, 1));
}

// 1 or -1 if the cell lies wholly to the left or right of the line, and otherwise 0. The cell is widened by two
// units, which is more than the fine coordinates are off.
static inline int side_of_cell(const cell *box, fine_point a, fine_point b)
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
static inline int rise_through(const cell *box, fine_point a, fine_point b)
{
    return (a.at[1] < box->low[1]) - (b.at[1] < box->low[1]);
}

// One ring's groups in the two halves, as they grow.
typedef struct {
    int32_t *to[2];
    int32_t bases[2];
} group_pair;

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE void deal_edge(const fine_point *fine, int32_t edge, int axis, const cell halves[2], group_pair *pair)
{
    fine_point a = fine[edge];
    fine_point b = fine[edge + 1];
    if (axis == 1) { // corners beside the low half are below all of the high one
        pair->bases[1] += is_beside(&halves[0], b) - is_beside(&halves[0], a);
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
ALWAYS_INLINE void deal_group(const index_builder *builder, const int32_t *group, int axis,
                              const cell halves[restrict 2], int32_t *const dealt[2], size_t runs[2])
{
    group_pair pair = {{dealt[0] + PV_GROUP_EDGES, dealt[1] + PV_GROUP_EDGES},
                       {group[PV_GROUP_BASE], group[PV_GROUP_BASE]}};
    const int32_t *end = group + PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT];
    for (const int32_t *item = group + PV_GROUP_EDGES; item < end; item++) {
        if (*item >= 0) {
            deal_edge(builder->fine, *item, axis, halves, &pair);
            continue;
        }
        int32_t first = ~*item;
        const fine_point *box = &builder->run_boxes[2 * (size_t)(first / PV_RUN_EDGES)];
        if (box[1].at[axis] < halves[1].low[axis]) {
            *pair.to[0]++ = *item;
            runs[0]++;
        } else if (box[0].at[axis] >= halves[1].low[axis]) {
            *pair.to[1]++ = *item;
            runs[1]++;
        } else {
            for (int32_t edge = first; edge < first + PV_RUN_EDGES; edge++) {
                deal_edge(builder->fine, edge, axis, halves, &pair);
            }
        }
    }
    for (int half = 0; half < 2; half++) {
        dealt[half][PV_GROUP_RING] = group[PV_GROUP_RING];
        dealt[half][PV_GROUP_BASE] = pair.bases[half];
        dealt[half][PV_GROUP_EDGE_COUNT] = (int32_t)(pair.to[half] - dealt[half] - PV_GROUP_EDGES);
    }
}

// The most words that the cell's groups can take, once its runs are undone.
static size_t room_for(const cell *box)
{
    return box->length + box->edge_count;
}

// A half's groups as they arrive, less those that cannot change an answer in it.
typedef struct {
    cell *box;
    cell before_polygon; // the box as it was before the latest outer ring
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

// The halves' groups go on the stack at `top`, which has twice the whole's room.
static void split(const index_builder *builder, const cell *whole, int axis, size_t top, cell halves[2])
{
    sieve sieves[2];
    for (int half = 0; half < 2; half++) {
        halves[half] = (cell){.low = {whole->low[0], whole->low[1]},
                              .bits = {whole->bits[0], whole->bits[1]},
                              .first = top + (size_t)half * room_for(whole)};
        halves[half].low[axis] += half << --halves[half].bits[axis];
        sieves[half] = (sieve){.box = &halves[half]};
    }
    int32_t *stack = builder->stack.items;
    const int32_t *end = stack + whole->first + whole->length;
    for (const int32_t *group = stack + whole->first; group < end;
         group += PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT]) {
        int32_t *const dealt[2] = {stack + halves[0].first + halves[0].length,
                                   stack + halves[1].first + halves[1].length};
        size_t runs[2] = {0, 0};
        if (axis == 0) {
            deal_group(builder, group, 0, halves, dealt, runs);
        } else {
            deal_group(builder, group, 1, halves, dealt, runs);
        }
        sift(builder->shapes, dealt[0], runs[0], &sieves[0]);
        sift(builder->shapes, dealt[1], runs[1], &sieves[1]);
    }
}

// Across the longer side, unless most edges run that way too. Returns the axis, or -1 if a split does not pay.
static int choose_split(const index_builder *builder, const cell *whole, bool under_grid, cell halves[2])
{
    int grid_cell_bits = PV_FINE_BITS - builder->index->grid_bits;
    int axis = whole->bits[1] > whole->bits[0];
    double spread_points = builder->points_per_area * (double)(INT64_C(1) << (whole->bits[0] + whole->bits[1]));
    if (whole->bits[axis] == 0 || spread_points + builder->points_per_edge * whole->edge_count < POINTS_PER_CELL ||
        (whole->edge_count <= FEW_EDGES && (under_grid || whole->bits[axis] <= grid_cell_bits))) {
        return -1;
    }
    size_t top = whole->first + whole->length;
    split(builder, whole, axis, top, halves);
    size_t copies = halves[0].edge_count + halves[1].edge_count;
    if (whole->edge_count > FEW_EDGES && 4 * copies > 7 * whole->edge_count && whole->bits[!axis] > 0) {
        cell others[2];
        split(builder, whole, !axis, top + 2 * room_for(whole), others);
        if (4 * (others[0].edge_count + others[1].edge_count) < 3 * copies) {
            axis = !axis;
            memcpy(halves, others, sizeof others);
            copies = halves[0].edge_count + halves[1].edge_count;
        }
    }
    for (int half = 0; half < 2; half++) {
        halves[half].allowance = whole->allowance * (double)halves[half].edge_count / (double)(copies + !copies);
    }
    return (double)copies <= whole->allowance + spread_points ? axis : -1;
}

// Room for a node of up to `count` words. The caller adds those that it uses to the count.
static int32_t *begin_node(pv_shape_index *index, size_t count, int32_t *link)
{
    if (index->words.count + count > MOST_WORDS || !PV_RESERVE(index->words, count)) {
        return NULL;
    }
    *link = (int32_t)(2 * index->words.count + 1);
    return index->words.items + index->words.count;
}

static bool add_leaf(const index_builder *builder, const cell *box, int32_t *link)
{
    const pv_shapes *shapes = builder->shapes;
    const int32_t *groups = builder->stack.items + box->first;
    if (box->edge_count == 0) {
        *link = box->length == 0      ? pv_answer_outside(shapes)
                : shapes->are_regions ? 2 * shapes->rings.items[groups[PV_GROUP_RING]].region
                                      : 2 * groups[PV_GROUP_BASE];
        return true;
    }
    int32_t *leaf = begin_node(builder->index, room_for(box) + 1, link);
    if (!leaf) {
        return false;
    }
    int32_t *to = leaf + 1;
    for (const int32_t *from = groups; from < groups + box->length;) {
        int32_t *group = memcpy(to, from, PV_GROUP_EDGES * sizeof *to);
        to += PV_GROUP_EDGES;
        from += PV_GROUP_EDGES;
        for (const int32_t *end = from + group[PV_GROUP_EDGE_COUNT]; from < end; from++) {
            for (int32_t i = 0; *from < 0 && i < PV_RUN_EDGES; i++) {
                *to++ = (~*from + i) << 2;
            }
            if (*from >= 0) {
                const fine_point *ends = &builder->fine[*from];
                *to++ =
                    *from << 2 | is_beside(box, ends[0]) * PV_BESIDE_START | is_beside(box, ends[1]) * PV_BESIDE_END;
            }
        }
        group[PV_GROUP_EDGE_COUNT] = (int32_t)(to - group - PV_GROUP_EDGES);
    }
    *leaf = (int32_t)(to - leaf - 1) << 1;
    builder->index->words.count += (size_t)(to - leaf);
    return true;
}

static void fill_grid(const pv_shape_index *index, const cell *box, int32_t link)
{
    int shift = PV_FINE_BITS - index->grid_bits;
    int32_t width = 1 << (box->bits[0] - shift);
    for (int32_t y = box->low[1] >> shift; y < cell_end(box, 1) >> shift; y++) {
        int32_t *row = index->grid + (y << index->grid_bits) + (box->low[0] >> shift);
        for (int32_t x = 0; x < width; x++) {
            row[x] = link;
        }
    }
}

// The cell's groups are the top of the stack. Recurses at most 2 * PV_FINE_BITS deep. The grid takes the place of the
// branches above it, so `link` is of use only under it.
static bool build_cell(index_builder *builder, const cell *box, bool under_grid, int32_t *link)
{
    builder->stack.count = box->first + box->length;
    if (!PV_RESERVE(builder->stack, 4 * room_for(box) + 1)) {
        return false;
    }
    cell halves[2];
    int axis = box->edge_count > 0 ? choose_split(builder, box, under_grid, halves) : -1;
    bool on_grid = !under_grid && (axis < 0 || box->bits[axis] == PV_FINE_BITS - builder->index->grid_bits);
    if (axis < 0 && !add_leaf(builder, box, link)) {
        return false;
    }
    if (axis >= 0) {
        for (size_t half = 0, top = box->first; half < 2; top += halves[half++].length) {
            int32_t *stack = builder->stack.items;
            memmove(stack + top, stack + halves[half].first, halves[half].length * sizeof *stack);
            halves[half].first = top;
        }
        int32_t branch[3] = {(int32_t)((uint32_t)halves[1].low[axis] << 2 | (uint32_t)axis << 1 | 1), 0, 0};
        bool linked = under_grid || on_grid;
        if (!build_cell(builder, &halves[1], linked, &branch[2]) ||
            !build_cell(builder, &halves[0], linked, &branch[1])) {
            return false;
        }
        int32_t *words = linked ? begin_node(builder->index, PV_LENGTH(branch), link) : NULL;
        if (!words) {
            return !linked;
        }
        memcpy(words, branch, sizeof branch);
        builder->index->words.count += PV_LENGTH(branch);
    }
    if (on_grid) {
        fill_grid(builder->index, box, *link);
    }
    return true;
}

// The greatest coordinate stays just below 2^PV_FINE_BITS.
static double fine_scale(double size)
{
    return size > 0x1p-900 ? ((1 << PV_FINE_BITS) - 1) / size : 0;
}

static fine_point make_fine(const pv_shape_index *index, pv_vec2 point)
{
    return (fine_point){{(int32_t)((point.x - index->origin.x) * index->scale.x),
                         (int32_t)((point.y - index->origin.y) * index->scale.y)}};
}

static bool build_root(index_builder *builder, size_t point_count)
{
    const pv_shapes *shapes = builder->shapes;
    const pv_shape_index *index = builder->index;
    if (!PV_RESERVE(builder->stack, shapes->corners.count + PV_GROUP_EDGES * shapes->rings.count + 1)) {
        return false;
    }
    for (size_t i = 0; i < shapes->corners.count; i++) {
        builder->fine[i] = make_fine(index, shapes->corners.items[i]);
    }
    for (size_t run = 0; run < shapes->corners.count / PV_RUN_EDGES; run++) {
        builder->run_boxes[2 * run] = make_fine(index, shapes->run_boxes[run].low);
        builder->run_boxes[2 * run + 1] = make_fine(index, shapes->run_boxes[run].high);
    }
    cell root = {.bits = {PV_FINE_BITS, PV_FINE_BITS}, .edge_count = shapes->corners.count - shapes->rings.count};
    int32_t *stack = builder->stack.items;
    for (size_t i = 0; i < shapes->rings.count; i++) {
        const pv_shape_ring *ring = &shapes->rings.items[i];
        int32_t *group = stack + root.length;
        int32_t items = 0;
        for (int32_t edge = (int32_t)ring->first, end = edge + (int32_t)ring->edge_count; edge < end; items++) {
            bool is_run = edge % PV_RUN_EDGES == 0 && edge + PV_RUN_EDGES <= end;
            group[PV_GROUP_EDGES + items] = is_run ? ~edge : edge;
            edge += is_run ? PV_RUN_EDGES : 1;
        }
        group[PV_GROUP_RING] = (int32_t)i;
        group[PV_GROUP_BASE] = 0;
        group[PV_GROUP_EDGE_COUNT] = items;
        root.length += PV_GROUP_EDGES + (size_t)items;
    }
    root.allowance = COPIES_PER_EDGE * (double)root.edge_count + (double)point_count / POINTS_PER_CELL;
    builder->points_per_area = ldexp((double)point_count, -2 * PV_FINE_BITS);
    builder->points_per_edge = (double)point_count / (double)(root.edge_count + 1);
    int32_t link = 0;
    return build_cell(builder, &root, false, &link);
}

pv_shape_index *pv_shape_index_create(const pv_shapes *shapes, size_t point_count)
{
    pv_shape_index *index = malloc(sizeof *index);
    if (!index) {
        return NULL;
    }
    pv_box2 box = shapes->box;
    *index = (pv_shape_index){.origin = box.low,
                              .scale = {fine_scale(box.high.x - box.low.x), fine_scale(box.high.y - box.low.y)}};
    while (index->grid_bits < MOST_GRID_BITS && (size_t)POINTS_PER_CELL << 2 * index->grid_bits < point_count) {
        index->grid_bits++;
    }
    size_t cell_count = (size_t)1 << 2 * index->grid_bits;
    index->grid = pv_table_alloc(cell_count + 1, sizeof *index->grid);
    index_builder builder = {shapes, index, .fine = pv_table_alloc(shapes->corners.count, sizeof(fine_point)),
                             .run_boxes = pv_table_alloc(shapes->corners.count / PV_RUN_EDGES, 2 * sizeof(fine_point))};
    bool built = index->grid && builder.fine && builder.run_boxes && build_root(&builder, point_count);
    free(builder.fine);
    free(builder.run_boxes);
    free(builder.stack.items);
    if (!built) {
        pv_shape_index_destroy(index);
        return NULL;
    }
    index->grid[cell_count] = pv_answer_outside(shapes);
    return index;
}

void pv_shape_index_destroy(pv_shape_index *index)
{
    if (index) {
        free(index->grid);
        free(index->words.items);
        free(index);
    }
}
