// CityJSON 1.0 to 2.0, and CityJSONSeq, as a stream: only one object's geometries are ever held as a tree. Keys come in
// any order, so vertices, their transform and the materials are settled when their line of the file ends. A plain
// CityJSON file counts as one such line. Each city object is an object, and each type of them a group.

#include "base/number.h"
#include "formats/city_templates.h"
#include "formats/formats.h"
#include "formats/mesh.h"

#include <stdio.h>

enum { MOST_LEVELS_SHOWN = 8 };

typedef struct {
    int32_t first, count;
} material_range;

typedef struct {
    pv_reader *reader;
    pv_city_palette palette;
    pv_city_faces faces;
    pv_city_templates templates;
    pv_names groups;

    // The level of detail that was asked for. Without a decimal point, it admits its refinements.
    bool has_level, admits_refinements;
    double level;
    double levels_seen[MOST_LEVELS_SHOWN];
    size_t level_count, objects_left_out;

    size_t heightless; // vertices
    bool has_header;
    double scale[3], translate[3];
    material_range header_materials; // the templates' are these

    struct {
        pv_word type;
        bool has_transform;
        size_t first_face;
        material_range materials;
    } line;
    struct {
        pv_word type;
        size_t first_face;
    } object;
} city_file;

bool pv_is_cityjson(pv_reader reader)
{
    return pv_json_mentions(reader, "\"CityObjects\"");
}

// ---- Levels of detail

// A geometry of an object, with its template if it is an instance.
typedef struct {
    const pv_city_template *shape;
    double rank; // the object shows those that rank highest; -INFINITY for never
    bool has_surface;
} candidate;

static void note_level(city_file *city, double level)
{
    size_t i = 0;
    while (i < city->level_count && city->levels_seen[i] != level) {
        i++;
    }
    if (i == city->level_count && i < MOST_LEVELS_SHOWN) {
        city->levels_seen[city->level_count++] = level;
    }
}

static bool rank_geometry(city_file *city, const pv_json *geometry, candidate *ranked)
{
    *ranked = (candidate){.rank = -INFINITY};
    if (pv_word_equals(pv_json_text(pv_json_get(geometry, "type")), "GeometryInstance")) {
        ranked->shape = pv_city_find_template(&city->templates, &city->faces, geometry);
        if (!ranked->shape) {
            return false;
        }
    }
    const pv_city_template *shape = ranked->shape;
    ranked->has_surface = shape ? shape->end_face > shape->first_face : !pv_city_has_no_surface(geometry);
    if (!ranked->has_surface) {
        return true;
    }
    double level = shape ? shape->level : pv_city_level(geometry);
    note_level(city, level);
    if (city->has_level && level == city->level) {
        ranked->rank = INFINITY;
    } else if (!city->has_level || (city->admits_refinements && floor(level) == city->level)) {
        ranked->rank = fmax(level, 0);
    }
    return true;
}

static bool read_geometries(city_file *city, const pv_json *list)
{
    if (pv_json_is_given(list) && list->kind != PV_JSON_ARRAY) {
        return PV_READER_FAIL(city->reader, list->place, "\"geometry\" must be an array");
    }
    double best = -INFINITY;
    bool has_surface = false;
    candidate ranked;
    PV_JSON_FOR_ITEMS (geometry, list) {
        if (!rank_geometry(city, geometry, &ranked)) {
            return false;
        }
        best = fmax(best, ranked.rank);
        has_surface |= ranked.has_surface;
    }
    if (best == -INFINITY) {
        city->objects_left_out += has_surface;
        return true;
    }
    PV_JSON_FOR_ITEMS (geometry, list) {
        if (rank_geometry(city, geometry, &ranked) && ranked.rank == best &&
            !(ranked.shape ? pv_city_add_instance(&city->templates, &city->faces, geometry, ranked.shape)
                           : pv_city_add_geometry(&city->faces, geometry))) {
            return false;
        }
    }
    return true;
}

static bool report_levels(const city_file *city)
{
    const pv_reader *reader = city->reader;
    if (city->objects_left_out == 0) {
        return true;
    }
    if (reader->builder->face_ends.count > 0) {
        return pv_reader_warn(reader, NULL, "objects that lack the level of detail %s are left out: %zu",
                              reader->options.lod, city->objects_left_out);
    }
    char levels[MOST_LEVELS_SHOWN * 16] = "";
    for (size_t i = 0; i < city->level_count; i++) {
        size_t length = strlen(levels);
        snprintf(levels + length, sizeof levels - length, "%s%g", i ? ", " : "", city->levels_seen[i]);
    }
    return PV_READER_FAIL(reader, NULL, "no object has the level of detail %s; the file has %s", reader->options.lod,
                          levels);
}

