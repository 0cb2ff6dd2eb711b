// Real models, written as SVG and PDF and shown by rsvg-convert and pdftoppm, against the ray tracer.

#include "drawings.h"

#include <glob.h>
#include <png.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 800, HEIGHT = 600, EDGE = 2, SKIPPED = 77 };

// The exit status, or -1 when the program cannot be started.
static int run(const char *const words[])
{
    pid_t child = 0;
    int status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", 1, 0);
    bool ran = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0 &&
               waitpid(child, &status, 0) == child;
    posix_spawn_file_actions_destroy(&actions);
    return ran && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// White for the background.
static uint32_t color_of(int32_t face)
{
    return 0xffffff - (uint32_t)(face + 1) * 0x9e3779U % 0x1000000;
}

static bool is_away_from_edges(const int32_t *faces, int x, int y)
{
    bool same = true;
    for (int row = y - EDGE; row <= y + EDGE; row++) {
        for (int column = x - EDGE; column <= x + EDGE; column++) {
            same &= faces[row * WIDTH + column] == faces[y * WIDTH + x];
        }
    }
    return same;
}

static double share_that_agrees(const char *path, const int32_t *faces)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, path));
    assert_true(image.width == WIDTH && image.height == HEIGHT);
    image.format = PNG_FORMAT_RGB;
    uint8_t *pixels = zeroed((size_t)WIDTH * HEIGHT, 3);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    double counts[2] = {0, 0};
    for (int y = EDGE; y < HEIGHT - EDGE; y++) {
        for (int x = EDGE; x < WIDTH - EDGE; x++) {
            // A face thinner than a pixel, which no ray met, may tint one.
            int apart = 0;
            for (int i = 0; i < 3; i++) {
                apart += abs(pixels[3 * (y * WIDTH + x) + i] - (uint8_t)(color_of(faces[y * WIDTH + x]) >> 8 * i));
            }
            counts[apart <= 6] += is_away_from_edges(faces, x, y);
        }
    }
    free(pixels);
    return counts[1] / (counts[0] + counts[1]);
}

// Gives each face a colour of its own. Translucent ones, which come last and in order, become opaque.
static void color_by_face(pv_drawing *drawing)
{
    for (size_t i = 0; i < drawing->polygon_count; i++) {
        uint32_t color = color_of(drawing->polygon_faces[i]);
        uint8_t *rgba = drawing->polygon_colors + 4 * i;
        drawing->order = rgba[3] < 255 ? PV_ORDER_BSP : drawing->order;
        memcpy(rgba, (uint8_t[]){(uint8_t)color, (uint8_t)(color >> 8), (uint8_t)(color >> 16), 255}, 4);
    }
}

static bool check_model(const char *path, const pv_scene *scene)
{
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &(pv_view){.width = WIDTH, .height = HEIGHT}, NULL), PV_OK);
    pv_drawing drawing = drawing_of(scene, &camera, (pv_draw_options){.hidden = PV_HIDDEN_DASHED});
    pv_info info;
    assert_int_equal(pv_scene_info(scene, &info, NULL), PV_OK);
    double size = pv_length(pv_sub(pv_vec3_from(info.bounds[1]), pv_vec3_from(info.bounds[0])));
    line_tally lines = check_lines(scene, &camera, &drawing, 1e-4 * size, drawing.stroke_count / 2000 + 1);

    color_by_face(&drawing);
    drawing.stroke_count = 0;
    assert_int_equal(pv_drawing_save(&drawing, "figure.svg", NULL, NULL), PV_OK);
    assert_int_equal(pv_drawing_save(&drawing, "figure.pdf", NULL, NULL), PV_OK);
    pv_drawing_free(&drawing);
    int32_t *faces = traced_faces(scene, &camera, false);
    assert_int_equal(run((const char *[]){"rsvg-convert", "-b", "white", "-o", "figure.png", "figure.svg", NULL}), 0);
    double svg = share_that_agrees("figure.png", faces);
    assert_int_equal(run((const char *[]){"qpdf", "--check", "figure.pdf", NULL}), 0);
    assert_int_equal(run((const char *[]){"pdftoppm", "-r", "96", "-png", "-singlefile", "figure.pdf", "figure", NULL}),
                     0);
    double pdf = share_that_agrees("figure.png", faces);
    free(faces);
    bool right = svg >= 0.999 && pdf >= 0.999 && lines.wrong * 1000 <= lines.samples;
    printf("%s svg %.5f, pdf %.5f, lines %zu wrong of %zu: %s\n", right ? "   " : "BAD", svg, pdf, lines.wrong,
           lines.samples, strrchr(path, '/') + 1);
    return right;
}

static void files_show_the_traced_faces(void **state)
{
    const glob_t *models = *state;
    size_t checked = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < models->gl_pathc; i++) {
        pv_scene *scene = pv_scene_load(models->gl_pathv[i], NULL, NULL);
        pv_info info;
        if (scene && pv_scene_info(scene, &info, NULL) == PV_OK && info.spheres + info.cones == 0) {
            checked++;
            wrong += !check_model(models->gl_pathv[i], scene);
        }
        pv_scene_destroy(scene);
    }
    assert_true(checked > 0);
    assert_int_equal(wrong, 0);
}

// An argument, such as "ngon/*.obj", picks other models than the usual few.
int main(int argc, char **argv)
{
    const char *data = getenv("POLYVIS_DATA");
    char *folder = data ? realpath(data, NULL) : NULL;
    if (!folder || run((const char *[]){"rsvg-convert", "--version", NULL}) != 0) {
        puts("skipped: it needs POLYVIS_DATA, rsvg-convert, pdftoppm and qpdf");
        free(folder);
        return SKIPPED;
    }
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/%s", folder,
             argc > 1 ? argv[1] : "{meshes/engine.ply,ngon/{fzk_haus.obj,*hedron.off,schoolbus/*.obj},spd/tetra.nff}");
    free(folder);
    glob_t models = {0};
    char scratch[] = "/tmp/polyvis-drawings-XXXXXX";
    if (glob(pattern, GLOB_BRACE, NULL, &models) != 0 || !mkdtemp(scratch) || chdir(scratch) != 0) {
        perror(pattern);
        return 1;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(files_show_the_traced_faces, &models)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    remove("figure.svg");
    remove("figure.pdf");
    remove("figure.png");
    remove(scratch);
    globfree(&models);
    return failed;
}
