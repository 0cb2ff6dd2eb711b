// Cameras, inside the library.

#pragma once

#include "polyvis.h"

enum { PV_MAX_IMAGE_SIDE = 1 << 20 };

// Checks a camera that the caller may have filled in by hand.
pv_status pv_camera_check(const pv_camera *camera, pv_error *error);