// ---- Objects

static bool end_object(city_file *city, pv_word name)
{
    pv_reader *reader = city->reader;
    pv_builder *builder = reader->builder;
    size_t first = city->object.first_face;
    pv_word type = city->object.type;
    city->object.first_face = builder->face_ends.count;
    city->object.type = (pv_word){"", 0};
    if (first == builder->face_ends.count) {
        return true;
    }
    int32_t material = 0;
    for (size_t face = first; face < builder->face_ends.count; face++) {
        int32_t *own = &builder->face_materials.items[face];
        if (*own == 0 && material == 0 && !pv_city_material(&city->palette, type, &material)) {
            return false;
        }
        *own = *own ? *own : material;
    }
    int32_t object = 0;
    int32_t group = 0;
    return pv_mesh_add_label(reader, PV_LABEL_OBJECT, name, &object) &&
           pv_mesh_find_label(reader, PV_LABEL_GROUP, &city->groups, type, &group) &&
           pv_allocated(reader, pv_labels_start_run(&builder->labels[PV_LABEL_OBJECT], first, object) &&
                                    pv_labels_start_run(&builder->labels[PV_LABEL_GROUP], first, group));
}

// ---- Lines

static bool read_transform(city_file *city, const pv_json *transform)
{
    city->line.has_transform = pv_json_is_given(transform);
    return !city->line.has_transform ||
           (pv_json_numbers(pv_json_get(transform, "scale"), city->scale, 3) &&
            pv_json_numbers(pv_json_get(transform, "translate"), city->translate, 3) &&
            pv_vec3_is_finite(pv_vec3_from(city->scale)) && pv_vec3_is_finite(pv_vec3_from(city->translate))) ||
           PV_READER_FAIL(city->reader, transform->place,
                          "\"transform\" needs three numbers each in \"scale\" and \"translate\"");
}

// They are X3D's, in sRGB.
static bool read_materials(city_file *city, const pv_json *list)
{
    const pv_reader *reader = city->reader;
    city->line.materials = (material_range){(int32_t)reader->builder->materials.count, (int32_t)pv_json_length(list)};
    PV_JSON_FOR_ITEMS (json, list) {
        double color[3] = {0.8, 0.8, 0.8};
        pv_json_numbers(pv_json_get(json, "diffuseColor"), color, 3);
        const pv_json *transparency = pv_json_get(json, "transparency");
        pv_material material =
            pv_matte_material(color, true, pv_json_is(transparency, PV_JSON_NUMBER) ? 1 - transparency->number : 1);
        int32_t id = 0;
        if (!pv_mesh_add_material(reader, &material, pv_json_text(pv_json_get(json, "name")), &id)) {
            return false;
        }
    }
    return true;
}

static void settle_materials(pv_builder *builder, size_t first_face, size_t end_face, material_range range)
{
    for (size_t face = first_face; face < end_face; face++) {
        int32_t *material = &builder->face_materials.items[face];
        if (*material < 0) {
            int32_t index = PV_CITY_FILE_MATERIAL(*material);
            *material = index < range.count ? range.first + index : 0;
        }
    }
}

static bool check_line_type(city_file *city, const char *place)
{
    if (pv_word_equals(city->line.type, "CityJSONFeature")) {
        return city->has_header ||
               PV_READER_FAIL(city->reader, place,
                              "a CityJSONFeature needs the first line of its sequence, which has the transform");
    }
    if (!pv_word_equals(city->line.type, "CityJSON")) {
        return PV_READER_FAIL(city->reader, place,
                              "expected the \"type\" CityJSON or CityJSONFeature, but found \"%s\"",
                              pv_quote(city->line.type).text);
    }
    for (int i = 0; i < 3 && !city->line.has_transform; i++) {
        city->scale[i] = 1;
        city->translate[i] = 0;
    }
    city->has_header = true;
    city->header_materials = city->line.materials;
    return true;
}

static bool end_line(city_file *city, const char *place)
{
    pv_builder *builder = city->reader->builder;
    if (!check_line_type(city, place) || !pv_city_check_indices(&city->faces)) {
        return false;
    }
    for (size_t i = city->faces.first_vertex; i < builder->vertices.count; i++) {
        double *vertex = builder->vertices.items[i].at;
        city->heightless += vertex[2] == INT32_MIN;
        for (int axis = 0; axis < 3; axis++) {
            double moved = vertex[axis] * city->scale[axis] + city->translate[axis];
            if (isinf(moved) && isfinite(vertex[axis])) {
                return PV_READER_FAIL(city->reader, place, "the \"transform\" takes vertex %zu to infinity",
                                      i - city->faces.first_vertex);
            }
            vertex[axis] = moved;
        }
    }
    for (size_t i = 0; i < city->templates.pending.count; i++) {
        const pv_city_instance *instance = &city->templates.pending.items[i];
        size_t count = instance->shape->end_face - instance->shape->first_face;
        settle_materials(builder, instance->first_face, instance->first_face + count, city->header_materials);
    }
    settle_materials(builder, city->line.first_face, builder->face_ends.count, city->line.materials);
    bool success = pv_city_place_instances(&city->templates, city->reader);
    city->faces.first_vertex = builder->vertices.count;
    city->faces.place_of_highest = NULL;
    city->faces.highest = 0;
    memset(&city->line, 0, sizeof city->line);
    city->line.first_face = builder->face_ends.count;
    return success;
}

