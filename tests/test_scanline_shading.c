// The scan line's colours: against the ray tracer's, on white, and along edges.

#include "jumbles.h"

static void colours_are_the_tracers_without_shadows(void **state)
{
    (void)state;
    pv_scene *scenes[] = {plain_jumble(2), pv_scene_load("examples/demo.nff", NULL, NULL)};
    for (int trial = 0; trial < 8; trial++) {
        pv_scene *scene = scenes[trial % 2];
        pv_camera camera = camera_of(scene, (pv_view){.width = 2 * WIDTH, .height = 2 * HEIGHT});
        int grid = 1 + trial / 2;
        pv_render_options options = {.method = PV_METHOD_RAY,
                                     .samples = grid * grid,
                                     .shadows = PV_SHADOWS_OFF,
                                     .max_depth = 1,
                                     .background = trial % 3 ? PV_BACKGROUND_AUTO : PV_BACKGROUND_TRANSPARENT};
        image traced = render(scene, &camera, options);
        options.method = PV_METHOD_SCANLINE;
        image scanned = render(scene, &camera, options);
        // Shading a fragment once differs from shading its samples only where the light changes fast.
        size_t unlike = 0;
        for (size_t i = 0; i < 4 * traced.count; i++) {
            unlike += abs(traced.all.color[i] - scanned.all.color[i]) > (grid == 1 ? 1 : 3);
        }
        assert_in_range(unlike, 0, grid == 1 ? 24 : traced.count / 50);
        image_free(&traced);
        image_free(&scanned);
    }
    pv_scene_destroy(scenes[0]);
    pv_scene_destroy(scenes[1]);
}

static void flat_faces_are_within_one_step_of_the_tracers(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int trial = 0; trial < 12; trial++) {
        pv_scene *scene = flat_jumble(trial);
        pv_view view = looking(random_point(&seed, 2), (pv_vec3){0}, 40, 400 + 30 * trial, 380 + 40 * trial);
        pv_camera camera = camera_of(scene, view);
        pv_render_options options = {.method = PV_METHOD_RAY,
                                     .outputs = EVERYTHING,
                                     .samples = 1,
                                     .shadows = PV_SHADOWS_OFF,
                                     .background = trial % 2 ? PV_BACKGROUND_AUTO : PV_BACKGROUND_TRANSPARENT};
        image traced = render(scene, &camera, options);
        options.method = PV_METHOD_SCANLINE;
        image scanned = render(scene, &camera, options);
        size_t compared = 0;
        for (size_t i = 0; i < 4 * traced.count; i++) {
            if (traced.all.face[i / 4] == scanned.all.face[i / 4]) {
                assert_in_range(abs(traced.all.color[i] - scanned.all.color[i]), 0, 1);
                compared += traced.all.face[i / 4] >= 0;
            }
        }
        assert_true(compared > traced.count);
        image_free(&traced);
        image_free(&scanned);
        pv_scene_destroy(scene);
    }
}

// The view sweeps from the highlight's peak to beyond its foot, in pixels that are just small enough for patches.
static void bright_highlights_are_within_one_step_of_the_tracers(void **state)
{
    (void)state;
    static const float exponents[] = {2, 3, 100};
    static const float strengths[] = {1, 3, 10, 100};
    for (int trial = 0; trial < 12; trial++) {
        pv_builder *builder = pv_builder_create(NULL);
        pv_material material = {.specular = {1, 1, 1}, .shininess = exponents[trial % 3]};
        pv_mesh mesh = {.vertices.data = (double[]){-99, -99, 0, 99, -99, 0, 0, 99, 0},
                        .vertex_count = 3,
                        .indices = (int32_t[]){0, 1, 2},
                        .index_count = 3,
                        .face_count = 1};
        float strength = strengths[trial / 3];
        pv_light light = {PV_LIGHT_DIRECTIONAL, {0, 1, 1}, {strength, strength, strength}};
        assert_int_equal(pv_builder_add_material(builder, &material, &mesh.material, NULL), PV_OK);
        assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
        assert_int_equal(pv_builder_add_light(builder, &light, NULL), PV_OK);
        pv_scene *scene = commit(builder, PV_FILL_EVENODD);
        for (int step = -4; step <= 6; step++) {
            pv_view view = looking(pv_vec3_make(0, 0.25 * step, 1), (pv_vec3){0}, 15, 16, trial % 3 < 2 ? 104 : 256);
            pv_camera camera = camera_of(scene, view);
            pv_render_options options = {.method = PV_METHOD_RAY, .samples = 1, .shadows = PV_SHADOWS_OFF};
            image traced = render(scene, &camera, options);
            options.method = PV_METHOD_SCANLINE;
            image scanned = render(scene, &camera, options);
            for (size_t i = 0; i < 4 * traced.count; i++) {
                assert_in_range(abs(traced.all.color[i] - scanned.all.color[i]), 0, 1);
            }
            image_free(&traced);
            image_free(&scanned);
        }
        pv_scene_destroy(scene);
    }
}

static void a_white_face_shows_against_the_white_background(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    pv_sphere ball = {.radius = 1};
    assert_int_equal(pv_builder_add_material(builder, &(pv_material){.diffuse = {1, 1, 1}}, &ball.material, NULL),
                     PV_OK);
    assert_int_equal(pv_builder_add_sphere(builder, &ball, NULL), PV_OK);
    pv_scene *scene = commit(builder, PV_FILL_EVENODD);
    pv_camera camera = camera_of(scene, (pv_view){.width = 64, .height = 64});
    image picture = render(scene, &camera, (pv_render_options){.samples = 1, .outputs = EVERYTHING});
    int brightest = 0;
    for (size_t i = 0; i < 4 * picture.count; i++) {
        if (i % 4 < 3 && picture.all.face[i / 4] >= 0 && picture.all.color[i] > brightest) {
            brightest = picture.all.color[i];
        }
    }
    assert_in_range(brightest, 230, 243);
    image_free(&picture);
    pv_scene_destroy(scene);
}

static void level_edges_get_as_many_shades_as_upright_ones(void **state)
{
    (void)state;
    for (int upright = 0; upright < 2; upright++) {
        shape mesh = {0};
        pv_vec3 corners[3] = {{{-1, 2, 1}}, {{200, 4, 1}}, {{100, -200, 1}}};
        for (int i = 0; upright && i < 3; i++) {
            corners[i] = pv_vec3_make(corners[i].y, corners[i].x, 1);
        }
        add_ring(&mesh, corners, 3, false);
        pv_scene *scene = scene_of(&mesh);
        pv_camera camera = {PV_ORTHOGRAPHIC, 190, 190, .right[0] = 1, .down[1] = 1, .forward[2] = 1, .fx = 1, .fy = 1};
        image picture =
            render(scene, &camera, (pv_render_options){.samples = 16, .background = PV_BACKGROUND_TRANSPARENT});
        bool seen[256] = {false};
        int shades = 0;
        for (size_t along = 10; along < 180; along++) {
            uint8_t alpha = picture.all.color[4 * (upright ? along * 190 + 3 : (size_t)3 * 190 + along) + 3];
            shades += !seen[alpha];
            seen[alpha] = true;
        }
        assert_int_equal(shades, 17);
        image_free(&picture);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_the_tracers_without_shadows),
        cmocka_unit_test(flat_faces_are_within_one_step_of_the_tracers),
        cmocka_unit_test(bright_highlights_are_within_one_step_of_the_tracers),
        cmocka_unit_test(a_white_face_shows_against_the_white_background),
        cmocka_unit_test(level_edges_get_as_many_shades_as_upright_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
