// From what is wanted of a camera to a camera. Each thing that the view leaves out comes from the file's camera, if
// there is one and the view names no angles, and otherwise from framing.

#include "scene/camera.h"

#include "base/error.h"
#include "scene/framing.h"

#include <string.h>

enum { DEFAULT_WIDTH = 1024, DEFAULT_HEIGHT = 768, FRAMING_FOV = 30, EYE_FOV = 40 };

typedef struct {
    double azimuth, elevation; // degrees
} view_angles;

double pv_sine(double degrees)
{
    return fmod(degrees, 180) == 0 ? 0 : sin(fmod(degrees, 360) * (M_PI / 180));
}

static double cosine(double degrees)
{
    return pv_sine(fmod(degrees, 360) + 90);
}

// In pixels, for `pixels` that span `degrees`.
static double focal_length(double pixels, double degrees)
{
    return pixels / 2 * cosine(degrees / 2) / pv_sine(degrees / 2);
}

static void store(double to[3], pv_vec3 from)
{
    memcpy(to, from.at, sizeof from.at);
}

static void set_axes(pv_camera *camera, pv_vec3 right, pv_vec3 forward)
{
    store(camera->right, right);
    store(camera->down, pv_cross(forward, right));
    store(camera->forward, forward);
}

static pv_status check_size(int32_t width, int32_t height, pv_error *error)
{
    if (width < 1 || height < 1) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the size is %dx%d, but width and height must be positive", width,
                       height);
    }
    if (width > PV_MAX_IMAGE_SIDE || height > PV_MAX_IMAGE_SIDE) {
        return pv_fail(error, PV_ERROR_LIMIT, "the size is %dx%d, but a side can have at most %d pixels", width, height,
                       PV_MAX_IMAGE_SIDE);
    }
    return PV_OK;
}

static pv_status check_projection(pv_projection projection, pv_error *error)
{
    if (projection != PV_PERSPECTIVE && projection != PV_ORTHOGRAPHIC) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "projection is neither PV_PERSPECTIVE nor PV_ORTHOGRAPHIC");
    }
    return PV_OK;
}

// The tolerance admits a rotation that was written down with four decimals.
static bool are_orthonormal(const pv_vec3 axes[3])
{
    for (int i = 0; i < 3; i++) {
        if (!(fabs(pv_dot(axes[i], axes[i]) - 1) < 1e-3 && fabs(pv_dot(axes[i], axes[(i + 1) % 3])) < 1e-3)) {
            return false;
        }
    }
    return true;
}

pv_status pv_camera_check(const pv_camera *camera, pv_error *error)
{
    pv_status status = check_size(camera->width, camera->height, error);
    status = status ? status : check_projection(camera->projection, error);
    if (status) {
        return status;
    }
    if (!pv_vec3_is_finite(pv_vec3_from(camera->eye))) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the camera's eye is not finite");
    }
    pv_vec3 axes[3] = {pv_vec3_from(camera->right), pv_vec3_from(camera->down), pv_vec3_from(camera->forward)};
    if (!are_orthonormal(axes)) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "the camera's right, down and forward must be of unit length and at right angles");
    }
    if (!(camera->fx > 0 && camera->fy > 0 && isfinite(camera->fx) && isfinite(camera->fy))) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "the camera's fx and fy are %g and %g, but must be positive and finite", camera->fx, camera->fy);
    }
    if (!pv_vec3_is_finite(pv_vec3_make(camera->cx, camera->cy, camera->skew))) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the camera's cx, cy and skew must be finite");
    }
    return PV_OK;
}

pv_status pv_view_set_named(pv_view *view, const char *name, pv_error *error)
{
    static const struct {
        const char *name;
        view_angles angles;
    } views[] = {{"iso", {45, 35.264389682754654}}, // along a cube's diagonal
                 {"front", {0, 0}},
                 {"back", {180, 0}},
                 {"left", {-90, 0}},
                 {"right", {90, 0}},
                 {"top", {0, 90}},
                 {"bottom", {0, -90}}};
    if (!view || !name) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", view ? "name" : "view");
    }
    for (size_t i = 0; i < PV_LENGTH(views); i++) {
        if (strcmp(name, views[i].name) == 0) {
            view->has_angles = true;
            view->azimuth = views[i].angles.azimuth;
            view->elevation = views[i].angles.elevation;
            return PV_OK;
        }
    }
    return pv_fail(error, PV_ERROR_ARGUMENT,
                   "there is no view \"%s\"; use iso, front, back, left, right, top or bottom", name);
}

