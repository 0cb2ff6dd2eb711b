// The little of assimp's C interface that is used. It is declared here so that the library builds without assimp, and
// works with it once it is installed. Each struct is the start of assimp's own, which versions 5 and 6 share.

#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PV_AI_SETS = 8 };

typedef struct {
    uint32_t length;
    char text[1024];
} pv_ai_string;

typedef struct {
    unsigned count;
    const unsigned *indices;
} pv_ai_face;

typedef struct {
    unsigned kinds, vertex_count, face_count;
    const float (*vertices)[3], (*normals)[3], (*tangents)[3], (*bitangents)[3];
    const float (*colors[PV_AI_SETS])[4];
    const float (*uvs[PV_AI_SETS])[3];
    unsigned uv_components[PV_AI_SETS];
    const pv_ai_face *faces;
    unsigned bone_count;
    const void *bones;
    unsigned material;
    pv_ai_string name;
} pv_ai_mesh;

typedef struct pv_ai_node {
    pv_ai_string name;
    float matrix[16]; // by rows
    const struct pv_ai_node *parent;
    unsigned child_count;
    const struct pv_ai_node *const *children;
    unsigned mesh_count;
    const unsigned *meshes;
} pv_ai_node;

// With a height of 0, it is a file of `width` bytes.
typedef struct {
    unsigned width, height;
    char ending[9];
    const char *bytes;
} pv_ai_texture;

typedef struct {
    unsigned flags;
    const pv_ai_node *root;
    unsigned mesh_count;
    const pv_ai_mesh *const *meshes;
    unsigned material_count;
    const void *const *materials;
    unsigned animation_count;
    const void *animations;
    unsigned texture_count;
    const pv_ai_texture *const *textures;
} pv_ai_scene;

typedef struct {
    size_t size;
    const char *bytes;
} pv_ai_blob;

// Those that return an int return 0 for success.
typedef struct {
    const pv_ai_scene *(*import)(const char *bytes, unsigned size, unsigned steps, const char *ending,
                                 const void *settings);
    void (*release)(const pv_ai_scene *scene);
    const pv_ai_blob *(*to_blob)(const pv_ai_scene *scene, const char *format, unsigned steps);
    const char *(*last_error)(void);
    void *(*create_settings)(void);
    void (*set_integer)(void *settings, const char *name, int value);
    int (*get_floats)(const void *material, const char *key, unsigned use, unsigned index, float *values,
                      unsigned *count);
    int (*get_string)(const void *material, const char *key, unsigned use, unsigned index, pv_ai_string *text);
    unsigned (*build_flags)(void);
} pv_ai_calls;
