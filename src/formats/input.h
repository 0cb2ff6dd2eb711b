// A file's bytes, whole and in memory, unpacked if they are gzip.

#pragma once

#include "base/memory.h"
#include "polyvis.h"

// Zeros follow the last byte, so a scanner stops without counting and may load a few words ahead.
enum { PV_INPUT_PADDING = 32 };

// Of a file, before and after unpacking.
#define PV_MAX_INPUT_GIB 8
#define PV_MAX_INPUT_BYTES ((size_t)PV_MAX_INPUT_GIB << 30)

typedef PV_ARRAY(char) pv_bytes;

// The user may name a pipe, or "-" for standard input. A model may name only regular files.
typedef enum { PV_NAMED_BY_USER, PV_NAMED_BY_MODEL } pv_named_by;

// Messages call the file `name`. The caller frees `bytes->items`, even after a failure.
pv_status pv_input_read(const char *path, const char *name, pv_named_by named_by, pv_bytes *bytes, pv_error *error);
