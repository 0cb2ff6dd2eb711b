// Setting tiles up, and turning their columns into the rows of a band.

#include "render/tile.h"

#include "render/film.h"
#include "render/shader.h"

#include <float.h>

static void place_layers(pv_tiling *tiling)
{
    const pv_frame *frame = tiling->frame;
    int grid = frame->grid;
    tiling->layer_count = tiling->color_layers = frame->outputs & PV_OUTPUT_COLOR ? grid * grid : 0;
    float unit = (float)(1 << tiling->screen.subpixel_bits);
    for (int layer = 0; layer < tiling->color_layers; layer++) {
        pv_sample_places places = pv_place_samples(grid, vi_set(layer % grid), vi_set(layer / grid));
        for (int axis = 0; axis < 2; axis++) {
            int32_t step = (int32_t)lroundf(places.offset[axis][0] * unit);
            tiling->steps[axis][layer] = step;
            tiling->offsets[axis][layer] = (float)step / unit;
            tiling->reach = abs(step) > tiling->reach ? abs(step) : tiling->reach;
        }
    }
    tiling->reach++;
    if (tiling->color_layers % 2) {
        tiling->center_layer = tiling->color_layers / 2; // an odd grid has a sample there already
    } else if (frame->outputs != PV_OUTPUT_COLOR) {
        tiling->center_layer = tiling->layer_count++;
    }
}

// At an angle a from its peak, a highlight of exponent n has lost n a^2 / 2 of its height. Up to 1/256 between a
// block's middle and its corners keeps interpolation within about half a step of sRGB. Small pictures are not worth
// trying.
static float patch_shininess(const pv_lens *lens)
{
    double across = pv_length(lens->right) * (PV_BLOCK_COLUMNS - 1) / 2;
    double down = pv_length(lens->down) * (PV_BAND_ROWS - 1) / 2;
    double most = lens->perspective ? 2.0 / 256 / (across * across + down * down) : INFINITY;
    return most >= 16 ? (float)fmin(most, FLT_MAX) : 0;
}

bool pv_tiling_prepare(pv_tiling *tiling, const pv_frame *frame)
{
    const pv_scene *scene = frame->scene;
    *tiling = (pv_tiling){.frame = frame, .screen = pv_screen_of(frame), .lens = pv_lens_of(&frame->camera, scene)};
    place_layers(tiling);
    if (!pv_shading_prepare(&tiling->shading, frame)) {
        return false;
    }
    bool near_lamps = false;
    for (uint32_t i = 0; i < tiling->shading.lamp_count; i++) {
        const pv_lamp *lamp = &tiling->shading.lamps[i];
        near_lamps |= !lamp->directional;
        tiling->lamp_strength += pv_brightest(v3_set(lamp->color))[0];
    }
    tiling->needs_points =
        near_lamps || scene->quadric_count || scene->normals || scene->vertex_colors || scene->mappings;
    tiling->patch_shininess = near_lamps ? 0 : patch_shininess(&tiling->lens);
    tiling->shading.sample_spacing *= (float)frame->grid; // a pixel is shaded once, so textures filter over all of it
    vint light[4] = {[PV_FILM_CLEAR] = vi_set(PV_FILM_WHITE)};
    for (int color = 0; color < 3; color++) {
        light[color] = pv_film_units(v_set(frame->background[color]));
    }
    tiling->background = (uint32_t)pv_film_pixels(light, 1, frame->transparent)[0];
    return true;
}

pv_tile *pv_tile_create(const pv_tiling *tiling)
{
    pv_tile *tile = pv_table_alloc(1, sizeof *tile + sizeof(pv_samples) * PV_TILE_COLUMNS * tiling->layer_count);
    if (tile) {
        tile->tiling = tiling;
    }
    return tile;
}

void pv_tile_clear(pv_tile *tile)
{
    const pv_samples *end = pv_tile_column(tile, PV_TILE_COLUMNS);
    for (pv_samples *samples = tile->samples; samples < end; samples++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            v_store(samples->nearness + row, v_set(0));
            vi_store(samples->primitives + row, vi_set(-1));
        }
    }
    tile->is_blank = false;
}

