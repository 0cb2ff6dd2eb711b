// STL, binary or text. A binary header may start with "solid" too, so the size and the zero bytes decide.
// Stored normals are often wrong and never needed.

#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/text.h"

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, NORMAL_BYTES = 12, TRIANGLE_BYTES = 50, SAMPLE_BYTES = 512 };

static const pv_vec3 up = {{0, 0, 1}};

typedef struct {
    size_t counted, held, spare_bytes;
} binary_layout;

static binary_layout measure_header(const char *start, size_t size)
{
    if (size < HEADER_BYTES) {
        return (binary_layout){0};
    }
    uint32_t counted = 0;
    memcpy(&counted, start + TITLE_BYTES, sizeof counted);
    return (binary_layout){counted, (size - HEADER_BYTES) / TRIANGLE_BYTES, (size - HEADER_BYTES) % TRIANGLE_BYTES};
}

static binary_layout measure(const pv_reader *reader)
{
    return measure_header(reader->start, (size_t)(reader->end - reader->start));
}

static bool count_is_exact(binary_layout layout)
{
    return layout.held > 0 && layout.counted == layout.held && layout.spare_bytes == 0;
}

static bool count_is_unset(binary_layout layout)
{
    return layout.counted == 0 && layout.held > 0;
}

// The count's top byte or an attribute is zero in any binary file that is not made to deceive. But zeros also pad the
// name, or the end, of some text.
static bool is_binary(const pv_reader *reader)
{
    size_t size = (size_t)(reader->end - reader->start);
    size_t sample = size <= SAMPLE_BYTES ? size - (size > 0) : SAMPLE_BYTES;
    return count_is_exact(measure(reader)) ||
           (memchr(reader->start, 0, sample) && !memmem(reader->start, sample, "outer loop", strlen("outer loop")));
}

bool pv_is_stl(pv_reader reader)
{
    if (is_binary(&reader)) {
        binary_layout layout = measure(&reader);
        return pv_starts_with(reader.at, "solid") || (count_is_unset(layout) && layout.spare_bytes == 0) ||
               (layout.held > 0 && layout.counted == layout.held);
    }
    pv_next_word(&reader);
    return pv_starts_with(reader.at, "solid") || pv_accept(&reader, "facet");
}

static bool settle_count(const pv_reader *reader, size_t *count)
{
    if (reader->end - reader->start < HEADER_BYTES) {
        return PV_READER_FAIL(reader, NULL, "the file ends inside the %d-byte header of a binary STL", HEADER_BYTES);
    }
    binary_layout layout = measure(reader);
    *count = layout.counted;
    if (count_is_unset(layout)) {
        *count = layout.held;
        return pv_reader_warn(reader, NULL, "the header counts no triangles; the %zu that follow it are used", *count);
    }
    if (layout.counted > layout.held && layout.spare_bytes > 0) {
        return PV_READER_FAIL(reader, NULL, "the file ends inside triangle %zu of %zu; it is cut short, or not STL",
                              layout.held + 1, layout.counted);
    }
    if (layout.counted > layout.held) {
        return PV_READER_FAIL(reader, NULL, "the header counts %zu triangles, but the file has room for %zu",
                              layout.counted, layout.held);
    }
    return layout.counted == layout.held ||
           pv_reader_warn(reader, NULL,
                          "the header counts %zu triangles, but the file has room for %zu; the rest is ignored",
                          layout.counted, layout.held);
}

