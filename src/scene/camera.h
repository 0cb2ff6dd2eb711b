// Cameras, inside the library.

#pragma once

#include "geom/vec3.h"
#include "polyvis.h"

enum { PV_MAX_IMAGE_SIDE = 1 << 20 };

// Exact at right angles, so that a view from the front or the top looks straight along an axis.
double pv_sine(double degrees);

// Of unit length: the view's, or else the file's. `scene` may be NULL.
pv_vec3 pv_view_up(const pv_scene *scene, const pv_view *view);

// Checks a camera that the caller may have filled in by hand.
pv_status pv_camera_check(const pv_camera *camera, pv_error *error);
