// Packs triangles into a leaf.

#pragma once

#include "bvh/partition.h"

#define pv_weld_triangles PV_ISA_NAME(pv_weld_triangles)

// Returns how many vertices the triangles have once equal positions are welded, of which a leaf holds PV_LANES. If they
// fit, it fills in all of the leaf but `first_slot` and `opaque`, and gives their summed area. `count` is at most
// PV_LANES.
uint32_t pv_weld_triangles(pv_triangle_leaf *leaf, float *area, const pv_scene *scene, const pv_item *items,
                           uint32_t count);
