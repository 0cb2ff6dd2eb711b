// The whole light of a surface, for methods that cast no shadows.

#pragma once

#include "render/shader.h"

PV_INLINE vfloat3 pv_unshadowed_light(const pv_shading *shading, const pv_surface *surface, const vdouble3 point[2])
{
    vfloat3 light = pv_ambient_light(shading, surface);
    for (const pv_lamp *lamp = shading->lamps; lamp < shading->lamps + shading->lamp_count; lamp++) {
        vmask facing;
        vfloat3 towards = v3_narrow(pv_towards_lamp(lamp, point[0]), pv_towards_lamp(lamp, point[1]));
        light = v3_add(light, pv_lamp_light(lamp, surface, towards, &facing));
    }
    return light;
}
