// The header is C++ too, and the shared library alone is enough to use it.

#include "polyvis.h"

#include <cstring>

int main()
{
    pv_error error{};
    pv_scene *scene = pv_builder_commit(pv_builder_create(&error), nullptr, &error);
    bool works = scene != nullptr && std::strcmp(pv_version(), PV_VERSION) == 0;
    pv_scene_destroy(scene);
    return works ? 0 : 1;
}
