// One face of a builder, gathered for judging: its rings without repeated corners, in space and in a plane.

#pragma once

#include "geom/predicates.h"
#include "scene/batch.h"

// Starts zeroed, and keeps its memory from one face to the next.
typedef struct {
    PV_ARRAY(pv_corner) corners;
    PV_ARRAY(uint32_t) ring_starts; // and the end of the last ring
    PV_ARRAY(pv_vec3) points;       // times `scale`, a power of two that keeps their products in range
    PV_ARRAY(pv_vec2) projected;
    double scale;
    bool smooth; // every corner has a normal
} pv_outline;

// Leaves no corners when the outer ring is too short or any corner is not finite. False without memory.
bool pv_outline_read(pv_outline *outline, const pv_builder *builder, uint32_t face, size_t first_hole,
                     size_t hole_count);

// A planar face keeps two of its coordinates, so that tests on it are exact. Any other is seen from its front.
void pv_outline_project(pv_outline *outline, pv_vec3 normal, bool planar);

void pv_outline_release(pv_outline *outline);

static inline pv_corner pv_corner_at(const pv_builder *builder, uint32_t corner)
{
    return (pv_corner){builder->corners.items[corner],
                       builder->corner_normals.count ? builder->corner_normals.items[corner] : PV_NO_NORMAL};
}
