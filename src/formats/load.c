// Loading a scene: the ending picks the reader, or else the content does. When the reader fails, the file is looked at
// once more, since "it is a web page" helps more than a complaint about its first word.

#include "formats/load.h"

#include "formats/formats.h"
#include "formats/json.h"
#include "formats/mesh.h"
#include "formats/text.h"

typedef struct {
    const char *title; // with its article
    const char *ending;
    bool (*recognises)(pv_reader reader);
    bool (*read)(pv_reader *reader);
} file_format;

// The surest tests come first.
static const file_format formats[] = {
    {"an STL", ".stl", pv_is_stl, pv_read_stl},
    {"a PLY", ".ply", pv_is_ply, pv_read_ply},
    {"a CityJSON", ".city.json", pv_is_cityjson, pv_read_cityjson},
    {"a CityJSON", ".city.jsonl", pv_is_cityjson, pv_read_cityjson},
    {"a glTF", ".gltf", pv_is_gltf, pv_read_gltf},
    {"a glTF", ".glb", pv_is_gltf, pv_read_gltf},
    {"a 3MF", ".3mf", pv_is_3mf, pv_read_3mf},
    {"an FBX", ".fbx", pv_is_fbx, pv_read_fbx},
    {"a COLLADA", ".dae", pv_is_dae, pv_read_dae},
    {"an IFC", ".ifc", pv_is_ifc, pv_read_ifc},
    {"a 3DS", ".3ds", pv_is_3ds, pv_read_3ds},
    {"an OFF", ".off", pv_is_off, pv_read_off},
    {"an OBJ", ".obj", pv_is_obj, pv_read_obj},
    {"an NFF", ".nff", pv_is_nff, pv_read_nff},
};

static bool remove_ending(pv_word *path, const char *ending)
{
    size_t length = strlen(ending);
    if (path->length < length || !pv_starts_with(path->start + path->length - length, ending)) {
        return false;
    }
    path->length -= length;
    return true;
}

static const file_format *format_by_ending(const char *path)
{
    pv_word rest = {path, strlen(path)};
    remove_ending(&rest, ".gz");
    for (size_t i = 0; i < PV_LENGTH(formats); i++) {
        if (remove_ending(&rest, formats[i].ending)) {
            return &formats[i];
        }
    }
    return NULL;
}

static const file_format *format_by_content(const pv_reader *reader)
{
    for (size_t i = 0; i < PV_LENGTH(formats); i++) {
        if (formats[i].recognises(*reader)) {
            return &formats[i];
        }
    }
    return NULL;
}

// What is often found under a model's name.
static const char *describe_impostor(pv_reader reader)
{
    static const struct {
        const char *start, *description;
    } impostors[] = {
        {"version https://git-lfs", "a Git LFS pointer; run \"git lfs pull\""},
        {"<?xml", "XML, perhaps a server's error message"},
        {"pk\3\4", "a zip archive"},
        {"7z\xbc\xaf", "a 7-Zip archive"},
        {"rar!", "a RAR archive"},
        {"\xfd"
         "7zxz",
         "packed by xz; unpack it first"},
        {"bzh", "packed by bzip2; unpack it first"},
        {"\x28\xb5\x2f\xfd", "packed by zstd; unpack it first"},
        {"\x1f\x8b", "gzipped twice; unpack it first"},
        {"{\\rtf", "rich text; save it as plain text"},
    };
    pv_next_word(&reader);
    if (*reader.at == '<' && (strcasestr(reader.at, "<html") || strcasestr(reader.at, "<!doctype html"))) {
        return "a web page; download the model itself";
    }
    for (size_t i = 0; i < PV_LENGTH(impostors); i++) {
        if (pv_starts_with(reader.at, impostors[i].start)) {
            return impostors[i].description;
        }
    }
    return pv_json_mentions(reader, "\"coordinates\"") ? "GeoJSON, which holds regions of a plane" : NULL;
}

