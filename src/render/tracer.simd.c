// The ray tracer as a visibility method. A band is drawn in pieces that fit the cache, and a piece in square tiles of
// samples, each one packet of eye rays. What a packet leaves in doubt waits for a stream.

#include "bvh/camera_rays.h"
#include "render/wavefront.h"

enum {
    TILE = PV_LANES,   // samples on a side
    GROUP_COLUMNS = 4, // a group of rays is a block of the tile
    GROUP_ROWS = PV_LANES / 4,
    PIECE_SAMPLES = 16384,
};

typedef struct {
    pv_tracing tracing;
    pv_lens lens;
} shared_tracer;

typedef struct {
    const shared_tracer *shared;
    pv_wavefront *front;
    uint32_t *film_memory;
    int32_t piece_columns;
    pv_packet_luck luck;
    pv_paths tile;
} tracer;

// ---- Setting up

static void end_tracer(void *data)
{
    shared_tracer *shared = data;
    pv_shading_free(&shared->tracing.shading);
    free(shared->tracing.tints);
    free(shared->tracing.clearances);
    free(shared);
}

static pv_tint *make_tints(const pv_scene *scene)
{
    pv_tint *tints = calloc(scene->material_count, sizeof *tints);
    for (uint32_t i = 0; tints && i < scene->material_count; i++) {
        tints[i].opaque = !pv_transmits(&scene->materials[i]);
        for (int color = 0; color < 3; color++) {
            float halvings = -v_log2(v_clamp(v_set(scene->materials[i].transmit[color]), 0x1p-32F, 1))[0];
            tints[i].absorption[color] = (uint32_t)(halvings * PV_TINT_ONE + 0.5F);
        }
    }
    return tints;
}

// A ray from a face that is not quite flat must also clear the step to its neighbours' planes. False without memory.
static bool find_clearances(pv_tracing *tracing, const pv_scene *scene)
{
    bool thick = false;
    for (uint32_t i = 0; i < scene->polygon_count; i++) {
        thick |= scene->polygons[i].thickness > PV_CLEARANCE / 8;
    }
    tracing->lamp_reach = thick ? 1 - 0x1p-16 : 1 - 0x1p-30;
    tracing->clearances = thick ? pv_table_alloc(scene->primitive_count, sizeof *tracing->clearances) : NULL;
    for (uint32_t i = 0; tracing->clearances && i < scene->primitive_count; i++) {
        const uint32_t *vertex = scene->primitives[i].vertex;
        tracing->clearances[i] =
            PV_CLEARANCE + (vertex[2] == PV_POLYGON_MARK ? 8 * (float)scene->polygons[vertex[0]].thickness : 0);
    }
    return !thick || tracing->clearances;
}

static void *begin_tracer(const pv_frame *frame)
{
    shared_tracer *shared = calloc(1, sizeof *shared);
    if (!shared) {
        return NULL;
    }
    pv_tracing *tracing = &shared->tracing;
    const pv_tree *tree = pv_tree_of(frame->scene, frame->accel, frame->threads);
    tracing->tints = make_tints(frame->scene);
    if (!tree || !tracing->tints || !find_clearances(tracing, frame->scene) ||
        !pv_shading_prepare(&tracing->shading, frame)) {
        end_tracer(shared);
        return NULL;
    }
    bool glass = tracing->shading.any_glass;
    tracing->frame = frame;
    tracing->eye = (pv_query){.tree = tree, .kind = PV_QUERY_FIRST, .cull = frame->cull_back};
    tracing->bounce = (pv_query){
        .tree = tree, .kind = PV_QUERY_FIRST, .cull = frame->cull_back, .ignores = glass, .among_glass = glass};
    // The light must not see back faces either, and shadow rays run against it.
    tracing->shadow = (pv_query){
        .tree = tree, .kind = PV_QUERY_ANY, .cull = -frame->cull_back, .tints = glass ? tracing->tints : NULL};
    tracing->shadow.ignores = tracing->shadow.starts_on_ignored = true;
    shared->lens = pv_lens_of(&frame->camera, frame->scene);
    return shared;
}

