// From the caller's options to a job for the band driver.

#pragma once

#include "render/bands.h"

// Checks the options, fills in the defaults and picks the method. `camera` and `options` may be NULL.
pv_status pv_plan_render(pv_render_job *job, const pv_scene *scene, const pv_camera *camera,
                         const pv_render_options *options, pv_error *error);
