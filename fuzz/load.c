// Saves the input as house.ENDING among the sample files, and takes it through loading, commit and a tiny picture.
// A material library or a picture is reached through the model that names it.

#include "input.h"
#include "scene.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    save(bytes, size);
    bool is_named = strcmp(ENDING, "mtl") == 0 || strcmp(ENDING, "png") == 0;
    use_scene(pv_scene_load(is_named ? "textured.obj" : "house." ENDING, &(pv_scene_options){.threads = 1}, NULL));
    return 0;
}
