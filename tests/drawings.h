// Scenes that are hard to put in order, and oracles for what is drawn of them.

#pragma once

#include "shapes.h"

enum { SCENE_KINDS = 6 };

static inline pv_vec3 lattice_point(uint64_t *seed, int reach)
{
    pv_vec3 point;
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = random_below(seed, 2 * reach + 1) - reach;
    }
    return point;
}

// Three bars, each over the next and under the one before.
static inline void add_cycle(shape *mesh, const frame *in)
{
    const pv_vec3 tips[3] = {{{0, 2, 0}}, {{-2, -1, 0}}, {{2, -1, 0}}};
    for (int i = 0; i < 3; i++) {
        pv_vec3 run = pv_sub(tips[(i + 1) % 3], tips[i]);
        pv_vec3 start = pv_add(pv_sub(tips[i], pv_scale(run, 0.25)), pv_vec3_make(0, 0, 0.5));
        pv_vec3 end = pv_add(pv_add(tips[i], pv_scale(run, 1.25)), pv_vec3_make(0, 0, -0.5));
        pv_vec3 aside = pv_vec3_make(-run.y / 8, run.x / 8, 0);
        add_ring(mesh,
                 (pv_vec3[]){place(in, start), place(in, end), place(in, pv_add(end, aside)),
                             place(in, pv_add(start, aside))},
                 4, false);
    }
}

// A star that crosses itself, or a ring with a hole.
static inline void add_odd_polygon(shape *mesh, const frame *in, bool star)
{
    pv_vec3 points[7];
    for (int ring = 0; ring < (star ? 1 : 2); ring++) {
        for (int i = 0; i < 7; i++) {
            points[i] = place(in, pv_scale(on_circle(i * (star ? 3 : 1) % 7 / 7.0), ring ? 1 : 2));
        }
        add_ring(mesh, points, 7, ring);
    }
}

// Within about 4 of the origin. Kinds 1 and 2 lie on a lattice, so that faces share planes and edges line up.
static inline shape hard_scene(uint64_t *seed, int kind)
{
    shape mesh = {0};
    for (int i = 0; i < (kind == 3 ? 2 : 10); i++) {
        frame in = random_frame(seed, 1);
        pv_vec3 corner = lattice_point(seed, 2);
        pv_vec3 sides[2] = {0};
        sides[0].at[i % 2] = 1 + random_below(seed, 3);
        sides[1].at[2] = 1 + random_below(seed, 3);
        pv_vec3 points[3];
        for (int k = 0; k < 3; k++) {
            points[k] = random_point(seed, kind == 5 && i > 0 ? 0.2 : 3);
            points[k] = kind == 5 && i > 0 ? pv_add(points[k], in.origin) : points[k];
        }
        if (kind == 1) {
            add_parallelogram(&mesh, corner, sides[0], sides[1]);
        } else if (kind == 2) {
            add_box(&mesh, corner, pv_vec3_make(1 + i % 2, 1, 1 + i % 3));
        } else if (kind == 3) {
            add_cycle(&mesh, &in);
        } else if (kind == 4) {
            add_odd_polygon(&mesh, &in, i % 2);
        } else {
            add_triangle(&mesh, points[0], points[1], points[2]);
        }
    }
    return mesh;
}

// Two faces in three are of tinted glass, which bends no light.
static inline pv_scene *scene_with_glass(const shape *mesh)
{
    pv_builder *builder = pv_builder_create(NULL);
    const pv_material glasses[] = {{.diffuse = {0.4F, 0, 0}, .transmit = {0.6F, 0.3F, 0.3F}},
                                   {.diffuse = {0, 0.1F, 0.4F}, .transmit = {0.2F, 0.4F, 0.5F}}};
    int32_t ids[3] = {0};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(pv_builder_add_material(builder, &glasses[i], &ids[i], NULL), PV_OK);
    }
    pv_mesh faces = mesh_of(mesh);
    int32_t *materials = zeroed(faces.face_count, sizeof *materials);
    for (size_t i = 0; i < faces.face_count; i++) {
        materials[i] = ids[i % 3];
    }
    faces.face_materials = materials;
    assert_int_equal(pv_builder_add_mesh(builder, &faces, NULL), PV_OK);
    free(materials);
    return commit(builder, PV_FILL_EVENODD);
}

// By turns: from afar, in parallel, from among the faces, and from a lattice point, which lies in many of their planes.
static inline pv_camera hard_camera(uint64_t *seed, const pv_scene *scene, int turn)
{
    pv_vec3 eye = pv_scale(pv_normalize(random_point(seed, 1)), turn % 4 == 2 ? 1.5 : 9);
    if (turn % 4 == 3) {
        eye = pv_vec3_make(random_below(seed, 3), random_below(seed, 3) - 1, 7);
    }
    pv_view view = {.has_eye = true,
                    .has_target = true,
                    .eye = {eye.x, eye.y, eye.z},
                    .target = {0.013, 0.027, 0.041},
                    .projection = turn % 4 == 1 ? PV_ORTHOGRAPHIC : PV_PERSPECTIVE,
                    .width = 96,
                    .height = 64};
    view.fov = turn % 4 == 1 ? 0 : 55;
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    return camera;
}

