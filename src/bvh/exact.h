// The exact rule, for the thin band around edges that the float filters cannot decide.

#pragma once

#include "scene/scene.h"

// Where the ray's line meets a triangle or polygon, or NaN when it passes by. `t` is the plane's answer; a ray that
// all but lies in the plane can get any, so it is held to the stretch where the ray is in the primitive's box.
double pv_exact_hit(const pv_scene *scene, uint32_t primitive, const pv_vec3 *origin, const pv_vec3 *direction,
                    double t);
