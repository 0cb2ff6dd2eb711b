// Each side of the view is a plane. Pushed in until it touches the model, it rests on the point that lies farthest
// along its normal, so one pass over the vertices finds the tightest view. All of it happens in the local frame.

#include "scene/framing.h"

#include "geom/bounds.h"

enum { FACING_SAMPLES = 4096, CENTERING_STEPS = 4, BODY_SAMPLES = 64 };

static const double filled_share = 0.9; // of the picture's width or height

// In pixels. Dead centre, whole edges of a lattice model would graze pixel centres, and rounding would fray them.
static const double off_center[2] = {0.00618, 0.00271};

typedef struct {
    const pv_scene *scene;
    bool *used; // one a vertex
    pv_bounds bounds;
    pv_vec3 forward;
} framed_model;

// A point's place along one axis of the picture, and along the view.
typedef struct {
    double across, depth;
} side_view;

// One axis of the picture, and the points that its two sides rest on.
typedef struct {
    pv_vec3 axis;
    double pixels;
    double slope; // of the sides; 0 when they are parallel
    side_view low, high;
    double middle;
} picture_axis;

// Never zero.
static double size_of(pv_bounds bounds)
{
    double diagonal = pv_length(pv_sub(bounds.high, bounds.low));
    return diagonal > 0 ? diagonal : 1;
}

static void touch_model(const framed_model *model, picture_axis *sides)
{
    const pv_scene *scene = model->scene;
    pv_vec3 back = pv_scale(model->forward, -sides->slope);
    pv_vec3 normals[2] = {pv_normalize(pv_sub(back, sides->axis)), pv_normalize(pv_add(back, sides->axis))};
    double most[2] = {-INFINITY, -INFINITY};
    pv_vec3 touching[2] = {0};
    for (size_t i = 0; i < (size_t)scene->vertex_count + scene->quadric_count; i++) {
        bool is_vertex = i < scene->vertex_count;
        if (is_vertex && !model->used[i]) {
            continue;
        }
        for (int k = 0; k < 2; k++) {
            pv_vec3 point = is_vertex ? scene->vertices[i]
                                      : pv_quadric_extreme(&scene->quadrics[i - scene->vertex_count], normals[k]);
            if (pv_dot(point, normals[k]) > most[k]) {
                most[k] = pv_dot(point, normals[k]);
                touching[k] = point;
            }
        }
    }
    sides->low = (side_view){pv_dot(touching[0], sides->axis), pv_dot(touching[0], model->forward)};
    sides->high = (side_view){pv_dot(touching[1], sides->axis), pv_dot(touching[1], model->forward)};
}

// Sets `middle`, and returns half the distance between the sides at depth 0.
static double fit_sides(const framed_model *model, picture_axis *sides, const pv_vec3 *target)
{
    touch_model(model, sides);
    double low = sides->low.across + sides->slope * sides->low.depth;
    double high = sides->high.across - sides->slope * sides->high.depth;
    sides->middle = target ? pv_dot(*target, sides->axis) : (low + high) / 2;
    return fmax(high - sides->middle, sides->middle - low);
}

// Narrows sides that have room to spare until they meet at the eye's depth, which centres the model between them.
static void center_sides(const framed_model *model, picture_axis *sides, double eye_depth)
{
    for (int step = 1;; step++) {
        double low_distance = sides->low.depth - eye_depth;
        double slope = (sides->high.across - sides->low.across) / (low_distance + sides->high.depth - eye_depth);
        sides->middle = sides->low.across + slope * low_distance;
        if (step == CENTERING_STEPS || fabs(slope - sides->slope) <= 0.01 * sides->slope) {
            return;
        }
        sides->slope = slope;
        touch_model(model, sides);
    }
}

// Returns the eye's depth.
static double fit_perspective(const framed_model *model, picture_axis sides[2], double focal, const pv_vec3 *target)
{
    // Keep clear of a spike that points at the eye.
    picture_axis along = {.axis = model->forward};
    touch_model(model, &along);
    double nearest = target ? fmin(along.low.depth, pv_dot(*target, model->forward)) : along.low.depth;
    double depth = nearest - 0.05 * fmax(along.high.depth - nearest, 0x1p-10 * fmin(4 * size_of(model->bounds), 1));
    for (int k = 0; k < 2; k++) {
        sides[k].slope = filled_share * sides[k].pixels / 2 / focal;
        depth = fmin(depth, -fit_sides(model, &sides[k], target) / sides[k].slope);
    }
    for (int k = 0; k < 2 && !target; k++) {
        center_sides(model, &sides[k], depth);
    }
    return depth;
}

// Returns the eye's depth, which is outside the model's box.
static double fit_orthographic(const framed_model *model, picture_axis sides[2], pv_camera *camera,
                               const pv_vec3 *target)
{
    const pv_scene *scene = model->scene;
    double pixel = 0;
    for (int k = 0; k < 2; k++) {
        pixel = fmax(pixel, 2 * fit_sides(model, &sides[k], target) / (filled_share * sides[k].pixels));
    }
    if (camera->fy == 0) {
        camera->fx = camera->fy = scene->scale / (pixel > 0 ? pixel : 1);
    }
    for (int k = 0; k < 2 && !target; k++) {
        sides[k].middle += off_center[k] * scene->scale / camera->fy;
    }
    return pv_dot(pv_add(model->bounds.low, model->bounds.high), model->forward) / 2 - size_of(model->bounds);
}

