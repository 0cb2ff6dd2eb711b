// Shading a tile. The samples of a pixel that see one primitive are a fragment, which is shaded once, at their
// centroid, and counts as many times as it has samples. Most pixels are one fragment, and a column of those is shaded
// where it stands. The other fragments queue until they fill the lanes.

#include "render/film.h"
#include "render/shader.h"
#include "render/tile.h"

enum {
    QUEUE_LENGTH = 16 * PV_LANES,
    DENSE_LANES = PV_LANES * 5 / 8, // fewer are cheaper to queue than to shade where they stand
};

typedef struct {
    vint primitives;
    vint weight;           // in samples
    vfloat x, y, nearness; // sums over the samples; x and y from the pixel's centre
} fragments;

typedef struct {
    uint32_t count;
    int32_t pixels[QUEUE_LENGTH], primitives[QUEUE_LENGTH], weights[QUEUE_LENGTH];
    float x[QUEUE_LENGTH], y[QUEUE_LENGTH], nearness[QUEUE_LENGTH];
} fragment_queue;

typedef struct {
    const pv_tile *tile;
    float corner[3], right[3], down[3]; // the ray through the tile's first pixel, and its steps
    fragment_queue queue;
    _Alignas(64) int32_t light[4][PV_TILE_PIXELS]; // in film units; the last plane counts covered samples
} tile_shader;

// The light of the fragments in `lanes`, times their weights. `pixels` are their places in the tile.
PV_INLINE void shade(const tile_shader *shader, const fragments *some, vint pixels, uint32_t lanes, bool with_points,
                     vint light[3])
{
    const pv_shading *shading = &shader->tile->tiling->shading;
    vfloat x = v_from_ints((vint)((vuint)pixels / PV_BAND_ROWS));
    vfloat y = v_from_ints(pixels & (PV_BAND_ROWS - 1));
    vdouble3 points[2] = {0};
    if (with_points) {
        vfloat share = 1.0F / v_max(v_from_ints(some->weight), v_set(1));
        x += some->x * share;
        y += some->y * share;
        pv_tile_points(shader->tile, x, y, some->nearness * share, points);
    }
    vfloat3 direction = v3_normalize(
        v3_add(v3_set(shader->corner), v3_add(v3_scale(v3_set(shader->right), x), v3_scale(v3_set(shader->down), y))));
    uint32_t primitives[PV_LANES];
    vi_store(primitives, some->primitives);
    pv_hit_lanes hits;
    pv_hits_begin(&hits, primitives, lanes);
    pv_surface surface;
    pv_surface_at(&surface, shading, &hits, points, direction);
    vfloat3 color = pv_ambient_light(shading, &surface);
    for (const pv_lamp *lamp = shading->lamps; lamp < shading->lamps + shading->lamp_count; lamp++) {
        vfloat3 towards = v3_narrow(pv_towards_lamp(lamp, points[0]), pv_towards_lamp(lamp, points[1]));
        vmask facing;
        color = v3_add(color, pv_lamp_light(lamp, &surface, towards, &facing));
    }
    light[0] = pv_film_units(color.x) * some->weight;
    light[1] = pv_film_units(color.y) * some->weight;
    light[2] = pv_film_units(color.z) * some->weight;
}

PV_INLINE void empty_queue(tile_shader *shader, bool with_points)
{
    fragment_queue *queue = &shader->queue;
    for (uint32_t first = 0; first < queue->count; first += PV_LANES) {
        uint32_t lanes = pv_first_lanes(queue->count - first);
        vmask used = v_mask(lanes);
        fragments some = {.primitives = vi_load(queue->primitives + first),
                          .weight = vi_select(used, vi_load(queue->weights + first), vi_set(0))};
        if (with_points) {
            some.x = v_select(used, v_load(queue->x + first), v_set(0));
            some.y = v_select(used, v_load(queue->y + first), v_set(0));
            some.nearness = v_select(used, v_load(queue->nearness + first), v_set(0));
        }
        int32_t pixels[PV_LANES];
        vi_store(pixels, vi_select(used, vi_load(queue->pixels + first), vi_set(0)));
        union {
            vint vectors[3];
            int32_t lanes[3][PV_LANES];
        } light;
        shade(shader, &some, vi_load(pixels), lanes, with_points, light.vectors);
        for (int lane = 0; lane < PV_LANES; lane++) {
            for (int color = 0; color < 3; color++) {
                shader->light[color][pixels[lane]] += light.lanes[color][lane];
            }
        }
    }
    queue->count = 0;
}