void pv_tile_floors(pv_tile *tile, float floors[PV_TILE_BLOCKS])
{
    for (int32_t block = 0; block < PV_TILE_BLOCKS; block++) {
        vfloat least[2] = {v_set(INFINITY), v_set(INFINITY)};
        const pv_samples *end = pv_tile_column(tile, (block + 1) * PV_BLOCK_COLUMNS);
        for (const pv_samples *samples = pv_tile_column(tile, block * PV_BLOCK_COLUMNS); samples < end; samples += 2) {
            for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
                least[0] = v_min(least[0], v_load(samples[0].nearness + row));
                least[1] = v_min(least[1], v_load(samples[1].nearness + row));
            }
        }
        floors[block] = -v_greatest(-v_min(least[0], least[1]));
    }
}

// The part of a tile that a band wants.
typedef struct {
    int32_t left, right, top, bottom; // in the tile
    ptrdiff_t origin, stride;         // pixel (column, row) of the tile is origin + row * stride + column in the band
} window;

PV_INLINE void fill_window(const window *part, void *plane, uint32_t word)
{
    for (int32_t row = part->top; row < part->bottom; row++) {
        uint32_t *line = (uint32_t *)plane + (part->origin + row * part->stride + part->left);
        int32_t count = part->right - part->left;
        int32_t column = 0;
        for (; column + PV_LANES <= count; column += PV_LANES) {
            vi_store(line + column, vi_set((int32_t)word));
        }
        for (; column < count; column++) {
            line[column] = word;
        }
    }
}

// `words` are a tile's, column by column.
PV_INLINE void copy_window(const window *part, void *plane, const uint32_t *words)
{
    uint32_t *to = plane;
    int32_t column = part->left;
    if (part->bottom - part->top == PV_BAND_ROWS) {
        uint32_t lanes[PV_LANES];
        vi_store(lanes, vi_lane_numbers());
        for (; column + PV_LANES <= part->right; column += PV_LANES) {
            for (int row = 0; row < PV_BAND_ROWS; row += 4) {
                vfloat rows[4];
                v_load_records(rows, words + column * PV_BAND_ROWS + row, PV_BAND_ROWS * sizeof *words, lanes);
                for (int i = 0; i < 4; i++) {
                    vi_store(to + (part->origin + (row + i) * part->stride + column), (vint)rows[i]);
                }
            }
        }
    }
    for (; column < part->right; column++) {
        for (int32_t row = part->top; row < part->bottom; row++) {
            to[part->origin + row * part->stride + column] = words[column * PV_BAND_ROWS + row];
        }
    }
}

PV_INLINE const pv_samples *centers_of(pv_tile *tile, int32_t column)
{
    return pv_tile_column(tile, column) + tile->tiling->center_layer;
}

static void find_depths(pv_tile *tile, uint32_t depths[PV_TILE_PIXELS])
{
    const pv_screen *screen = &tile->tiling->screen;
    double to_world = 1 / tile->tiling->frame->scene->scale;
    for (int32_t column = 0; column < PV_TILE_COLUMNS; column++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            vfloat near = v_load(centers_of(tile, column)->nearness + row);
            vfloat depth;
            if (screen->perspective) {
                depth = (float)(screen->far * to_world) / (1.0F + near);
            } else {
                depth = v_max(
                    v_narrow((screen->far - v_widen(near, 0)) * to_world, (screen->far - v_widen(near, 1)) * to_world),
                    v_set(0));
            }
            depth = v_select(v_less(v_set(0), near), depth, v_set(INFINITY));
            vi_store(depths + column * PV_BAND_ROWS + row, (vint)depth);
        }
    }
}

static void find_faces(pv_tile *tile, uint32_t faces[PV_TILE_PIXELS])
{
    const int32_t *table = tile->tiling->frame->scene->primitive_faces;
    for (int32_t column = 0; column < PV_TILE_COLUMNS; column++) {
        for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
            vint seen = vi_load(centers_of(tile, column)->primitives + row);
            if (table) {
                uint32_t index[PV_LANES];
                vi_store(index, seen & ~(seen >> 31));
                seen = vi_gather(table, index) | seen >> 31;
            }
            vi_store(faces + column * PV_BAND_ROWS + row, seen);
        }
    }
}

