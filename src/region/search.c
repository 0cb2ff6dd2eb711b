#include "region/search.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "region/buckets.h"
#include "region/kernels.h"

#include <float.h>

enum {
    DIRECT_POINTS = 256,   // as many as cost about what the smallest index does
    LEAST_CALL_POINTS = 8, // fewer still take a whole vector through every edge
    SMALLEST_INDEX = 1 << 10,
    INDEX_STEP_BITS = 3,  // each size of index is for eight times the points of the last
    JOB_POINTS = 1 << 15, // enough to pay for a thread
    JOB_EDGE_TESTS = 1 << 22,
};

pv_status pv_check_rows(pv_reals *rows, size_t count, int numbers, const char *name, pv_error *error)
{
    ptrdiff_t packed = pv_reals_row_size(rows, (size_t)numbers);
    rows->stride = rows->stride ? rows->stride : packed;
    const char *problem = count > 0 && !rows->data                          ? "are NULL"
                          : (unsigned)rows->type > PV_FLOAT32               ? "are neither PV_FLOAT64 nor PV_FLOAT32"
                          : rows->stride > -packed && rows->stride < packed ? "have a stride shorter than a row"
                                                                            : NULL;
    return problem ? pv_fail(error, PV_ERROR_ARGUMENT, "the %s %s", name, problem) : PV_OK;
}

// Leaves `*index` NULL where none is wanted. Threads that race each build one, and the first is kept.
static pv_status find_index(const pv_shapes *shapes, size_t count, const pv_shape_index **index, pv_error *error)
{
    if (shapes->method != PV_POLYGON_GRID && (shapes->method != PV_POLYGON_AUTO || shapes->walls)) {
        return PV_OK;
    }
    pv_shapes *shared = (pv_shapes *)shapes;
    count = count > LEAST_CALL_POINTS ? count : LEAST_CALL_POINTS;
    size_t total = atomic_fetch_add(&shared->points_so_far, count) + count;
    if (total <= DIRECT_POINTS && shapes->method == PV_POLYGON_AUTO) {
        return PV_OK;
    }
    int size = 0;
    size_t planned = SMALLEST_INDEX;
    for (; size + 1 < PV_INDEX_SIZES && total > 4 * planned; size++) {
        planned <<= INDEX_STEP_BITS;
    }
    pv_shape_index *known = atomic_load(&shared->indexes[size]);
    if (!known) {
        // The last size serves any number of points, so it must not leave large shapes with long leaves.
        bool is_last = size + 1 == PV_INDEX_SIZES;
        pv_shape_index *built =
            pv_shape_index_create(shapes, is_last && shapes->corners.count > planned ? shapes->corners.count : planned);
        if (!built) {
            return pv_fail_memory(error);
        }
        if (atomic_compare_exchange_strong(&shared->indexes[size], &known, built)) {
            known = built;
        } else {
            pv_shape_index_destroy(built);
        }
    }
    *index = known;
    return PV_OK;
}

typedef struct {
    pv_search search;
    pv_reals points;
    size_t count, job_points;
    const pv_shape_index *index;
    pv_meter meter;
} batch;

static pv_vec2 project(const pv_projection_plane *plane, pv_vec3 point, pv_real_type type)
{
    double rounding = plane->reach * (type == PV_FLOAT32 ? FLT_EPSILON : 4 * DBL_EPSILON);
    bool in_plane = fabs(pv_dot(plane->normal, pv_sub(point, plane->origin))) <= plane->thickness + rounding;
    return in_plane ? pv_drop_axis(&point, plane->axis) : (pv_vec2){NAN, NAN};
}

// Packed doubles are used where they lie.
static const pv_vec2 *load_block(const batch *work, size_t first, size_t count, pv_vec2 *copy)
{
    const pv_reals rows = work->points;
    const pv_projection_plane *plane = work->search.plane;
    if (!plane && rows.type == PV_FLOAT64 && rows.stride == sizeof *copy && count % PV_POINT_PADDING == 0 &&
        (uintptr_t)rows.data % sizeof(double) == 0) {
        return (const pv_vec2 *)rows.data + first;
    }
    for (size_t i = 0; plane && i < count; i++) {
        copy[i] = project(plane, pv_reals_row(&rows, first + i, 3), rows.type);
    }
    for (size_t i = 0; !plane && i < count; i++) {
        pv_vec3 point = pv_reals_row(&rows, first + i, 2);
        copy[i] = (pv_vec2){point.x, point.y};
    }
    for (size_t i = count; i % PV_POINT_PADDING != 0; i++) {
        copy[i] = (pv_vec2){NAN, NAN};
    }
    return copy;
}

