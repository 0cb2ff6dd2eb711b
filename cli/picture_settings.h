#pragma once

#include "polyvis.h"

typedef struct {
    int turntable; // frames; 0 for one picture
} picture_settings;
