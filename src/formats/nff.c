// Eric Haines' Neutral File Format: a view, lights, materials, polygons, spheres and cones, as a stream of words in
// which lines mean nothing. Its colours were chosen for a display, so they are sRGB.

#include "base/color.h"
#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/text.h"

#include <float.h>

enum { POLYGON, PATCH, SPHERE, CONE, MATERIAL, LIGHT, BACKGROUND, VIEW };
static const char *const entities[] = {"p", "pp", "s", "c", "f", "l", "b", "v"};

static const float ambient = 0.1F;
static const float no_color = -1; // of a light, until all are counted

bool pv_is_nff(pv_reader reader)
{
    pv_next_word(&reader);
    return pv_word_find(pv_read_word(&reader), entities, PV_LENGTH(entities)) >= 0;
}

static bool next_finite(pv_reader *reader, double *values, int count)
{
    if (!pv_next_reals(reader, values, count)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            return PV_READER_FAIL(reader, reader->at, "a number is not finite");
        }
    }
    return true;
}

static bool next_color(pv_reader *reader, float color[3])
{
    double encoded[3];
    if (!next_finite(reader, encoded, 3)) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        color[i] = pv_srgb_to_linear(encoded[i]);
    }
    return true;
}

static bool read_resolution(pv_reader *reader, pv_file_camera *camera)
{
    size_t width = 0;
    size_t height = 0;
    if (!pv_next_count(reader, "the width", &width) || !pv_next_count(reader, "the height", &height)) {
        return false;
    }
    if (width == 0 || height == 0 || width > INT32_MAX || height > INT32_MAX) {
        return PV_READER_FAIL(reader, reader->at, "%zu by %zu is not the size of a picture", width, height);
    }
    camera->width = (int32_t)width;
    camera->height = (int32_t)height;
    return true;
}

static bool read_view(pv_reader *reader)
{
    const char *place = reader->at;
    pv_file_camera camera = {.given = true, .width = 512, .height = 512};
    double hither = 0;
    const struct {
        const char *keyword, *quoted; // the second is NULL for what may be left out
        double *values;
        int count;
    } parts[] = {{"from", "\"from\"", camera.eye.at, 3},
                 {"at", "\"at\"", camera.target.at, 3},
                 {"up", "\"up\"", camera.up.at, 3},
                 {"angle", "\"angle\"", &camera.angle, 1},
                 {"hither", NULL, &hither, 1}};
    for (size_t i = 0; i < PV_LENGTH(parts); i++) {
        pv_next_word(reader);
        bool present = pv_accept(reader, parts[i].keyword);
        if (!present && parts[i].quoted) {
            return PV_FAIL_EXPECTED(reader, parts[i].quoted);
        }
        if (present && !next_finite(reader, parts[i].values, parts[i].count)) {
            return false;
        }
    }
    pv_next_word(reader);
    if (pv_accept(reader, "resolution") && !read_resolution(reader, &camera)) {
        return false;
    }
    if (camera.angle <= 0 || camera.angle >= 180) {
        return PV_READER_FAIL(reader, place, "the view's angle must lie between 0 and 180 degrees");
    }
    if (pv_max_norm(pv_sub(camera.target, camera.eye)) == 0 || pv_max_norm(camera.up) == 0) {
        return PV_READER_FAIL(reader, place, "the view's \"from\" and \"at\" must differ, and \"up\" must not be zero");
    }
    reader->builder->camera = camera;
    reader->builder->up = camera.up;
    return true;
}

static bool read_light(pv_reader *reader)
{
    pv_light light = {.kind = PV_LIGHT_POINT, .color = {no_color}};
    if (!next_finite(reader, light.position, 3)) {
        return false;
    }
    double first = 0;
    bool has_color = pv_next_word(reader) && pv_parse_real(reader->at, '.', &first);
    return (!has_color || next_color(reader, light.color)) &&
           pv_allocated(reader, PV_PUSH(reader->builder->lights, light));
}

// A surface faces only some of the lights, so n of them share out more than 1: n^0.3.
static void share_light(pv_builder *builder)
{
    for (size_t i = 0; i < builder->lights.count; i++) {
        float *color = builder->lights.items[i].color;
        if (color[0] == no_color) {
            color[0] = color[1] = color[2] = (float)pow((double)builder->lights.count, -0.7);
        }
    }
    builder->ambient[0] = builder->ambient[1] = builder->ambient[2] = ambient;
}

