// A drawing made ready for a file: whole numbers on a fine grid, and as few paths as will show it.

#pragma once

#include "geom/loops.h"
#include "output/markup.h"
#include "polyvis.h"

enum { PV_LARGEST_PAGE = 5080 }; // millimetres: what PDF viewers take

// The figure's runs of points from `first` up to `end`.
typedef struct {
    size_t first, end;
} pv_path;

// Closed runs, filled by the nonzero rule.
typedef struct {
    pv_path path;
    uint8_t color[4];
    int32_t object, group;
} pv_fill;

typedef struct {
    const char *name;
    uint8_t color[3];
    int64_t width, dash, gap; // `dash` is 0 for a solid line
    pv_path path;
} pv_pen;

// The last pen draws the dots, each a run of one point.
enum { PV_DOT_PEN = PV_LAYERS, PV_PENS };

// Lengths are in steps of the grid.
typedef struct {
    const pv_figure_options *options;
    int32_t pixels[2];
    int32_t steps; // to a pixel
    PV_ARRAY(pv_grid_point) points;
    PV_ARRAY(size_t) run_starts; // and the end of the last run
    // Viewers smooth each fill's edges by itself, so the background shows through where two meet. The first
    // `underlaid` fills, which do not overlap, are therefore drawn twice: first with a stroke as wide as `rim`. An
    // opaque fill after them has that stroke too.
    PV_ARRAY(pv_fill) fills;
    size_t underlaid;
    int64_t rim;
    pv_pen pens[PV_PENS];
    uint8_t background[3];
} pv_figure;

// The drawing and the options have been checked. Free the figure whether or not it succeeds.
pv_status pv_figure_make(pv_figure *figure, const pv_drawing *drawing, const pv_figure_options *options,
                         pv_error *error);
void pv_figure_free(pv_figure *figure);

// The end of the fills from `first` on, and before `end`, that belong to one object and group.
size_t pv_figure_part_end(const pv_figure *figure, size_t first, size_t end);

bool pv_figure_is_named(const pv_figure *figure, const pv_fill *fill);

// "object", "group" or "object/group".
void pv_figure_put_name(pv_markup *text, const pv_figure *figure, const pv_fill *fill,
                        void (*put)(pv_markup *text, uint32_t character));

void pv_write_svg(pv_markup *text, const pv_figure *figure);
void pv_write_pdf(pv_markup *text, const pv_figure *figure);

// The format that a path and the caller's choice come to. An error for an unknown ending.
pv_status pv_figure_format_of(const char *path, pv_figure_format *format, pv_error *error);
