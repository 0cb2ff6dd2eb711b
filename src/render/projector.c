#include "render/projector.h"

#include <string.h>

// In local units. What lies nearer the eye than this has no precision left on the page.
static const double LEAST_DEPTH = 0x1p-32;

pv_plane pv_wall_at(const pv_projector *view, int wall, double place)
{
    double sign = wall % 2 ? -1 : 1;
    double room = sign * (view->center[wall / 2] - place);
    pv_vec3 normal = pv_scale(view->to_page[wall / 2], sign);
    normal = view->perspective ? pv_add(normal, pv_scale(view->to_depth, room)) : normal;
    return (pv_plane){normal, pv_dot(normal, view->eye) - (view->perspective ? 0 : room)};
}

static void build_walls(pv_projector *view)
{
    const double sides[4] = {0, view->width, 0, view->height};
    for (int wall = 0; wall < 4; wall++) {
        view->walls[wall].plane = pv_wall_at(view, wall, sides[wall]);
    }
    double nearest = view->perspective ? LEAST_DEPTH : -view->slid - LEAST_DEPTH;
    view->walls[4].plane = (pv_plane){view->to_depth, pv_dot(view->to_depth, view->eye) + nearest};
    for (int wall = 0; wall < PV_VIEW_WALLS; wall++) {
        view->walls[wall].line = PV_FIRST_MADE_LINE + (uint64_t)wall;
    }
}

pv_projector pv_projector_of(const pv_frame *frame)
{
    const pv_camera *camera = &frame->camera;
    pv_screen screen = pv_screen_of(frame);
    pv_projector view = {.perspective = camera->projection == PV_PERSPECTIVE,
                         .width = camera->width,
                         .height = camera->height,
                         .center = {camera->cx + 0.5, camera->cy + 0.5},
                         .eye = screen.eye,
                         .to_depth = screen.to_depth,
                         .forward = pv_vec3_from(camera->forward)};
    double unit = view.perspective ? 1 : frame->scene->scale;
    pv_vec3 right = pv_vec3_from(camera->right);
    pv_vec3 down = pv_vec3_from(camera->down);
    view.to_page[0] = pv_sub(screen.to_x, pv_scale(screen.to_depth, view.perspective ? camera->cx : 0));
    view.to_page[1] = pv_sub(screen.to_y, pv_scale(screen.to_depth, view.perspective ? camera->cy : 0));
    view.steps[0] = pv_scale(right, unit / camera->fx);
    view.steps[1] = pv_scale(pv_sub(down, pv_scale(right, camera->skew / camera->fx)), unit / camera->fy);
    view.mirrors = pv_dot(pv_cross(view.steps[0], view.steps[1]), view.forward) < 0;
    view.pixel = fmin(pv_length(view.steps[0]), pv_length(view.steps[1]));
    if (!view.perspective) {
        view.slid = -pv_dot(view.eye, view.to_depth);
        view.eye = pv_add(view.eye, pv_scale(view.forward, view.slid));
    }
    build_walls(&view);
    return view;
}

pv_fineness pv_fineness_for(const pv_projector *view)
{
    double tolerance = view->pixel / 8;
    return view->perspective ? (pv_fineness){.per_distance = tolerance, .eye = view->eye}
                             : (pv_fineness){.everywhere = tolerance};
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
