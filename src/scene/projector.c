#include "scene/projector.h"

#include <string.h>

// In local units. What lies nearer the eye than this has no precision left on the page.
static const double LEAST_DEPTH = 0x1p-32;

static void build_walls(pv_projector *view)
{
    const double sides[2] = {view->width, view->height};
    for (int wall = 0; wall < 4; wall++) {
        int axis = wall / 2;
        double room = wall % 2 ? sides[axis] - view->center[axis] : view->center[axis];
        pv_vec3 normal = pv_scale(view->to_page[axis], wall % 2 ? -1 : 1);
        normal = view->perspective ? pv_add(normal, pv_scale(view->forward, room)) : normal;
        view->walls[wall].plane = (pv_plane){normal, pv_dot(normal, view->eye) - (view->perspective ? 0 : room)};
    }
    double nearest = view->perspective ? LEAST_DEPTH : -view->slid - LEAST_DEPTH;
    view->walls[4].plane = (pv_plane){view->forward, pv_dot(view->forward, view->eye) + nearest};
    for (int wall = 0; wall < PV_VIEW_WALLS; wall++) {
        view->walls[wall].line = PV_FIRST_MADE_LINE + (uint64_t)wall;
    }
}

pv_projector pv_projector_of(const pv_camera *camera, const pv_scene *scene)
{
    pv_projector view = {.perspective = camera->projection == PV_PERSPECTIVE,
                         .width = camera->width,
                         .height = camera->height,
                         .center = {camera->cx + 0.5, camera->cy + 0.5},
                         .eye = pv_to_local(scene, pv_vec3_from(camera->eye)),
                         .forward = pv_vec3_from(camera->forward)};
    double unit = view.perspective ? 1 : scene->scale;
    pv_vec3 right = pv_vec3_from(camera->right);
    pv_vec3 down = pv_vec3_from(camera->down);
    view.to_page[0] = pv_scale(pv_add(pv_scale(right, camera->fx), pv_scale(down, camera->skew)), 1 / unit);
    view.to_page[1] = pv_scale(down, camera->fy / unit);
    view.steps[0] = pv_scale(right, unit / camera->fx);
    view.steps[1] = pv_scale(pv_sub(down, pv_scale(right, camera->skew / camera->fx)), unit / camera->fy);
    view.pixel = fmin(pv_length(view.steps[0]), pv_length(view.steps[1]));
    if (!view.perspective) {
        view.slid = -pv_dot(view.eye, view.forward);
        view.eye = pv_add(view.eye, pv_scale(view.forward, view.slid));
    }
    build_walls(&view);
    return view;
}

pv_slope pv_slope_of(const pv_projector *view, const pv_plane *plane)
{
    double scale = -1 / pv_facing(view, plane);
    double dx = pv_dot(plane->normal, view->steps[0]) * scale;
    double dy = pv_dot(plane->normal, view->steps[1]) * scale;
    double on_axis = view->perspective ? pv_dot(plane->normal, view->forward) : pv_plane_height(plane, view->eye);
    return (pv_slope){dx, dy, on_axis * scale - dx * view->center[0] - dy * view->center[1]};
}

bool pv_project_polygon(const pv_projector *view, pv_clip_corners *polygon)
{
    for (const pv_cut *wall = view->walls; wall < view->walls + PV_VIEW_WALLS; wall++) {
        size_t count = polygon->count;
        pv_side side = pv_side_of(polygon->items, count, wall);
        if (side == PV_SIDE_BOTH) {
            size_t kept = pv_clip_append(polygon, polygon, 0, count, *wall);
            if (!kept) {
                return false;
            }
            memmove(polygon->items, polygon->items + count, kept * sizeof *polygon->items);
            polygon->count = kept;
        } else if (side == PV_SIDE_BACK) {
            polygon->count = 0;
        }
    }
    for (size_t i = 0; i < polygon->count; i++) {
        polygon->items[i].at = pv_project(view, polygon->items[i].at);
    }
    return true;
}

bool pv_project_segment(const pv_projector *view, pv_vec3 ends[2])
{
    for (const pv_cut *wall = view->walls; wall < view->walls + PV_VIEW_WALLS; wall++) {
        double heights[2] = {pv_plane_height(&wall->plane, ends[0]), pv_plane_height(&wall->plane, ends[1])};
        if (!(heights[0] >= 0 || heights[1] >= 0)) {
            return false;
        }
        if (heights[0] < 0 || heights[1] < 0) {
            ends[heights[1] < 0] = pv_plane_crossing(ends[0], heights[0], ends[1], heights[1]);
        }
    }
    ends[0] = pv_project(view, ends[0]);
    ends[1] = pv_project(view, ends[1]);
    return true;
}
