// What a face map says in brief: the runs of each row, and how much of each face is seen.

#pragma once

#include "base/memory.h"
#include "polyvis.h"

typedef PV_ARRAY(pv_pixel_span) pv_span_list;

// Replaces the list's spans by the band's. False without memory.
bool pv_find_spans(pv_span_list *spans, const pv_band *band);

// Adds each span's length to its face's count.
void pv_count_span_pixels(const pv_pixel_span *spans, size_t count, int64_t *pixels);
