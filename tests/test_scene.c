// The builder and commit: what faces become, and that closed surfaces stay closed.

#include "geom/ring.h"
#include "scene/scene.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

static pv_scene *commit_mesh(const pv_mesh *mesh, pv_scene_options options, pv_info *info)
{
    pv_builder *builder = pv_builder_create(NULL);
    assert_int_equal(pv_builder_add_mesh(builder, mesh, NULL), PV_OK);
    pv_scene *scene = pv_builder_commit(builder, &options, NULL);
    assert_int_equal(pv_scene_info(scene, info, NULL), PV_OK);
    return scene;
}

static void faces_are_classified_at_any_scale(void **state)
{
    (void)state;
    pv_info info;
    const struct {
        int32_t rings[2];
        double at[8][3];
        int64_t *kind;
        uint32_t primitives;
        double area;
    } cases[] = {
        {{5}, {{0}, {2}, {2}, {0, 2}, {0}}, &info.triangles, 1, 2},
        {{3}, {{0}, {1, 1, 1}, {3, 3, 3}}, &info.degenerate, 0, 0},
        {{3}, {{0}, {1, 1}, {2, 2 + 0x1p-50}}, &info.triangles, 1, 0x1p-51},
        {{4}, {{0}, {2}, {2, 2}, {0, 2}}, &info.convex, 2, 4},
        {{4}, {{0}, {2, 1}, {4}, {2, 3}}, &info.concave, 2, 4},
        {{4}, {{0}, {2, 2}, {2}, {0, 2}}, &info.self_crossing, 1, 2},
        {{4}, {{0}, {1}, {1, 1, 1}, {0, 1}}, &info.not_planar, 2, M_SQRT2},
        {{5}, {{0}, {1}, {2}, {2, 2}, {0, 2, 1e-7}}, &info.convex, 1, 4},
        {{5}, {{0}, {1}, {2}, {2, 2}, {0, 2, 1e-4}}, &info.not_planar, 3, 4},
        {{4, 4}, {{0}, {4}, {4, 4}, {0, 4}, {3, 1}, {5, 1}, {5, 2}, {3, 2}}, &info.concave, 1, 15},
        {{4, 4}, {{0}, {4}, {4, 4, 1e-4}, {0, 4}, {1, 1}, {2, 1}, {2, 2}, {1, 2}}, &info.not_planar, 8, 15},
    };
    for (size_t i = 0; i < 3 * PV_LENGTH(cases); i++) {
        double scale = ldexp(1, 400 * ((int)(i % 3) - 1));
        pv_vec3 at[9] = {[8] = {{1e200, 0, 0}}}; // not used
        for (int k = 0; k < 8; k++) {
            at[k] = pv_scale(pv_vec3_from(cases[i / 3].at[k]), scale);
        }
        const int32_t *rings = cases[i / 3].rings;
        pv_mesh mesh = {.vertices = {.data = at},
                        .vertex_count = 9,
                        .indices = (int32_t[]){0, 1, 2, 3, 4, 5, 6, 7},
                        .index_count = (size_t)rings[0] + rings[1],
                        .face_count = 1,
                        .ring_sizes = rings,
                        .ring_counts = (int32_t[]){rings[1] ? 2 : 1}};
        pv_scene *scene = commit_mesh(&mesh, (pv_scene_options){0}, &info);
        assert_int_equal(*cases[i / 3].kind, 1);
        assert_int_equal(scene->primitive_count, cases[i / 3].primitives);
        assert_near(info.area / scale / scale, cases[i / 3].area, 1e-6 * cases[i / 3].area);
        assert_true(info.bounds[1][0] <= 5 * scale && !info.closed);
        for (uint32_t k = 0; k < scene->primitive_count; k++) {
            assert_true(fabs(scene->planes[k].normal.z) >= 1 && (info.self_crossing || scene->planes[k].normal.z > 0));
        }
        pv_scene_destroy(scene);
    }
}

enum { BASE = 7, TIP = BASE, PYRAMID_CORNERS = 4 * BASE };