static pv_status check_view(const pv_view *view, pv_error *error)
{
    const char *not_finite = view->has_eye && !pv_vec3_is_finite(pv_vec3_from(view->eye))         ? "eye"
                             : view->has_target && !pv_vec3_is_finite(pv_vec3_from(view->target)) ? "target"
                             : !pv_vec3_is_finite(pv_vec3_from(view->up))                         ? "up"
                             : view->has_angles && !isfinite(view->azimuth)                       ? "azimuth"
                             : view->has_angles && !isfinite(view->elevation)                     ? "elevation"
                                                                                                  : NULL;
    if (not_finite) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is not finite", not_finite);
    }
    if (view->has_eye && view->has_angles) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "eye and view both say where the camera stands; give only one");
    }
    if (!(view->fov >= 0 && view->fov < 180)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "fov is %g, but must lie between 0 and 180 degrees", view->fov);
    }
    if (!(view->ortho_height >= 0 && isfinite(view->ortho_height))) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the orthographic height is %g, but must be positive and finite",
                       view->ortho_height);
    }
    if (view->projection == PV_ORTHOGRAPHIC && view->fov > 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "an orthographic camera has no fov; give its height instead");
    }
    if (view->projection == PV_PERSPECTIVE && view->ortho_height > 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "ortho_height needs the projection PV_ORTHOGRAPHIC");
    }
    return check_projection(view->projection, error);
}

// A side that is left out keeps the default's proportions.
static pv_status set_size(pv_camera *camera, const pv_view *view, const pv_file_camera *file, pv_error *error)
{
    bool from_file = file && file->width > 0 && file->height > 0;
    double width = from_file ? file->width : DEFAULT_WIDTH;
    double height = from_file ? file->height : DEFAULT_HEIGHT;
    double factor = view->width > 0 ? view->width / width : view->height > 0 ? view->height / height : 1;
    camera->width = view->width ? view->width : (int32_t)fmin(fmax(round(width * factor), 1), INT32_MAX);
    camera->height = view->height ? view->height : (int32_t)fmin(fmax(round(height * factor), 1), INT32_MAX);
    camera->cx = (camera->width - 1.0) / 2;
    camera->cy = (camera->height - 1.0) / 2;
    return check_size(camera->width, camera->height, error);
}

// The front is towards +z, or towards -y when z is up, so that x runs to the right in both.
static void turn_to(pv_camera *camera, pv_vec3 up, view_angles angles)
{
    pv_vec3 towards_front = pv_dominant_axis(up) == 2 ? pv_vec3_make(0, -up.z, 0) : pv_vec3_make(0, 0, 1);
    pv_vec3 right = pv_normalize(pv_cross(up, towards_front));
    pv_vec3 front = pv_cross(right, up);
    pv_vec3 level = pv_add(pv_scale(front, cosine(angles.azimuth)), pv_scale(right, pv_sine(angles.azimuth)));
    set_axes(camera, pv_cross(up, level),
             pv_sub(pv_scale(level, -cosine(angles.elevation)), pv_scale(up, pv_sine(angles.elevation))));
}

// No plane is seen nearly edge-on from all three of these.
static void turn_to_three_quarters(pv_camera *camera, const pv_scene *scene, pv_vec3 up)
{
    static const view_angles choices[] = {{35, 25}, {-40, 25}, {20, 60}};
    view_angles best = choices[0];
    double most = 0;
    for (size_t i = 0; i < PV_LENGTH(choices) && most < 0.3; i++) {
        turn_to(camera, up, choices[i]);
        double share = pv_facing_share(scene, pv_vec3_from(camera->forward));
        if (share > most) {
            most = share;
            best = choices[i];
        }
    }
    turn_to(camera, up, best);
}

static pv_status frame(pv_camera *camera, const pv_scene *scene, const pv_vec3 *target, pv_error *error)
{
    if (!scene) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "without a scene to frame, a view needs eye, target and, if orthographic, its height");
    }
    return pv_frame_scene(camera, scene, target) ? PV_OK : pv_fail_memory(error);
}

static pv_status stand_back(pv_camera *camera, const pv_scene *scene, const pv_view *view, pv_vec3 up, pv_error *error)
{
    if (view->has_angles) {
        turn_to(camera, up, (view_angles){view->azimuth, view->elevation});
    } else if (scene) {
        turn_to_three_quarters(camera, scene, up);
    }
    if (view->projection == PV_PERSPECTIVE) {
        camera->fx = camera->fy = focal_length(camera->height, view->fov > 0 ? view->fov : FRAMING_FOV);
    }
    pv_vec3 target = pv_vec3_from(view->target);
    return frame(camera, scene, view->has_target ? &target : NULL, error);
}

static pv_status look_at(pv_camera *camera, pv_vec3 eye, pv_vec3 target, pv_vec3 up, pv_error *error)
{
    if (pv_vec3_equal(eye, target)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "eye and target are both at %g,%g,%g; move one of them", eye.x, eye.y,
                       eye.z);
    }
    pv_vec3 forward = pv_direction_of(pv_sub(target, eye));
    pv_vec3 right = pv_cross(forward, up);
    if (pv_length(right) < 1e-12) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "up (%g,%g,%g) is parallel to the line from eye to target; give another up", up.x, up.y, up.z);
    }
    // Crossing twice more restores the right angle that a nearly parallel up loses to rounding.
    set_axes(camera, pv_normalize(pv_cross(pv_cross(forward, right), forward)), forward);
    store(camera->eye, eye);
    return PV_OK;
}