PV_INLINE vfloat3 normals_at(pv_tile *tile, int32_t column, int row)
{
    const pv_samples *samples = centers_of(tile, column);
    vfloat3 none = {v_set(NAN), v_set(NAN), v_set(NAN)};
    uint32_t lanes = v_sign_bits(~vi_load(samples->primitives + row));
    if (!lanes) {
        return none;
    }
    pv_hit_lanes hits;
    pv_hits_begin(&hits, (const uint32_t *)samples->primitives + row, lanes);
    vdouble3 points[2] = {0};
    if (tile->tiling->frame->scene->quadric_count) {
        pv_tile_points(tile, v_set((float)column), v_from_ints(row + vi_lane_numbers()),
                       v_load(samples->nearness + row), points);
    }
    uint32_t inside_out = 0;
    return v3_select(v_mask(lanes), pv_face_normals(&tile->tiling->shading, &hits, points, &inside_out), none);
}

static void find_normals(pv_tile *tile, uint32_t axes[3][PV_TILE_PIXELS])
{
    bool is_flat = tile->tiling->frame->scene->quadric_count == 0;
    for (int row = 0; row < PV_BAND_ROWS; row += PV_LANES) {
        vint before = vi_set(INT32_MIN);
        vfloat3 normal = {0};
        for (int32_t column = 0; column < PV_TILE_COLUMNS; column++) {
            vint seen = vi_load(centers_of(tile, column)->primitives + row);
            if (!is_flat || v_bits(vi_equal(seen, before)) != PV_ALL_LANES) {
                normal = normals_at(tile, column, row);
            }
            before = seen;
            vi_store(axes[0] + column * PV_BAND_ROWS + row, (vint)normal.x);
            vi_store(axes[1] + column * PV_BAND_ROWS + row, (vint)normal.y);
            vi_store(axes[2] + column * PV_BAND_ROWS + row, (vint)normal.z);
        }
    }
}

static void write_normals(pv_tile *tile, const window *part, float *normals)
{
    if (tile->is_blank) {
        window wide = {3 * part->left, 3 * part->right, part->top, part->bottom, 3 * part->origin, 3 * part->stride};
        fill_window(&wide, normals, (uint32_t)((vint)v_set(NAN))[0]);
        return;
    }
    _Alignas(64) uint32_t by_column[3][PV_TILE_PIXELS];
    _Alignas(64) float by_row[3][PV_BAND_ROWS][PV_TILE_COLUMNS];
    find_normals(tile, by_column);
    for (int axis = 0; axis < 3; axis++) {
        copy_window(&(window){0, PV_TILE_COLUMNS, 0, PV_BAND_ROWS, 0, PV_TILE_COLUMNS}, by_row[axis], by_column[axis]);
    }
    for (int32_t row = part->top; row < part->bottom; row++) {
        float *line = normals + 3 * (part->origin + row * part->stride + part->left);
        for (ptrdiff_t column = part->left; column < part->right; column++, line += 3) {
            line[0] = by_row[0][row][column];
            line[1] = by_row[1][row][column];
            line[2] = by_row[2][row][column];
        }
    }
}

static void write_plane(pv_tile *tile, const window *part, void *plane, uint32_t background,
                        void (*find)(pv_tile *tile, uint32_t words[PV_TILE_PIXELS]))
{
    if (plane && tile->is_blank) {
        fill_window(part, plane, background);
    } else if (plane) {
        _Alignas(64) uint32_t words[PV_TILE_PIXELS];
        find(tile, words);
        copy_window(part, plane, words);
    }
}

void pv_tile_resolve(pv_tile *tile, const pv_band *band, int32_t x0, int32_t x1)
{
    const pv_rectangle *region = &tile->tiling->frame->region;
    int32_t first = tile->x - region->x;
    int32_t top = region->y + band->y - tile->y;
    window part = {.left = x0 > first ? x0 - first : 0,
                   .right = x1 - first < PV_TILE_COLUMNS ? x1 - first : PV_TILE_COLUMNS,
                   .top = top,
                   .bottom = top + band->rows,
                   .origin = first - (ptrdiff_t)top * band->width,
                   .stride = band->width};
    write_plane(tile, &part, band->depth, (uint32_t)((vint)v_set(INFINITY))[0], find_depths);
    write_plane(tile, &part, band->face, UINT32_MAX, find_faces);
    if (band->normal) {
        write_normals(tile, &part, band->normal);
    }
    write_plane(tile, &part, band->color, tile->tiling->background, pv_tile_shade);
}
