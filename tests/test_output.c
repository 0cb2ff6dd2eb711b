// Picture files, read back with libpng, which checks every CRC and the Adler sum; and the replacing of files.

#include "output/picture.h"
#include "output/pixels.h"
#include "pattern.h"

#include <dirent.h>
#include <png.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// ---- Each test runs in an empty folder of its own

static int count_files(bool remove_them)
{
    int count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            count += !remove_them || remove(entry->d_name) != 0;
        }
    }
    return folder && closedir(folder) == 0 ? count : -1;
}

static int enter_folder(void **state)
{
    (void)state;
    char folder[] = P_tmpdir "/polyvis-XXXXXX";
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_folder(void **state)
{
    (void)state;
    char folder[256];
    return count_files(true) != 0 || !getcwd(folder, sizeof folder) || rmdir(folder) != 0;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

// Followed by a NUL.
static char *read_file(const char *path, size_t *size)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    char *bytes = test_calloc((size_t)facts.st_size + 1, 1);
    FILE *file = fopen(path, "rb");
    *size = fread(bytes, 1, (size_t)facts.st_size, file);
    fclose(file);
    return bytes;
}

static void assert_file_has(const char *path, const char *text)
{
    size_t size = 0;
    char *bytes = read_file(path, &size);
    assert_non_null(memmem(bytes, size, text, strlen(text)));
    test_free(bytes);
}

typedef struct {
    png_structp reader;
    png_infop info;
    png_bytepp rows;
} decoded_png;

static void fail_on_complaint(png_structp reader, png_const_charp message)
{
    (void)reader;
    fail_msg("libpng: %s", message);
}

static decoded_png decode_png(const char *path, const pv_camera *camera, int color_type, bool srgb)
{
    decoded_png png = {.reader =
                           png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail_on_complaint, fail_on_complaint)};
    png.info = png_create_info_struct(png.reader);
    FILE *file = fopen(path, "rb");
    png_init_io(png.reader, file);
    png_read_png(png.reader, png.info, PNG_TRANSFORM_IDENTITY, NULL);
    assert_int_equal(fgetc(file), EOF);
    fclose(file);
    assert_int_equal(png_get_image_width(png.reader, png.info), camera->width);
    assert_int_equal(png_get_image_height(png.reader, png.info), camera->height);
    assert_int_equal(png_get_color_type(png.reader, png.info), color_type);
    assert_int_equal(png_get_valid(png.reader, png.info, PNG_INFO_sRGB) != 0, srgb);
    png.rows = png_get_rows(png.reader, png.info);
    return png;
}

static void release_png(decoded_png *png)
{
    png_destroy_read_struct(&png->reader, &png->info, NULL);
}

static pv_status write_small(const pv_scene *scene, pv_render_paths paths, pv_error *error)
{
    pv_render_job job = pattern_job(scene, 300, 40, (pv_render_options){0});
    return pv_write_picture(&job, &paths, error);
}

// ---- Formats

static void colors_survive_png(void **state)
{
    const int32_t sizes[][2] = {{1, 1}, {2, 17}, {100, 16}, {333, 129}, {9001, 33}};
    for (size_t trial = 0; trial < 2 * PV_LENGTH(sizes); trial++) {
        int channels = trial % 2 ? 4 : 3;
        pv_render_options options = {.background = channels == 4 ? PV_BACKGROUND_TRANSPARENT : PV_BACKGROUND_AUTO,
                                     .threads = 1 + (int)trial % 3};
        pv_render_job job = pattern_job(*state, sizes[trial / 2][0], sizes[trial / 2][1], options);
        assert_int_equal(pv_write_picture(&job, &(pv_render_paths){.color = "a.PNG"}, NULL), PV_OK);
        const pv_camera *camera = &job.frame.camera;
        decoded_png png = decode_png("a.PNG", camera, channels == 4 ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, true);
        for (int32_t y = 0; y < camera->height; y++) {
            for (int32_t i = 0; i < camera->width * channels; i++) {
                assert_int_equal(png.rows[y][i], pattern_color(i / channels, y, i % channels));
            }
        }
        release_png(&png);
    }
}

static void draw_blank(void *worker, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    (void)worker;
    (void)stats;
    for (size_t row = 0; row < (size_t)band->rows; row++) {
        memset(band->color + 4 * (row * band->width + x0), 0, 4 * (size_t)(x1 - x0));
    }
}

static void blank_pictures_are_small(void **state)
{
    pv_method_table method = PATTERN;
    method.draw = draw_blank;
    pv_render_job job = pattern_job(*state, 2000, 500, (pv_render_options){0});
    job.method = &method;
    assert_int_equal(pv_write_picture(&job, &(pv_render_paths){.color = "a.png"}, NULL), PV_OK);
    decoded_png png = decode_png("a.png", &job.frame.camera, PNG_COLOR_TYPE_RGB, true);
    assert_int_equal(png.rows[499][5999], 0);
    release_png(&png);
    size_t size = 0;
    test_free(read_file("a.png", &size));
    assert_in_range(size, 1, 20000);
}

