#include "geom/weld.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 16 }; // a large table misses the cache at every slot

bool pv_weld(const pv_vec3 *vertices, uint32_t count, uint32_t *welded)
{
    size_t mask = 1;
    while (mask < 2 * (size_t)count) {
        mask = 2 * mask + 1;
    }
    uint32_t *slots = calloc(mask + 1, sizeof *slots); // 1 + a vertex
    if (!slots) {
        return false;
    }
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (count - vertex > LOOK_AHEAD) {
            __builtin_prefetch(&slots[pv_hash_position(vertices[vertex + LOOK_AHEAD]) & mask]);
        }
        pv_vec3 position = vertices[vertex];
        if (!pv_vec3_is_finite(position)) {
            continue; // no face uses it, and NaNs would pile up in one slot
        }
        size_t slot = pv_hash_position(position) & mask;
        while (slots[slot] && !pv_vec3_equal(vertices[slots[slot] - 1], position)) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = slots[slot] ? slots[slot] : vertex + 1;
        welded[vertex] = slots[slot] - 1;
    }
    free(slots);
    return true;
}
