// Saves the input as house.ENDING among the sample files, and takes it through loading, commit and a tiny picture.
// A material library or a picture is reached through the model that names it.

#include "input.h"
#include "polyvis.h"

#include <string.h>

static bool ignore_band(void *context, const pv_band *band)
{
    (void)context, (void)band;
    return true;
}

static void draw(const pv_scene *scene)
{
    pv_camera camera;
    pv_render_options options = {.samples = 1, .max_depth = 2, .threads = 1};
    if (pv_camera_from_view(&camera, scene, &(pv_view){.width = 4, .height = 4}, NULL) == PV_OK) {
        pv_render(scene, &camera, &options, ignore_band, NULL, NULL, NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    save(bytes, size);
    bool is_named = strcmp(ENDING, "mtl") == 0 || strcmp(ENDING, "png") == 0;
    pv_scene *scene =
        pv_scene_load(is_named ? "textured.obj" : "house." ENDING, &(pv_scene_options){.threads = 1}, NULL);
    pv_info info;
    if (scene && pv_scene_info(scene, &info, NULL) == PV_OK) {
        draw(scene);
    }
    pv_scene_destroy(scene);
    return 0;
}
