// Names and textures through the public builder.

#include "polyvis.h"
#include "testing.h"

static const float corners[] = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0};
static const int32_t ring[] = {0, 1, 2, 3};
static const pv_mesh square = {.vertices = {corners, PV_FLOAT32, 0},
                               .vertex_count = 4,
                               .indices = ring,
                               .index_count = 4,
                               .face_count = 1,
                               .corners_per_ring = 4};

static void faces_keep_their_objects(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    pv_mesh mesh = square;
    mesh.object = 1;
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_builder_add_label(builder, PV_LABEL_OBJECT, "table", &mesh.object, NULL), PV_OK);
    assert_int_equal(pv_builder_add_mesh(builder, &square, NULL), PV_OK);
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
    assert_int_equal(pv_builder_add_sphere(builder, &(pv_sphere){.radius = 1}, NULL), PV_OK);
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
    pv_scene *scene = pv_builder_commit(builder, NULL, NULL);
    int32_t ids[] = {3, -1, 0, 2, 1};
    assert_int_equal(pv_scene_labels(scene, PV_LABEL_OBJECT, ids, 5, ids, NULL), PV_OK);
    assert_memory_equal(ids, ((int32_t[]){1, -1, 0, 0, 1}), sizeof ids);
    assert_int_equal(pv_scene_labels(scene, PV_LABEL_GROUP, NULL, 5, ids, NULL), PV_ERROR_ARGUMENT);
    assert_string_equal(pv_scene_label_name(scene, PV_LABEL_OBJECT, 1), "table");
    assert_string_equal(pv_scene_label_name(scene, PV_LABEL_MATERIAL, 0), "");
    assert_null(pv_scene_label_name(scene, PV_LABEL_GROUP, 1));
    pv_scene_destroy(scene);
}

static bool expect_red_over_blue(void *context, const pv_band *band)
{
    (void)context;
    const uint8_t *top = band->color;
    const uint8_t *bottom = band->color + 4;
    assert_true(top[0] > 100 && top[2] == 0 && bottom[2] > 100 && bottom[0] == 0);
    return true;
}

static void a_texture_stands_upright(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    pv_texture texture = {.pixels = (const uint8_t[]){255, 0, 0, 0, 0, 255}, .width = 1, .height = 2, .nearest = true};
    pv_material material = {.diffuse = {1, 1, 1}, .texture = 1};
    pv_mesh mesh = square;
    mesh.vertex_uvs = (pv_reals){corners, PV_FLOAT32, 3 * sizeof(float)};
    assert_int_equal(pv_builder_add_material(builder, &material, NULL, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_builder_add_texture(builder, &texture, &material.texture, NULL), PV_OK);
    assert_int_equal(pv_builder_add_material(builder, &material, &mesh.material, NULL), PV_OK);
    assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
    pv_scene *scene = pv_builder_commit(builder, NULL, NULL);
    pv_camera camera;
    pv_view view = {.width = 1, .height = 2, .projection = PV_ORTHOGRAPHIC, .ortho_height = 1, .has_angles = true};
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    assert_int_equal(pv_render(scene, &camera, NULL, expect_red_over_blue, NULL, NULL, NULL), PV_OK);
    pv_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(faces_keep_their_objects),
                                       cmocka_unit_test(a_texture_stands_upright)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
