// How a picture is set up: OpenCV's cameras, the choice of a method, and turntables.

#include "jumbles.h"

static void a_point_lands_where_opencv_projects_it(void **state)
{
    (void)state;
    uint64_t seed = 7;
    const double intrinsics[9] = {170, 0, 41.3, 0, 115, 60.8, 0, 0, 1};
    for (int trial = 0; trial < 100; trial++) {
        frame pose = random_frame(&seed, 1);
        double world_to_camera[12];
        for (size_t row = 0; row < 3; row++) {
            memcpy(world_to_camera + 4 * row, pose.axes[row].at, sizeof(pv_vec3));
            world_to_camera[4 * row + 3] = -pv_dot(pose.axes[row], pose.origin);
        }
        // A triangle a fiftieth of a pixel across, round the point that u = fx x / z + cx puts on a pixel's centre.
        int32_t u = random_below(&seed, WIDTH);
        int32_t v = random_below(&seed, HEIGHT);
        double z = random_between(&seed, 1, 9);
        pv_vec3 corners[3];
        for (int i = 0; i < 3; i++) {
            pv_vec3 aside = pv_scale(on_circle(i / 3.0), 0.01);
            corners[i] = place(&pose, pv_vec3_make((u + aside.x - 41.3) * z / 170, (v + aside.y - 60.8) * z / 115, z));
        }
        shape mesh = {0};
        add_ring(&mesh, corners, 3, false);
        pv_scene *scene = scene_of(&mesh);
        pv_camera camera;
        assert_int_equal(pv_camera_from_opencv(&camera, intrinsics, world_to_camera, WIDTH, HEIGHT, NULL), PV_OK);
        image picture = render(scene, &camera, SCAN);
        for (int32_t i = 0; i < WIDTH * HEIGHT; i++) {
            assert_true((picture.all.face[i] == 0) == (i == v * WIDTH + u));
        }
        assert_near(picture.all.depth[v * WIDTH + u], z, 2e-6);
        image_free(&picture);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static pv_render_stats stats_of(const pv_scene *scene, pv_render_options options)
{
    pv_camera camera = camera_of(scene, (pv_view){.width = 8, .height = 8});
    image picture = render(scene, &camera, options);
    image_free(&picture);
    return picture.stats;
}

static void auto_takes_rays_only_when_they_are_called_for(void **state)
{
    (void)state;
    uint64_t seed = 8;
    pv_builder *builder = jumble(&seed, (pv_vec3){0});
    int32_t unused = 0;
    assert_int_equal(pv_builder_add_material(builder, &(pv_material){.transmit = {1, 1, 1}}, &unused, NULL), PV_OK);
    pv_scene *plain = commit(builder, PV_FILL_EVENODD);
    assert_int_equal(stats_of(plain, (pv_render_options){0}).method, PV_METHOD_SCANLINE);
    assert_int_equal(stats_of(plain, SCAN).omitted, 0);
    assert_int_equal(stats_of(plain, (pv_render_options){.shadows = PV_SHADOWS_ON}).method, PV_METHOD_RAY);
    assert_int_equal(stats_of(plain, (pv_render_options){.accel = PV_ACCEL_NONE}).method, PV_METHOD_RAY);
    pv_scene *demo = pv_scene_load("examples/demo.nff", NULL, NULL);
    assert_int_equal(stats_of(demo, (pv_render_options){.shadows = PV_SHADOWS_OFF}).method, PV_METHOD_RAY);
    assert_int_equal(stats_of(demo, (pv_render_options){.outputs = ALL_MAPS}).method, PV_METHOD_SCANLINE);
    assert_int_equal(stats_of(demo, SCAN).omitted, PV_OMITTED_SHADOWS | PV_OMITTED_MIRRORS | PV_OMITTED_GLASS);
    pv_scene_destroy(plain);
    pv_scene_destroy(demo);
}

static void a_turntable_keeps_the_model_in_every_frame(void **state)
{
    (void)state;
    enum { FRAMES = 8 };
    shape mesh = {0};
    add_box(&mesh, pv_vec3_make(10, 20, 30), pv_vec3_make(1, 2, 9));
    pv_scene *scene = scene_of(&mesh);
    for (int parallel = 0; parallel < 2; parallel++) {
        pv_view view = {.width = 60, .height = 60, .has_angles = true, .projection = (pv_projection)parallel};
        pv_camera cameras[FRAMES];
        assert_int_equal(pv_turntable(cameras, FRAMES, scene, &view, NULL), PV_OK);
        for (int i = 0; i < FRAMES; i++) {
            assert_near(cameras[i].forward[0], -sin(2 * M_PI * i / FRAMES), 1e-12);
            assert_near(cameras[i].forward[2], -cos(2 * M_PI * i / FRAMES), 1e-12);
            image picture = render(scene, &cameras[i], SCAN);
            assert_true(picture.all.face[30 * 60 + 30] >= 0);
            for (size_t k = 0; k < 60; k++) {
                const int32_t *face = picture.all.face;
                assert_true(face[k] < 0 && face[60 * k] < 0 && face[60 * k + 59] < 0 && face[(size_t)59 * 60 + k] < 0);
            }
            image_free(&picture);
        }
    }
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_lands_where_opencv_projects_it),
        cmocka_unit_test(auto_takes_rays_only_when_they_are_called_for),
        cmocka_unit_test(a_turntable_keeps_the_model_in_every_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
