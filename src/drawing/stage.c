#include "drawing/stage.h"

#include "base/error.h"
#include "base/parallel.h"

enum { PIECES_A_FACET = 8, SPARE_PIECES = 1 << 22 };

static const double EDGE_ON = 0x1p-36;

bool pv_stage_corners(const pv_stage *stage, uint32_t facet, pv_clip_corners *polygon)
{
    polygon->count = 0;
    if (!PV_RESERVE(*polygon, 3)) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        polygon->items[polygon->count++] =
            (pv_clip_corner){pv_facet_corner(&stage->facets, facet, i), pv_facet_edge(&stage->facets, facet, i)};
    }
    return true;
}

static void reverse(pv_clip_corner *corners, size_t count)
{
    uint64_t closing = corners[count - 1].line;
    for (size_t i = 0; i < count / 2; i++) {
        pv_clip_corner swapped = corners[i];
        corners[i] = corners[count - 1 - i];
        corners[count - 1 - i] = swapped;
    }
    for (size_t i = 0; i < count; i++) {
        corners[i].line = i + 1 < count ? corners[i + 1].line : closing;
    }
}

// Twice the signed area, or 0 for a polygon that is no wider than a hair.
static double area_of(const pv_stage *stage, const pv_clip_corner *corners, size_t count)
{
    double area = 0;
    double length = 0;
    for (size_t i = 2; i < count; i++) {
        pv_vec3 a = pv_sub(corners[i - 1].at, corners[0].at);
        pv_vec3 b = pv_sub(corners[i].at, corners[0].at);
        area += a.x * b.y - a.y * b.x;
        length += fabs(a.x) + fabs(a.y) + fabs(b.x) + fabs(b.y);
    }
    return fabs(area) > stage->hair * length ? area : 0;
}

bool pv_stage_lay_out(const pv_stage *stage, uint32_t facet, pv_clip_corners *polygon, pv_layout *layout)
{
    const pv_projector *view = &stage->view;
    pv_plane plane = pv_facet_plane(&stage->facets, facet);
    double facing = pv_facing(view, &plane);
    if (!((stage->options.cull_back ? facing : fabs(facing)) > EDGE_ON)) {
        polygon->count = 0;
        return true;
    }
    if (!pv_project_polygon(view, polygon)) {
        return false;
    }
    double area = area_of(stage, polygon->items, polygon->count);
    if (area == 0) {
        polygon->count = 0;
        return true;
    }
    if (area < 0) {
        reverse(polygon->items, polygon->count);
    }
    pv_slope slope = pv_slope_of(view, &plane);
    double nearest = 0;
    for (size_t i = 0; i < polygon->count; i++) {
        pv_vec3 *at = &polygon->items[i].at;
        nearest = at->z > nearest ? at->z : nearest;
        at->z = pv_slope_at(&slope, *at);
    }
    // The sum's own rounding, and that of the plane's distance from the eye.
    double terms = fabs(slope.dx) * view->width + fabs(slope.dy) * view->height + fabs(slope.base);
    double shift = (1 + pv_sum_norm(view->eye)) * (view->perspective ? nearest : 1) / fabs(facing);
    *layout = (pv_layout){slope, 0x1p-46 * (terms + shift), facet, (float)fmin(fabs(facing), 0x1p100)};
    return true;
}

static bool add_sheets(pv_stage *stage, uint32_t facet, pv_clip_corners *polygon)
{
    pv_sheet sheet;
    if (!pv_stage_corners(stage, facet, polygon) || !pv_stage_lay_out(stage, facet, polygon, &sheet.layout)) {
        return false;
    }
    for (size_t i = 2; i < polygon->count; i++) {
        const pv_clip_corner fan[3] = {polygon->items[0], polygon->items[i - 1], polygon->items[i]};
        for (int corner = 0; corner < 3; corner++) {
            sheet.corners[corner] = (pv_vec2){fan[corner].at.x, fan[corner].at.y};
        }
        if (area_of(stage, fan, 3) > 0 && !PV_PUSH(stage->sheets, sheet)) {
            return false;
        }
    }
    return true;
}

static pv_bounds box_of_sheet(const void *context, size_t index)
{
    const pv_sheet *sheet = (const pv_sheet *)context + index;
    pv_bounds bounds = pv_bounds_empty();
    for (int i = 0; i < 3; i++) {
        pv_bounds_add(&bounds, pv_sheet_corner(sheet, i));
    }
    bounds.low.z -= sheet->layout.error;
    bounds.high.z += sheet->layout.error;
    return bounds;
}

