// Reading and checking a PLY header.

#include "formats/ply_header.h"

#include "formats/formats.h"
#include "formats/text.h"

// Each list is in the order of its enumeration; some go round again with other spellings.
static const char *const encodings[] = {"ascii", "binary_little_endian", "binary_big_endian"};
static const char *const kinds[] = {"vertex", "face", "tristrips"};
static const char *const types[] = {"char",  "uchar",  "short",  "ushort", "int",     "uint",   "long",
                                    "ulong", "float",  "double", "int8",   "uint8",   "int16",  "uint16",
                                    "int32", "uint32", "int64",  "uint64", "float32", "float64"};
static const char *const scalars[] = {"x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"};
static const char *const other_colors[] = {"r", "g", "b", "diffuse_red", "diffuse_green", "diffuse_blue"};

bool pv_is_ply(pv_reader reader)
{
    pv_next_word(&reader);
    return pv_accept(&reader, "ply");
}

static bool read_choice(pv_reader *reader, const char *const *choices, size_t count, const char *what, int *choice)
{
    pv_word word = pv_read_word(reader);
    *choice = pv_word_find(word, choices, count);
    if (*choice < 0) {
        reader->at = word.start;
        return PV_FAIL_EXPECTED(reader, what);
    }
    return true;
}

static bool read_type(pv_reader *reader, pv_ply_type *type)
{
    int choice = 0;
    if (!read_choice(reader, types, PV_LENGTH(types), "a type such as \"float\"", &choice)) {
        return false;
    }
    *type = (pv_ply_type)(choice % (PV_PLY_FLOAT64 + 1));
    return true;
}

static pv_ply_role role_of(pv_word name, bool is_list, pv_ply_kind kind)
{
    if (is_list) {
        bool has_corners = kind == PV_PLY_FACES || kind == PV_PLY_STRIPS;
        bool is_indices = pv_word_is(name, "vertex_indices") || pv_word_is(name, "vertex_index");
        return has_corners && is_indices ? PV_PLY_INDICES : PV_PLY_UNUSED;
    }
    int color = pv_word_find(name, other_colors, PV_LENGTH(other_colors));
    int role = color >= 0 ? PV_PLY_COLOR + color % 3 : pv_word_find(name, scalars, PV_LENGTH(scalars));
    return role >= 0 ? (pv_ply_role)role : PV_PLY_UNUSED;
}

static bool read_property(pv_reader *reader, pv_ply_header *header)
{
    if (header->elements.count == 0) {
        return PV_READER_FAIL(reader, reader->at, "a property comes before any element");
    }
    pv_ply_element *element = &header->elements.items[header->elements.count - 1];
    reader->at = pv_after_blanks(reader->at);
    pv_ply_property property = {.is_list = pv_accept(reader, "list")};
    if ((property.is_list && !read_type(reader, &property.length_type)) || !read_type(reader, &property.type)) {
        return false;
    }
    property.role = role_of(pv_read_word(reader), property.is_list, element->kind);
    if (element->roles >> property.role & 1) {
        property.role = PV_PLY_UNUSED;
    }
    if (property.role == PV_PLY_COLOR && property.type < PV_PLY_FLOAT32) {
        element->white = property.type == PV_PLY_UINT16 ? UINT16_MAX : UINT8_MAX;
    }
    element->roles |= 1U << property.role;
    element->property_count++;
    return pv_allocated(reader, PV_PUSH(header->properties, property));
}

static bool read_element(pv_reader *reader, pv_ply_header *header)
{
    pv_ply_element element = {.name = pv_read_word(reader), .first_property = header->properties.count};
    int kind = pv_word_find(element.name, kinds, PV_LENGTH(kinds));
    element.kind = kind < 0 ? PV_PLY_OTHER : (pv_ply_kind)kind;
    return pv_next_count(reader, "the element's count", &element.count) &&
           pv_allocated(reader, PV_PUSH(header->elements, element));
}

