// Cameras, checked by projecting points with the formula that the public header gives.

#include "scene/builder.h"
#include "testing.h"

enum { POINTS = 30 };

static pv_vec3 pixel_of(const pv_camera *camera, pv_vec3 point)
{
    pv_vec3 offset = pv_sub(point, pv_vec3_from(camera->eye));
    double depth = pv_dot(offset, pv_vec3_from(camera->forward));
    double divisor = camera->projection == PV_PERSPECTIVE ? depth : 1;
    double u = pv_dot(offset, pv_vec3_from(camera->right)) / divisor;
    double v = pv_dot(offset, pv_vec3_from(camera->down)) / divisor;
    return pv_vec3_make(camera->fx * u + camera->skew * v + camera->cx, camera->fy * v + camera->cy, depth);
}

static void framing_is_tight_and_centred(void **state)
{
    (void)state;
    static const char *const names[] = {"iso", "front", "back", "left", "right", "top", "bottom"};
    uint64_t seed = 1;
    for (int round = 0; round < 160; round++) {
        double scale = pow(10, random_between(&seed, -9, 9));
        pv_vec3 at[POINTS];
        int32_t indices[POINTS];
        for (int i = 0; i < POINTS; i++) {
            indices[i] = i;
            for (int axis = 0; axis < 3; axis++) {
                at[i].at[axis] = scale * (random_between(&seed, 0, axis == round % 3 ? 4 : 1) + 1e6 * axis);
            }
        }
        pv_builder *builder = pv_builder_create(NULL);
        pv_mesh mesh = {.vertices = {.data = at},
                        .vertex_count = POINTS,
                        .indices = indices,
                        .index_count = POINTS,
                        .face_count = POINTS / 3};
        assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
        pv_scene *scene = pv_builder_commit(builder, NULL, NULL);
        pv_view view = {.projection = random_below(&seed, 2)};
        view.up[random_below(&seed, 3)] = 2;
        assert_true(round % 8 == 7 || pv_view_set_named(&view, names[round % 8], NULL) == PV_OK);
        pv_camera camera;
        assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
        pv_vec3 low = pixel_of(&camera, at[0]);
        pv_vec3 high = low;
        for (int i = 1; i < POINTS; i++) {
            low = pv_vec3_min(low, pixel_of(&camera, at[i]));
            high = pv_vec3_max(high, pixel_of(&camera, at[i]));
        }
        assert_true(low.z > 0);
        assert_near(fmax((high.x - low.x) / 1024, (high.y - low.y) / 768), 0.9, 0.005);
        assert_near((low.x + high.x) / 2, 511.5, 2);
        assert_near((low.y + high.y) / 2, 383.5, 2);
        pv_scene_destroy(scene);
    }
}

// A unit tetrahedron, and one more face of the given width a million units away.
static pv_scene *body_and_far_face(double width)
{
    const double at[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1e6, 1e6, 0}, {1e6, 1e6, width}};
    const int32_t indices[] = {0, 1, 2, 0, 1, 3, 0, 2, 3, 1, 2, 3, 0, 4, 5};
    pv_builder *builder = pv_builder_create(NULL);
    pv_mesh mesh = {
        .vertices = {.data = at}, .vertex_count = 6, .indices = indices, .index_count = 15, .face_count = 5};
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
    return pv_builder_commit(builder, NULL, NULL);
}

// How many pixels long the tetrahedron's first edge is.
static double edge_beside_far_face(double width, pv_projection projection)
{
    pv_scene *scene = body_and_far_face(width);
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &(pv_view){.projection = projection}, NULL), PV_OK);
    pv_scene_destroy(scene);
    return fabs(pixel_of(&camera, pv_vec3_make(1, 0, 0)).x - pixel_of(&camera, (pv_vec3){0}).x);
}

