// Hiding lines and points behind the sheets. Translucent faces hide them too, as they do in a draughtsman's work.

#pragma once

#include "drawing/cover.h"

// The facets that a line is an edge of, which cannot hide it.
typedef struct {
    uint32_t facets[2];
} pv_owners;

#define PV_NO_OWNERS ((pv_owners){{UINT32_MAX, UINT32_MAX}})

// A sheet that a stretch of a line lies on.
typedef struct {
    double from, to;
    const pv_sheet *sheet;
    pv_side sides; // of the line on the page, where the sheet lies
    size_t place;  // in the pencil's `active`
} pv_contact;

// One thread's tools, and the segments that it has found. Starts zeroed but for `stage`.
typedef struct {
    const pv_stage *stage;
    pv_segments segments;
    pv_segments parts; // of a line in the local frame
    pv_cover cover;
    const pv_sheet *last_cover; // the latest to finish hiding a line, which often hides all of the next
    PV_ARRAY(pv_contact) contacts;
    pv_keyed_list stops;
    PV_ARRAY(size_t) active; // places in `contacts`
} pv_pencil;

// Adds the visible parts of a line in the local frame, and its hidden parts if the options ask for them. False without
// memory, as are the next two.
bool pv_add_line(pv_pencil *pencil, pv_segment line, pv_owners owners);

// Sets `*visible`, and moves a visible point from the local frame to the page.
bool pv_place_point(pv_pencil *pencil, pv_vec3 *point, bool *visible);

// Covers the stretches of a line on the page where its contacts show one flat surface on both sides of it.
bool pv_cover_seams(pv_pencil *pencil, const pv_vec3 ends[2]);

// Whether two faces have the same object, group, material and colour.
bool pv_faces_look_alike(const pv_scene *scene, int32_t a, int32_t b);

// Frees all but the segments.
void pv_pencil_release(pv_pencil *pencil);
