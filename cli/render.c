// polyvis render: a picture of a scene, and maps beside it.

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "camera_options.h"
#include "common.h"
#include "frames.h"
#include "output/file.h"
#include "values.h"
#include "watch.h"

enum { MOST_FRAMES = 100000 };

static bool read_method(const char *text, void *setting)
{
    return read_choice(text, "auto|ray|scanline|bsp", PV_METHOD_AUTO, setting);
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

static bool read_region(const char *text, void *setting)
{
    double numbers[4];
    bool valid = read_numbers(text, numbers, 4);
    for (int i = 0; valid && i < 4; i++) {
        valid = numbers[i] >= (i < 2 ? 0 : 1) && numbers[i] <= INT32_MAX && numbers[i] == (int32_t)numbers[i];
    }
    if (valid) {
        *(pv_rectangle *)setting =
            (pv_rectangle){(int32_t)numbers[0], (int32_t)numbers[1], (int32_t)numbers[2], (int32_t)numbers[3]};
    }
    return valid;
}

static bool read_frames(const char *text, void *setting)
{
    return COUNT_VALUE.read(text, setting) && *(int *)setting <= MOST_FRAMES;
}

static bool read_scale(const char *text, void *setting)
{
    return read_numbers(text, setting, 1) && *(double *)setting > 0;
}

static const cli_value REGION_VALUE = {.read = read_region,
                                       .expected = "X,Y,WIDTH,HEIGHT in whole pixels, such as 0,0,640,480"};
static const cli_value FRAMES_VALUE = {.read = read_frames, .expected = "a number of frames from 1 to 100000"};
static const cli_value SCALE_VALUE = {.read = read_scale, .expected = "a number above 0, such as 1000"};
static const cli_value METHOD_VALUE = {.read = read_method, .expected = "auto, ray, scanline or bsp"};
static const cli_value SHADOWS_ON = {.read = turn_shadows_on};
static const cli_value SHADOWS_OFF = {.read = turn_shadows_off};
static const cli_value CUTOFF_VALUE = {.read = read_cutoff, .expected = "a weight from 0 to 1"};
static const cli_value BACKGROUND_VALUE = {
    .read = read_background, .expected = "transparent, a name such as black, '#rrggbb' or R,G,B (0 to 1, or 0 to 255)"};

static const cli_option OUTPUT_OPTIONS[] = {
    CLI_OPTION("output", "IMAGE.png", PATH_VALUE, paths.color, "the picture", .letter = 'o'),
    CLI_OPTION("depth", "F.npy|F.png", PATH_VALUE, paths.depth, "distance along the camera's axis"),
    CLI_OPTION("depth-scale", "S", SCALE_VALUE, paths.depth_scale, "a depth PNG holds depth times S (one that fits)"),
    CLI_OPTION("normals", "F.npy|F.png", PATH_VALUE, paths.normal, "unit face normals, in world space"),
    CLI_OPTION("faces", "F.npy", PATH_VALUE, paths.face, "face ids, -1 on the background"),
    CLI_OPTION("objects", "F.npy", PATH_VALUE, paths.object,
               "object ids, -1 on the background; info --json names them"),
    CLI_OPTION("spans", "F.csv", PATH_VALUE, paths.spans, "the visible runs of each row, with their faces"),
    CLI_OPTION("visible-faces", "F.csv", PATH_VALUE, paths.visible_faces, "how many pixels show each face"),
    CLI_OPTION("stats", "F.json", PATH_VALUE, paths.stats, "counts of rays, and times"),
    {0},
};

static const cli_option PICTURE_OPTIONS[] = {
    CLI_OPTION("method", "NAME", METHOD_VALUE, render.method,
               "auto, ray, scanline or bsp (auto: rays for\nshadows, mirrors and glass, otherwise the scan line)"),
    CLI_OPTION("samples", "N", COUNT_VALUE, render.samples, "samples a pixel: 1, 4, 9, 16, ... 256 (4)"),
    CLI_OPTION("region", "X,Y,W,H", REGION_VALUE, render.region, "draw only these pixels of the picture"),
    CLI_OPTION("turntable", "N", FRAMES_VALUE, picture.turntable, "circle the model in N frames: IMAGE_000.png, ..."),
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

static pv_status check_outputs(const cli_settings *settings, int frames, pv_error *error)
{
    pv_status status = PV_OK;
    for (int i = 0; i < frames && status == PV_OK; i++) {
        frame_files files;
        status = name_frame_files(&files, settings, i, error);
        free_frame_files(&files);
    }
    return status;
}

static void warn_of_omissions(unsigned omitted)
{
    if (omitted & PV_OMITTED_SHADOWS) {
        print_message("warning: ", "this method casts no shadows from the file's lights; --method auto does");
    }
    if (omitted & PV_OMITTED_MIRRORS) {
        print_message("warning: ", "this method shows nothing in mirrors; --method auto does");
    }
    if (omitted & PV_OMITTED_GLASS) {
        print_message("warning: ", "this method shows nothing through glass; --method auto does");
    }
}

// One bar for all the frames.
typedef struct {
    pv_progress whole;
    int frame, frames;
} frame_progress;

static bool report_frame(void *context, double done)
{
    const frame_progress *progress = context;
    return progress->whole.report(progress->whole.context, (progress->frame + done) / progress->frames);
}

static pv_status draw_frames(const cli_settings *settings, const pv_scene *scene, const pv_camera *cameras, int frames,
                             double load_seconds, pv_error *error)
{
    progress_bar bar;
    frame_progress progress = {begin_watch(&bar, settings->quiet), 0, frames};
    pv_render_options options = settings->render;
    options.threads = settings->scene.threads;
    options.progress = (pv_progress){report_frame, &progress};
    double depth_scale = settings->paths.depth_scale;
    if (depth_scale == 0 && settings->paths.depth &&
        pv_output_ends_with(&(pv_output){.path = settings->paths.depth}, ".png")) {
        depth_scale = pv_depth_scale(scene, cameras, frames);
    }
    pv_render_stats stats = {0};
    pv_status status = PV_OK;
    for (; progress.frame < frames && status == PV_OK; progress.frame++) {
        frame_files files;
        status = name_frame_files(&files, settings, progress.frame, error);
        files.paths.load_seconds = load_seconds;
        files.paths.depth_scale = depth_scale;
        status = status ? status
                        : pv_render_to_files(scene, &cameras[progress.frame], &options, &files.paths, &stats, error);
        free_frame_files(&files);
    }
    end_watch(&bar);
    if (status == PV_OK && !settings->quiet) {
        warn_of_omissions(stats.omitted);
    }
    return status;
}

static pv_status run_render(const cli_settings *settings, pv_error *error)
{
    int frames = settings->picture.turntable ? settings->picture.turntable : 1;
    if (check_outputs(settings, frames, error) != PV_OK) {
        return error->status;
    }
    double start = pv_seconds();
    pv_scene *scene = load_scene(settings, error);
    if (!scene) {
        return error->status;
    }
    pv_camera *cameras = calloc((size_t)frames, sizeof *cameras);
    pv_status status = cameras ? PV_OK : pv_fail_memory(error);
    if (status == PV_OK) {
        status = settings->picture.turntable ? pv_turntable(cameras, frames, scene, &settings->view, error)
                                             : pv_camera_from_view(cameras, scene, &settings->view, error);
    }
    status = status ? status : draw_frames(settings, scene, cameras, frames, pv_seconds() - start, error);
    free(cameras);
    pv_scene_destroy(scene);
    return status;
}

const cli_command RENDER_COMMAND = {
    .name = "render",
    .summary = "draw a picture, with depth, normal and face maps",
    .operands = {"SCENE"},
    .usage = "SCENE -o IMAGE.png [OPTIONS]",
    .description = "Draws an OBJ, STL, PLY, OFF, NFF, glTF or CityJSON file; - is standard input.\n"
                   "Existing files are replaced only when every output is whole.",
    .groups = {&OUTPUT_GROUP, &PICTURE_GROUP, &CAMERA_OPTIONS, &COMMON_OPTIONS},
    .run = run_render,
};
