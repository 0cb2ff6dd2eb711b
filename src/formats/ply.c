// The data of a PLY file, text or binary in either byte order. One general loop reads any row into slots by role.
// Short loops go ahead of it for what nearly all large files hold: bare positions, and bare lists of indices.

#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/ply_header.h"
#include "formats/text.h"

typedef struct {
    pv_reader *reader;
    const pv_ply_header *header;
    const pv_ply_element *element;
    const pv_ply_property *properties; // the element's
    size_t row;
} ply_table;

static bool is_text(const ply_table *table)
{
    return table->header->encoding == PV_PLY_TEXT;
}

static const char *place_of(const ply_table *table)
{
    return is_text(table) ? table->reader->at : NULL;
}

static bool fail_cut_short(const ply_table *table)
{
    return PV_READER_FAIL(table->reader, place_of(table), "the file ends inside %s %zu of %zu",
                          pv_quote(table->element->name).text, table->row + 1, table->element->count);
}

static inline double decode(const char *at, pv_ply_type type, bool big_endian)
{
    unsigned spare_bits = 64 - 8 * (unsigned)pv_ply_size(type);
    uint64_t at_top = big_endian ? __builtin_bswap64(pv_load_eight(at)) : pv_load_eight(at) << spare_bits;
    union {
        uint64_t bits;
        float float32;
        double float64;
    } value = {at_top >> spare_bits};
    switch (type) {
    case PV_PLY_FLOAT32:
        return value.float32;
    case PV_PLY_FLOAT64:
        return value.float64;
    case PV_PLY_INT8:
    case PV_PLY_INT16:
    case PV_PLY_INT32:
    case PV_PLY_INT64:
        return (double)((int64_t)at_top >> spare_bits);
    default:
        return (double)value.bits;
    }
}

static bool read_text_value(const ply_table *table, double *value)
{
    return pv_next_word(table->reader) ? pv_read_real(table->reader, value) : fail_cut_short(table);
}

static inline bool read_value(const ply_table *table, pv_ply_type type, double *value)
{
    pv_reader *reader = table->reader;
    if (is_text(table)) {
        return read_text_value(table, value);
    }
    if (pv_bytes_left(reader) < pv_ply_size(type)) {
        return fail_cut_short(table);
    }
    *value = decode(reader->at, type, table->header->encoding == PV_PLY_BIG_ENDIAN);
    reader->at += pv_ply_size(type);
    return true;
}

static bool is_whole_below(double value, size_t limit)
{
    return value >= 0 && value < (double)limit && value == (double)(int64_t)value;
}

static bool check_index(const ply_table *table, double index)
{
    if (is_whole_below(index, table->header->vertex_count)) {
        return true;
    }
    pv_mesh_report_index(table->reader, place_of(table), index, table->header->vertex_count);
    return false;
}

static bool read_face(const ply_table *table, pv_ply_type type, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        double index = 0;
        if (!read_value(table, type, &index) || !check_index(table, index) ||
            !pv_mesh_add_corner(table->reader, (size_t)index)) {
            return false;
        }
    }
    return pv_mesh_end_face(table->reader, place_of(table), length);
}

// Each index makes a triangle with the two before it, every other one turned over; -1 starts a new strip.
static bool read_strips(const ply_table *table, pv_ply_type type, size_t length)
{
    pv_reader *reader = table->reader;
    size_t before[2] = {0};
    size_t run = 0;
    for (size_t i = 0; i < length; i++) {
        double index = 0;
        if (!read_value(table, type, &index)) {
            return false;
        }
        if (index == -1) {
            run = 0;
            continue;
        }
        if (!check_index(table, index) ||
            (run >= 2 && !(pv_mesh_add_corner(reader, before[0]) && pv_mesh_add_corner(reader, before[1]) &&
                           pv_mesh_add_corner(reader, (size_t)index) && pv_mesh_end_face(reader, NULL, 3)))) {
            return false;
        }
        before[run++ % 2] = (size_t)index;
    }
    return true;
}

static bool read_list(const ply_table *table, pv_ply_property property)
{
    double length = 0;
    if (!read_value(table, property.length_type, &length)) {
        return false;
    }
    if (!is_whole_below(length, PV_MAX_INPUT_BYTES)) {
        return PV_READER_FAIL(table->reader, place_of(table), "%s %zu of %zu has a list of length %g",
                              pv_quote(table->element->name).text, table->row + 1, table->element->count, length);
    }
    if (property.role == PV_PLY_INDICES) {
        return table->element->kind == PV_PLY_FACES ? read_face(table, property.type, (size_t)length)
                                                    : read_strips(table, property.type, (size_t)length);
    }
    for (size_t i = 0; i < (size_t)length; i++) {
        double unused = 0;
        if (!read_value(table, property.type, &unused)) {
            return false;
        }
    }
    return true;
}