static bool read_lines(pv_reader *reader, pv_ply_header *header)
{
    int encoding = -1;
    for (; pv_next_word(reader) && !pv_accept(reader, "end_header"); pv_skip_line(reader)) {
        bool success = true;
        if (pv_accept(reader, "format")) {
            success = read_choice(reader, encodings, PV_LENGTH(encodings),
                                  "ascii, binary_little_endian or binary_big_endian", &encoding);
        } else if (pv_accept(reader, "element")) {
            success = read_element(reader, header);
        } else if (pv_accept(reader, "property")) {
            success = read_property(reader, header);
        } else if (header->elements.count > 0 && !pv_starts_with(reader->at, "comment") &&
                   !pv_starts_with(reader->at, "obj_info")) { // before the elements, exporters sign without a keyword
            success = PV_FAIL_EXPECTED(reader, "\"element\", \"property\" or \"end_header\"");
        }
        if (!success) {
            return false;
        }
    }
    header->encoding = encoding < 0 ? PV_PLY_TEXT : (pv_ply_encoding)encoding;
    if (reader->at == reader->end) {
        return PV_READER_FAIL(reader, reader->at, "the file ends with its header; it may be cut short");
    }
    return encoding >= 0 || PV_READER_FAIL(reader, reader->at, "the header has no \"format\" line");
}

static bool check_element(const pv_reader *reader, pv_ply_header *header, const pv_ply_element *element, size_t *room)
{
    const char *place = element->name.start;
    if (element->kind == PV_PLY_VERTICES && (header->vertex_count > 0 || !pv_ply_has_three(element, PV_PLY_POSITION))) {
        return PV_READER_FAIL(reader, place, "there must be one vertex element, with the properties x, y and z");
    }
    if ((element->kind == PV_PLY_FACES || element->kind == PV_PLY_STRIPS) && !(element->roles >> PV_PLY_INDICES & 1)) {
        return PV_READER_FAIL(reader, place, "the faces have no list called vertex_indices");
    }
    size_t least_row_bytes = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        pv_ply_property property = header->properties.items[element->first_property + i];
        least_row_bytes +=
            header->encoding == PV_PLY_TEXT ? 2 : pv_ply_size(property.is_list ? property.length_type : property.type);
    }
    if (least_row_bytes > 0 && element->count > *room / least_row_bytes) {
        return PV_READER_FAIL(reader, place,
                              "%zu rows of \"%s\" do not fit the %zu bytes left; the file may be cut short",
                              element->count, pv_quote(element->name).text, *room);
    }
    *room -= element->count * least_row_bytes;
    header->vertex_count += element->kind == PV_PLY_VERTICES ? element->count : 0;
    header->face_count += element->kind == PV_PLY_FACES ? element->count : 0;
    return true;
}

bool pv_ply_read_header(pv_reader *reader, pv_ply_header *header)
{
    pv_next_word(reader);
    if (!pv_accept(reader, "ply")) {
        return PV_READER_FAIL(reader, NULL, "not a PLY file: it does not start with \"ply\"");
    }
    pv_skip_line(reader);
    bool lines_end_in_cr = reader->at[strspn(reader->at, "\r")] != '\n';
    if (!read_lines(reader, header)) {
        return false;
    }
    if (header->encoding != PV_PLY_TEXT) { // exactly one line end, for the data may start with the same bytes
        pv_skip_line(reader);
        size_t returns = strspn(reader->at, "\r"); // two, where CRLF was written in Windows' text mode
        reader->at += !lines_end_in_cr && reader->at[returns] == '\n' ? returns : 0;
        reader->at += reader->at < reader->end;
    }
    size_t room = pv_bytes_left(reader);
    for (size_t i = 0; i < header->elements.count; i++) {
        if (header->elements.items[i].count > 0 && !check_element(reader, header, &header->elements.items[i], &room)) {
            return false;
        }
    }
    return true;
}
