// The material libraries of an OBJ file.

#pragma once

#include "formats/mtl_map.h"
#include "formats/names.h"

// Adds a material to the builder for each name in `used`, in order. `libraries` are the model's mtllib lines.
// `maps` gets the scale and offset of each one's texture. Whatever is missing or malformed is a warning, so this fails
// only for want of memory.
bool pv_read_materials(const pv_reader *model, const pv_names *libraries, const pv_names *used, pv_mtl_map *maps);
