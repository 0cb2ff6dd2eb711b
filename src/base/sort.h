// A stable sort by 64-bit keys, for short lists and long ones.

#pragma once

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    uint64_t key, value;
} pv_keyed;

typedef PV_ARRAY(pv_keyed) pv_keyed_list;

// Uses the list's spare room, and may move its items. False without memory.
bool pv_sort_keyed(pv_keyed_list *list);

// The end of the run of equal keys that holds item `at`.
static inline size_t pv_keyed_run_end(const pv_keyed_list *list, size_t at)
{
    size_t end = at + 1;
    while (end < list->count && list->items[end].key == list->items[at].key) {
        end++;
    }
    return end;
}
