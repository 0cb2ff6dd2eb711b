// What the band driver asks of a visibility method: any band of the picture, on any thread, in any order.

#pragma once

#include "scene/scene.h"

enum { PV_BAND_ROWS = 16, PV_TILE_COLUMNS = 64, PV_BLOCK_COLUMNS = 8, PV_MAX_GRID = 16 };

// The options, checked and with the defaults filled in.
typedef struct {
    const pv_scene *scene;
    pv_camera camera;
    pv_rectangle region; // of the camera's picture; never empty
    unsigned outputs;
    int grid; // a pixel has grid * grid samples
    bool shadows, cull_back;
    pv_accel accel;
    const pv_bsp *bsp; // for the painter
    int max_depth;
    float cutoff; // 0 traces the whole tree
    bool transparent;
    float background[3]; // linear; what mirrors show when the background is transparent
    int threads;         // as the user asked
} pv_frame;

typedef struct {
    // Builds what the workers share, trees included. `frame` outlives the result. NULL without memory.
    void *(*begin)(const pv_frame *frame);
    void (*end)(void *shared);
    // One thread's scratch space. NULL without memory.
    void *(*create_worker)(const void *shared);
    void (*destroy_worker)(void *worker);
    // Fills columns `x0` up to `x1` of the band's outputs, and adds the rays it traced to `stats`. Rows and columns
    // count from the region's corner. In the whole picture, the band lies between two neighbouring multiples of
    // PV_BAND_ROWS. No pixel depends on how the picture is cut.
    void (*draw)(void *worker, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats);
} pv_method_table;

PV_ISA_DECLARE(pv_method_table, pv_tracer);
PV_ISA_DECLARE(pv_method_table, pv_scanline);
PV_ISA_DECLARE(pv_method_table, pv_painter);
