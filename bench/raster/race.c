// The scan line against llvmpipe: lit colour and depth on one thread, with no culling, best of a few frames.
//
//     bench_raster [--inside] [--alone] MESH...
//
// --inside looks out from the middle of each mesh, and --alone leaves llvmpipe out. A polyvis frame is one whole call
// of pv_render, whose bands are copied into full images. Nothing is kept from one frame to the next.

#include "base/parallel.h"
#include "llvmpipe.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FRAMES = 9, LEAST_FRAMES = 2, THUMBNAIL = 512 };
static const double SECONDS_PER_CASE = 0.25;
static const int32_t SIZES[][2] = {{512, 512}, {1920, 1080}, {4096, 4096}};

typedef struct {
    const pv_scene *scene;
    pv_camera camera;
    pv_render_options options;
    uint8_t *color;
    float *depth;
} picture;

typedef struct {
    bool inside, alone;
    int cases;
    double log_ratios, least_ratio, log_scalings, log_seconds;
} race;

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "bench_raster: %s\n", message);
        exit(1);
    }
}

static bool keep_band(void *context, const pv_band *band)
{
    picture *image = context;
    size_t first = (size_t)band->y * (size_t)band->width;
    size_t count = (size_t)band->rows * (size_t)band->width;
    memcpy(image->color + 4 * first, band->color, 4 * count);
    memcpy(image->depth + first, band->depth, count * sizeof *band->depth);
    return true;
}

static void draw_polyvis(void *context)
{
    picture *image = context;
    pv_error error;
    require(!pv_render(image->scene, &image->camera, &image->options, keep_band, image, NULL, &error), error.message);
}

static void draw_llvmpipe(void *gl)
{
    llvmpipe_draw(gl);
}

static double best_seconds(void (*draw)(void *context), void *context)
{
    double best = INFINITY;
    double until = pv_seconds() + SECONDS_PER_CASE;
    for (int frame = 0; frame < LEAST_FRAMES || (frame < MOST_FRAMES && pv_seconds() < until); frame++) {
        double start = pv_seconds();
        draw(context);
        best = fmin(best, pv_seconds() - start);
    }
    return best;
}

static pv_camera camera_for(const pv_scene *scene, const int32_t size[2], bool inside)
{
    pv_view view = {
        .width = size[0], .height = size[1], .has_eye = inside, .has_target = inside, .fov = inside ? 70 : 0};
    pv_vec3 middle = pv_lerp(scene->low, scene->high, 0.45);
    memcpy(view.eye, pv_to_world(scene, middle).at, sizeof view.eye);
    memcpy(view.target, pv_to_world(scene, pv_add(middle, pv_vec3_make(1, -0.1, 0.3))).at, sizeof view.target);
    pv_camera camera;
    pv_error error;
    require(!pv_camera_from_view(&camera, scene, &view, &error), error.message);
    return camera;
}

static double time_llvmpipe(const gl_mesh *mesh, const picture *image)
{
    size_t pixels = (size_t)image->camera.width * (size_t)image->camera.height;
    size_t covered = 0;
    for (size_t i = 0; i < pixels; i++) {
        covered += image->depth[i] < INFINITY;
    }
    llvmpipe *gl = llvmpipe_start(mesh, image->scene, &image->camera, image->options.samples);
    double seconds = best_seconds(draw_llvmpipe, gl);
    require(fabs(llvmpipe_coverage(gl) - (double)covered / (double)pixels) < 0.01, "the two pictures differ");
    llvmpipe_stop(gl);
    return seconds;
}

static void run_case(race *totals, const char *name, const gl_mesh *mesh, picture *image)
{
    image->options.threads = 1;
    double one = best_seconds(draw_polyvis, image);
    image->options.threads = 2;
    double two = best_seconds(draw_polyvis, image);
    double peer = totals->alone ? NAN : time_llvmpipe(mesh, image);
    printf("%-16s %4dx%-4d %7d %10.2f %11.2f %6.2f %12.2f\n", name, image->camera.width, image->camera.height,
           image->options.samples, 1e3 * one, 1e3 * peer, peer / one, one / two);
    fflush(stdout);
    totals->cases++;
    totals->log_seconds += log(one);
    totals->log_ratios += log(peer / one);
    totals->log_scalings += log(one / two);
    totals->least_ratio = fmin(totals->least_ratio, peer / one);
}

