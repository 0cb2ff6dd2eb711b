// Choosing the plane that divides a list of fragments.

#pragma once

#include "bsp/bsp.h"

#define PV_NO_OWNER SIZE_MAX

typedef struct {
    const pv_fragment *list;
    size_t count;
    const pv_clip_corner *corners;
    const pv_plane *planes; // one a facet
} pv_bsp_cell;

typedef struct {
    pv_plane plane;
    size_t owner; // the place in the list of a fragment whose plane it is
} pv_divider;

// A plane without an owner has whole fragments on both sides. The choice depends on the cell alone.
pv_divider pv_bsp_choose(const pv_bsp_cell *cell);
