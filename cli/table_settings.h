#pragma once

#include "polyvis.h"

typedef struct {
    pv_table_files files; // but for the input, which is an operand
    pv_cast_kind query;
    bool barycentric;
    const char *property;
} table_settings;
