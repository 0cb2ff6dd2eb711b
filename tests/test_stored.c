// Stored scenes: they come back the same, old ones still read, and no bytes can do harm.

#include "formats/stored.h"
#include "loading.h"

#include <glob.h>

enum { WIDTH = 40, HEIGHT = 30, PIXELS = WIDTH * HEIGHT };

typedef struct {
    uint8_t color[PIXELS][4];
    float normal[PIXELS][3];
    double t[PIXELS];
    int32_t face[PIXELS];
} answers;

typedef struct {
    char *bytes;
    size_t size;
} saved;

static saved save(const pv_scene *scene)
{
    saved result = {.size = pv_scene_saved_size(scene)};
    result.bytes = malloc(result.size);
    assert_int_equal(pv_scene_save(scene, result.bytes, result.size - 1, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_scene_save(scene, result.bytes, result.size, NULL), PV_OK);
    return result;
}

static pv_status ask(const pv_scene *scene, answers *given)
{
    pv_camera camera;
    pv_image image = {.width = WIDTH, .height = HEIGHT, .color = *given->color, .normal = *given->normal};
    pv_render_options options = {
        .method = PV_METHOD_RAY, .outputs = PV_OUTPUT_COLOR | PV_OUTPUT_NORMAL, .samples = 1, .threads = 1};
    pv_hits hits = {.t = given->t, .face = given->face};
    pv_status status = pv_camera_from_view(&camera, scene, &(pv_view){.width = WIDTH, .height = HEIGHT}, NULL);
    status = status ? status : pv_render(scene, &camera, &options, pv_image_receive, &image, NULL, NULL);
    return status ? status : pv_intersect_camera(scene, &camera, &(pv_query_options){.threads = 1}, &hits, NULL);
}

static void assert_same(const pv_scene *scene, const pv_scene *other)
{
    assert_non_null(other);
    answers given[2];
    assert_int_equal(ask(scene, &given[0]), PV_OK);
    assert_int_equal(ask(other, &given[1]), PV_OK);
    assert_memory_equal((char *)&given[0], (char *)&given[1], sizeof *given);
    assert_int_equal(scene->primitive_count, other->primitive_count);
    assert_memory_equal(scene->kind_counts, other->kind_counts, sizeof scene->kind_counts);
    assert_int_equal(scene->warning_count, other->warning_count);
}

// Also destroys the scene.
static void assert_comes_back(pv_scene *scene)
{
    assert_non_null(scene);
    saved first = save(scene);
    pv_scene *restored = pv_scene_restore(first.bytes, first.size, NULL, NULL);
    assert_same(scene, restored);
    saved second = save(restored);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    free(first.bytes);
    free(second.bytes);
    pv_scene_destroy(restored);
    pv_scene_destroy(scene);
}

// It has every section. tests/fixtures/stored/version_1.bin is this scene, so it must not change.
static pv_scene *make_sampler(void)
{
    static const double vertices[][3] = {{0, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0}, {1, 1, 0}, {2, 1, 0},
                                         {2, 2, 0}, {0, 0, 2}, {3, 3, 3}, {3, 0, 2}, {0, 3, 2}};
    static const double colors[PV_LENGTH(vertices)][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}, {1, 1, 1}};
    static const int32_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0, 0, 1};
    pv_mesh mesh = {.vertices = {.data = vertices},
                    .vertex_count = PV_LENGTH(vertices),
                    .indices = indices,
                    .index_count = PV_LENGTH(indices),
                    .face_count = 3,
                    .ring_sizes = (int32_t[]){4, 3, 4, 3},
                    .ring_counts = (int32_t[]){2, 1, 1},
                    .vertex_normals = {.data = vertices},
                    .vertex_colors = {.data = colors}};
    pv_mesh triangle = {.vertices = {.data = vertices + 7},
                        .vertex_count = 3,
                        .indices = indices,
                        .index_count = 3,
                        .face_count = 1,
                        .face_colors = {.data = colors + 3},
                        .vertex_uvs = {.data = (double[]){0, 0, 1, 0, 0, 2}},
                        .material = 2};
    pv_material glass = {.diffuse = {0.1F, 0.2F, 0.1F}, .transmit = {0.7F, 0.7F, 0.7F}, .ior = 1.5F};
    pv_builder *builder = pv_builder_create(NULL);
    pv_texture texture = {(uint8_t[]){1, 2, 3, 250, 90, 9, 30, 200, 77, 255, 255, 0}, 2, 2, .wrap = {PV_WRAP_MIRROR}};
    assert_false(pv_builder_add_material(builder, &glass, NULL, NULL) ||
                 pv_builder_add_texture(builder, &texture, NULL, NULL) ||
                 pv_builder_add_material(builder, &(pv_material){.diffuse = {1, 1, 1}, .texture = 1}, NULL, NULL) ||
                 pv_builder_name_material(builder, 1, "glass", NULL) ||
                 pv_builder_add_label(builder, PV_LABEL_OBJECT, "wall", &mesh.object, NULL) ||
                 pv_builder_add_label(builder, PV_LABEL_GROUP, "sign", &triangle.group, NULL));
    assert_false(pv_builder_add_mesh(builder, &mesh, NULL) ||
                 pv_builder_add_sphere(builder, &(pv_sphere){{4, 2, 2}, 1, 1}, NULL) ||
                 pv_builder_add_cone(builder, &(pv_cone){{0, 4, 1}, 1, {2, 5, 1}, 0.25, 0}, NULL) ||
                 pv_builder_add_mesh(builder, &triangle, NULL) ||
                 pv_builder_add_light(builder, &(pv_light){PV_LIGHT_POINT, {5, 9, 9}, {1, 1, 1}}, NULL));
    assert_true(pv_builder_warn(builder, "a warning"));
    return pv_builder_commit(builder, &(pv_scene_options){.fill_rule = PV_FILL_NONZERO}, NULL);
}

