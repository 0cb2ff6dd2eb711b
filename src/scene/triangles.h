// Commit's passes over all triangles and all vertices, a vector at a time. What plain arithmetic leaves in doubt goes
// to the exact predicates, so the results are the same on every instruction set.

#pragma once

#include "geom/bounds.h"
#include "scene/scene.h"

typedef struct {
    // Adds to `bounds` the triangles that clearly have area. Lists the others, and returns how many they are.
    size_t (*survey)(const pv_vec3 *vertices, const pv_primitive *triangles, size_t count, pv_bounds *bounds,
                     uint32_t *doubtful);
    // Moves vertices to the local frame, but stops at the first that this would round. Returns how many it moved.
    size_t (*localize)(pv_scene *scene);
    // Sets the planes of the triangles among these primitives, and spoils those of the others.
    void (*set_planes)(pv_scene *scene, size_t first, size_t count);
} pv_triangle_kernels;

PV_ISA_DECLARE(pv_triangle_kernels, pv_triangle_passes);

static inline const pv_triangle_kernels *pv_triangle_kernels_of(const pv_scene *scene)
{
    return PV_ISA_SELECT(pv_triangle_passes, scene->isa);
}
