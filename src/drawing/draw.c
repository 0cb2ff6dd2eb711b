// pv_draw: checks the options, sets the stage, and draws the polygons and then the lines.

#include "base/error.h"
#include "drawing/crowd.h"
#include "drawing/lines.h"
#include "drawing/polygons.h"
#include "drawing/solids.h"
#include "render/render.h"

enum { MOST_ROWS = 1 << 26 };

static pv_status check_rows(const pv_reals *rows, size_t count, const char *name, pv_error *error)
{
    if (count > MOST_ROWS) {
        return pv_fail(error, PV_ERROR_LIMIT, "%s has %zu rows, and the most is %d", name, count, MOST_ROWS);
    }
    if (count > 0 && !rows->data) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL, but has %zu rows", name, count);
    }
    if ((unsigned)rows->type > PV_FLOAT32) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the type of %s is not a pv_real_type", name);
    }
    return PV_OK;
}

static pv_status check_options(const pv_draw_options *options, pv_error *error)
{
    if ((unsigned)options->style > PV_STYLE_LINES) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "style %d is not a pv_style", (int)options->style);
    }
    if ((unsigned)options->order > PV_ORDER_BSP) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "order %d is not a pv_order", (int)options->order);
    }
    if ((unsigned)options->hidden > PV_HIDDEN_DASHED) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "hidden %d is not a pv_hidden", (int)options->hidden);
    }
    if (!(options->crease <= 180)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "crease must be an angle of at most 180 degrees");
    }
    pv_status status = check_rows(&options->lines, options->line_rows, "lines", error);
    return status ? status : check_rows(&options->points, options->point_rows, "points", error);
}

static pv_status draw(pv_stage *stage, const pv_frame *frame, pv_drawing *drawing, pv_error *error)
{
    static const double POLYGONS_DONE[] = {[PV_STYLE_BOTH] = 0.6, [PV_STYLE_SHADED] = 0.95, [PV_STYLE_LINES] = 0.1};
    pv_shading shading;
    pv_status status =
        pv_shading_prepare(&shading, frame) ? pv_stage_build(stage, frame, error) : pv_fail_memory(error);
    if (status == PV_OK && !(pv_find_averted(stage) && pv_find_crowds(stage))) {
        status = pv_fail_memory(error);
    }
    if (status == PV_OK) {
        status = pv_draw_polygons(stage, &shading, POLYGONS_DONE[stage->options.style], drawing, error);
    }
    if (status == PV_OK) {
        status = pv_draw_lines(stage, 0.95, drawing, error);
    }
    pv_shading_free(&shading);
    return status == PV_OK && !pv_meter_report(&stage->meter, 1) ? pv_fail_cancelled(error) : status;
}

pv_status pv_draw(const pv_scene *scene, const pv_camera *camera, const pv_draw_options *options, pv_drawing *drawing,
                  pv_error *error)
{
    if (!drawing) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "drawing is NULL");
    }
    *drawing = (pv_drawing){0};
    pv_stage stage = {.scene = scene, .options = options ? *options : (pv_draw_options){0}};
    stage.meter.progress = stage.options.progress;
    // A drawing has the camera and the lights that a picture without shadows would have.
    pv_render_options picture = {.samples = 1, .shadows = PV_SHADOWS_OFF, .threads = stage.options.threads};
    pv_render_job job;
    pv_status status = check_options(&stage.options, error);
    status = status ? status : pv_plan_render(&job, scene, camera, &picture, error);
    if (status) {
        return status;
    }
    *drawing =
        (pv_drawing){.width = job.frame.camera.width, .height = job.frame.camera.height, .order = stage.options.order};
    status = draw(&stage, &job.frame, drawing, error);
    pv_stage_free(&stage);
    if (status) {
        pv_drawing_free(drawing);
    }
    return status;
}

void pv_drawing_free(pv_drawing *drawing)
{
    if (!drawing) {
        return;
    }
    void *arrays[] = {drawing->polygon_faces, drawing->polygon_colors, drawing->polygon_starts, drawing->ring_starts,
                      drawing->ring_points,   drawing->stroke_layers,  drawing->stroke_starts,  drawing->stroke_points,
                      drawing->segment_faces, drawing->segment_depths, drawing->dot_rows,       drawing->dot_points};
    for (size_t i = 0; i < PV_LENGTH(arrays); i++) {
        free(arrays[i]);
    }
    *drawing = (pv_drawing){0};
}
