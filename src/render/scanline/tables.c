#include "render/scanline/tables.h"

#include <string.h>

enum { LOOK_AHEAD = 128 }; // entries; another core may have written them

void pv_sort_surfaces(pv_surface_table *sorted, const pv_surface_table *from, pv_sweep sweep, uint32_t first,
                      uint32_t places, uint32_t *counts)
{
    const pv_surface_entry *entries = from->entries;
    uint32_t count = from->count;
    memset(counts, 0, places * sizeof *counts);
    for (uint32_t i = 0; i < count; i++) {
        counts[entries[i].extent[sweep].first - first]++;
    }
    for (uint32_t place = 0, start = 0; place < places; place++) {
        uint32_t here = counts[place];
        counts[place] = start;
        start += here;
    }
    for (uint32_t i = 0; i < count; i++) {
        sorted->entries[counts[entries[i].extent[sweep].first - first]++] = entries[i];
    }
    sorted->count = count;
}

void pv_retire_surfaces(pv_surface_table *active, pv_sweep sweep, uint32_t place)
{
    pv_surface_entry *kept = active->entries;
    const pv_surface_entry *end = kept + active->count;
    for (const pv_surface_entry *entry = kept; entry < end; entry++) {
        size_t stays = entry->extent[sweep].last >= place;
        *kept = *entry;
        kept += stays;
    }
    active->count = (uint32_t)(kept - active->entries);
}

void pv_admit_surfaces(pv_surface_table *active, const pv_surface_table *sorted, uint32_t *next, pv_sweep sweep,
                       uint32_t place)
{
    pv_surface_entry *added = active->entries + active->count;
    const pv_surface_entry *entry = sorted->entries + *next;
    for (const pv_surface_entry *end = sorted->entries + sorted->count;
         entry < end && entry->extent[sweep].first <= place; entry++) {
        __builtin_prefetch(end - entry > LOOK_AHEAD ? entry + LOOK_AHEAD : entry);
        *added = *entry;
        added += entry->extent[sweep].last >= place;
    }
    *next = (uint32_t)(entry - sorted->entries);
    active->count = (uint32_t)(added - active->entries);
}
