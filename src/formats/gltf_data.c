// glTF's lists, and the way from an accessor through a buffer view to the bytes of a buffer. Every range is checked
// once, here, so that elements can then be read freely.

#include "formats/gltf.h"
#include "formats/mesh.h"
#include "formats/sibling.h"
#include "formats/text.h"

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, INT, UNSIGNED_INT, FLOAT };

static const char *const list_names[PV_GLTF_LISTS] = {"accessors", "bufferViews", "buffers", "cameras",
                                                      "images",    "materials",   "meshes",  "nodes",
                                                      "samplers",  "scenes",      "skins",   "textures"};

bool pv_gltf_begin(pv_gltf *gltf, const pv_json *root)
{
    for (int list = 0; list < PV_GLTF_LISTS; list++) {
        const pv_json *items = pv_json_get(root, list_names[list]);
        gltf->lists[list].entries = calloc(pv_json_length(items) + 1, sizeof(pv_gltf_entry));
        if (!pv_allocated(gltf->reader, gltf->lists[list].entries != NULL)) {
            return false;
        }
        PV_JSON_FOR_ITEMS (item, items) {
            gltf->lists[list].entries[gltf->lists[list].count++].json = item;
        }
    }
    return true;
}

void pv_gltf_free(pv_gltf *gltf)
{
    for (int list = 0; list < PV_GLTF_LISTS; list++) {
        for (size_t i = 0; i < gltf->lists[list].count; i++) {
            free(gltf->lists[list].entries[i].memory);
        }
        free(gltf->lists[list].entries);
    }
    free(gltf->shown.items);
    free(gltf->vertex_of.items);
}

pv_gltf_entry *pv_gltf_find(pv_gltf *gltf, pv_gltf_list list, const pv_json *index, const pv_json *owner)
{
    size_t number = 0;
    if (pv_json_index(index, gltf->lists[list].count, &number)) {
        return &gltf->lists[list].entries[number];
    }
    const char *place = pv_gltf_place(gltf, index ? index : owner);
    if (pv_json_is(index, PV_JSON_NUMBER)) {
        pv_reader_report(gltf->reader, place, "%s[%.16g] is used, but the file has %zu, counted from 0",
                         list_names[list], index->number, gltf->lists[list].count);
    } else {
        pv_reader_report(gltf->reader, place, "expected an index into \"%s\"", list_names[list]);
    }
    return NULL;
}

bool pv_gltf_numbers(pv_gltf *gltf, const pv_json *object, const char *key, double *numbers, size_t count)
{
    const pv_json *value = pv_json_get(object, key);
    if (count == 1 && pv_json_is(value, PV_JSON_NUMBER)) {
        *numbers = value->number;
        return true;
    }
    return !pv_json_is_given(value) || pv_json_numbers(value, numbers, count) ||
           PV_GLTF_FAIL(gltf, value, "\"%s\" must be %zu number%s", key, count, count == 1 ? "" : "s");
}

bool pv_gltf_size(pv_gltf *gltf, const pv_json *object, const char *key, size_t *size)
{
    const pv_json *value = pv_json_get(object, key);
    return !pv_json_is_given(value) || pv_json_index(value, (size_t)1 << 40, size) ||
           PV_GLTF_FAIL(gltf, value, "\"%s\" must be a whole number from 0 to 2^40", key);
}

// ---- URIs

static pv_status decode_base64(pv_word text, pv_bytes *bytes, pv_error *fault)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    int8_t value_of[UINT8_MAX + 1];
    memset(value_of, -1, sizeof value_of);
    for (int8_t i = 0; i < 64; i++) {
        value_of[(uint8_t)digits[i]] = i;
    }
    if (!PV_RESERVE(*bytes, text.length / 4 * 3 + 3)) {
        return pv_fail_memory(fault);
    }
    char *out = bytes->items;
    uint32_t bits = 0;
    int bit_count = 0;
    for (const char *at = text.start; at < text.start + text.length && *at != '='; at++) {
        int8_t value = value_of[(uint8_t)*at];
        if (value >= 0) {
            bits = bits << 6 | (uint8_t)value;
            bit_count += 6;
        } else if (!pv_is_gap(*at)) {
            return pv_fail(fault, PV_ERROR_FORMAT, "in a data URI: \"%s\" is not base64",
                           pv_quote((pv_word){at, 1}).text);
        }
        if (bit_count >= 8) {
            bit_count -= 8;
            *out++ = (char)(bits >> bit_count);
        }
    }
    bytes->count = (size_t)(out - bytes->items);
    return PV_OK;
}

