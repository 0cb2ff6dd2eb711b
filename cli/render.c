// polyvis render: a picture of a scene, and maps beside it.

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "camera_options.h"
#include "common.h"
#include "values.h"
#include "watch.h"

static bool read_method(const char *text, void *setting)
{
    int choice = find_choice(text, "auto|ray"); // in the order of pv_method
    *(pv_method *)setting = choice < 0 ? PV_METHOD_AUTO : (pv_method)choice;
    return choice >= 0;
}

static bool turn_shadows_on(const char *text, void *setting)
{
    (void)text;
    *(pv_shadows *)setting = PV_SHADOWS_ON;
    return true;
}

static bool turn_shadows_off(const char *text, void *setting)
{
    (void)text;
    *(pv_shadows *)setting = PV_SHADOWS_OFF;
    return true;
}

// To the library 0 is the default, and a negative traces the whole tree.
static bool read_cutoff(const char *text, void *setting)
{
    double weight = 0;
    bool valid = read_numbers(text, &weight, 1) && weight >= 0 && weight <= 1;
    *(double *)setting = weight == 0 ? -1 : weight;
    return valid;
}

static bool read_background(const char *text, void *setting)
{
    pv_render_options *options = setting;
    bool transparent = find_choice(text, "transparent") >= 0;
    options->background = transparent ? PV_BACKGROUND_TRANSPARENT : PV_BACKGROUND_COLOR;
    return transparent || read_color(text, options->background_color);
}

static const cli_value METHOD_VALUE = {.read = read_method, .expected = "auto or ray"};
static const cli_value SHADOWS_ON = {.read = turn_shadows_on};
static const cli_value SHADOWS_OFF = {.read = turn_shadows_off};
static const cli_value CUTOFF_VALUE = {.read = read_cutoff, .expected = "a weight from 0 to 1"};
static const cli_value BACKGROUND_VALUE = {
    .read = read_background, .expected = "transparent, a name such as black, '#rrggbb' or R,G,B (0 to 1, or 0 to 255)"};

static const cli_option OUTPUT_OPTIONS[] = {
    CLI_OPTION("output", "IMAGE.png", PATH_VALUE, paths.color, "the picture", .letter = 'o'),
    CLI_OPTION("depth", "F.npy|F.png", PATH_VALUE, paths.depth, "distance along the camera's axis"),
    CLI_OPTION("normals", "F.npy|F.png", PATH_VALUE, paths.normal, "unit face normals, in world space"),
    CLI_OPTION("faces", "F.npy", PATH_VALUE, paths.face, "face ids, -1 on the background"),
    CLI_OPTION("stats", "F.json", PATH_VALUE, paths.stats, "counts of rays, and times"),
    {0},
};

static const cli_option PICTURE_OPTIONS[] = {
    CLI_OPTION("method", "auto|ray", METHOD_VALUE, render.method, "how to find what is visible (auto)"),
    CLI_OPTION("samples", "N", COUNT_VALUE, render.samples, "samples a pixel: 1, 4, 9, 16, ... 256 (4)"),
    CLI_OPTION("background", "COLOR", BACKGROUND_VALUE, render,
               "transparent, a name, '#rrggbb' or R,G,B\n(the file's, or white)"),
    CLI_OPTION("shadows", NULL, SHADOWS_ON, render.shadows,
               "cast shadows (the default with --method ray,\nand for files that have lights)"),
    CLI_OPTION("no-shadows", NULL, SHADOWS_OFF, render.shadows, "cast none"),
    CLI_OPTION("max-depth", "N", COUNT_VALUE, render.max_depth, "depth of the ray tree, up to 64 (5)"),
    CLI_OPTION("cutoff", "W", CUTOFF_VALUE, render.cutoff,
               "rays of less weight are not traced (1/512);\n0 traces the whole tree"),
    {0},
};

static const cli_group OUTPUT_GROUP = {"Outputs (- is standard output)", OUTPUT_OPTIONS};
static const cli_group PICTURE_GROUP = {"Picture", PICTURE_OPTIONS};

static pv_status check_outputs(const cli_settings *settings, pv_error *error)
{
    const pv_render_paths *paths = &settings->paths;
    const char *const images[] = {paths->color, paths->depth, paths->normal, paths->face};
    bool any = paths->stats != NULL;
    pv_status status = check_output_path(settings, paths->stats, false, error);
    for (size_t i = 0; i < PV_LENGTH(images) && status == PV_OK; i++) {
        any |= images[i] != NULL;
        status = check_output_path(settings, images[i], true, error);
    }
    return any ? status : pv_fail(error, PV_ERROR_ARGUMENT, "render has nothing to write; add -o IMAGE.png");
}

static pv_status run_render(const cli_settings *settings, pv_error *error)
{
    if (check_outputs(settings, error) != PV_OK) {
        return error->status;
    }
    double start = pv_seconds();
    pv_scene *scene = load_scene(settings, error);
    if (!scene) {
        return error->status;
    }
    pv_camera camera;
    pv_status status = pv_camera_from_view(&camera, scene, &settings->view, error);
    if (status == PV_OK) {
        pv_render_paths paths = settings->paths;
        paths.load_seconds = pv_seconds() - start;
        pv_render_options options = settings->render;
        options.threads = settings->scene.threads;
        progress_bar bar;
        options.progress = begin_watch(&bar, settings->quiet);
        status = pv_render_to_files(scene, &camera, &options, &paths, NULL, error);
        end_watch(&bar);
    }
    pv_scene_destroy(scene);
    return status;
}

const cli_command RENDER_COMMAND = {
    .name = "render",
    .summary = "draw a picture, with depth, normal and face maps",
    .operands = {"SCENE"},
    .usage = "SCENE -o IMAGE.png [OPTIONS]",
    .description = "Draws an OBJ, STL, PLY, OFF or NFF file; - is standard input.\n"
                   "Existing files are replaced only when every output is whole.",
    .groups = {&OUTPUT_GROUP, &PICTURE_GROUP, &CAMERA_OPTIONS, &COMMON_OPTIONS},
    .run = run_render,
};