static void destroy_worker(void *data)
{
    tracer *worker = data;
    if (worker->front) {
        free(worker->front->stream);
        free(worker->front->packet);
    }
    free(worker->front);
    free(worker->film_memory);
    free(worker);
}

static pv_wavefront *create_wavefront(const pv_tracing *tracing)
{
    size_t levels = (size_t)tracing->frame->max_depth;
    pv_wavefront *front = pv_table_alloc(1, sizeof *front + levels * sizeof *front->levels);
    if (front) {
        front->tracing = tracing;
        front->stream = pv_stream_create(tracing->eye.tree);
        front->packet = pv_packet_create(tracing->eye.tree);
        front->to_lamp.count = PV_PACKET_RAYS;
        memset(front->to_lamp.tmin, 0, PV_PACKET_RAYS * sizeof *front->to_lamp.tmin);
        front->shadows.rays.count = 0;
        for (size_t level = 0; level < levels; level++) {
            front->levels[level].rays.count = 0;
            front->levels[level].shadow_luck = (pv_packet_luck){0};
        }
    }
    return front;
}

static void *create_worker(const void *data)
{
    const shared_tracer *shared = data;
    const pv_frame *frame = shared->tracing.frame;
    tracer *worker = pv_table_alloc(1, sizeof *worker);
    if (!worker) {
        return NULL;
    }
    int32_t columns = PIECE_SAMPLES / (PV_BAND_ROWS * frame->grid * frame->grid) / 16 * 16;
    worker->shared = shared;
    worker->piece_columns = columns > 16 ? columns : 16;
    // The spare columns keep rows and planes out of each other's cache sets.
    uint32_t stride = (uint32_t)(worker->piece_columns * frame->grid + 16);
    size_t plane_size = (size_t)stride * PV_BAND_ROWS * (size_t)frame->grid + 32;
    worker->film_memory = pv_table_alloc(4 * plane_size, sizeof *worker->film_memory);
    worker->front = create_wavefront(&shared->tracing);
    if (!worker->film_memory || !worker->front || !worker->front->stream || !worker->front->packet) {
        destroy_worker(worker);
        return NULL;
    }
    worker->front->film = (pv_film){.stride = stride, .grid = frame->grid, .transparent = frame->transparent};
    for (size_t plane = 0; plane < 4; plane++) {
        worker->front->film.planes[plane] = worker->film_memory + plane * plane_size;
    }
    worker->luck = worker->tile.shadow_luck = (pv_packet_luck){0};
    worker->tile.rays.count = PV_PACKET_RAYS;
    for (size_t row = 0; row < PV_PACKET_RAYS; row++) {
        worker->tile.weight[0][row] = worker->tile.weight[1][row] = worker->tile.weight[2][row] = 1;
    }
    return worker;
}

// ---- Eye rays

// Some of a band's columns, as a grid of samples.
typedef struct {
    const pv_band *band;
    int32_t x, columns; // in pixels
    int grid;
    uint32_t stride;
} piece;

PV_INLINE uint32_t group_column(size_t group)
{
    return (uint32_t)(group % (TILE / GROUP_COLUMNS) * GROUP_COLUMNS);
}

PV_INLINE uint32_t group_row(size_t group)
{
    return (uint32_t)(group / (TILE / GROUP_COLUMNS) * GROUP_ROWS);
}

