#include "render/patches.h"

#include "render/film.h"
#include "render/unshadowed.h"

enum { MOST_EDGES = 2, LAST_COLUMN = PV_BLOCK_COLUMNS - 1, LAST_ROW = PV_BAND_ROWS - 1 };

static bool agree(const pv_float4 *table, const uint32_t index[3])
{
    vquad_int corners[3];
    for (int i = 0; i < 3; i++) {
        memcpy(&corners[i], &table[index[i]], sizeof *corners);
    }
    vquad_int differences = (corners[0] ^ corners[1]) | (corners[0] ^ corners[2]);
    return !(differences[0] | differences[1] | differences[2] | differences[3]);
}

// Whether it has one normal and one colour all over.
static bool is_even(const pv_scene *scene, int32_t primitive)
{
    const uint32_t *vertex = scene->primitives[primitive].vertex;
    if (vertex[2] == PV_QUADRIC_MARK || (scene->mappings && scene->mappings[primitive].texture)) {
        return false;
    }
    if (vertex[2] == PV_POLYGON_MARK) {
        return !scene->polygons[vertex[0]].varies;
    }
    return (!scene->normals || agree(scene->normals, scene->triangle_normals[primitive].vertex)) &&
           (!scene->vertex_colors || agree(scene->vertex_colors, vertex));
}

typedef struct {
    const pv_scene *uneven; // NULL if all its faces are even
    int32_t primitives[PV_MOST_PATCHES];
    uint32_t count;
} patch_list;

// False if the block must be rough.
PV_INLINE bool add_patch(patch_list *list, int32_t primitive)
{
    if (list->count == PV_MOST_PATCHES || (list->uneven && !is_even(list->uneven, primitive))) {
        return false;
    }
    list->primitives[list->count++] = primitive;
    return true;
}

// Adds what a vector of samples sees that is new.
PV_INLINE bool add_patches(patch_list *list, const int32_t *seen)
{
    vmask known = vi_less(vi_load(seen), vi_set(0));
    for (uint32_t i = 0; i < list->count; i++) {
        known |= vi_equal(vi_load(seen), vi_set(list->primitives[i]));
    }
    for (uint32_t unknown = v_bits(known) ^ PV_ALL_LANES; unknown;) {
        int32_t primitive = seen[__builtin_ctz(unknown)];
        if (!add_patch(list, primitive)) {
            return false;
        }
        unknown &= ~v_bits(vi_equal(vi_load(seen), vi_set(primitive)));
    }
    return true;
}

PV_INLINE bool is_plain(const pv_samples *first, size_t stride, int layers)
{
    vint differences = {0};
    for (size_t column = 0; column < PV_BLOCK_COLUMNS; column++) {
        for (int layer = 0; layer < layers; layer++) {
            for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
                differences |= vi_load(first[column * stride + layer].primitives + row) ^ vi_set(first->primitives[0]);
            }
        }
    }
    return v_bits(vi_equal(differences, vi_set(0))) == PV_ALL_LANES;
}

// A quick sign of too many patches: many edges down one column, which must not be the tile's last.
PV_INLINE bool is_crowded(const pv_samples *column)
{
    uint32_t edges = 0;
    for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
        const int32_t *seen = (const int32_t *)column->primitives + row;
        edges |= v_bits(~vi_equal(vi_load(seen), vi_load(seen + 1))) << row;
    }
    return __builtin_popcount(edges & ((1U << LAST_ROW) - 1)) > MOST_EDGES;
}

// Appends the block's patches to the `*count` entries so far, unless it is rough.
PV_INLINE pv_block_kind list_patches(uint32_t *primitives, uint32_t *count, pv_tile *tile, int block, int layers)
{
    const pv_samples *first = pv_tile_column(tile, block * PV_BLOCK_COLUMNS);
    const size_t stride = (size_t)tile->tiling->layer_count;
    patch_list list = {.uneven = tile->tiling->needs_points ? tile->tiling->frame->scene : NULL};
    if (is_crowded(first + PV_BLOCK_COLUMNS / 2 * stride) ||
        (first->primitives[0] >= 0 && !add_patch(&list, first->primitives[0]))) {
        return PV_BLOCK_ROUGH;
    }
    pv_block_kind kind = is_plain(first, stride, layers) ? PV_BLOCK_PLAIN : PV_BLOCK_PATCHY;
    for (size_t column = 0; column < PV_BLOCK_COLUMNS && kind == PV_BLOCK_PATCHY; column++) {
        for (int layer = 0; layer < layers; layer++) {
            for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
                if (!add_patches(&list, first[column * stride + layer].primitives + row)) {
                    return PV_BLOCK_ROUGH;
                }
            }
        }
    }
    for (uint32_t i = 0; i < list.count; i++, *count += 4) {
        vi_store(primitives + *count, vi_set(list.primitives[i]));
    }
    return kind;
}