static bool read_row(const ply_table *table)
{
    pv_reader *reader = table->reader;
    const pv_ply_element *element = table->element;
    double slots[PV_PLY_ROLES] = {0};
    for (size_t i = 0; i < element->property_count; i++) {
        pv_ply_property property = table->properties[i];
        if (!(property.is_list ? read_list(table, property)
                               : read_value(table, property.type, &slots[property.role]))) {
            return false;
        }
    }
    if (is_text(table) && !pv_at_line_end(reader)) {
        return PV_READER_FAIL(reader, reader->at,
                              "values are left over after %s %zu of %zu; the header does not match the data",
                              pv_quote(element->name).text, table->row + 1, element->count);
    }
    bool has_color = pv_ply_has_three(element, PV_PLY_COLOR);
    if (element->kind == PV_PLY_VERTICES) {
        return pv_mesh_add_vertex(reader, place_of(table), pv_vec3_from(slots + PV_PLY_POSITION)) &&
               (!pv_ply_has_three(element, PV_PLY_NORMAL) || pv_mesh_add_normal(reader, slots + PV_PLY_NORMAL)) &&
               (!has_color || pv_mesh_color_last_vertex(reader, slots + PV_PLY_COLOR));
    }
    return element->kind != PV_PLY_FACES || !has_color || pv_mesh_color_last_face(reader, slots + PV_PLY_COLOR);
}

static bool holds_plain_positions(const ply_table *table)
{
    bool plain = table->element->kind == PV_PLY_VERTICES && table->element->property_count == 3;
    for (unsigned i = 0; plain && i < 3; i++) {
        plain = table->properties[i].role == PV_PLY_POSITION + i && !table->properties[i].is_list &&
                (is_text(table) || table->properties[i].type == PV_PLY_FLOAT32);
    }
    return plain;
}

static bool holds_plain_faces(const ply_table *table)
{
    pv_ply_property list = table->properties[0];
    return table->element->kind == PV_PLY_FACES && table->element->property_count == 1 &&
           (is_text(table) ||
            (list.length_type == PV_PLY_UINT8 && (list.type == PV_PLY_INT32 || list.type == PV_PLY_UINT32)));
}

// These loops stop at the first row that needs a message or more room, and leave it to read_row.
static void copy_plain_positions(ply_table *table)
{
    pv_builder *builder = table->reader->builder;
    pv_vec3 *vertices = builder->vertices.items;
    const char *at = table->reader->at;
    size_t row = table->row;
    float xyz[3];
    for (; row < table->element->count && (size_t)(table->reader->end - at) >= sizeof xyz; row++, at += sizeof xyz) {
        memcpy(xyz, at, sizeof xyz);
        vertices[row] = pv_vec3_make(xyz[0], xyz[1], xyz[2]);
        if (!isfinite(vertices[row].x + vertices[row].y + vertices[row].z)) {
            break;
        }
    }
    builder->vertices.count = table->row = row;
    table->reader->at = at;
}

static void copy_plain_faces(ply_table *table)
{
    pv_reader *reader = table->reader;
    pv_builder *builder = reader->builder;
    for (; table->row < table->element->count && builder->face_ends.count < builder->face_ends.capacity; table->row++) {
        size_t length = (unsigned char)*reader->at;
        size_t row_bytes = 1 + length * sizeof(uint32_t);
        if (length < 3 || row_bytes > pv_bytes_left(reader) ||
            length > builder->corners.capacity - builder->corners.count) {
            return;
        }
        uint32_t *corners = builder->corners.items + builder->corners.count;
        for (size_t i = 0; i < length; i++) {
            memcpy(&corners[i], reader->at + 1 + i * sizeof *corners, sizeof *corners);
            if (corners[i] >= table->header->vertex_count) {
                return;
            }
        }
        builder->corners.count += length;
        builder->face_ends.items[builder->face_ends.count++] = (uint32_t)builder->corners.count;
        reader->at += row_bytes;
    }
}

// The start of the next row, if `at` is plainly the end of one.
static inline const char *after_row(const char *at)
{
    at += *at == ' ';
    at += *at == '\r' && at[1] == '\n';
    return *at == '\n' ? at + 1 : NULL;
}

static void parse_plain_positions(ply_table *table)
{
    pv_reader *reader = table->reader;
    for (pv_next_word(reader); table->row < table->element->count; reader->builder->vertices.count = ++table->row) {
        pv_vec3 *vertex = &reader->builder->vertices.items[table->row];
        const char *at = pv_parse_real(reader->at, '.', &vertex->x);
        at = at && *at == ' ' ? pv_parse_real(at + 1, '.', &vertex->y) : NULL;
        at = at && *at == ' ' ? pv_parse_real(at + 1, '.', &vertex->z) : NULL;
        at = at ? after_row(at) : NULL;
        if (!at || !isfinite(vertex->x + vertex->y + vertex->z)) {
            return;
        }
        reader->at = at;
    }
}

