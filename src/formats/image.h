// PNG and JPEG pictures, as textures of the builder. A picture that cannot be used is a warning and gives texture 0,
// so these fail only for want of memory.

#pragma once

#include "formats/reader.h"

// Messages call the picture `name`.
bool pv_image_decode(const pv_reader *model, const char *name, pv_word bytes, int32_t *texture);

// From a file that the model names.
bool pv_image_read(const pv_reader *model, pv_word name, int32_t *texture);

// Reports a picture that could not be had. `fault` starts with its name.
bool pv_image_warn(const pv_reader *model, const pv_error *fault);

// Replaces `*texture`, unless it is 0, by one that reads the same picture in the given way.
bool pv_image_set_sampler(const pv_reader *model, pv_wrap wrap_u, pv_wrap wrap_v, bool nearest, int32_t *texture);