static inline int32_t *traced_faces(const pv_scene *scene, const pv_camera *camera, bool cull_back)
{
    int32_t *faces = zeroed((size_t)camera->width * (size_t)camera->height, sizeof *faces);
    pv_query_options options = {.cull_back = cull_back};
    assert_int_equal(pv_intersect_camera(scene, camera, &options, &(pv_hits){.face = faces}, NULL), PV_OK);
    return faces;
}

static inline pv_drawing drawing_of(const pv_scene *scene, const pv_camera *camera, pv_draw_options options)
{
    pv_drawing drawing;
    pv_error error = {0};
    if (pv_draw(scene, camera, &options, &drawing, &error) != PV_OK) {
        fail_msg("%s", error.message);
    }
    return drawing;
}

static inline int winding_about(const pv_drawing *drawing, size_t polygon, double x, double y)
{
    int winding = 0;
    for (int64_t ring = drawing->polygon_starts[polygon]; ring < drawing->polygon_starts[polygon + 1]; ring++) {
        const double *from = drawing->ring_points + 2 * (drawing->ring_starts[ring + 1] - 1);
        for (int64_t i = drawing->ring_starts[ring]; i < drawing->ring_starts[ring + 1]; i++) {
            const double *to = drawing->ring_points + 2 * i;
            if ((from[1] <= y) != (to[1] <= y) && from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]) > x) {
                winding += to[1] > from[1] ? 1 : -1;
            }
            from = to;
        }
    }
    return winding;
}

// The point of the scene that is `depth` along the camera's axis, under a point of the page.
static inline pv_vec3 under_page(const pv_camera *camera, double x, double y, double depth)
{
    double v = (y - 0.5 - camera->cy) / camera->fy;
    double u = (x - 0.5 - camera->cx - camera->skew * v) / camera->fx;
    pv_vec3 aside = pv_add(pv_scale(pv_vec3_from(camera->right), u), pv_scale(pv_vec3_from(camera->down), v));
    return pv_add(pv_add(pv_vec3_from(camera->eye), pv_scale(pv_vec3_from(camera->forward), depth)),
                  pv_scale(aside, camera->projection == PV_PERSPECTIVE ? depth : 1));
}

// Whether a ray meets anything before it has come within `room` of that depth.
static inline bool is_occluded(const pv_scene *scene, const pv_camera *camera, double x, double y, double depth,
                               double room)
{
    pv_vec3 from = under_page(camera, x, y, 0);
    pv_vec3 way = pv_sub(under_page(camera, x, y, depth - room), from);
    pv_ray ray = {{from.x, from.y, from.z}, {way.x, way.y, way.z}, 0, 1, false, 0};
    bool occluded = false;
    assert_int_equal(pv_occluded_one(scene, &ray, NULL, &occluded, NULL), PV_OK);
    return occluded;
}

typedef struct {
    size_t samples, wrong;
} line_tally;

// A sample is wrong when rays through it and a hundredth of a pixel to either side all contradict its layer. A hidden
// one need only be behind something at all, and a visible one must not be `room` behind.
static inline line_tally check_lines(const pv_scene *scene, const pv_camera *camera, const pv_drawing *drawing,
                                     double room, size_t stride)
{
    line_tally tally = {0};
    for (size_t stroke = 0; stroke < drawing->stroke_count; stroke += stride) {
        bool hidden = drawing->stroke_layers[stroke] == PV_LAYER_HIDDEN ||
                      drawing->stroke_layers[stroke] == PV_LAYER_HIDDEN_LINES;
        for (int64_t i = drawing->stroke_starts[stroke]; i + 1 < drawing->stroke_starts[stroke + 1]; i++) {
            const double *at = drawing->stroke_points + 2 * i;
            const double *depths = drawing->segment_depths + 2 * i;
            double run[2] = {at[2] - at[0], at[3] - at[1]};
            double length = sqrt(run[0] * run[0] + run[1] * run[1]);
            for (int sample = 0; length > 0.25 && sample < 3; sample++) {
                double along = 0.13 + 0.36 * sample;
                double depth = camera->projection == PV_PERSPECTIVE ? 1 / ((1 - along) / depths[0] + along / depths[1])
                                                                    : depths[0] + along * (depths[1] - depths[0]);
                bool agrees = false;
                for (int side = -1; side <= 1; side++) {
                    double x = at[0] + along * run[0] + side * 0.01 * run[1] / length;
                    double y = at[1] + along * run[1] - side * 0.01 * run[0] / length;
                    agrees |= is_occluded(scene, camera, x, y, depth, hidden ? room / 1024 : room) == hidden;
                }
                tally.samples++;
                tally.wrong += !agrees;
            }
        }
    }
    return tally;
}
