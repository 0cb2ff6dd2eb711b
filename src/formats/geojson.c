// Every feature is a region, so that its number is its place in the file; one without polygons holds no point.
// A collection streams, a feature at a time. Rings may run either way, and need not be closed.

#include "formats/geojson.h"

#include "formats/json.h"
#include "formats/text.h"
#include "region/regions.h"

#include <stdio.h>

enum { RECORD_SEPARATOR = 0x1e };

typedef struct {
    pv_reader reader;
    pv_regions *regions;
    bool has_features; // the collection that is being read
} geojson;

static bool has_type(const pv_json *object, const char *type)
{
    return pv_word_is(pv_json_text(pv_json_get(object, "type")), type);
}

static const char *const PLAIN_GEOMETRIES[] = {"point", "multipoint", "linestring", "multilinestring"};

// ---- Geometry

static bool read_ring(geojson *file, const pv_json *ring, bool is_hole)
{
    const pv_reader *reader = &file->reader;
    pv_shapes *shapes = &file->regions->shapes;
    if (ring->kind != PV_JSON_ARRAY) {
        return PV_READER_FAIL(reader, ring->place,
                              "a ring must be a list of positions; is a pair of brackets missing?");
    }
    pv_vec2 *corner = pv_shapes_begin_ring(shapes, ring->count, reader->error);
    if (!corner) {
        return false;
    }
    PV_JSON_FOR_ITEMS (position, ring) {
        if (pv_json_length(position) < 2 || position[1].kind != PV_JSON_NUMBER || position[2].kind != PV_JSON_NUMBER) {
            return PV_READER_FAIL(reader, position->place, "a position must be two or more numbers, as in [x, y]%s",
                                  position->kind == PV_JSON_NUMBER ? "; is a pair of brackets missing?" : "");
        }
        if (!pv_is_coordinate(position[1].number) || !pv_is_coordinate(position[2].number)) {
            return PV_READER_FAIL(reader, position->place, "a coordinate is larger than %g", PV_MAX_COORDINATE);
        }
        *corner++ = (pv_vec2){position[1].number, position[2].number};
    }
    pv_shapes_end_ring(shapes, ring->count, (int32_t)file->regions->count, is_hole);
    return true;
}

static bool read_polygon(geojson *file, const pv_json *rings)
{
    if (rings->kind != PV_JSON_ARRAY) {
        return PV_READER_FAIL(&file->reader, rings->place, "a polygon must be a list of rings");
    }
    PV_JSON_FOR_ITEMS (ring, rings) {
        if (!read_ring(file, ring, ring != rings + 1)) {
            return false;
        }
    }
    return true;
}

// Recurses no deeper than the JSON does.
static bool read_geometry(geojson *file, const pv_json *geometry)
{
    pv_word type = pv_json_text(pv_json_get(geometry, "type"));
    if (!pv_json_is_given(geometry) || pv_word_find(type, PLAIN_GEOMETRIES, PV_LENGTH(PLAIN_GEOMETRIES)) >= 0) {
        return true;
    }
    bool is_collection = pv_word_is(type, "geometrycollection");
    if (!is_collection && !pv_word_is(type, "polygon") && !pv_word_is(type, "multipolygon")) {
        return type.length == 0 ? PV_READER_FAIL(&file->reader, geometry->place, "expected an object with a \"type\"")
                                : PV_READER_FAIL(&file->reader, geometry->place, "\"%s\" is not a type of GeoJSON%s",
                                                 pv_quote(type).text,
                                                 pv_word_is(type, "topology") ? "; convert TopoJSON first" : "");
    }
    const char *member = is_collection ? "geometries" : "coordinates";
    const pv_json *parts = pv_json_get(geometry, member);
    if (!pv_json_is(parts, PV_JSON_ARRAY)) {
        return PV_READER_FAIL(&file->reader, geometry->place, "a %s needs a list of \"%s\"", pv_quote(type).text,
                              member);
    }
    if (pv_word_is(type, "polygon")) {
        return read_polygon(file, parts);
    }
    PV_JSON_FOR_ITEMS (part, parts) {
        if (!(is_collection ? read_geometry(file, part) : read_polygon(file, part))) {
            return false;
        }
    }
    return true;
}

// ---- Properties

