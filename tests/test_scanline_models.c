// The scan line against the ray tracer on every real model in the folder that POLYVIS_DATA names.

#include "images.h"

#include <glob.h>
#include <stdio.h>

enum { SKIPPED = 77, WIDTH = 400, HEIGHT = 300 };

static bool agrees(const char *path, const pv_scene *scene, const char *name, pv_view view)
{
    pv_camera camera = camera_of(scene, view);
    verdict found = judge(scene, &camera, false);
    bool sound = is_sound(&found, WIDTH * HEIGHT / 2000);
    if (!sound) {
        printf("%s, %s: %zu covered, %zu near ties, %zu differ on edges and %zu elsewhere, depth off by %.2g\n", path,
               name, found.covered, found.near_ties, found.on_edges, found.elsewhere, found.depth_error);
    }
    return sound;
}

static bool model_agrees(const char *path, const pv_scene *scene)
{
    pv_vec3 eye = pv_to_world(scene, pv_add(pv_lerp(scene->low, scene->high, 0.437), pv_vec3_make(1e-3, 2e-3, 3e-3)));
    pv_vec3 target = pv_add(eye, pv_scale(pv_vec3_make(0.9, -0.13, -0.31), 1 / scene->scale));
    pv_view parallel = {.width = WIDTH, .height = HEIGHT, .projection = PV_ORTHOGRAPHIC};
    bool sound = agrees(path, scene, "outside", (pv_view){.width = WIDTH, .height = HEIGHT});
    sound &= agrees(path, scene, "inside", looking(eye, target, 90, WIDTH, HEIGHT));
    assert_int_equal(pv_view_set_named(&parallel, "front", NULL), PV_OK);
    sound &= agrees(path, scene, "front", parallel);
    assert_int_equal(pv_view_set_named(&parallel, "iso", NULL), PV_OK);
    return agrees(path, scene, "iso", parallel) && sound;
}

static void maps_equal_the_tracers(void **state)
{
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/{meshes,ngon,ngon/*,spd,city,formats/*,formats/*/*}/*.{%s}",
             getenv("POLYVIS_DATA"), "ply,obj,off,stl,nff,json,jsonl,gltf,glb");
    glob_t paths;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &paths), 0);
    int models = 0;
    int unsound = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        pv_scene *scene = pv_scene_load(paths.gl_pathv[i], NULL, NULL); // whether it loads is for the readers' tests
        if (scene && scene->primitive_count) {
            models++;
            unsound += !model_agrees(paths.gl_pathv[i], scene);
        }
        pv_scene_destroy(scene);
    }
    globfree(&paths);
    printf("%d models\n", models);
    assert_true(models > 0);
    assert_int_equal(unsound, 0);
}

int main(void)
{
    if (!getenv("POLYVIS_DATA")) {
        puts("skipped: POLYVIS_DATA does not name the folder of real models");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(maps_equal_the_tracers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
