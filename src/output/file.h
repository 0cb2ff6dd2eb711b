// Output files that appear whole or not at all.
//
// A regular file is written under a temporary name beside its destination. The files of one call are renamed only
// once all of them are whole. Standard output ("-"), pipes and devices cannot be replaced, and are written in place.

#pragma once

#include "base/progress.h"

#include <sys/stat.h>

// The caller sets `path` and zeroes the rest. A file whose path is NULL is skipped.
typedef struct {
    const char *path;
    bool in_place, exists, is_open;
    char *destination;    // `path` with symbolic links followed
    struct stat identity; // of the destination when it exists, and otherwise of its folder
    char *temporary;
    int descriptor;
    pv_meter *meter;
} pv_output;

// Finds where each path leads, and refuses two that lead to one file. Creates nothing.
pv_status pv_outputs_locate(pv_output *files, size_t count, pv_error *error);

// Opens located files. During a wait on a pipe, `meter` says whether to go on.
pv_status pv_outputs_open(pv_output *files, size_t count, pv_meter *meter, pv_error *error);

// Unbuffered: pass large pieces.
pv_status pv_output_write(pv_output *file, const void *bytes, size_t size, pv_error *error);

// Must follow pv_outputs_locate, whatever came of it. Puts the files in place if `status` is PV_OK and discards them
// otherwise. Returns the status of the whole.
pv_status pv_outputs_finish(pv_output *files, size_t count, pv_status status, pv_error *error);

// `ending` includes the dot. Case does not matter.
bool pv_output_ends_with(const pv_output *file, const char *ending);
