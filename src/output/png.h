// PNG, written in strips of rows. Each strip is filtered and deflated with no reference to any other, so any thread
// can encode any strip, and the file is the strips in order.

#pragma once

#include "output/file.h"

typedef enum { PV_PNG_RGB, PV_PNG_RGBA, PV_PNG_GRAY16 } pv_png_layout;

typedef struct {
    pv_png_layout layout;
    int32_t width, height;
    bool srgb;                  // false for data that is not colour
    const char *keyword, *text; // an optional short note, in ASCII
    uint32_t adler;             // of the strips written so far
} pv_png;

// Some rows as one IDAT chunk.
typedef struct {
    size_t size;     // of `chunk`; 0 if the compressor failed
    size_t raw_size; // of the filtered rows
    uint32_t adler;  // likewise
    uint8_t chunk[];
} pv_png_strip;

// Puts a row's pixels in the file's layout. It may write up to 8 bytes past the row's end.
typedef void pv_png_row_fn(const void *source, int32_t row, uint8_t *pixels);

// The bytes that a strip of up to `rows` rows needs, a multiple of 64, and the scratch space for encoding it.
size_t pv_png_strip_size(const pv_png *png, int32_t rows);
size_t pv_png_scratch_size(const pv_png *png, int32_t rows);

void pv_png_encode(const pv_png *png, int32_t rows, pv_png_row_fn *get_row, const void *source, void *scratch,
                   pv_png_strip *strip);

pv_status pv_png_write_header(pv_png *png, pv_output *file, pv_error *error);
pv_status pv_png_write_strip(pv_png *png, pv_output *file, const pv_png_strip *strip, pv_error *error);
pv_status pv_png_write_end(const pv_png *png, pv_output *file, pv_error *error);
