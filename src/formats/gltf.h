// What the parts of the glTF 2.0 reader share. Buffers, accessors, pictures and materials are prepared when first used,
// so a fault in something that is never drawn does no harm. A function that returns false has filled in the error.

#pragma once

#include "formats/affine.h"
#include "formats/json.h"

typedef enum {
    PV_GLTF_ACCESSORS,
    PV_GLTF_VIEWS,
    PV_GLTF_BUFFERS,
    PV_GLTF_CAMERAS,
    PV_GLTF_IMAGES,
    PV_GLTF_MATERIALS,
    PV_GLTF_MESHES,
    PV_GLTF_NODES,
    PV_GLTF_SAMPLERS,
    PV_GLTF_SCENES,
    PV_GLTF_SKINS,
    PV_GLTF_TEXTURES,
    PV_GLTF_LISTS
} pv_gltf_list;

// Element i starts at bytes + i * stride. One that is not given has no bytes.
typedef struct {
    const char *bytes;
    size_t count, stride;
    int components, type; // OpenGL's number for the type
    bool normalized;
} pv_gltf_accessor;

typedef struct {
    int32_t id;    // in the builder
    float tint[3]; // of vertex colours
    bool is_textured;
    size_t uv_set;
    double uv_map[2][3]; // from the file's (u, v, 1) to ours
} pv_gltf_material;

// An item of one of the file's lists, and what was made of it.
typedef struct {
    const pv_json *json;
    bool is_ready;
    void *memory; // freed with the entry
    union {
        pv_word bytes; // of a buffer
        pv_gltf_accessor accessor;
        int32_t texture; // of an image
        pv_gltf_material material;
        struct {
            double corners; // that one use adds, at most
            int32_t group;
        } mesh;
        struct {
            pv_affine to_world;
            bool is_child;
        } node;
    };
} pv_gltf_entry;

typedef struct {
    pv_reader *reader;
    bool is_binary;
    pv_word binary_chunk;
    struct {
        pv_gltf_entry *entries;
        size_t count;
    } lists[PV_GLTF_LISTS];
    size_t bytes_held;
    PV_ARRAY(size_t) shown;       // nodes, depth first
    PV_ARRAY(uint32_t) vertex_of; // by a primitive's own index: 1 + the builder's vertex, if made since it began
    bool warned_of_lines;
} pv_gltf;

// Where a message about `value` points. Lines mean nothing in GLB.
static inline const char *pv_gltf_place(const pv_gltf *gltf, const pv_json *value)
{
    return gltf->is_binary || !value ? NULL : value->place;
}

#define PV_GLTF_FAIL(gltf, value, ...) PV_READER_FAIL((gltf)->reader, pv_gltf_place(gltf, value), __VA_ARGS__)

static inline const pv_json *pv_gltf_extension(const pv_json *object, const char *name)
{
    return pv_json_get(pv_json_get(object, "extensions"), name);
}

static inline bool pv_gltf_refuse_extension(const pv_gltf *gltf, const pv_json *value, pv_word name)
{
    return PV_GLTF_FAIL(gltf, value, "the file needs the extension %s, which is not supported; export it without",
                        pv_quote(name).text);
}

// ---- gltf_data.c

// Makes the lists from the file's top object.
bool pv_gltf_begin(pv_gltf *gltf, const pv_json *root);
void pv_gltf_free(pv_gltf *gltf);

// The entry that `index` names, or NULL after an error. `owner` gives the place if the index is missing.
pv_gltf_entry *pv_gltf_find(pv_gltf *gltf, pv_gltf_list list, const pv_json *index, const pv_json *owner);

// Each leaves its result as it is if the member is missing. One number is bare, and more are an array.
bool pv_gltf_numbers(pv_gltf *gltf, const pv_json *object, const char *key, double *numbers, size_t count);
bool pv_gltf_size(pv_gltf *gltf, const pv_json *object, const char *key, size_t *size);

// The bytes of a data URI or of a file. The caller frees `bytes->items`, even after a failure.
pv_status pv_gltf_read_uri(const pv_gltf *gltf, pv_word uri, pv_bytes *bytes, pv_error *fault);

// The buffer view that the object names.
bool pv_gltf_view(pv_gltf *gltf, const pv_json *object, pv_word *bytes, size_t *stride);

// The accessor that the member names, if there is one. It must have `least_count` elements of `components` or more.
bool pv_gltf_access(pv_gltf *gltf, const pv_json *object, const char *key, int components, size_t least_count,
                    pv_gltf_accessor *accessor);

// The first `count` components of an element. An accessor that is not given leaves `values` as they are.
void pv_gltf_element(const pv_gltf_accessor *accessor, size_t index, double *values, int count);

// ---- gltf_material.c

// The primitive's material; NULL after an error.
const pv_gltf_material *pv_gltf_material_of(pv_gltf *gltf, const pv_json *primitive);

// ---- gltf_mesh.c

// How many corners one use of the mesh adds, at most.
bool pv_gltf_measure_mesh(pv_gltf *gltf, pv_gltf_entry *mesh);

// Adds the mesh's faces.
bool pv_gltf_add_mesh(pv_gltf *gltf, const pv_json *mesh, const pv_json *node, const pv_affine *to_world);
