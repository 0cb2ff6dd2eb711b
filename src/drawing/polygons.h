// The filled part of a drawing.

#pragma once

#include "drawing/stage.h"
#include "render/shading.h"

// Fills in the drawing's polygons and rings, while progress goes on to `done`.
pv_status pv_draw_polygons(pv_stage *stage, const pv_shading *shading, double done, pv_drawing *drawing,
                           pv_error *error);
