// pv_scene_load, for a caller that has looked at the bytes already: a pipe cannot be read twice.

#pragma once

#include "formats/input.h"

// Frees the bytes, before the commit needs their room. Neither `options` nor `error` may be NULL.
pv_scene *pv_read_scene(pv_bytes *bytes, const char *path, const pv_scene_options *options, pv_error *error);
