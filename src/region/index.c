// Building the index. The groups of a cell lie on a stack; a split deals their edges to the two halves, and works
// out each half's bases for a point at its very bottom.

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
    fine_point *fine;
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

__attribute__((always_inline)) static inline void deal_group(const fine_point *fine, const int32_t *group, int axis,
                                                             const cell halves[2], int32_t *const dealt[2])
{
    int32_t middle = halves[1].low[axis];
    int32_t bases[2] = {group[PV_GROUP_BASE], group[PV_GROUP_BASE]};
    int32_t *to[2] = {dealt[0] + PV_GROUP_EDGES, dealt[1] + PV_GROUP_EDGES};
    const cell low = halves[0];
    const int32_t *end = group + PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT];
    for (const int32_t *edge = group + PV_GROUP_EDGES; edge < end; edge++) {
        fine_point a = fine[*edge];
        fine_point b = fine[*edge + 1];
        if (axis == 1) { // corners beside the low half are below all of the high one
            bases[1] += is_beside(&low, b) - is_beside(&low, a);
        }
        bool high = a.at[axis] >= middle;
        if (high != (b.at[axis] >= middle)) {
            for (int half = 0; half < 2; half++) {
                int side = side_of_cell(&halves[half], a, b);
                *to[half] = *edge;
                to[half] += side == 0;
                bases[half] += side == rise_through(&halves[half], a, b) ? side : 0;
            }
        } else if (high) {
            *to[1]++ = *edge;
            bases[0] += axis == 0 ? rise_through(&low, a, b) : 0;
        } else {
            *to[0]++ = *edge;
        }
    }
    for (int half = 0; half < 2; half++) {
        dealt[half][PV_GROUP_RING] = group[PV_GROUP_RING];
        dealt[half][PV_GROUP_BASE] = bases[half];
        dealt[half][PV_GROUP_EDGE_COUNT] = (int32_t)(to[half] - dealt[half] - PV_GROUP_EDGES);
    }
}

// A half's groups as they arrive, less those that cannot change an answer in it.
typedef struct {
    cell *box;
    cell before_polygon; // the box as it was before the latest outer ring
    bool polygon_is_absent;
    bool polygon_fills; // so far; if it stays so, no later one is seen
} sieve;

static inline void sift(const pv_shapes *shapes, const int32_t *group, sieve *kept)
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
        kept->box->edge_count += (size_t)edge_count;
    }
}

// The halves' groups go on the stack at `top`, with room for twice the whole's.
static void split(const index_builder *builder, const cell *whole, int axis, size_t top, cell halves[2])
{
    sieve sieves[2];
    for (int half = 0; half < 2; half++) {
        halves[half] = (cell){.low = {whole->low[0], whole->low[1]},
                              .bits = {whole->bits[0], whole->bits[1]},
                              .first = top + (size_t)half * whole->length};
        halves[half].low[axis] += half << --halves[half].bits[axis];
        sieves[half] = (sieve){.box = &halves[half]};
    }
    int32_t *stack = builder->stack.items;
    const int32_t *end = stack + whole->first + whole->length;
    for (const int32_t *group = stack + whole->first; group < end;
         group += PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT]) {
        int32_t *const dealt[2] = {stack + halves[0].first + halves[0].length,
                                   stack + halves[1].first + halves[1].length};
        if (axis == 0) {
            deal_group(builder->fine, group, 0, halves, dealt);
        } else {
            deal_group(builder->fine, group, 1, halves, dealt);
        }
        sift(builder->shapes, dealt[0], &sieves[0]);
        sift(builder->shapes, dealt[1], &sieves[1]);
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
        split(builder, whole, !axis, top + 2 * whole->length, others);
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

static int32_t *add_words(pv_shape_index *index, size_t count, int32_t *link)
{
    if (index->words.count + count > MOST_WORDS || !PV_RESERVE(index->words, count)) {
        return NULL;
    }
    *link = (int32_t)(2 * index->words.count + 1);
    index->words.count += count;
    return index->words.items + index->words.count - count;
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
    int32_t *leaf = add_words(builder->index, box->length + 1, link);
    if (!leaf) {
        return false;
    }
    *leaf++ = (int32_t)(box->length << 1);
    memcpy(leaf, groups, box->length * sizeof *leaf);
    for (const int32_t *end = leaf + box->length; leaf < end;) {
        int32_t count = leaf[PV_GROUP_EDGE_COUNT];
        for (leaf += PV_GROUP_EDGES; count > 0; count--, leaf++) {
            const fine_point *ends = &builder->fine[*leaf];
            *leaf = *leaf << 2 | is_beside(box, ends[0]) * PV_BESIDE_START | is_beside(box, ends[1]) * PV_BESIDE_END;
        }
    }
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
    if (!PV_RESERVE(builder->stack, 4 * box->length + 1)) {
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
        int32_t *words = linked ? add_words(builder->index, PV_LENGTH(branch), link) : NULL;
        if (!words) {
            return !linked;
        }
        memcpy(words, branch, sizeof branch);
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

static bool build_root(index_builder *builder, size_t point_count)
{
    const pv_shapes *shapes = builder->shapes;
    const pv_shape_index *index = builder->index;
    if (!PV_RESERVE(builder->stack, shapes->corners.count + PV_GROUP_EDGES * shapes->rings.count + 1)) {
        return false;
    }
    for (size_t i = 0; i < shapes->corners.count; i++) {
        pv_vec2 corner = shapes->corners.items[i];
        builder->fine[i] = (fine_point){{(int32_t)((corner.x - index->origin.x) * index->scale.x),
                                         (int32_t)((corner.y - index->origin.y) * index->scale.y)}};
    }
    cell root = {.bits = {PV_FINE_BITS, PV_FINE_BITS}, .edge_count = shapes->corners.count - shapes->rings.count};
    int32_t *stack = builder->stack.items;
    for (size_t i = 0; i < shapes->rings.count; i++) {
        const pv_shape_ring *ring = &shapes->rings.items[i];
        stack[root.length + PV_GROUP_RING] = (int32_t)i;
        stack[root.length + PV_GROUP_BASE] = 0;
        stack[root.length + PV_GROUP_EDGE_COUNT] = (int32_t)ring->edge_count;
        root.length += PV_GROUP_EDGES;
        for (uint32_t edge = ring->first; edge < ring->first + ring->edge_count; edge++) {
            stack[root.length++] = (int32_t)edge;
        }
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
    index_builder builder = {shapes, index, .fine = pv_table_alloc(shapes->corners.count, sizeof(fine_point))};
    bool built = index->grid && builder.fine && build_root(&builder, point_count);
    free(builder.fine);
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