// Pyramids on any ring at all are closed, however the base is warped, tangled or repeated.
static pv_scene *random_pyramids(uint64_t *seed, size_t count, int threads, pv_info *info)
{
    pv_vec3 *at = test_malloc(count * (BASE + 1) * sizeof *at);
    int32_t *indices = test_malloc(count * PYRAMID_CORNERS * sizeof *indices);
    int32_t *sizes = test_malloc(count * (BASE + 1) * sizeof *sizes);
    int32_t *index = indices;
    for (int32_t first = 0; first < (int32_t)count * (BASE + 1); first += BASE + 1) {
        double warp = random_below(seed, 3) * 0.5;
        for (int32_t k = 0; k <= BASE; k++) {
            at[first + k] = pv_vec3_make(450000 + random_below(seed, 4), 5400000 + random_below(seed, 4),
                                         k == TIP ? 5 : warp * random_below(seed, 3));
            sizes[first + k] = k == 0 ? BASE : 3;
        }
        for (int32_t k = 0; k < BASE; k++) {
            *index++ = first + k;
        }
        for (int32_t k = 0; k < BASE; k++) {
            *index++ = first + (k + 1) % BASE;
            *index++ = first + k;
            *index++ = first + TIP;
        }
    }
    pv_mesh mesh = {.vertices = {.data = at},
                    .vertex_normals = {.data = at},
                    .vertex_colors = {.data = at},
                    .vertex_count = count * (BASE + 1),
                    .indices = indices,
                    .index_count = count * PYRAMID_CORNERS,
                    .face_count = count * (BASE + 1),
                    .ring_sizes = sizes};
    pv_scene *scene = commit_mesh(&mesh, (pv_scene_options){.threads = threads}, info);
    test_free(at);
    test_free(indices);
    test_free(sizes);
    return scene;
}

static void closed_surfaces_never_leak(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        pv_info info;
        pv_scene *scene = random_pyramids(&seed, 1, 1, &info);
        assert_true(info.closed);
        for (int ray = 0; ray < 10; ray++) {
            pv_vec3 origin = pv_lerp(scene->vertices[random_below(&seed, (int)scene->vertex_count)],
                                     scene->vertices[random_below(&seed, BASE)], 0.5 * (ray % 2));
            pv_vec3 direction = pv_vec3_make(random_below(&seed, 3), random_below(&seed, 3) - 1.5, ray % 3);
            int met = 0;
            for (uint32_t i = 0; i < scene->primitive_count; i++) {
                met += pv_primitive_meets_line(scene, i, &origin, &direction);
            }
            assert_int_equal(met % 2, 0);
        }
        pv_scene_destroy(scene);
    }
}

static void batches_join_alike_on_any_threads(void **state)
{
    (void)state;
    pv_info info;
    pv_scene *one = random_pyramids(&(uint64_t){2}, 3000, 1, &info);
    pv_scene *many = random_pyramids(&(uint64_t){2}, 3000, 3, &info);
    assert_true(info.closed && one->vertex_count > info.vertices);
    assert_int_equal(one->primitive_count, many->primitive_count);
    assert_memory_equal(one->primitives, many->primitives, one->primitive_count * sizeof(pv_primitive));
    assert_memory_equal(one->planes, many->planes, one->primitive_count * sizeof(pv_plane));
    for (uint32_t i = 0; i < many->primitive_count; i++) {
        int32_t face = pv_face_of(many, i);
        assert_in_range(i, many->face_primitives[face], many->face_primitives[face + 1] - 1);
        for (int k = 0; k < 3 && pv_is_triangle(many->primitives[i]); k++) {
            uint32_t vertex = many->primitives[i].vertex[k];
            assert_near(pv_dot(many->planes[i].normal, many->vertices[vertex]), many->planes[i].offset, 1e-11);
            assert_int_equal(many->triangle_normals[i].vertex[k], vertex + 1);
            assert_near(many->vertex_colors[vertex].at[0], 1, 1e-6);
        }
    }
    pv_scene_destroy(one);
    pv_scene_destroy(many);
}