static void maps_survive_png(void **state)
{
    pv_render_job job = pattern_job(*state, 211, 50, (pv_render_options){0});
    pv_render_paths paths = {.depth = "d.png", .normal = "n.png", .stats = "s.json"};
    assert_int_equal(pv_write_picture(&job, &paths, NULL), PV_OK);
    decoded_png depths = decode_png("d.png", &job.frame.camera, PNG_COLOR_TYPE_GRAY, false);
    decoded_png normals = decode_png("n.png", &job.frame.camera, PNG_COLOR_TYPE_RGB, false);
    png_textp note = NULL;
    assert_int_equal(png_get_text(depths.reader, depths.info, &note, NULL), 1);
    assert_string_equal(note->key, "depth_scale");
    assert_string_equal(note->text, "5000");
    assert_file_has("s.json", "\"depth_scale\": 5000\n");
    for (int32_t y = 0; y < 50; y++) {
        for (int32_t x = 0; x < 211; x++) {
            bool hit = pattern_face(x, y) >= 0;
            double steps = fmax(1, 5000.0 * pattern_depth(x, y));
            assert_near(256 * depths.rows[y][2 * x] + depths.rows[y][2 * x + 1], hit ? steps : 0, 0.5);
            for (int axis = 0; axis < 3; axis++) {
                assert_near(normals.rows[y][3 * x + axis] / 127.5 - 1, hit ? pattern_normal(x, y, axis) : -1, 0.004);
            }
        }
    }
    release_png(&depths);
    release_png(&normals);
}

static void the_depth_scale_fits_at_any_distance(void **state)
{
    pv_camera camera = pattern_job(*state, 1, 1, (pv_render_options){0}).frame.camera;
    uint64_t seed = 2;
    for (int trial = 0; trial < 1000; trial++) {
        double distance = pow(10, random_between(&seed, -2, 12));
        camera.eye[2] = 10 - distance;
        assert_in_range(lround(distance * pv_depth_scale(*state, &camera, 1)), 26000, 65535);
    }
    camera.eye[2] = 20;
    assert_true(pv_depth_scale(*state, &camera, 1) == 1);
}

static void a_depth_that_does_not_fit_is_an_error(void **state)
{
    pv_render_job job = pattern_job(*state, 100, 100, (pv_render_options){0});
    job.frame.camera.eye[2] = 9; // the scene now ends 1 away, but the pattern does not
    pv_error error;
    assert_int_equal(pv_write_picture(&job, &(pv_render_paths){.depth = "d.png"}, &error), PV_ERROR_LIMIT);
    assert_non_null(strstr(error.message, "16 bits"));
    assert_int_equal(count_files(false), 0);
}

static void maps_survive_npy(void **state)
{
    pv_render_paths paths = {.depth = "d.npy", .normal = "n.npy", .face = "f.npy"};
    assert_int_equal(write_small(*state, paths, NULL), PV_OK);
    assert_file_has("d.npy", "{'descr':'<f4','fortran_order':False,'shape':(40,300,)}");
    assert_file_has("n.npy", "{'descr':'<f4','fortran_order':False,'shape':(40,300,3,)}");
    assert_file_has("f.npy", "{'descr':'<i4','fortran_order':False,'shape':(40,300,)}");
    size_t sizes[3];
    char *files[] = {read_file("d.npy", &sizes[0]), read_file("n.npy", &sizes[1]), read_file("f.npy", &sizes[2])};
    for (int i = 0; i < 3; i++) {
        assert_memory_equal(files[i], "\x93NUMPY\1\0\x76\0", 10);
        assert_int_equal(files[i][127], '\n');
        assert_int_equal(sizes[i], 128 + 300 * 40 * (i == 1 ? 12 : 4));
    }
    for (int32_t at = 0; at < 300 * 40; at++) {
        assert_memory_equal(files[0] + 128 + 4 * at, &(float){pattern_depth(at % 300, at / 300)}, 4);
        assert_memory_equal(files[1] + 128 + 12 * at + 8, &(float){pattern_normal(at % 300, at / 300, 2)}, 4);
        assert_memory_equal(files[2] + 128 + 4 * at, &(int32_t){pattern_face(at % 300, at / 300)}, 4);
    }
    for (int i = 0; i < 3; i++) {
        test_free(files[i]);
    }
}

