// The colour of a texture where samples meet it.

#pragma once

#include "bvh/surface.h"
#include "render/shading.h"

#define pv_apply_textures PV_ISA_NAME(pv_apply_textures)

typedef struct {
    pv_hit_lanes hits;
    vdouble3 point[2];
    vfloat3 direction, normal; // of unit length
    vfloat3 color;
} pv_texture_query;

// Multiplies the colour in the lanes whose face has a texture. The scene has mappings.
void pv_apply_textures(pv_texture_query *query, const pv_shading *shading);