static int hex_digit(char c)
{
    return pv_is_digit(c) ? c - '0' : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static pv_status decode_percents(pv_word text, pv_bytes *bytes, pv_error *fault)
{
    *bytes = (pv_bytes){malloc(text.length + 1), 0, text.length + 1};
    if (!bytes->items) {
        return pv_fail_memory(fault);
    }
    for (const char *at = text.start, *end = at + text.length; at < end; at++) {
        bool is_code = *at == '%' && end - at > 2 && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0;
        bytes->items[bytes->count++] = (char)(is_code ? 16 * hex_digit(at[1]) + hex_digit(at[2]) : *at);
        at += is_code ? 2 : 0;
    }
    return PV_OK;
}

pv_status pv_gltf_read_uri(const pv_gltf *gltf, pv_word uri, pv_bytes *bytes, pv_error *fault)
{
    *bytes = (pv_bytes){0};
    const char *comma = memchr(uri.start, ',', uri.length);
    if (comma && pv_starts_with(uri.start, "data:")) {
        pv_word data = {comma + 1, (size_t)(uri.start + uri.length - comma - 1)};
        bool is_base64 = comma - uri.start >= 12 && pv_starts_with(comma - strlen(";base64"), ";base64");
        return is_base64 ? decode_base64(data, bytes, fault) : decode_percents(data, bytes, fault);
    }
    pv_bytes name = {0};
    pv_status status = decode_percents(uri, &name, fault);
    status = status ? status : pv_sibling_read(gltf->reader, (pv_word){name.items, name.count}, bytes, fault);
    if (status == PV_ERROR_IO && name.count < uri.length) { // some exporters leave a name's own % as it is
        free(bytes->items);
        status = pv_sibling_read(gltf->reader, uri, bytes, fault);
    }
    free(name.items);
    return status;
}

// ---- Buffers and views

static bool hold(pv_gltf *gltf, size_t size)
{
    gltf->bytes_held += size;
    return gltf->bytes_held <= PV_MAX_INPUT_BYTES ||
           PV_READER_REFUSE(gltf->reader, NULL, "the buffers pass the limit of %d GiB", PV_MAX_INPUT_GIB);
}

static bool load_buffer(pv_gltf *gltf, pv_gltf_entry *buffer)
{
    const pv_json *uri = pv_json_get(buffer->json, "uri");
    buffer->is_ready = true;
    if (pv_json_text(uri).length == 0) {
        buffer->bytes = gltf->binary_chunk;
        return (buffer->bytes.start && buffer == gltf->lists[PV_GLTF_BUFFERS].entries) ||
               PV_GLTF_FAIL(gltf, buffer->json, "a buffer has neither a \"uri\" nor a binary chunk");
    }
    pv_bytes bytes;
    pv_error fault;
    pv_status status = pv_gltf_read_uri(gltf, pv_json_text(uri), &bytes, &fault);
    buffer->memory = bytes.items;
    buffer->bytes = (pv_word){bytes.items, bytes.count};
    if (status != PV_OK) {
        pv_reader_report(gltf->reader, pv_gltf_place(gltf, uri), "cannot read the buffer %s", fault.message);
        gltf->reader->error->status = status;
    }
    return status == PV_OK && hold(gltf, bytes.count);
}

bool pv_gltf_view(pv_gltf *gltf, const pv_json *object, pv_word *bytes, size_t *stride)
{
    const pv_gltf_entry *view = pv_gltf_find(gltf, PV_GLTF_VIEWS, pv_json_get(object, "bufferView"), object);
    pv_gltf_entry *buffer =
        view ? pv_gltf_find(gltf, PV_GLTF_BUFFERS, pv_json_get(view->json, "buffer"), view->json) : NULL;
    size_t offset = 0;
    size_t length = 0;
    if (!buffer || !(buffer->is_ready || load_buffer(gltf, buffer)) ||
        !pv_gltf_size(gltf, view->json, "byteOffset", &offset) ||
        !pv_gltf_size(gltf, view->json, "byteLength", &length) ||
        !pv_gltf_size(gltf, view->json, "byteStride", stride)) {
        return false;
    }
    if (offset + length > buffer->bytes.length) {
        return PV_GLTF_FAIL(gltf, view->json,
                            "a buffer view ends at byte %zu, but its buffer has %zu; it may be cut short",
                            offset + length, buffer->bytes.length);
    }
    *bytes = (pv_word){buffer->bytes.start + offset, length};
    return true;
}

// ---- Accessors

static size_t element_size(const pv_gltf_accessor *accessor)
{
    return (size_t)accessor->components * (accessor->type >= INT ? 4 : accessor->type >= SHORT ? 2 : 1);
}

// `largest` is what a normalized component is divided by.
#define READ_COMPONENTS(type, largest)                                                                                 \
    for (int i = 0; i < count; i++) {                                                                                  \
        type component;                                                                                                \
        memcpy(&component, bytes + i * sizeof component, sizeof component);                                            \
        values[i] = accessor->normalized ? fmax(component / (double)(largest), -1) : (double)component;                \
    }                                                                                                                  \
    return

void pv_gltf_element(const pv_gltf_accessor *accessor, size_t index, double *values, int count)
{
    if (!accessor->bytes) {
        return;
    }
    const char *bytes = accessor->bytes + index * accessor->stride;
    switch (accessor->type) {
    case FLOAT:
        READ_COMPONENTS(float, 1);
    case UNSIGNED_INT:
        READ_COMPONENTS(uint32_t, UINT32_MAX);
    case INT:
        READ_COMPONENTS(int32_t, INT32_MAX);
    case UNSIGNED_SHORT:
        READ_COMPONENTS(uint16_t, UINT16_MAX);
    case SHORT:
        READ_COMPONENTS(int16_t, INT16_MAX);
    case UNSIGNED_BYTE:
        READ_COMPONENTS(uint8_t, UINT8_MAX);
    default:
        READ_COMPONENTS(int8_t, INT8_MAX);
    }
}

static bool read_type(pv_gltf *gltf, const pv_json *object, pv_gltf_accessor *accessor)
{
    size_t type = 0;
    if (!pv_json_index(pv_json_get(object, "componentType"), FLOAT + 1, &type) || type < BYTE) {
        return PV_GLTF_FAIL(gltf, object, "an accessor's \"componentType\" must be from %d to %d", BYTE, FLOAT);
    }
    accessor->type = (int)type;
    return true;
}

// Finds the bytes of an accessor that has all else.
static bool locate(pv_gltf *gltf, const pv_json *object, pv_gltf_accessor *accessor)
{
    pv_word view;
    size_t offset = 0;
    size_t size = element_size(accessor);
    if (!pv_gltf_view(gltf, object, &view, &accessor->stride) || !pv_gltf_size(gltf, object, "byteOffset", &offset)) {
        return false;
    }
    accessor->stride = accessor->stride ? accessor->stride : size;
    if (accessor->stride < size) {
        return PV_GLTF_FAIL(gltf, object, "elements of %zu bytes have a stride of %zu", size, accessor->stride);
    }
    size_t room = offset + size <= view.length ? (view.length - offset - size) / accessor->stride + 1 : 0;
    accessor->bytes = view.start + (room ? offset : 0);
    return accessor->count <= room ||
           PV_GLTF_FAIL(gltf, object, "an accessor has %zu elements, but its buffer view holds %zu", accessor->count,
                        room);
}

// Makes a packed copy, with the replacements in it.
static bool apply_sparse(pv_gltf *gltf, pv_gltf_entry *entry, const pv_json *sparse)
{
    pv_gltf_accessor *accessor = &entry->accessor;
    pv_gltf_accessor indices = {.components = 1};
    const pv_json *indices_json = pv_json_get(sparse, "indices");
    if (!pv_gltf_size(gltf, sparse, "count", &indices.count) || !read_type(gltf, indices_json, &indices)) {
        return false;
    }
    pv_gltf_accessor values = {.count = indices.count, .components = accessor->components, .type = accessor->type};
    size_t size = element_size(accessor);
    if (!locate(gltf, indices_json, &indices) || !locate(gltf, pv_json_get(sparse, "values"), &values) ||
        !hold(gltf, (accessor->count + indices.count) * size)) {
        return false;
    }
    char *copy = entry->memory = calloc(accessor->count + 1, size);
    if (!copy) {
        return pv_allocated(gltf->reader, false);
    }
    for (size_t i = 0; accessor->stride && i < accessor->count; i++) {
        memcpy(copy + i * size, accessor->bytes + i * accessor->stride, size);
    }
    for (size_t i = 0; i < indices.count; i++) {
        double index = 0;
        pv_gltf_element(&indices, i, &index, 1);
        if (!(index >= 0 && index < (double)accessor->count)) {
            return PV_GLTF_FAIL(gltf, sparse, "a sparse accessor replaces element %.16g of %zu", index,
                                accessor->count);
        }
        memcpy(copy + (size_t)index * size, values.bytes + i * values.stride, size);
    }
    accessor->bytes = copy;
    accessor->stride = size;
    return true;
}

static bool prepare_accessor(pv_gltf *gltf, pv_gltf_entry *entry)
{
    static const char *const shapes[] = {"scalar", "vec2", "vec3", "vec4", "mat4"};
    static const char zeros[16 * sizeof(float)];
    const pv_json *json = entry->json;
    int shape = pv_word_find(pv_json_text(pv_json_get(json, "type")), shapes, PV_LENGTH(shapes));
    if (shape < 0 || !pv_json_get(json, "count")) {
        return PV_GLTF_FAIL(gltf, json, "an accessor needs a \"count\", and a \"type\" such as \"VEC3\"");
    }
    pv_gltf_accessor *accessor = &entry->accessor;
    *accessor = (pv_gltf_accessor){.bytes = zeros, .components = shape < 4 ? shape + 1 : 16};
    if (!read_type(gltf, json, accessor) || !pv_gltf_size(gltf, json, "count", &accessor->count)) {
        return false;
    }
    const pv_json *normalized = pv_json_get(json, "normalized");
    accessor->normalized = pv_json_is(normalized, PV_JSON_BOOLEAN) && normalized->number && accessor->type != FLOAT;
    const pv_json *sparse = pv_json_get(json, "sparse");
    entry->is_ready = (pv_json_is_given(pv_json_get(json, "bufferView"))
                           ? locate(gltf, json, accessor)
                           : pv_mesh_check_expansion(gltf->reader, (double)accessor->count)) &&
                      (!pv_json_is_given(sparse) || apply_sparse(gltf, entry, sparse));
    return entry->is_ready;
}

bool pv_gltf_access(pv_gltf *gltf, const pv_json *object, const char *key, int components, size_t least_count,
                    pv_gltf_accessor *accessor)
{
    *accessor = (pv_gltf_accessor){0};
    const pv_json *index = pv_json_get(object, key);
    if (!pv_json_is_given(index)) {
        return true;
    }
    pv_gltf_entry *entry = pv_gltf_find(gltf, PV_GLTF_ACCESSORS, index, object);
    if (!entry || !(entry->is_ready || prepare_accessor(gltf, entry))) {
        return false;
    }
    *accessor = entry->accessor;
    if (accessor->components < components || (components == 1 && accessor->components > 1)) {
        return PV_GLTF_FAIL(gltf, index, "\"%s\" has %d numbers an element, but takes %d", key, accessor->components,
                            components);
    }
    return accessor->count >= least_count ||
           PV_GLTF_FAIL(gltf, index, "\"%s\" has %zu elements, but needs %zu", key, accessor->count, least_count);
}