static pv_status stand_at_eye(pv_camera *camera, const pv_scene *scene, const pv_view *view, const pv_file_camera *file,
                              pv_vec3 up, pv_error *error)
{
    if (!view->has_target && !scene) {
        return frame(camera, NULL, NULL, error);
    }
    pv_vec3 eye = view->has_eye ? pv_vec3_from(view->eye) : file->eye;
    pv_vec3 target = view->has_target ? pv_vec3_from(view->target) : file ? file->target : pv_framed_middle(scene);
    pv_status status = look_at(camera, eye, target, up, error);
    if (status || view->ortho_height > 0) {
        return status;
    }
    if (file && file->ortho_height > 0 && view->fov == 0) {
        camera->projection = PV_ORTHOGRAPHIC;
        camera->fx = camera->fy = camera->height / file->ortho_height;
        return PV_OK;
    }
    if (view->projection == PV_ORTHOGRAPHIC && !file) {
        status = frame(camera, scene, &target, error);
        store(camera->eye, eye);
        return status;
    }
    double focal = file && view->fov == 0 ? focal_length(fmax(camera->height - !file->spans_edges, 1), file->angle)
                                          : focal_length(camera->height, view->fov > 0 ? view->fov : EYE_FOV);
    if (view->projection == PV_ORTHOGRAPHIC) {
        focal /= pv_dot(pv_sub(target, eye), pv_vec3_from(camera->forward)); // the target keeps its size
    }
    camera->fx = camera->fy = focal;
    return PV_OK;
}

// Hands over only a camera that is sound.
static pv_status deliver(pv_camera *to, const pv_camera *made, pv_error *error)
{
    if (!to) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "camera is NULL");
    }
    pv_status status = pv_camera_check(made, error);
    if (!status) {
        *to = *made;
    }
    return status;
}

pv_vec3 pv_view_up(const pv_scene *scene, const pv_view *view)
{
    pv_vec3 up = pv_vec3_from(view->up);
    if (pv_sum_norm(up) == 0 && scene) {
        bool keeps_aim = scene->camera.given && !view->has_eye && !view->has_target && !view->has_angles;
        up = keeps_aim && pv_sum_norm(scene->camera.up) > 0 ? scene->camera.up : scene->up;
    }
    return pv_sum_norm(up) == 0 ? pv_vec3_make(0, 1, 0) : pv_direction_of(up);
}

pv_status pv_camera_from_view(pv_camera *camera, const pv_scene *scene, const pv_view *view, pv_error *error)
{
    static const pv_view default_view = {0};
    view = view ? view : &default_view;
    const pv_file_camera *file = scene && scene->camera.given ? &scene->camera : NULL;
    pv_camera made = {.projection = view->projection};
    pv_status status = check_view(view, error);
    status = status ? status : set_size(&made, view, file, error);
    if (status) {
        return status;
    }
    if (view->ortho_height > 0) {
        made.fx = made.fy = made.height / view->ortho_height;
    }
    pv_vec3 up = pv_view_up(scene, view);
    status = view->has_eye || (file && !view->has_angles) ? stand_at_eye(&made, scene, view, file, up, error)
                                                          : stand_back(&made, scene, view, up, error);
    return status ? status : deliver(camera, &made, error);
}

pv_status pv_camera_from_opencv(pv_camera *camera, const double intrinsics[9], const double world_to_camera[12],
                                int32_t width, int32_t height, pv_error *error)
{
    if (!intrinsics || !world_to_camera) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", intrinsics ? "world_to_camera" : "intrinsics");
    }
    if (intrinsics[3] != 0 || intrinsics[6] != 0 || intrinsics[7] != 0 || intrinsics[8] != 1) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "intrinsics must be [fx skew cx; 0 fy cy; 0 0 1], row by row");
    }
    pv_vec3 rows[3] = {pv_vec3_from(world_to_camera), pv_vec3_from(world_to_camera + 4),
                       pv_vec3_from(world_to_camera + 8)};
    double determinant = pv_dot(pv_cross(rows[0], rows[1]), rows[2]);
    if (!are_orthonormal(rows) || determinant < 0) {
        return pv_fail(
            error, PV_ERROR_ARGUMENT,
            "world_to_camera must be [R | t], row by row, with R a rotation that neither scales nor mirrors");
    }
    // A rounded R is not quite a rotation. Its true inverse, unlike its transpose, sends each pixel's ray through the
    // points that OpenCV projects there, even with a t of millions.
    pv_vec3 columns[3];
    pv_vec3 eye = {{0, 0, 0}};
    for (int i = 0; i < 3; i++) {
        columns[i] = pv_scale(pv_cross(rows[(i + 1) % 3], rows[(i + 2) % 3]), 1 / determinant);
        eye = pv_sub(eye, pv_scale(columns[i], world_to_camera[4 * i + 3]));
    }
    pv_camera made = {.width = width,
                      .height = height,
                      .fx = intrinsics[0],
                      .skew = intrinsics[1],
                      .cx = intrinsics[2],
                      .fy = intrinsics[4],
                      .cy = intrinsics[5]};
    store(made.eye, eye);
    store(made.right, columns[0]);
    store(made.down, columns[1]);
    store(made.forward, columns[2]);
    return deliver(camera, &made, error);
}
