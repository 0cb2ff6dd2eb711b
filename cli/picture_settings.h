#pragma once

#include "polyvis.h"

typedef struct {
    int unused;
} picture_settings;
