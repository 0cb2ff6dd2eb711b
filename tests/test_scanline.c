// What the scan line sees, against the ray tracer and against itself however the work is cut.

#include "jumbles.h"

static void maps_equal_the_tracers_from_any_camera(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 48; trial++) {
        pv_vec3 center = trial % 5 ? (pv_vec3){0} : pv_vec3_make(5e6, 4e5, 30);
        pv_scene *scene = commit(jumble(&seed, center), trial % 2 ? PV_FILL_NONZERO : PV_FILL_EVENODD);
        static const double distances[] = {0.5, 1.5, 4, 100};
        double distance = distances[trial / 2 % 4];
        pv_vec3 eye = pv_add(center, pv_scale(pv_normalize(random_point(&seed, 1)), distance));
        pv_view view = looking(eye, center, fmin(200 / distance, 150), WIDTH, HEIGHT);
        if (trial % 3 == 0) {
            view.projection = PV_ORTHOGRAPHIC;
            view.fov = 0;
            view.ortho_height = trial % 2 ? 3 : 0.5;
        }
        pv_camera camera = camera_of(scene, view);
        camera.cx += random_between(&seed, -30, 30);
        camera.fx *= random_between(&seed, 0.7, 1.4);
        camera.skew = camera.fx * random_between(&seed, -0.2, 0.2);
        verdict found = judge(scene, &camera, trial % 7 < 2);
        assert_true(found.covered > WIDTH * HEIGHT / 20);
        assert_true(is_sound(&found, 3) && found.near_ties <= 5);
        pv_scene_destroy(scene);
    }
}

static void assert_part_of(const image *part, const image *whole, pv_rectangle region, bool colors)
{
    for (int32_t row = 0; row < region.height; row++) {
        size_t count = (size_t)region.width;
        size_t from = (size_t)row * count;
        size_t to = (size_t)(region.y + row) * (size_t)whole->all.width + (size_t)region.x;
        assert_true(!colors || memcmp(part->all.color + 4 * from, whole->all.color + 4 * to, 4 * count) == 0);
        assert_memory_equal(part->all.depth + from, whole->all.depth + to, 4 * count);
        assert_memory_equal(part->all.normal + 3 * from, whole->all.normal + 3 * to, 12 * count);
        assert_memory_equal(part->all.face + from, whole->all.face + to, 4 * count);
    }
}

static void pixels_do_not_depend_on_region_threads_or_kernels(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 16; trial++) {
        pv_scene *(*make)(uint64_t seed) = trial < 8 ? plain_jumble : flat_jumble;
        pv_render_options options = {.method = trial % 4 == 3 ? PV_METHOD_RAY : PV_METHOD_SCANLINE,
                                     .outputs = EVERYTHING,
                                     .samples = (1 + trial % 3) * (1 + trial % 3),
                                     .threads = 1};
        pv_scene *scene = make(trial);
        pv_view view = looking(random_point(&seed, trial % 2 ? 0.5 : 3), (pv_vec3){0}, trial < 8 ? 60 : 4,
                               trial % 8 == 2 ? 1100 : WIDTH, 50);
        pv_camera camera = camera_of(scene, view);
        image whole = render(scene, &camera, options);
        pv_scene_destroy(scene);
        FOR_EACH_ISA (isa) {
            scene = make(trial);
            options.threads = 1 + random_below(&seed, 3);
            pv_rectangle *region = &options.region;
            *region = (pv_rectangle){random_below(&seed, 70), random_below(&seed, 20), 0, 0};
            region->width = camera.width - region->x - random_below(&seed, 70);
            region->height = camera.height - region->y - random_below(&seed, 20);
            image part = render(scene, &camera, options);
            assert_part_of(&part, &whole, *region, true);
            image_free(&part);
            pv_render_options maps_alone = {.method = options.method, .outputs = ALL_MAPS, .region = *region};
            part = render(scene, &camera, maps_alone);
            assert_part_of(&part, &whole, *region, false);
            image_free(&part);
            pv_scene_destroy(scene);
        }
        unsetenv("POLYVIS_ISA");
        image_free(&whole);
    }
}