static bool find_translucent(pv_stage *stage)
{
    const pv_scene *scene = stage->scene;
    for (uint32_t i = 0; i < scene->material_count; i++) {
        if (pv_transmits(&scene->materials[i])) {
            stage->translucent = stage->translucent ? stage->translucent : calloc(scene->material_count, sizeof(bool));
            if (!stage->translucent) {
                return false;
            }
            stage->translucent[i] = true;
        }
    }
    return true;
}

pv_status pv_stage_build(pv_stage *stage, const pv_frame *frame, pv_error *error)
{
    stage->caller = pthread_self();
    stage->view = pv_projector_of(frame);
    stage->size = fmax(stage->view.width, stage->view.height);
    stage->hair = 0x1p-38 * stage->size;
    pv_status status = pv_facets_make(&stage->facets, stage->scene, pv_fineness_for(&stage->view), error);
    if (status) {
        return status;
    }
    size_t count = stage->facets.list.count;
    size_t usual_budget = PIECES_A_FACET * (count + stage->options.line_rows) + SPARE_PIECES;
    stage->budget = stage->options.max_fragments ? stage->options.max_fragments : usual_budget;
    if (stage->options.style == PV_STYLE_BOTH && stage->options.hidden == PV_HIDDEN_NONE) {
        stage->seen = calloc(count + 1, sizeof *stage->seen);
        if (!stage->seen) {
            return pv_fail_memory(error);
        }
    }
    pv_clip_corners polygon = {0};
    bool done = find_translucent(stage) && pv_facets_weld(&stage->facets) && PV_RESERVE(stage->sheets, count);
    for (uint32_t facet = 0; done && facet < count; facet++) {
        done = add_sheets(stage, facet, &polygon);
    }
    free(polygon.items);
    if (!done || !pv_box_tree_build(&stage->tree, stage->sheets.count, box_of_sheet, stage->sheets.items)) {
        return pv_fail_memory(error);
    }
    return pv_meter_report(&stage->meter, 0.1) ? PV_OK : pv_fail_cancelled(error);
}

void pv_stage_free(pv_stage *stage)
{
    pv_facets_free(&stage->facets);
    free(stage->sheets.items);
    free(stage->tree.nodes);
    free(stage->crowds.items);
    free(stage->homes);
    free(stage->translucent);
    free((void *)stage->seen);
    free((void *)stage->averted);
}

// ---- Running jobs

bool pv_stage_spend(pv_stage *stage, size_t pieces)
{
    if (atomic_fetch_add(&stage->spent, pieces) + pieces > stage->budget) {
        atomic_store(&stage->failure, PV_ERROR_LIMIT);
    }
    if (pthread_equal(pthread_self(), stage->caller) && atomic_load(&stage->failure) == PV_OK &&
        pv_seconds() > stage->last_report + PV_METER_INTERVAL) {
        if (!pv_meter_report(&stage->meter, stage->meter.done)) {
            atomic_store(&stage->failure, PV_ERROR_CANCELLED);
        }
        stage->last_report = pv_seconds();
    }
    return atomic_load(&stage->failure) == PV_OK;
}

typedef struct {
    pv_stage *stage;
    bool (*job)(void *context, size_t index);
    void *context;
    double start, step; // of progress
} job_list;

static bool run_job(void *context, size_t index, int worker)
{
    const job_list *jobs = context;
    if (worker == 0 && !pv_meter_report(&jobs->stage->meter, jobs->start + jobs->step * (double)index)) {
        atomic_store(&jobs->stage->failure, PV_ERROR_CANCELLED);
        return false;
    }
    return jobs->job(jobs->context, index);
}

pv_status pv_stage_run(pv_stage *stage, size_t job_count, bool (*job)(void *context, size_t index), void *context,
                       double done, pv_error *error)
{
    job_list jobs = {stage, job, context, stage->meter.done, (done - stage->meter.done) / (double)(job_count + 1)};
    atomic_store(&stage->spent, 0);
    return pv_parallel_for(stage->options.threads, job_count, run_job, &jobs) ? PV_OK : pv_stage_fail(stage, error);
}

pv_status pv_stage_fail(const pv_stage *stage, pv_error *error)
{
    switch (atomic_load(&stage->failure)) {
    case PV_ERROR_CANCELLED:
        return pv_fail_cancelled(error);
    case PV_ERROR_LIMIT:
        return pv_fail(error, PV_ERROR_LIMIT,
                       "the drawing needs more than %zu fragments; raise max fragments, or render a picture",
                       stage->budget);
    default:
        return pv_fail_memory(error);
    }
}
