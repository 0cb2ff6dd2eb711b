// The sections of a stored scene. This table is the format: add to its end, and change no row.

#include "formats/stored.h"

#include "base/error.h"

#include <isa-l/crc.h>

#define ARRAY(name) offsetof(pv_builder, name), sizeof *((pv_builder *)NULL)->name.items

// The size is spelled out, so that a change to a struct cannot change the format unnoticed.
#define FIELD(type, name, size, kind)                                                                                  \
    {                                                                                                                  \
        offsetof(type, name), sizeof(char[sizeof(((type *)NULL)->name) == (size) ? (size) : -1]), PV_FIELD_##kind      \
    }
#define SETTING(name, size, kind) FIELD(pv_stored_scene, builder.name, size, kind)

const pv_section pv_sections[] = {
    {"SCEN",
     0,
     0,
     {FIELD(pv_stored_scene, fill_rule, 4, ANY), SETTING(up, 24, FINITE), SETTING(ambient, 12, WEIGHTS),
      SETTING(has_background, 1, FLAG), SETTING(background, 12, WEIGHTS)}},
    {"VIEW",
     0,
     0,
     {SETTING(camera.given, 1, FLAG), SETTING(camera.eye, 24, FINITE), SETTING(camera.target, 24, FINITE),
      SETTING(camera.up, 24, FINITE), SETTING(camera.angle, 8, FINITE), SETTING(camera.width, 4, ANY),
      SETTING(camera.height, 4, ANY), SETTING(camera.spans_edges, 1, FLAG), SETTING(camera.ortho_height, 8, FINITE)}},
    {"VERT", ARRAY(vertices), {FIELD(pv_vec3, at, 24, ANY)}},
    {"CORN", ARRAY(corners), {{0, 4, PV_FIELD_ANY}}},
    {"FACE", ARRAY(face_ends), {{0, 4, PV_FIELD_ANY}}}, // left out when all faces are triangles
    {"HOLE", ARRAY(holes), {FIELD(pv_hole, corner, 4, ANY)}},
    {"CURV",
     ARRAY(curved),
     {FIELD(pv_curved_face, face, 4, ANY), FIELD(pv_curved_face, is_sphere, 1, FLAG),
      FIELD(pv_curved_face, cone.base, 24, ANY), FIELD(pv_curved_face, cone.base_radius, 8, ANY),
      FIELD(pv_curved_face, cone.apex, 24, ANY), FIELD(pv_curved_face, cone.apex_radius, 8, ANY)}},
    {"NORM", ARRAY(normals), {{0, 12, PV_FIELD_ANY}}},
    {"CNRM", ARRAY(corner_normals), {{0, 4, PV_FIELD_ANY}}},
    {"VCOL", ARRAY(vertex_colors), {FIELD(pv_float4, at, 16, WEIGHTS)}},
    {"FCOL", ARRAY(face_colors), {FIELD(pv_float4, at, 16, WEIGHTS)}},
    {"FMAT", ARRAY(face_materials), {{0, 4, PV_FIELD_ANY}}},
    {"MATL",
     ARRAY(materials),
     {FIELD(pv_material, diffuse, 12, WEIGHTS), FIELD(pv_material, specular, 12, WEIGHTS),
      FIELD(pv_material, shininess, 4, WEIGHTS), FIELD(pv_material, reflect, 12, WEIGHTS),
      FIELD(pv_material, transmit, 12, WEIGHTS), FIELD(pv_material, ior, 4, WEIGHTS),
      FIELD(pv_material, emission, 12, WEIGHTS), FIELD(pv_material, texture, 4, ANY)}},
    {"LITE",
     ARRAY(lights),
     {FIELD(pv_light, kind, 4, ANY), FIELD(pv_light, position, 24, FINITE), FIELD(pv_light, color, 12, WEIGHTS)}},
    {"CUVS", ARRAY(corner_uvs), {FIELD(pv_uv, u, 4, ANY), FIELD(pv_uv, v, 4, ANY)}},
    // Names, each ending in a NUL; for each id, 1 + where its name starts, or 0; and the faces where the id changes.
    {"otxt", ARRAY(labels[PV_LABEL_OBJECT].text), {{0, 1, PV_FIELD_ANY}}},
    {"oids", ARRAY(labels[PV_LABEL_OBJECT].names), {{0, 8, PV_FIELD_ANY}}},
    {"orun",
     ARRAY(labels[PV_LABEL_OBJECT].runs),
     {FIELD(pv_label_run, first_face, 4, ANY), FIELD(pv_label_run, id, 4, ANY)}},
    {"gtxt", ARRAY(labels[PV_LABEL_GROUP].text), {{0, 1, PV_FIELD_ANY}}},
    {"gids", ARRAY(labels[PV_LABEL_GROUP].names), {{0, 8, PV_FIELD_ANY}}},
    {"grun",
     ARRAY(labels[PV_LABEL_GROUP].runs),
     {FIELD(pv_label_run, first_face, 4, ANY), FIELD(pv_label_run, id, 4, ANY)}},
    {"mtxt", ARRAY(labels[PV_LABEL_MATERIAL].text), {{0, 1, PV_FIELD_ANY}}},
    {"mids", ARRAY(labels[PV_LABEL_MATERIAL].names), {{0, 8, PV_FIELD_ANY}}},
    {0},
};

pv_status pv_fail_damaged(pv_error *error, const char *cause)
{
    return pv_fail(error, PV_ERROR_FORMAT, "the stored scene is damaged: %s", cause);
}

size_t pv_record_size(const pv_section *section)
{
    size_t size = 0;
    for (const pv_field *field = section->fields; field->size; field++) {
        size += field->size;
    }
    return size;
}

uint32_t pv_stored_checksum(const void *bytes, size_t size)
{
    return crc32_gzip_refl(0, bytes, size);
}
