// glTF's physical materials in Whitted's model. A metal keeps its colour as a diffuse one, since a mirror with no
// surroundings would be black.

#include "formats/gltf.h"
#include "formats/image.h"
#include "formats/mesh.h"

#include <stdio.h>

enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

static bool load_image(pv_gltf *gltf, pv_gltf_entry *image)
{
    image->is_ready = true;
    char name[32];
    snprintf(name, sizeof name, "images[%td]", image - gltf->lists[PV_GLTF_IMAGES].entries);
    pv_word uri = pv_json_text(pv_json_get(image->json, "uri"));
    if (uri.length == 0 && !pv_json_is_given(pv_json_get(image->json, "bufferView"))) { // it was never saved
        return pv_reader_warn(gltf->reader, NULL,
                              "cannot use the texture %s: it names neither a file nor a buffer view", name);
    }
    if (uri.length == 0) {
        pv_word bytes;
        size_t stride = 0;
        return pv_gltf_view(gltf, image->json, &bytes, &stride) &&
               pv_image_decode(gltf->reader, name, bytes, &image->texture);
    }
    pv_bytes bytes;
    pv_error fault;
    pv_quoted shown = pv_quote(uri);
    bool success = pv_gltf_read_uri(gltf, uri, &bytes, &fault) == PV_OK
                       ? pv_image_decode(gltf->reader, strncmp(shown.text, "data:", 5) == 0 ? name : shown.text,
                                         (pv_word){bytes.items, bytes.count}, &image->texture)
                       : pv_image_warn(gltf->reader, &fault);
    free(bytes.items);
    return success;
}

static pv_wrap wrap_of(size_t mode)
{
    return mode == CLAMP_TO_EDGE ? PV_WRAP_CLAMP : mode == MIRRORED_REPEAT ? PV_WRAP_MIRROR : PV_WRAP_REPEAT;
}

// Some writers put -1 for none.
static bool is_set(const pv_json *index)
{
    return pv_json_is_given(index) && !(index->kind == PV_JSON_NUMBER && index->number == -1);
}

static bool load_texture(pv_gltf *gltf, const pv_json *use, int32_t *id)
{
    const pv_gltf_entry *texture = pv_gltf_find(gltf, PV_GLTF_TEXTURES, pv_json_get(use, "index"), use);
    if (!texture) {
        return false;
    }
    const pv_json *source = pv_json_get(texture->json, "source");
    if (!is_set(source)) {
        return pv_reader_warn(gltf->reader, NULL, "a texture has no PNG or JPEG picture");
    }
    pv_gltf_entry *image = pv_gltf_find(gltf, PV_GLTF_IMAGES, source, NULL);
    if (!image || !(image->is_ready || load_image(gltf, image))) {
        return false;
    }
    *id = image->texture;
    const pv_json *index = pv_json_get(texture->json, "sampler");
    if (!is_set(index)) {
        return true;
    }
    const pv_gltf_entry *sampler = pv_gltf_find(gltf, PV_GLTF_SAMPLERS, index, NULL);
    size_t wrap[2] = {0};
    size_t filter = 0;
    return sampler && pv_gltf_size(gltf, sampler->json, "wrapS", &wrap[0]) &&
           pv_gltf_size(gltf, sampler->json, "wrapT", &wrap[1]) &&
           pv_gltf_size(gltf, sampler->json, "magFilter", &filter) &&
           pv_image_set_sampler(gltf->reader, wrap_of(wrap[0]), wrap_of(wrap[1]), filter == NEAREST, id);
}

// KHR_texture_transform scales, turns and shifts. Then v is turned over, since glTF's runs down.
static bool read_uv_map(pv_gltf *gltf, const pv_json *use, pv_gltf_material *made)
{
    const pv_json *transform = pv_gltf_extension(use, "KHR_texture_transform");
    double offset[2] = {0, 0};
    double scale[2] = {1, 1};
    double angle = 0;
    if (!pv_gltf_size(gltf, use, "texCoord", &made->uv_set) ||
        !pv_gltf_size(gltf, transform, "texCoord", &made->uv_set) ||
        !pv_gltf_numbers(gltf, transform, "offset", offset, 2) ||
        !pv_gltf_numbers(gltf, transform, "scale", scale, 2) ||
        !pv_gltf_numbers(gltf, transform, "rotation", &angle, 1)) {
        return false;
    }
    const double map[2][3] = {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                              {sin(angle) * scale[0], -cos(angle) * scale[1], 1 - offset[1]}};
    memcpy(made->uv_map, map, sizeof map);
    return true;
}

// A material as the file states it, with the specification's defaults.
typedef struct {
    double color[4], emission[3];
    double metal, roughness, strength, transmission, cutoff;
    const pv_json *texture;
} stated_material;

