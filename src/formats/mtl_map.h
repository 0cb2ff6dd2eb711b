// MTL's map_Kd statement: a picture, and how it lies on the faces.

#pragma once

#include "formats/reader.h"

typedef struct {
    char *name; // from the model's folder; NULL for no picture
    double scale[2], offset[2];
    bool clamp;
} pv_mtl_map;

// Reads what follows the keyword in the library called `library`. False without memory. The caller frees `name`.
bool pv_mtl_read_map(pv_reader *reader, pv_word library, pv_mtl_map *map);
