// The ray queries' promises, case by case: ties, ranges, odd rays, layouts, far coordinates and awkward scenes.

#include "shapes.h"

#define X pv_vec3_make(1, 0, 0)
#define Y pv_vec3_make(0, 1, 0)
#define Z pv_vec3_make(0, 0, 1)
#define DOWN pv_vec3_make(0, 0, -1)

static void add_square(shape *mesh, double z)
{
    add_parallelogram(mesh, pv_vec3_make(-1, -1, z), pv_scale(X, 2), pv_scale(Y, 2));
}

// Triangles, quads and a hexagon that overlap in one slanted plane of lattice points, in every order.
static void test_the_lowest_of_coplanar_faces_is_seen(void **state)
{
    (void)state;
    enum { KINDS = 4, COUNT = 1024 };
    static const int OUTLINES[KINDS][6][2] = {{{-9, -9}, {30, -8}, {-7, 31}},
                                              {{-7, 31}, {30, -8}, {-9, -9}},
                                              {{-5, -4}, {6, -7}, {7, 5}, {-4, 6}},
                                              {{-8, 0}, {-4, -7}, {5, -7}, {9, 0}, {4, 7}, {-5, 7}}};
    static const int SIZES[KINDS] = {3, 3, 4, 6};
    static pv_vec3 origins[COUNT];
    static pv_vec3 directions[COUNT];
    uint64_t seed = 1;
    FOR_EACH_ISA (isa) {
        for (int first = 0; first < KINDS; first++) {
            shape mesh = {0};
            for (int face = 0; face < KINDS; face++) {
                int kind = (first + face) % KINDS;
                pv_vec3 ring[6];
                for (int i = 0; i < SIZES[kind]; i++) {
                    const int *at = OUTLINES[kind][i];
                    ring[i] = pv_vec3_make(at[0] * 7, at[1] * 7, 3 * at[0] - 5 * at[1] + 1);
                }
                add_ring(&mesh, ring, SIZES[kind], false);
            }
            for (int i = 0; i < COUNT; i++) {
                origins[i] = pv_add(pv_vec3_make(0, 0, 90), i < COUNT / 2 ? X : random_point(&seed, 20));
                directions[i] = pv_sub(random_point(&seed, 5), origins[i]);
            }
            pv_scene *scene = scene_of(&mesh);
            pv_ray_batch rays = batch_of(origins, directions, COUNT);
            answers got = ask(scene, &rays, NULL);
            pv_hit_list list;
            assert_int_equal(pv_intersect_all(scene, &rays, NULL, PV_FLOAT64, 0, &list, NULL), PV_OK);
            assert_int_equal(list.count, KINDS * COUNT);
            for (int i = 0; i < KINDS * COUNT; i++) {
                assert_int_equal(got.face[i / KINDS], 0);
                assert_int_equal(list.hits.face[i], i % KINDS);
                assert_true(((double *)list.hits.t)[i] == got.t[i / KINDS]);
            }
            pv_hit_list_free(&list);
            answers_free(&got);
            pv_scene_destroy(scene);
            shape_free(&mesh);
        }
    }
}

