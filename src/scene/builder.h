// The builder: the input as it was given, in world coordinates. Readers append to its arrays directly and check
// their own indices; the public pv_builder_add_ calls check everything. Commit judges the geometry.

#pragma once

#include "scene/scene.h"

#include <string.h>

// Vertices, corners and faces each stay below this, so that ids and counts fit 32 bits with room for triangulation.
#define PV_MAX_COUNT 1000000000U

// A sphere is a cone whose apex is not used.
typedef struct {
    uint32_t face;
    bool is_sphere;
    pv_cone cone;
} pv_curved_face;

// Corner `corner` starts a hole of the face that holds it.
typedef struct {
    uint32_t corner;
} pv_hole;

// The optional arrays may be shorter than what they describe; the missing end counts as zeros.
struct pv_builder {
    PV_ARRAY(pv_vec3) vertices;      // a face with one that is not finite becomes degenerate; readers warn of it
    PV_ARRAY(uint32_t) corners;      // vertex indices, face after face
    PV_ARRAY(uint32_t) face_ends;    // face f is corners from face_ends[f - 1] up to face_ends[f]; none if it is curved
    PV_ARRAY(pv_hole) holes;         // in order
    PV_ARRAY(pv_curved_face) curved; // in order; its cone's `material` is not used

    PV_ARRAY(pv_float4) normals;       // of any length; one that is zero or not finite counts as none
    PV_ARRAY(uint32_t) corner_normals; // optional: 1 + an index into `normals`, or PV_NO_NORMAL
    PV_ARRAY(pv_float4) vertex_colors; // optional: linear, with at[3] = 1
    PV_ARRAY(pv_float4) face_colors;   // optional, likewise
    PV_ARRAY(pv_uv) corner_uvs;        // optional
    PV_ARRAY(int32_t) face_materials;  // optional
    PV_ARRAY(pv_material) materials;   // starts with the default material
    PV_ARRAY(pv_light) lights;
    PV_ARRAY(char *) warnings;
    pv_textures textures;
    pv_labels labels[PV_LABEL_KINDS];

    float ambient[3]; // starts as a default that suits lights which add up to about 1
    bool has_background;
    float background[3]; // linear
    pv_vec3 up;          // starts as y
    pv_file_camera camera;
};

// Keeps a warning for the scene; past a few dozen, only a last one that says there were more. False without memory.
bool pv_builder_warn(pv_builder *builder, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Checks that `material` is one of the builder's. `name` is the argument that gave it.
pv_status pv_builder_check_material(const pv_builder *builder, int32_t material, const char *name, pv_error *error);

// Checks that `extra` more of something, of which there are `count`, stay within PV_MAX_COUNT.
pv_status pv_check_count(size_t count, size_t extra, const char *things, pv_error *error);

// Fills an optional array with zeros up to `length` items. False without memory.
#define PV_PAD(array, length)                                                                                          \
    ((array).count >= (length) ||                                                                                      \
     (PV_RESERVE(array, (length) - (array).count) &&                                                                   \
      (memset((array).items + (array).count, 0, ((length) - (array).count) * sizeof *(array).items),                   \
       (array).count = (length), true)))

// How many of the items, which are in order and start with a uint32_t key, have a key below `key`.
static inline size_t pv_count_below(const void *items, size_t count, size_t item_size, uint32_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (*(const uint32_t *)((const char *)items + middle * item_size) < key) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// Faces from the next one on belong to this object or group. False without memory.
static inline bool pv_builder_use_label(pv_builder *builder, pv_label kind, int32_t id)
{
    return pv_labels_start_run(&builder->labels[kind], builder->face_ends.count, id);
}

// Of unit length, or zero for a vector that has no direction. Floats that it made come back unchanged, so a restored
// scene shades as the saved one did.
static inline pv_float4 pv_shading_normal(pv_vec3 vector)
{
    pv_vec3 unit = fabs(pv_dot(vector, vector) - 1) < 0x1p-22 ? vector : pv_direction_of(vector);
    return pv_vec3_is_finite(unit) ? (pv_float4){{(float)unit.x, (float)unit.y, (float)unit.z, 0}} : (pv_float4){{0}};
}

static inline bool pv_has_direction(pv_float4 normal)
{
    return normal.at[0] != 0 || normal.at[1] != 0 || normal.at[2] != 0;
}

// Float32's largest number, to any count of digits, marks missing heights in terrain. It counts as infinite, since
// beside it all other depths would tie.
static inline bool pv_vertex_is_finite(pv_vec3 vertex)
{
    const double least = 3.4e38 * (1 - 0x1p-23);
    const double most = 3.403e38;
    if (pv_sum_norm(vertex) < least) {
        return true;
    }
    bool finite = pv_vec3_is_finite(vertex);
    for (int axis = 0; axis < 3; axis++) {
        finite &= fabs(vertex.at[axis]) < least || fabs(vertex.at[axis]) > most;
    }
    return finite;
}