PV_INLINE void enqueue(fragment_queue *queue, const fragments *some, vint pixels, uint32_t lanes, bool with_points)
{
    uint32_t end = queue->count;
    vi_store(queue->pixels + end, vi_compress(lanes, pixels));
    vi_store(queue->primitives + end, vi_compress(lanes, some->primitives));
    vi_store(queue->weights + end, vi_compress(lanes, some->weight));
    if (with_points) {
        v_store(queue->x + end, v_compress(lanes, some->x));
        v_store(queue->y + end, v_compress(lanes, some->y));
        v_store(queue->nearness + end, v_compress(lanes, some->nearness));
    }
    queue->count += (uint32_t)__builtin_popcount(lanes);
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
    vint pixels = pixel + vi_lane_numbers();
    vint covered = {0};
    for (int color = 0; color < 3; color++) {
        vi_store(shader->light[color] + pixel, vi_set(0));
    }
    for (int layer = 0; layer < layers; layer++) {
        uint32_t lanes = v_sign_bits(~vi_load(column[layer].primitives + row));
        if (!lanes) {
            continue;
        }
        fragments some = take_fragments(shader->tile->tiling, column, row, layer, layers, with_points);
        covered += some.weight;
        if (layer == 0 && __builtin_popcount(lanes) >= DENSE_LANES) {
            vint light[3];
            shade(shader, &some, pixels, lanes, with_points, light);
            for (int color = 0; color < 3; color++) {
                vi_store(shader->light[color] + pixel, light[color]);
            }
        } else {
            enqueue(&shader->queue, &some, pixels, lanes, with_points);
            if (shader->queue.count > QUEUE_LENGTH - PV_LANES) {
                empty_queue(shader, with_points);
            }
        }
    }
    vi_store(shader->light[PV_FILM_CLEAR] + pixel, covered);
}

PV_INLINE void shade_columns(tile_shader *shader, pv_tile *tile, int layers, bool with_points)
{
    for (int32_t pixel = 0; pixel < PV_TILE_PIXELS; pixel += PV_LANES) {
        shade_column(shader, pv_tile_column(tile, pixel / PV_BAND_ROWS), pixel, layers, with_points);
    }
    empty_queue(shader, with_points);
}

static void develop(const tile_shader *shader, uint32_t pixels[PV_TILE_PIXELS])
{
    const pv_tiling *tiling = shader->tile->tiling;
    bool transparent = tiling->frame->transparent;
    vint background[3];
    for (int color = 0; color < 3; color++) {
        background[color] = pv_film_units(v_set(transparent ? 0 : tiling->frame->background[color]));
    }
    for (int32_t pixel = 0; pixel < PV_TILE_PIXELS; pixel += PV_LANES) {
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
    const pv_lens *lens = &tiling->lens;
    tile_shader shader;
    shader.tile = tile;
    shader.queue.count = 0;
    for (int axis = 0; axis < 3; axis++) {
        double right = lens->perspective ? lens->right.at[axis] : 0;
        double down = lens->perspective ? lens->down.at[axis] : 0;
        shader.corner[axis] =
            (float)(lens->forward.at[axis] + right * (tile->x - lens->cx) + down * (tile->y - lens->cy));
        shader.right[axis] = (float)right;
        shader.down[axis] = (float)down;
    }
    if (tiling->needs_points) {
        shade_columns(&shader, tile, tiling->color_layers, true);
    } else {
        shade_columns(&shader, tile, tiling->color_layers, false);
    }
    develop(&shader, pixels);
}
