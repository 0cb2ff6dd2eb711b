// A material as MTL states it, and what that means in Whitted's model.

#pragma once

#include "formats/mtl_map.h"

// The colours come first.
typedef enum {
    PV_MTL_KA,
    PV_MTL_KD,
    PV_MTL_KS,
    PV_MTL_KE,
    PV_MTL_TF,
    PV_MTL_NS,
    PV_MTL_NI,
    PV_MTL_D,
    PV_MTL_TR,
    PV_MTL_ILLUM,
    PV_MTL_VALUES,
} pv_mtl_value;

typedef struct {
    bool defined, by_blender;
    pv_mtl_map map;
    int32_t texture; // once its picture is read
    bool given[PV_MTL_VALUES];
    float values[PV_MTL_VALUES][3]; // finite and not negative; a single number fills all three
} pv_mtl_material;

// `plain` supplies what the file leaves out.
pv_material pv_mtl_convert(const pv_mtl_material *mtl, const pv_material *plain);
