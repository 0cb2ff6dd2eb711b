// The one shader, for every visibility method: Lambert and Phong in linear light, PV_LANES samples at a time.
// It uses no fused or approximate operation, so a sample's colour is the same on every machine.

#pragma once

#include "base/simd/curves.h"
#include "bvh/surface.h"
#include "render/shading.h"
#include "render/texture.h"

typedef struct {
    vfloat3 geometric; // of unit length, on the viewer's side
    vfloat3 normal;    // the smooth one, on the same side
    vfloat3 mirrored;  // the ray, reflected in `normal`
    vfloat3 diffuse, specular;
    vfloat shininess, ior;
    uint32_t materials[PV_LANES];
    uint32_t from_behind; // lanes that see the back of their face
    uint32_t hollow;      // lanes on the inner side of a sphere or cone, which may shadow itself
    bool smooth, shiny, one_material;
} pv_surface;

PV_INLINE vfloat3 pv_reflect(vfloat3 direction, vfloat3 normal)
{
    return v3_sub(direction, v3_scale(normal, 2 * v3_dot(direction, normal)));
}

PV_INLINE vfloat3 pv_flip3(vfloat3 a, vfloat sign)
{
    return (vfloat3){v_flip(a.x, sign), v_flip(a.y, sign), v_flip(a.z, sign)};
}

PV_INLINE vfloat pv_brightest(vfloat3 color)
{
    return v_max3(color.x, color.y, color.z);
}

// One row of each lane's pv_finish. `row` points into the table's first finish.
PV_INLINE vfloat3 pv_finish_row(const pv_surface *surface, const float *row, vfloat *fourth)
{
    if (surface->one_material) {
        row += surface->materials[0] * (sizeof(pv_finish) / sizeof *row);
        *fourth = v_set(row[3]);
        return v3_set(row);
    }
    vfloat fields[4];
    v_load_records(fields, row, sizeof(pv_finish), surface->materials);
    *fourth = fields[3];
    return (vfloat3){fields[0], fields[1], fields[2]};
}

// A colour's fourth field is how much of the material's colour it replaces.
PV_INLINE vfloat3 pv_paint_over(vfloat3 under, const vfloat color[4])
{
    return v3_add((vfloat3){color[0], color[1], color[2]}, v3_scale(under, v_max(1.0F - color[3], v_set(0))));
}

PV_INLINE void pv_blend_triangle_corners(vfloat blended[4], const pv_float4 *table, const uint32_t index[3][PV_LANES],
                                         const vfloat weights[3])
{
    blended[0] = blended[1] = blended[2] = blended[3] = v_set(0);
#pragma GCC unroll 3
    for (int corner = 0; corner < 3; corner++) {
        vfloat fields[4];
        v_load_records(fields, table, sizeof *table, index[corner]);
        for (int i = 0; i < 4; i++) {
            blended[i] += fields[i] * weights[corner];
        }
    }
}