static void answer_block(const batch *work, const pv_point_block *block)
{
    const pv_shapes *shapes = block->shapes;
    const pv_direct_kernels *direct = PV_ISA_SELECT(pv_direct, shapes->isa);
    if (work->index) {
        PV_ISA_SELECT(pv_grid, shapes->isa)->look_up(work->index, block);
    } else if (shapes->walls) {
        direct->edge_planes(block);
    } else if (shapes->method == PV_POLYGON_WINDING || shapes->fill_mask != 1 ||
               work->search.question == PV_ASK_WINDING) {
        direct->winding(block);
    } else {
        direct->crossings(block);
    }
}

static void store_block(const pv_search *search, size_t first, size_t count, const pv_answer *restrict answers)
{
    int32_t fill_mask = search->shapes->fill_mask;
    if (search->question == PV_ASK_CONTAINS) {
        bool *inside = (bool *)search->results + first;
        for (size_t i = 0; i < count; i++) {
            inside[i] = answers[i] >> 1 & fill_mask;
        }
    } else if (search->question == PV_ASK_CLASS) {
        int8_t *classes = (int8_t *)search->results + first;
        for (size_t i = 0; i < count; i++) {
            classes[i] = (int8_t)((answers[i] >> 1 & fill_mask ? 1 : -1) & ((answers[i] & 1) - 1));
        }
    } else {
        int32_t *numbers = (int32_t *)search->results + first;
        for (size_t i = 0; i < count; i++) {
            numbers[i] = answers[i] >> 1;
        }
    }
}

static bool run_job(void *context, size_t job, int worker)
{
    batch *work = context;
    size_t first = job * work->job_points;
    size_t end = work->count - first > work->job_points ? first + work->job_points : work->count;
    if (worker == 0 && !pv_meter_report(&work->meter, (double)first / (double)work->count)) {
        return false;
    }
    pv_vec2 copy[PV_BLOCK_POINTS];
    pv_answer answers[PV_BLOCK_POINTS];
    for (; first < end; first += PV_BLOCK_POINTS) {
        size_t count = end - first < PV_BLOCK_POINTS ? end - first : PV_BLOCK_POINTS;
        answer_block(work,
                     &(pv_point_block){work->search.shapes, load_block(work, first, count, copy), count, answers});
        store_block(&work->search, first, count, answers);
    }
    return true;
}

pv_status pv_search_points(const pv_search *search, const pv_reals *points, size_t count,
                           const pv_point_options *options, pv_error *error)
{
    pv_point_options chosen = options ? *options : (pv_point_options){0};
    if (!search->shapes || !points || (count > 0 && !search->results)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the shapes, the points or the array for the results is NULL");
    }
    if (chosen.threads < 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "threads is %d; it must be 0, for all cores, or more", chosen.threads);
    }
    batch work = {*search, *points, count, JOB_POINTS, .meter.progress = chosen.progress};
    pv_status status = pv_check_rows(&work.points, count, search->plane ? 3 : 2, "points", error);
    if (status == PV_OK && search->question == PV_ASK_REGION && search->shapes->method == PV_POLYGON_AUTO &&
        pv_locate_by_buckets(search->shapes, &work.points, count, search->results)) {
        return pv_meter_report(&work.meter, 1) ? PV_OK : pv_fail_cancelled(error);
    }
    status = status || count == 0 ? status : find_index(search->shapes, count, &work.index, error);
    if (status != PV_OK) {
        return status;
    }
    // Short jobs keep a call quick to cancel, even where many edges meet and no index can part them.
    size_t most_edges = work.index ? work.index->most_edges : search->shapes->corners.count;
    while (work.job_points > PV_POINT_PADDING && work.job_points * most_edges > JOB_EDGE_TESTS) {
        work.job_points /= 2;
    }
    bool finished = pv_parallel_for(chosen.threads, (count + work.job_points - 1) / work.job_points, run_job, &work);
    return finished && pv_meter_report(&work.meter, 1) ? PV_OK : pv_fail_cancelled(error);
}
