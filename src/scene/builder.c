// The builder's life, and everything that is added to it one at a time.

#include "scene/builder.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_WARNINGS = 40 };

// A blue-grey that stands out from a white page and leaves room for a soft highlight.
static const pv_material default_material = {
    .diffuse = {0.46F, 0.52F, 0.61F}, .specular = {0.16F, 0.16F, 0.16F}, .shininess = 28, .ior = 1};

pv_builder *pv_builder_create(pv_error *error)
{
    pv_builder *builder = malloc(sizeof *builder);
    if (builder) {
        *builder = (pv_builder){.ambient = {0.12F, 0.12F, 0.12F}, .up = {{0, 1, 0}}};
    }
    if (!builder || !PV_PUSH(builder->materials, default_material)) {
        free(builder);
        pv_fail_memory(error);
        return NULL;
    }
    return builder;
}

void pv_builder_destroy(pv_builder *builder)
{
    if (!builder) {
        return;
    }
    for (size_t i = 0; i < builder->warnings.count; i++) {
        free(builder->warnings.items[i]);
    }
    free(builder->vertices.items);
    free(builder->corners.items);
    free(builder->face_ends.items);
    free(builder->holes.items);
    free(builder->curved.items);
    free(builder->normals.items);
    free(builder->corner_normals.items);
    free(builder->vertex_colors.items);
    free(builder->face_colors.items);
    free(builder->face_materials.items);
    free(builder->materials.items);
    free(builder->lights.items);
    free((void *)builder->warnings.items);
    free(builder->corner_uvs.items);
    pv_textures_free(&builder->textures);
    for (int kind = 0; kind < PV_LABEL_KINDS; kind++) {
        pv_labels_free(&builder->labels[kind]);
    }
    free(builder);
}

bool pv_builder_warn(pv_builder *builder, const char *format, ...)
{
    if (builder->warnings.count > MAX_WARNINGS) {
        return true;
    }
    pv_error warning = {.message = "more warnings were left out"};
    if (builder->warnings.count < MAX_WARNINGS) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(warning.message, sizeof warning.message, format, arguments);
        va_end(arguments);
    }
    char *text = strdup(warning.message);
    if (!text || !PV_PUSH(builder->warnings, text)) {
        free(text);
        return false;
    }
    return true;
}

pv_status pv_builder_check_material(const pv_builder *builder, int32_t material, const char *name, pv_error *error)
{
    if (material < 0 || (size_t)material >= builder->materials.count) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is %d, but the materials run from 0 to %zu", name, material,
                       builder->materials.count - 1);
    }
    return PV_OK;
}

pv_status pv_check_count(size_t count, size_t extra, const char *things, pv_error *error)
{
    if (extra >= PV_MAX_COUNT || count + extra >= PV_MAX_COUNT) {
        return pv_fail(error, PV_ERROR_LIMIT, "a scene must have fewer than %u %s", PV_MAX_COUNT, things);
    }
    return PV_OK;
}

static pv_status fail_null(const pv_builder *builder, const char *name, pv_error *error)
{
    return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", builder ? name : "builder");
}

static pv_status add_curved(pv_builder *builder, const pv_cone *cone, bool is_sphere, pv_error *error)
{
    size_t face = builder->face_ends.count;
    pv_status status =
        pv_builder_check_material(builder, cone->material, is_sphere ? "sphere.material" : "cone.material", error);
    status = status ? status : pv_check_count(face, 1, "faces", error);
    if (status) {
        return status;
    }
    if (!PV_RESERVE(builder->curved, 1) || !PV_RESERVE(builder->face_ends, 1) ||
        !pv_builder_use_label(builder, PV_LABEL_OBJECT, 0) || !pv_builder_use_label(builder, PV_LABEL_GROUP, 0) ||
        (cone->material != 0 &&
         !(PV_PAD(builder->face_materials, face) && PV_PUSH(builder->face_materials, cone->material)))) {
        return pv_fail_memory(error);
    }
    builder->curved.items[builder->curved.count++] = (pv_curved_face){(uint32_t)face, is_sphere, *cone};
    builder->face_ends.items[builder->face_ends.count++] = (uint32_t)builder->corners.count;
    return PV_OK;
}

