// The material libraries of an OBJ file.

#pragma once

#include "formats/names.h"

// Adds a material to the builder for each name in `used`, in order. `libraries` are the model's mtllib lines.
// Whatever is missing or malformed is a warning, so this fails only for want of memory.
bool pv_read_materials(const pv_reader *model, const pv_names *libraries, const pv_names *used);
