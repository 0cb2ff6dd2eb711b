// Regions: shapes, and the properties that a file gave them.

#pragma once

#include "region/shapes.h"

typedef struct {
    size_t name, value; // places in `text`
    bool is_string;
} pv_stored_property;

struct pv_regions {
    pv_shapes shapes;
    size_t count;
    PV_ARRAY(size_t) property_ends; // for each region, or empty
    PV_ARRAY(pv_stored_property) properties;
    PV_ARRAY(char) text; // names and values, each with a NUL
};

// NULL when memory runs out.
pv_regions *pv_regions_allocate(pv_error *error);
