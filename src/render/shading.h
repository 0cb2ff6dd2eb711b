// The tables that the shader reads, made once for a picture.

#pragma once

#include "render/method.h"

// Each row is one vector load.
typedef struct {
    float diffuse[3], shininess;
    float specular[3], ior;
    float reflect[3], spawns; // 1 for a mirror or glass
    float transmit[3], is_glass;
    float emission[3], unused;
} pv_finish;

typedef struct {
    pv_vec3 position; // local; for a directional light, the unit direction towards it
    float color[3];
    bool directional, casts_shadows;
} pv_lamp;

typedef struct {
    const pv_scene *scene;
    pv_finish *finishes; // one a material
    pv_lamp *lamps;
    uint32_t lamp_count;
    float ambient[3];
    float sky[3]; // ambient light is times 1 + dot(sky, normal)
    bool any_emission, any_mirror, any_glass, any_inside_out;

    // For textures. Neighbouring samples lie this far apart: in perspective, at a distance of 1 from the eye.
    float sample_spacing;
    bool perspective;
    pv_vec3 eye; // local
} pv_shading;

// A scene without lights gets a rig that follows the camera. False without memory; free it either way.
bool pv_shading_prepare(pv_shading *shading, const pv_frame *frame);
void pv_shading_free(pv_shading *shading);

// The normal and colour inside a whole polygon, from those of its corners. Each is zero where they have none.
void pv_blend_polygon_corners(const pv_scene *scene, uint32_t primitive, pv_vec3 point, pv_float4 *normal,
                              pv_float4 *color);

// How far above `point` the surface that the primitive's smooth normals stand for may rise, on the side of the unit
// normal `up`: the greatest distance to a corner's tangent plane. Zero where that surface is flat or hollow.
double pv_smooth_bulge(const pv_scene *scene, uint32_t primitive, pv_vec3 point, pv_vec3 up);

// How far the texture coordinates inside a whole polygon stray from its mapping.
pv_uv pv_blend_polygon_uv_offsets(const pv_scene *scene, uint32_t primitive, pv_vec3 point);
