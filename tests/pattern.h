// A visibility method whose every pixel is a known function of its place, for testing what lies around the methods.

#pragma once

#include "render/render.h"
#include "testing.h"

#include <string.h>

// Smooth on the left and noise on the right, so that a compressor meets both its best and its worst case.
static inline uint8_t pattern_color(int32_t x, int32_t y, int channel)
{
    uint64_t seed = (uint64_t)y << 32 | (uint64_t)x << 2 | (uint64_t)channel;
    return (uint8_t)(x < 100 ? (uint64_t)(x + y * channel) : random_bits(&seed));
}

static inline int32_t pattern_face(int32_t x, int32_t y)
{
    return (x + y) % 7 == 3 ? -1 : 5000 * y + x;
}

// From 0 up to 10.
static inline float pattern_depth(int32_t x, int32_t y)
{
    return pattern_face(x, y) < 0 ? INFINITY : (float)((31 * x + 17 * y) % 1000) / 100;
}

static inline float pattern_normal(int32_t x, int32_t y, int axis)
{
    return pattern_face(x, y) < 0 ? NAN : (float)((x + 3 * y + 50 * axis) % 201 - 100) / 100;
}

static inline void draw_pattern(void *worker, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    (void)worker;
    for (int32_t y = band->y; y < band->y + band->rows; y++) {
        for (int32_t x = x0; x < x1; x++) {
            size_t at = (size_t)(y - band->y) * band->width + x;
            for (int channel = 0; channel < 4 && band->color; channel++) {
                band->color[4 * at + channel] = pattern_color(x, y, channel);
            }
            for (int axis = 0; axis < 3 && band->normal; axis++) {
                band->normal[3 * at + axis] = pattern_normal(x, y, axis);
            }
            if (band->depth) {
                band->depth[at] = pattern_depth(x, y);
            }
            if (band->face) {
                band->face[at] = pattern_face(x, y);
            }
            stats->eye_rays++;
            stats->eye_hits += 2;
            stats->reflection_rays += 3;
            stats->refraction_rays += 4;
            stats->shadow_rays += 5;
        }
    }
}

// Both allocate, so that a leak checker sees whether they are released.
static inline void *begin_pattern(const pv_frame *frame)
{
    (void)frame;
    return malloc(1);
}

static inline void *create_pattern_worker(const void *shared)
{
    (void)shared;
    return malloc(1);
}

static const pv_method_table PATTERN = {begin_pattern, free, create_pattern_worker, free, draw_pattern};

// The state of a test group: one triangle, 10 units from the eye of pattern_job.
static inline int create_triangle_scene(void **state)
{
    const double corners[] = {-1, -1, 10, 1, -1, 10, 0, 1, 10};
    const int32_t indices[] = {0, 1, 2};
    pv_mesh mesh = {.vertices.data = corners, .vertex_count = 3, .indices = indices, .index_count = 3, .face_count = 1};
    pv_builder *builder = pv_builder_create(NULL);
    pv_status status = pv_builder_add_mesh(builder, &mesh, NULL);
    *state = pv_builder_commit(builder, NULL, NULL);
    return status != PV_OK || !*state;
}

static inline int destroy_scene(void **state)
{
    pv_scene_destroy(*state);
    return 0;
}

static inline pv_render_job pattern_job(const pv_scene *scene, int32_t width, int32_t height, pv_render_options options)
{
    pv_camera camera = {
        .width = width, .height = height, .right[0] = 1, .down[1] = 1, .forward[2] = 1, .fx = 100, .fy = 100};
    pv_render_job job;
    assert_int_equal(pv_plan_render(&job, scene, &camera, &options, NULL), PV_OK);
    job.method = &PATTERN;
    return job;
}
