#include "region/buckets.h"

#include "geom/reals.h"
#include "region/kernels.h"

// Costs, in about nanoseconds.
enum { INDEX_A_RING = 400, INDEX_A_CORNER = 15, SORT_A_POINT = 10, VISIT_A_RING = 15, TEST_A_POINT = 6 };
enum { FEWEST_POINTS = 32, CORNERS_A_COST = 64 }; // a point's test costs one more for so many corners

typedef struct {
    pv_vec2 at;
    uint32_t row; // in the caller's array
} sorted_point;

typedef struct {
    const pv_shapes *shapes;
    pv_vec2 scale;
    uint32_t side;
    uint32_t *starts; // of the buckets, row by row; the last holds the points outside the shapes' box
    sorted_point *points;
} buckets;

typedef struct {
    uint32_t x, y;
} bucket;

static bool holds(const pv_box2 *box, pv_vec2 point)
{
    return (point.x >= box->low.x) & (point.x <= box->high.x) & (point.y >= box->low.y) & (point.y <= box->high.y);
}

// Never decreases as a point of the shapes' box moves up or to the right.
static bucket bucket_of(const buckets *grid, pv_vec2 point)
{
    pv_vec2 low = grid->shapes->box.low;
    return (bucket){(uint32_t)((point.x - low.x) * grid->scale.x), (uint32_t)((point.y - low.y) * grid->scale.y)};
}

static uint32_t *start_of(const buckets *grid, uint32_t x, uint32_t y)
{
    return grid->starts + (size_t)y * grid->side + x;
}

static void sort_points(buckets *grid, const pv_reals *rows, uint32_t count)
{
    const pv_box2 box = grid->shapes->box;
    pv_vec2 size = {box.high.x - box.low.x, box.high.y - box.low.y};
    double last = grid->side - 0.5;
    grid->scale = (pv_vec2){size.x > 0x1p-900 ? last / size.x : 0, size.y > 0x1p-900 ? last / size.y : 0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t row = 0; row < count; row++) {
            pv_vec3 given = pv_reals_row(rows, row, 2);
            pv_vec2 point = {given.x, given.y};
            bucket place = holds(&box, point) ? bucket_of(grid, point) : (bucket){0, grid->side};
            uint32_t *start = start_of(grid, place.x, place.y);
            if (pass == 0) {
                ++*start;
            } else {
                grid->points[--*start] = (sorted_point){point, row};
            }
        }
        for (uint32_t *start = grid->starts; pass == 0 && start < start_of(grid, 0, grid->side); start++) {
            start[1] += start[0];
        }
    }
}

// Of the polygon that begins at `first`.
static size_t count_rings(const pv_shapes *shapes, size_t first)
{
    size_t end = first + 1;
    while (end < shapes->rings.count && shapes->rings.items[end].is_hole) {
        end++;
    }
    return end - first;
}

// Stops counting beyond `most`.
static size_t cost_of_tests(const buckets *grid, size_t most)
{
    const pv_shapes *shapes = grid->shapes;
    size_t cost = 0;
    size_t near = 0; // points near the latest outer ring, which its holes meet too
    for (size_t i = 0; i < shapes->rings.count && cost <= most; i++) {
        const pv_shape_ring *ring = &shapes->rings.items[i];
        if (!ring->is_hole) {
            bucket low = bucket_of(grid, ring->box.low);
            bucket high = bucket_of(grid, ring->box.high);
            near = 0;
            for (uint32_t y = low.y; y <= high.y; y++, cost++) {
                near += *start_of(grid, high.x + 1, y) - *start_of(grid, low.x, y);
            }
        }
        cost += near * (TEST_A_POINT + ring->edge_count / CORNERS_A_COST);
    }
    return cost;
}

typedef struct {
    pv_shapes polygon; // borrows the regions' arrays
    size_t count;
    pv_vec2 points[PV_BLOCK_POINTS];
    uint32_t rows[PV_BLOCK_POINTS];
} candidates;

static void test_candidates(candidates *waiting, int32_t *regions)
{
    for (size_t i = waiting->count; i % PV_POINT_PADDING != 0; i++) {
        waiting->points[i] = (pv_vec2){NAN, NAN};
    }
    pv_answer answers[PV_BLOCK_POINTS];
    const pv_direct_kernels *direct = PV_ISA_SELECT(pv_direct, waiting->polygon.isa);
    (waiting->polygon.fill_mask == 1 ? direct->crossings : direct->winding)(
        &(pv_point_block){&waiting->polygon, waiting->points, waiting->count, answers});
    for (size_t i = 0; i < waiting->count; i++) {
        regions[waiting->rows[i]] = answers[i] >> 1;
    }
    waiting->count = 0;
}

static void test_polygon(const buckets *grid, candidates *waiting, int32_t *regions)
{
    const pv_box2 *box = &waiting->polygon.rings.items->box;
    bucket low = bucket_of(grid, box->low);
    bucket high = bucket_of(grid, box->high);
    for (uint32_t y = low.y; y <= high.y; y++) {
        const sorted_point *end = grid->points + *start_of(grid, high.x + 1, y);
        for (const sorted_point *point = grid->points + *start_of(grid, low.x, y); point < end; point++) {
            waiting->points[waiting->count] = point->at;
            waiting->rows[waiting->count] = point->row;
            waiting->count += holds(box, point->at) & (regions[point->row] < 0);
            if (waiting->count == PV_BLOCK_POINTS) {
                test_candidates(waiting, regions);
            }
        }
    }
    if (waiting->count) {
        test_candidates(waiting, regions);
    }
}

static void test_polygons(const buckets *grid, size_t count, int32_t *regions)
{
    const pv_shapes *shapes = grid->shapes;
    for (size_t row = 0; row < count; row++) {
        regions[row] = -1;
    }
    candidates waiting;
    waiting.count = 0;
    waiting.polygon = (pv_shapes){.corners.items = shapes->corners.items,
                                  .run_boxes = shapes->run_boxes,
                                  .are_regions = true,
                                  .fill_mask = shapes->fill_mask,
                                  .isa = shapes->isa};
    for (size_t first = 0; first < shapes->rings.count; first += waiting.polygon.rings.count) {
        waiting.polygon.rings.items = shapes->rings.items + first;
        waiting.polygon.rings.count = count_rings(shapes, first);
        test_polygon(grid, &waiting, regions);
    }
}

// Whether the cost so far is still within the budget.
static bool spend(const pv_shapes *shapes, size_t cost, size_t budget)
{
    return atomic_fetch_add(&((pv_shapes *)shapes)->bucket_cost, cost) + cost <= budget;
}

bool pv_locate_by_buckets(const pv_shapes *shapes, const pv_reals *points, size_t count, int32_t *regions)
{
    size_t budget = INDEX_A_RING * shapes->rings.count + INDEX_A_CORNER * shapes->corners.count;
    if (count < FEWEST_POINTS || count > UINT32_MAX ||
        !spend(shapes, SORT_A_POINT * count + VISIT_A_RING * shapes->rings.count, budget)) {
        return false;
    }
    buckets grid = {.shapes = shapes, .side = (uint32_t)sqrt((double)count)};
    grid.starts = calloc((size_t)grid.side * grid.side + 1, sizeof *grid.starts);
    grid.points = malloc(count * sizeof *grid.points);
    bool pays = grid.starts && grid.points;
    if (pays) {
        sort_points(&grid, points, (uint32_t)count);
        pays = spend(shapes, cost_of_tests(&grid, budget), budget);
    }
    if (pays) {
        test_polygons(&grid, count, regions);
    }
    free(grid.starts);
    free(grid.points);
    return pays;
}
