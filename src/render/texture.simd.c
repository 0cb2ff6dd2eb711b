// A sample's footprint on a texture is an ellipse, worked out from the camera alone, so every method filters alike.
// A few trilinear probes along its long axis cover it (McCormack, Perry, Farkas and Jouppi, "Feline", 1999).
// What a mirror shows is filtered as if it were seen directly. No lane's result depends on another lane.

#include "render/texture.h"

#include "base/simd/curves.h"

enum { MAX_PROBES = 4 };

typedef struct {
    vfloat u, v;
} vuv;

// The fields of each lane's pv_sampler.
typedef struct {
    vint first_level, last_level, wrap_u, wrap_v;
    vmask nearest;
} samplers;

// The fields of each lane's pv_texture_level.
typedef struct {
    vint first_texel, width, height;
} levels;

// Two neighbouring texels along one axis, and the share of the second.
typedef struct {
    vint index[2];
    vfloat share;
} texel_pair;

PV_INLINE void load_fields(vint fields[4], const void *table, vint records)
{
    if (v_bits(vi_equal(records, vi_set(records[0]))) == PV_ALL_LANES) { // as most neighbours are
        for (int i = 0; i < 4; i++) {
            fields[i] = vi_set(((const int32_t *)table)[4 * (size_t)records[0] + i]);
        }
        return;
    }
    uint32_t index[PV_LANES];
    vfloat loaded[4];
    vi_store(index, records);
    v_load_records(loaded, table, 4 * sizeof(uint32_t), index);
    for (int i = 0; i < 4; i++) {
        fields[i] = (vint)loaded[i];
    }
}

PV_INLINE samplers load_samplers(const pv_textures *textures, vint records)
{
    vint fields[4];
    load_fields(fields, textures->samplers.items, records);
    return (samplers){fields[0], fields[1], fields[2] & UINT16_MAX, fields[2] >> 16, vi_less(vi_set(0), fields[3])};
}

PV_INLINE levels load_levels(const pv_textures *textures, vint records)
{
    vint fields[4];
    load_fields(fields, textures->levels.items, records);
    return (levels){fields[0], fields[1], fields[2]};
}

// For what fits an int.
PV_INLINE vfloat round_down(vfloat value)
{
    vfloat whole = v_from_ints(v_to_ints(value));
    return whole - v_select(v_less(value, whole), v_set(1), v_set(0));
}

// From 0 to 1, whatever it was.
PV_INLINE vfloat wrap(vfloat coordinate, vint mode)
{
    coordinate = v_clamp(coordinate, -0x1p23F, 0x1p23F);
    vfloat mirrored = v_abs(coordinate - 2 * round_down(0.5F * coordinate + 0.5F));
    coordinate = v_select(vi_equal(mode, vi_set(PV_WRAP_REPEAT)), coordinate - round_down(coordinate), coordinate);
    return v_clamp(v_select(vi_equal(mode, vi_set(PV_WRAP_MIRROR)), mirrored, coordinate), 0, 1);
}

PV_INLINE texel_pair find_texels(vfloat wrapped, vint size, vint mode, vmask nearest)
{
    vfloat place = wrapped * v_from_ints(size) + 0.5F;
    vint second = v_to_ints(place);
    vfloat share = place - v_from_ints(second);
    vint beyond_end = vi_select(vi_equal(mode, vi_set(PV_WRAP_REPEAT)), vi_set(0), size - 1);
    return (texel_pair){{vi_select(vi_equal(second, vi_set(0)), size - 1 - beyond_end, second - 1),
                         vi_select(vi_equal(second, size), beyond_end, second)},
                        v_select(nearest, v_select(v_less(share, v_set(0.5F)), v_set(0), v_set(1)), share)};
}

// In units of PV_TEXEL_ONE squared.
PV_INLINE vfloat3 unpack(vint packed)
{
    vfloat3 root = {v_from_ints(packed & PV_TEXEL_ONE), v_from_ints(packed >> PV_TEXEL_BITS & PV_TEXEL_ONE),
                    v_from_ints(packed >> 2 * PV_TEXEL_BITS)};
    return v3_mul(root, root);
}

