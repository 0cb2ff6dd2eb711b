// The ray tracer against optics worked out by hand, and its promises: no acne, no leaks, the same pixels everywhere.

#include "shapes.h"

#define X pv_vec3_make(1, 0, 0)
#define Y pv_vec3_make(0, 1, 0)
#define Z pv_vec3_make(0, 0, 1)

enum { SIDE = 65, PIXELS = SIDE * SIDE, MIDDLE = PIXELS / 2 };

static const double AMBIENT = 0.12; // a builder's

typedef struct {
    uint8_t color[PIXELS][4];
    float depth[PIXELS], normal[PIXELS][3];
    int32_t face[PIXELS];
} picture;

static bool keep_band(void *context, const pv_band *band)
{
    picture *whole = context;
    size_t first = (size_t)band->y * SIDE;
    size_t count = (size_t)band->rows * SIDE;
    memcpy(whole->color[first], band->color, count * sizeof *whole->color);
    memcpy(whole->depth + first, band->depth, count * sizeof *whole->depth);
    memcpy(whole->normal[first], band->normal, count * sizeof *whole->normal);
    memcpy(whole->face + first, band->face, count * sizeof *whole->face);
    return true;
}

static void shoot(picture *result, const pv_scene *scene, pv_vec3 eye, pv_vec3 target, pv_render_options options)
{
    pv_view view = {.has_eye = true, .has_target = true, .up = {0.1, 1, 0.2}, .width = SIDE, .height = SIDE};
    memcpy(view.eye, eye.at, sizeof view.eye);
    memcpy(view.target, target.at, sizeof view.target);
    pv_camera camera;
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    options.method = PV_METHOD_RAY;
    options.outputs = PV_OUTPUT_COLOR | PV_OUTPUT_DEPTH | PV_OUTPUT_NORMAL | PV_OUTPUT_FACE;
    options.samples = options.samples ? options.samples : 1;
    assert_int_equal(pv_render(scene, &camera, &options, keep_band, result, NULL, NULL), PV_OK);
}

