// Wavefront OBJ, in one pass. Indices may point ahead, so the highest is checked at the end; material libraries are
// read at the end too, when the names in use are known. Texture coordinates are only noted, and parsed if a picture
// turns out to need them.

#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/mtl.h"
#include "formats/text.h"

#include <inttypes.h>

typedef struct {
    int64_t index; // counting from 1
    const char *place;
} highest_index;

typedef struct {
    pv_reader *reader;
    highest_index vertex, normal;
    pv_names materials, libraries; // material n of the scene has name n - 1
    int32_t material;
    struct {
        pv_names known;
        pv_word name;
    } labels[PV_LABEL_GROUP + 1];
    bool has_new_label; // it takes an id when it gets a face
    PV_ARRAY(const char *) uv_places;
    PV_ARRAY(uint32_t) corner_uvs; // optional: 1 + an index into `uv_places`, or 0
    bool has_free_form, has_unknown;
} obj_file;

// Statements that change no face.
static const char *const ignored[] = {"s",      "l",     "p",     "vp",       "mg",       "usemap",     "maplib",
                                      "cstype", "deg",   "bmat",  "step",     "curv",     "curv2",      "parm",
                                      "trim",   "hole",  "scrv",  "sp",       "end",      "con",        "bevel",
                                      "lod",    "ctech", "stech", "c_interp", "d_interp", "shadow_obj", "trace_obj"};

// Other programs add statements of their own. But "v1" or a stray byte may be a damaged vertex, and to skip that
// would shift every index after it.
static bool could_be_keyword(pv_word word)
{
    for (size_t i = 0; i < word.length; i++) {
        int letter = word.start[i] | 0x20;
        if ((letter < 'a' || letter > 'z') && word.start[i] != '_' && (i < 2 || !pv_is_digit(word.start[i]))) {
            return false;
        }
    }
    return word.length > 0;
}

// A web page may show a model's lines, but does not start as a model does.
bool pv_is_obj(pv_reader reader)
{
    pv_next_word(&reader);
    pv_reader ahead = reader;
    if (!could_be_keyword(pv_read_word(&ahead))) {
        return false;
    }
    for (; pv_next_word(&reader) && *reader.at; pv_skip_line(&reader)) {
        double x = 0;
        if (pv_accept(&reader, "v") && pv_parse_real(pv_after_blanks(reader.at), '.', &x)) {
            return true;
        }
    }
    return false;
}

// After x, y and z comes nothing, a weight that only curves use, or a colour with or without alpha.
static bool read_vertex(pv_reader *reader)
{
    pv_vec3 vertex;
    if (!pv_read_reals(reader, vertex.at, 3) || !pv_mesh_add_vertex(reader, reader->at, vertex)) {
        return false;
    }
    if (pv_at_line_end(reader)) {
        return true;
    }
    double rest[4];
    int count = 0;
    if (!pv_read_rest(reader, rest, PV_LENGTH(rest), &count)) {
        return false;
    }
    if (count == 2) {
        return PV_READER_FAIL(reader, reader->at, "a vertex has 5 numbers, but takes 3, or 6 with a colour");
    }
    return count < 3 || pv_mesh_color_last_vertex(reader, rest);
}

static bool read_normal(pv_reader *reader)
{
    double normal[3];
    if (!pv_read_reals(reader, normal, 3)) {
        return false;
    }
    return (pv_at_line_end(reader) || PV_FAIL_EXPECTED(reader, "the end of the line")) &&
           pv_mesh_add_normal(reader, normal);
}

// Returns `text` itself, and gives 0, where there is no index.
static inline const char *parse_index(const char *text, int64_t *index)
{
    const char *first = pv_is_digit(*text) ? text : pv_skip_sign(text);
    uint64_t digits = 0;
    const char *end = pv_parse_digits(first, &digits);
    if (end == first || end - first >= PV_EXACT_DIGITS) {
        *index = 0;
        return text;
    }
    *index = *text == '-' ? -(int64_t)digits : (int64_t)digits;
    return end;
}