// ---- The stream

typedef enum { OTHER, TYPE, TRANSFORM, OBJECTS, VERTICES, APPEARANCE } line_member;

static inline line_member member_of(const pv_json_path *path)
{
    pv_word key = path->steps[1].key;
    return pv_word_equals(key, "vertices")      ? VERTICES
           : pv_word_equals(key, "CityObjects") ? OBJECTS
           : pv_word_equals(key, "type")        ? TYPE
           : pv_word_equals(key, "transform")   ? TRANSFORM
           : pv_word_equals(key, "appearance")  ? APPEARANCE
                                                : OTHER;
}

static pv_json_choice choose(void *context, const pv_json_path *path, pv_json_kind kind)
{
    (void)context;
    if (path->depth == 0) {
        return kind == PV_JSON_OBJECT ? PV_JSON_ENTER : PV_JSON_GATHER;
    }
    pv_word key = path->steps[path->depth].key;
    switch (member_of(path)) {
    case VERTICES:
        return path->depth == 2 ? PV_JSON_GATHER : kind == PV_JSON_ARRAY ? PV_JSON_ENTER : PV_JSON_SKIP;
    case OBJECTS:
        if (path->depth < 3) {
            return kind == PV_JSON_OBJECT ? PV_JSON_ENTER : PV_JSON_SKIP;
        }
        return pv_word_equals(key, "geometry") || pv_word_equals(key, "type") ? PV_JSON_GATHER : PV_JSON_SKIP;
    case APPEARANCE:
        if (path->depth == 1) {
            return kind == PV_JSON_OBJECT ? PV_JSON_ENTER : PV_JSON_SKIP;
        }
        return pv_word_equals(key, "materials") ? PV_JSON_GATHER : PV_JSON_SKIP;
    case OTHER:
        return PV_JSON_SKIP;
    default:
        return PV_JSON_GATHER;
    }
}

static bool take(void *context, const pv_json_path *path, const pv_json *value)
{
    city_file *city = context;
    if (path->depth == 0) {
        return PV_READER_FAIL(city->reader, value->place, "expected a JSON object");
    }
    switch (member_of(path)) {
    case VERTICES:
        return pv_city_add_vertex(city->reader, value);
    case OBJECTS:
        if (pv_word_equals(path->steps[3].key, "geometry")) {
            return read_geometries(city, value);
        }
        city->object.type = pv_json_text(value);
        return true;
    case APPEARANCE:
        return read_materials(city, value);
    case TRANSFORM:
        return read_transform(city, value);
    default:
        city->line.type = pv_json_text(value);
        return true;
    }
}

static bool leave(void *context, const pv_json_path *path, const char *place)
{
    return path->depth == 0 ? end_line(context, place) : path->depth == 1 || end_object(context, path->steps[2].key);
}

bool pv_read_cityjson(pv_reader *reader)
{
    city_file city = {.reader = reader, .palette.reader = reader, .object.type = {"", 0}};
    city.faces = (pv_city_faces){.reader = reader, .palette = &city.palette};
    const char *lod = reader->options.lod;
    city.has_level = lod && pv_parse_real(lod, '.', &city.level);
    city.admits_refinements = lod && !strchr(lod, '.');
    reader->builder->up = pv_vec3_make(0, 0, 1);
    const size_t usual_face_bytes = 100;
    size_t faces = pv_bytes_left(reader) / usual_face_bytes;
    bool success =
        pv_mesh_reserve(reader, 3 * faces / 2, faces) &&
        pv_json_read(reader, &(pv_json_visitor){choose, take, leave, &city}) && report_levels(&city) &&
        (city.heightless == 0 || pv_reader_warn(reader, NULL,
                                                "%zu vertices lie at z = -2147483648, which programs write for an "
                                                "unknown height; their faces reach far below the rest",
                                                city.heightless));
    pv_city_palette_free(&city.palette);
    pv_city_templates_free(&city.templates);
    pv_names_free(&city.groups);
    free(city.faces.surfaces.items);
    return success;
}
