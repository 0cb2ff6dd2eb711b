// The parts of filling the builder that are not on a reader's hottest path.

#include "formats/mesh.h"

#include "base/color.h"

#include <stdio.h>

enum { MAX_EXPANSION = 300000000, MAX_DEPTH = 1000, MAX_NAME = 1024 };

static bool check_limit(const pv_reader *reader, size_t count, const char *what)
{
    if (count < PV_MAX_COUNT) {
        return true;
    }
    pv_fail(reader->error, PV_ERROR_LIMIT, "%s: has %zu %s, but a scene holds fewer than %u", reader->name, count, what,
            PV_MAX_COUNT);
    return false;
}

// Tables, because their huge pages spare the page faults that are half the cost of reading a binary file.
#define START_AS_TABLE(array, size)                                                                                    \
    (((array).items = pv_table_alloc(size, sizeof *(array).items)) && ((array).capacity = (size), true))

bool pv_mesh_reserve(const pv_reader *reader, size_t vertices, size_t faces)
{
    pv_builder *builder = reader->builder;
    return check_limit(reader, vertices, "vertices") && check_limit(reader, faces, "faces") &&
           pv_allocated(reader, START_AS_TABLE(builder->vertices, vertices) &&
                                    START_AS_TABLE(builder->face_ends, faces) &&
                                    START_AS_TABLE(builder->corners, 3 * faces + 1));
}

void pv_mesh_report_index(const pv_reader *reader, const char *place, double index, size_t vertex_count)
{
    pv_reader_report(reader, place, "face %zu uses vertex %.16g, but the file has %zu vertices, counted from 0",
                     reader->builder->face_ends.count, index, vertex_count);
}

bool pv_mesh_note_short_face(pv_reader *reader, const char *place)
{
    bool warned = reader->has_short_face;
    reader->has_short_face = true;
    return warned || pv_reader_warn(reader, place, "face %zu has fewer than 3 corners; such faces are never seen",
                                    reader->builder->face_ends.count);
}

bool pv_mesh_note_uncounted(const pv_reader *reader, size_t vertex_count)
{
    return vertex_count > 0
               ? pv_reader_warn(reader, NULL, "the header counts no faces; what follows the vertices is read as faces")
               : PV_READER_FAIL(reader, NULL,
                                "the header counts no vertices, though data follow it; fill in its counts");
}

static pv_float4 to_float4(const double values[3], float last)
{
    return (pv_float4){{(float)values[0], (float)values[1], (float)values[2], last}};
}

bool pv_mesh_color_last_vertex(const pv_reader *reader, const double rgb[3])
{
    pv_builder *builder = reader->builder;
    return PV_SET_OPTIONAL(reader, builder->vertex_colors, builder->vertices.count - 1, to_float4(rgb, 1));
}

bool pv_mesh_color_last_face(const pv_reader *reader, const double rgb[3])
{
    pv_builder *builder = reader->builder;
    return PV_SET_OPTIONAL(reader, builder->face_colors, builder->face_ends.count - 1, to_float4(rgb, 1));
}

static float guess_white(const pv_float4 *colors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (int channel = 0; channel < 3; channel++) {
            if (colors[i].at[channel] >= 2 && isfinite(colors[i].at[channel])) {
                return UINT8_MAX;
            }
        }
    }
    return 1;
}

void pv_mesh_decode_colors(pv_float4 *colors, size_t count, float white)
{
    if (count == 0) {
        return;
    }
    white = white > 0 ? white : guess_white(colors, count);
    // Even as decimals, colours seldom have more than 256 values. Each level remembers its last.
    float given[UINT8_MAX + 1] = {0};
    float linear[UINT8_MAX + 1] = {0};
    float to_share = 1 / white;
    for (size_t i = 0; i < count; i++) {
        for (int channel = 0; channel < 3; channel++) {
            float value = colors[i].at[channel];
            size_t level = (size_t)(int)(pv_share(value * to_share) * (UINT8_MAX + 0.5F));
            if (given[level] != value) {
                given[level] = value;
                linear[level] = pv_srgb_to_linear(value / (double)white);
            }
            colors[i].at[channel] = linear[level];
        }
    }
}

bool pv_mesh_add_normal(const pv_reader *reader, const double xyz[3])
{
    return pv_allocated(reader, PV_PUSH(reader->builder->normals, to_float4(xyz, 0)));
}

bool pv_mesh_use_vertex_normals(const pv_reader *reader)
{
    pv_builder *builder = reader->builder;
    if (builder->normals.count == 0) {
        return true;
    }
    if (!pv_allocated(reader, PV_RESERVE(builder->corner_normals, builder->corners.count))) {
        return false;
    }
    for (size_t i = 0; i < builder->corners.count; i++) {
        builder->corner_normals.items[i] = builder->corners.items[i] + 1;
    }
    builder->corner_normals.count = builder->corners.count;
    return true;
}