static void parse_plain_faces(ply_table *table)
{
    pv_reader *reader = table->reader;
    pv_builder *builder = reader->builder;
    pv_next_word(reader);
    for (; table->row < table->element->count && builder->face_ends.count < builder->face_ends.capacity; table->row++) {
        const char *at = reader->at;
        size_t length = pv_is_digit(*at) ? (size_t)(*at++ - '0') : 0;
        if (length < 3 || length > builder->corners.capacity - builder->corners.count) {
            return;
        }
        for (size_t i = 0; i < length; i++) {
            uint64_t index = 0;
            const char *end = *at == ' ' ? pv_parse_digits(at + 1, &index) : at;
            if (end - at < 2 || end - at > PV_EXACT_DIGITS || index >= table->header->vertex_count) {
                return;
            }
            builder->corners.items[builder->corners.count + i] = (uint32_t)index;
            at = end;
        }
        at = after_row(at);
        if (!at) {
            return;
        }
        builder->corners.count += length;
        builder->face_ends.items[builder->face_ends.count++] = (uint32_t)builder->corners.count;
        reader->at = at;
    }
}

static bool read_table(pv_reader *reader, const pv_ply_header *header, const pv_ply_element *element)
{
    ply_table table = {reader, header, element, header->properties.items + element->first_property, 0};
    bool plain_positions = header->encoding != PV_PLY_BIG_ENDIAN && holds_plain_positions(&table);
    bool plain_faces = header->encoding != PV_PLY_BIG_ENDIAN && holds_plain_faces(&table);
    pv_builder *builder = reader->builder;
    size_t colored_faces = builder->face_colors.count;
    for (; table.row < element->count; table.row++) {
        if (plain_positions) {
            (is_text(&table) ? parse_plain_positions : copy_plain_positions)(&table);
        } else if (plain_faces) {
            (is_text(&table) ? parse_plain_faces : copy_plain_faces)(&table);
        }
        if (table.row < element->count && !read_row(&table)) {
            return false;
        }
    }
    if (element->kind == PV_PLY_VERTICES) {
        pv_mesh_decode_colors(builder->vertex_colors.items, builder->vertex_colors.count, element->white);
    } else if (builder->face_colors.count > colored_faces) {
        pv_mesh_decode_colors(builder->face_colors.items + colored_faces, builder->face_colors.count - colored_faces,
                              element->white);
    }
    return true;
}

// A writer that streams leaves the count of its last element at 0 when it cannot go back.
static bool read_uncounted_faces(pv_reader *reader, const pv_ply_header *header)
{
    if (reader->builder->face_ends.count > 0 || header->elements.count == 0) {
        return true;
    }
    pv_ply_element element = header->elements.items[header->elements.count - 1];
    pv_reader ahead = *reader;
    if (element.kind != PV_PLY_FACES || !(element.roles >> PV_PLY_INDICES & 1) || !pv_next_word(&ahead)) {
        return true;
    }
    ply_table table = {reader, header, &element, header->properties.items + element.first_property, 0};
    bool success = pv_mesh_note_uncounted(reader, header->vertex_count);
    for (; success && (is_text(&table) ? pv_next_word(reader) : pv_bytes_left(reader) > strlen("\r\n")); table.row++) {
        element.count++;
        success = read_row(&table);
    }
    pv_mesh_decode_colors(reader->builder->face_colors.items, reader->builder->face_colors.count, element.white);
    return success;
}

static bool read_data(pv_reader *reader, const pv_ply_header *header)
{
    if (!pv_mesh_reserve(reader, header->vertex_count, header->face_count)) {
        return false;
    }
    for (size_t i = 0; i < header->elements.count; i++) {
        const pv_ply_element *element = &header->elements.items[i];
        if (element->count > 0 && element->property_count > 0 && !read_table(reader, header, element)) {
            return false;
        }
    }
    if (!read_uncounted_faces(reader, header)) {
        return false;
    }
    if (header->encoding == PV_PLY_TEXT) {
        return pv_text_warn_of_rest(reader);
    }
    size_t spare = pv_bytes_left(reader);
    if (!pv_next_word(reader)) {
        return true;
    }
    if (reader->has_short_face) { // rows that are out of step take a zero byte for a face
        return PV_READER_FAIL(
            reader, NULL, "faces lack corners and %zu bytes are left over; the header does not match the data", spare);
    }
    return pv_reader_warn(reader, NULL, "%zu bytes follow what the header counts, and are ignored", spare);
}

bool pv_read_ply(pv_reader *reader)
{
    pv_ply_header header = {0};
    bool success =
        pv_ply_read_header(reader, &header) && read_data(reader, &header) && pv_mesh_use_vertex_normals(reader);
    free(header.elements.items);
    free(header.properties.items);
    return success;
}
