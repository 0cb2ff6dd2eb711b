// A PLY header: elements, each a table whose columns are properties, and what polyvis takes from each column.

#pragma once

#include "formats/reader.h"

typedef enum { PV_PLY_TEXT, PV_PLY_LITTLE_ENDIAN, PV_PLY_BIG_ENDIAN } pv_ply_encoding;

typedef enum {
    PV_PLY_INT8,
    PV_PLY_UINT8,
    PV_PLY_INT16,
    PV_PLY_UINT16,
    PV_PLY_INT32,
    PV_PLY_UINT32,
    PV_PLY_INT64,
    PV_PLY_UINT64,
    PV_PLY_FLOAT32,
    PV_PLY_FLOAT64,
} pv_ply_type;

// Position, normal and colour take three roles each.
typedef enum {
    PV_PLY_POSITION = 0,
    PV_PLY_NORMAL = 3,
    PV_PLY_COLOR = 6,
    PV_PLY_INDICES = 9,
    PV_PLY_UNUSED,
    PV_PLY_ROLES,
} pv_ply_role;

typedef struct {
    pv_ply_role role;
    pv_ply_type type, length_type;
    bool is_list;
} pv_ply_property;

typedef enum { PV_PLY_VERTICES, PV_PLY_FACES, PV_PLY_STRIPS, PV_PLY_OTHER } pv_ply_kind;

typedef struct {
    pv_word name;
    pv_ply_kind kind;
    size_t count;
    size_t first_property, property_count;
    unsigned roles; // a bit for each that a property has
    float white;    // as pv_mesh_decode_colors takes it
} pv_ply_element;

typedef struct {
    pv_ply_encoding encoding;
    PV_ARRAY(pv_ply_element) elements;
    PV_ARRAY(pv_ply_property) properties;
    size_t vertex_count, face_count;
} pv_ply_header;

static inline size_t pv_ply_size(pv_ply_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return sizes[type];
}

static inline bool pv_ply_has_three(const pv_ply_element *element, pv_ply_role first)
{
    return (element->roles >> first & 7) == 7;
}

// Leaves the reader on the first byte of data, and refuses counts that cannot fit after it.
// The caller frees the header's arrays, even after a failure.
bool pv_ply_read_header(pv_reader *reader, pv_ply_header *header);
