// What a fuzzer does with a scene that it got.

#pragma once

#include "polyvis.h"

static inline bool ignore_band(void *context, const pv_band *band)
{
    (void)context, (void)band;
    return true;
}

// Measures it, draws a tiny picture and destroys it. It may be NULL.
static inline void use_scene(pv_scene *scene)
{
    pv_info info;
    pv_camera camera;
    pv_render_options options = {.samples = 1, .max_depth = 2, .threads = 1};
    if (scene && pv_scene_info(scene, &info, NULL) == PV_OK &&
        pv_camera_from_view(&camera, scene, &(pv_view){.width = 4, .height = 4}, NULL) == PV_OK) {
        pv_render(scene, &camera, &options, ignore_band, NULL, NULL, NULL);
    }
    pv_scene_destroy(scene);
}