// Kept apart, since GCC takes what follows a possible warning to be cold, and would not optimise it.
__attribute__((noinline, hot)) static bool copy_triangles(pv_reader *reader, const char *bytes, size_t count)
{
    pv_builder *builder = reader->builder;
    uint32_t first = (uint32_t)builder->vertices.count;
    pv_vec3 *vertices = builder->vertices.items + first;
    uint32_t not_finite = 0;
    for (size_t i = 0; i < count; i++) {
        float numbers[9];
        uint32_t bits[9];
        memcpy(numbers, bytes + i * TRIANGLE_BYTES + NORMAL_BYTES, sizeof numbers);
        memcpy(bits, numbers, sizeof bits);
        for (size_t k = 0; k < 9; k++) {
            ((double *)vertices)[9 * i + k] = numbers[k];
            not_finite |= (bits[k] & INT32_MAX) + (1U << 23); // carries into the sign from an exponent of all ones
        }
    }
    uint32_t *corners = builder->corners.items + first;
    uint32_t *ends = builder->face_ends.items + first / 3;
    for (size_t i = 0; i < 3 * count; i++) {
        corners[i] = first + (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++) {
        ends[i] = first + 3 * (uint32_t)i + 3;
    }
    builder->vertices.count = builder->corners.count = first + 3 * count;
    builder->face_ends.count += count;
    for (size_t i = 0; not_finite >> 31 && i < 3 * count; i++) {
        if (!pv_vec3_is_finite(vertices[i]) &&
            !pv_allocated(reader, PV_PUSH(reader->bad_vertices, (pv_bad_vertex){first + i, NULL}))) {
            return false;
        }
    }
    return true;
}

static bool read_binary(pv_reader *reader)
{
    size_t count = 0;
    return settle_count(reader, &count) && pv_mesh_reserve(reader, 3 * count, count) &&
           copy_triangles(reader, reader->start + HEADER_BYTES, count);
}

__attribute__((always_inline)) static inline bool next_is(pv_reader *reader, const char *keyword)
{
    pv_next_word(reader);
    return pv_accept(reader, keyword);
}

// "endloop" and "endfacet" are sometimes written as two words.
__attribute__((always_inline)) static inline bool next_is_end(pv_reader *reader, const char *one_word)
{
    return next_is(reader, one_word) || (pv_accept(reader, "end") && next_is(reader, one_word + strlen("end")));
}

// Steps over blanks and line ends, and then over `text` if it follows in just that spelling.
__attribute__((always_inline)) static inline const char *after_plain(const char *at, const char *text)
{
    while (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
        at++;
    }
    return memcmp(at, text, strlen(text)) == 0 ? at + strlen(text) : NULL;
}

// Reads a triangle as nearly all programs write it. Returns its end, or else NULL.
static const char *after_plain_facet(const char *at, pv_vec3 corners[3])
{
    at = after_plain(at, "normal ");
    at = at ? after_plain(pv_find_at_most(at, '\r'), "outer loop") : NULL;
    for (int corner = 0; at && corner < 3; corner++) {
        at = after_plain(at, "vertex");
        for (int axis = 0; at && axis < 3; axis++) {
            at = *at == ' ' ? pv_parse_real(after_plain(at + 1, ""), '.', &corners[corner].at[axis]) : NULL;
        }
        at = at && pv_is_gap(*at) && pv_vec3_is_finite(corners[corner]) ? at : NULL;
    }
    at = at ? after_plain(at, "endloop") : NULL;
    at = at ? after_plain(at, "endfacet") : NULL;
    return at && pv_is_gap(*at) ? at : NULL;
}

// After one facet that is not plain, no more are taken to be: the whole file may be one line.
static bool read_facet(pv_reader *reader, bool *is_plain)
{
    const char *place = reader->at;
    pv_vec3 corners[3];
    const char *end = *is_plain ? after_plain_facet(place, corners) : NULL;
    *is_plain = end != NULL;
    if (end) {
        reader->at = end;
        return pv_mesh_add_own_corner(reader, NULL, corners[0]) && pv_mesh_add_own_corner(reader, NULL, corners[1]) &&
               pv_mesh_add_own_corner(reader, NULL, corners[2]) && pv_mesh_end_face(reader, place, 3);
    }
    if (next_is(reader, "normal")) {
        for (int i = 0; i < 3 && pv_next_word(reader) && (*reader->at | 0x20) != 'o'; i++) {
            reader->at = pv_find_at_most(reader->at, ' ');
        }
    }
    if (!(next_is(reader, "outer") && next_is(reader, "loop")) && !pv_accept(reader, "outerloop")) {
        return PV_FAIL_EXPECTED(reader, "\"outer loop\"");
    }
    size_t corner_count = 0;
    for (; next_is(reader, "vertex"); corner_count++) {
        pv_vec3 vertex;
        if (!pv_next_reals(reader, vertex.at, 3) || !pv_mesh_add_own_corner(reader, reader->at, vertex)) {
            return false;
        }
    }
    if (!next_is_end(reader, "endloop")) {
        return PV_FAIL_EXPECTED(reader, "\"vertex\" or \"endloop\"");
    }
    if (!next_is_end(reader, "endfacet")) {
        return PV_FAIL_EXPECTED(reader, "\"endfacet\"");
    }
    return pv_mesh_end_face(reader, place, corner_count);
}

// A name runs to the end of the line, unless the whole file is on that line.
static pv_word read_name(pv_reader *reader)
{
    const char *start = pv_after_blanks(pv_find_at_most(reader->at, ' '));
    const char *end = start;
    while (!pv_at_line_end(reader)) {
        pv_reader ahead = *reader;
        if (pv_accept(&ahead, "facet") && next_is(&ahead, "normal")) {
            break;
        }
        end = reader->at = pv_find_at_most(reader->at + 1, ' ');
    }
    return (pv_word){start, end > start ? (size_t)(end - start) : 0};
}

static bool reserve_for_text(const pv_reader *reader, size_t size)
{
    const size_t usual_facet_bytes = 160; // on the short side: room that is never touched costs nothing
    return pv_mesh_reserve(reader, 3 * (size / usual_facet_bytes), size / usual_facet_bytes);
}

static bool read_text(pv_reader *reader, bool is_last_piece)
{
    bool ended = false;
    bool is_plain = true;
    while (pv_next_word(reader)) {
        if (pv_accept(reader, "facet")) {
            ended = false;
            if (!read_facet(reader, &is_plain)) {
                return false;
            }
        } else if (pv_starts_with(reader->at, "solid") || pv_starts_with(reader->at, "end")) {
            ended = pv_starts_with(reader->at, "end");
            pv_word name = read_name(reader);
            if (!ended && name.length > 0 && !pv_mesh_start_object(reader, name)) {
                return false;
            }
        } else if (pv_accept(reader, "color")) {
            pv_skip_line(reader);
        } else if (!pv_text_skip_mark(reader)) {
            return ended ? pv_reader_warn(reader, reader->at, "what follows \"endsolid\" is not STL, and is ignored")
                         : PV_FAIL_EXPECTED(reader, "\"facet\" or \"endsolid\"");
        }
    }
    return ended || !is_last_piece ||
           pv_reader_warn(reader, NULL, "\"endsolid\" is missing; the file may be cut short");
}

bool pv_read_stl(pv_reader *reader)
{
    reader->builder->up = up;
    if (is_binary(reader)) {
        return read_binary(reader);
    }
    if (!pv_is_stl(*reader)) {
        return PV_READER_FAIL(reader, NULL, "not an STL file: it is text that does not start with \"solid\"");
    }
    return reserve_for_text(reader, pv_bytes_left(reader)) && read_text(reader, true);
}

// ---- Through a window. An STL file is larger than its scene, and fresh memory to hold it would cost a third of the
// time.

static bool stream_binary(pv_reader *reader, pv_window *window, size_t count)
{
    bool success = pv_mesh_reserve(reader, 3 * count, count) && pv_window_slide(window, HEADER_BYTES);
    while (success && window->bytes.count > 0) {
        size_t held = window->bytes.count / TRIANGLE_BYTES;
        success = copy_triangles(reader, window->bytes.items, held) && pv_window_slide(window, held * TRIANGLE_BYTES);
    }
    return success;
}

// The end of the last line that ends a facet, or NULL.
static char *end_of_facets(const pv_bytes *bytes)
{
    const size_t length = strlen("endfacet");
    for (char *at = bytes->items + bytes->count; at > bytes->items + length; at--) {
        if (pv_is_newline(*at) && pv_starts_with(at - length, "endfacet")) {
            return at;
        }
    }
    return NULL;
}

static bool stream_text(pv_reader *reader, pv_window *window)
{
    bool success = reserve_for_text(reader, window->size);
    while (success && window->unread > 0) {
        char *cut = end_of_facets(&window->bytes);
        if (!cut) {
            return false;
        }
        char line_end = *cut;
        *cut = 0;
        reader->end = cut;
        success = read_text(reader, false);
        *cut = line_end;
        success = success && pv_window_slide(window, (size_t)(cut - reader->start));
        reader->at = reader->start;
    }
    reader->end = reader->start + window->bytes.count;
    return success && read_text(reader, true);
}

bool pv_stream_stl(pv_reader *reader, pv_window *window)
{
    reader->builder->up = up;
    binary_layout layout = measure_header(reader->start, window->size);
    bool success = count_is_exact(layout) ? stream_binary(reader, window, layout.held)
                                          : !is_binary(reader) && pv_is_stl(*reader) && stream_text(reader, window);
    return success && reader->builder->warnings.count == 0 && reader->bad_vertices.count == 0 &&
           (!reader->doubtful_comma || reader->has_decimal_comma) && pv_mesh_finish(reader);
}
