// The band driver: runs a visibility method over a picture on many threads, and hands the bands over in order.

#pragma once

#include "base/progress.h"
#include "render/method.h"

// One picture to be made.
typedef struct {
    pv_frame frame;
    const pv_method_table *method;
    pv_meter meter;
    pv_render_stats stats; // so far
} pv_render_job;

// Where the bands go.
typedef struct {
    void *context;
    // Optional. Runs on the thread that drew the band, while the pixels are in its cache. `scratch` is the thread's
    // own, and `encoded` travels with the band.
    void (*encode)(const void *context, const pv_band *band, void *scratch, void *encoded);
    size_t scratch_size, encoded_size;
    // Runs on the calling thread, from the top band down.
    pv_status (*deliver)(void *context, const pv_band *band, const void *encoded, pv_error *error);
    // Optional: a picture of the region's size, with every output. Several threads draw their bands straight
    // into it, and deliver them empty. For one thread a buffer that stays in the cache, and a copy, are quicker.
    const pv_image *image;
} pv_band_sink;

// Adds to the job's stats. The calling thread's time in the sink counts as writing.
pv_status pv_draw_bands(pv_render_job *job, const pv_band_sink *sink, pv_error *error);
