// A convex polygon of a few corners around any number of points in the plane.

#pragma once

#include "geom/predicates.h"

enum { PV_HULL_CORNERS = 8 };

// Anticlockwise. Where the true hull has more corners, edges are left out and their neighbours run on to meet.
typedef struct {
    pv_vec2 corners[PV_HULL_CORNERS];
    int count;
} pv_hull;

pv_hull pv_hull_around(const pv_hull *a, const pv_hull *b);