static double encode(double linear)
{
    return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

static void expect_color(const uint8_t pixel[4], double red, double green, double blue)
{
    assert_near(pixel[0], encode(red), 0.6);
    assert_near(pixel[1], encode(green), 0.6);
    assert_near(pixel[2], encode(blue), 0.6);
}

static int32_t add_material(pv_builder *builder, pv_material material)
{
    int32_t id = 0;
    assert_int_equal(pv_builder_add_material(builder, &material, &id, NULL), PV_OK);
    return id;
}

// Takes the mesh.
static void add_shape(pv_builder *builder, shape *mesh, pv_material material)
{
    pv_mesh faces = mesh_of(mesh);
    faces.material = add_material(builder, material);
    assert_int_equal(pv_builder_add_mesh(builder, &faces, NULL), PV_OK);
    shape_free(mesh);
}

static void add_sheet(pv_builder *builder, pv_vec3 center, double reach, pv_material material)
{
    shape mesh = {0};
    add_parallelogram(&mesh, pv_sub(center, pv_vec3_make(reach, reach, 0)), pv_scale(X, 2 * reach),
                      pv_scale(Y, 2 * reach));
    add_shape(builder, &mesh, material);
}

static void add_light(pv_builder *builder, pv_light_kind kind, pv_vec3 position)
{
    pv_light light = {kind, {position.x, position.y, position.z}, {0.8F, 0.8F, 0.8F}};
    assert_int_equal(pv_builder_add_light(builder, &light, NULL), PV_OK);
}

// Commits the builder, and gives the colour at the origin, seen from `eye`.
static void look_once(uint8_t pixel[4], pv_builder *builder, pv_vec3 eye, pv_render_options options)
{
    static picture result;
    pv_scene *scene = commit(builder, PV_FILL_EVENODD);
    shoot(&result, scene, eye, pv_vec3_make(0, 0, 0), options);
    memcpy(pixel, result.color[MIDDLE], 4);
    pv_scene_destroy(scene);
}

static const pv_material CHALK = {.diffuse = {0.5F, 0.5F, 0.5F}};

static void test_lambert_and_phong(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    add_sheet(builder, pv_vec3_make(0, 0, 0), 1,
              (pv_material){.diffuse = {0.5F, 0.25F, 0}, .specular = {0, 0.5F, 1}, .shininess = 7});
    add_light(builder, PV_LIGHT_POINT, pv_vec3_make(3, 0, 4));
    uint8_t pixel[4];
    look_once(pixel, builder, pv_scale(Z, 2), (pv_render_options){0});
    double lit = AMBIENT + 0.8 * 0.8;
    double highlight = 0.8 * pow(0.8, 7);
    expect_color(pixel, 0.5 * lit, 0.25 * lit + 0.5 * highlight, highlight);
}

static void test_shadows_take_the_colour_of_glass(void **state)
{
    (void)state;
    for (int blocker = 0; blocker < 2; blocker++) {
        pv_builder *builder = pv_builder_create(NULL);
        add_sheet(builder, pv_vec3_make(0, 0, 0), 1, CHALK);
        add_sheet(builder, pv_vec3_make(1, 0, 1), 0.3, (pv_material){.transmit = {1, 0.5F, 0.25F}});
        add_sheet(builder, pv_vec3_make(2, 0, 2), 0.3, blocker ? CHALK : (pv_material){.transmit = {0.5F, 1, 0}});
        add_light(builder, PV_LIGHT_DIRECTIONAL, pv_vec3_make(1, 0, 1));
        uint8_t pixel[4];
        look_once(pixel, builder, pv_scale(Z, 2), (pv_render_options){0});
        double light = blocker ? 0 : 0.8 * sqrt(0.5);
        expect_color(pixel, 0.5 * (AMBIENT + 0.5 * light), 0.5 * (AMBIENT + 0.5 * light), 0.5 * AMBIENT);
    }
}

// A ray at 45 degrees meets glass at the origin. A small lamp waits where Snell's law, or the mirror, sends it.
static void test_refraction_and_total_reflection(void **state)
{
    (void)state;
    double sine = sqrt(0.5) / 1.5;
    const pv_vec3 eyes[] = {{{-1, 0, 1}}, {{-1, 0, -1}}};
    const pv_vec3 lamps[] = {{{2 * sine / sqrt(1 - sine * sine), 0, -2}}, {{2, 0, -2}}};
    for (int from_inside = 0; from_inside < 2; from_inside++) {
        pv_builder *builder = pv_builder_create(NULL);
        add_sheet(builder, pv_vec3_make(0, 0, 0), 1, (pv_material){.transmit = {0.5F, 0.75F, 1}, .ior = 1.5F});
        add_sheet(builder, lamps[from_inside], 0.001, (pv_material){.emission = {1, 1, 0.25F}});
        uint8_t pixel[4];
        look_once(pixel, builder, eyes[from_inside], (pv_render_options){0});
        expect_color(pixel, 0.5, 0.75, 0.25);
    }
}

static void test_depth_and_cutoff_end_a_hall_of_mirrors(void **state)
{
    (void)state;
    const pv_render_options options[] = {{.max_depth = 1}, {.max_depth = 3}, {.max_depth = 9, .cutoff = 0.1}};
    const double sums[] = {1, 1.75, 1.875};
    for (int i = 0; i < 3; i++) {
        pv_builder *builder = pv_builder_create(NULL);
        pv_material mirror = {.reflect = {0.5F, 0.5F, 0.5F}, .emission = {0.25F, 0, 0}};
        add_sheet(builder, pv_vec3_make(0, 0, 0), 1, mirror);
        add_sheet(builder, pv_scale(Z, 3), 1, mirror);
        uint8_t pixel[4];
        look_once(pixel, builder, Z, options[i]);
        expect_color(pixel, 0.25 * sums[i], 0, 0);
    }
}

static void test_glass_shows_the_floor_that_it_stands_on(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    shape block = {0};
    add_box(&block, pv_vec3_make(-1, -1, 0), pv_vec3_make(2, 2, 0.5));
    add_shape(builder, &block, (pv_material){.transmit = {1, 1, 1}, .ior = 1.1F});
    add_sheet(builder, pv_vec3_make(0, 0, 0), 3, (pv_material){.emission = {0.5F, 0, 0}});
    uint8_t pixel[4];
    look_once(pixel, builder, pv_vec3_make(0.3, 0.1, 3), (pv_render_options){0});
    expect_color(pixel, 0.5, 0, 0);
}

// Two slabs that touch are one slab, whichever comes first.
static void test_touching_glass_is_one_piece(void **state)
{
    (void)state;
    double sine = sqrt(0.5) / 1.5;
    for (int first = 0; first < 2; first++) {
        pv_builder *builder = pv_builder_create(NULL);
        for (int i = 0; i < 2; i++) {
            shape slab = {0};
            add_box(&slab, pv_vec3_make(-3, -3, -1 - (i ^ first)), pv_vec3_make(6, 6, 1));
            add_shape(builder, &slab, (pv_material){.transmit = {1, 1, 1}, .ior = 1.5F});
        }
        add_sheet(builder, pv_vec3_make(2 * sine / sqrt(1 - sine * sine) + 1, 0, -3), 0.001,
                  (pv_material){.emission = {0.5F, 0, 0}});
        uint8_t pixel[4];
        look_once(pixel, builder, pv_vec3_make(-1, 0, 1), (pv_render_options){0});
        expect_color(pixel, 0.5, 0, 0);
    }
}

static void test_alpha_is_what_is_not_let_through(void **state)
{
    (void)state;
    pv_builder *builder = pv_builder_create(NULL);
    add_sheet(builder, pv_vec3_make(0, 0, 0), 1,
              (pv_material){.transmit = {0.75F, 0.75F, 0.75F}, .emission = {0.125F, 0, 0.25F}});
    uint8_t pixel[4];
    look_once(pixel, builder, Z, (pv_render_options){.background = PV_BACKGROUND_TRANSPARENT, .samples = 9});
    expect_color(pixel, 0.5, 0, 1);
    assert_int_equal(pixel[3], 64);
}

// A closed room of triangles, polygons and a sphere, with a light inside or outside it.
static pv_scene *make_room(const frame *site, bool light_inside)
{
    enum { CORNERS = 7 };
    shape mesh = {0};
    pv_vec3 ends[2][CORNERS];
    for (int i = 0; i < 2 * CORNERS; i++) {
        ends[i / CORNERS][i % CORNERS] =
            place(site, pv_add(on_circle((double)(i % CORNERS) / CORNERS), pv_scale(Z, i < CORNERS ? -1 : 1)));
    }
    for (int i = 0; i < CORNERS; i++) {
        int next = (i + 1) % CORNERS;
        add_ring(&mesh, (pv_vec3[]){ends[0][i], ends[0][next], ends[1][next], ends[1][i]}, 4, false);
    }
    add_ring(&mesh, ends[0], CORNERS, false);
    add_ring(&mesh, ends[1], CORNERS, false);
    pv_builder *builder = pv_builder_create(NULL);
    add_shape(builder, &mesh, CHALK);
    pv_vec3 ball = place(site, pv_scale(Z, -0.5));
    pv_sphere sphere = {{ball.x, ball.y, ball.z}, 0.2 * pv_length(site->axes[0]), add_material(builder, CHALK)};
    assert_int_equal(pv_builder_add_sphere(builder, &sphere, NULL), PV_OK);
    add_light(builder, PV_LIGHT_POINT, place(site, pv_scale(Z, light_inside ? 0.9 : 1.001)));
    return commit(builder, PV_FILL_EVENODD);
}

// Seen from where the light is, nothing is in shadow. With the light just beyond the wall, everything is.
static void test_no_acne_and_no_leaks_at_any_scale(void **state)
{
    (void)state;
    static picture with;
    static picture without;
    const double scales[] = {1e-9, 1e-3, 1, 20, 1e9};
    uint64_t seed = 5;
    for (size_t i = 0; i < 2 * PV_LENGTH(scales); i++) {
        frame site = random_frame(&seed, scales[i / 2]);
        site.origin = scales[i / 2] == 20 ? pv_vec3_make(450000, 5400000, 0) : site.origin;
        bool inside = i % 2;
        pv_scene *scene = make_room(&site, inside);
        pv_vec3 eye = place(&site, pv_scale(Z, 0.9));
        pv_vec3 target = place(&site, pv_vec3_make(0.5, 0, -1));
        shoot(&with, scene, eye, target, (pv_render_options){.samples = 16});
        shoot(&without, scene, eye, target, (pv_render_options){.samples = 16, .shadows = PV_SHADOWS_OFF});
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            assert_near(with.color[pixel][0], inside ? without.color[pixel][0] : encode(0.5 * AMBIENT), 0.6);
        }
        assert_true(without.color[MIDDLE][0] > encode(0.5 * AMBIENT) + 30);
        pv_scene_destroy(scene);
    }
}

