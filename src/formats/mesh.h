// Filling the builder from a file, and the checks that are the same in every format.
// A `place` is where the thing stands in a text file, and NULL in a binary one.

#pragma once

#include "formats/names.h"

// Makes `value` item `index` of one of the builder's optional arrays, which ends before it.
#define PV_SET_OPTIONAL(reader, array, index, value)                                                                   \
    pv_allocated(reader, ((array).count == (index) || PV_PAD(array, index)) && PV_PUSH(array, value))

// Makes room in an empty builder for what a header counts, once it is known to fit the file.
bool pv_mesh_reserve(const pv_reader *reader, size_t vertices, size_t faces);

static inline bool pv_mesh_add_vertex(pv_reader *reader, const char *place, pv_vec3 vertex)
{
    pv_builder *builder = reader->builder;
    if (pv_vertex_is_finite(vertex)) {
        return pv_allocated(reader, PV_PUSH(builder->vertices, vertex));
    }
    return pv_allocated(reader, PV_PUSH(reader->bad_vertices, (pv_bad_vertex){builder->vertices.count, place}) &&
                                    PV_PUSH(builder->vertices, pv_vec3_make(NAN, NAN, NAN)));
}

static inline bool pv_mesh_add_corner(const pv_reader *reader, size_t vertex)
{
    return pv_allocated(reader, PV_PUSH(reader->builder->corners, (uint32_t)vertex));
}

// A vertex that belongs to one face, as in STL and NFF.
static inline bool pv_mesh_add_own_corner(pv_reader *reader, const char *place, pv_vec3 vertex)
{
    return pv_mesh_add_corner(reader, reader->builder->vertices.count) && pv_mesh_add_vertex(reader, place, vertex);
}

// For formats that count vertices from 0.
__attribute__((cold)) void pv_mesh_report_index(const pv_reader *reader, const char *place, double index,
                                                size_t vertex_count);

__attribute__((cold)) bool pv_mesh_note_short_face(pv_reader *reader, const char *place);

// For a header that counts no faces, though data follow its vertices. Fails if it counts no vertices either.
bool pv_mesh_note_uncounted(const pv_reader *reader, size_t vertex_count);

// Ends a face with the `corner_count` corners that were added last.
static inline bool pv_mesh_end_face(pv_reader *reader, const char *place, size_t corner_count)
{
    pv_builder *builder = reader->builder;
    return (corner_count >= 3 || pv_mesh_note_short_face(reader, place)) &&
           pv_allocated(reader, PV_PUSH(builder->face_ends, (uint32_t)builder->corners.count));
}

// Of the face that was ended last.
static inline bool pv_mesh_set_material(const pv_reader *reader, int32_t material)
{
    pv_builder *builder = reader->builder;
    return material == 0 || PV_SET_OPTIONAL(reader, builder->face_materials, builder->face_ends.count - 1, material);
}

// The colours are as the file has them, until pv_mesh_decode_colors.
bool pv_mesh_color_last_vertex(const pv_reader *reader, const double rgb[3]);
bool pv_mesh_color_last_face(const pv_reader *reader, const double rgb[3]);

// From sRGB to linear. `white` is 255 or 65535; or 0 where the file does not say, which means 1 unless a value
// reaches 2, and then 255.
void pv_mesh_decode_colors(pv_float4 *colors, size_t count, float white);

bool pv_mesh_add_normal(const pv_reader *reader, const double xyz[3]);

// Gives each corner the normal that has its vertex's index, if the file had normals.
bool pv_mesh_use_vertex_normals(const pv_reader *reader);

// Corners get their texture coordinates in order, though not all need have any.
static inline bool pv_mesh_set_uv(const pv_reader *reader, size_t corner, double u, double v)
{
    pv_uv uv = {(float)u, (float)v};
    return PV_SET_OPTIONAL(reader, reader->builder->corner_uvs, corner, uv);
}

// From 0 to 1, whatever the file says.
static inline float pv_share(double value)
{
    return value > 0 ? (float)(value < 1 ? value : 1) : 0;
}

pv_material pv_matte_material(const double color[3], bool is_srgb, double opacity);
bool pv_mesh_add_material(const pv_reader *reader, const pv_material *material, pv_word name, int32_t *id);

// Makes a new object or group.
bool pv_mesh_add_label(const pv_reader *reader, pv_label kind, pv_word name, int32_t *id);
// Likewise, unless `known`, which holds all of that kind, has the name already. An empty name has id 0.
bool pv_mesh_find_label(const pv_reader *reader, pv_label kind, pv_names *known, pv_word name, int32_t *id);
// Faces from the next one on belong to a new object.
bool pv_mesh_start_object(const pv_reader *reader, pv_word name);

// The limits on what a small file can stand for: the corners that reused meshes add up to, and nodes within nodes.
bool pv_mesh_check_expansion(const pv_reader *reader, double corners);
bool pv_mesh_check_depth(const pv_reader *reader, int depth);

// Checks the limits, that there are faces, and which of them use a vertex that is not finite.
bool pv_mesh_finish(const pv_reader *reader);
