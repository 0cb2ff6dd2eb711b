// A batch of the caller's points through shapes: the choice of method, blocks, threads and progress.

#pragma once

#include "geom/reals.h"
#include "region/shapes.h"

// A planar polygon in space is seen along `axis`, which drops a coordinate and rounds nothing.
typedef struct {
    int axis;
    pv_vec3 origin, normal; // the normal is of unit length
    double thickness;       // points further than this from the plane are outside
    double reach;           // the size of coordinates, for what rounding may have done to the points
} pv_projection_plane;

typedef enum { PV_ASK_CONTAINS, PV_ASK_CLASS, PV_ASK_WINDING, PV_ASK_REGION } pv_question;

typedef struct {
    const pv_shapes *shapes;          // NULL is an error
    const pv_projection_plane *plane; // NULL in two dimensions
    pv_question question;
    void *results;
} pv_search;

pv_status pv_search_points(const pv_search *search, const pv_reals *points, size_t count,
                           const pv_point_options *options, pv_error *error);

// Checks the type and spells out the stride.
pv_status pv_check_rows(pv_reals *rows, size_t count, int numbers, const char *name, pv_error *error);