static pv_vec3 on_globe(int around, int up)
{
    pv_vec3 height = on_circle(up / 12.0);
    return pv_add(pv_scale(on_circle(around % 10 / 10.0), height.y), pv_scale(Z, height.x));
}

// A coarse ball with smooth normals, whose faces are triangles or, where they are flat, whole quadrilaterals.
static pv_scene *make_globe(pv_light_kind kind, pv_vec3 light, bool quads)
{
    shape mesh = {0};
    for (int around = 0; around < 10; around++) {
        for (int up = 0; up < 6; up++) {
            pv_vec3 corners[4] = {on_globe(around, up), on_globe(around, up + 1), on_globe(around + 1, up + 1),
                                  on_globe(around + 1, up)};
            add_ring(&mesh, corners, quads ? 4 : 3, false);
            if (!quads) {
                add_triangle(&mesh, corners[0], corners[2], corners[3]);
            }
        }
    }
    pv_builder *builder = pv_builder_create(NULL);
    pv_mesh faces = mesh_of(&mesh);
    faces.vertex_normals = faces.vertices;
    faces.material = add_material(builder, CHALK);
    assert_int_equal(pv_builder_add_mesh(builder, &faces, NULL), PV_OK);
    shape_free(&mesh);
    add_light(builder, kind, light);
    return commit(builder, PV_FILL_EVENODD);
}

