// Shading a tile. The samples of a pixel that see one primitive are a fragment, which is shaded once, at their
// centroid, and counts as many times as it has samples. Most pixels are one fragment, and a column of those is shaded
// where it stands. The other fragments queue until they fill the lanes. Blocks of large flat faces go by patches
// instead.

#include "render/film.h"
#include "render/patches.h"
#include "render/shader.h"

enum {
    BATCH_GROUPS = 8,
    DENSE_LANES = PV_LANES * 5 / 8, // fewer are cheaper to queue than to shade where they stand
};

typedef struct {
    vint pixels; // in the tile
    vint primitives;
    vint weight;           // in samples
    vfloat x, y, nearness; // sums over the samples; x and y from the pixel's centre
} fragments;

// The fields by number. Shading without points needs only the first FLAT_FIELDS.
enum { PIXELS, PRIMITIVES, WEIGHT, FLAT_FIELDS, ALL_FIELDS = sizeof(fragments) / sizeof(vint) };

typedef union {
    fragments named;
    vint fields[ALL_FIELDS];
    uint32_t lanes[ALL_FIELDS][PV_LANES];
} fragment_fields;

// A vector of fragments on its way through the shader.
typedef struct {
    fragment_fields some;
    uint32_t lanes;
    bool in_place; // its pixels are neighbours in a column
    vdouble3 points[2];
    pv_hit_lanes hits;
    uint32_t inside_out;
    vfloat3 direction, wound, color;
    pv_surface surface;
} fragment_group;

typedef struct {
    const pv_tile *tile;
    pv_tile_rays rays;
    pv_patches patches;
    uint32_t queued, group_count;
    uint32_t queue[ALL_FIELDS][2 * PV_LANES];
    fragment_group groups[BATCH_GROUPS];
    _Alignas(64) int32_t light[4][PV_TILE_PIXELS]; // in film units; the last plane counts covered samples
} tile_shader;

PV_INLINE void aim(const tile_shader *shader, fragment_group *group, bool with_points)
{
    const fragments *some = &group->some.named;
    vfloat x = v_from_ints((vint)((vuint)some->pixels / PV_BAND_ROWS));
    vfloat y = v_from_ints(some->pixels & (PV_BAND_ROWS - 1));
    if (with_points) {
        vfloat share = 1.0F / v_max(v_from_ints(some->weight), v_set(1));
        x += some->x * share;
        y += some->y * share;
        pv_tile_points(shader->tile, x, y, some->nearness * share, group->points);
    }
    group->direction = pv_tile_direction(&shader->rays, x, y);
}

// Across a large flat face, the group `before` has them already.
PV_INLINE void find_normals(const pv_shading *shading, fragment_group *group, const fragment_group *before)
{
    pv_hits_begin(&group->hits, group->some.lanes[PRIMITIVES], group->lanes);
    group->inside_out = 0;
    if (before && v_bits(vi_equal(vi_load(group->hits.primitives), vi_load(before->hits.primitives))) == PV_ALL_LANES) {
        group->wound.x = before->wound.x;
        group->wound.y = before->wound.y;
        group->wound.z = before->wound.z;
    } else {
        group->wound = pv_face_normals(shading, &group->hits, group->points, &group->inside_out);
    }
}

PV_INLINE void expose(tile_shader *shader, const fragment_group *group)
{
    vint weight = group->some.named.weight;
    const uint32_t *pixels = group->some.lanes[PIXELS];
    union {
        vint vectors[3];
        int32_t lanes[3][PV_LANES];
    } light = {{pv_film_units(group->color.x) * weight, pv_film_units(group->color.y) * weight,
                pv_film_units(group->color.z) * weight}};
    if (group->in_place) {
        uint32_t first = pixels[0];
        for (int color = 0; color < 3; color++) {
            vi_store(shader->light[color] + first, vi_load(shader->light[color] + first) + light.vectors[color]);
        }
        return;
    }
    for (int lane = 0; lane < PV_LANES; lane++) {
        for (int color = 0; color < 3; color++) {
            shader->light[color][pixels[lane]] += light.lanes[color][lane];
        }
    }
}

