// Building the index: which cells to split, and how they are stored.

#include "region/cell.h"

#include <string.h>

enum {
    FEW_EDGES = 16,       // not worth a branch below the grid,
    POINTS_PER_EDGE = 8,  // unless the cell expects this many for each, as a thin strip between long edges does
    FEWEST_EDGES = 4,     // never worth one
    MOST_GRID_BITS = 10,  // 4 MiB
    POINTS_PER_CELL = 4,  // a cell that expects fewer is not split
    COPIES_PER_EDGE = 4,  // long edges are in many cells, and this bounds their memory
    MOST_WORDS = 1 << 30, // that a link can reach
};

typedef struct {
    pv_cell_store store;
    pv_shape_index *index;
    double points_per_area, points_per_edge; // if they are spread evenly, and if they hug the borders
} index_builder;

// Across the longer side, unless most edges run that way too. Returns the axis, or -1 if a split does not pay.
static int choose_split(const index_builder *builder, const pv_index_cell *whole, bool under_grid,
                        pv_index_cell halves[2])
{
    int grid_cell_bits = PV_FINE_BITS - builder->index->grid_bits;
    int axis = whole->bits[1] > whole->bits[0];
    double spread_points = builder->points_per_area * (double)(INT64_C(1) << (whole->bits[0] + whole->bits[1]));
    bool crowded = whole->edge_count > FEW_EDGES ||
                   (whole->edge_count > FEWEST_EDGES && spread_points > POINTS_PER_EDGE * (double)whole->edge_count);
    if (whole->bits[axis] == 0 || spread_points + builder->points_per_edge * whole->edge_count < POINTS_PER_CELL ||
        (!crowded && (under_grid || whole->bits[axis] <= grid_cell_bits))) {
        return -1;
    }
    size_t top = whole->first + whole->length;
    pv_split_cell(&builder->store, whole, axis, top, halves);
    size_t copies = halves[0].edge_count + halves[1].edge_count;
    if (crowded && 4 * copies > 7 * whole->edge_count && whole->bits[!axis] > 0) {
        pv_index_cell others[2];
        pv_split_cell(&builder->store, whole, !axis, top + 2 * pv_cell_room(whole), others);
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

static bool add_leaf(const index_builder *builder, const pv_index_cell *box, int32_t *link)
{
    const pv_shapes *shapes = builder->store.shapes;
    const int32_t *groups = builder->store.stack.items + box->first;
    if (box->edge_count == 0) {
        *link = box->length == 0      ? pv_answer_outside(shapes)
                : shapes->are_regions ? 2 * shapes->rings.items[groups[PV_GROUP_RING]].region
                                      : 2 * groups[PV_GROUP_BASE];
        return true;
    }
    int32_t *leaf = begin_node(builder->index, pv_cell_room(box) + 1, link);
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
                const pv_fine_point *ends = &builder->store.fine[*from];
                *to++ = *from << 2 | pv_is_beside(box, ends[0]) * PV_BESIDE_START |
                        pv_is_beside(box, ends[1]) * PV_BESIDE_END;
            }
        }
        group[PV_GROUP_EDGE_COUNT] = (int32_t)(to - group - PV_GROUP_EDGES);
    }
    *leaf = (int32_t)(to - leaf - 1) << 1;
    pv_shape_index *index = builder->index;
    index->words.count += (size_t)(to - leaf);
    index->most_edges = box->edge_count > index->most_edges ? box->edge_count : index->most_edges;
    return true;
}

static void fill_grid(const pv_shape_index *index, const pv_index_cell *box, int32_t link)
{
    int shift = PV_FINE_BITS - index->grid_bits;
    int32_t width = 1 << (box->bits[0] - shift);
    for (int32_t y = box->low[1] >> shift; y < pv_cell_end(box, 1) >> shift; y++) {
        int32_t *row = index->grid + (y << index->grid_bits) + (box->low[0] >> shift);
        for (int32_t x = 0; x < width; x++) {
            row[x] = link;
        }
    }
}

// The cell's groups are the top of the stack. Recurses at most 2 * PV_FINE_BITS deep. The grid takes the place of the
// branches above it, so `link` is of use only under it.
static bool build_cell(index_builder *builder, const pv_index_cell *box, bool under_grid, int32_t *link)
{
    builder->store.stack.count = box->first + box->length;
    if (!PV_RESERVE(builder->store.stack, 4 * pv_cell_room(box) + 1)) {
        return false;
    }
    pv_index_cell halves[2];
    int axis = box->edge_count > 0 ? choose_split(builder, box, under_grid, halves) : -1;
    bool on_grid = !under_grid && (axis < 0 || box->bits[axis] == PV_FINE_BITS - builder->index->grid_bits);
    if (axis < 0 && !add_leaf(builder, box, link)) {
        return false;
    }
    if (axis >= 0) {
        for (size_t half = 0, top = box->first; half < 2; top += halves[half++].length) {
            int32_t *stack = builder->store.stack.items;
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

static pv_fine_point make_fine(const pv_shape_index *index, pv_vec2 point)
{
    return (pv_fine_point){{(int32_t)((point.x - index->origin.x) * index->scale.x),
                            (int32_t)((point.y - index->origin.y) * index->scale.y)}};
}

static bool build_root(index_builder *builder, size_t point_count)
{
    const pv_shapes *shapes = builder->store.shapes;
    const pv_shape_index *index = builder->index;
    builder->store.stack.capacity = shapes->corners.count + PV_GROUP_EDGES * shapes->rings.count + 1;
    builder->store.stack.items = malloc(builder->store.stack.capacity * sizeof(int32_t));
    if (!builder->store.stack.items) {
        return false;
    }
    for (size_t i = 0; i < shapes->corners.count; i++) {
        builder->store.fine[i] = make_fine(index, shapes->corners.items[i]);
    }
    for (size_t run = 0; run < shapes->corners.count / PV_RUN_EDGES; run++) {
        builder->store.run_boxes[2 * run] = make_fine(index, shapes->run_boxes[run].low);
        builder->store.run_boxes[2 * run + 1] = make_fine(index, shapes->run_boxes[run].high);
    }
    pv_index_cell root = {.bits = {PV_FINE_BITS, PV_FINE_BITS},
                          .edge_count = shapes->corners.count - shapes->rings.count};
    int32_t *stack = builder->store.stack.items;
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
    index_builder builder = {.store.shapes = shapes, .index = index};
    builder.store.fine = pv_table_alloc(shapes->corners.count, sizeof(pv_fine_point));
    builder.store.run_boxes = pv_table_alloc(shapes->corners.count / PV_RUN_EDGES, 2 * sizeof(pv_fine_point));
    bool built = index->grid && builder.store.fine && builder.store.run_boxes && build_root(&builder, point_count);
    free(builder.store.fine);
    free(builder.store.run_boxes);
    free(builder.store.stack.items);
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