PV_INLINE vfloat3 mix(vfloat3 from, vfloat3 to, vfloat share)
{
    return v3_add(from, v3_scale(v3_sub(to, from), share));
}

// Two texels of a row. Except at the picture's side they are neighbours, and one load of four fetches both.
PV_INLINE vfloat3 fetch_row(const pv_textures *textures, vint row, const texel_pair *x)
{
    uint32_t stored[2][PV_LANES];
    vi_store(stored[0], row + x->index[0]);
    // Read back from memory, which is quicker than taking the vector apart.
    const uint32_t *index = stored[pv_opaque(0)];
    vmask loadable = vi_equal(x->index[0] + 1, x->index[1]) &
                     vi_less(row + x->index[0], vi_set((int32_t)textures->texels.count - 3));
    if (PV_RARELY(v_bits(loadable) != PV_ALL_LANES)) {
        const int32_t *texels = (const int32_t *)textures->texels.items;
        vi_store(stored[1], row + x->index[1]);
        return mix(unpack(vi_gather(texels, index)), unpack(vi_gather(texels, stored[1])), x->share);
    }
    vfloat texels[4];
    v_load_records(texels, textures->texels.items, sizeof(uint32_t), index);
    return mix(unpack((vint)texels[0]), unpack((vint)texels[1]), x->share);
}

PV_INLINE vfloat3 bilinear(const pv_textures *textures, const samplers *sampler, const levels *level, vuv at)
{
    texel_pair x = find_texels(at.u, level->width, sampler->wrap_u, sampler->nearest);
    texel_pair y = find_texels(at.v, level->height, sampler->wrap_v, sampler->nearest);
    vfloat3 rows[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        rows[i] = fetch_row(textures, level->first_texel + y.index[i] * level->width, &x);
    }
    return mix(rows[0], rows[1], y.share);
}

typedef struct {
    vuv center, step; // from one probe to the next
    vfloat probes;
    vfloat level; // counted from the first; not negative
} footprint;

// `du` and `dv` say how many texels a move of one sample across the ray covers. Their Gram matrix is the ellipse.
PV_INLINE void measure_ellipse(footprint *print, vfloat3 du, vfloat3 dv, vfloat width, vfloat height)
{
    vfloat a = v_clamp(v3_dot(du, du), 1e-12F, 1e12F);
    vfloat c = v_clamp(v3_dot(dv, dv), 1e-12F, 1e12F);
    vfloat b = v_clamp(v3_dot(du, dv), -1e12F, 1e12F);
    vfloat mean = 0.5F * (a + c);
    vfloat spread = v_sqrt((a - mean) * (a - mean) + b * b);
    vfloat major = v_sqrt(mean + spread);
    vfloat minor = v_sqrt(v_max(mean - spread, v_set(1)));
    print->probes = v_from_ints(v_to_ints(v_clamp(major / minor + 0.5F, 1, MAX_PROBES)));
    vfloat spacing = major / print->probes;
    print->level = v_max(v_log2(v_max(spacing, minor)), v_set(0));

    vmask wide = v_less(c, a);
    vuv axis = {v_select(wide, mean + spread - c, b), v_select(wide, b, mean + spread - a)};
    vfloat factor = spacing / v_sqrt(axis.u * axis.u + axis.v * axis.v + 1e-30F);
    print->step = (vuv){axis.u * factor / width, axis.v * factor / height};
}

static vfloat3 filter(const pv_textures *textures, const samplers *sampler, const footprint *print)
{
    vfloat depth = v_min(print->level, v_from_ints(sampler->last_level - sampler->first_level));
    vint whole = v_to_ints(depth);
    vfloat coarse_share = depth - v_from_ints(whole);
    vmask blends = v_less(v_set(0), coarse_share);
    levels fine = load_levels(textures, sampler->first_level + whole);
    levels coarse = load_levels(textures, sampler->first_level + vi_select(blends, whole + 1, whole));
    vfloat3 sum = {0};
    for (int probe = 0; probe < MAX_PROBES; probe++) {
        vmask wanted = v_less(v_set((float)probe), print->probes);
        if (!v_bits(wanted)) {
            break;
        }
        vfloat along = (float)probe - 0.5F * (print->probes - 1);
        vuv at = {wrap(print->center.u + along * print->step.u, sampler->wrap_u),
                  wrap(print->center.v + along * print->step.v, sampler->wrap_v)};
        vfloat3 color = bilinear(textures, sampler, &fine, at);
        if (v_bits(blends & wanted)) {
            color = mix(color, bilinear(textures, sampler, &coarse, at), coarse_share);
        }
        sum = v3_select(wanted, v3_add(sum, color), sum);
    }
    return v3_scale(sum, 1.0F / (print->probes * (float)(PV_TEXEL_ONE * PV_TEXEL_ONE)));
}

