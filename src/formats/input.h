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

// What messages call a file that the user named.
static inline const char *pv_input_name(const char *path)
{
    return path[0] == '-' && !path[1] ? "standard input" : path;
}

// Messages call the file `name`. The caller frees `bytes->items`, even after a failure.
pv_status pv_input_read(const char *path, const char *name, pv_named_by named_by, pv_bytes *bytes, pv_error *error);

// A regular file that passes through a small buffer, for a reader that never looks back.
typedef struct {
    int file;
    size_t size, unread;
    pv_bytes bytes;
} pv_window;

// Also fills it. Neither says why it failed; pv_input_read will. pv_window_close must follow, whatever came of it.
bool pv_window_open(pv_window *window, const char *path);
// Drops the first `used` bytes, and reads on. Zeros follow what it holds.
bool pv_window_slide(pv_window *window, size_t used);
void pv_window_close(pv_window *window);