// Rounded as in a file, so that it is not quite flat.
static void test_a_face_ties_with_its_reverse(void **state)
{
    (void)state;
    enum { CORNERS = 7 };
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        frame site = random_frame(&seed, 1);
        pv_vec3 rings[2][CORNERS];
        for (int i = 0; i < CORNERS; i++) {
            pv_vec3 corner = pv_scale(place(&site, on_circle((i + random_between(&seed, 0, 0.5)) / CORNERS)), 1e6);
            rings[0][i] = rings[1][CORNERS - 1 - i] =
                pv_scale(pv_vec3_make(round(corner.x), round(corner.y), round(corner.z)), 1e-6);
        }
        shape mesh = {0};
        add_ring(&mesh, rings[0], CORNERS, false);
        add_ring(&mesh, rings[1], CORNERS, false);
        pv_scene *scene = scene_of(&mesh);
        for (int i = 0; i < 8; i++) {
            pv_vec3 origin = place(&site, pv_add(Z, random_point(&seed, 0.3)));
            assert_int_equal(first_hit(scene, origin, pv_scale(site.axes[2], -1)).face, 0);
        }
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static void test_near_ties_are_settled_in_double(void **state)
{
    (void)state;
    shape mesh = {0};
    add_square(&mesh, 0.5);
    add_square(&mesh, 0.5 + 1e-11);
    pv_scene *scene = scene_of(&mesh);
    assert_int_equal(first_hit(scene, pv_vec3_make(0.1, 0.3, 2), DOWN).face, 1);
    assert_int_equal(first_hit(scene, pv_vec3_make(0.1, 0.3, -2), Z).face, 0);
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// Each sheet ties with its neighbours but not with those beyond, so the winner depends on which is the nearest of all.
static void test_chains_of_ties_do_not_depend_on_the_search(void **state)
{
    (void)state;
    enum { SHEETS = 40 };
    const double tie = 0x1p-42 * 1.5; // for an origin at 0.5 in a scene that reaches to 1
    for (uint64_t seed = 0; seed < 20;) {
        shape mesh = {0};
        double heights[SHEETS];
        double top = -1;
        uint64_t draws = seed++;
        for (int i = 0; i < SHEETS; i++) {
            heights[i] = 0.4 * tie * random_below(&draws, 12);
            top = fmax(top, heights[i]);
            add_triangle(&mesh, pv_vec3_make(-0.9, -0.9, heights[i]),
                         pv_vec3_make(0.9, random_between(&draws, -0.9, -0.5), heights[i]),
                         pv_vec3_make(0, 0.9, heights[i]));
        }
        int expected = 0;
        while (heights[expected] < top - tie) {
            expected++;
        }
        FOR_EACH_ISA (isa) {
            pv_scene *scene = scene_of(&mesh);
            pv_vec3 ray[2] = {pv_scale(Z, 0.5), DOWN};
            pv_ray_batch rays = batch_of(&ray[0], &ray[1], 1);
            for (pv_accel accel = PV_ACCEL_BVH; accel < PV_ACCEL_KINDS; accel++) {
                answers got = ask(scene, &rays, &(pv_query_options){.accel = accel});
                assert_int_equal(got.face[0], expected);
                answers_free(&got);
            }
            assert_int_equal(first_hit(scene, ray[0], ray[1]).face, expected);
            pv_scene_destroy(scene);
        }
        shape_free(&mesh);
    }
}

static void test_ranges_include_their_ends(void **state)
{
    (void)state;
    shape mesh = {0};
    for (int level = 0; level < 3; level++) {
        add_square(&mesh, level);
    }
    pv_scene *scene = scene_of(&mesh);
    pv_vec3 origin = {{0.25, 0.5, 1}};
    pv_vec3 direction = {{0, 0, 2}};
    const double tmin[] = {0, 1e-300, -INFINITY, 0.5, 0.6, 1, NAN, 0, -1};
    const double tmax[] = {INFINITY, 0.5, INFINITY, 0.5, INFINITY, 0, 1, NAN, -0.25};
    const int32_t faces[] = {1, 2, 0, 2, -1, -1, -1, -1, 0};
    const int32_t counts[] = {2, 1, 3, 1, 0, 0, 0, 0, 1};
    pv_ray_batch rays = {PV_LENGTH(tmin),     {{.data = &origin}, true}, {{.data = &direction}, true},
                         {.rows.data = tmin}, {.rows.data = tmax},       NULL};
    answers got = ask(scene, &rays, NULL);
    assert_memory_equal(got.face, faces, sizeof faces);
    assert_memory_equal(got.count, counts, sizeof counts);
    assert_true(got.t[0] == 0 && got.t[1] == 0.5 && got.t[2] == -0.5);
    answers_free(&got);
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// Batches and single rays must both agree with the plain search. Returns how many rays hit.
static size_t compare_searches(const shape *mesh, const pv_vec3 *origins, const pv_vec3 *directions, size_t count,
                               double tmax)
{
    size_t hits = 0;
    pv_ray_batch rays = batch_of(origins, directions, count);
    rays.tmax = (pv_ray_column){{.data = &tmax}, true};
    FOR_EACH_ISA (isa) {
        pv_scene *scene = scene_of(mesh);
        answers plain = ask(scene, &rays, &(pv_query_options){.accel = PV_ACCEL_NONE});
        answers got = ask(scene, &rays, NULL);
        assert_memory_equal(got.face, plain.face, count * sizeof *got.face);
        assert_memory_equal(got.t, plain.t, count * sizeof *got.t);
        hits = 0;
        for (size_t i = 0; i < count; i++) {
            pv_ray ray = {.tmax = tmax};
            memcpy(ray.origin, &origins[i], sizeof ray.origin);
            memcpy(ray.direction, &directions[i], sizeof ray.direction);
            pv_hit hit;
            assert_int_equal(pv_intersect_one(scene, &ray, NULL, 0, &hit, NULL), PV_OK);
            assert_int_equal(hit.face, plain.face[i]);
            hits += hit.face >= 0;
        }
        answers_free(&plain);
        answers_free(&got);
        pv_scene_destroy(scene);
    }
    return hits;
}

// Boxes near the centre have the least padding.
static void test_segments_may_end_on_small_central_faces(void **state)
{
    (void)state;
    enum { COUNT = 1000 };
    static pv_vec3 origins[COUNT];
    static pv_vec3 directions[COUNT];
    uint64_t seed = 1;
    shape mesh = {0};
    for (int i = 0; i < 100; i++) {
        pv_vec3 corners[3];
        pv_vec3 middle = random_point(&seed, 0.9);
        for (int k = 0; k < 3; k++) {
            corners[k] = i < 40 ? random_point(&seed, 0.01) : pv_add(middle, random_point(&seed, 0.05));
            corners[k].z *= i >= 40;
        }
        add_triangle(&mesh, corners[0], corners[1], corners[2]);
    }
    for (int i = 0; i < COUNT; i++) {
        origins[i] = random_point(&seed, 3);
        directions[i] = pv_sub(random_point(&seed, 0.002), origins[i]);
        directions[i].z = -origins[i].z;
    }
    assert_true(compare_searches(&mesh, origins, directions, COUNT, 1) > COUNT / 2);
    shape_free(&mesh);
}

static void test_a_few_faces_meet_extreme_rays(void **state)
{
    (void)state;
    shape square = {0};
    add_square(&square, 0);
    const pv_vec3 origins[] = {{{-1e39, 0.5, 1}}, {{0.5, 1e39, 1}}, {{-1, 0.5, 1}}, {{-1, 0.5, 0}}, {{0.25, 0.5, 1}}};
    const pv_vec3 directions[] = {{{0, 0, -1}}, {{0, 0, -1}}, {{1, 0, 0}}, {{1, 0, 0}}, {{0, 0, -1}}};
    assert_int_equal(compare_searches(&square, origins, directions, PV_LENGTH(origins), INFINITY), 1);
    shape_free(&square);

    // Its area underflows.
    shape needle = {0};
    add_triangle(&needle, pv_vec3_make(0, -1, -1), pv_vec3_make(0, 1, 1), pv_vec3_make(1e-305, 0, 0));
    const pv_vec3 beside[] = {{{1e-306, 1.5, -0.5}}, {{1e-306, 0.5, -1.5}}};
    const pv_vec3 across[] = {{{0, -1, 1}}, {{0, -1, 1}}};
    assert_int_equal(compare_searches(&needle, beside, across, 2, INFINITY), 2);
    shape_free(&needle);
}

static void test_odd_rays_disturb_no_others(void **state)
{
    (void)state;
    enum { COUNT = 600 };
    static pv_vec3 origins[COUNT];
    static pv_vec3 directions[COUNT];
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    const double lengths[] = {1, 1e-300, 1e300, 1e-40, 1e40};
    shape mesh = {0};
    add_square(&mesh, 0);
    for (int i = 0; i < COUNT; i++) {
        origins[i] = pv_vec3_make(0.25, 0.5, i < COUNT / 2 ? 2 : 2e9);
        directions[i] = pv_scale(DOWN, i % 7 == 3 ? 0 : lengths[i % 5 == 1 && i >= COUNT / 2 ? 0 : i % 5]);
        if (i % 7 == 5) {
            (i % 2 ? origins : directions)[i].at[i % 3] = spoilers[i / 7 % 3];
        }
    }
    FOR_EACH_ISA (isa) {
        pv_scene *scene = scene_of(&mesh);
        pv_ray_batch rays = batch_of(origins, directions, COUNT);
        answers got = ask(scene, &rays, NULL);
        for (int i = 0; i < COUNT; i++) {
            if (i % 7 == 3 || i % 7 == 5) {
                assert_true(got.face[i] == -1 && got.t[i] == INFINITY && isnan(got.point[i].x) &&
                            isnan(got.normal[i].z));
            } else {
                assert_near(got.t[i] * -directions[i].z / origins[i].z, 1, 1e-15);
                assert_near(pv_length(pv_sub(got.point[i], pv_vec3_make(0.25, 0.5, 0))), 0, 1e-15);
            }
            assert_true(first_hit(scene, origins[i], directions[i]).t == got.t[i]);
        }
        answers_free(&got);
        pv_scene_destroy(scene);
    }
    shape_free(&mesh);
}

static void test_map_coordinates_keep_a_micrometre(void **state)
{
    (void)state;
    uint64_t seed = 3;
    frame site = random_frame(&seed, 10);
    site.origin = pv_vec3_make(450000, 5400000, 30);
    shape mesh = {0};
    add_box(&mesh, pv_vec3_make(-1, -1, -1), pv_vec3_make(2, 2, 2));
    for (size_t i = 0; i < mesh.vertices.count; i++) {
        mesh.vertices.items[i] = place(&site, mesh.vertices.items[i]);
    }
    pv_scene *scene = scene_of(&mesh);
    for (int i = 0; i < 2000; i++) {
        pv_vec3 on_top = random_point(&seed, 0.99);
        pv_vec3 above = random_point(&seed, i % 2 ? 3 : 3000);
        on_top.z = 1;
        above.z = 2 + fabs(above.z);
        pv_vec3 origin = place(&site, above);
        pv_hit hit = first_hit(scene, origin, pv_sub(place(&site, on_top), origin));
        assert_int_equal(hit.face, 5);
        assert_near(pv_length(pv_sub(pv_vec3_from(hit.point), place(&site, on_top))), 0, 1e-6);
    }
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

static pv_scene *scattered_boxes(void)
{
    uint64_t seed = 4;
    shape mesh = {0};
    for (int i = 0; i < 200; i++) {
        pv_vec3 corner = random_point(&seed, 1);
        add_box(&mesh, corner, pv_add(random_point(&seed, 0.1), pv_vec3_make(0.15, 0.15, 0.15)));
    }
    pv_scene *scene = scene_of(&mesh);
    shape_free(&mesh);
    return scene;
}

// The camera's hits, its rays as arrays, and those rays backwards through a stride, in both precisions.
static void check_camera(const pv_scene *scene, const pv_camera *camera, pv_real_type type)
{
    size_t count = (size_t)camera->width * (size_t)camera->height;
    size_t real = type == PV_FLOAT32 ? sizeof(float) : sizeof(double);
    char *origins = malloc(3 * real * count); // with no room to spare, for the address sanitizer
    char *directions = malloc(3 * real * count);
    pv_hits hits[3];
    for (int i = 0; i < 3; i++) {
        hits[i] =
            (pv_hits){type, zeroed(count, real), zeroed(count, sizeof(int32_t)), zeroed(count, 3 * real), NULL, NULL};
    }
    assert_int_equal(pv_camera_rays(camera, type, origins, directions, NULL), PV_OK);
    pv_ray_batch forwards = {
        .count = count, .origins.rows = {origins, type, 0}, .directions.rows = {directions, type, 0}};
    pv_ray_batch backwards = {.count = count,
                              .origins.rows = {origins + 3 * real * (count - 1), type, -3 * (ptrdiff_t)real},
                              .directions.rows = {directions + 3 * real * (count - 1), type, -3 * (ptrdiff_t)real}};
    assert_int_equal(pv_intersect_camera(scene, camera, NULL, &hits[0], NULL), PV_OK);
    assert_int_equal(pv_intersect(scene, &forwards, NULL, &hits[1], NULL), PV_OK);
    assert_int_equal(pv_intersect(scene, &backwards, &(pv_query_options){.threads = 1}, &hits[2], NULL), PV_OK);
    assert_memory_equal(hits[0].t, hits[1].t, real * count);
    assert_memory_equal(hits[0].point, hits[1].point, 3 * real * count);
    size_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(hits[0].face[i] == hits[1].face[i] && hits[0].face[i] == hits[2].face[count - 1 - i]);
        assert_true(memcmp((char *)hits[0].t + real * i, (char *)hits[2].t + real * (count - 1 - i), real) == 0);
        seen += hits[0].face[i] >= 0;
    }
    assert_true(seen > count / 8 && seen < count);
    for (int i = 0; i < 3; i++) {
        free(hits[i].t);
        free(hits[i].face);
        free(hits[i].point);
    }
    free(origins);
    free(directions);
}

static void test_a_camera_is_its_rays(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        pv_scene *scene = scattered_boxes();
        for (int i = 0; i < 8; i++) {
            pv_view view = {.projection = i & 1 ? PV_ORTHOGRAPHIC : PV_PERSPECTIVE,
                            .width = i & 2 ? 160 : 67,
                            .height = i & 2 ? 112 : 71};
            pv_camera camera;
            assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
            check_camera(scene, &camera, i & 4 ? PV_FLOAT32 : PV_FLOAT64);
        }
        pv_scene_destroy(scene);
    }
}

// A picture whose last band of tiles is one short row.
static void test_a_sweep_may_end_anywhere(void **state)
{
    (void)state;
    enum { WIDTH = 100, COUNT = 16 * WIDTH + 10 };
    static pv_vec3 directions[COUNT];
    for (int i = 0; i < COUNT; i++) {
        int row = i / WIDTH;
        directions[i] = pv_vec3_make(0.001 * (i % WIDTH), 0.001 * row, -1);
    }
    pv_vec3 origin = {{0, 0, 0}};
    shape mesh = {0};
    add_square(&mesh, -1);
    FOR_EACH_ISA (isa) {
        pv_scene *scene = scene_of(&mesh);
        pv_ray_batch rays = {.count = COUNT, .origins = {{.data = &origin}, true}, .directions.rows.data = directions};
        for (pv_accel accel = PV_ACCEL_BVH; accel < PV_ACCEL_KINDS; accel++) {
            answers got = ask(scene, &rays, &(pv_query_options){.accel = accel});
            for (int i = 0; i < COUNT; i++) {
                assert_true(got.t[i] == 1);
            }
            answers_free(&got);
        }
        pv_scene_destroy(scene);
    }
    shape_free(&mesh);
}

// Through the tip, a ray that is steeper than the side crosses once. Any other only touches the cone.
static void test_a_cone_has_no_hole_at_its_tip(void **state)
{
    (void)state;
    enum { COUNT = 1000 };
    static pv_vec3 origins[COUNT];
    static pv_vec3 directions[COUNT];
    uint64_t seed = 7;
    frame site = random_frame(&seed, 1);
    pv_vec3 tip = place(&site, Z);
    pv_builder *builder = pv_builder_create(NULL);
    pv_cone cone = {{site.origin.x, site.origin.y, site.origin.z}, 0.5, {tip.x, tip.y, tip.z}, 0, 0};
    assert_int_equal(pv_builder_add_cone(builder, &cone, NULL), PV_OK);
    pv_scene *scene = commit(builder, PV_FILL_EVENODD);
    for (int i = 0; i < COUNT; i++) {
        double spread = i % 2 ? random_between(&seed, 0, 0.49) : random_between(&seed, 0.51, 5);
        origins[i] = place(&site, pv_add(pv_scale(Z, 2), pv_scale(on_circle(random_between(&seed, 0, 1)), spread)));
        directions[i] = pv_sub(tip, origins[i]);
    }
    pv_ray_batch rays = batch_of(origins, directions, COUNT);
    answers got = ask(scene, &rays, NULL);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(got.count[i] % 2, i % 2);
        assert_true(got.count[i] == 0 || (fabs(got.t[i] - 1) < 1e-12 && fabs(pv_length(got.normal[i]) - 1) < 1e-12));
    }
    answers_free(&got);
    pv_scene_destroy(scene);
}

// ---- Scenes that are hard on a tree. A quadratic build would run into the test's time limit.

enum { MANY = 100000 };

static void make_coincident(shape *mesh)
{
    for (int i = 0; i < MANY; i++) {
        add_triangle(mesh, pv_vec3_make(-1, -1, 0), pv_vec3_make(2, -1, 0), pv_vec3_make(-1, 2, 0));
    }
}

static void make_slivers(shape *mesh)
{
    for (int i = 0; i < MANY; i++) {
        add_triangle(mesh, pv_vec3_make(-1, -1, 0), pv_vec3_make(2 - 3.0 * i / MANY, -1 + 3.0 * i / MANY, 0),
                     pv_vec3_make(2 - 3.0 * (i + 1) / MANY, -1 + 3.0 * (i + 1) / MANY, 0));
    }
}

// Each face is far smaller than the one before, which makes the deepest tree.
static void make_huge_and_tiny(shape *mesh)
{
    add_parallelogram(mesh, pv_vec3_make(-1e6, -1e6, 0), pv_scale(X, 2e6), pv_scale(Y, 2e6));
    double size = 1e5;
    for (int i = 0; i < MANY / 10; i++) {
        add_triangle(mesh, pv_vec3_make(size, 0, -size), pv_vec3_make(size, size / 9, -size),
                     pv_vec3_make(size, 0, -1.1 * size));
        size *= 0.99;
    }
}

static void make_cog(shape *mesh)
{
    pv_vec3 *ring = zeroed(MANY, sizeof *ring);
    for (int i = 0; i < MANY; i++) {
        ring[i] = pv_scale(on_circle((double)i / MANY), i % 2 ? 1 : 2);
    }
    add_ring(mesh, ring, MANY, false);
    free(ring);
}

static void test_awkward_scenes(void **state)
{
    (void)state;
    void (*const makers[])(shape *) = {make_coincident, make_slivers, make_huge_and_tiny, make_cog};
    unsetenv("POLYVIS_ISA");
    for (size_t kind = 0; kind < PV_LENGTH(makers); kind++) {
        enum { COUNT = 20 };
        shape mesh = {0};
        makers[kind](&mesh);
        pv_scene *scene = scene_of(&mesh);
        uint64_t seed = kind;
        pv_vec3 origins[COUNT];
        pv_vec3 directions[COUNT];
        for (int i = 0; i < COUNT; i++) {
            origins[i] = pv_add(Z, random_point(&seed, 0.1));
            directions[i] = pv_add(DOWN, random_point(&seed, 0.1));
        }
        pv_ray_batch rays = batch_of(origins, directions, COUNT);
        rays.tmax = (pv_ray_column){{.data = &(double){1.3}}, true};
        answers got = ask(scene, &rays, NULL);
        for (int i = 0; i < COUNT; i++) {
            assert_near(got.t[i], origins[i].z / -directions[i].z, 1e-12);
            assert_true(makers[kind] == make_slivers || got.face[i] == 0);
            assert_true(makers[kind] == make_huge_and_tiny ||
                        got.count[i] == (makers[kind] == make_coincident ? MANY : 1));
        }
        answers_free(&got);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static bool cancel_at_once(void *context, double done)
{
    (void)done;
    ++*(int *)context;
    return false;
}

static void test_refusals(void **state)
{
    (void)state;
    pv_scene *empty = commit(pv_builder_create(NULL), PV_FILL_EVENODD);
    assert_int_equal(first_hit(empty, Z, DOWN).face, -1);
    pv_vec3 ray[2] = {Z, DOWN};
    pv_ray_batch rays = batch_of(&ray[0], &ray[1], 1);
    bool occluded = true;
    pv_error error;
    assert_true(pv_occluded(empty, &rays, NULL, &occluded, &error) == PV_OK && !occluded);

    int reports = 0;
    pv_query_options cancelling = {.progress = {cancel_at_once, &reports}};
    assert_true(pv_occluded(empty, &rays, &cancelling, &occluded, &error) == PV_ERROR_CANCELLED && reports == 1);
    assert_int_equal(pv_occluded(empty, &rays, &(pv_query_options){.threads = -1}, &occluded, &error),
                     PV_ERROR_ARGUMENT);
    rays.directions.rows.stride = 8;
    assert_int_equal(pv_occluded(empty, &rays, NULL, &occluded, &error), PV_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "directions"));
    rays.origins.rows.data = NULL;
    assert_int_equal(pv_occluded(empty, &rays, NULL, &occluded, &error), PV_ERROR_ARGUMENT);
    assert_string_equal(error.message, "origins is NULL");
    pv_scene_destroy(empty);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_lowest_of_coplanar_faces_is_seen),
        cmocka_unit_test(test_a_face_ties_with_its_reverse),
        cmocka_unit_test(test_near_ties_are_settled_in_double),
        cmocka_unit_test(test_chains_of_ties_do_not_depend_on_the_search),
        cmocka_unit_test(test_ranges_include_their_ends),
        cmocka_unit_test(test_segments_may_end_on_small_central_faces),
        cmocka_unit_test(test_a_few_faces_meet_extreme_rays),
        cmocka_unit_test(test_odd_rays_disturb_no_others),
        cmocka_unit_test(test_map_coordinates_keep_a_micrometre),
        cmocka_unit_test(test_a_camera_is_its_rays),
        cmocka_unit_test(test_a_sweep_may_end_anywhere),
        cmocka_unit_test(test_a_cone_has_no_hole_at_its_tip),
        cmocka_unit_test(test_awkward_scenes),
        cmocka_unit_test(test_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