// A ball has nothing to shadow it but its facets, which must not show. Nor may light get into it.
static void test_smooth_surfaces_have_smooth_shadows(void **state)
{
    (void)state;
    static picture with;
    static picture without;
    uint64_t seed = 7;
    FOR_EACH_ISA (isa) {
        for (int i = 0; i < 8; i++) {
            frame site = random_frame(&seed, 5);
            pv_scene *scene = make_globe(i % 2 ? PV_LIGHT_POINT : PV_LIGHT_DIRECTIONAL, site.axes[0], i / 2 % 2);
            pv_vec3 centre = {0};
            shoot(&with, scene, site.axes[1], centre, (pv_render_options){0});
            shoot(&without, scene, site.axes[1], centre, (pv_render_options){.shadows = PV_SHADOWS_OFF});
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                assert_near(with.color[pixel][0], without.color[pixel][0], 1.5);
            }
            shoot(&with, scene, pv_scale(site.axes[1], 0.16), centre, (pv_render_options){.samples = 16});
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                assert_near(with.color[pixel][0], encode(0.5 * AMBIENT), 0.6);
            }
            pv_scene_destroy(scene);
        }
    }
}

static pv_scene *make_clutter(void)
{
    uint64_t seed = 6;
    pv_builder *builder = pv_builder_create(NULL);
    const pv_material finishes[] = {{.diffuse = {0.6F, 0.2F, 0.1F}, .specular = {0.4F, 0.4F, 0.4F}, .shininess = 20},
                                    {.diffuse = {0.1F, 0.2F, 0.1F}, .reflect = {0.6F, 0.6F, 0.5F}},
                                    {.reflect = {0.1F, 0.1F, 0.1F}, .transmit = {0.6F, 0.8F, 0.9F}, .ior = 1.4F}};
    for (int i = 0; i < 30; i++) {
        shape mesh = {0};
        frame site = random_frame(&seed, 1);
        pv_vec3 star[7];
        for (int corner = 0; corner < 7; corner++) {
            star[corner] = place(&site, pv_scale(on_circle(corner * (1 + i % 3) % 7 / 7.0), 0.4));
        }
        add_ring(&mesh, star, 7, false);
        add_box(&mesh, random_point(&seed, 1), pv_vec3_make(0.2, 0.3, 0.2));
        add_shape(builder, &mesh, finishes[i % 3]);
        pv_vec3 base = random_point(&seed, 1);
        pv_cone cone = {{base.x, base.y, base.z}, 0.1, {base.x + 0.3, base.y + 0.2, base.z}, 0.05, 1 + i};
        pv_sphere sphere = {{base.y, base.z, base.x}, 0.15, 1 + i};
        assert_int_equal(pv_builder_add_cone(builder, &cone, NULL), PV_OK);
        assert_int_equal(pv_builder_add_sphere(builder, &sphere, NULL), PV_OK);
    }
    add_light(builder, PV_LIGHT_POINT, pv_vec3_make(2, 5, 3));
    add_light(builder, PV_LIGHT_DIRECTIONAL, pv_vec3_make(-1, 1, 1));
    return commit(builder, PV_FILL_EVENODD);
}