static pv_scene *load(const char *path)
{
    pv_error error;
    pv_scene *scene = pv_scene_load(path, NULL, &error);
    require(scene, error.message);
    require(!scene->polygon_count && !scene->quadric_count, "llvmpipe needs a mesh of triangles and quads");
    return scene;
}

static void run_mesh(race *totals, const char *path)
{
    pv_scene *scene = load(path);
    gl_mesh mesh = gl_mesh_of(scene);
    for (size_t size = 0; size < PV_LENGTH(SIZES); size++) {
        size_t pixels = (size_t)SIZES[size][0] * (size_t)SIZES[size][1];
        picture image = {scene,
                         camera_for(scene, SIZES[size], totals->inside),
                         {.method = PV_METHOD_SCANLINE, .outputs = PV_OUTPUT_COLOR | PV_OUTPUT_DEPTH},
                         pv_table_alloc(pixels, 4),
                         pv_table_alloc(pixels, sizeof(float))};
        require(image.color && image.depth, "out of memory");
        for (image.options.samples = 1; image.options.samples <= 4; image.options.samples *= 4) {
            run_case(totals, basename(path), &mesh, &image);
        }
        free(image.color);
        free(image.depth);
    }
    free(mesh.vertices);
    free(mesh.indices);
    pv_scene_destroy(scene);
}

static void run_command(void *path)
{
    char output[64];
    snprintf(output, sizeof output, "%s/bench_raster_%d.png", P_tmpdir, (int)getpid());
    char *const arguments[] = {POLYVIS_COMMAND, "render", path, "-o", output, "--size", "512x512", NULL};
    pid_t child = 0;
    int status = 1;
    require(!posix_spawn(&child, POLYVIS_COMMAND, NULL, NULL, arguments, environ) && waitpid(child, &status, 0) > 0 &&
                status == 0,
            "the polyvis command failed");
    unlink(output);
}

// It must come first, while this process has not yet used llvmpipe. Loading Mesa's libraries is not counted.
static void race_from_cold(char *path)
{
    pv_scene *scene = load(path);
    gl_mesh mesh = gl_mesh_of(scene);
    pv_camera camera = camera_for(scene, (int32_t[]){THUMBNAIL, THUMBNAIL}, false);
    double start = pv_seconds();
    llvmpipe *gl = llvmpipe_start(&mesh, scene, &camera, 1);
    llvmpipe_draw(gl);
    double peer = pv_seconds() - start;
    llvmpipe_stop(gl);
    printf("%s at 512x512: the whole polyvis process %.1f ms; llvmpipe's start and first frame %.1f ms\n\n",
           basename(path), 1e3 * best_seconds(run_command, path), 1e3 * peer);
    free(mesh.vertices);
    free(mesh.indices);
    pv_scene_destroy(scene);
}

int main(int count, char **arguments)
{
    race totals = {.least_ratio = INFINITY};
    int first = 1;
    for (; first < count && arguments[first][0] == '-'; first++) {
        totals.inside |= strcmp(arguments[first], "--inside") == 0;
        totals.alone |= strcmp(arguments[first], "--alone") == 0;
    }
    require(first < count, "usage: bench_raster [--inside] [--alone] MESH...");
    if (!totals.alone) {
        race_from_cold(arguments[first]);
    }
    printf("%-16s %9s %7s %10s %11s %6s %12s\n", "mesh", "size", "samples", "polyvis ms", "llvmpipe ms", "ratio",
           "two threads");
    for (int i = first; i < count; i++) {
        run_mesh(&totals, arguments[i]);
    }
    printf("geometric means (%s): %.2f ms, %.2f times llvmpipe (at least %.2f); two threads give %.2f times one\n",
           pv_isa(), 1e3 * exp(totals.log_seconds / totals.cases), exp(totals.log_ratios / totals.cases),
           totals.least_ratio, exp(totals.log_scalings / totals.cases));
    return 0;
}
