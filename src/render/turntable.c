// Cameras that circle a scene. They are one camera turned about an axis, so the model keeps its size and its place.

#include "base/error.h"
#include "scene/camera.h"
#include "scene/framing.h"

#include <string.h>

static pv_vec3 turned(pv_vec3 vector, pv_vec3 axis, double degrees)
{
    pv_vec3 along = pv_scale(axis, pv_dot(vector, axis));
    pv_vec3 across = pv_add(pv_scale(pv_sub(vector, along), pv_sine(degrees + 90)),
                            pv_scale(pv_cross(axis, vector), pv_sine(degrees)));
    return degrees == 0 ? vector : pv_add(along, across);
}

static pv_camera turned_camera(pv_camera camera, pv_vec3 pivot, pv_vec3 axis, double degrees)
{
    double *const directions[] = {camera.right, camera.down, camera.forward};
    for (size_t i = 0; i < PV_LENGTH(directions); i++) {
        memcpy(directions[i], turned(pv_vec3_from(directions[i]), axis, degrees).at, sizeof(pv_vec3));
    }
    pv_vec3 arm = pv_sub(pv_vec3_from(camera.eye), pivot);
    memcpy(camera.eye, pv_add(pv_vec3_from(camera.eye), pv_sub(turned(arm, axis, degrees), arm)).at, sizeof arm);
    return camera;
}

// Gives `first` the distance and the scale that the most demanding frame needs. False without memory.
static bool frame_every_turn(pv_camera *first, const pv_scene *scene, const pv_view *view, bool may_move, pv_vec3 pivot,
                             pv_vec3 axis, int32_t count)
{
    double distance = 0;
    double focal = INFINITY;
    for (int32_t i = 0; i < count; i++) {
        pv_camera camera = turned_camera(*first, pivot, axis, 360.0 * i / count);
        if (view->projection == PV_ORTHOGRAPHIC && view->ortho_height == 0) {
            camera.fx = camera.fy = 0;
        }
        if (!pv_frame_scene(&camera, scene, &pivot)) {
            return false;
        }
        distance = fmax(distance, pv_length(pv_sub(pv_vec3_from(camera.eye), pivot)));
        focal = fmin(focal, camera.fy);
    }
    first->fx = first->fy = focal;
    if (may_move) {
        memcpy(first->eye, pv_sub(pivot, pv_scale(pv_vec3_from(first->forward), distance)).at, sizeof pivot);
    }
    return true;
}

pv_status pv_turntable(pv_camera *cameras, int32_t count, const pv_scene *scene, const pv_view *view, pv_error *error)
{
    if (!cameras || !scene) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", scene ? "cameras" : "scene");
    }
    if (count < 1) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "a turntable needs 1 frame or more, not %d", count);
    }
    const pv_view default_view = {0};
    view = view ? view : &default_view;
    pv_camera first;
    pv_status status = pv_camera_from_view(&first, scene, view, error);
    if (status) {
        return status;
    }
    bool from_file = scene->camera.given && !view->has_angles;
    pv_vec3 axis = pv_view_up(scene, view);
    pv_vec3 pivot = view->has_target ? pv_vec3_from(view->target)
                    : from_file      ? scene->camera.target
                                     : pv_framed_middle(scene);
    if (!from_file && !frame_every_turn(&first, scene, view, !view->has_eye, pivot, axis, count)) {
        return pv_fail_memory(error);
    }
    for (int32_t i = 0; i < count; i++) {
        cameras[i] = turned_camera(first, pivot, axis, 360.0 * i / count);
    }
    return PV_OK;
}
