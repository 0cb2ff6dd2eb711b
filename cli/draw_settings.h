// What a command line can say to polyvis draw.

#pragma once

#include "polyvis.h"

typedef struct {
    const char *output;
    const char *lines, *points;
    pv_draw_options options;
    pv_figure_options figure;
} draw_settings;