static void a_region_of_the_largest_picture_shows_what_rays_do(void **state)
{
    (void)state;
    pv_scene *scene = plain_jumble(4);
    pv_camera camera = camera_of(scene, looking(pv_vec3_make(0.1, 0.2, 0.9), (pv_vec3){0}, 70, 1 << 20, 1 << 20));
    const pv_rectangle regions[] = {{(1 << 20) - 2, 0, 2, 30000}, {(1 << 20) - 30000, (1 << 20) - 2, 30000, 2}};
    for (size_t i = 0; i < PV_LENGTH(regions); i++) {
        pv_render_options options = {.method = PV_METHOD_RAY, .outputs = PV_OUTPUT_FACE, .region = regions[i]};
        image traced = render(scene, &camera, options);
        options.method = PV_METHOD_SCANLINE;
        image scanned = render(scene, &camera, options);
        size_t unlike = 0;
        for (size_t pixel = 0; pixel < traced.count; pixel++) {
            unlike += traced.all.face[pixel] != scanned.all.face[pixel];
        }
        assert_in_range(unlike, 0, 6);
        image_free(&traced);
        image_free(&scanned);
    }
    pv_scene_destroy(scene);
}

// A closed box whose sides are grids of quads and of six-cornered polygons, blown up into a ball if `round`.
static pv_scene *closed_surface(int cells, bool round)
{
    shape mesh = {0};
    for (int side = 0; side < 6; side++) {
        for (int cell = 0; cell < cells * cells; cell += 2) {
            static const int steps[6][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {0, 1}};
            pv_vec3 ring[6];
            for (int i = 0; i < 6; i++) {
                int row = cell / cells + steps[i][1];
                ring[i].at[side % 3] = side < 3 ? -1 : 1;
                ring[i].at[(side + 1) % 3] = 2.0 * (cell % cells + steps[i][0]) / cells - 1;
                ring[i].at[(side + 2) % 3] = 2.0 * row / cells - 1;
                ring[i] = round ? pv_normalize(ring[i]) : ring[i];
            }
            if (cell % 6 == 0) {
                add_ring(&mesh, ring, 6, false);
            } else {
                add_ring(&mesh, (pv_vec3[]){ring[0], ring[1], ring[4], ring[5]}, 4, false);
                add_ring(&mesh, ring + 1, 4, false);
            }
        }
    }
    pv_scene *scene = scene_of(&mesh);
    shape_free(&mesh);
    return scene;
}

static void a_closed_surface_has_no_crack(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int kind = 0; kind < 6; kind++) {
        pv_scene *scene = closed_surface(kind < 2 ? 2 : kind < 4 ? 16 : 64, kind % 2);
        for (int trial = 0; trial < 12; trial++) {
            // The first views put corners and edges exactly on samples.
            pv_view view = trial < 2
                               ? looking((pv_vec3){0}, pv_vec3_make(trial, 0, 1), 90, 128, 128)
                               : looking(random_point(&seed, 0.3), random_point(&seed, 1), 14.0 * trial, 200, 128);
            pv_camera camera = camera_of(scene, view);
            camera.cx = camera.cy = 64;
            image picture = render(scene, &camera,
                                   (pv_render_options){.outputs = PV_OUTPUT_COLOR | PV_OUTPUT_FACE,
                                                       .samples = 16,
                                                       .background = PV_BACKGROUND_TRANSPARENT});
            for (size_t i = 0; i < picture.count; i++) {
                assert_true(picture.all.face[i] >= 0 && picture.all.color[4 * i + 3] == 255);
            }
            image_free(&picture);
        }
        pv_scene_destroy(scene);
    }
}

