// What every reader shares: a place in the file's bytes, the builder that it fills, and messages that name the place.
// Lines are counted only when a message needs one. A function that returns false has filled in the error.

#pragma once

#include "base/error.h"
#include "formats/input.h"
#include "scene/builder.h"

typedef struct {
    const char *start;
    size_t length;
} pv_word;

typedef struct {
    size_t vertex;
    const char *place;
} pv_bad_vertex;

typedef struct {
    const char *path;
    const char *name;        // for messages
    const char *start, *end; // PV_INPUT_PADDING zeros follow the file
    const char *at;
    pv_builder *builder;
    pv_error *error; // never NULL
    pv_scene_options options;

    bool has_decimal_comma;     // one that cannot be a separator of thousands
    const char *doubtful_comma; // the first number that could be either
    PV_ARRAY(pv_bad_vertex) bad_vertices;
    bool has_short_face;
} pv_reader;

static inline pv_reader pv_reader_make(const char *path, const char *name, const pv_bytes *bytes, pv_builder *builder,
                                       pv_error *error)
{
    return (pv_reader){.path = path,
                       .name = name,
                       .start = bytes->items,
                       .end = bytes->items + bytes->count,
                       .at = bytes->items,
                       .builder = builder,
                       .error = error};
}

// Bytes of a file, shortened and made printable.
typedef struct {
    char text[168];
} pv_quoted;

pv_quoted pv_quote(pv_word word);

size_t pv_reader_line(const pv_reader *reader, const char *place);

// The message starts with the file's name and the line of `place`, which is NULL where lines mean nothing.
void pv_reader_report(const pv_reader *reader, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
bool pv_reader_warn(const pv_reader *reader, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

// An expression that is plainly false, for: return PV_READER_FAIL(reader, place, format, ...).
#define PV_READER_FAIL(...) (pv_reader_report(__VA_ARGS__), false)

// Likewise, for a file that passes a limit.
#define PV_READER_REFUSE(reader, ...)                                                                                  \
    (pv_reader_report(reader, __VA_ARGS__), (reader)->error->status = PV_ERROR_LIMIT, false)

// Passes on whether an allocation succeeded.
static inline bool pv_allocated(const pv_reader *reader, bool success)
{
    if (!success) {
        pv_fail_memory(reader->error);
    }
    return success;
}

static inline size_t pv_bytes_left(const pv_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}