// The distance between neighbouring samples at the points.
PV_INLINE vfloat sample_spacing(const pv_shading *shading, const vdouble3 point[2])
{
    if (!shading->perspective) {
        return v_set(shading->sample_spacing);
    }
    vdouble3 eye = vd3_set(shading->eye.at);
    vfloat3 away = v3_narrow(vd3_sub(point[0], eye), vd3_sub(point[1], eye));
    return v_sqrt(v3_dot(away, away)) * shading->sample_spacing;
}

static void bend(vuv *at, const pv_scene *scene, const pv_hit_lanes *hits, const vdouble3 point[2], uint32_t lanes)
{
    PV_FOR_BITS (lane, lanes) {
        const vdouble3 *half = &point[lane / PV_HALF];
        uint32_t place = lane % PV_HALF;
        pv_uv offset = pv_blend_polygon_uv_offsets(scene, hits->primitives[lane],
                                                   pv_vec3_make(half->x[place], half->y[place], half->z[place]));
        at->u[lane] += offset.u;
        at->v[lane] += offset.v;
    }
}

void pv_apply_textures(pv_texture_query *query, const pv_shading *shading)
{
    const pv_hit_lanes *hits = &query->hits;
    const vdouble3 *point = query->point;
    const pv_scene *scene = shading->scene;
    vfloat head[4];
    v_load_records(head, scene->mappings->anchor, sizeof(pv_mapping), hits->primitives);
    vint flags = (vint)head[3];
    vint texture = flags & (int32_t)PV_MAPPING_TEXTURE;
    vmask textured = vi_less(vi_set(0), texture) & v_mask(hits->lanes);
    if (!v_bits(textured)) {
        return;
    }
    samplers sampler = load_samplers(&scene->textures, vi_select(textured, texture - 1, vi_set(0)));
    levels finest = load_levels(&scene->textures, sampler.first_level);
    vfloat size[2] = {v_from_ints(finest.width), v_from_ints(finest.height)};

    vfloat3 anchor = {head[0], head[1], head[2]};
    vfloat3 offset = v3_narrow(vd3_sub(point[0], v3_widen(anchor, 0)), vd3_sub(point[1], v3_widen(anchor, 1)));
    vfloat spacing = sample_spacing(shading, point);
    vfloat3 slanted = v3_scale(query->normal, 1.0F / v3_dot(query->normal, query->direction));
    vfloat center[2];
    vfloat3 rates[2];
    for (int k = 0; k < 2; k++) {
        vfloat row[4];
        v_load_records(row, k == 0 ? scene->mappings->u : scene->mappings->v, sizeof(pv_mapping), hits->primitives);
        vfloat3 gradient = {row[0], row[1], row[2]};
        center[k] = row[3] + v3_dot(gradient, offset);
        rates[k] = v3_scale(v3_sub(gradient, v3_scale(slanted, v3_dot(gradient, query->direction))), spacing * size[k]);
    }
    footprint print = {.center = {center[0], center[1]}};
    bend(&print.center, scene, hits, point, v_sign_bits(flags) & hits->lanes);
    measure_ellipse(&print, rates[0], rates[1], size[0], size[1]);
    print.probes = v_select(textured, print.probes, v_set(1));
    print.level = v_select(vi_less(vi_set(0), flags & (int32_t)PV_MAPPING_MEAN), v_set(INFINITY), print.level);
    vfloat3 texel = filter(&scene->textures, &sampler, &print);
    query->color = v3_select(textured, v3_mul(query->color, texel), query->color);
}
