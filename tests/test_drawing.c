// pv_draw: polygons and lines against rays, and small models whose drawings can be worked out by hand.

#include "drawings.h"

// ---- Against rays

// Exactly one opaque polygon covers a pixel, unless they are in BSP order. The last one there is the face that a ray
// meets.
static void check_polygons(const pv_scene *scene, const pv_camera *camera, pv_draw_options options)
{
    pv_drawing drawing = drawing_of(scene, camera, options);
    int32_t *faces = traced_faces(scene, camera, options.cull_back);
    for (int pixel = 0; pixel < camera->width * camera->height; pixel += 3) {
        int row = pixel / camera->width;
        int32_t top = -1;
        int opaque = 0;
        for (size_t i = 0; i < drawing.polygon_count; i++) {
            int winding = winding_about(&drawing, i, pixel % camera->width + 0.5, row + 0.5);
            assert_in_range(winding, 0, 1);
            top = winding ? drawing.polygon_faces[i] : top;
            opaque += winding && drawing.polygon_colors[4 * i + 3] == 255;
        }
        assert_int_equal(top, faces[pixel]);
        assert_true(opaque <= 1 || options.order == PV_ORDER_BSP);
    }
    free(faces);
    pv_drawing_free(&drawing);
}

static void polygons_show_the_traced_faces(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 6 * SCENE_KINDS; round++) {
        int variant = round / SCENE_KINDS;
        shape mesh = hard_scene(&seed, round % SCENE_KINDS);
        // Where glass shares a plane with an opaque face, the tie is between polygons of both kinds.
        pv_scene *scene = variant == 5 ? scene_with_glass(&mesh) : scene_of(&mesh);
        for (int turn = 0; turn < 4; turn++) {
            pv_camera camera = hard_camera(&seed, scene, turn);
            camera.skew = variant == 2 ? camera.fx / 5 : 0;
            check_polygons(scene, &camera,
                           (pv_draw_options){.style = PV_STYLE_SHADED,
                                             .cull_back = variant == 3,
                                             .order = variant == 4 ? PV_ORDER_BSP : PV_ORDER_VISIBLE});
        }
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static void lines_and_points_agree_with_occlusion_rays(void **state)
{
    (void)state;
    enum { ROWS = 40 };
    uint64_t seed = 2;
    for (int round = 0; round < 4 * SCENE_KINDS; round++) {
        shape mesh = hard_scene(&seed, round % SCENE_KINDS);
        pv_scene *scene = scene_of(&mesh);
        pv_camera camera = hard_camera(&seed, scene, round / SCENE_KINDS);
        pv_vec3 rows[ROWS];
        for (int i = 0; i < ROWS; i++) {
            rows[i] = i % 10 == 9 ? pv_vec3_make(NAN, 0, 0) : random_point(&seed, 2);
        }
        pv_drawing drawing = drawing_of(scene, &camera,
                                        (pv_draw_options){.hidden = PV_HIDDEN_DASHED,
                                                          .lines.data = rows,
                                                          .line_rows = ROWS,
                                                          .points.data = rows,
                                                          .point_rows = ROWS});
        line_tally tally = check_lines(scene, &camera, &drawing, 1e-4, 1);
        assert_true(tally.samples > 30);
        assert_int_equal(tally.wrong, 0);
        for (size_t i = 0; i < drawing.dot_count; i++) {
            const double *dot = drawing.dot_points + 2 * i;
            pv_vec3 point = rows[drawing.dot_rows[i]];
            double depth = pv_dot(pv_sub(point, pv_vec3_from(camera.eye)), pv_vec3_from(camera.forward));
            assert_near(pv_length(pv_sub(under_page(&camera, dot[0], dot[1], depth), point)), 0, 1e-9);
            assert_false(is_occluded(scene, &camera, dot[0], dot[1], depth, 1e-4));
        }
        pv_drawing_free(&drawing);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static double distance_to_strokes(const pv_drawing *drawing, double x, double y)
{
    double least = INFINITY;
    for (size_t i = 0; i < drawing->stroke_point_count; i++) {
        if (drawing->segment_faces[i] >= 0) {
            const double *at = drawing->stroke_points + 2 * i;
            pv_vec3 run = pv_vec3_make(at[2] - at[0], at[3] - at[1], 0);
            pv_vec3 offset = pv_vec3_make(x - at[0], y - at[1], 0);
            double along = fmin(fmax(pv_dot(offset, run) / pv_dot(run, run), 0), 1);
            least = fmin(least, pv_length(pv_sub(offset, pv_scale(run, along))));
        }
    }
    return least;
}

// With every edge drawn, a line runs between any two pixels that show different faces.
static void no_line_is_missing(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 4 * SCENE_KINDS; round++) {
        shape mesh = hard_scene(&seed, round % SCENE_KINDS);
        pv_scene *scene = scene_of(&mesh);
        pv_camera camera = hard_camera(&seed, scene, round / SCENE_KINDS);
        pv_drawing drawing = drawing_of(
            scene, &camera, (pv_draw_options){.style = round % 4 ? PV_STYLE_BOTH : PV_STYLE_LINES, .crease = -1});
        int32_t *faces = traced_faces(scene, &camera, false);
        for (int y = 0; y < camera.height; y++) {
            for (int x = 1; x < camera.width; x++) {
                if (faces[y * camera.width + x - 1] != faces[y * camera.width + x]) {
                    assert_near(distance_to_strokes(&drawing, x, y + 0.5), 0, 0.501);
                }
            }
        }
        free(faces);
        pv_drawing_free(&drawing);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

enum { SLIVERS = 1200 };

static pv_vec3 on_rim(int sliver, double radius, double z)
{
    return pv_add(pv_scale(on_circle((double)(sliver % SLIVERS) / SLIVERS), radius), pv_vec3_make(0, 0, z));
}

// A closed cone, a tube, a stack of plates, or fins.
static void add_crowd(shape *mesh, const frame *in, int kind)
{
    for (int i = 0; i < SLIVERS; i++) {
        pv_vec3 from = place(in, on_rim(i, 2, -1));
        pv_vec3 to = place(in, on_rim(i + 1, kind == 3 ? 1 : 2, -1));
        if (kind == 0) {
            add_triangle(mesh, from, to, place(in, pv_vec3_make(0, 0, 2)));
            add_triangle(mesh, to, from, place(in, pv_vec3_make(0, 0, -1)));
        } else if (kind == 2) {
            add_parallelogram(mesh, place(in, pv_vec3_make(-1, -1, 2.0 * i / SLIVERS)), pv_scale(in->axes[0], 2),
                              pv_scale(in->axes[1], 2));
        } else {
            pv_vec3 tops[2] = {place(in, on_rim(i + 1, kind == 3 ? 1 : 2, 2)), place(in, on_rim(i, 2, 2))};
            add_ring(mesh, (pv_vec3[]){from, to, tops[0], tops[1]}, 4, false);
        }
    }
}

static void crowds_hide_what_their_faces_do(void **state)
{
    (void)state;
    uint64_t seed = 8;
    for (int round = 0; round < 8; round++) {
        shape mesh = {0};
        frame frames[2] = {random_frame(&seed, 1), random_frame(&seed, 1)};
        add_crowd(&mesh, &frames[0], round % 4);
        if (round % 4 < 2) { // the others would cross it a million times
            add_crowd(&mesh, &frames[1], round / 4);
        }
        add_triangle(&mesh, random_point(&seed, 3), random_point(&seed, 3), random_point(&seed, 3));
        pv_scene *scene = round == 5 ? scene_with_glass(&mesh) : scene_of(&mesh);
        pv_camera camera = hard_camera(&seed, scene, round + round / 4);
        check_polygons(scene, &camera, (pv_draw_options){.style = PV_STYLE_SHADED});
        pv_drawing drawing = drawing_of(
            scene, &camera, (pv_draw_options){.style = PV_STYLE_LINES, .hidden = PV_HIDDEN_DASHED, .crease = -1});
        line_tally tally = check_lines(scene, &camera, &drawing, 1e-4, 1);
        assert_true(tally.samples > 1000);
        assert_int_equal(tally.wrong, 0);
        pv_drawing_free(&drawing);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

// Some boxes share a corner with one that is wound inside out, so the two are one solid whose far side shows.
static void add_solids_that_show_their_backs(shape *mesh, uint64_t *seed)
{
    for (int i = 0; i < 60; i++) {
        pv_vec3 corner = random_point(seed, 2);
        add_box(mesh, corner, pv_vec3_make(0.7, 0.6, 0.5));
        if (i % 20 == 0) {
            add_box(mesh, corner, pv_vec3_make(-0.6, -0.5, -0.4));
        }
    }
}

static void the_far_side_of_a_solid_is_drawn_where_it_shows(void **state)
{
    (void)state;
    uint64_t seed = 9;
    for (int round = 0; round < 12; round++) {
        shape mesh = {0};
        add_solids_that_show_their_backs(&mesh, &seed);
        if (round >= 8) {
            add_box(&mesh, pv_vec3_make(-4, -4, -4), pv_vec3_make(8, 8, 8)); // around some of the cameras
        }
        pv_scene *scene = round / 4 == 1 ? scene_with_glass(&mesh) : scene_of(&mesh);
        pv_camera camera = hard_camera(&seed, scene, round);
        check_polygons(scene, &camera, (pv_draw_options){.style = PV_STYLE_SHADED});
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

// The faces that show come first, and a few jobs' worth of others part them from all that they hide.
static void a_far_side_is_drawn_though_it_hides_nothing_listed_near_it(void **state)
{
    (void)state;
    const pv_vec3 steps[5] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}, {{1, 0, 0}}, {{0, 1, 0}}};
    shape mesh = {0};
    for (int axis = 0; axis < 3; axis++) {
        add_parallelogram(&mesh, steps[axis], steps[axis + 2], steps[axis + 1]);
    }
    for (int i = 0; i < 100; i++) {
        add_box(&mesh, pv_vec3_make(100 + 2 * i, 0, 0), pv_vec3_make(1, 1, 1));
    }
    for (int axis = 0; axis < 3; axis++) {
        add_parallelogram(&mesh, pv_vec3_make(0, 0, 0), steps[axis + 1], steps[axis + 2]);
    }
    add_box(&mesh, pv_vec3_make(-2, -2, -2), pv_vec3_make(2, 2, 2));
    pv_scene *scene = scene_of(&mesh);
    pv_view view = {.has_eye = true, .has_target = true, .eye = {5, 6.1, 7.3}, .width = 96, .height = 64};
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    check_polygons(scene, &camera, (pv_draw_options){.style = PV_STYLE_SHADED});
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// ---- By hand

typedef struct {
    double lengths[PV_LAYERS], visible; // in the scene's units
    size_t strokes;
} ink;

// In parallel, ten pixels to a unit, from the front or along the diagonal of a cube. It frees the mesh.
static ink ink_of(shape *mesh, bool from_corner, pv_draw_options options)
{
    pv_scene *scene = scene_of(mesh);
    pv_view view = {.has_eye = true,
                    .has_target = true,
                    .eye = {20 * from_corner, 20 * from_corner, 20},
                    .projection = PV_ORTHOGRAPHIC,
                    .ortho_height = 20,
                    .width = 200,
                    .height = 200};
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    pv_drawing drawing = drawing_of(scene, &camera, options);
    ink used = {.strokes = drawing.stroke_count};
    for (size_t stroke = 0; stroke < drawing.stroke_count; stroke++) {
        for (int64_t i = drawing.stroke_starts[stroke] + 1; i < drawing.stroke_starts[stroke + 1]; i++) {
            const double *at = drawing.stroke_points + 2 * i;
            double length = hypot(at[0] - at[-2], at[1] - at[-1]) / 10;
            used.lengths[drawing.stroke_layers[stroke]] += length;
            used.visible += drawing.stroke_layers[stroke] < PV_LAYER_HIDDEN ? length : 0;
        }
    }
    pv_drawing_free(&drawing);
    pv_scene_destroy(scene);
    shape_free(mesh);
    *mesh = (shape){0};
    return used;
}

static void a_cube_has_its_lines_once_each(void **state)
{
    (void)state;
    double edge = sqrt(2.0 / 3);
    shape mesh = {0};
    for (int crease = -1; crease <= 0; crease++) {
        pv_draw_options options = {.hidden = PV_HIDDEN_DASHED, .crease = crease};
        add_box(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(1, 1, 1));
        ink used = ink_of(&mesh, true, options);
        assert_near(used.lengths[PV_LAYER_SILHOUETTE], 6 * edge, 1e-6);
        assert_near(used.lengths[PV_LAYER_CREASE], 3 * edge, 1e-6);
        assert_near(used.lengths[PV_LAYER_HIDDEN], 3 * edge, 1e-6);
        assert_int_equal(used.strokes, 1 + 2 + 2);

        // From the front, the back's edges lie under the front's.
        add_box(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(1, 1, 1));
        used = ink_of(&mesh, false, options);
        assert_near(used.visible, 4, 1e-6);
        assert_near(used.lengths[PV_LAYER_HIDDEN], 0, 0);
        assert_int_equal(used.strokes, 1);
    }
}

static void every_edge_is_no_diagonal(void **state)
{
    (void)state;
    shape mesh = {0};
    add_ring(&mesh, (pv_vec3[]){{{0, 0, 0}}, {{4, 0, 0}}, {{4, 2, 0}}, {{2, 2, 0}}, {{2, 4, 0}}, {{0, 4, 0}}}, 6,
             false);
    add_ring(&mesh, (pv_vec3[]){{{0.5, 0.5, 0}}, {{1.5, 0.5, 0}}, {{1.5, 1.5, 0}}, {{0.5, 1.5, 0}}}, 4, true);
    add_ring(&mesh, (pv_vec3[]){{{-2, 0, 0}}, {{0, 0, 0}}, {{0, 4, 0}}, {{-2, 4, 9}}}, 4, false); // far from planar
    ink used = ink_of(&mesh, false, (pv_draw_options){.crease = -1});
    assert_near(used.lengths[PV_LAYER_BOUNDARY], 20 + 4, 1e-6);
    assert_near(used.lengths[PV_LAYER_CREASE], 4, 1e-6);
    assert_near(used.visible, 28, 1e-6);
}

static void piercing_faces_meet_in_a_line(void **state)
{
    (void)state;
    shape mesh = {0};
    add_parallelogram(&mesh, pv_vec3_make(-3, -3, 0), pv_vec3_make(6, 0, 0), pv_vec3_make(0, 6, 0));
    add_parallelogram(&mesh, pv_vec3_make(-1, -1, -1), pv_vec3_make(2, 0, 2), pv_vec3_make(0, 2.5, 0));
    ink used = ink_of(&mesh, false, (pv_draw_options){.hidden = PV_HIDDEN_DASHED});
    assert_near(used.lengths[PV_LAYER_INTERSECTION], 2.5, 1e-6);
    assert_near(used.lengths[PV_LAYER_BOUNDARY], 24 + 4.5, 1e-6);
    assert_near(used.lengths[PV_LAYER_HIDDEN], 4.5, 1e-6);
}

// Two short boundaries lie along a long one on the page: one earlier than it, and one later.
static void short_and_long_lines_are_drawn_once(void **state)
{
    (void)state;
    shape mesh = {0};
    add_parallelogram(&mesh, pv_vec3_make(1, -0.1, 1), pv_vec3_make(0.1, 0, 0), pv_vec3_make(0, 0.1, 0));
    add_parallelogram(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(4, 0, 0), pv_vec3_make(0, 4, 0));
    add_parallelogram(&mesh, pv_vec3_make(2, -0.1, 1), pv_vec3_make(0.1, 0, 0), pv_vec3_make(0, 0.1, 0));
    assert_near(ink_of(&mesh, false, (pv_draw_options){0}).visible, 16 + 2 * 0.3, 1e-6);
}

static void crowds_meet_in_a_line(void **state)
{
    (void)state;
    shape mesh = {0};
    add_crowd(&mesh, &(frame){.axes = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}}, 0);
    add_crowd(&mesh, &(frame){.axes = {{{0.5, 0, 0}}, {{0, 0.5, 0}}, {{0, 0, 1}}}, .origin.z = 0.5}, 0);
    // The cones' radii are 2 (2 - z) / 3 and (2.5 - z) / 3, which are both 1 / 3 where z is 1.5.
    ink used = ink_of(&mesh, false, (pv_draw_options){.style = PV_STYLE_LINES});
    assert_near(used.lengths[PV_LAYER_INTERSECTION], 2 * M_PI / 3, 1e-3);
}

static void joints_in_a_flat_wall_are_not_lines(void **state)
{
    (void)state;
    shape mesh = {0};
    for (int crease = -1; crease <= 0; crease++) {
        add_box(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(4, 1, 1));
        add_box(&mesh, pv_vec3_make(0, 1, 0), pv_vec3_make(1, 2, 1));
        assert_near(ink_of(&mesh, false, (pv_draw_options){.crease = crease}).visible, crease ? 15 : 14, 1e-3);
    }
    // A sign on the wall keeps its outline.
    add_box(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(4, 4, 1));
    add_parallelogram(&mesh, pv_vec3_make(1, 0.5, 1), pv_vec3_make(2, 0, 0), pv_vec3_make(0, 1, 0));
    assert_near(ink_of(&mesh, false, (pv_draw_options){0}).visible, 16 + 6, 1e-3);
    // Two patches at a slight angle, with a crack between them.
    add_parallelogram(&mesh, pv_vec3_make(0, 0, 0), pv_vec3_make(2, 0, 0), pv_vec3_make(0, 2, 0));
    add_parallelogram(&mesh, pv_vec3_make(2.002, 0, 0), pv_vec3_make(2, 0, 0.5), pv_vec3_make(0, 2, 0));
    assert_near(ink_of(&mesh, false, (pv_draw_options){0}).visible, 12, 1e-3);
}

static void a_line_on_a_face_is_seen_and_one_behind_it_is_not(void **state)
{
    (void)state;
    const float rows[][3] = {{-4, 0, -1}, {4, 0, -1}, {NAN, NAN, NAN}, {-1, 1, 0.1F}, {1, 1, 0.1F}};
    shape mesh = {0};
    add_parallelogram(&mesh, pv_vec3_make(-3, 0, 0.1), pv_vec3_make(6, 0, 0), pv_vec3_make(0, 2, 0));
    add_parallelogram(&mesh, pv_vec3_make(-3, -2, 0.1), pv_vec3_make(6, 0, 0), pv_vec3_make(0, 2, 0));
    ink used = ink_of(
        &mesh, false,
        (pv_draw_options){
            .style = PV_STYLE_SHADED, .hidden = PV_HIDDEN_DASHED, .lines = {rows, PV_FLOAT32, 0}, .line_rows = 5});
    assert_near(used.lengths[PV_LAYER_LINES], 2 + 2, 1e-6);
    assert_near(used.lengths[PV_LAYER_HIDDEN_LINES], 6, 1e-6); // all along the edge that the two share
    assert_near(used.visible, 0, 0);
}

// ---- Many faces

static shape pebbles(uint64_t *seed)
{
    shape mesh = {0};
    add_parallelogram(&mesh, pv_vec3_make(-4, -4, -3), pv_vec3_make(8, 0, 0), pv_vec3_make(0, 8, 0));
    for (int i = 0; i < 300; i++) {
        add_box(&mesh, random_point(seed, 2.5), pv_vec3_make(0.2, 0.3, 0.25));
    }
    return mesh;
}

static void drawings_are_the_same_everywhere(void **state)
{
    (void)state;
    uint64_t seed = 4;
    shape mesh = pebbles(&seed);
    uint64_t first = 0;
    FOR_EACH_ISA (isa) {
        pv_scene *scene = scene_with_glass(&mesh);
        for (int threads = 1; threads <= 3; threads += 2) {
            pv_drawing drawing =
                drawing_of(scene, NULL, (pv_draw_options){.hidden = PV_HIDDEN_DASHED, .threads = threads});
            uint64_t hash = hash_bytes(1, drawing.ring_points, 16 * drawing.ring_point_count);
            hash = hash_bytes(hash, drawing.polygon_colors, 4 * drawing.polygon_count);
            hash = hash_bytes(hash, drawing.stroke_points, 16 * drawing.stroke_point_count);
            first = first ? first : hash;
            assert_int_equal(hash, first);
            pv_drawing_free(&drawing);
        }
        pv_scene_destroy(scene);
    }
    shape_free(&mesh);
}

static void a_face_is_one_polygon_and_the_pen_travels_little(void **state)
{
    (void)state;
    uint64_t seed = 5;
    shape mesh = pebbles(&seed);
    pv_scene *scene = scene_of(&mesh);
    pv_camera camera = hard_camera(&seed, scene, 3);
    check_polygons(scene, &camera, (pv_draw_options){0});
    pv_drawing drawing = drawing_of(scene, NULL, (pv_draw_options){0});
    for (size_t i = 1; i < drawing.polygon_count; i++) {
        assert_true(drawing.polygon_faces[i - 1] < drawing.polygon_faces[i]);
    }
    double travel = 0;
    for (size_t i = 1; i < drawing.stroke_count; i++) {
        const double *start = drawing.stroke_points + 2 * drawing.stroke_starts[i];
        travel += hypot(start[0] - start[-2], start[1] - start[-1]);
    }
    assert_true(travel / (double)drawing.stroke_count < drawing.height / 30.0); // at random, about a quarter
    pv_drawing_free(&drawing);
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

static bool give_up(void *context, double done)
{
    (void)context;
    return done < 0.2;
}

static void failures_leave_nothing(void **state)
{
    (void)state;
    uint64_t seed = 6;
    shape mesh = pebbles(&seed);
    pv_scene *scene = scene_of(&mesh);
    const struct {
        pv_draw_options options;
        pv_status status;
    } cases[] = {
        {{.max_fragments = 100}, PV_ERROR_LIMIT},
        {{.max_fragments = 100, .style = PV_STYLE_LINES}, PV_ERROR_LIMIT},
        {{.max_fragments = 100, .order = PV_ORDER_BSP}, PV_ERROR_LIMIT},
        {{.progress.report = give_up}, PV_ERROR_CANCELLED},
        {{.crease = NAN}, PV_ERROR_ARGUMENT},
        {{.line_rows = 2}, PV_ERROR_ARGUMENT},
        {{.threads = -1}, PV_ERROR_ARGUMENT},
    };
    for (size_t i = 0; i < PV_LENGTH(cases); i++) {
        pv_drawing drawing;
        assert_int_equal(pv_draw(scene, NULL, &cases[i].options, &drawing, NULL), cases[i].status);
        assert_null(drawing.ring_points);
    }
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// Large triangles, of which about one pair in four cross.
static pv_scene *thicket(int count)
{
    uint64_t seed = 7;
    shape mesh = {0};
    for (int i = 0; i < count; i++) {
        pv_vec3 points[3];
        for (int k = 0; k < 3; k++) {
            points[k] = random_point(&seed, 1);
        }
        add_triangle(&mesh, points[0], points[1], points[2]);
    }
    pv_scene *scene = scene_of(&mesh);
    shape_free(&mesh);
    return scene;
}

static bool note_progress(void *context, double done)
{
    *(double *)context = done;
    return true;
}

static void too_many_crossings_are_refused_before_a_line_is_drawn(void **state)
{
    (void)state;
    pv_scene *scene = thicket(5000);
    double done = 0;
    pv_draw_options options = {.style = PV_STYLE_LINES,
                               .hidden = PV_HIDDEN_DASHED,
                               .threads = 1,
                               .progress = {.report = note_progress, .context = &done}};
    pv_drawing drawing;
    assert_int_equal(pv_draw(scene, NULL, &options, &drawing, NULL), PV_ERROR_LIMIT);
    assert_true(done < 0.2);
    pv_scene_destroy(scene);
}

// Progress stands still only between the starts of jobs, and in the steps that have none.
static bool give_up_when_still(void *context, double done)
{
    double *last = context;
    bool still = done == *last && done > 0.9;
    *last = done;
    return !still;
}

static void the_last_steps_can_be_cancelled(void **state)
{
    (void)state;
    enum { POINTS = 1 << 20 };
    pv_scene *scene = thicket(300);
    double *points = zeroed(POINTS, 3 * sizeof *points);
    double last = 0;
    pv_draw_options options = {.style = PV_STYLE_LINES,
                               .points.data = points,
                               .point_rows = POINTS,
                               .threads = 1,
                               .progress = {.report = give_up_when_still, .context = &last}};
    pv_drawing drawing;
    assert_int_equal(pv_draw(scene, NULL, &options, &drawing, NULL), PV_ERROR_CANCELLED);
    free(points);
    pv_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polygons_show_the_traced_faces),
        cmocka_unit_test(lines_and_points_agree_with_occlusion_rays),
        cmocka_unit_test(no_line_is_missing),
        cmocka_unit_test(crowds_hide_what_their_faces_do),
        cmocka_unit_test(the_far_side_of_a_solid_is_drawn_where_it_shows),
        cmocka_unit_test(a_far_side_is_drawn_though_it_hides_nothing_listed_near_it),
        cmocka_unit_test(a_cube_has_its_lines_once_each),
        cmocka_unit_test(every_edge_is_no_diagonal),
        cmocka_unit_test(piercing_faces_meet_in_a_line),
        cmocka_unit_test(short_and_long_lines_are_drawn_once),
        cmocka_unit_test(crowds_meet_in_a_line),
        cmocka_unit_test(joints_in_a_flat_wall_are_not_lines),
        cmocka_unit_test(a_line_on_a_face_is_seen_and_one_behind_it_is_not),
        cmocka_unit_test(drawings_are_the_same_everywhere),
        cmocka_unit_test(a_face_is_one_polygon_and_the_pen_travels_little),
        cmocka_unit_test(failures_leave_nothing),
        cmocka_unit_test(too_many_crossings_are_refused_before_a_line_is_drawn),
        cmocka_unit_test(the_last_steps_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
