// Reading MTL files. Only materials that the model uses are kept, and the first definition of a name counts.

#include "formats/mtl.h"

#include "formats/image.h"
#include "formats/mesh.h"
#include "formats/mtl_material.h"
#include "formats/sibling.h"
#include "formats/text.h"

#include <float.h>
#include <limits.h>
#include <stdio.h>

// In the order of pv_mtl_value.
static const char *const keywords[PV_MTL_VALUES] = {"ka", "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum"};

enum { MAX_LIBRARIES = 4096 };

typedef struct {
    const pv_reader *model;
    const pv_names *used;
    pv_mtl_material *materials; // one for each name in `used`
    size_t libraries_tried, libraries_lost;
} material_search;

// False, with the cause in the reader's error, if the line is malformed.
static bool read_value(pv_reader *reader, pv_mtl_value which, pv_mtl_material *material)
{
    reader->at = pv_after_blanks(reader->at);
    if (which == PV_MTL_D) {
        pv_accept(reader, "-halo");
    }
    double values[4]; // some exporters add alpha
    int count = 0;
    if (!pv_read_reals(reader, values, 1) || !pv_read_rest(reader, values + 1, 3, &count)) {
        return false;
    }
    if (count < 2) {
        values[1] = values[2] = values[0];
    }
    if (count == 1 || !(fabs(values[0]) + fabs(values[1]) + fabs(values[2]) <= FLT_MAX)) {
        return PV_READER_FAIL(reader, reader->at, "expected one or three finite numbers");
    }
    for (int i = 0; i < 3; i++) {
        material->values[which][i] = (float)fmax(values[i], 0);
    }
    material->given[which] = true;
    return true;
}

static pv_mtl_material *begin_material(const material_search *search, pv_word name, bool by_blender)
{
    ptrdiff_t number = pv_names_find(search->used, name);
    if (number < 0 || search->materials[number].defined) {
        return NULL;
    }
    search->materials[number] = (pv_mtl_material){.defined = true, .by_blender = by_blender};
    return &search->materials[number];
}

static bool warn_of(const material_search *search, const pv_error *fault, const char *outcome)
{
    return pv_allocated(search->model, pv_builder_warn(search->model->builder, "%s; %s", fault->message, outcome));
}

// One that has a no-break space in it, say, would be passed over as unknown.
static bool check_keyword(pv_reader *reader, pv_word keyword)
{
    bool is_plain = keyword.length > 0;
    for (size_t i = 0; i < keyword.length; i++) {
        is_plain &= (unsigned char)keyword.start[i] <= '~';
    }
    reader->at = keyword.start;
    return is_plain || PV_FAIL_EXPECTED(reader, "a keyword such as \"Kd\"");
}

static bool read_statements(const material_search *search, pv_word library, pv_reader *reader)
{
    pv_text_skip_mark(reader);
    bool by_blender = pv_starts_with(reader->at, "# blender");
    bool warned = false;
    pv_mtl_material *material = NULL;
    while (pv_next_word(reader)) {
        if (pv_text_skip_mark(reader)) {
            continue;
        }
        pv_word keyword = pv_read_word(reader);
        int which = pv_word_find(keyword, keywords, PV_MTL_VALUES);
        if (pv_word_is(keyword, "newmtl")) {
            material = begin_material(search, pv_read_name(reader), by_blender);
        } else if (material && pv_word_is(keyword, "map_kd")) {
            if (!pv_mtl_read_map(reader, library, &material->map)) {
                return false;
            }
        } else if (material) {
            if (warned) { // a message counts lines from the start, which only one may afford
                reader->start = keyword.start;
            }
            bool is_sound =
                which < 0 ? check_keyword(reader, keyword) : read_value(reader, (pv_mtl_value)which, material);
            if (!is_sound && !warned && !warn_of(search, reader->error, "such lines are ignored")) {
                return false;
            }
            warned |= !is_sound;
        }
        pv_skip_line(reader);
    }
    return true;
}

// A failure other than of memory leaves its cause in `fault`.
static pv_status read_library(material_search *search, pv_word name, pv_error *fault)
{
    if (++search->libraries_tried > MAX_LIBRARIES) {
        return pv_fail(fault, PV_ERROR_LIMIT, "%s: past the limit of %d libraries", pv_quote(name).text, MAX_LIBRARIES);
    }
    pv_bytes bytes;
    pv_status status = pv_sibling_read(search->model, name, &bytes, fault);
    if (status == PV_OK) {
        pv_quoted shown = pv_quote(name);
        pv_reader reader = pv_reader_make(NULL, shown.text, &bytes, search->model->builder, fault);
        if (!pv_text_check_encoding(&reader)) {
            status = PV_ERROR_FORMAT;
        } else if (!read_statements(search, name, &reader)) {
            status = PV_ERROR_MEMORY;
        }
    }
    free(bytes.items);
    return status;
}

