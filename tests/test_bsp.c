// The BSP tree: the lecture's example, its fragments and their order, the painter, and rays that walk it.

#include "bsp/bsp.h"
#include "drawings.h"

static pv_fragments order_of(const pv_bsp *tree, pv_bsp_viewer viewer)
{
    pv_fragments fragments;
    assert_int_equal(pv_bsp_order(tree, &viewer, &fragments, NULL), PV_OK);
    return fragments;
}

static pv_vec3 corner_of(const pv_fragments *fragments, size_t fragment, int64_t corner)
{
    int64_t first = fragments->starts[fragment];
    return pv_vec3_from(fragments->corners + 3 * (first + corner % (fragments->starts[fragment + 1] - first)));
}

// Twice the area, along the normal.
static pv_vec3 area_of(const pv_fragments *fragments, size_t fragment)
{
    pv_vec3 sum = {{0, 0, 0}};
    pv_vec3 first = corner_of(fragments, fragment, 0);
    for (int64_t i = 2; i < fragments->starts[fragment + 1] - fragments->starts[fragment]; i++) {
        sum = pv_add(sum, pv_cross(pv_sub(corner_of(fragments, fragment, i - 1), first),
                                   pv_sub(corner_of(fragments, fragment, i), first)));
    }
    return sum;
}

static bool ray_meets(const pv_fragments *fragments, size_t fragment, pv_vec3 origin, pv_vec3 direction)
{
    pv_vec3 normal = area_of(fragments, fragment);
    double t = pv_dot(normal, pv_sub(corner_of(fragments, fragment, 0), origin)) / pv_dot(normal, direction);
    pv_vec3 point = pv_add(origin, pv_scale(direction, t));
    bool inside = t > 1e-9 && isfinite(t);
    for (int64_t i = 0; inside && i < fragments->starts[fragment + 1] - fragments->starts[fragment]; i++) {
        pv_vec3 from = corner_of(fragments, fragment, i);
        inside = pv_dot(pv_cross(pv_sub(corner_of(fragments, fragment, i + 1), from), pv_sub(point, from)), normal) > 0;
    }
    return inside;
}

// Paints the fragments with no regard to depth, and compares that with the ray tracer's faces.
static void check_order(const pv_scene *scene, const pv_bsp *tree, const pv_camera *camera, bool front_to_back)
{
    pv_bsp_viewer viewer = {.parallel = camera->projection == PV_ORTHOGRAPHIC, .front_to_back = front_to_back};
    for (int axis = 0; axis < 3; axis++) {
        viewer.eye[axis] = viewer.parallel ? -camera->forward[axis] : camera->eye[axis];
    }
    pv_fragments fragments = order_of(tree, viewer);
    int32_t *faces = traced_faces(scene, camera, false);
    for (int pixel = 0; pixel < camera->width * camera->height; pixel += 5) {
        int row = pixel / camera->width;
        pv_vec3 origin = under_page(camera, pixel % camera->width + 0.5, row + 0.5, 0);
        pv_vec3 direction = pv_sub(under_page(camera, pixel % camera->width + 0.5, row + 0.5, 1), origin);
        int32_t painted = -1;
        for (size_t i = 0; i < fragments.count && !(front_to_back && painted >= 0); i++) {
            painted = ray_meets(&fragments, i, origin, direction) ? fragments.face[i] : painted;
        }
        assert_int_equal(painted, faces[pixel]);
    }
    free(faces);
    pv_fragments_free(&fragments);
}

// ---- The lecture

// `context` lists the facets, the most wanted as a root first.
static size_t choose_listed(const void *context, const pv_fragment *list, size_t count)
{
    for (const uint32_t *wanted = context;; wanted++) {
        for (size_t i = 0; i < count; i++) {
            if (list[i].facet == *wanted) {
                return i;
            }
        }
    }
}