static void of_faces_in_one_plane_the_lowest_id_is_seen(void **state)
{
    (void)state;
    uint64_t seed = 6;
    shape mesh = {0};
    for (int face = 0; face < 60; face++) {
        pv_vec3 corners[5];
        for (int i = 0; i < 5; i++) {
            corners[i].x = random_below(&seed, 64);
            corners[i].y = random_below(&seed, 64);
            corners[i].z = 0.375 * corners[i].x - 0.75 * corners[i].y;
        }
        add_ring(&mesh, corners, face % 3 ? 3 : 5, false);
    }
    pv_scene *scene = scene_of(&mesh);
    for (int trial = 0; trial < 10; trial++) {
        pv_view view = {.width = WIDTH,
                        .height = HEIGHT,
                        .has_angles = true,
                        .azimuth = 37.0 * trial,
                        .elevation = 20,
                        .projection = trial % 2 ? PV_ORTHOGRAPHIC : PV_PERSPECTIVE};
        pv_camera camera = camera_of(scene, view);
        verdict found = judge(scene, &camera, false);
        assert_true(found.covered > 0 && is_sound(&found, 2) && found.near_ties <= 2);
    }
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

static void samples_on_edges_go_to_the_tracers_face(void **state)
{
    (void)state;
    uint64_t seed = 9;
    for (int trial = 0; trial < 48; trial++) {
        // Every way of looking along an axis, with every corner on a pixel's centre.
        int along = trial % 3;
        int across = (along + 1 + trial / 3 % 2) % 3;
        pv_camera camera = {
            .projection = PV_ORTHOGRAPHIC, .width = 80, .height = 40, .fx = 1, .fy = 1, .cx = 40, .cy = 16};
        camera.forward[along] = trial / 6 % 2 ? 1 : -1;
        camera.right[across] = trial / 12 % 2 ? 1 : -1;
        camera.eye[along] = -64 * camera.forward[along];
        pv_vec3 down = pv_cross(pv_vec3_from(camera.forward), pv_vec3_from(camera.right));
        memcpy(camera.down, down.at, sizeof camera.down);
        shape mesh = {0};
        for (int face = 0; face < 40; face++) {
            pv_vec3 at =
                pv_vec3_make(random_below(&seed, 32) - 16, random_below(&seed, 32) - 16, random_below(&seed, 32) - 16);
            pv_vec3 corners[5];
            for (int i = 0; i < 5; i++) {
                for (int axis = 0; axis < 3; axis++) {
                    corners[i].at[axis] = axis == along ? face : at.at[axis] + 4 * random_below(&seed, 3);
                }
            }
            add_ring(&mesh, corners, face % 2 ? 3 : 5, false);
        }
        pv_scene *scene = scene_of(&mesh);
        verdict found = judge(scene, &camera, false);
        assert_true(found.covered > 100 && is_sound(&found, 0) && found.near_ties == 0);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static void a_crowd_of_spheres_loses_none_that_shows(void **state)
{
    (void)state;
    uint64_t seed = 10;
    pv_builder *builder = pv_builder_create(NULL);
    for (int i = 0; i < 9000; i++) {
        pv_vec3 at = random_point(&seed, 1);
        pv_sphere sphere = {.center = {at.x, at.y, at.z}, .radius = random_between(&seed, 0.02, 0.08)};
        assert_int_equal(pv_builder_add_sphere(builder, &sphere, NULL), PV_OK);
    }
    pv_scene *scene = commit(builder, PV_FILL_EVENODD);
    for (int trial = 0; trial < 4; trial++) {
        pv_camera camera = camera_of(scene, looking(random_point(&seed, 1 + trial), (pv_vec3){0}, 50, WIDTH, HEIGHT));
        verdict found = judge(scene, &camera, trial == 0);
        assert_true(found.covered > WIDTH * HEIGHT / 10 && is_sound(&found, 3));
    }
    pv_scene_destroy(scene);
}

// Such rays are steeper than the cone's side, and meet its mirror image too.
static void a_cone_shows_from_along_its_axis(void **state)
{
    (void)state;
    static const double radii[][2] = {{1, 0}, {0, 1}, {1, 0.3}, {0.3, 1}};
    for (int trial = 0; trial < 16; trial++) {
        pv_builder *builder = pv_builder_create(NULL);
        pv_cone cone = {.apex = {0, 0, 1}, .base_radius = radii[trial % 4][0], .apex_radius = radii[trial % 4][1]};
        assert_int_equal(pv_builder_add_cone(builder, &cone, NULL), PV_OK);
        pv_scene *scene = commit(builder, PV_FILL_EVENODD);
        pv_vec3 eye = pv_vec3_make(0.4, 0.3, trial / 4 % 2 ? 5 : -4);
        pv_camera camera = camera_of(scene, looking(eye, (pv_vec3){0}, 30, WIDTH, HEIGHT));
        verdict found = judge(scene, &camera, trial >= 8);
        assert_true((found.covered > WIDTH * HEIGHT / 10 || trial >= 8) && is_sound(&found, 3));
        pv_scene_destroy(scene);
    }
}

typedef PV_ARRAY(pv_pixel_span) span_list;

static bool keep_spans(void *context, const pv_pixel_span *spans, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ADD(*(span_list *)context, spans[i]);
    }
    return true;
}

// The classic example: triangle DEF lies in front of ABC. One scan line meets ABC alone, one meets both apart, and one
// meets them where they overlap.
static void two_triangles_give_the_textbook_spans(void **state)
{
    (void)state;
    shape mesh = {0};
    add_triangle(&mesh, pv_vec3_make(10.5, 0, 2), pv_vec3_make(0.5, 40, 2), pv_vec3_make(30.5, 40, 2));
    add_triangle(&mesh, pv_vec3_make(32.5, 10, 1), pv_vec3_make(12.5, 50, 1), pv_vec3_make(42.5, 50, 1));
    pv_scene *scene = scene_of(&mesh);
    pv_camera camera = {PV_ORTHOGRAPHIC, 50, 60, .right[0] = 1, .down[1] = 1, .forward[2] = 1, .fx = 1, .fy = 1};
    span_list spans = {0};
    assert_int_equal(pv_spans(scene, &camera, NULL, keep_spans, &spans, NULL), PV_OK);
    const pv_pixel_span expected[] = {{8, 9, 15, 0}, {16, 7, 19, 0}, {16, 30, 34, 1}, {36, 2, 20, 0}, {36, 20, 39, 1}};
    size_t matched = 0;
    int64_t lengths[2] = {0};
    for (const pv_pixel_span *span = spans.items; span < spans.items + spans.count; span++) {
        lengths[span->face] += span->x1 - span->x0;
        if (span->y == 8 || span->y == 16 || span->y == 36) {
            assert_true(matched < PV_LENGTH(expected));
            assert_memory_equal(span, &expected[matched++], sizeof *span);
        }
    }
    assert_int_equal(matched, PV_LENGTH(expected));
    int64_t pixels[2] = {-1, -1};
    assert_int_equal(pv_visible_faces(scene, &camera, NULL, pixels, NULL), PV_OK);
    assert_memory_equal(pixels, lengths, sizeof pixels);
    assert_near((double)pixels[1], 600, 20); // all of its area
    free(spans.items);
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

static void extreme_cameras_and_empty_scenes_draw_something_sane(void **state)
{
    (void)state;
    pv_scene *scenes[] = {plain_jumble(9), commit(pv_builder_create(NULL), PV_FILL_EVENODD)};
    const double magnitudes[] = {1e-300, 1e-9, 1, 1e9, 1e300};
    for (int trial = 0; trial < 100; trial++) {
        const pv_scene *scene = scenes[trial % 20 == 19];
        double focal = magnitudes[trial % 5];
        pv_camera camera = {(pv_projection)(trial / 25 % 2),
                            1 + trial % 3,
                            1 + trial % 2,
                            .eye[2] = -magnitudes[trial / 5 % 5],
                            .right[0] = 1,
                            .down[1] = 1,
                            .forward[2] = 1,
                            .fx = focal,
                            .fy = focal,
                            .cx = trial < 50 ? 0 : 1e12};
        pv_render_options options = SCAN;
        options.samples = trial % 10 ? 4 : 256;
        image picture = render(scene, &camera, options);
        for (size_t i = 0; i < picture.count; i++) {
            assert_true(picture.all.face[i] >= -1 && picture.all.face[i] < (int32_t)scene->face_count);
            assert_true(picture.all.face[i] >= 0 ? picture.all.depth[i] >= 0 : picture.all.depth[i] == INFINITY);
        }
        image_free(&picture);
    }
    pv_scene_destroy(scenes[0]);
    pv_scene_destroy(scenes[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_equal_the_tracers_from_any_camera),
        cmocka_unit_test(pixels_do_not_depend_on_region_threads_or_kernels),
        cmocka_unit_test(a_region_of_the_largest_picture_shows_what_rays_do),
        cmocka_unit_test(a_closed_surface_has_no_crack),
        cmocka_unit_test(of_faces_in_one_plane_the_lowest_id_is_seen),
        cmocka_unit_test(samples_on_edges_go_to_the_tracers_face),
        cmocka_unit_test(a_crowd_of_spheres_loses_none_that_shows),
        cmocka_unit_test(a_cone_shows_from_along_its_axis),
        cmocka_unit_test(two_triangles_give_the_textbook_spans),
        cmocka_unit_test(extreme_cameras_and_empty_scenes_draw_something_sane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
