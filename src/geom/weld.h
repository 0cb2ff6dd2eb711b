// Finding the vertices that lie at the same position.

#pragma once

#include "geom/vec3.h"

#include <string.h>

static inline uint64_t pv_hash_position(pv_vec3 position)
{
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        double coordinate = position.at[axis] + 0.0; // -0 becomes 0
        uint64_t bits = 0;
        memcpy(&bits, &coordinate, sizeof bits);
        hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

// Sets welded[v] to the first vertex at v's position, for every vertex that is finite. False without memory.
bool pv_weld(const pv_vec3 *vertices, uint32_t count, uint32_t *welded);
