// The lines and dots of a drawing.

#pragma once

#include "drawing/cover.h"

// Fills in the drawing's strokes and dots, while progress goes on to `done`.
pv_status pv_draw_lines(pv_stage *stage, double done, pv_drawing *drawing, pv_error *error);

// Fills in the strokes, by joining the segments end to end and ordering them for a pen.
// False without memory, or when cancelled.
bool pv_make_strokes(pv_stage *stage, const pv_segments *segments, pv_drawing *drawing);
