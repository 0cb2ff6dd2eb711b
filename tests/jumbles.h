// Random scenes of faces that pierce each other, and the small pictures that the tests take of them.

#pragma once

#include "images.h"

enum { WIDTH = 150, HEIGHT = 90 };

static const pv_render_options SCAN = {.method = PV_METHOD_SCANLINE, .outputs = EVERYTHING};

// Faces that pierce each other everywhere: triangles of all sizes, and tangled polygons with tangled holes.
static inline pv_builder *jumble(uint64_t *seed, pv_vec3 center)
{
    shape mesh = {0};
    for (int i = 0; i < 400; i++) {
        pv_vec3 at = pv_add(center, random_point(seed, 1));
        double size = i % 20 ? random_between(seed, 0.002, 0.2) : 1;
        pv_vec3 corners[3];
        for (int corner = 0; corner < 3; corner++) {
            corners[corner] = pv_add(at, random_point(seed, size));
        }
        add_ring(&mesh, corners, 3, false);
    }
    for (int i = 0; i < 12; i++) {
        frame plane = random_frame(seed, 0.8);
        for (int ring = 0; ring <= i % 3; ring++) {
            pv_vec3 corners[40];
            int count = ring ? 5 : 5 + 3 * i;
            for (int corner = 0; corner < count; corner++) {
                pv_vec3 flat = random_point(seed, 1);
                corners[corner] = pv_add(center, place(&plane, pv_vec3_make(flat.x, flat.y, 0)));
            }
            add_ring(&mesh, corners, count, ring > 0);
        }
    }
    pv_builder *builder = builder_of(&mesh);
    shape_free(&mesh);
    for (int i = 0; i < 4; i++) {
        pv_vec3 a = pv_add(center, random_point(seed, 1));
        pv_vec3 b = pv_add(center, random_point(seed, 1));
        pv_sphere sphere = {.center = {a.x, a.y, a.z}, .radius = 0.2};
        pv_cone cone = {.base = {a.x, a.y, a.z}, .apex = {b.x, b.y, b.z}, .base_radius = 0.1, .apex_radius = 0.05 * i};
        assert_int_equal(pv_builder_add_sphere(builder, &sphere, NULL), PV_OK);
        assert_int_equal(pv_builder_add_cone(builder, &cone, NULL), PV_OK);
    }
    return builder;
}

static inline pv_scene *plain_jumble(uint64_t seed)
{
    return commit(jumble(&seed, (pv_vec3){0}), PV_FILL_EVENODD);
}

// Large flat faces under the default lamps, with highlights from none to sharp, and one face brighter than white.
// With an odd seed they have normals or colours at their corners, which some faces' corners share.
static inline pv_scene *flat_jumble(uint64_t seed)
{
    static const float exponents[] = {0, 1, 2, 12, 28, 90, 400, 5000};
    bool has_extras = seed % 2;
    pv_builder *builder = pv_builder_create(NULL);
    for (int i = 0; i < 24; i++) {
        float gray = i == 0 ? 3 : (float)random_between(&seed, 0, i % 3 ? 0.8 : 0.02);
        float gloss = i % 5 ? 0.9F : 0;
        pv_material material = {{gray, gray / 2, gray}, {gloss, gloss, gloss}, .shininess = exponents[i % 8]};
        pv_vec3 corners[3] = {random_point(&seed, 1), random_point(&seed, 1), random_point(&seed, 1)};
        pv_mesh mesh = {.vertices.data = corners,
                        .vertex_count = 3,
                        .indices = (int32_t[]){0, 1, 2},
                        .index_count = 3,
                        .face_count = 1};
        pv_vec3 extras[3] = {pv_add(random_point(&seed, 0.4), pv_vec3_make(0.5, 0.5, 0.5))};
        extras[1] = extras[0];
        extras[2] = i % 3 ? extras[0] : pv_vec3_make(1, 0, 0.2);
        *(i % 2 ? &mesh.vertex_normals : &mesh.vertex_colors) = (pv_reals){.data = has_extras ? extras : NULL};
        assert_int_equal(pv_builder_add_material(builder, &material, &mesh.material, NULL), PV_OK);
        assert_int_equal(pv_builder_add_mesh(builder, &mesh, NULL), PV_OK);
    }
    return commit(builder, PV_FILL_EVENODD);
}