// Traces the tile whose first sample is (left, top) in the piece. `settled` and `doubts` get its rays, as bits.
static void trace_tile(tracer *worker, const piece *part, uint32_t left, uint32_t top, uint32_t settled[PV_LANES],
                       uint32_t doubts[PV_LANES])
{
    const shared_tracer *shared = worker->shared;
    const pv_rectangle *region = &shared->tracing.frame->region;
    pv_paths *tile = &worker->tile;
    for (size_t group = 0; group < PV_LANES; group++) {
        vint column = (int32_t)(left + group_column(group)) + (vi_lane_numbers() & (GROUP_COLUMNS - 1));
        vint row = (int32_t)(top + group_row(group)) + (vi_lane_numbers() >> 2);
        settled[group] = v_bits(vi_less(column, vi_set(part->columns * part->grid)) &
                                vi_less(row, vi_set(part->band->rows * part->grid)));
        vi_store(tile->sample + group * PV_LANES, (row * (int32_t)part->stride + column) | (int32_t)PV_PATH_DIRECT);
        pv_sample_places places = pv_place_samples(part->grid, column, row);
        for (int half = 0; half < 2; half++) {
            vdouble x =
                (v_widen(places.pixel[0], half) + (double)(region->x + part->x)) + v_widen(places.offset[0], half);
            vdouble y = (v_widen(places.pixel[1], half) + (double)(region->y + part->band->y)) +
                        v_widen(places.offset[1], half);
            pv_aim_camera_rays(&shared->lens, x, y, pv_half_bits(settled[group], half), &tile->rays,
                               group * PV_LANES + (size_t)half * PV_HALF);
        }
    }
    pv_packet_try(worker->front->packet, &worker->luck, &shared->tracing.eye, &tile->rays, pv_lens_apex(&shared->lens),
                  doubts);
    for (size_t group = 0; group < PV_LANES; group++) {
        settled[group] &= ~doubts[group];
    }
}

static void queue_doubts(tracer *worker, const uint32_t doubts[PV_LANES])
{
    pv_paths *queue = &worker->front->levels[0];
    for (uint32_t group = 0; group < PV_LANES; group++) {
        if (doubts[group]) {
            uint32_t row = group * PV_LANES;
            for (int color = 0; color < 3; color++) {
                v_store(queue->weight[color] + queue->rays.count, v_set(1));
            }
            pv_compress_words(queue->sample + queue->rays.count, worker->tile.sample + row, doubts[group]);
            pv_append_rays(&queue->rays, &worker->tile.rays, row, doubts[group], false);
        }
    }
}

// ---- Depth, normal and face maps

// From traced rays whose sample numbers count pixels of the band. Returns how many hit.
static int write_maps(const shared_tracer *shared, const pv_band *band, size_t first_pixel, const pv_paths *paths,
                      size_t row, uint32_t lanes)
{
    const pv_scene *scene = shared->tracing.frame->scene;
    const pv_rays *rays = &paths->rays;
    uint32_t hit = lanes & v_sign_bits(~vi_load(rays->primitive + row));
    vfloat depth = v_set(INFINITY);
    vfloat3 normal = {v_set(NAN), v_set(NAN), v_set(NAN)};
    uint32_t faces[PV_LANES] = {0};
    if (hit) {
        vdouble3 point[2];
        vdouble depths[2];
        for (size_t half = 0, at = row; half < 2; half++, at += PV_HALF) {
            vdouble t = vd_load(rays->t + at);
            point[half] = vd3_add(pv_ray_origins(rays, at), vd3_scale(pv_ray_directions(rays, at), t));
            depths[half] = (t - vd_load(rays->tmin + at)) / scene->scale;
        }
        depth = v_select(v_mask(hit), v_narrow(depths[0], depths[1]), depth);
        pv_hit_lanes hits;
        pv_hits_begin(&hits, rays->primitive + row, hit);
        pv_faces_of_hits(faces, scene, &hits);
        if (band->normal) {
            uint32_t inside_out = 0;
            normal =
                v3_select(v_mask(hit), pv_face_normals(&shared->tracing.shading, &hits, point, &inside_out), normal);
        }
    }
    PV_FOR_BITS (lane, lanes) {
        size_t pixel = first_pixel + (paths->sample[row + lane] & ~PV_PATH_DIRECT);
        if (band->depth) {
            band->depth[pixel] = depth[lane];
        }
        if (band->face) {
            band->face[pixel] = hit >> lane & 1 ? (int32_t)faces[lane] : -1;
        }
        if (band->normal) {
            memcpy(band->normal + 3 * pixel, (float[3]){normal.x[lane], normal.y[lane], normal.z[lane]},
                   3 * sizeof(float));
        }
    }
    return __builtin_popcount(hit);
}