// A stage at a time over all the groups: each is one long chain of operations, and so the chains overlap.
PV_INLINE void run_stages(tile_shader *shader, bool with_points)
{
    const pv_shading *shading = &shader->tile->tiling->shading;
    fragment_group *const first = shader->groups;
    const fragment_group *end = first + shader->group_count;
    for (fragment_group *group = first; group < end; group++) {
        aim(shader, group, with_points);
    }
    for (fragment_group *group = first; group < end; group++) {
        find_normals(shading, group, group > first && !with_points ? group - 1 : NULL);
    }
    for (fragment_group *group = first; group < end; group++) {
        pv_surface_with_normals(&group->surface, shading, &group->hits, group->points, group->direction, group->wound,
                                group->inside_out);
        group->color = pv_ambient_light(shading, &group->surface);
    }
    for (uint32_t i = 0; i < shading->lamp_count; i++) {
        pv_lamp lamp = shading->lamps[i];
        lamp.directional |= !with_points; // it is already, but now the compiler knows
        for (fragment_group *group = first; group < end; group++) {
            vfloat3 towards =
                v3_narrow(pv_towards_lamp(&lamp, group->points[0]), pv_towards_lamp(&lamp, group->points[1]));
            vmask facing;
            group->color = v3_add(group->color, pv_lamp_light(&lamp, &group->surface, towards, &facing));
        }
    }
    for (const fragment_group *group = first; group < end; group++) {
        expose(shader, group);
    }
    shader->group_count = 0;
}

static void shade_groups(tile_shader *shader)
{
    if (shader->tile->tiling->needs_points) {
        run_stages(shader, true);
    } else {
        run_stages(shader, false);
    }
}

// Lanes that are not in `lanes` must be zero in all but their pixels and primitives.
PV_INLINE void add_group(tile_shader *shader, const fragment_fields *some, uint32_t lanes, bool in_place,
                         int field_count)
{
    fragment_group *group = &shader->groups[shader->group_count];
    for (int field = 0; field < field_count; field++) {
        group->some.fields[field] = some->fields[field];
    }
    group->lanes = lanes;
    group->in_place = in_place;
    if (++shader->group_count == BATCH_GROUPS) {
        shade_groups(shader);
    }
}

// Makes a group of the first fragments in the queue.
PV_INLINE void dequeue(tile_shader *shader, int field_count)
{
    uint32_t lanes = pv_first_lanes(shader->queued);
    fragment_fields some;
    for (int field = 0; field < field_count; field++) {
        some.fields[field] = vi_select(v_mask(lanes), vi_load(shader->queue[field]), vi_set(0));
        vi_store(shader->queue[field], vi_load(shader->queue[field] + PV_LANES));
    }
    shader->queued -= (uint32_t)__builtin_popcount(lanes);
    add_group(shader, &some, lanes, false, field_count);
}

PV_INLINE void enqueue(tile_shader *shader, const fragment_fields *some, uint32_t lanes, int field_count)
{
    for (int field = 0; field < field_count; field++) {
        vi_store(shader->queue[field] + shader->queued, vi_compress(lanes, some->fields[field]));
    }
    shader->queued += (uint32_t)__builtin_popcount(lanes);
    if (shader->queued >= PV_LANES) {
        dequeue(shader, field_count);
    }
}

// Takes the fragments that have a sample in layer `first` out of that layer and the later ones.
PV_INLINE fragments take_fragments(const pv_tiling *tiling, pv_samples *column, int row, int first, int layers,
                                   bool with_points)
{
    fragments some = {.primitives = vi_load(column[first].primitives + row)};
    vmask seen = vi_less(vi_set(-1), some.primitives);
    for (int layer = first; layer < layers; layer++) {
        vint primitives = vi_load(column[layer].primitives + row);
        vmask same = seen & vi_equal(primitives, some.primitives);
        vi_store(column[layer].primitives + row, vi_select(same, vi_set(-1), primitives));
        some.weight = vi_select(same, some.weight + 1, some.weight);
        if (with_points) {
            some.x = v_select(same, some.x + tiling->offsets[0][layer], some.x);
            some.y = v_select(same, some.y + tiling->offsets[1][layer], some.y);
            some.nearness = v_select(same, some.nearness + v_load(column[layer].nearness + row), some.nearness);
        }
    }
    return some;
}

