// Rendering into the caller's memory, and the one place where options are checked and defaults chosen.

#include "render/render.h"

#include "base/color.h"
#include "base/error.h"
#include "scene/camera.h"

enum {
    DEFAULT_GRID = 2,
    MAX_GRID = 16,
    DEFAULT_DEPTH = 5,
    MAX_DEPTH = 64,
    ALL_OUTPUTS = PV_OUTPUT_COLOR | PV_OUTPUT_DEPTH | PV_OUTPUT_NORMAL | PV_OUTPUT_FACE,
};

static const float DEFAULT_CUTOFF = 1.0F / 512;

// 0 when `samples` is not an allowed square.
static int grid_of(int samples)
{
    for (int grid = 1; grid <= MAX_GRID; grid++) {
        if (grid * grid == samples) {
            return grid;
        }
    }
    return samples == 0 ? DEFAULT_GRID : 0;
}

static pv_status check_choices(const pv_render_options *options, pv_error *error)
{
    if ((unsigned)options->method > PV_METHOD_RAY) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "method %d is not a pv_method", (int)options->method);
    }
    if ((unsigned)options->accel >= PV_ACCEL_KINDS) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "accel %d is not a pv_accel", (int)options->accel);
    }
    if ((unsigned)options->shadows > PV_SHADOWS_OFF) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "shadows %d is not a pv_shadows", (int)options->shadows);
    }
    if ((unsigned)options->background > PV_BACKGROUND_TRANSPARENT) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "background %d is not a pv_background", (int)options->background);
    }
    if (options->outputs & ~(unsigned)ALL_OUTPUTS) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "outputs %u is not a set of PV_OUTPUT_ flags", options->outputs);
    }
    return PV_OK;
}

static pv_status check_numbers(const pv_render_options *options, pv_error *error)
{
    if (!grid_of(options->samples)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "samples must be a square (1, 4, 9, 16, ... %d), not %d",
                       MAX_GRID * MAX_GRID, options->samples);
    }
    if (options->max_depth < 0 || options->max_depth > MAX_DEPTH) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "max depth must be from 1 to %d, not %d", MAX_DEPTH,
                       options->max_depth);
    }
    if (!(options->cutoff <= 1)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "cutoff must be a weight of at most 1");
    }
    if (options->threads < 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "threads must be 0 (all cores) or more, not %d", options->threads);
    }
    for (int i = 0; i < 3 && options->background == PV_BACKGROUND_COLOR; i++) {
        if (!(options->background_color[i] >= 0 && options->background_color[i] <= 1)) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "the background's red, green and blue must be from 0 to 1");
        }
    }
    return PV_OK;
}

static float background_channel(const pv_scene *scene, const pv_render_options *options, int channel)
{
    if (options->background == PV_BACKGROUND_COLOR) {
        return pv_srgb_to_linear(options->background_color[channel]);
    }
    return scene->has_background ? scene->background[channel] : 1;
}

static pv_frame frame_of(const pv_scene *scene, const pv_render_options *options)
{
    bool usual_shadows = options->method == PV_METHOD_RAY || scene->light_count > 0;
    pv_frame frame = {
        .scene = scene,
        .outputs = options->outputs ? options->outputs : PV_OUTPUT_COLOR,
        .grid = grid_of(options->samples),
        .shadows = options->shadows == PV_SHADOWS_AUTO ? usual_shadows : options->shadows == PV_SHADOWS_ON,
        .cull_back = options->cull_back,
        .accel = options->accel,
        .max_depth = options->max_depth ? options->max_depth : DEFAULT_DEPTH,
        .cutoff = options->cutoff == 0 ? DEFAULT_CUTOFF : (float)fmax(options->cutoff, 0),
        .transparent = options->background == PV_BACKGROUND_TRANSPARENT,
        .threads = options->threads,
    };
    for (int channel = 0; channel < 3; channel++) {
        frame.background[channel] = background_channel(scene, options, channel);
    }
    return frame;
}

pv_status pv_plan_render(pv_render_job *job, const pv_scene *scene, const pv_camera *camera,
                         const pv_render_options *options, pv_error *error)
{
    const pv_render_options defaults = {0};
    options = options ? options : &defaults;
    *job = (pv_render_job){.meter.progress = options->progress};
    if (!scene) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "scene is NULL");
    }
    if (check_choices(options, error) != PV_OK || check_numbers(options, error) != PV_OK) {
        return PV_ERROR_ARGUMENT;
    }
    job->frame = frame_of(scene, options);
    job->method = PV_ISA_SELECT(pv_tracer, scene->isa);
    if (!camera) {
        return pv_camera_from_view(&job->frame.camera, scene, &(pv_view){0}, error);
    }
    job->frame.camera = *camera;
    return pv_camera_check(camera, error);
}

typedef struct {
    pv_band_fn *receive;
    void *context;
} band_receiver;

static pv_status pass_to_receiver(void *context, const pv_band *band, const void *encoded, pv_error *error)
{
    (void)encoded;
    const band_receiver *receiver = context;
    return receiver->receive(receiver->context, band) ? PV_OK : pv_fail_cancelled(error);
}

pv_status pv_render(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                    pv_band_fn *receive, void *context, pv_render_stats *stats, pv_error *error)
{
    pv_render_job job;
    pv_status status = pv_plan_render(&job, scene, camera, options, error);
    if (status == PV_OK) {
        band_receiver receiver = {receive, context};
        pv_band_sink sink = {.context = &receiver, .deliver = pass_to_receiver};
        status = receive ? pv_draw_bands(&job, &sink, error) : pv_fail(error, PV_ERROR_ARGUMENT, "receive is NULL");
    }
    if (stats) {
        *stats = job.stats;
    }
    return status;
}
