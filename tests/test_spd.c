// Ray counts on Eric Haines' Standard Procedural Databases, against the table in their Readme (version 3.14). He
// expects any classical ray tracer to come within about 10%.

#include "base/memory.h"
#include "polyvis.h"
#include "testing.h"

#include <stdio.h>

enum { SIDE = 513, SKIPPED = 77 };

typedef struct {
    const char *file;
    double eye_hits, reflection_rays, refraction_rays, shadow_rays;
} published_counts;

static const published_counts TABLE[] = {
    {"balls.nff", 263169, 175095, 0, 954368},      {"gears.nff", 245086, 304643, 207564, 2246955},
    {"mount.nff", 173125, 354769, 354769, 412922}, {"rings.nff", 263169, 315236, 0, 1085002},
    {"teapot_s12.nff", 161120, 225248, 0, 407656}, {"tetra.nff", 49788, 0, 0, 46112},
    {"tree.nff", 169836, 0, 0, 1097419},
};

static bool ignore_band(void *context, const pv_band *band)
{
    (void)context;
    (void)band;
    return true;
}

static void counts_match_the_table(void **state)
{
    const published_counts *expected = *state;
    char path[4096];
    snprintf(path, sizeof path, "%s/spd/%s", getenv("POLYVIS_DATA"), expected->file);
    pv_error error;
    pv_scene *scene = pv_scene_load(path, NULL, &error);
    pv_camera camera;
    pv_render_options options = {.method = PV_METHOD_RAY, .samples = 1, .cutoff = -1};
    pv_render_stats stats = {0};
    bool done = scene &&
                pv_camera_from_view(&camera, scene, &(pv_view){.width = SIDE, .height = SIDE}, &error) == PV_OK &&
                pv_render(scene, &camera, &options, ignore_band, NULL, &stats, &error) == PV_OK;
    pv_scene_destroy(scene);
    if (!done) {
        fail_msg("%s", error.message);
    }
    assert_int_equal(stats.eye_rays, SIDE * SIDE);
    assert_near(stats.eye_hits, expected->eye_hits, 0.02 * expected->eye_hits);
    assert_near(stats.reflection_rays, expected->reflection_rays, 0.1 * expected->reflection_rays);
    assert_near(stats.refraction_rays, expected->refraction_rays, 0.1 * expected->refraction_rays);
    assert_near(stats.shadow_rays, expected->shadow_rays, 0.1 * expected->shadow_rays);
}

int main(void)
{
    if (!getenv("POLYVIS_DATA")) {
        puts("Skipped: POLYVIS_DATA does not name a folder with the SPD scenes in spd/.");
        return SKIPPED;
    }
    struct CMUnitTest tests[PV_LENGTH(TABLE)];
    for (size_t i = 0; i < PV_LENGTH(TABLE); i++) {
        tests[i] = (struct CMUnitTest){
            .name = TABLE[i].file, .test_func = counts_match_the_table, .initial_state = (void *)&TABLE[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