// PV_LANES pixels of a column, from `pixel` on.
PV_INLINE void shade_column(tile_shader *shader, pv_samples *column, int32_t pixel, int layers, bool with_points)
{
    int row = pixel % PV_BAND_ROWS;
    vint covered = {0};
    for (int color = 0; color < 3; color++) {
        vi_store(shader->light[color] + pixel, vi_set(0));
    }
    for (int layer = 0; layer < layers; layer++) {
        uint32_t lanes = v_sign_bits(~vi_load(column[layer].primitives + row));
        if (!lanes) {
            continue;
        }
        fragment_fields some = {take_fragments(shader->tile->tiling, column, row, layer, layers, with_points)};
        some.named.pixels = pixel + vi_lane_numbers();
        covered += some.named.weight;
        if (__builtin_popcount(lanes) >= DENSE_LANES) {
            add_group(shader, &some, lanes, true, with_points ? ALL_FIELDS : FLAT_FIELDS);
        } else {
            enqueue(shader, &some, lanes, with_points ? ALL_FIELDS : FLAT_FIELDS);
        }
    }
    vi_store(shader->light[PV_FILM_CLEAR] + pixel, covered);
}

PV_INLINE void shade_columns(tile_shader *shader, pv_tile *tile, int layers, bool with_points)
{
    for (int block = 0; block < PV_TILE_BLOCKS; block++) {
        if (shader->patches.kinds[block] != PV_BLOCK_ROUGH) {
            continue;
        }
        for (int32_t pixel = block * PV_BLOCK_PIXELS; pixel < (block + 1) * PV_BLOCK_PIXELS; pixel += PV_LANES) {
            shade_column(shader, pv_tile_column(tile, pixel / PV_BAND_ROWS), pixel, layers, with_points);
        }
    }
    if (shader->queued) {
        dequeue(shader, with_points ? ALL_FIELDS : FLAT_FIELDS);
    }
    shade_groups(shader);
}

static void develop(const tile_shader *shader, int block, uint32_t pixels[PV_TILE_PIXELS])
{
    const pv_tiling *tiling = shader->tile->tiling;
    bool transparent = tiling->frame->transparent;
    vint background[3];
    for (int color = 0; color < 3; color++) {
        background[color] = pv_film_units(v_set(transparent ? 0 : tiling->frame->background[color]));
    }
    for (int32_t pixel = block * PV_BLOCK_PIXELS; pixel < (block + 1) * PV_BLOCK_PIXELS; pixel += PV_LANES) {
        vint clear = tiling->color_layers - vi_load(shader->light[PV_FILM_CLEAR] + pixel);
        vmask blank = vi_equal(clear, vi_set(tiling->color_layers));
        vint rgba = vi_set((int32_t)tiling->background);
        if (v_bits(blank) != PV_ALL_LANES) {
            vint light[4] = {[PV_FILM_CLEAR] = clear * PV_FILM_WHITE};
            for (int color = 0; color < 3; color++) {
                light[color] = vi_load(shader->light[color] + pixel) + clear * background[color];
            }
            rgba = vi_select(blank, rgba, pv_film_pixels(light, tiling->color_layers, transparent));
        }
        vi_store(pixels + pixel, rgba);
    }
}

void pv_tile_shade(pv_tile *tile, uint32_t pixels[PV_TILE_PIXELS])
{
    const pv_tiling *tiling = tile->tiling;
    tile_shader shader;
    shader.tile = tile;
    shader.queued = shader.group_count = 0;
    for (int i = 0; i < BATCH_GROUPS; i++) {
        shader.groups[i].points[0] = shader.groups[i].points[1] = (vdouble3){0};
    }
    shader.rays = pv_tile_rays_of(tile);
    pv_patches_find(&shader.patches, tile);
    // The usual counts of samples get loops of their own.
    if (tiling->needs_points) {
        shade_columns(&shader, tile, tiling->color_layers, true);
    } else if (tiling->color_layers == 1) {
        shade_columns(&shader, tile, 1, false);
    } else if (tiling->color_layers == 4) {
        shade_columns(&shader, tile, 4, false);
    } else {
        shade_columns(&shader, tile, tiling->color_layers, false);
    }
    for (int block = 0; block < PV_TILE_BLOCKS; block++) {
        if (shader.patches.kinds[block] == PV_BLOCK_PLAIN) {
            pv_patches_fill(&shader.patches, tile, block, pixels);
            continue;
        }
        if (shader.patches.kinds[block] == PV_BLOCK_PATCHY) {
            pv_patches_expose(&shader.patches, tile, block, shader.light);
        }
        develop(&shader, block, pixels);
    }
}