static void stats_can_stand_alone(void **state)
{
    assert_int_equal(write_small(*state, (pv_render_paths){.stats = "s", .load_seconds = 0.25}, NULL), PV_OK);
    assert_file_has("s", "\"eye_rays\": 12000,");
    assert_file_has("s", "\"shadow_rays\": 60000,");
    assert_file_has("s", "{\"load\": 0.25, ");
}

// ---- Files

static void bad_paths_fail_before_drawing(void **state)
{
    assert_int_equal(mkdir("folder.png", 0777) | symlink("loop.png", "loop.png") | symlink("a.png", "link.png"), 0);
    const struct {
        pv_render_paths paths;
        pv_status status;
        const char *message;
    } cases[] = {
        {{.color = "a.png", .face = "nowhere/f.npy"}, PV_ERROR_IO, "there is no folder nowhere/"},
        {{.color = "folder.png"}, PV_ERROR_IO, "it is a folder"},
        {{.color = "loop.png"}, PV_ERROR_IO, "loop.png: cannot write"},
        {{.color = "a.jpg"}, PV_ERROR_ARGUMENT, "must end in .png"},
        {{.color = "a.npy"}, PV_ERROR_ARGUMENT, "must end in .png"},
        {{.face = "f.png"}, PV_ERROR_ARGUMENT, "must end in .npy"},
        {{.color = "a.png", .depth = "folder.png/../a.png"}, PV_ERROR_ARGUMENT, "two outputs"},
        {{.color = "a.png", .normal = "link.png"}, PV_ERROR_ARGUMENT, "two outputs"},
        {{.color = "-", .stats = "-"}, PV_ERROR_ARGUMENT, "two outputs"},
        {{.color = ""}, PV_ERROR_ARGUMENT, "empty"},
        {{0}, PV_ERROR_ARGUMENT, "no output"},
    };
    for (size_t i = 0; i < PV_LENGTH(cases); i++) {
        pv_render_job job = pattern_job(*state, 8, 8, (pv_render_options){0});
        pv_error error;
        assert_int_equal(pv_write_picture(&job, &cases[i].paths, &error), cases[i].status);
        assert_non_null(strstr(error.message, cases[i].message));
        assert_int_equal(job.stats.eye_rays, 0);
        assert_int_equal(count_files(false), 3);
    }
}

static bool cancel_at_the_end(void *context, double done)
{
    (void)context;
    return done < 1;
}

static void failure_leaves_old_files_alone(void **state)
{
    write_text("a.png", "old picture");
    pv_render_paths paths = {.color = "a.png", .normal = "n.npy"};
    pv_render_job job = pattern_job(*state, 300, 40, (pv_render_options){.progress.report = cancel_at_the_end});
    assert_int_equal(pv_write_picture(&job, &paths, NULL), PV_ERROR_CANCELLED);

    // The picture fits under this limit and the normals do not.
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max}), 0);
    pv_error error;
    pv_status status = write_small(*state, paths, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, PV_ERROR_IO);
    assert_non_null(strstr(error.message, "n.npy: cannot write"));

    assert_int_equal(write_small(*state, (pv_render_paths){.color = "a.png", .stats = "/dev/full"}, NULL), PV_ERROR_IO);
    assert_file_has("a.png", "old picture");
    assert_int_equal(count_files(false), 1);
}

static mode_t mode_of(const char *path)
{
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

static void links_devices_and_permissions_stay(void **state)
{
    write_text("a.png", "old");
    assert_int_equal(chmod("a.png", 0660) | symlink("a.png", "link.png") | symlink("new.npy", "dangling.npy"), 0);
    pv_render_paths paths = {.color = "link.png", .face = "dangling.npy", .depth = "/dev/null", .stats = "/dev/null"};
    mode_t usual = umask(027);
    assert_int_equal(write_small(*state, paths, NULL), PV_OK);
    umask(usual);
    assert_true(S_ISLNK(mode_of("link.png")) && S_ISLNK(mode_of("dangling.npy")));
    assert_int_equal(mode_of("a.png"), S_IFREG | 0660);
    assert_int_equal(mode_of("new.npy"), S_IFREG | 0640);
    assert_file_has("a.png", "IEND");
    assert_int_equal(count_files(false), 4);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(colors_survive_png),
        FOLDER_TEST(blank_pictures_are_small),
        FOLDER_TEST(maps_survive_png),
        FOLDER_TEST(the_depth_scale_fits_at_any_distance),
        FOLDER_TEST(a_depth_that_does_not_fit_is_an_error),
        FOLDER_TEST(maps_survive_npy),
        FOLDER_TEST(stats_can_stand_alone),
        FOLDER_TEST(bad_paths_fail_before_drawing),
        FOLDER_TEST(failure_leaves_old_files_alone),
        FOLDER_TEST(links_devices_and_permissions_stay),
    };
    return cmocka_run_group_tests(tests, create_triangle_scene, destroy_scene);
}