static void every_sample_comes_back(void **state)
{
    (void)state;
    glob_t paths;
    assert_int_equal(glob("{tests/fixtures/*/*,examples/*.nff}", GLOB_BRACE, NULL, &paths), 0);
    int loaded = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        pv_scene *scene = pv_scene_load(paths.gl_pathv[i], NULL, NULL);
        if (scene) {
            assert_comes_back(scene);
            loaded++;
        }
    }
    globfree(&paths);
    assert_true(loaded > 20);
    assert_comes_back(make_sampler());
    assert_comes_back(pv_builder_commit(pv_builder_create(NULL), NULL, NULL));
}

// Far from the origin, with smooth normals, and with corners outside the bounds that the local frame would round.
static void random_meshes_come_back(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 40; round++) {
        double vertices[60][3];
        double normals[60][3];
        int32_t indices[60];
        for (int i = 0; i < 60; i++) {
            indices[i] = i;
            for (int axis = 0; axis < 3; axis++) {
                bool stray = round % 3 == 0 && i < 6;
                vertices[i][axis] = stray ? (axis + 1) * ldexp(0.1, i) : random_between(&seed, -9, 9) + round * 1e5;
                normals[i][axis] = random_between(&seed, -1, 1);
            }
        }
        int corners = 3 + round % 4;
        pv_mesh mesh = {.vertices = {.data = vertices},
                        .vertex_count = 60,
                        .indices = indices,
                        .index_count = 60,
                        .face_count = 60 / corners,
                        .corners_per_ring = corners,
                        .vertex_normals = {.data = normals}};
        pv_builder *builder = pv_builder_create(NULL);
        assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
        assert_comes_back(pv_builder_commit(builder, NULL, NULL));
    }
}

static void version_1_still_reads(void **state)
{
    (void)state;
    small_file file = read_small_file("tests/fixtures/stored/version_1.bin");
    pv_scene *restored = pv_scene_restore(file.bytes, file.size, NULL, NULL);
    pv_scene *scene = make_sampler();
    assert_same(scene, restored);
    int32_t group = 0;
    assert_int_equal(pv_scene_labels(restored, PV_LABEL_GROUP, &(int32_t){5}, 1, &group, NULL), PV_OK);
    assert_string_equal(pv_scene_label_name(restored, PV_LABEL_GROUP, group), "sign");
    assert_string_equal(pv_scene_warning(restored, 0), "a warning");
    pv_scene_destroy(restored);
    pv_scene_destroy(scene);
}

// From a block of its own, so that a sanitizer sees any read past the end.
static pv_scene *restore_with_right_checksum(const char *bytes, size_t size, pv_error *error)
{
    uint32_t checksum = pv_stored_checksum(bytes, size);
    char *sealed = malloc(size + sizeof checksum);
    memcpy(sealed, bytes, size);
    memcpy(sealed + size, &checksum, sizeof checksum);
    pv_scene *scene = pv_scene_restore(sealed, size + sizeof checksum, NULL, error);
    free(sealed);
    return scene;
}

static void unknown_sections_go_by_their_tag(void **state)
{
    (void)state;
    small_file file = read_small_file("tests/fixtures/stored/version_1.bin");
    static const char section[] = "name\2\0\0\0\0\0\0\0a";
    size_t end = file.size - sizeof(uint32_t);
    memcpy(file.bytes + end, section, sizeof section);
    pv_error error;
    pv_scene *scene = restore_with_right_checksum(file.bytes, end + sizeof section, &error);
    assert_int_equal(pv_scene_face_count(scene), 6);
    pv_scene_destroy(scene);
    file.bytes[end] = 'N';
    assert_null(restore_with_right_checksum(file.bytes, end + sizeof section, &error));
    assert_non_null(strstr(error.message, "later polyvis"));
}

static void use_or_refuse(const char *bytes, size_t size)
{
    pv_error error = {0};
    pv_scene *scene = restore_with_right_checksum(bytes, size, &error);
    assert_true(scene || error.status == PV_ERROR_FORMAT || error.status == PV_ERROR_LIMIT);
    if (scene) {
        answers given;
        pv_info info;
        assert_int_not_equal(ask(scene, &given), PV_ERROR_MEMORY);
        assert_int_not_equal(pv_scene_info(scene, &info, NULL), PV_ERROR_MEMORY);
        free(save(scene).bytes);
    }
    pv_scene_destroy(scene);
}

static void damage_does_no_harm(void **state)
{
    (void)state;
    small_file file = read_small_file("tests/fixtures/stored/version_1.bin");
    uint64_t seed = 1;
    for (size_t at = 0; at < file.size; at++) {
        assert_null(pv_scene_restore(file.bytes, at, NULL, NULL));
        use_or_refuse(file.bytes, at);
        char sound = file.bytes[at];
        const int changes[] = {sound + 1, sound - 1, sound ^ (1 + random_below(&seed, 255))};
        for (size_t i = 0; i < PV_LENGTH(changes); i++) {
            file.bytes[at] = (char)changes[i];
            assert_null(pv_scene_restore(file.bytes, file.size, NULL, NULL));
            use_or_refuse(file.bytes, file.size - sizeof(uint32_t));
        }
        file.bytes[at] = sound;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_comes_back), cmocka_unit_test(random_meshes_come_back),
        cmocka_unit_test(version_1_still_reads),   cmocka_unit_test(unknown_sections_go_by_their_tag),
        cmocka_unit_test(damage_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
