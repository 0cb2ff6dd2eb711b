// Spheres and cones as triangles, for methods that work on flat faces alone.

#pragma once

#include "scene/scene.h"

enum { PV_MOST_QUADRIC_SEGMENTS = 1024 }; // round the axis; enough for a tolerance of 2e-5 of the radius

// Zeroed, it is empty. Release both arrays with free().
typedef struct {
    PV_ARRAY(pv_vec3) vertices; // local
    PV_ARRAY(pv_primitive) triangles;
} pv_tessellation;

// Appends triangles that lie within `tolerance`, in local units, of the quadric, as far as PV_MOST_QUADRIC_SEGMENTS
// allows. They have their corners on it, share them, and are wound to face as it does. False without memory.
bool pv_tessellate(pv_tessellation *mesh, const pv_quadric *quadric, double tolerance);
