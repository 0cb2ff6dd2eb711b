#pragma once

#include "polyvis.h"

typedef struct {
    int unused;
} draw_settings;
