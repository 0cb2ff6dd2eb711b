// Whole pictures in memory, and the scan line's maps judged by the ray tracer's.

#pragma once

#include "scene/scene.h"
#include "shapes.h"

enum { ALL_MAPS = PV_OUTPUT_DEPTH | PV_OUTPUT_NORMAL | PV_OUTPUT_FACE, EVERYTHING = PV_OUTPUT_COLOR | ALL_MAPS };

typedef struct {
    pv_band all; // the whole region as one band
    size_t count;
    pv_render_stats stats;
} image;

static inline void append_plane(void *to, const void *from, const pv_band *band, size_t pixel_size)
{
    size_t row_size = pixel_size * (size_t)band->width;
    if (from) {
        memcpy((char *)to + row_size * (size_t)band->y, from, row_size * (size_t)band->rows);
    }
}

static inline bool append_band(void *context, const pv_band *band)
{
    pv_band *all = context;
    assert_true(band->y == all->rows && band->width == all->width);
    append_plane(all->color, band->color, band, 4);
    append_plane(all->depth, band->depth, band, sizeof(float));
    append_plane(all->normal, band->normal, band, 3 * sizeof(float));
    append_plane(all->face, band->face, band, sizeof(int32_t));
    all->rows += band->rows;
    return true;
}

static inline image render(const pv_scene *scene, const pv_camera *camera, pv_render_options options)
{
    pv_rectangle part = options.region.width ? options.region : (pv_rectangle){0, 0, camera->width, camera->height};
    size_t count = (size_t)part.width * (size_t)part.height;
    image made = {.all = {0, part.width, 0, zeroed(count, 4), zeroed(count, 4), zeroed(count, 12), zeroed(count, 4)},
                  .count = count};
    assert_int_equal(pv_render(scene, camera, &options, append_band, &made.all, &made.stats, NULL), PV_OK);
    assert_int_equal(made.all.rows, part.height);
    return made;
}

static inline void image_free(image *picture)
{
    free(picture->all.color);
    free(picture->all.depth);
    free(picture->all.normal);
    free(picture->all.face);
}

static inline pv_camera camera_of(const pv_scene *scene, pv_view view)
{
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    return camera;
}

static inline pv_view looking(pv_vec3 eye, pv_vec3 target, double fov, int32_t width, int32_t height)
{
    return (pv_view){.has_eye = true,
                     .has_target = true,
                     .eye = {eye.x, eye.y, eye.z},
                     .target = {target.x, target.y, target.z},
                     .fov = fov,
                     .width = width,
                     .height = height};
}

static inline pv_ray ray_through(const pv_camera *camera, double x, double y)
{
    double v = (y - camera->cy) / camera->fy;
    double u = (x - camera->cx - camera->skew * v) / camera->fx;
    pv_ray ray = {.tmax = INFINITY};
    for (int i = 0; i < 3; i++) {
        double aside = u * camera->right[i] + v * camera->down[i];
        ray.origin[i] = camera->eye[i] + (camera->projection == PV_PERSPECTIVE ? 0 : aside);
        ray.direction[i] = camera->forward[i] + (camera->projection == PV_PERSPECTIVE ? aside : 0);
    }
    return ray;
}

// Whether rays a thousandth of a pixel from (x, y) find another face than `face`.
static inline bool lies_on_edge(const pv_scene *scene, const pv_camera *camera, bool cull_back, double x, double y,
                                int32_t face)
{
    bool differs = false;
    for (int step = 0; step < 16; step++) {
        pv_vec3 aside = pv_scale(on_circle(step / 16.0), step % 2 ? 1e-3 : 3e-5);
        pv_ray ray = ray_through(camera, x + aside.x, y + aside.y);
        pv_hit hit;
        assert_int_equal(pv_intersect_one(scene, &ray, &(pv_query_options){.cull_back = cull_back}, 0, &hit, NULL), 0);
        differs |= hit.face != face;
    }
    return differs;
}

typedef struct {
    size_t covered, near_ties, on_edges, elsewhere; // pixels; the last three are where the faces differ
    double depth_error;                             // the worst, in scene sizes, over a degree from grazing
} verdict;

static inline verdict judge(const pv_scene *scene, const pv_camera *camera, bool cull_back)
{
    pv_render_options options = {.method = PV_METHOD_RAY, .outputs = ALL_MAPS, .cull_back = cull_back, .threads = 1};
    image traced = render(scene, camera, options);
    options.method = PV_METHOD_SCANLINE;
    image scanned = render(scene, camera, options);
    double size = pv_max_norm(pv_sub(scene->high, scene->low)) / scene->scale;
    verdict found = {0};
    for (size_t i = 0; i < traced.count; i++) {
        int32_t x = (int32_t)(i % (size_t)camera->width);
        int32_t y = (int32_t)(i / (size_t)camera->width);
        double apart = fabs((double)traced.all.depth[i] - scanned.all.depth[i]) / size;
        found.covered += traced.all.face[i] >= 0;
        if (traced.all.face[i] != scanned.all.face[i]) {
            *(apart <= 1e-5                                                      ? &found.near_ties
              : lies_on_edge(scene, camera, cull_back, x, y, traced.all.face[i]) ? &found.on_edges
                                                                                 : &found.elsewhere) += 1;
        } else if (traced.all.face[i] < 0) {
            assert_true(scanned.all.depth[i] == INFINITY && isnan(scanned.all.normal[3 * i]));
        } else {
            const float *normal = traced.all.normal + 3 * i;
            pv_vec3 direction = pv_normalize(pv_vec3_from(ray_through(camera, x, y).direction));
            if (fabs(pv_dot(direction, pv_vec3_make(normal[0], normal[1], normal[2]))) > 0.01745) {
                found.depth_error = apart <= found.depth_error ? found.depth_error : apart;
            }
            bool turned = false; // as it may be on an inner edge of a face that is not planar
            for (size_t axis = 0; axis < 3; axis++) {
                turned |=
                    !(fabsf(scanned.all.normal[3 * i + axis] - normal[axis]) <= (scene->quadric_count ? 2e-3 : 0));
            }
            found.on_edges += turned;
        }
    }
    image_free(&traced);
    image_free(&scanned);
    return found;
}

static inline bool is_sound(const verdict *found, size_t most_on_edges)
{
    return found->elsewhere == 0 && found->on_edges <= most_on_edges && found->depth_error <= 1e-5;
}