static inline void note_index(highest_index *highest, int64_t index, const char *place)
{
    if (index > highest->index) {
        *highest = (highest_index){index, place};
    }
}

static bool fail_vertex_index(const pv_reader *reader, int64_t index)
{
    if (index == 0) {
        return PV_READER_FAIL(reader, reader->at, "face uses vertex 0, but indices start at 1");
    }
    return PV_READER_FAIL(reader, reader->at, "face uses vertex %" PRId64 ", but only %zu vertices come before it",
                          index, reader->builder->vertices.count);
}

// Counts from 1. One that cannot be right becomes UINT32_MAX.
static inline uint32_t resolve_index(int64_t index, size_t count)
{
    index = index < 0 ? index + 1 + (int64_t)count : index;
    return index > 0 && index < UINT32_MAX ? (uint32_t)index : UINT32_MAX;
}

static inline bool set_corner_uv(obj_file *obj, int64_t index)
{
    size_t corner = obj->reader->builder->corners.count - 1;
    return PV_SET_OPTIONAL(obj->reader, obj->corner_uvs, corner, resolve_index(index, obj->uv_places.count));
}

static inline bool set_corner_normal(obj_file *obj, int64_t index)
{
    pv_builder *builder = obj->reader->builder;
    uint32_t normal = resolve_index(index, builder->normals.count);
    note_index(&obj->normal, normal, obj->reader->at);
    return PV_SET_OPTIONAL(obj->reader, builder->corner_normals, builder->corners.count - 1, normal);
}

// One of v, v/vt, v//vn and v/vt/vn.
static inline bool read_corner(obj_file *obj)
{
    pv_reader *reader = obj->reader;
    int64_t index = 0;
    int64_t texture = 0;
    int64_t normal = 0;
    int64_t unusual = 0; // apart, so that `index` can stay in a register
    const char *end = parse_index(reader->at, &index);
    bool has_vertex = end > reader->at;
    if (*end == '/') {
        end = parse_index(end + 1, &texture);
        end = *end == '/' ? parse_index(end + 1, &normal) : end;
    }
    if (has_vertex && pv_ends_word(*end)) {
        reader->at = end;
    } else if (!pv_read_unusual_integer(reader, "a corner such as 7 or 7/2/5", &unusual)) {
        return false;
    } else {
        index = unusual;
    }
    int64_t vertex = index < 0 ? index + 1 + (int64_t)reader->builder->vertices.count : index;
    if (vertex <= 0) {
        return fail_vertex_index(reader, index);
    }
    note_index(&obj->vertex, vertex, reader->at);
    return pv_mesh_add_corner(reader, (size_t)vertex - 1) && (normal == 0 || set_corner_normal(obj, normal)) &&
           (texture == 0 || set_corner_uv(obj, texture));
}

static bool use_labels(obj_file *obj)
{
    obj->has_new_label = false;
    for (pv_label kind = 0; kind < PV_LENGTH(obj->labels); kind++) {
        int32_t id = 0;
        if (!pv_mesh_find_label(obj->reader, kind, &obj->labels[kind].known, obj->labels[kind].name, &id) ||
            !pv_allocated(obj->reader, pv_builder_use_label(obj->reader->builder, kind, id))) {
            return false;
        }
    }
    return true;
}

static bool read_face(obj_file *obj)
{
    pv_reader *reader = obj->reader;
    size_t corner_count = 0;
    if (obj->has_new_label && !use_labels(obj)) {
        return false;
    }
    for (; !pv_at_line_end(reader); corner_count++) {
        if (!read_corner(obj)) {
            return false;
        }
    }
    if (corner_count < 3 && reader->at == reader->end) {
        return PV_FAIL_EXPECTED(reader, "a corner");
    }
    return pv_mesh_end_face(reader, reader->at, corner_count) && pv_mesh_set_material(reader, obj->material);
}

