// Boundaries nest from solids down to rings. Semantics and materials are arrays that nest beside them, down to the
// surfaces, and null at any depth stands for all below it.

#include "formats/city_geometry.h"

#include "base/color.h"
#include "base/number.h"
#include "formats/mesh.h"

// The first part that a type's name contains gives its colour, in sRGB.
static const struct {
    const char *part;
    uint32_t color;
} colors[] = {
    {"Roof", 0xbf5b45},      {"Wall", 0xe6dfd0},     {"Window", 0x7fa9c9},     {"Door", 0x7a5638},
    {"Ground", 0x8a857c},    {"Floor", 0xb5ab9a},    {"Ceiling", 0xd9d4c9},    {"Closure", 0xc9ced3},
    {"Water", 0x6fa3cf},     {"Plant", 0x86ad68},    {"Vegetation", 0x5d9150}, {"AuxiliaryTraffic", 0xa3b08c},
    {"Marking", 0xf0f0ea},   {"Traffic", 0x858588},  {"Road", 0x858588},       {"Rail", 0x6e6560},
    {"Transport", 0x9d9b98}, {"LandUse", 0xcfc9a3},  {"Relief", 0xb3b88e},     {"Bridge", 0xb0a398},
    {"Tunnel", 0x8f8a86},    {"Building", 0xdcc3a5}, {"Furniture", 0x8c7f9e},  {"", 0xbfbfbf},
};

static bool add_type(pv_city_palette *palette, pv_word type)
{
    size_t row = 0;
    while (!memmem(type.start, type.length, colors[row].part, strlen(colors[row].part))) {
        row++;
    }
    pv_material material = {.ior = 1};
    for (int i = 0; i < 3; i++) {
        material.diffuse[i] = pv_srgb_to_linear((colors[row].color >> (16 - 8 * i) & UINT8_MAX) / (double)UINT8_MAX);
    }
    char *spelling = malloc(type.length);
    if (!spelling || !PV_PUSH(palette->spellings, spelling)) {
        free(spelling);
        return pv_allocated(palette->reader, false);
    }
    type.start = memcpy(spelling, type.start, type.length);
    int32_t id = 0;
    return pv_mesh_add_material(palette->reader, &material, type, &id) &&
           pv_allocated(palette->reader, PV_PUSH(palette->materials, id) && pv_names_add(&palette->types, type) >= 0);
}

bool pv_city_material(pv_city_palette *palette, pv_word type, int32_t *material)
{
    *material = 0;
    if (type.length == 0) {
        return true;
    }
    ptrdiff_t number = pv_names_find(&palette->types, type);
    if (number < 0 && !add_type(palette, type)) {
        return false;
    }
    *material = palette->materials.items[number < 0 ? palette->materials.count - 1 : (size_t)number];
    return true;
}

void pv_city_palette_free(pv_city_palette *palette)
{
    for (size_t i = 0; i < palette->spellings.count; i++) {
        free(palette->spellings.items[i]);
    }
    free((void *)palette->spellings.items);
    free(palette->materials.items);
    pv_names_free(&palette->types);
}

// A number in version 1.0, and a string since.
double pv_city_level(const pv_json *geometry)
{
    const pv_json *stated = pv_json_get(geometry, "lod");
    double level = pv_json_is(stated, PV_JSON_NUMBER) ? stated->number : 0;
    pv_word text = pv_json_text(stated);
    char digits[16] = "";
    memcpy(digits, text.start, text.length < sizeof digits ? text.length : 0);
    const char *first = strpbrk(digits, "0123456789");
    if (first) {
        pv_parse_real(first, '.', &level);
    }
    return level;
}

// How many arrays lie round a surface; 0 for a type that has none.
static int depth_of(pv_word type)
{
    static const struct {
        const char *type;
        int depth;
    } types[] = {{"MultiSurface", 1}, {"CompositeSurface", 1}, {"Solid", 2}, {"MultiSolid", 3}, {"CompositeSolid", 3}};
    for (size_t i = 0; i < PV_LENGTH(types); i++) {
        if (pv_word_equals(type, types[i].type)) {
            return types[i].depth;
        }
    }
    return 0;
}

// A reconstruction that fails may leave a solid whose shells are empty.
static bool is_hollow(const pv_json *list, int depth)
{
    PV_JSON_FOR_ITEMS (item, list) {
        if (depth <= 1 || !is_hollow(item, depth - 1)) {
            return false;
        }
    }
    return pv_json_is(list, PV_JSON_ARRAY);
}

bool pv_city_has_no_surface(const pv_json *geometry)
{
    pv_word type = pv_json_text(pv_json_get(geometry, "type"));
    return pv_word_equals(type, "MultiPoint") || pv_word_equals(type, "MultiLineString") ||
           is_hollow(pv_json_get(geometry, "boundaries"), depth_of(type));
}

static inline bool note_index(pv_city_faces *faces, const pv_json *value, size_t *vertex)
{
    size_t index = 0;
    if (!pv_json_index(value, PV_MAX_COUNT, &index)) {
        return PV_READER_FAIL(faces->reader, value->place, "expected the index of a vertex, from 0 to below %u",
                              PV_MAX_COUNT);
    }
    if (index >= faces->highest) {
        faces->highest = index;
        faces->place_of_highest = value->place;
    }
    *vertex = faces->first_vertex + index;
    return true;
}

