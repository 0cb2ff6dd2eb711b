// Materials, colours, normals, lights and views, from the file to the scene.

#include "loading.h"

#include "scene/scene.h"

#define SAMPLES "tests/fixtures/samples/"
#define TRIANGLE "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"

// sRGB 0.5, 0.25 and 128/255 in linear light.
static const double half = 0.21404114, quarter = 0.05087609, byte_128 = 0.21586050;

#define assert_color(color, red, green, blue)                                                                          \
    do {                                                                                                               \
        assert_near((color)[0], red, 1e-6);                                                                            \
        assert_near((color)[1], green, 1e-6);                                                                          \
        assert_near((color)[2], blue, 1e-6);                                                                           \
    } while (0)

static pv_material first_material(const char *model, size_t warnings)
{
    pv_scene *scene = must_load(save_text("model.obj", model).text);
    pv_material material = scene->materials[pv_material_of(scene, 0)];
    assert_int_equal(pv_scene_warning_count(scene), warnings);
    pv_scene_destroy(scene);
    return material;
}

static pv_material material_from(const char *library)
{
    save_text("one.mtl", library);
    return first_material("mtllib one.mtl\nusemtl m\n" TRIANGLE, 0);
}

static void opaque_materials(void **state)
{
    (void)state;
    pv_material m = material_from("newmtl m\nKd 0.5 0.25 0\nKs 0.25\nNs 50\nKe 0 2 0\nNi 1.5\nillum 2\n");
    assert_color(m.diffuse, 0.5, 0.25, 0);
    assert_color(m.specular, 0.25, 0.25, 0.25);
    assert_color(m.emission, 0, 2, 0);
    assert_color(m.reflect, 0, 0, 0);
    assert_color(m.transmit, 0, 0, 0);
    assert_near(m.shininess, 50, 0);
    assert_near(material_from("newmtl m\nKs 1 1 1\nNs 50\nillum 1\n").specular[0], 0, 0);
    assert_near(material_from("newmtl m\nKs 1 1 1\nNs 0\nillum 2\n").specular[0], 0, 0);
    assert_near(material_from("newmtl m\nKd 0 0 0\n").diffuse[0], 0, 0);
    small_file picture = read_small_file("tests/fixtures/samples/house.png");
    save_bytes("wood.png", picture.bytes, picture.size);
    assert_true(material_from("newmtl m\nKd 0 0 0\nmap_Kd wood.png\n").diffuse[0] > 0.2);
    assert_true(material_from("newmtl m\nmap_Kd wood.png\n").diffuse[0] > 0.2);
}

static void mirrors(void **state)
{
    (void)state;
    assert_near(material_from("newmtl m\nKd 0.25\nKs 0.75\nillum 3\n").reflect[0], 0.75, 0);
    assert_near(material_from("newmtl m\nKd 0.5\nKs 0.5\nTf 1 1 1\nillum 4\n").reflect[0], 0, 0);
    pv_material gold = material_from("# Blender 4.2 MTL File\nnewmtl m\nNs 250\nKa 1\nKd 1 0.5 0\nKs 0.5\nillum 3\n");
    assert_color(gold.reflect, 0.25, 0.125, 0);
    assert_color(gold.diffuse, 0.75, 0.375, 0);
}

static void glass(void **state)
{
    (void)state;
    pv_material thin = material_from("newmtl m\nKd 1 0.5 0\nd 0.25\nTr 0.25\nNi 1.5\nillum 9\n");
    assert_color(thin.transmit, 0.75, 0.75, 0.75);
    assert_color(thin.diffuse, 0.25, 0.125, 0);
    assert_near(thin.ior, 1, 0);
    pv_material thick = material_from("newmtl m\nTr 0.5\nTf 0.5 0.25 0\nNi 1.5\nillum 7\n");
    assert_color(thick.transmit, 0.5, 0.25, 0);
    assert_near(thick.ior, 1.5, 0);
    assert_near(material_from("newmtl m\nKd 0\nKs 0.25\nTf 1 1 1\nillum 6\n").transmit[0], 0.75, 0);
    assert_near(material_from("newmtl m\nTr 1\n").transmit[0], 0, 0);
}

static void finding_libraries_and_names(void **state)
{
    (void)state;
    save_text("first.mtl", "newmtl other\nKd 1\n");
    save_text("my parts.mtl", "newmtl Material #2\nKd 1\nnewmtl Material #25\nKd 0.125\n");
    const char *const lines[] = {"my parts.mtl",
                                 "\"my parts.mtl\"",
                                 ".\\my parts.mtl",
                                 "C:\\Users\\me\\my parts.mtl",
                                 "first.mtl  my parts.mtl # both",
                                 "My Parts.MTL"};
    for (size_t i = 0; i < PV_LENGTH(lines); i++) {
        char model[256];
        snprintf(model, sizeof model, "usemtl Material #25\n" TRIANGLE "mtllib %s\n", lines[i]);
        assert_near(first_material(model, 0).diffuse[0], 0.125, 0);
    }
    save_text("joined.mtl", "newmtl a\nmap_Ks a.png\n\xef\xbb\xbfnewmtl m\nKd 0.125\n");
    assert_near(first_material("mtllib joined.mtl\nusemtl m\n" TRIANGLE, 0).diffuse[0], 0.125, 0);
    save_text("pasted.mtl", "newmtl m\nKd 0.125\nKs\xc2\xa0.5\n");
    assert_near(first_material("mtllib pasted.mtl\nusemtl m\n" TRIANGLE, 1).diffuse[0], 0.125, 0);
    save_text("bad.mtl", "newmtl m\nKs spectral steel.rfl\nNs nan\nKd 0.125\n");
    assert_near(first_material("mtllib bad.mtl\nusemtl m\n" TRIANGLE, 1).diffuse[0], 0.125, 0);
}

