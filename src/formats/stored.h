// A stored scene is the builder's input, so restoring is a commit and nothing derived is ever stored.
//
//     "PVSCENE\n"  u32 version
//     sections:    4 letters  u64 size  records
//     u32 CRC-32 of all before it
//
// Numbers are little-endian, and a record is its fields with nothing between them. An empty section is left out. A
// section's records never change: what is new gets a new section. A reader skips one that it does not know if its tag
// starts with a small letter, and otherwise refuses the scene, so `version` moves only if this frame does.

#pragma once

#include "scene/builder.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie in memory");

#define PV_STORED_MAGIC "PVSCENE\n"

enum { PV_STORED_VERSION = 1, PV_STORED_MAGIC_SIZE = sizeof PV_STORED_MAGIC - 1, PV_TAG_SIZE = 4, PV_MAX_FIELDS = 12 };

// The builder, and what it does not hold as arrays of records.
typedef struct {
    pv_builder builder;
    pv_fill_rule fill_rule;
} pv_stored_scene;

// What a reader demands of a field.
typedef enum { PV_FIELD_ANY, PV_FIELD_FLAG, PV_FIELD_WEIGHTS, PV_FIELD_FINITE } pv_field_kind;

typedef struct {
    size_t offset, size; // a size of 0 ends the list
    pv_field_kind kind;
} pv_field;

typedef struct {
    const char *tag;
    size_t array, item_size; // the offset of a PV_ARRAY in pv_builder. With no item size, one record: the scene
    pv_field fields[PV_MAX_FIELDS + 1];
} pv_section;

// Any of the builder's arrays.
typedef PV_ARRAY(char) pv_any_array;

// All but the two below. A NULL tag ends the list.
extern const pv_section pv_sections[];

#define PV_WARNINGS_TAG "warn" // each ends in a NUL
#define PV_TEXTURE_TAG "TXTR"  // one section for each texture, in order

// Returns the size. NULL `bytes` only measures.
size_t pv_store_texture(const pv_textures *textures, size_t index, char *bytes);
pv_status pv_restore_texture(pv_builder *builder, const char *bytes, size_t size, pv_error *error);

pv_status pv_fail_damaged(pv_error *error, const char *cause);

size_t pv_record_size(const pv_section *section);
uint32_t pv_stored_checksum(const void *bytes, size_t size);
