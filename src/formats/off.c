// Geomview's OFF: a keyword [ST][C][N][4][n]OFF that says what a vertex holds, three counts, the vertices, the faces.
// Colours are optional and take the rest of their line, so each vertex and face has to end one.

#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/text.h"

// Blanks included: "0 0 0 " and "0 ".
enum { LEAST_VERTEX_BYTES = 6, LEAST_FACE_BYTES = 2, MOST_COLOR_VALUES = 4 };

typedef struct {
    bool has_texture, has_color, has_normal, has_weight, has_dimension;
    size_t vertex_count, face_count;
} off_header;

static bool take_prefix(pv_reader *reader, const char *prefix)
{
    bool present = pv_starts_with(reader->at, prefix);
    reader->at += present ? strlen(prefix) : 0;
    return present;
}

// Stops right after "OFF", since ModelNet joins the first count to it.
static bool read_keyword(pv_reader *reader, off_header *header)
{
    pv_next_word(reader);
    const char *start = reader->at;
    header->has_texture = take_prefix(reader, "st");
    header->has_color = take_prefix(reader, "c");
    header->has_normal = *reader->at != 'n' && take_prefix(reader, "n");
    header->has_color |= take_prefix(reader, "c");
    header->has_weight = take_prefix(reader, "4");
    header->has_dimension = take_prefix(reader, "n");
    if (take_prefix(reader, "off") && (pv_ends_word(*reader->at) || pv_is_digit(*reader->at))) {
        return true;
    }
    *header = (off_header){0};
    reader->at = start;
    return false;
}

bool pv_is_off(pv_reader reader)
{
    off_header header;
    return read_keyword(&reader, &header);
}

static bool read_header(pv_reader *reader, off_header *header)
{
    if (!read_keyword(reader, header)) { // it is optional, and Qhull writes the dimension in its place
        if (!pv_is_digit(*reader->at)) {
            return PV_FAIL_EXPECTED(reader, "\"OFF\"");
        }
        pv_reader below = *reader;
        pv_skip_line(&below);
        header->has_dimension = pv_count_words(*reader) == 1 && pv_count_words(below) == 3;
    }
    pv_next_word(reader);
    if (pv_accept(reader, "binary")) {
        return PV_READER_FAIL(reader, reader->at, "binary OFF is not supported; save it as text");
    }
    size_t dimension = 3;
    if (header->has_dimension && !pv_next_count(reader, "the dimension", &dimension)) {
        return false;
    }
    if (dimension != 3) {
        return PV_READER_FAIL(reader, reader->at, "the vertices have %zu dimensions, not 3", dimension);
    }
    size_t edge_count = 0;
    if (!pv_next_count(reader, "the number of vertices", &header->vertex_count) ||
        !pv_next_count(reader, "the number of faces", &header->face_count) ||
        ((!pv_at_line_end(reader) || pv_count_words(*reader) == 1) &&
         !pv_next_count(reader, "the number of edges", &edge_count))) {
        return false;
    }
    if (header->vertex_count > pv_bytes_left(reader) / LEAST_VERTEX_BYTES ||
        header->face_count > pv_bytes_left(reader) / LEAST_FACE_BYTES) {
        return PV_READER_FAIL(reader, reader->at,
                              "the header counts %zu vertices and %zu faces, but only %zu bytes follow",
                              header->vertex_count, header->face_count, pv_bytes_left(reader));
    }
    return true;
}

static bool read_vertex(pv_reader *reader, const off_header *header)
{
    double position[4] = {0, 0, 0, 1};
    double normal[3];
    if (!pv_read_reals(reader, position, header->has_weight ? 4 : 3) ||
        (header->has_normal && !(pv_next_reals(reader, normal, 3) && pv_mesh_add_normal(reader, normal)))) {
        return false;
    }
    for (int axis = 0; header->has_weight && axis < 3; axis++) {
        position[axis] /= position[3];
    }
    if (!pv_mesh_add_vertex(reader, reader->at, pv_vec3_from(position))) {
        return false;
    }
    if (pv_at_line_end(reader)) {
        return true;
    }
    if (!header->has_color && !header->has_texture) {
        return PV_READER_FAIL(
            reader, reader->at,
            "the line has too many values for vertex %zu of %zu; check the header's keyword and counts",
            reader->builder->vertices.count, header->vertex_count);
    }
    int texture_values = header->has_texture ? 2 : 0;
    double rest[MOST_COLOR_VALUES + 2];
    int count = 0;
    return pv_read_rest(reader, rest, (header->has_color ? MOST_COLOR_VALUES : 0) + texture_values, &count) &&
           (count - texture_values < 3 || pv_mesh_color_last_vertex(reader, rest));
}

// Indices may run over several lines. But a line with more of them than are missing is the next face.
static bool list_goes_on(pv_reader ahead, size_t missing)
{
    size_t words = pv_count_words(ahead);
    return words > 0 && words <= missing;
}

static bool read_face(pv_reader *reader, const off_header *header)
{
    const char *place = reader->at;
    size_t corner_count = 0;
    if (!pv_next_count(reader, "a face's number of corners", &corner_count)) {
        return false;
    }
    for (size_t i = 0; i < corner_count; i++) {
        int64_t index = 0;
        if (pv_at_line_end(reader) && !list_goes_on(*reader, corner_count - i)) {
            return PV_FAIL_EXPECTED(reader, "a vertex index");
        }
        if (!pv_next_integer(reader, "a vertex index", &index)) {
            return false;
        }
        if ((uint64_t)index >= header->vertex_count) {
            pv_mesh_report_index(reader, reader->at, (double)index, header->vertex_count);
            return false;
        }
        if (!pv_mesh_add_corner(reader, (size_t)index)) {
            return false;
        }
    }
    double color[MOST_COLOR_VALUES]; // one value alone is an index into Geomview's own colour map
    int count = 0;
    if (!pv_mesh_end_face(reader, place, corner_count) || !pv_read_rest(reader, color, MOST_COLOR_VALUES, &count)) {
        return false;
    }
    if (count == 2) {
        return PV_READER_FAIL(
            reader, place,
            "two values are left over after a face, which is no colour; check its count and the header's");
    }
    return count < 3 || pv_mesh_color_last_face(reader, color);
}

static bool find_row(pv_reader *reader, size_t done, size_t count, const char *what)
{
    return pv_next_word(reader) ||
           PV_READER_FAIL(reader, reader->at, "the file ends after %zu of its %zu %s", done, count, what);
}

bool pv_read_off(pv_reader *reader)
{
    off_header header;
    if (!read_header(reader, &header) || !pv_mesh_reserve(reader, header.vertex_count, header.face_count)) {
        return false;
    }
    for (size_t i = 0; i < header.vertex_count; i++) {
        if (!find_row(reader, i, header.vertex_count, "vertices") || !read_vertex(reader, &header)) {
            return false;
        }
    }
    bool is_uncounted = header.face_count == 0 && pv_next_word(reader);
    if (is_uncounted && !pv_mesh_note_uncounted(reader, header.vertex_count)) {
        return false;
    }
    for (size_t i = 0; is_uncounted ? pv_next_word(reader) : i < header.face_count; i++) {
        if (!find_row(reader, i, header.face_count, "faces") || !read_face(reader, &header)) {
            return false;
        }
    }
    pv_builder *builder = reader->builder;
    pv_mesh_decode_colors(builder->vertex_colors.items, builder->vertex_colors.count, 0);
    pv_mesh_decode_colors(builder->face_colors.items, builder->face_colors.count, 0);
    return pv_mesh_use_vertex_normals(reader) && pv_text_warn_of_rest(reader);
}
