// A camera as a map from the scene's local frame to the page.
//
// On the page, x and y are pixels from the top left corner and z is nearness: 1 / depth in perspective, and otherwise
// minus the depth. Either way lines stay straight and planes stay flat, and a greater z is nearer.

#pragma once

#include "geom/clip.h"
#include "render/screen.h"
#include "scene/facets.h"

enum { PV_VIEW_WALLS = 5 };

// The names of lines from here up are not edges of facets. The first PV_VIEW_WALLS are the page's borders.
#define PV_FIRST_MADE_LINE (UINT64_C(1) << 63)

typedef struct {
    bool perspective;
    bool mirrors; // the camera's axes are left-handed
    double width, height;
    double center[2];            // where the camera's axis meets the page
    pv_vec3 eye;                 // a parallel view's has slid along the axis, to be level with the origin
    double slid;                 // by this much
    pv_vec3 forward, to_depth;   // the same, unless the camera's axes are not quite at right angles
    pv_vec3 to_page[2];          // the dot product with an offset from the eye, over its depth, is pixels from `center`
    pv_vec3 steps[2];            // the reverse: one pixel right and one down, at unit depth
    pv_cut walls[PV_VIEW_WALLS]; // the view lies in front of all of them
    double pixel;                // the shorter step's length
} pv_projector;

// A plane on the page: z = dx * x + dy * y + base.
typedef struct {
    double dx, dy, base;
} pv_slope;

pv_projector pv_projector_of(const pv_frame *frame);

// The left, right, top or bottom wall (0 to 3) of a part of the page that ends at this x or y.
pv_plane pv_wall_at(const pv_projector *view, int wall, double place);

// What keeps facets within an eighth of a pixel of curved surfaces.
pv_fineness pv_fineness_for(const pv_projector *view);

// Of a point in view.
static inline pv_vec3 pv_project(const pv_projector *view, pv_vec3 point)
{
    pv_vec3 offset = pv_sub(point, view->eye);
    double depth = pv_dot(offset, view->to_depth);
    double shrink = view->perspective ? 1 / depth : 1;
    double x = pv_dot(offset, view->to_page[0]) * shrink + view->center[0];
    double y = pv_dot(offset, view->to_page[1]) * shrink + view->center[1];
    pv_vec3 on_page = pv_vec3_make(x, y, view->perspective ? shrink : -depth);
    return pv_vec3_min(pv_vec3_max(on_page, pv_vec3_make(0, 0, -0x1p100)),
                       pv_vec3_make(view->width, view->height, 0x1p100));
}

// The eye, or in a parallel view the direction towards it.
static inline pv_vec3 pv_viewpoint(const pv_projector *view)
{
    return view->perspective ? view->eye : pv_scale(view->forward, -1);
}

// The direction in which the camera sees a point.
static inline pv_vec3 pv_sight_line(const pv_projector *view, pv_vec3 point)
{
    return view->perspective ? pv_sub(point, view->eye) : view->forward;
}

// Positive when the camera sees the plane's front. For a unit normal it is the eye's distance from the plane, or in a
// parallel view the cosine of its tilt.
static inline double pv_facing(const pv_projector *view, const pv_plane *plane)
{
    return view->perspective ? pv_plane_height(plane, view->eye) : -pv_dot(plane->normal, view->forward);
}

// The plane must not be seen edge on.
pv_slope pv_slope_of(const pv_projector *view, const pv_plane *plane);

static inline double pv_slope_at(const pv_slope *slope, pv_vec3 point)
{
    return slope->dx * point.x + slope->dy * point.y + slope->base;
}

// Replaces a convex polygon with its part in view, on the page. That may have no corners. False without memory.
bool pv_project_polygon(const pv_projector *view, pv_clip_corners *polygon);

// Likewise for a segment. False when none of it is in view.
bool pv_project_segment(const pv_projector *view, pv_vec3 ends[2]);
