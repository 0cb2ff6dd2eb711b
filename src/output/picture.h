// A render job's bands, streamed to image and map files.

#pragma once

#include "render/bands.h"

// Sets the job's outputs from the paths, and runs it.
pv_status pv_write_picture(pv_render_job *job, const pv_render_paths *paths, pv_error *error);