pv_status pv_builder_add_sphere(pv_builder *builder, const pv_sphere *sphere, pv_error *error)
{
    if (!builder || !sphere) {
        return fail_null(builder, "sphere", error);
    }
    if (!pv_vec3_is_finite(pv_vec3_from(sphere->center)) || !isfinite(sphere->radius)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "sphere.%s is not finite",
                       isfinite(sphere->radius) ? "center" : "radius");
    }
    pv_cone cone = {.base_radius = sphere->radius, .material = sphere->material};
    memcpy(cone.base, sphere->center, sizeof cone.base);
    return add_curved(builder, &cone, true, error);
}

pv_status pv_builder_add_cone(pv_builder *builder, const pv_cone *cone, pv_error *error)
{
    if (!builder || !cone) {
        return fail_null(builder, "cone", error);
    }
    const char *not_finite = !pv_vec3_is_finite(pv_vec3_from(cone->base))   ? "base"
                             : !pv_vec3_is_finite(pv_vec3_from(cone->apex)) ? "apex"
                             : !isfinite(cone->base_radius)                 ? "base_radius"
                             : !isfinite(cone->apex_radius)                 ? "apex_radius"
                                                                            : NULL;
    if (not_finite) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "cone.%s is not finite", not_finite);
    }
    if ((cone->base_radius < 0 && cone->apex_radius > 0) || (cone->base_radius > 0 && cone->apex_radius < 0)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "cone.base_radius and cone.apex_radius have opposite signs");
    }
    return add_curved(builder, cone, false, error);
}

static bool are_weights(const float *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (!isfinite(values[i]) || values[i] < 0) {
            return false;
        }
    }
    return true;
}

pv_status pv_builder_add_light(pv_builder *builder, const pv_light *light, pv_error *error)
{
    if (!builder || !light) {
        return fail_null(builder, "light", error);
    }
    if (light->kind != PV_LIGHT_POINT && light->kind != PV_LIGHT_DIRECTIONAL) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "light.kind is neither PV_LIGHT_POINT nor PV_LIGHT_DIRECTIONAL");
    }
    pv_vec3 position = pv_vec3_from(light->position);
    if (!pv_vec3_is_finite(position)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "light.position is not finite");
    }
    if (light->kind == PV_LIGHT_DIRECTIONAL && pv_sum_norm(position) == 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "light.position is zero, but a directional light needs a direction");
    }
    if (!are_weights(light->color, 3)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "light.color must be finite and not negative");
    }
    return PV_PUSH(builder->lights, *light) ? PV_OK : pv_fail_memory(error);
}

pv_status pv_builder_add_material(pv_builder *builder, const pv_material *material, int32_t *id, pv_error *error)
{
    if (!builder || !material) {
        return fail_null(builder, "material", error);
    }
    const struct {
        const char *name;
        const float *values;
        int count;
    } fields[] = {{"diffuse", material->diffuse, 3},      {"specular", material->specular, 3},
                  {"shininess", &material->shininess, 1}, {"reflect", material->reflect, 3},
                  {"transmit", material->transmit, 3},    {"ior", &material->ior, 1},
                  {"emission", material->emission, 3}};
    for (size_t i = 0; i < PV_LENGTH(fields); i++) {
        if (!are_weights(fields[i].values, fields[i].count)) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "material.%s must be finite and not negative", fields[i].name);
        }
    }
    if (material->texture < 0 || (size_t)material->texture > builder->textures.samplers.count) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "material.texture is %d, but there are %zu textures, counted from 1",
                       material->texture, builder->textures.samplers.count);
    }
    pv_status status = pv_check_count(builder->materials.count, 1, "materials", error);
    if (status) {
        return status;
    }
    if (!PV_PUSH(builder->materials, *material)) {
        return pv_fail_memory(error);
    }
    if (id) {
        *id = (int32_t)builder->materials.count - 1;
    }
    return PV_OK;
}