static void map_doubts(tracer *worker, const piece *part, pv_render_stats *stats)
{
    pv_paths *queue = &worker->front->levels[0];
    pv_stream_trace(worker->front->stream, &worker->shared->tracing.eye, &queue->rays);
    for (uint32_t row = 0; row < queue->rays.count; row += PV_LANES) {
        stats->eye_hits += write_maps(worker->shared, part->band, (size_t)part->x, queue, row,
                                      pv_first_lanes(queue->rays.count - row));
    }
    queue->rays.count = 0;
}

static void draw_maps(tracer *worker, const piece *part, pv_render_stats *stats)
{
    for (uint32_t left = 0; left < (uint32_t)part->columns; left += TILE) {
        for (uint32_t top = 0; top < (uint32_t)part->band->rows; top += TILE) {
            uint32_t settled[PV_LANES];
            uint32_t doubts[PV_LANES];
            trace_tile(worker, part, left, top, settled, doubts);
            for (size_t group = 0; group < PV_LANES; group++) {
                stats->eye_hits += write_maps(worker->shared, part->band, (size_t)part->x, &worker->tile,
                                              group * PV_LANES, settled[group]);
            }
            queue_doubts(worker, doubts);
            if (worker->front->levels[0].rays.count >= PV_FULL_BLOCK) {
                map_doubts(worker, part, stats);
            }
        }
    }
    map_doubts(worker, part, stats);
    stats->eye_rays += (int64_t)part->columns * part->band->rows;
}

// ---- Colour

static void draw_tile(tracer *worker, const piece *part, uint32_t left, uint32_t top)
{
    pv_wavefront *front = worker->front;
    uint32_t settled[PV_LANES];
    uint32_t doubts[PV_LANES];
    trace_tile(worker, part, left, top, settled, doubts);
    queue_doubts(worker, doubts);
    pv_wavefront_shade(front, 0, &worker->tile, 0, settled);
    for (size_t group = 0; group < PV_LANES; group++) {
        size_t first = (size_t)(top + group_row(group)) * part->stride + left + group_column(group);
        for (int plane = 0; plane < 3 + front->film.transparent; plane++) {
            uint32_t *samples = front->film.planes[plane] + first;
            const void *rows[GROUP_ROWS];
            for (size_t row = 0; row < GROUP_ROWS; row++) {
                rows[row] = samples + row * part->stride;
            }
            vint sum = (vint)v_load_quads(rows) + front->groups[group].light[plane];
            v_store_quads((char *)samples, part->stride * sizeof *samples, (vfloat)sum);
        }
    }
    pv_wavefront_trace(front, 1, PV_FULL_BLOCK);
    pv_wavefront_trace(front, 0, PV_FULL_BLOCK);
}

static void draw_colors(tracer *worker, const piece *part, pv_render_stats *stats)
{
    pv_wavefront *front = worker->front;
    uint32_t columns = (uint32_t)(part->columns * part->grid);
    uint32_t rows = (uint32_t)(part->band->rows * part->grid);
    front->stats = stats;
    front->film.x = part->x;
    front->film.columns = part->columns;
    for (int plane = 0; plane < 3 + front->film.transparent; plane++) {
        for (size_t row = 0; row < rows; row++) {
            memset(front->film.planes[plane] + row * part->stride, 0, columns * sizeof(uint32_t));
        }
    }
    for (uint32_t left = 0; left < columns; left += TILE) {
        for (uint32_t top = 0; top < rows; top += TILE) {
            draw_tile(worker, part, left, top);
        }
    }
    pv_wavefront_finish(front);
    pv_film_develop(&front->film, part->band);
    stats->eye_rays += (int64_t)columns * rows;
}

static void draw_band(void *data, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    tracer *worker = data;
    const pv_film *film = &worker->front->film;
    for (int32_t x = x0; band->color && x < x1; x += worker->piece_columns) {
        int32_t columns = x1 - x < worker->piece_columns ? x1 - x : worker->piece_columns;
        draw_colors(worker, &(piece){band, x, columns, film->grid, film->stride}, stats);
    }
    if (band->depth || band->normal || band->face) {
        draw_maps(worker, &(piece){band, x0, x1 - x0, 1, (uint32_t)band->width}, stats);
    }
}

const pv_method_table PV_ISA_NAME(pv_tracer) = {begin_tracer, end_tracer, create_worker, destroy_worker, draw_band};
