// Lines come from the model's edges, from its faces' intersections and from the caller. Each source is cut into jobs of
// a fixed size whose results are joined in order, so threads cannot change a drawing.

#include "drawing/lines.h"

#include "base/error.h"
#include "drawing/features.h"
#include "geom/reals.h"

enum { EDGES, INTERSECTIONS, POLYLINES, SOURCES };

static const size_t ITEMS_A_JOB[SOURCES] = {1024, 256, 256};

typedef struct {
    pv_stage *stage;
    pv_edges edges;
    pv_crossings crossings;
    int32_t *polyline_of; // each of the caller's rows
    size_t item_counts[SOURCES], first_jobs[SOURCES + 1];
    pv_segments *results; // one a job
} sketch;

static pv_vec3 local_row(const pv_stage *stage, const pv_reals *rows, size_t row)
{
    return pv_to_local(stage->scene, pv_reals_row(rows, row, 3));
}

static bool number_polylines(sketch *work)
{
    const pv_draw_options *options = &work->stage->options;
    work->polyline_of = calloc(options->line_rows + 1, sizeof *work->polyline_of);
    int32_t polyline = -1;
    for (size_t row = 0; work->polyline_of && row < options->line_rows; row++) {
        bool drawn = pv_vec3_is_finite(local_row(work->stage, &options->lines, row));
        polyline += drawn && (row == 0 || work->polyline_of[row - 1] < 0);
        work->polyline_of[row] = drawn ? polyline : -1;
    }
    return work->polyline_of != NULL;
}

static bool add_polylines(const sketch *work, size_t first, size_t end, pv_pencil *pencil)
{
    const pv_stage *stage = work->stage;
    for (size_t row = first ? first : 1; row < end; row++) {
        pv_segment line = {
            {local_row(stage, &stage->options.lines, row - 1), local_row(stage, &stage->options.lines, row)},
            work->polyline_of[row],
            PV_LAYER_LINES};
        if (line.face >= 0 && work->polyline_of[row - 1] >= 0 && !pv_add_line(pencil, line, PV_NO_OWNERS)) {
            return false;
        }
    }
    return true;
}

static bool find_lines(void *context, size_t job)
{
    const sketch *work = context;
    int source = EDGES;
    while (source < POLYLINES && job >= work->first_jobs[source + 1]) {
        source++;
    }
    size_t first = (job - work->first_jobs[source]) * ITEMS_A_JOB[source];
    size_t end = first + ITEMS_A_JOB[source];
    end = end < work->item_counts[source] ? end : work->item_counts[source];
    pv_pencil pencil = {.stage = work->stage};
    bool done = false;
    if (source == EDGES) {
        done = pv_add_edge_lines(&pencil, &work->edges, first, end);
    } else if (source == INTERSECTIONS) {
        done = pv_add_intersections(&pencil, work->crossings.items + first, end - first);
    } else {
        done = add_polylines(work, first, end, &pencil);
    }
    pv_pencil_release(&pencil);
    work->results[job] = pencil.segments;
    return done && pv_stage_spend(work->stage, pencil.segments.count);
}

static bool plan_jobs(sketch *work)
{
    const pv_stage *stage = work->stage;
    bool of_model = stage->options.style != PV_STYLE_SHADED;
    if ((of_model && !pv_list_edges(stage, &work->edges)) || !number_polylines(work)) {
        return false;
    }
    work->item_counts[EDGES] = work->edges.sides.count;
    work->item_counts[INTERSECTIONS] = work->crossings.count;
    work->item_counts[POLYLINES] = stage->options.line_rows;
    for (int source = 0; source < SOURCES; source++) {
        size_t job_count = (work->item_counts[source] + ITEMS_A_JOB[source] - 1) / ITEMS_A_JOB[source];
        work->first_jobs[source + 1] = work->first_jobs[source] + job_count;
    }
    work->results = calloc(work->first_jobs[SOURCES] + 1, sizeof *work->results);
    return work->results != NULL;
}

// Frees the results, whether or not it succeeds.
static bool join_results(sketch *work, pv_segments *segments)
{
    bool done = true;
    for (size_t job = 0; work->results && job < work->first_jobs[SOURCES]; job++) {
        const pv_segments *result = &work->results[job];
        done = done && PV_APPEND(*segments, result->items, result->count);
        free(result->items);
    }
    free(work->results);
    return done;
}

static bool place_dots(pv_stage *stage, pv_drawing *drawing)
{
    const pv_draw_options *options = &stage->options;
    drawing->dot_rows = calloc(options->point_rows + 1, sizeof(int64_t));
    drawing->dot_points = calloc(options->point_rows + 1, 2 * sizeof(double));
    pv_pencil pencil = {.stage = stage};
    bool done = drawing->dot_rows && drawing->dot_points;
    for (size_t row = 0; done && row < options->point_rows; row++) {
        pv_vec3 point = local_row(stage, &options->points, row);
        bool visible = false;
        done = pv_stage_goes_on(stage, row) && (!pv_vec3_is_finite(point) || pv_place_point(&pencil, &point, &visible));
        if (visible) {
            drawing->dot_rows[drawing->dot_count] = (int64_t)row;
            drawing->dot_points[2 * drawing->dot_count] = point.x;
            drawing->dot_points[2 * drawing->dot_count++ + 1] = point.y;
        }
    }
    pv_pencil_release(&pencil);
    return done;
}

pv_status pv_draw_lines(pv_stage *stage, double done, pv_drawing *drawing, pv_error *error)
{
    sketch work = {.stage = stage};
    pv_status status = PV_OK;
    if (stage->options.style != PV_STYLE_SHADED) {
        status = pv_list_crossings(stage, (2 * stage->meter.done + done) / 3, &work.crossings, error);
    }
    if (status == PV_OK) {
        status = plan_jobs(&work) ? pv_stage_run(stage, work.first_jobs[SOURCES], find_lines, &work, done, error)
                                  : pv_fail_memory(error);
    }
    free(work.crossings.items);
    pv_edges_free(&work.edges);
    free(work.polyline_of);
    pv_segments segments = {0};
    bool joined = join_results(&work, &segments);
    if (status == PV_OK && !(joined && pv_drop_overlaps(stage, &segments) &&
                             pv_make_strokes(stage, &segments, drawing) && place_dots(stage, drawing))) {
        status = pv_stage_fail(stage, error);
    }
    free(segments.items);
    return status;
}
