#pragma once

#include "polyvis.h"

typedef struct {
    int unused;
} table_settings;
