// Rendering into the caller's memory, and the one place where options are checked and defaults chosen.

#include "render/render.h"

#include "base/color.h"
#include "base/error.h"
#include "scene/camera.h"

enum {
    DEFAULT_GRID = 2,
    DEFAULT_DEPTH = 5,
    MAX_DEPTH = 64,
    ALL_OUTPUTS = PV_OUTPUT_COLOR | PV_OUTPUT_DEPTH | PV_OUTPUT_NORMAL | PV_OUTPUT_FACE,
};

static const float DEFAULT_CUTOFF = 1.0F / 512;

// 0 when `samples` is not an allowed square.
static int grid_of(int samples)
{
    for (int grid = 1; grid <= PV_MAX_GRID; grid++) {
        if (grid * grid == samples) {
            return grid;
        }
    }
    return samples == 0 ? DEFAULT_GRID : 0;
}

static pv_status check_choices(const pv_render_options *options, pv_error *error)
{
    if ((unsigned)options->method > PV_METHOD_BSP) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "method %d is not a pv_method", (int)options->method);
    }
    if ((unsigned)options->accel >= PV_ACCEL_KINDS) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "accel %d is not a pv_accel", (int)options->accel);
    }
    if ((unsigned)options->shadows > PV_SHADOWS_OFF) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "shadows %d is not a pv_shadows", (int)options->shadows);
    }
    if (options->shadows == PV_SHADOWS_ON && options->method > PV_METHOD_RAY) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "only rays cast shadows; use the method auto or ray, or no shadows");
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
                       PV_MAX_GRID * PV_MAX_GRID, options->samples);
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

static unsigned effects_of(const pv_material *material)
{
    unsigned effects = 0;
    for (int i = 0; i < 3; i++) {
        effects |=
            (material->reflect[i] > 0 ? PV_OMITTED_MIRRORS : 0) | (material->transmit[i] > 0 ? PV_OMITTED_GLASS : 0);
    }
    return effects;
}

// What only rays can put in the picture, as PV_OMITTED_ flags. A material that no face has does not count.
static unsigned ray_effects(const pv_frame *frame)
{
    const pv_scene *scene = frame->scene;
    if (!(frame->outputs & PV_OUTPUT_COLOR)) {
        return 0;
    }
    unsigned possible = 0;
    for (uint32_t i = 0; frame->max_depth > 1 && i < scene->material_count; i++) {
        possible |= effects_of(&scene->materials[i]);
    }
    unsigned found = 0;
    for (uint32_t i = 0; found != possible && i < scene->primitive_count; i++) {
        found |= effects_of(&scene->materials[pv_material_of(scene, i)]);
    }
    return found | (frame->shadows ? PV_OMITTED_SHADOWS : 0);
}

static void choose_method(pv_render_job *job, pv_method method)
{
    unsigned effects = ray_effects(&job->frame);
    if (method == PV_METHOD_AUTO) {
        method = effects || job->frame.accel != PV_ACCEL_BVH ? PV_METHOD_RAY : PV_METHOD_SCANLINE;
    }
    job->stats.method = method;
    if (method == PV_METHOD_RAY) {
        job->method = PV_ISA_SELECT(pv_tracer, job->frame.scene->isa);
        return;
    }
    pv_isa_id isa = job->frame.scene->isa;
    job->method = method == PV_METHOD_BSP ? PV_ISA_SELECT(pv_painter, isa) : PV_ISA_SELECT(pv_scanline, isa);
    job->stats.omitted = method == PV_METHOD_BSP ? effects & ~(unsigned)PV_OMITTED_GLASS : effects;
    job->frame.shadows = false;
}

static pv_status choose_region(pv_frame *frame, pv_rectangle region, pv_error *error)
{
    int32_t width = frame->camera.width;
    int32_t height = frame->camera.height;
    if (!region.x && !region.y && !region.width && !region.height) {
        region = (pv_rectangle){0, 0, width, height};
    }
    if (region.x < 0 || region.y < 0 || region.width < 1 || region.height < 1 || region.width > width - region.x ||
        region.height > height - region.y) {
        return pv_fail(
            error, PV_ERROR_ARGUMENT,
            "the region %d,%d,%d,%d (x, y, width, height) must hold a pixel and lie within the %dx%d picture", region.x,
            region.y, region.width, region.height, width, height);
    }
    frame->region = region;
    return PV_OK;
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
    choose_method(job, options->method);
    if (camera) {
        job->frame.camera = *camera;
    }
    pv_status status =
        camera ? pv_camera_check(camera, error) : pv_camera_from_view(&job->frame.camera, scene, NULL, error);
    return status ? status : choose_region(&job->frame, options->region, error);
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

// The receiver's image, if copying bands into it is all that the receiver would do.
static const pv_image *image_of(const band_receiver *receiver, const pv_frame *frame)
{
    const pv_image *image = receiver->receive == pv_image_receive ? receiver->context : NULL;
    if (!image || image->width != frame->region.width || image->height < frame->region.height) {
        return NULL;
    }
    unsigned present = (image->color ? PV_OUTPUT_COLOR : 0) | (image->depth ? PV_OUTPUT_DEPTH : 0) |
                       (image->normal ? PV_OUTPUT_NORMAL : 0) | (image->face ? PV_OUTPUT_FACE : 0);
    return frame->outputs & ~present ? NULL : image;
}

pv_status pv_render(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                    pv_band_fn *receive, void *context, pv_render_stats *stats, pv_error *error)
{
    pv_render_job job;
    pv_status status = pv_plan_render(&job, scene, camera, options, error);
    if (status == PV_OK) {
        band_receiver receiver = {receive, context};
        pv_band_sink sink = {
            .context = &receiver, .image = image_of(&receiver, &job.frame), .deliver = pass_to_receiver};
        status = receive ? pv_draw_bands(&job, &sink, error) : pv_fail(error, PV_ERROR_ARGUMENT, "receive is NULL");
    }
    if (stats) {
        *stats = job.stats;
    }
    return status;
}
