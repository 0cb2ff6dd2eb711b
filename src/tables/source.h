// A file or pipe, read a piece at a time and unpacked if it is gzip. The bytes from `at` to `end` are read but not yet
// used.

#pragma once

#include "base/progress.h"
#include "formats/gzip.h"

// The buffer's size, and so the limit on one row. Zeros follow `end`, so a scanner may load a few words ahead.
enum { PV_SOURCE_MIB = 4, PV_SOURCE_BYTES = PV_SOURCE_MIB << 20, PV_SOURCE_PADDING = 32 };

typedef struct pv_source {
    const char *name; // for messages
    int descriptor;
    bool owns_descriptor;
    int64_t size;   // of a regular file; otherwise -1
    int64_t offset; // of `end` in the file
    char *buffer;
    const char *at, *end;
    bool finished; // nothing follows `end`
    pv_meter *meter;
    struct pv_source *packed; // the file itself, if it is gzip
    pv_inflater *inflater;
} pv_source;

// Also fills the buffer. pv_source_close must follow, whatever came of it.
pv_status pv_source_open(pv_source *source, const char *path, pv_meter *meter, pv_error *error);
void pv_source_close(pv_source *source);

// Moves the unused bytes to the front, and reads until the buffer is full or the input ends.
pv_status pv_source_fill(pv_source *source, pv_error *error);

// Reads from any place of a regular file.
pv_status pv_source_read_at(const pv_source *source, void *bytes, size_t size, int64_t offset, pv_error *error);

// The place of `at` in the file.
static inline int64_t pv_source_position(const pv_source *source)
{
    return source->offset - (source->end - source->at);
}

// How much of the file is used, from 0 to 1. Always 0 for a pipe.
double pv_source_share(const pv_source *source);

// For a query on one batch: it can be cancelled, but the meter stays where the batch began.
pv_progress pv_progress_within(pv_meter *meter);