// Only the first line of a statement that goes on. A backslash that touches the name ends a folder's, and must not
// swallow the vertex after it.
static pv_word read_label(pv_reader *reader)
{
    const char *start = reader->at;
    pv_word name = pv_read_name(reader);
    if (name.length > 1 && pv_is_blank(name.start[name.length - 2])) {
        reader->at = start;
        pv_skip_statement(reader);
    }
    return name;
}

static bool use_material(obj_file *obj)
{
    pv_word name = pv_read_name(obj->reader);
    if (name.length == 0 || pv_word_is(name, "(null)")) { // Blender's name for none
        obj->material = 0;
        return true;
    }
    obj->material = (int32_t)pv_names_add(&obj->materials, name) + 1;
    return pv_allocated(obj->reader, obj->material > 0);
}

static bool skip_statement(obj_file *obj)
{
    pv_reader *reader = obj->reader;
    pv_word keyword = pv_read_word(reader);
    if (!could_be_keyword(keyword)) {
        reader->at = keyword.start;
        return PV_FAIL_EXPECTED(reader, "a keyword such as \"v\" or \"f\"");
    }
    pv_skip_statement(reader);
    if (pv_word_find(keyword, ignored, PV_LENGTH(ignored)) >= 0) {
        return true;
    }
    bool is_free_form = pv_word_is(keyword, "surf");
    bool *seen = is_free_form ? &obj->has_free_form : &obj->has_unknown;
    if (*seen) {
        return true;
    }
    *seen = true;
    return is_free_form
               ? pv_reader_warn(reader, keyword.start, "free-form surfaces are left out; export them as polygons")
               : pv_reader_warn(reader, keyword.start, "unknown statements are ignored; the first is \"%s\"",
                                pv_quote(keyword).text);
}

static bool read_statement(obj_file *obj)
{
    pv_reader *reader = obj->reader;
    if (pv_accept(reader, "v")) {
        return read_vertex(reader);
    }
    if (pv_accept(reader, "f") || pv_accept(reader, "fo")) {
        return read_face(obj);
    }
    if (pv_accept(reader, "vn")) {
        return read_normal(reader);
    }
    if (pv_accept(reader, "vt")) {
        const char *place = reader->at;
        pv_skip_statement(reader);
        return pv_allocated(reader, PV_PUSH(obj->uv_places, place));
    }
    bool is_object = pv_accept(reader, "o");
    if (is_object || pv_accept(reader, "g")) {
        obj->labels[is_object ? PV_LABEL_OBJECT : PV_LABEL_GROUP].name = read_label(reader);
        obj->has_new_label = true;
        return true;
    }
    if (pv_accept(reader, "usemtl")) {
        return use_material(obj);
    }
    if (pv_accept(reader, "mtllib")) {
        pv_word name = pv_read_name(reader);
        return name.length == 0 || pv_allocated(reader, pv_names_add(&obj->libraries, name) >= 0);
    }
    return pv_text_skip_mark(reader) || skip_statement(obj);
}

static bool check_indices(const obj_file *obj)
{
    const pv_reader *reader = obj->reader;
    pv_builder *builder = reader->builder;
    if ((size_t)obj->vertex.index > builder->vertices.count) {
        return PV_READER_FAIL(reader, obj->vertex.place, "face uses vertex %" PRId64 ", but the file has %zu vertices",
                              obj->vertex.index, builder->vertices.count);
    }
    if ((size_t)obj->normal.index <= builder->normals.count) {
        return true;
    }
    for (size_t i = 0; i < builder->corner_normals.count; i++) {
        if (builder->corner_normals.items[i] > builder->normals.count) {
            builder->corner_normals.items[i] = PV_NO_NORMAL;
        }
    }
    return pv_reader_warn(reader, obj->normal.place,
                          "face uses a normal that is not among the file's %zu; such faces are shaded flat",
                          builder->normals.count);
}