// Replaces the message if the file as a whole is the cause. `reader` is at the start, and `format` may be NULL.
static void explain_failure(const pv_reader *reader, const file_format *format)
{
    if (!pv_text_check_encoding(reader) || (format && format->recognises(*reader))) {
        return;
    }
    const char *title =
        format ? format->title : "an OBJ, STL, PLY, OFF, NFF, glTF, CityJSON, 3MF, FBX, DAE, IFC or 3DS";
    const char *impostor = describe_impostor(*reader);
    const file_format *actual = format_by_content(reader);
    if (reader->at == reader->end) {
        pv_reader_report(reader, NULL, "the file is empty");
    } else if (impostor && !actual) {
        pv_reader_report(reader, NULL, "not %s file: it is %s", title, impostor);
    } else if (!format) {
        pv_reader_report(reader, NULL, "not %s file", title);
    } else if (actual) {
        pv_reader_report(reader, NULL, "not %s file: it looks like %s; give it the ending %s", title,
                         strchr(actual->title, ' ') + 1, actual->ending);
    }
}

// Asked before reading, since its header would pass for that of an STL file whose count was never filled in.
static bool is_tar(const pv_reader *reader)
{
    const size_t magic = 257;
    return pv_bytes_left(reader) > magic &&
           (strcmp(reader->at + magic, "ustar") == 0 || strcmp(reader->at + magic, "ustar  ") == 0);
}

static bool read_model(pv_reader *reader)
{
    if (is_tar(reader)) {
        return PV_READER_FAIL(reader, NULL, "not a model: it is a tar archive; unpack it first");
    }
    pv_text_skip_mark(reader);
    const pv_reader at_start = *reader;
    const file_format *format = format_by_ending(reader->path);
    format = format ? format : format_by_content(reader);
    if (format && format->read(reader) && pv_text_finish(reader) && pv_mesh_finish(reader)) {
        return !reader->options.lod || format->read == pv_read_cityjson ||
               pv_reader_warn(reader, NULL, "only CityJSON has levels of detail, so lod is ignored");
    }
    if (!format || reader->error->status == PV_ERROR_FORMAT) {
        explain_failure(&at_start, format);
    }
    return false;
}

// Returns the reader's builder, or destroys it.
static pv_builder *end_reading(pv_reader *reader, bool success)
{
    free(reader->bad_vertices.items);
    if (!success) {
        pv_builder_destroy(reader->builder);
    }
    return success ? reader->builder : NULL;
}

// NULL unless it is a faultless STL file.
static pv_builder *stream_builder(const char *path)
{
    const file_format *format = format_by_ending(path);
    if (!format || format->read != pv_read_stl) {
        return NULL;
    }
    pv_error unheard;
    pv_window window;
    pv_builder *builder = pv_window_open(&window, path) ? pv_builder_create(NULL) : NULL;
    if (builder) {
        pv_reader reader = pv_reader_make(path, path, &window.bytes, builder, &unheard);
        builder = end_reading(&reader, pv_stream_stl(&reader, &window));
    }
    pv_window_close(&window);
    return builder;
}

pv_scene *pv_read_scene(pv_bytes *bytes, const char *path, const pv_scene_options *options, pv_error *error)
{
    pv_builder *builder = pv_builder_create(error);
    if (builder) {
        pv_reader reader = pv_reader_make(path, pv_input_name(path), bytes, builder, error);
        reader.options = *options;
        builder = end_reading(&reader, read_model(&reader));
    }
    free(bytes->items);
    return builder ? pv_builder_commit(builder, options, error) : NULL;
}

static bool is_level(const char *text)
{
    double level = 0;
    const char *end = pv_is_digit(*text) ? pv_parse_real(text, '.', &level) : NULL;
    return end && !*end;
}

pv_scene *pv_scene_load(const char *path, const pv_scene_options *options, pv_error *error)
{
    pv_error unwanted;
    error = error ? error : &unwanted;
    if (!path || !*path) {
        pv_fail(error, PV_ERROR_ARGUMENT, "the path of the scene is empty");
        return NULL;
    }
    pv_scene_options chosen = options ? *options : (pv_scene_options){0};
    if (chosen.lod && !is_level(chosen.lod)) {
        pv_fail(error, PV_ERROR_ARGUMENT, "lod is \"%s\", but must be a number such as 2 or 1.3",
                pv_quote((pv_word){chosen.lod, strlen(chosen.lod)}).text);
        return NULL;
    }
    pv_builder *builder = chosen.lod ? NULL : stream_builder(path);
    if (builder) {
        return pv_builder_commit(builder, options, error);
    }
    pv_bytes bytes;
    if (pv_input_read(path, pv_input_name(path), PV_NAMED_BY_USER, &bytes, error) != PV_OK) {
        free(bytes.items);
        return NULL;
    }
    return pv_read_scene(&bytes, path, &chosen, error);
}