static bool settle_library(material_search *search, pv_status status, const pv_error *fault)
{
    if (status == PV_OK || status == PV_ERROR_MEMORY) {
        return pv_allocated(search->model, status == PV_OK);
    }
    search->libraries_lost++;
    return pv_reader_warn(search->model, NULL, "cannot use the material library %s", fault->message);
}

// The format lists names between blanks, but exporters write one name with blanks in it. So the line is split only
// when it is no file's name, and then only after each ".mtl".
static bool read_library_line(material_search *search, pv_word line)
{
    pv_error fault;
    pv_status status = read_library(search, line, &fault);
    const char *end = line.start + line.length;
    const char *start = line.start;
    const size_t ending = strlen(".mtl");
    for (const char *at = start; status == PV_ERROR_IO && at + ending <= end; at++) {
        bool is_last = at + ending == end;
        if (pv_starts_with(at, ".mtl") && (is_last ? start > line.start : pv_is_blank(at[ending]))) {
            pv_word name = {start, (size_t)(at + ending - start)};
            if (!settle_library(search, read_library(search, name, &fault), &fault)) {
                return false;
            }
            for (start = at + ending; start < end && pv_is_blank(*start);) {
                start++;
            }
        }
    }
    return start > line.start || settle_library(search, status, &fault);
}

static size_t count_undefined(const material_search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < search->used->words.count; i++) {
        count += !search->materials[i].defined;
    }
    return count;
}

// People rename a model and its library together, which leaves the old name in the model.
static bool read_namesake(material_search *search)
{
    const pv_reader *model = search->model;
    const char *slash = strrchr(model->path, '/');
    const char *file = slash ? slash + 1 : model->path;
    const char *ending = strcasestr(file, ".obj");
    size_t undefined = count_undefined(search);
    if (!ending || undefined == 0) {
        return true;
    }
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s.mtl", (int)(ending - file), file);
    pv_word word = {name, strlen(name)};
    pv_error fault;
    return pv_allocated(model, read_library(search, word, &fault) != PV_ERROR_MEMORY) &&
           (count_undefined(search) == undefined ||
            pv_reader_warn(model, NULL, "materials are taken from %s, which has the model's name",
                           pv_quote(word).text));
}

// Each picture is read once, however many materials show it.
static bool read_pictures(const material_search *search)
{
    const pv_reader *model = search->model;
    pv_names pictures = {0};
    PV_ARRAY(int32_t) textures = {0};
    bool success = true;
    for (size_t i = 0; success && i < search->used->words.count; i++) {
        pv_mtl_material *material = &search->materials[i];
        if (!material->map.name) {
            continue;
        }
        pv_word name = {material->map.name, strlen(material->map.name)};
        ptrdiff_t number = pv_names_add(&pictures, name);
        success = pv_allocated(model, number >= 0 && PV_RESERVE(textures, 1)) &&
                  ((size_t)number < textures.count || pv_image_read(model, name, &textures.items[textures.count++]));
        material->texture = success ? textures.items[number] : 0;
        success = success && (!material->map.clamp ||
                              pv_image_set_sampler(model, PV_WRAP_CLAMP, PV_WRAP_CLAMP, false, &material->texture));
    }
    pv_names_free(&pictures);
    free(textures.items);
    return success;
}

static bool add_materials(const material_search *search)
{
    const pv_reader *model = search->model;
    pv_builder *builder = model->builder;
    const pv_word *first_missing = NULL;
    for (size_t i = 0; i < search->used->words.count; i++) {
        pv_material material = pv_mtl_convert(&search->materials[i], &builder->materials.items[0]);
        int32_t id = 0;
        if (!pv_mesh_add_material(model, &material, search->used->words.items[i], &id)) {
            return false;
        }
        if (!search->materials[i].defined && !first_missing) {
            first_missing = &search->used->words.items[i];
        }
    }
    if (!first_missing || search->libraries_lost > 0) {
        return true;
    }
    pv_quoted name = pv_quote(*first_missing);
    size_t missing = count_undefined(search);
    if (missing == 1) {
        return pv_reader_warn(model, first_missing->start, "no library defines the material \"%s\"", name.text);
    }
    return pv_reader_warn(model, first_missing->start, "no library defines the material \"%s\", or %zu more", name.text,
                          missing - 1);
}

bool pv_read_materials(const pv_reader *model, const pv_names *libraries, const pv_names *used, pv_mtl_map *maps)
{
    material_search search = {model, used, calloc(used->words.count + 1, sizeof(pv_mtl_material)), 0, 0};
    bool success = pv_allocated(model, search.materials != NULL);
    for (size_t i = 0; success && i < libraries->words.count; i++) {
        success = read_library_line(&search, libraries->words.items[i]);
    }
    success = success && read_namesake(&search) && (model->options.no_textures || read_pictures(&search)) &&
              add_materials(&search);
    for (size_t i = 0; search.materials && i < used->words.count; i++) {
        maps[i] = search.materials[i].map;
        free(maps[i].name);
        maps[i].name = NULL;
    }
    free(search.materials);
    return success;
}
