// Restores the input as a stored scene, with its checksum put right so that what lies behind that is reached.

#include "formats/stored.h"
#include "input.h"
#include "scene.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = size >= sizeof(uint32_t) ? malloc(size) : NULL;
    if (copy) {
        uint32_t checksum = pv_stored_checksum(bytes, size - sizeof checksum);
        memcpy(mempcpy(copy, bytes, size - sizeof checksum), &checksum, sizeof checksum);
        use_scene(pv_scene_restore(copy, size, &(pv_scene_options){.threads = 1}, NULL));
    }
    free(copy);
    return 0;
}
