// Spans, and the pixels seen of each face, as CSV files.

#pragma once

#include "output/file.h"
#include "render/spans.h"

// The caller sets the files and zeroes the rest. A file without a path is skipped.
typedef struct {
    pv_output *spans_file, *counts_file;
    uint32_t face_count;
    int64_t *pixels; // one a face
    pv_span_list spans;
} pv_face_lists;

pv_status pv_face_lists_begin(pv_face_lists *lists, uint32_t face_count, pv_error *error);
pv_status pv_face_lists_add(pv_face_lists *lists, const pv_band *band, pv_error *error);
pv_status pv_face_lists_end(pv_face_lists *lists, pv_error *error);
void pv_face_lists_free(pv_face_lists *lists);