// Parses the coordinates once each, since a vertex may have many faces.
static bool read_uvs(const obj_file *obj, pv_uv *uvs)
{
    pv_reader *reader = obj->reader;
    for (size_t i = 0; i < obj->uv_places.count; i++) {
        double uv[2] = {0, 0};
        reader->at = obj->uv_places.items[i];
        if (!pv_read_reals(reader, uv, 1) || !(pv_at_line_end(reader) || pv_read_reals(reader, uv + 1, 1))) {
            return false;
        }
        uvs[i] = (pv_uv){(float)uv[0], (float)uv[1]};
    }
    return true;
}

static bool map_corners(const obj_file *obj, const pv_mtl_map *maps, const pv_uv *uvs)
{
    const pv_reader *reader = obj->reader;
    const pv_builder *builder = reader->builder;
    bool lacks_some = false;
    for (size_t face = 0, first = 0; face < builder->face_materials.count; first = builder->face_ends.items[face++]) {
        int32_t material = builder->face_materials.items[face];
        size_t end = builder->face_ends.items[face];
        bool is_mapped = builder->materials.items[material].texture && end <= obj->corner_uvs.count;
        for (size_t corner = first; is_mapped && corner < end; corner++) {
            uint32_t index = obj->corner_uvs.items[corner];
            lacks_some |= index > obj->uv_places.count;
            is_mapped = index > 0 && index <= obj->uv_places.count;
        }
        for (size_t corner = first; is_mapped && corner < end; corner++) {
            const pv_mtl_map *map = &maps[material - 1];
            pv_uv uv = uvs[obj->corner_uvs.items[corner] - 1];
            if (!pv_mesh_set_uv(reader, corner, uv.u * map->scale[0] + map->offset[0],
                                uv.v * map->scale[1] + map->offset[1])) {
                return false;
            }
        }
    }
    return !lacks_some ||
           pv_reader_warn(reader, NULL,
                          "faces use texture coordinates that are not among the file's %zu; they get one colour",
                          obj->uv_places.count);
}

static bool read_appearance(const obj_file *obj)
{
    const pv_reader *reader = obj->reader;
    pv_mtl_map *maps = calloc(obj->materials.words.count + 1, sizeof *maps);
    bool success =
        pv_allocated(reader, maps != NULL) && pv_read_materials(reader, &obj->libraries, &obj->materials, maps);
    if (success && reader->builder->textures.samplers.count > 0) {
        pv_uv *uvs = calloc(obj->uv_places.count + 1, sizeof *uvs);
        success = pv_allocated(reader, uvs != NULL) && read_uvs(obj, uvs) && map_corners(obj, maps, uvs);
        free(uvs);
    }
    free(maps);
    return success;
}

// Maya and 3ds Max write each object as a group.
static bool make_objects_of_groups(const pv_reader *reader)
{
    pv_labels *labels = reader->builder->labels;
    return labels[PV_LABEL_OBJECT].runs.count > 0 ||
           pv_allocated(reader, pv_labels_copy(&labels[PV_LABEL_OBJECT], &labels[PV_LABEL_GROUP]));
}

bool pv_read_obj(pv_reader *reader)
{
    obj_file obj = {.reader = reader};
    bool success = true;
    while (success && pv_next_word(reader)) {
        success = read_statement(&obj);
    }
    success = success && check_indices(&obj) && read_appearance(&obj) && make_objects_of_groups(reader);
    pv_mesh_decode_colors(reader->builder->vertex_colors.items, reader->builder->vertex_colors.count, 0);
    pv_names_free(&obj.materials);
    pv_names_free(&obj.libraries);
    pv_names_free(&obj.labels[PV_LABEL_OBJECT].known);
    pv_names_free(&obj.labels[PV_LABEL_GROUP].known);
    free((void *)obj.uv_places.items);
    free(obj.corner_uvs.items);
    return success;
}