static bool append(pv_regions *regions, const char *bytes, size_t size)
{
    if (!PV_RESERVE(regions->text, size + 1)) {
        return false;
    }
    memcpy(regions->text.items + regions->text.count, bytes, size);
    regions->text.count += size;
    return true;
}

static bool append_quoted(pv_regions *regions, pv_word text)
{
    bool fits = append(regions, "\"", 1);
    for (const char *at = text.start; fits && at < text.start + text.length; at++) {
        char escape[8] = {'\\', *at};
        fits = (unsigned char)*at < ' '
                   ? append(regions, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", *at))
               : *at == '"' || *at == '\\' ? append(regions, escape, 2)
                                           : append(regions, at, 1);
    }
    return fits && append(regions, "\"", 1);
}

// A number keeps the file's own digits.
static bool append_json(pv_regions *regions, const pv_json *value)
{
    if (value->kind == PV_JSON_STRING) {
        return append_quoted(regions, pv_json_text(value));
    }
    if (value->kind == PV_JSON_NUMBER) {
        return append(regions, value->place, value->count);
    }
    if (value->kind < PV_JSON_ARRAY) {
        const char *word = value->kind == PV_JSON_NULL ? "null" : value->number != 0 ? "true" : "false";
        return append(regions, word, strlen(word));
    }
    const char *brackets = value->kind == PV_JSON_ARRAY ? "[]" : "{}";
    bool fits = append(regions, brackets, 1);
    size_t index = 0;
    for (const pv_json *item = value + 1; fits && item < pv_json_after(value); item = pv_json_after(item), index++) {
        fits = append(regions, value->kind == PV_JSON_OBJECT && index % 2 ? ":" : ",", index > 0) &&
               append_json(regions, item);
    }
    return fits && append(regions, brackets + 1, 1);
}

static bool add_property(pv_regions *regions, pv_word name, const pv_json *value)
{
    size_t start = regions->text.count;
    bool is_string = value->kind == PV_JSON_STRING;
    return PV_PUSH(regions->properties, (pv_stored_property){start, start + name.length + 1, is_string}) &&
           append(regions, name.start, name.length) && append(regions, "", 1) &&
           (is_string ? append(regions, value->text, value->count) : append_json(regions, value)) &&
           append(regions, "", 1);
}

static bool add_properties(pv_regions *regions, const pv_json *feature)
{
    const pv_json *properties = pv_json_get(feature, "properties");
    PV_JSON_FOR_KEYS (key, properties) {
        if (!add_property(regions, pv_json_text(key), key + 1)) {
            return false;
        }
    }
    const pv_json *id = pv_json_get(properties, "id") ? NULL : pv_json_get(feature, "id");
    return (!id || add_property(regions, (pv_word){"id", 2}, id)) &&
           PV_PUSH(regions->property_ends, regions->properties.count);
}

// ---- Features

// A bare geometry stands for a feature.
static bool read_feature(geojson *file, const pv_json *feature)
{
    if (file->regions->count == PV_MAX_REGIONS) {
        pv_fail(file->reader.error, PV_ERROR_LIMIT, "%s: has more than the limit of %d features", file->reader.name,
                PV_MAX_REGIONS);
        return false;
    }
    const pv_json *geometry = pv_json_get(feature, "geometry");
    if (!read_geometry(file, geometry || has_type(feature, "feature") ? geometry : feature) ||
        !pv_allocated(&file->reader, add_properties(file->regions, feature))) {
        return false;
    }
    file->regions->count++;
    return true;
}

// The file's own values are entered only when they are collections or lists.
static pv_json_choice choose_in_collection(void *context, const pv_json_path *path, pv_json_kind kind)
{
    geojson *file = context;
    if (path->depth == 0) {
        return PV_JSON_ENTER;
    }
    if (path->depth > 1 || !path->steps[1].key.start) {
        return PV_JSON_GATHER;
    }
    bool features = pv_word_equals(path->steps[1].key, "features") && kind == PV_JSON_ARRAY;
    file->has_features |= features;
    return features ? PV_JSON_ENTER : PV_JSON_SKIP;
}

static bool take_feature(void *context, const pv_json_path *path, const pv_json *value)
{
    geojson *file = context;
    file->has_features |= path->depth == 1;
    return read_feature(file, value);
}

static bool leave_collection(void *context, const pv_json_path *path, const char *place)
{
    geojson *file = context;
    bool had_features = file->has_features;
    file->has_features &= path->depth > 0;
    return had_features || PV_READER_FAIL(&file->reader, place, "the collection has no list of \"features\"");
}

// ---- The kind of file

typedef enum { NOT_GEOJSON, LONE_FEATURES, COLLECTION, NO_MEMORY_TO_TELL } file_kind;

// Stops at the first value's type, or at a member that only GeoJSON has.
static pv_json_choice choose_type(void *context, const pv_json_path *path, pv_json_kind kind)
{
    if (path->depth == 0) {
        *(file_kind *)context = kind == PV_JSON_ARRAY ? COLLECTION : NOT_GEOJSON;
        return PV_JSON_ENTER;
    }
    pv_word key = path->steps[1].key;
    if (key.start && pv_word_equals(key, "features") && kind == PV_JSON_ARRAY) {
        *(file_kind *)context = COLLECTION;
        return PV_JSON_ENTER;
    }
    return path->depth > 1 || !key.start || pv_word_equals(key, "type") ? PV_JSON_GATHER : PV_JSON_SKIP;
}

static bool take_type(void *context, const pv_json_path *path, const pv_json *value)
{
    pv_word type = pv_json_text(value);
    if (path->depth == 1 && path->steps[1].key.start && !pv_word_is(type, "cityjson") &&
        !pv_word_is(type, "cityjsonfeature")) {
        *(file_kind *)context = pv_word_is(type, "featurecollection") ? COLLECTION : LONE_FEATURES;
    }
    return false;
}

static bool stop(void *context, const pv_json_path *path, const char *place)
{
    (void)context;
    (void)path;
    (void)place;
    return false;
}

static file_kind find_kind(const pv_bytes *bytes)
{
    pv_error error = {0};
    pv_reader reader = pv_reader_make("", "", bytes, NULL, &error);
    file_kind kind = NOT_GEOJSON;
    pv_json_read(&reader, &(pv_json_visitor){choose_type, take_type, stop, &kind});
    if (kind == NOT_GEOJSON && error.status == PV_ERROR_FORMAT && pv_json_mentions(reader, "\"coordinates\"")) {
        return LONE_FEATURES; // damaged before its type, as reading it will say
    }
    return error.status == PV_ERROR_MEMORY ? NO_MEMORY_TO_TELL : kind;
}

bool pv_is_geojson(const pv_bytes *bytes)
{
    return memcmp(bytes->items, "\x1e{", 2) == 0 || find_kind(bytes) != NOT_GEOJSON;
}

pv_regions *pv_read_geojson(const pv_bytes *bytes, const char *name, const pv_polygon_options *options, pv_error *error)
{
    for (size_t i = bytes->items[0] == RECORD_SEPARATOR ? bytes->count : 0; i-- > 0;) {
        bytes->items[i] = (char)(bytes->items[i] == RECORD_SEPARATOR ? ' ' : bytes->items[i]);
    }
    file_kind kind = find_kind(bytes);
    if (kind == NO_MEMORY_TO_TELL) {
        pv_fail_memory(error);
        return NULL;
    }
    pv_error unheard;
    geojson file = {.reader = pv_reader_make(name, name, bytes, NULL, error ? error : &unheard),
                    .regions = pv_regions_allocate(error)};
    pv_json_visitor visitor = {kind == COLLECTION ? choose_in_collection : NULL, take_feature, leave_collection, &file};
    if (!file.regions || !pv_text_check_encoding(&file.reader) || !pv_json_read(&file.reader, &visitor) ||
        !(file.regions->shapes.rings.count > 0 ||
          PV_READER_FAIL(&file.reader, NULL, "there are no polygons; points and lines have no inside")) ||
        pv_shapes_finish(&file.regions->shapes, options, error) != PV_OK) {
        pv_regions_destroy(file.regions);
        return NULL;
    }
    return file.regions;
}

pv_regions *pv_regions_load(const char *path, const pv_polygon_options *options, pv_error *error)
{
    if (!path) {
        pv_fail(error, PV_ERROR_ARGUMENT, "path is NULL");
        return NULL;
    }
    const char *name = pv_input_name(path);
    pv_bytes bytes;
    bool read = pv_input_read(path, name, PV_NAMED_BY_USER, &bytes, error) == PV_OK;
    pv_regions *regions = read ? pv_read_geojson(&bytes, name, options, error) : NULL;
    free(bytes.items);
    return regions;
}