// Besides its peak, a highlight's foot may show, where sRGB is steepest. One of exponent 2 and height h bends there by
// 26 h / patch_shininess steps across a block, and higher exponents bend less. The shader's cut-off is h / 11 steps.
PV_INLINE vmask has_gentle_highlight(const pv_surface *surface, const pv_tiling *tiling)
{
    vfloat height = pv_brightest(surface->specular) * tiling->lamp_strength;
    vfloat highest = v_min(surface->shininess * (tiling->patch_shininess / 80), v_set(8));
    return v_at_most(height, v_set(0)) | (v_at_most(height, highest) & v_at_most(v_set(2), surface->shininess) &
                                          v_at_most(surface->shininess, v_set(tiling->patch_shininess)));
}

// Shades a vector of corners. Returns the lanes of patches that interpolation would get wrong: those with a sharp
// highlight, with light that is cut off at white, or whose face turns edge-on within the block.
PV_INLINE uint32_t shade_corners(pv_patches *patches, const pv_tile *tile, const pv_tile_rays *rays, uint32_t first,
                                 vint blocks)
{
    const pv_shading *shading = &tile->tiling->shading;
    const vdouble3 no_points[2] = {0};
    vint corner = vi_lane_numbers();
    vint column = blocks * PV_BLOCK_COLUMNS + (-(corner & 1) & LAST_COLUMN);
    vint row = -(corner >> 1 & 1) & LAST_ROW;
    uint32_t lanes = pv_first_lanes(patches->starts[PV_TILE_BLOCKS] - first);
    pv_hit_lanes hits;
    pv_hits_begin(&hits, patches->primitives + first, lanes);
    pv_surface surface;
    pv_surface_at(&surface, shading, &hits, no_points, pv_tile_direction(rays, v_from_ints(column), v_from_ints(row)));
    vfloat3 color = pv_unshadowed_light(shading, &surface, no_points);
    const vfloat channels[3] = {color.x, color.y, color.z};
    vmask gentle = has_gentle_highlight(&surface, tile->tiling);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        gentle &= v_equal(channels[i], v_clamp(channels[i], 0, 1));
        v_store(patches->light[i] + first, channels[i] * v_set(PV_FILM_WHITE) + 0.5F);
        v_store(patches->srgb[i] + first, v_srgb_steps(channels[i]) + 0.5F);
    }
    uint32_t turns = (surface.from_behind ^ surface.from_behind >> 1) & 0x7777;
    return (~v_bits(gentle) | turns) & lanes;
}

void pv_patches_find(pv_patches *patches, pv_tile *tile)
{
    int layers = tile->tiling->color_layers;
    int32_t blocks[PV_LENGTH(patches->primitives)];
    uint32_t count = patches->starts[0] = 0;
    for (int block = 0; block < PV_TILE_BLOCKS; block++) {
        patches->kinds[block] = tile->tiling->patch_shininess == 0 ? PV_BLOCK_ROUGH
                                : layers == 1 ? list_patches(patches->primitives, &count, tile, block, 1)
                                              : list_patches(patches->primitives, &count, tile, block, layers);
        patches->starts[block + 1] = count;
        for (uint32_t i = patches->starts[block]; i < count; i += PV_LANES) {
            vi_store(blocks + i, vi_set(block));
        }
    }
    vi_store(blocks + count, vi_set(0));
    vi_store(patches->primitives + count, vi_set(0));
    pv_tile_rays rays = pv_tile_rays_of(tile);
    for (uint32_t first = 0; first < count; first += PV_LANES) {
        PV_FOR_BITS (lane, shade_corners(patches, tile, &rays, first, vi_load(blocks + first))) {
            patches->kinds[blocks[first + lane]] = PV_BLOCK_ROUGH;
        }
    }
}