// Each is zero in the lanes that have no such attribute.
PV_INLINE void pv_blend_corners(const pv_scene *scene, const pv_hit_lanes *hits, const vdouble3 point[2],
                                vfloat3 geometric, vfloat normal[4], vfloat color[4])
{
    for (int i = 0; i < 4; i++) {
        normal[i] = color[i] = v_set(0);
    }
    vmask triangles = ~v_mask(hits->polygons | hits->quadrics);
    if (v_bits(triangles)) {
        vdouble3 halves[2][3];
        pv_corners_from_points(hits, scene, 0, point[0], halves[0]);
        pv_corners_from_points(hits, scene, 1, point[1], halves[1]);
        vfloat3 corners[3];
        for (int i = 0; i < 3; i++) {
            corners[i] = v3_narrow(halves[0][i], halves[1][i]);
        }
        vfloat weights[3];
        for (int i = 0; i < 3; i++) {
            weights[i] = v_max(v3_dot(v3_cross(corners[(i + 1) % 3], corners[(i + 2) % 3]), geometric), v_set(1e-36F));
        }
        vfloat share = v_select(triangles, 1.0F / (weights[0] + weights[1] + weights[2]), v_set(0));
        for (int i = 0; i < 3; i++) {
            weights[i] *= share;
        }
        if (scene->normals) {
            uint32_t index[3][PV_LANES];
            pv_load_index_triples(index, scene->triangle_normals, hits->primitives);
            pv_blend_triangle_corners(normal, scene->normals, index, weights);
        }
        if (scene->vertex_colors) {
            pv_blend_triangle_corners(color, scene->vertex_colors, hits->vertices, weights);
        }
    }
    PV_FOR_BITS (lane, hits->polygons & hits->lanes) {
        const vdouble3 *half = &point[lane / PV_HALF];
        uint32_t place = lane % PV_HALF;
        pv_float4 blended[2];
        pv_blend_polygon_corners(scene, hits->primitives[lane],
                                 pv_vec3_make(half->x[place], half->y[place], half->z[place]), &blended[0],
                                 &blended[1]);
        vmask here = v_mask(1U << lane);
        for (int i = 0; i < 4; i++) {
            normal[i] = v_select(here, v_set(blended[0].at[i]), normal[i]);
            color[i] = v_select(here, v_set(blended[1].at[i]), color[i]);
        }
    }
}

// The unit normals of the faces, as they are wound.
PV_INLINE vfloat3 pv_face_normals(const pv_shading *shading, pv_hit_lanes *hits, const vdouble3 point[2],
                                  uint32_t *inside_out)
{
    const pv_scene *scene = shading->scene;
    uint32_t quadric_index[PV_LANES];
    if (scene->quadric_count || scene->normals || scene->vertex_colors) {
        pv_hits_look_up(hits, scene, quadric_index);
    }
    vfloat3 normal = v3_normalize(v3_narrow(pv_hit_normals(hits, scene, quadric_index, 0, point[0]),
                                            pv_hit_normals(hits, scene, quadric_index, 1, point[1])));
    *inside_out = shading->any_inside_out ? pv_inside_out_lanes(hits, scene, quadric_index) : 0;
    return pv_flip3(normal, v_select(v_mask(*inside_out), v_set(-1), v_set(1)));
}

PV_INLINE void pv_faces_of_hits(uint32_t faces[PV_LANES], const pv_scene *scene, const pv_hit_lanes *hits)
{
    if (scene->primitive_faces) {
        vi_store(faces, vi_gather(scene->primitive_faces, hits->primitives));
    } else {
        vi_store(faces, vi_load(hits->primitives));
    }
}

// The rest of pv_surface_at, given what pv_face_normals found.
PV_INLINE void pv_surface_with_normals(pv_surface *surface, const pv_shading *shading, const pv_hit_lanes *hits,
                                       const vdouble3 point[2], vfloat3 direction, vfloat3 wound, uint32_t inside_out)
{
    const pv_scene *scene = shading->scene;
    vfloat facing = v3_dot(wound, direction);
    surface->from_behind = ~v_sign_bits((vint)facing);
    surface->hollow = hits->quadrics & (surface->from_behind ^ inside_out);
    // Set twice, since a copy may go in narrower pieces, which stall the loads that follow.
    surface->geometric = pv_flip3(wound, -facing);
    surface->normal = pv_flip3(wound, -facing);

    uint32_t faces[PV_LANES];
    vi_store(surface->materials, vi_set(0));
    if (scene->face_materials || scene->face_colors) {
        pv_faces_of_hits(faces, scene, hits);
    }
    if (scene->face_materials) {
        vi_store(surface->materials, vi_gather(scene->face_materials, faces));
    }
    vint materials = vi_load(surface->materials);
    surface->one_material = v_bits(vi_equal(materials, vi_set(materials[0]))) == PV_ALL_LANES;
    surface->diffuse = pv_finish_row(surface, shading->finishes->diffuse, &surface->shininess);
    surface->specular = pv_finish_row(surface, shading->finishes->specular, &surface->ior);
    surface->shiny = v_bits(v_less(v_set(0), pv_brightest(surface->specular))) != 0;

    vfloat color[4];
    surface->smooth = false;
    if (scene->normals || scene->vertex_colors) {
        vfloat normal[4];
        pv_blend_corners(scene, hits, point, wound, normal, color);
        surface->diffuse = pv_paint_over(surface->diffuse, color);
        vfloat3 smooth = {normal[0], normal[1], normal[2]};
        vmask usable = v_less(v_set(1e-6F), v3_dot(smooth, smooth));
        smooth = v3_normalize(pv_flip3(smooth, v3_dot(smooth, surface->geometric)));
        surface->normal = v3_select(usable, smooth, surface->geometric);
        surface->smooth = v_bits(usable) != 0;
    }
    if (scene->face_colors) {
        v_load_records(color, scene->face_colors, sizeof *scene->face_colors, faces);
        surface->diffuse = pv_paint_over(surface->diffuse, color);
    }
    if (PV_RARELY(scene->mappings)) {
        // Copies, so that the untextured path keeps its own in registers.
        pv_texture_query query = {*hits, {point[0], point[1]}, direction, wound, surface->diffuse};
        pv_apply_textures(&query, shading);
        surface->diffuse = query.color;
    }
    surface->mirrored = pv_reflect(direction, surface->normal);
}