static bool read_stated(pv_gltf *gltf, const pv_json *json, stated_material *stated)
{
    *stated = (stated_material){.color = {1, 1, 1, 1}, .metal = 1, .roughness = 1, .strength = 1, .cutoff = 0.5};
    const pv_json *glossy = pv_gltf_extension(json, "KHR_materials_pbrSpecularGlossiness");
    const pv_json *model = glossy ? glossy : pv_json_get(json, "pbrMetallicRoughness");
    stated->texture = pv_json_get(model, glossy ? "diffuseTexture" : "baseColorTexture");
    bool success =
        pv_gltf_numbers(gltf, model, glossy ? "diffuseFactor" : "baseColorFactor", stated->color, 4) &&
        pv_gltf_numbers(gltf, model, glossy ? "glossinessFactor" : "roughnessFactor", &stated->roughness, 1) &&
        pv_gltf_numbers(gltf, model, "metallicFactor", &stated->metal, 1) &&
        pv_gltf_numbers(gltf, json, "emissiveFactor", stated->emission, 3) &&
        pv_gltf_numbers(gltf, json, "alphaCutoff", &stated->cutoff, 1) &&
        pv_gltf_numbers(gltf, pv_gltf_extension(json, "KHR_materials_emissive_strength"), "emissiveStrength",
                        &stated->strength, 1) &&
        pv_gltf_numbers(gltf, pv_gltf_extension(json, "KHR_materials_transmission"), "transmissionFactor",
                        &stated->transmission, 1);
    stated->roughness = glossy ? 1 - stated->roughness : stated->roughness;
    stated->roughness = pv_gltf_extension(json, "KHR_materials_unlit") ? 1 : stated->roughness;
    const pv_json *glow = pv_json_get(json, "emissiveTexture");
    if (pv_json_is_given(glow)) { // its factor alone would light up the whole surface
        stated->strength = 0;
        if (stated->color[0] + stated->color[1] + stated->color[2] == 0) { // a scan whose light is baked in
            memcpy(stated->color, stated->emission, sizeof stated->emission);
            stated->texture = glow;
        }
    }
    return success;
}

static pv_material convert(const stated_material *stated, pv_word alpha_mode, float tint[3])
{
    float opacity = pv_word_equals(alpha_mode, "BLEND")  ? pv_share(stated->color[3])
                    : pv_word_equals(alpha_mode, "MASK") ? (float)(stated->color[3] >= stated->cutoff)
                                                         : 1;
    float roughness = pv_share(stated->roughness);
    float metal = pv_share(stated->metal);
    float clear = pv_share(stated->transmission);
    float width = roughness * roughness; // of the microfacets' lobe, which an exponent of 2 / width^2 matches
    pv_material material = {.shininess = fmaxf(2 / fmaxf(width * width, 0.002F), 10), .ior = 1};
    for (int i = 0; i < 3; i++) {
        float color = pv_share(stated->color[i]);
        tint[i] = material.diffuse[i] = color * opacity * (1 - clear);
        material.transmit[i] = 1 - opacity + opacity * clear * color;
        material.specular[i] = 0.5F * (1 - roughness) * (1 - roughness) * (1 - metal + metal * color) * opacity;
        material.emission[i] = pv_share(stated->emission[i] * stated->strength);
    }
    return material;
}

static bool prepare_material(pv_gltf *gltf, pv_gltf_entry *entry)
{
    stated_material stated;
    if (!read_stated(gltf, entry->json, &stated)) {
        return false;
    }
    pv_gltf_material *made = &entry->material;
    pv_material material = convert(&stated, pv_json_text(pv_json_get(entry->json, "alphaMode")), made->tint);
    if (pv_json_is_given(stated.texture) && !gltf->reader->options.no_textures &&
        !(read_uv_map(gltf, stated.texture, made) && load_texture(gltf, stated.texture, &material.texture))) {
        return false;
    }
    made->is_textured = material.texture != 0;
    entry->is_ready = true;
    return pv_mesh_add_material(gltf->reader, &material, pv_json_text(pv_json_get(entry->json, "name")), &made->id);
}

const pv_gltf_material *pv_gltf_material_of(pv_gltf *gltf, const pv_json *primitive)
{
    static const pv_gltf_material none = {.tint = {1, 1, 1}};
    const pv_json *index = pv_json_get(primitive, "material");
    if (!is_set(index)) {
        return &none;
    }
    pv_gltf_entry *entry = pv_gltf_find(gltf, PV_GLTF_MATERIALS, index, NULL);
    return entry && (entry->is_ready || prepare_material(gltf, entry)) ? &entry->material : NULL;
}