// Red, green and blue down some rows of a column of a patch, and their steps to the next column.
typedef struct {
    vfloat at[3], step[3];
} color_ramp;

PV_INLINE color_ramp ramp_of(const float corners[3][4 * PV_TILE_PATCHES], uint32_t first, int row)
{
    vfloat down = v_from_ints(vi_set(row) + vi_lane_numbers()) * (1.0F / LAST_ROW);
    color_ramp ramp;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const float *at = corners[i] + first;
        ramp.at[i] = v_set(at[0]) + v_set(at[2] - at[0]) * down;
        ramp.step[i] = (v_set(at[1]) + v_set(at[3] - at[1]) * down - ramp.at[i]) * (1.0F / LAST_COLUMN);
    }
    return ramp;
}

PV_INLINE vint take_step(color_ramp *ramp, int color)
{
    vint value = v_to_ints(ramp->at[color]);
    ramp->at[color] += ramp->step[color];
    return value;
}

void pv_patches_fill(const pv_patches *patches, const pv_tile *tile, int block, uint32_t pixels[PV_TILE_PIXELS])
{
    pixels += (size_t)block * PV_BLOCK_PIXELS;
    if (patches->starts[block] == patches->starts[block + 1]) {
        for (int pixel = 0; pixel < PV_BLOCK_PIXELS; pixel += PV_LANES) {
            vi_store(pixels + pixel, vi_set((int32_t)tile->tiling->background));
        }
        return;
    }
    for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
        color_ramp ramp = ramp_of(patches->srgb, patches->starts[block], row);
        for (int pixel = row; pixel < PV_BLOCK_PIXELS; pixel += PV_BAND_ROWS) {
            vi_store(pixels + pixel,
                     take_step(&ramp, 0) | take_step(&ramp, 1) << 8 | take_step(&ramp, 2) << 16 | (int32_t)0xff000000);
        }
    }
}

PV_INLINE void expose_patch(const pv_patches *patches, uint32_t first, pv_tile *tile, int block, int layers,
                            int32_t light[4][PV_TILE_PIXELS])
{
    vint primitive = vi_set((int32_t)patches->primitives[first]);
    const size_t stride = (size_t)tile->tiling->layer_count;
    for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
        color_ramp ramp = ramp_of(patches->light, first, row);
        const pv_samples *column = pv_tile_column(tile, block * PV_BLOCK_COLUMNS);
        for (int pixel = row; pixel < PV_BLOCK_PIXELS; pixel += PV_BAND_ROWS, column += stride) {
            vint weight = {0};
            for (int layer = 0; layer < layers; layer++) {
                weight = vi_select(vi_equal(vi_load(column[layer].primitives + row), primitive), weight + 1, weight);
            }
#pragma GCC unroll 4
            for (int plane = 0; plane < 4; plane++) {
                int32_t *sum = light[plane] + block * PV_BLOCK_PIXELS + pixel;
                vint share = plane == PV_FILM_CLEAR ? weight
                             : layers == 1          ? take_step(&ramp, plane) & -weight
                                                    : take_step(&ramp, plane) * weight;
                vi_store(sum, vi_load(sum) + share);
            }
        }
    }
}

void pv_patches_expose(const pv_patches *patches, pv_tile *tile, int block, int32_t light[4][PV_TILE_PIXELS])
{
    int layers = tile->tiling->color_layers;
#pragma GCC unroll 32
    for (int i = 0; i < 4 * PV_BLOCK_PIXELS; i += PV_LANES) {
        vi_store(&light[i / PV_BLOCK_PIXELS][block * PV_BLOCK_PIXELS + i % PV_BLOCK_PIXELS], vi_set(0));
    }
    for (uint32_t first = patches->starts[block]; first < patches->starts[block + 1]; first += 4) {
        if (layers == 1) {
            expose_patch(patches, first, tile, block, 1, light);
        } else if (layers == 4) {
            expose_patch(patches, first, tile, block, 4, light);
        } else {
            expose_patch(patches, first, tile, block, layers, light);
        }
    }
}