// ---- Stray corners. One at the origin of a map, or at a height that stands for "unknown", would shrink the model to a
// speck, on the end of faces too thin to see.

static const double speck_share = 1.0 / 256;  // of the scene's size
static const double faint_share = 1.0 / 8192; // of its square: faces that cover less make a blank picture

static bool is_near(pv_vec3 a, pv_vec3 b, double reach)
{
    return pv_sum_norm(pv_sub(a, b)) <= reach;
}

// A corner that most of a sample lie near, or NULL.
static const pv_vec3 *find_speck(const pv_scene *scene, double reach)
{
    const pv_vec3 *sample[BODY_SAMPLES];
    for (uint32_t i = 0; i < BODY_SAMPLES; i++) {
        uint32_t count = 0;
        const uint32_t *corners =
            pv_primitive_corners(scene, (uint32_t)((uint64_t)i * scene->primitive_count / BODY_SAMPLES), &count);
        sample[i] = &scene->vertices[corners[count > 0 ? i % count : 0]];
    }
    for (int i = 0; i < BODY_SAMPLES / 2; i++) {
        int near = 0;
        for (int k = 0; k < BODY_SAMPLES; k++) {
            near += is_near(*sample[i], *sample[k], reach);
        }
        if (near > BODY_SAMPLES * 5 / 8) {
            return sample[i];
        }
    }
    return NULL;
}

// No less than the area of all the faces.
static double fanned_area(const pv_scene *scene)
{
    double twice = 0;
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        uint32_t count = 0;
        const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
        pv_vec3 first = scene->vertices[corners[0]];
        for (uint32_t i = 2; i < count; i++) {
            twice += pv_length(
                pv_cross(pv_sub(scene->vertices[corners[i - 1]], first), pv_sub(scene->vertices[corners[i]], first)));
        }
    }
    return twice / 2;
}

// Local bounds, without the strays.
static pv_bounds bound_body(const pv_scene *scene)
{
    pv_bounds bounds = {scene->low, scene->high};
    double size = size_of(bounds);
    double reach = speck_share * size;
    const pv_vec3 *speck = scene->primitive_count > 0 && scene->quadric_count == 0 ? find_speck(scene, reach) : NULL;
    if (!speck || fanned_area(scene) > faint_share * size * size) {
        return bounds;
    }
    bounds = pv_bounds_empty();
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        uint32_t count = 0;
        const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
        for (uint32_t i = 0; i < count; i++) {
            if (is_near(scene->vertices[corners[i]], *speck, 2 * reach)) {
                pv_bounds_add(&bounds, scene->vertices[corners[i]]);
            }
        }
    }
    return bounds;
}

pv_vec3 pv_framed_middle(const pv_scene *scene)
{
    pv_bounds body = bound_body(scene);
    return pv_to_world(scene, pv_scale(pv_add(body.low, body.high), 0.5));
}

static bool holds(pv_bounds bounds, pv_vec3 point)
{
    return pv_vec3_equal(pv_vec3_max(bounds.low, pv_vec3_min(point, bounds.high)), point);
}

bool pv_frame_scene(pv_camera *camera, const pv_scene *scene, const pv_vec3 *target)
{
    framed_model model = {scene, calloc((size_t)scene->vertex_count + 1, sizeof(bool)), bound_body(scene),
                          pv_vec3_from(camera->forward)};
    if (!model.used) {
        return false;
    }
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        uint32_t count = 0;
        const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
        for (uint32_t i = 0; i < count; i++) {
            model.used[corners[i]] = true;
        }
    }
    for (uint32_t i = 0; i < scene->vertex_count; i++) {
        model.used[i] &= holds(model.bounds, scene->vertices[i]);
    }
    pv_vec3 local_target = target ? pv_to_local(scene, *target) : scene->low;
    const pv_vec3 *middle = target ? &local_target : NULL;
    picture_axis sides[2] = {{.axis = pv_vec3_from(camera->right), .pixels = camera->width},
                             {.axis = pv_vec3_from(camera->down), .pixels = camera->height}};
    double depth = camera->projection == PV_PERSPECTIVE ? fit_perspective(&model, sides, camera->fy, middle)
                                                        : fit_orthographic(&model, sides, camera, middle);
    free(model.used);
    pv_vec3 eye = pv_add(pv_scale(sides[0].axis, sides[0].middle), pv_scale(sides[1].axis, sides[1].middle));
    eye = pv_to_world(scene, pv_add(eye, pv_scale(model.forward, depth)));
    for (int axis = 0; axis < 3; axis++) {
        camera->eye[axis] = eye.at[axis];
    }
    return true;
}

double pv_facing_share(const pv_scene *scene, pv_vec3 direction)
{
    double facing = 0;
    double total = 0;
    for (uint32_t i = 0; i < scene->primitive_count; i += scene->primitive_count / FACING_SAMPLES + 1) {
        pv_vec3 low;
        pv_vec3 high;
        pv_primitive_bounds(scene, i, &low, &high);
        double weight = pv_dot(pv_sub(high, low), pv_sub(high, low));
        pv_vec3 normal = scene->planes[i].normal;
        facing += weight * (pv_sum_norm(normal) > 0 ? fabs(pv_dot(pv_normalize(normal), direction)) : 1);
        total += weight;
    }
    return total > 0 ? facing / total : 1;
}
