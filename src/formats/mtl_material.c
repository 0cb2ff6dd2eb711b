// MTL's illumination models, read as exporters mean them where that differs from what Wavefront wrote.

#include "formats/mtl_material.h"

#include <math.h>

enum { ILLUM_HIGHLIGHT = 2, ILLUM_MIRROR = 3, ILLUM_THIN_GLASS = 4, ILLUM_REFRACTING = 6, ILLUM_LAST_TRACED = 7 };

static const float white[3] = {1, 1, 1};
static const float usual_shininess = 32;
static const float broadest_highlight = 10; // below this exponent it would only bleach the colour, so it fades out
static const float blender_polish = 1000;   // Blender's Ns for a roughness of 0

static float largest(const float color[3])
{
    return fmaxf(color[0], fmaxf(color[1], color[2]));
}

static void set_scaled(float color[3], const float from[3], float factor)
{
    for (int i = 0; i < 3; i++) {
        color[i] = from[i] * factor;
    }
}

// Brings a colour down to 1 and keeps its hue.
static void set_limited(float color[3], const float from[3])
{
    set_scaled(color, from, 1 / fmaxf(largest(from), 1));
}

static float value_or(const pv_mtl_material *mtl, pv_mtl_value which, float otherwise)
{
    return mtl->given[which] ? mtl->values[which][0] : otherwise;
}

// MeshLab wrote "Tr 1" for opaque, and nobody models what cannot be seen.
static float opacity_of(const pv_mtl_material *mtl)
{
    float transparency = value_or(mtl, PV_MTL_TR, 0);
    return fminf(value_or(mtl, PV_MTL_D, transparency < 1 ? 1 - transparency : 1), 1);
}

static void add_mirror(const pv_mtl_material *mtl, pv_material *material)
{
    if (mtl->by_blender) { // a metal: Ka says how much of one, and it mirrors in its own colour as far as it is
                           // polished
        float share = fminf(value_or(mtl, PV_MTL_KA, 1), 1) * fminf(material->shininess / blender_polish, 1);
        set_scaled(material->reflect, material->diffuse, share);
        set_scaled(material->diffuse, material->diffuse, 1 - share);
        return;
    }
    set_limited(material->reflect, mtl->values[PV_MTL_KS]);
    float within_one = 1 / fmaxf(largest(material->diffuse) + largest(material->reflect), 1);
    set_scaled(material->reflect, material->reflect, within_one);
    set_scaled(material->diffuse, material->diffuse, within_one);
}

static void add_transmission(const pv_mtl_material *mtl, float opacity, bool refracts, pv_material *material)
{
    const float *filter = mtl->values[PV_MTL_TF];
    if (opacity < 1) { // Tf only tints, since 3ds Max repeats d in it
        const float *tint = largest(filter) > 1e-6F ? filter : white;
        set_scaled(material->transmit, tint, (1 - opacity) / largest(tint));
    } else if (refracts) {
        set_limited(material->transmit, filter);
        set_scaled(material->transmit, material->transmit, 1 - largest(material->reflect));
    }
    set_scaled(material->diffuse, material->diffuse, 1 - largest(material->transmit));
    if (refracts && value_or(mtl, PV_MTL_NI, 0) > 0) {
        material->ior = mtl->values[PV_MTL_NI][0];
    }
}

pv_material pv_mtl_convert(const pv_mtl_material *mtl, const pv_material *plain)
{
    if (!mtl->defined) {
        return *plain;
    }
    pv_material material = {.shininess = value_or(mtl, PV_MTL_NS, usual_shininess), .ior = 1, .texture = mtl->texture};
    // Maya writes a black Kd beside a texture.
    bool has_color = mtl->given[PV_MTL_KD] && !(mtl->map.name && largest(mtl->values[PV_MTL_KD]) == 0);
    set_limited(material.diffuse, has_color ? mtl->values[PV_MTL_KD] : mtl->texture ? white : plain->diffuse);
    set_scaled(material.emission, mtl->values[PV_MTL_KE], 1);

    int illum = (int)fminf(value_or(mtl, PV_MTL_ILLUM, ILLUM_HIGHLIGHT), INT8_MAX);
    if (illum >= ILLUM_HIGHLIGHT) {
        set_limited(material.specular, mtl->values[PV_MTL_KS]);
        set_scaled(material.specular, material.specular, fminf(material.shininess / broadest_highlight, 1));
    }
    float opacity = opacity_of(mtl);
    bool is_traced = illum >= ILLUM_MIRROR && illum <= ILLUM_LAST_TRACED;
    if (is_traced && (illum != ILLUM_THIN_GLASS || opacity < 1)) { // Maya calls every material glass
        add_mirror(mtl, &material);
    }
    add_transmission(mtl, opacity, is_traced && illum >= ILLUM_REFRACTING, &material);
    return material;
}
