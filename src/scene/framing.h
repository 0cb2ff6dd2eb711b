// Automatic framing: where to stand so that the model itself, not a sphere around it, fills the picture.

#pragma once

#include "scene/scene.h"

// Sets the eye of a camera that has its axes, its size and, in perspective, its focal lengths. An orthographic camera
// whose focal lengths are zero gets them too. `target`, unless NULL, stays in the middle. False without memory.
bool pv_frame_scene(pv_camera *camera, const pv_scene *scene, const pv_vec3 *target);

// The middle of the box of what framing shows, which leaves stray corners out. In world coordinates.
pv_vec3 pv_framed_middle(const pv_scene *scene);

// From 0, when every face is seen edge-on along the unit `direction`, to 1. An estimate from a sample of the faces.
double pv_facing_share(const pv_scene *scene, pv_vec3 direction);
