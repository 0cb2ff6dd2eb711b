// Loading scenes from bytes that a test makes, by way of a scratch folder.

#pragma once

#include "testing.h"

#include "base/memory.h"
#include "polyvis.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char text[512];
} scratch_path;

typedef struct {
    char bytes[8192]; // with a NUL after them
    size_t size;
} small_file;

static inline scratch_path in_scratch(const char *name)
{
    scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("POLYVIS_SCRATCH"), name);
    return path;
}

static inline int make_scratch(void **state)
{
    (void)state;
    char folder[] = "/tmp/polyvis-test-XXXXXX";
    return mkdtemp(folder) ? setenv("POLYVIS_SCRATCH", folder, 1) : -1;
}

static inline int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static inline int remove_scratch(void **state)
{
    (void)state;
    return nftw(in_scratch("").text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline small_file read_small_file(const char *path)
{
    small_file content = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    content.size = fread(content.bytes, 1, sizeof content.bytes - 1, file);
    assert_true(feof(file));
    fclose(file);
    return content;
}

static inline scratch_path save_bytes(const char *name, const void *bytes, size_t size)
{
    scratch_path path = in_scratch(name);
    remove(path.text); // some file systems flush a file that is overwritten
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

static inline scratch_path save_text(const char *name, const char *text)
{
    return save_bytes(name, text, strlen(text));
}

static inline pv_scene *must_load(const char *path)
{
    pv_error error;
    pv_scene *scene = pv_scene_load(path, NULL, &error);
    if (!scene) {
        fail_msg("%s", error.message);
    }
    return scene;
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" lacks \"%s\"", text, part);
    }
}

// `warning` is part of the only warning, or NULL for none.
static inline void expect_model(const char *path, int64_t faces, double area, const char *warning)
{
    pv_scene *scene = must_load(path);
    pv_info info;
    assert_int_equal(pv_scene_info(scene, &info, NULL), PV_OK);
    size_t warnings = pv_scene_warning_count(scene);
    if (info.faces != faces || !(fabs(info.area - area) <= 1e-6 * area) || warnings != (warning != NULL)) {
        fail_msg("%s has %d faces, area %g and %zu warnings (%s)", path, (int)info.faces, info.area, warnings,
                 warnings ? pv_scene_warning(scene, 0) : "");
    }
    if (warning) {
        assert_contains(pv_scene_warning(scene, 0), warning);
    }
    pv_scene_destroy(scene);
}

static inline void expect_error(const char *path, pv_status status, const char *message)
{
    pv_error error;
    if (pv_scene_load(path, NULL, &error)) {
        fail_msg("a file loads in spite of \"%s\"", message);
    }
    assert_contains(error.message, message);
    assert_int_equal(error.status, status);
}