static void the_lectures_trees(void **state)
{
    (void)state;
    // Upright triangles, seen from above as segments whose front is on their right.
    static const double WALLS[5][4] = {{-4, 1, -2, 1}, {-1, 4, -1, 1}, {2, 0, -2, 0}, {7, -3, 7, -1}, {4, -2, 6, 2}};
    shape mesh = {0};
    for (int i = 0; i < 5; i++) {
        const double *wall = WALLS[i];
        add_triangle(&mesh, pv_vec3_make(wall[0], wall[1], 0), pv_vec3_make(wall[2], wall[3], 0),
                     pv_vec3_make(wall[0], wall[1], 3));
    }
    pv_scene *scene = scene_of(&mesh);
    pv_camera camera;
    pv_view view = {.has_eye = true,
                    .has_target = true,
                    .eye = {-6.1, 2.3, 1.1},
                    .target = {3, -1, 1},
                    .up = {0, 0, 1},
                    .fov = 50,
                    .width = 128,
                    .height = 64};
    assert_int_equal(pv_camera_from_view(&camera, scene, &view, NULL), PV_OK);
    static const uint32_t ROOTS[2][5] = {{2, 1, 3, 0, 4}, {4, 3, 2, 0, 1}};
    for (int choice = 0; choice < 2; choice++) {
        pv_bsp tree;
        pv_bsp_recipe recipe = {
            .facets = &tree.facets, .choose = choose_listed, .context = ROOTS[choice], .meter = &(pv_meter){.done = 0}};
        assert_int_equal(pv_facets_make(&tree.facets, scene, (pv_fineness){.everywhere = 0}, NULL), PV_OK);
        assert_int_equal(pv_bsp_build(&tree.tree, &recipe, NULL), PV_OK);
        pv_fragments fragments = order_of(&tree, (pv_bsp_viewer){.eye = {view.eye[0], view.eye[1], view.eye[2]}});
        char names[32] = "";
        for (size_t i = 0, length = 0; i < fragments.count; i++) {
            names[length++] = (char)('1' + fragments.face[i]);
            double y = corner_of(&fragments, i, 0).y + corner_of(&fragments, i, 1).y + corner_of(&fragments, i, 2).y;
            if (choice == 0 && fragments.face[i] == 4) {
                names[length++] = y > 0 ? 'a' : 'b';
            }
            names[length++] = ' ';
        }
        assert_string_equal(names, choice ? "4 5 3 1 2 " : "4 5b 3 5a 2 1 ");
        check_order(scene, &tree, &camera, false);
        pv_fragments_free(&fragments);
        pv_bsp_tree_free(&tree.tree);
        pv_facets_free(&tree.facets);
    }
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// ---- Properties

static void fragments_keep_area_and_paint_the_traced_faces(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 4 * SCENE_KINDS; round++) {
        shape mesh = hard_scene(&seed, round % SCENE_KINDS);
        pv_scene *scene = commit(builder_of(&mesh), round / SCENE_KINDS % 2 ? PV_FILL_NONZERO : PV_FILL_EVENODD);
        pv_bsp *tree = pv_bsp_create(scene, NULL, NULL);
        pv_fragments fragments = order_of(tree, (pv_bsp_viewer){0});
        double area = 0;
        for (size_t i = 0; i < fragments.count; i++) {
            area += pv_length(area_of(&fragments, i)) / 2;
        }
        pv_info info;
        assert_int_equal(pv_scene_info(scene, &info, NULL), PV_OK);
        assert_near(area, info.area, 1e-11 * info.area);
        assert_int_equal(fragments.count, pv_bsp_describe(tree).fragments);
        for (int turn = 0; turn < 4; turn++) {
            pv_camera camera = hard_camera(&seed, scene, turn);
            check_order(scene, tree, &camera, round % 2);
        }
        pv_fragments_free(&fragments);
        pv_bsp_destroy(tree);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static void many_coplanar_faces_keep_the_lowest_id_nearest(void **state)
{
    (void)state;
    uint64_t seed = 2;
    shape mesh = hard_scene(&seed, 0);
    for (int i = 0; i < 150; i++) {
        pv_vec3 corner = random_point(&seed, 2);
        corner.z = 0.25;
        add_parallelogram(&mesh, corner, pv_vec3_make(i % 2 ? 1 : -1, 0, 0), pv_vec3_make(0, 1, 0));
    }
    pv_scene *scene = scene_of(&mesh);
    pv_bsp *tree = pv_bsp_create(scene, NULL, NULL);
    for (int turn = 0; turn < 6; turn++) {
        pv_camera camera = hard_camera(&seed, scene, turn);
        check_order(scene, tree, &camera, turn % 2);
    }
    pv_bsp_destroy(tree);
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

static void fragments_carry_their_corners_colors(void **state)
{
    (void)state;
    uint64_t seed = 3;
    shape mesh = hard_scene(&seed, 0);
    pv_vec3 *colors = zeroed(mesh.vertices.count, sizeof *colors);
    for (size_t i = 0; i < mesh.vertices.count; i++) {
        colors[i].at[i % 3] = 1; // so a colour is the corners' weights
    }
    pv_builder *builder = pv_builder_create(NULL);
    pv_mesh faces = mesh_of(&mesh);
    faces.vertex_colors.data = colors;
    assert_int_equal(pv_builder_add_mesh(builder, &faces, NULL), PV_OK);
    pv_scene *scene = commit(builder, PV_FILL_EVENODD);
    pv_bsp *tree = pv_bsp_create(scene, NULL, NULL);
    pv_fragments fragments = order_of(tree, (pv_bsp_viewer){.attributes = true});
    assert_true(fragments.count > faces.face_count);
    for (size_t i = 0; i < fragments.count; i++) {
        const pv_vec3 *triangle = mesh.vertices.items + 3 * fragments.face[i];
        pv_vec3 normal = pv_normalize(pv_cross(pv_sub(triangle[1], triangle[0]), pv_sub(triangle[2], triangle[0])));
        for (int64_t corner = fragments.starts[i]; corner < fragments.starts[i + 1]; corner++) {
            const float *weights = fragments.colors + 3 * corner;
            for (int axis = 0; axis < 3; axis++) {
                assert_near(weights[0] * triangle[0].at[axis] + weights[1] * triangle[1].at[axis] +
                                weights[2] * triangle[2].at[axis],
                            fragments.corners[3 * corner + axis], 1e-4);
                assert_near(fragments.normals[3 * corner + axis], normal.at[axis], 1e-6);
            }
        }
    }
    pv_fragments_free(&fragments);
    pv_bsp_destroy(tree);
    pv_scene_destroy(scene);
    free(colors);
    shape_free(&mesh);
}

static void a_tangle_is_refused(void **state)
{
    (void)state;
    uint64_t seed = 4;
    shape mesh = {0};
    for (int i = 0; i < 60; i++) {
        frame in = random_frame(&seed, 1);
        add_parallelogram(&mesh, in.origin, pv_scale(in.axes[0], 3), pv_scale(in.axes[1], 3));
    }
    pv_scene *scene = scene_of(&mesh);
    pv_error error;
    assert_null(pv_bsp_create(scene, &(pv_bsp_options){.max_fragments = 500}, &error));
    assert_int_equal(error.status, PV_ERROR_LIMIT);
    assert_non_null(strstr(error.message, "500 fragments"));
    pv_scene_destroy(scene);
    shape_free(&mesh);
}

// ---- Pictures and rays

typedef struct {
    int32_t faces[96 * 64];
    uint8_t colors[96 * 64 * 4];
} picture;

static bool keep_band(void *context, const pv_band *band)
{
    picture *whole = context;
    size_t count = (size_t)band->rows * (size_t)band->width;
    memcpy(whole->faces + band->y * band->width, band->face, 4 * count);
    memcpy(whole->colors + 4 * band->y * band->width, band->color, 4 * count);
    return true;
}

static picture picture_of(const pv_scene *scene, const pv_camera *camera, pv_render_options options)
{
    picture whole = {0};
    options.outputs = PV_OUTPUT_COLOR | PV_OUTPUT_FACE;
    options.shadows = PV_SHADOWS_OFF;
    assert_int_equal(pv_render(scene, camera, &options, keep_band, &whole, NULL, NULL), PV_OK);
    return whole;
}

// Pixel centres fall on the lattice's edges and corners, and some rays lie in the planes of faces.
static pv_camera lattice_camera(int turn)
{
    return (pv_camera){.projection = turn % 2 ? PV_ORTHOGRAPHIC : PV_PERSPECTIVE,
                       .width = 96,
                       .height = 64,
                       .eye = {0, 1, 8},
                       .right = {1, 0, 0},
                       .down = {0, turn % 3 ? -1 : 1, 0},
                       .forward = {0, 0, -1},
                       .fx = turn % 2 ? 8 : 64,
                       .fy = turn % 2 ? 8 : 64,
                       .cx = 48,
                       .cy = 32};
}

static void the_painter_shows_the_traced_faces(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        uint64_t seed = 5;
        for (int round = 0; round < 3 * SCENE_KINDS; round++) {
            shape mesh = hard_scene(&seed, round % SCENE_KINDS);
            pv_scene *scene = scene_of(&mesh);
            for (int turn = 0; turn < 8; turn++) {
                pv_camera camera = turn < 4 ? hard_camera(&seed, scene, turn) : lattice_camera(turn);
                bool cull_back = round >= 2 * SCENE_KINDS;
                picture painted =
                    picture_of(scene, &camera, (pv_render_options){.method = PV_METHOD_BSP, .cull_back = cull_back});
                picture traced =
                    picture_of(scene, &camera, (pv_render_options){.method = PV_METHOD_RAY, .cull_back = cull_back});
                assert_memory_equal(painted.faces, traced.faces, sizeof traced.faces);
            }
            pv_scene_destroy(scene);
            shape_free(&mesh);
        }
    }
}

// Glass that bends no light looks the same to rays, however the panes pierce each other.
static void the_painter_blends_glass_as_rays_do(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (int round = 0; round < 12; round++) {
        shape mesh = hard_scene(&seed, 3 * (round / 4 % 2));
        pv_scene *scene = scene_with_glass(&mesh);
        pv_camera camera = hard_camera(&seed, scene, round);
        pv_render_options options = {
            .method = PV_METHOD_BSP, .samples = round % 2 ? 4 : 1, .max_depth = 32, .cutoff = -1};
        picture painted = picture_of(scene, &camera, options);
        options.method = PV_METHOD_RAY;
        picture traced = picture_of(scene, &camera, options);
        int wrong = 0;
        for (size_t i = 0; i < sizeof traced.colors; i++) {
            wrong += abs(painted.colors[i] - traced.colors[i]) > 1;
        }
        assert_in_range(wrong, 0, 6);
        assert_memory_equal(painted.faces, traced.faces, sizeof traced.faces);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

static void rays_find_the_same_through_the_tree(void **state)
{
    (void)state;
    enum { RAYS = 1500 };
    uint64_t seed = 7;
    for (int round = 0; round < 2 * SCENE_KINDS; round++) {
        shape mesh = hard_scene(&seed, round % SCENE_KINDS);
        pv_builder *builder = builder_of(&mesh);
        if (round >= SCENE_KINDS) {
            assert_int_equal(pv_builder_add_sphere(builder, &(pv_sphere){{1, 0, 1}, 1, 0}, NULL), PV_OK);
            assert_int_equal(pv_builder_add_cone(builder, &(pv_cone){{-2, 0, 0}, 1, {0, 2, 1}, 0.25, 0}, NULL), PV_OK);
        }
        pv_scene *scene = commit(builder, PV_FILL_EVENODD);
        pv_vec3 origins[RAYS];
        pv_vec3 directions[RAYS];
        for (int i = 0; i < RAYS; i++) {
            origins[i] = i % 2 ? lattice_point(&seed, 4) : random_point(&seed, 5);
            directions[i] = pv_sub(i % 3 ? mesh.vertices.items[random_below(&seed, (int)mesh.vertices.count)]
                                         : random_point(&seed, 2),
                                   origins[i]);
        }
        pv_ray_batch rays = batch_of(origins, directions, RAYS);
        answers usual = ask(scene, &rays, NULL);
        answers walked = ask(scene, &rays, &(pv_query_options){.accel = PV_ACCEL_BSP});
        assert_memory_equal(usual.t, walked.t, RAYS * sizeof *usual.t);
        assert_memory_equal(usual.face, walked.face, RAYS * sizeof *usual.face);
        assert_memory_equal(usual.count, walked.count, RAYS * sizeof *usual.count);
        answers_free(&usual);
        answers_free(&walked);
        pv_scene_destroy(scene);
        shape_free(&mesh);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lectures_trees),
        cmocka_unit_test(fragments_keep_area_and_paint_the_traced_faces),
        cmocka_unit_test(many_coplanar_faces_keep_the_lowest_id_nearest),
        cmocka_unit_test(fragments_carry_their_corners_colors),
        cmocka_unit_test(a_tangle_is_refused),
        cmocka_unit_test(the_painter_shows_the_traced_faces),
        cmocka_unit_test(the_painter_blends_glass_as_rays_do),
        cmocka_unit_test(rays_find_the_same_through_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