static void stray_corners_do_not_draw_the_aim_away(void **state)
{
    (void)state;
    pv_scene *scene = body_and_far_face(1);
    pv_camera cameras[4];
    assert_int_equal(pv_turntable(cameras, 3, scene, NULL, NULL), PV_OK);
    assert_int_equal(pv_camera_from_view(&cameras[3], scene, &(pv_view){.has_eye = true, .eye = {2, 3, 4}}, NULL),
                     PV_OK);
    for (const pv_camera *camera = cameras; camera < cameras + 4; camera++) {
        pv_vec3 to_middle = pv_sub(pv_vec3_make(0.5, 0.5, 0.5), pv_vec3_from(camera->eye));
        assert_true(pv_length(to_middle) < 10);
        assert_near(pv_dot(pv_normalize(to_middle), pv_vec3_from(camera->forward)), 1, 1e-9);
    }
    pv_scene_destroy(scene);
}

static void framing_leaves_out_only_what_is_too_thin_to_see(void **state)
{
    (void)state;
    for (pv_projection projection = 0; projection < 2; projection++) {
        assert_in_range(edge_beside_far_face(1, projection), 300, 900);
        assert_true(edge_beside_far_face(1e4, projection) < 1);
    }
}

static void a_file_camera_keeps_its_angle_at_any_size(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    builder->up = pv_vec3_make(0, 0, 1);
    builder->camera = (pv_file_camera){.given = true, .eye = {{0, -1, 0}}, {{0, 0, 0}}, {{0, 0, 1}}, 90, 512, 512};
    pv_scene *scene = pv_builder_commit(builder, NULL, NULL);
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &(pv_view){.height = 11}, NULL), PV_OK);
    assert_near(pixel_of(&camera, pv_vec3_make(1, 0, 1)).x, 10, 1e-12);
    assert_near(pixel_of(&camera, pv_vec3_make(1, 0, 1)).y, 0, 1e-12);
    assert_int_equal(pv_camera_from_view(&camera, scene, &(pv_view){.fov = 90}, NULL), PV_OK);
    assert_near(pixel_of(&camera, pv_vec3_make(0, 0, -1)).y, 511.5, 1e-12);
    assert_int_equal(pv_camera_from_view(&camera, scene, &(pv_view){.has_angles = true}, NULL), PV_OK);
    assert_true(camera.forward[1] == 1 && camera.right[0] == 1 && camera.down[2] == -1);

    const pv_view bad[] = {{.has_eye = true}, {.up = {0, 3, 0}}, {.fov = 180}, {.width = -1}, {.width = (1 << 20) + 1}};
    for (size_t i = 0; i < PV_LENGTH(bad); i++) {
        assert_int_not_equal(pv_camera_from_view(&camera, scene, &bad[i], NULL), PV_OK);
    }
    pv_scene_destroy(scene);
}

static void opencv_cameras_project_as_opencv_does(void **state)
{
    (void)state;
    double intrinsics[] = {500, 2, 320, 0, 400, 240, 0, 0, 1};
    double pose[] = {0, -1, 0, 1, 0, 0, -1, 2, 1, 0, 0, 3};
    pv_camera camera;
    assert_int_equal(pv_camera_from_opencv(&camera, intrinsics, pose, 640, 480, NULL), PV_OK);
    pv_vec3 pixel = pixel_of(&camera, pv_vec3_make(1, -1, 1)); // (2, 1, 4) to the camera
    assert_near(pixel.x, 320 + 250 + 0.5, 1e-12);
    assert_near(pixel.y, 240 + 100, 1e-12);
    pose[1] = 1;
    assert_int_equal(pv_camera_from_opencv(&camera, intrinsics, pose, 640, 480, NULL), PV_ERROR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(framing_is_tight_and_centred),
                                       cmocka_unit_test(framing_leaves_out_only_what_is_too_thin_to_see),
                                       cmocka_unit_test(stray_corners_do_not_draw_the_aim_away),
                                       cmocka_unit_test(a_file_camera_keeps_its_angle_at_any_size),
                                       cmocka_unit_test(opencv_cameras_project_as_opencv_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