bool pv_city_note_index(pv_city_faces *faces, const pv_json *value, size_t *vertex)
{
    return note_index(faces, value, vertex);
}

bool pv_city_check_indices(const pv_city_faces *faces)
{
    size_t count = faces->reader->builder->vertices.count - faces->first_vertex;
    return !faces->place_of_highest || faces->highest < count ||
           PV_READER_FAIL(faces->reader, faces->place_of_highest,
                          "a geometry uses vertex %zu, but there are %zu vertices, counted from 0", faces->highest,
                          count);
}

bool pv_city_add_vertex(pv_reader *reader, const pv_json *vertex)
{
    pv_vec3 point = {{0, 0, 0}};
    bool is_sound = pv_json_length(vertex) == 3;
    for (int i = 0; is_sound && i < 3; i++) {
        const pv_json *value = &vertex[1 + i];
        is_sound = value->kind == PV_JSON_NUMBER || value->kind == PV_JSON_NULL;
        point.at[i] = value->kind == PV_JSON_NUMBER ? value->number : NAN;
    }
    return is_sound ? pv_mesh_add_vertex(reader, vertex->place, point)
                    : PV_READER_FAIL(reader, vertex->place, "a vertex must be three numbers");
}

static bool fail_nesting(const pv_city_faces *faces, const pv_json *value)
{
    return PV_READER_FAIL(faces->reader, value->place,
                          "the boundaries do not nest as deep as the geometry's type says");
}

static bool add_surface(pv_city_faces *faces, const pv_json *rings, int32_t material)
{
    pv_reader *reader = faces->reader;
    pv_builder *builder = reader->builder;
    PV_JSON_FOR_ITEMS (ring, rings) {
        if (ring->kind != PV_JSON_ARRAY) {
            return fail_nesting(faces, ring);
        }
        bool is_hole = ring > rings + 1 && ring->count > 0;
        if (!pv_allocated(reader,
                          PV_RESERVE(builder->corners, ring->count) &&
                              (!is_hole || PV_PUSH(builder->holes, (pv_hole){(uint32_t)builder->corners.count})))) {
            return false;
        }
        for (const pv_json *index = ring + 1; index <= ring + ring->count; index++) {
            size_t vertex = 0;
            if (!note_index(faces, index, &vertex)) {
                return false;
            }
            builder->corners.items[builder->corners.count++] = (uint32_t)vertex;
        }
    }
    return pv_mesh_end_face(reader, rings->place, rings->count ? rings[1].count : 0) &&
           pv_allocated(reader, PV_PUSH(builder->face_materials, material));
}

// The next item of an array that runs beside the boundaries. What is no array stands for each of its items.
static const pv_json *next_beside(const pv_json *values, const pv_json *item)
{
    if (!pv_json_is(values, PV_JSON_ARRAY)) {
        return values;
    }
    const pv_json *next = item == values ? values + 1 : item ? pv_json_after(item) : NULL;
    return next && next < pv_json_after(values) ? next : NULL;
}

static bool add_surfaces(pv_city_faces *faces, const pv_json *list, int depth, const pv_json *semantics,
                         const pv_json *materials)
{
    if (list->kind != PV_JSON_ARRAY) {
        return fail_nesting(faces, list);
    }
    if (depth == 0) {
        size_t index = 0;
        return add_surface(faces, list,
                           pv_json_index(materials, PV_MAX_COUNT, &index)            ? PV_CITY_FILE_MATERIAL(index)
                           : pv_json_index(semantics, faces->surfaces.count, &index) ? faces->surfaces.items[index]
                                                                                     : 0);
    }
    const pv_json *semantic = semantics;
    const pv_json *material = materials;
    PV_JSON_FOR_ITEMS (item, list) {
        semantic = next_beside(semantics, semantic);
        material = next_beside(materials, material);
        if (!add_surfaces(faces, item, depth - 1, semantic, material)) {
            return false;
        }
    }
    return true;
}

bool pv_city_add_geometry(pv_city_faces *faces, const pv_json *geometry)
{
    pv_word type = pv_json_text(pv_json_get(geometry, "type"));
    int depth = depth_of(type);
    const pv_json *boundaries = pv_json_get(geometry, "boundaries");
    if (depth == 0 || !boundaries) {
        return PV_READER_FAIL(faces->reader, geometry->place,
                              depth ? "a %s has no \"boundaries\"" : "CityJSON has no geometry of the type \"%s\"",
                              pv_quote(type).text);
    }
    const pv_json *semantics = pv_json_get(geometry, "semantics");
    faces->surfaces.count = 0;
    PV_JSON_FOR_ITEMS (surface, pv_json_get(semantics, "surfaces")) {
        int32_t material = 0;
        if (!pv_city_material(faces->palette, pv_json_text(pv_json_get(surface, "type")), &material) ||
            !pv_allocated(faces->reader, PV_PUSH(faces->surfaces, material))) {
            return false;
        }
    }
    const pv_json *themes = pv_json_get(geometry, "material");
    const pv_json *theme = pv_json_is(themes, PV_JSON_OBJECT) && themes->count > 0 ? themes + 2 : NULL;
    const pv_json *values = pv_json_get(theme, "values");
    return add_surfaces(faces, boundaries, depth, pv_json_get(semantics, "values"),
                        values ? values : pv_json_get(theme, "value"));
}