pv_material pv_matte_material(const double color[3], bool is_srgb, double opacity)
{
    pv_material material = {.ior = 1};
    for (int i = 0; i < 3; i++) {
        material.diffuse[i] = (is_srgb ? pv_srgb_to_linear(color[i]) : pv_share(color[i])) * pv_share(opacity);
        material.transmit[i] = 1 - pv_share(opacity);
    }
    return material;
}

// Each copy of a mesh repeats its name.
static size_t kept_length(pv_word name)
{
    return name.length < MAX_NAME ? name.length : MAX_NAME;
}

bool pv_mesh_add_material(const pv_reader *reader, const pv_material *material, pv_word name, int32_t *id)
{
    pv_builder *builder = reader->builder;
    pv_material copy = *material; // it may be one of those that are about to move
    *id = (int32_t)builder->materials.count;
    return check_limit(reader, builder->materials.count, "materials") &&
           pv_allocated(reader,
                        PV_PUSH(builder->materials, copy) &&
                            pv_labels_name(&builder->labels[PV_LABEL_MATERIAL], *id, name.start, kept_length(name)));
}

bool pv_mesh_add_label(const pv_reader *reader, pv_label kind, pv_word name, int32_t *id)
{
    return pv_allocated(reader, pv_labels_add(&reader->builder->labels[kind], name.start, kept_length(name), id));
}

bool pv_mesh_find_label(const pv_reader *reader, pv_label kind, pv_names *known, pv_word name, int32_t *id)
{
    *id = 0;
    if (name.length == 0) {
        return true;
    }
    size_t count = known->words.count;
    *id = (int32_t)pv_names_add(known, name) + 1;
    return pv_allocated(reader, *id > 0) && (known->words.count == count || pv_mesh_add_label(reader, kind, name, id));
}

bool pv_mesh_start_object(const pv_reader *reader, pv_word name)
{
    int32_t id = 0;
    return pv_mesh_add_label(reader, PV_LABEL_OBJECT, name, &id) &&
           pv_allocated(reader, pv_builder_use_label(reader->builder, PV_LABEL_OBJECT, id));
}

bool pv_mesh_check_expansion(const pv_reader *reader, double corners)
{
    return corners <= MAX_EXPANSION ||
           PV_READER_REFUSE(reader, NULL, "the meshes and their copies come to %.0f corners, past the limit of %d",
                            corners, MAX_EXPANSION);
}

bool pv_mesh_check_depth(const pv_reader *reader, int depth)
{
    return depth <= MAX_DEPTH || PV_READER_REFUSE(reader, NULL, "nodes nest deeper than the limit of %d", MAX_DEPTH);
}

static int compare_bad_vertices(const void *left, const void *right)
{
    size_t a = ((const pv_bad_vertex *)left)->vertex;
    size_t b = ((const pv_bad_vertex *)right)->vertex;
    return (a > b) - (a < b);
}

static const pv_bad_vertex *find_bad_corner(const pv_reader *reader, size_t face)
{
    const pv_builder *builder = reader->builder;
    const pv_bad_vertex *bad = NULL;
    for (size_t i = face ? builder->face_ends.items[face - 1] : 0; !bad && i < builder->face_ends.items[face]; i++) {
        pv_bad_vertex key = {builder->corners.items[i], NULL};
        bad = bsearch(&key, reader->bad_vertices.items, reader->bad_vertices.count, sizeof key, compare_bad_vertices);
    }
    return bad;
}

static bool check_bad_vertices(const pv_reader *reader)
{
    size_t face_count = reader->builder->face_ends.count;
    size_t spoiled = 0;
    const pv_bad_vertex *first = NULL;
    for (size_t face = 0; face < face_count; face++) {
        const pv_bad_vertex *bad = find_bad_corner(reader, face);
        spoiled += bad != NULL;
        first = first ? first : bad;
    }
    if (!first) {
        return true;
    }
    char which[48] = "";
    if (!first->place) {
        snprintf(which, sizeof which, " (the first is vertex %zu)", first->vertex);
    }
    if (spoiled == face_count) {
        return PV_READER_FAIL(reader, first->place, "every face uses a vertex that is not finite%s", which);
    }
    return pv_reader_warn(reader, first->place, "a vertex that is not finite hides %zu of the %zu faces%s", spoiled,
                          face_count, which);
}

bool pv_mesh_finish(const pv_reader *reader)
{
    const pv_builder *builder = reader->builder;
    if (builder->face_ends.count == 0) {
        return builder->vertices.count
                   ? PV_READER_FAIL(reader, NULL, "the file has %zu vertices but no faces", builder->vertices.count)
                   : PV_READER_FAIL(reader, NULL, "the file has no faces");
    }
    return check_limit(reader, builder->vertices.count, "vertices") &&
           check_limit(reader, builder->corners.count, "corners") &&
           check_limit(reader, builder->face_ends.count, "faces") &&
           check_limit(reader, builder->normals.count, "normals") &&
           (reader->bad_vertices.count == 0 || check_bad_vertices(reader));
}
