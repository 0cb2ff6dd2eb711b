// Growable arrays and aligned tables. All of it is released with free().

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { PV_CACHE_LINE = 64 };

// A zeroed array is empty.
#define PV_ARRAY(type)                                                                                                 \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

// Makes room for `extra` more items. False, with the array unchanged, when memory runs out.
#define PV_RESERVE(array, extra)                                                                                       \
    ((array).capacity - (array).count >= (size_t)(extra) ||                                                            \
     pv_array_grow(&(array).items, &(array).capacity, (array).count, (extra), sizeof *(array).items))

#define PV_PUSH(array, ...) (PV_RESERVE(array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

// `from` must not point into the array, and `extra` is evaluated more than once.
#define PV_APPEND(array, from, extra)                                                                                  \
    ((extra) == 0 ||                                                                                                   \
     (PV_RESERVE(array, extra) &&                                                                                      \
      (memcpy((array).items + (array).count, from, (extra) * sizeof *(array).items), (array).count += (extra), true)))

#define PV_LENGTH(array) (sizeof(array) / sizeof *(array))

bool pv_array_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra, size_t item_size);

// Uninitialised, aligned to a cache line, and followed by one spare line so that a vector load may run
// past the end. Large tables ask for huge pages, which spare page faults and TLB misses.
void *pv_table_alloc(size_t count, size_t item_size);
