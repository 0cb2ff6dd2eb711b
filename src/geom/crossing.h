// The exact rule: how many times a ring in space winds about a line.
//
// A line that touches an edge or a corner is moved aside by an infinitely small step that depends on the line alone.
// So it passes through exactly one of the faces that meet there, T-junctions included, and never through a ring
// that has no area or is seen edge-on.

#pragma once

#include "geom/vec3.h"
#include "polyvis.h"

// `ring` holds `count` indices into `vertices`, at least one. The result is positive when the ring's normal points
// along `direction`, which must not be zero. Exact within the range that predicates.h states.
int pv_ring_winding_about_ray(const pv_vec3 *vertices, const uint32_t *ring, size_t count, const pv_vec3 *origin,
                              const pv_vec3 *direction);

static inline bool pv_fills(pv_fill_rule rule, int winding)
{
    return rule == PV_FILL_NONZERO ? winding != 0 : winding % 2 != 0;
}