// On a lattice, many triangles have no area or lie along an axis. Each instruction set must match plain arithmetic.
static void triangles_keep_their_ids_and_planes(void **state)
{
    (void)state;
    enum { VERTICES = 61, FACES = 20003 };
    static pv_vec3 at[VERTICES];
    static int32_t corners[3 * FACES];
    uint64_t seed = 3;
    for (int i = 0; i < 3 * VERTICES; i++) {
        at[i / 3].at[i % 3] = 1000 * (i % 3) + random_below(&seed, 3) * (i % 3 == 2 ? 1 : 3);
    }
    for (int i = 0; i < 3 * FACES; i++) {
        corners[i] = random_below(&seed, VERTICES);
    }
    pv_mesh mesh = {.vertices.data = at,
                    .vertex_count = VERTICES,
                    .indices = corners,
                    .index_count = PV_LENGTH(corners),
                    .face_count = FACES};
    static const char *const names[] = {"portable", "avx2", "avx512", "neon"};
    for (size_t name = 0; name < PV_LENGTH(names); name++) {
        pv_isa_id isa;
        if (setenv("POLYVIS_ISA", names[name], 1) != 0 || pv_isa_choose(&isa, NULL) != PV_OK) {
            continue;
        }
        pv_info info;
        pv_scene *scene = commit_mesh(&mesh, (pv_scene_options){0}, &info);
        uint32_t next = 0;
        for (size_t face = 0; face < FACES; face++) {
            const int32_t *own = &corners[3 * face];
            pv_vec3 first = pv_to_local(scene, at[own[0]]);
            pv_vec3 normal = pv_cross(pv_sub(at[own[1]], at[own[0]]), pv_sub(at[own[2]], at[own[0]]));
            assert_int_equal(scene->face_primitives[face], next);
            if (pv_sum_norm(normal) > 0) {
                assert_int_equal(pv_face_of(scene, next), face);
                assert_memory_equal(&scene->primitives[next], own, sizeof(pv_primitive));
                assert_true(pv_vec3_equal(scene->planes[next].normal, pv_standard_normal(normal)));
                assert_true(scene->planes[next++].offset == pv_dot(pv_standard_normal(normal), first));
            }
        }
        assert_true(next == scene->primitive_count && next < FACES - 1000);
        assert_memory_equal(info.bounds, ((double[]){0, 1000, 2000, 6, 1006, 2002}), sizeof info.bounds);
        pv_scene_destroy(scene);
    }
    unsetenv("POLYVIS_ISA");
}

static void refused_input_leaves_the_builder_as_it_was(void **state)
{
    (void)state;
    pv_error error;
    pv_builder *builder = pv_builder_create(&error);
    float at[] = {0, 0, 0, 1, 0, 0, 0, NAN, 0};
    int32_t indices[] = {0, 1, 3};
    pv_mesh mesh = {
        .vertices = {at, PV_FLOAT32, 0}, .vertex_count = 3, .indices = indices, .index_count = 3, .face_count = 1};
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, &error), PV_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "indices[2] is 3"));
    indices[2] = 2;
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, &error), PV_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "vertices[2] is not finite"));
    mesh.vertices.data = (const float[]){0, 0, 0, 1, 0, -0x1.fffffep127F, 0, 1, 0};
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, &error), PV_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "vertices[1] is not finite: 3.4e38 marks missing data"));
    assert_int_equal(pv_builder_add_sphere(builder, &(pv_sphere){.material = 1}, &error), PV_ERROR_ARGUMENT);
    pv_cone cone = {.base_radius = 3, .apex = {0, 0, 4}};
    assert_int_equal(pv_builder_add_cone(builder, &cone, &error), PV_OK);
    assert_int_equal(pv_builder_add_sphere(builder, &(pv_sphere){.radius = -1}, &error), PV_OK);
    pv_scene *scene = pv_builder_commit(builder, NULL, &error);
    pv_info info;
    assert_int_equal(pv_scene_info(scene, &info, &error), PV_OK);
    assert_true(info.faces == 2 && info.vertices == 0 && !info.closed && scene->quadrics[1].inside_out);
    assert_near(info.area, (15 + 4) * M_PI, 1e-12);
    assert_memory_equal(info.bounds, ((double[]){-3, -3, -1, 3, 3, 4}), sizeof info.bounds);
    pv_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faces_are_classified_at_any_scale), cmocka_unit_test(closed_surfaces_never_leak),
        cmocka_unit_test(batches_join_alike_on_any_threads), cmocka_unit_test(triangles_keep_their_ids_and_planes),
        cmocka_unit_test(refused_input_leaves_the_builder_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