static void test_pixels_are_the_same_everywhere(void **state)
{
    (void)state;
    static picture expected[2];
    static picture got;
    const pv_vec3 eye = {{1, 2, 4}};
    bool first = true;
    FOR_EACH_ISA (isa) {
        pv_scene *scene = make_clutter();
        for (int variant = 0; variant < 2 * PV_ACCEL_KINDS; variant++) {
            int culled = variant % 2;
            pv_render_options options = {.samples = culled ? 1 : 4,
                                         .cull_back = culled,
                                         .accel = (pv_accel)(variant / 2),
                                         .threads = 1 + variant};
            shoot(first && variant < 2 ? &expected[culled] : &got, scene, eye, pv_vec3_make(0, 0, 0), options);
            if (!first || variant >= 2) {
                assert_memory_equal(&got, &expected[culled], sizeof got);
            }
        }
        // The maps are of the pixel's centre, whatever the samples.
        pv_hit hit = first_hit(scene, eye, pv_scale(pv_normalize(eye), -1));
        assert_true(hit.face >= 0 && hit.face == expected[0].face[MIDDLE]);
        assert_near(expected[0].depth[MIDDLE], hit.t, 1e-6);
        assert_near(expected[0].normal[MIDDLE][1], hit.normal[1], 1e-6);
        pv_scene_destroy(scene);
        first = false;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lambert_and_phong),
        cmocka_unit_test(test_shadows_take_the_colour_of_glass),
        cmocka_unit_test(test_refraction_and_total_reflection),
        cmocka_unit_test(test_depth_and_cutoff_end_a_hall_of_mirrors),
        cmocka_unit_test(test_glass_shows_the_floor_that_it_stands_on),
        cmocka_unit_test(test_touching_glass_is_one_piece),
        cmocka_unit_test(test_alpha_is_what_is_not_let_through),
        cmocka_unit_test(test_no_acne_and_no_leaks_at_any_scale),
        cmocka_unit_test(test_smooth_surfaces_have_smooth_shadows),
        cmocka_unit_test(test_pixels_are_the_same_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
