// The scan-line algorithm's two tables. The sorted surface table lists surfaces by where they begin, and the active
// surface table holds those that the sweep has met and not yet left. The same pair serves twice: down the picture by
// bands, and along each band by tiles. So memory grows with the surfaces, and not with the picture.

#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { PV_ALONG, PV_DOWN } pv_sweep;

// In `item`: not a plain triangle.
#define PV_SHAPE_FLAG 0x80000000U

typedef struct {
    uint32_t item; // a triangle's primitive, or PV_SHAPE_FLAG and a shape's number
    struct {
        uint16_t first, last;
    } extent[2]; // in tiles and in bands, by pv_sweep
} pv_surface_entry;

typedef struct {
    pv_surface_entry *entries;
    uint32_t count;
} pv_surface_table;

// Every entry of `from` must begin at one of the `places` places from `first` on. `counts` is scratch space for those.
void pv_sort_surfaces(pv_surface_table *sorted, const pv_surface_table *from, pv_sweep sweep, uint32_t first,
                      uint32_t places, uint32_t *counts);

// Removes the surfaces that end before `place`.
void pv_retire_surfaces(pv_surface_table *active, pv_sweep sweep, uint32_t place);

// Adds the sorted surfaces, from `*next` on, that have begun by `place` and not yet ended.
void pv_admit_surfaces(pv_surface_table *active, const pv_surface_table *sorted, uint32_t *next, pv_sweep sweep,
                       uint32_t place);