// What rays along the unit `direction` find at their hits.
PV_INLINE void pv_surface_at(pv_surface *surface, const pv_shading *shading, pv_hit_lanes *hits,
                             const vdouble3 point[2], vfloat3 direction)
{
    uint32_t inside_out = 0;
    vfloat3 wound = pv_face_normals(shading, hits, point, &inside_out);
    pv_surface_with_normals(surface, shading, hits, point, direction, wound, inside_out);
}

// The light that comes from no lamp.
PV_INLINE vfloat3 pv_ambient_light(const pv_shading *shading, const pv_surface *surface)
{
    vfloat exposure = 1.0F + v3_dot(v3_set(shading->sky), surface->normal);
    vfloat3 color = v3_scale(v3_mul(surface->diffuse, v3_set(shading->ambient)), exposure);
    if (shading->any_emission) {
        vfloat unused;
        color = v3_add(color, pv_finish_row(surface, shading->finishes->emission, &unused));
    }
    return color;
}

// From a point to the lamp: all the way for a point light, and one unit for a directional one.
PV_INLINE vdouble3 pv_towards_lamp(const pv_lamp *lamp, vdouble3 point)
{
    return lamp->directional ? vd3_set(lamp->position.at) : vd3_sub(vd3_set(lamp->position.at), point);
}

// What an unshadowed lamp adds. `*facing` is the lanes that face it.
PV_INLINE vfloat3 pv_lamp_light(const pv_lamp *lamp, const pv_surface *surface, vfloat3 towards, vmask *facing)
{
    towards = lamp->directional ? towards : v3_normalize(towards);
    vfloat cosine = v3_dot(surface->normal, towards);
    *facing = v_less(v_set(0), cosine);
    vfloat3 color = v3_scale(surface->diffuse, cosine);
    vfloat alignment = v_clamp(v3_dot(surface->mirrored, towards), 0, 1);
    // a^n is at most e^(n (a - 1)), so elsewhere a highlight is under a tenth of the darkest step of sRGB.
    vmask gleams = *facing & v_less(surface->shininess * (1.0F - alignment), v_set(10.5F));
    if (surface->shiny && v_bits(gleams)) {
        // Fading with the cosine near the terminator keeps a broad highlight from ending there in a hard line.
        vfloat highlight = v_exp2(surface->shininess * v_log2(alignment)) * v_min(8 * cosine, v_set(1));
        color = v3_add(color, v3_scale(surface->specular, v_select(gleams, highlight, v_set(0))));
    }
    return v3_select(*facing, v3_mul(color, v3_set(lamp->color)), (vfloat3){0});
}