static bool read_material(pv_reader *reader)
{
    enum { KD, KS, SHINE, TRANSMITTANCE, IOR, WEIGHTS };
    float color[3];
    double weights[WEIGHTS];
    if (!next_color(reader, color) || !next_finite(reader, weights, WEIGHTS)) {
        return false;
    }
    for (int i = 0; i < WEIGHTS; i++) {
        if (weights[i] < 0 || weights[i] > FLT_MAX) {
            return PV_READER_FAIL(reader, reader->at, "a material's value is negative or too large");
        }
    }
    pv_material material = {.shininess = (float)weights[SHINE], .ior = weights[IOR] > 0 ? (float)weights[IOR] : 1};
    for (int i = 0; i < 3; i++) {
        material.diffuse[i] = (float)weights[KD] * color[i];
        material.specular[i] = material.reflect[i] = (float)weights[KS];
        material.transmit[i] = (float)weights[TRANSMITTANCE] * color[i];
    }
    return pv_allocated(reader, PV_PUSH(reader->builder->materials, material));
}

// A material holds until the next one.
static bool use_last_material(const pv_reader *reader)
{
    return pv_mesh_set_material(reader, (int32_t)reader->builder->materials.count - 1);
}

static bool read_corner_normal(pv_reader *reader)
{
    pv_builder *builder = reader->builder;
    double normal[3];
    return pv_next_reals(reader, normal, 3) && pv_mesh_add_normal(reader, normal) &&
           PV_SET_OPTIONAL(reader, builder->corner_normals, builder->corners.count - 1,
                           (uint32_t)builder->normals.count);
}

static bool read_polygon(pv_reader *reader, bool has_normals)
{
    const char *place = reader->at;
    size_t corner_count = 0;
    if (!pv_next_count(reader, "the number of corners", &corner_count)) {
        return false;
    }
    for (size_t i = 0; i < corner_count; i++) {
        pv_vec3 vertex;
        if (!pv_next_reals(reader, vertex.at, 3) || !pv_mesh_add_own_corner(reader, reader->at, vertex) ||
            (has_normals && !read_corner_normal(reader))) {
            return false;
        }
    }
    return pv_mesh_end_face(reader, place, corner_count) && use_last_material(reader);
}

static bool read_curved(pv_reader *reader, bool is_sphere)
{
    pv_builder *builder = reader->builder;
    pv_curved_face face = {.face = (uint32_t)builder->face_ends.count, .is_sphere = is_sphere};
    pv_cone *cone = &face.cone;
    if (!next_finite(reader, cone->base, 3) || !next_finite(reader, &cone->base_radius, 1) ||
        (!is_sphere && !(next_finite(reader, cone->apex, 3) && next_finite(reader, &cone->apex_radius, 1)))) {
        return false;
    }
    if (fmin(cone->base_radius, cone->apex_radius) < 0 && fmax(cone->base_radius, cone->apex_radius) > 0) {
        return PV_READER_FAIL(reader, reader->at, "a cone's radii have opposite signs");
    }
    return pv_allocated(reader, PV_PUSH(builder->curved, face) &&
                                    PV_PUSH(builder->face_ends, (uint32_t)builder->corners.count)) &&
           use_last_material(reader);
}

static bool read_entity(pv_reader *reader)
{
    pv_word keyword = pv_read_word(reader);
    int kind = pv_word_find(keyword, entities, PV_LENGTH(entities));
    switch (kind) {
    case POLYGON:
    case PATCH:
        return read_polygon(reader, kind == PATCH);
    case SPHERE:
    case CONE:
        return read_curved(reader, kind == SPHERE);
    case MATERIAL:
        return read_material(reader);
    case LIGHT:
        return read_light(reader);
    case BACKGROUND:
        return next_color(reader, reader->builder->background);
    case VIEW:
        return read_view(reader);
    default:
        reader->at = keyword.start;
        return PV_FAIL_EXPECTED(reader, "one of NFF's keywords (v, b, l, f, p, pp, s, c)");
    }
}

bool pv_read_nff(pv_reader *reader)
{
    pv_builder *builder = reader->builder;
    builder->has_background = true;
    memset(builder->background, 0, sizeof builder->background);
    while (pv_next_word(reader)) {
        if (!pv_text_skip_mark(reader) && !read_entity(reader)) {
            return false;
        }
    }
    share_light(builder);
    return true;
}