static void many_materials(void **state)
{
    (void)state;
    enum { COUNT = 200 };
    FILE *model = fopen(in_scratch("many.obj").text, "w");
    FILE *library = fopen(in_scratch("many.mtl").text, "w");
    assert_true(model && library);
    fputs("mtllib many.mtl\n", model);
    for (int i = 0; i < 2 * COUNT; i++) {
        fprintf(model, "usemtl m%d\n" TRIANGLE, i % COUNT);
        fprintf(library, "newmtl m%d\nNs %d\n", 2 * COUNT - 1 - i, 2 * COUNT - i);
    }
    fclose(model);
    fclose(library);
    pv_scene *scene = must_load(in_scratch("many.obj").text);
    assert_int_equal(scene->material_count, COUNT + 1);
    for (int i = 0; i < 2 * COUNT; i++) {
        assert_near(scene->materials[scene->face_materials[i]].shininess, i % COUNT + 1, 0);
    }
    pv_scene_destroy(scene);
}

static void colors_and_normals(void **state)
{
    (void)state;
    pv_scene *obj = must_load(SAMPLES "house.obj");
    assert_color(obj->vertex_colors[3].at, 1, half, 0);
    assert_near(obj->vertex_colors[4].at[3], 0, 0);
    assert_color(obj->normals[obj->triangle_normals[0].vertex[0]].at, 0, 1, 0);
    assert_int_equal(obj->triangle_normals[obj->primitive_count - 1].vertex[0], PV_NO_NORMAL);
    pv_scene_destroy(obj);

    pv_scene *off = must_load(SAMPLES "house.off");
    assert_color(off->vertex_colors[0].at, 1, byte_128, 0);
    assert_color(off->face_colors[0].at, half, quarter, 1);
    assert_near(off->face_colors[1].at[3], 0, 0);
    pv_scene_destroy(off);

    pv_scene *ply = must_load(save_text("a.ply", "ply\nformat ascii 1.0\nelement vertex 3\n"
                                                 "property float nz\nproperty float ny\nproperty float nx\n"
                                                 "property float x\nproperty float y\nproperty float z\n"
                                                 "property float r\nproperty float g\nproperty float b\n"
                                                 "element face 1\nproperty list uchar float texcoord\n"
                                                 "property list uchar int vertex_indices\nproperty uchar red\n"
                                                 "property uchar green\nproperty uchar blue\nend_header\n"
                                                 "1 0 0 0 0 0 0.5 1 0\n4 0 3 1 0 0 0 0 0\n1 0 0 0 1 0 0 0 0\n"
                                                 "2 0.5 0.5 3 0 1 2 1 0 1\n")
                                  .text);
    assert_color(ply->vertex_colors[0].at, half, 1, 0);
    assert_color(ply->face_colors[0].at, 1 / 255.0 / 12.92, 0, 1 / 255.0 / 12.92);
    assert_color(ply->normals[ply->triangle_normals[0].vertex[1]].at, 0.6, 0, 0.8);
    pv_scene_destroy(ply);
}

static void nff_scene(void **state)
{
    (void)state;
    pv_scene *scene = must_load(SAMPLES "house.nff");
    assert_color(scene->background, half, quarter, 1);
    assert_color(scene->lights[0].color, pow(2, -0.7), pow(2, -0.7), pow(2, -0.7));
    assert_color(scene->lights[1].color, 1, half, 0);
    const pv_material *floor_material = &scene->materials[scene->face_materials[0]];
    assert_color(floor_material->diffuse, 0.75, 0.75 * half, 0);
    assert_color(floor_material->reflect, 0.25, 0.25, 0.25);
    assert_near(floor_material->ior, 1, 0);
    const pv_material *window = &scene->materials[scene->face_materials[2]];
    assert_color(window->transmit, 0.5, 0.5 * half, 0.5);
    assert_near(window->ior, 1.5, 0);
    assert_color(scene->normals[scene->triangle_normals[scene->primitive_count - 2].vertex[0]].at, 0, 0, 1);
    pv_scene_destroy(scene);
}

static void stl_stands_on_z(void **state)
{
    (void)state;
    pv_scene *scene = must_load(SAMPLES "house.stl");
    assert_color(scene->up.at, 0, 0, 1);
    pv_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opaque_materials),
        cmocka_unit_test(mirrors),
        cmocka_unit_test(glass),
        cmocka_unit_test(finding_libraries_and_names),
        cmocka_unit_test(many_materials),
        cmocka_unit_test(colors_and_normals),
        cmocka_unit_test(nff_scene),
        cmocka_unit_test(stl_stands_on_z),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
