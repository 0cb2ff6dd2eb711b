// A part is read in tiles: squares where the rays form a picture, and runs otherwise. A tile whose rays share an
// origin or a direction goes through a packet; the rest, and what a packet leaves in doubt, queue for a stream.

#include "query/batch.h"

#include "base/parallel.h"

#include <stdatomic.h>

enum { PART_RAYS = 8192, GROUP_ROWS = PV_LANES / 4, TILE_GROUPS_ACROSS = PV_LANES / 4 };

// ---- One part

static void trace_queue(pv_batch_worker *worker)
{
    pv_stream_trace(worker->stream, &worker->query, &worker->queue.rays);
    pv_store_block(worker, &worker->queue, NULL);
    pv_empty_block(&worker->queue);
}

static void trace_tile(pv_batch_worker *worker, const pv_kinship *kinship)
{
    pv_batch_block *tile = &worker->tile;
    pv_batch_block *queue = &worker->queue;
    uint32_t doubts[PV_LANES] = {0};
    if (kinship->same_origin || kinship->same_direction) {
        pv_packet_try(worker->packet, &worker->luck, &worker->query, &tile->rays,
                      kinship->same_origin ? &kinship->origin : NULL, doubts);
    } else {
        pv_doubt_all(&worker->query, &tile->rays, doubts);
    }
    pv_store_block(worker, tile, NULL);
    for (uint32_t row = 0; row < tile->rays.count; row += PV_LANES) {
        if (doubts[row / PV_LANES]) {
            pv_compress_words(queue->offsets + queue->rays.count, tile->offsets + row, doubts[row / PV_LANES]);
            pv_append_rays(&queue->rays, &tile->rays, row, doubts[row / PV_LANES], worker->query.ignores);
            queue->tamed |= tile->tamed;
            queue->quad_step = 0;
        }
    }
}

// The offsets of one group of the tile whose first ray is at `corner`, `column` places into its row.
PV_INLINE vint tile_offsets(const pv_batch_worker *worker, size_t corner, size_t column, size_t group)
{
    size_t row_length = worker->job->source.row_length;
    if (row_length == 0) {
        return pv_consecutive_offsets(corner + group * PV_LANES, worker->count);
    }
    vint across = (int32_t)(group % TILE_GROUPS_ACROSS * 4) + (vi_lane_numbers() & 3);
    vint down = (int32_t)(group / TILE_GROUPS_ACROSS * GROUP_ROWS) + (vi_lane_numbers() >> 2);
    vint offsets = (int32_t)corner + down * (int32_t)row_length + across;
    vmask real =
        vi_less(across, vi_set((int32_t)(row_length - column))) & vi_less(offsets, vi_set((int32_t)worker->count));
    return vi_select(real, offsets, vi_set((int32_t)PV_NO_RAY));
}

PV_INLINE void prefetch_rows(const void *array, ptrdiff_t row_size, size_t first)
{
    // Rows that lie far apart would be mostly gaps.
    for (ptrdiff_t offset = 0; array && row_size <= PV_CACHE_LINE && offset < PV_PACKET_RAYS * row_size;
         offset += PV_CACHE_LINE) {
        pv_prefetch((const char *)array + (ptrdiff_t)first * row_size + offset);
    }
}

// The processor follows neither a tile's many rows nor reads that come in bursts. So each tile fetches a tile's worth
// of rays from `first` on: the next run, or its share of the next band.
static void read_ahead(const pv_query_job *job, size_t first)
{
    const pv_ray_source *source = &job->source;
    if (first + PV_PACKET_RAYS <= source->count) {
        prefetch_rows(source->origins.rows.data, source->origins.rows.stride, first);
        prefetch_rows(source->directions.rows.data, source->directions.rows.stride, first);
        if (job->hits) {
            prefetch_rows(job->hits->t, (ptrdiff_t)pv_real_size(job->hits->type), first);
            prefetch_rows(job->hits->face, sizeof(int32_t), first);
        }
    }
}

// Returns whether the tile's rays have an origin or a direction in common. It is traced as a packet only if the
// tile before it had: scattered rays go straight to the queue, with no copy.
static bool feed_tile(pv_batch_worker *worker, size_t corner, size_t column, bool hopeful)
{
    hopeful = hopeful && !pv_packet_skips(&worker->luck);
    size_t row_length = worker->job->source.row_length;
    pv_batch_block *block = hopeful ? &worker->tile : &worker->queue;
    pv_empty_block(&worker->tile);
    uint32_t count = 0;
    uint32_t missing = 0;
    for (size_t group = 0; group < PV_LANES && (row_length || corner + count < worker->count); group++) {
        vint offsets = tile_offsets(worker, corner, column, group);
        vi_store(block->offsets + block->rays.count + count, offsets);
        count += v_sign_bits(offsets) != PV_ALL_LANES ? PV_LANES : 0;
        missing |= v_sign_bits(offsets) != PV_ALL_LANES ? v_sign_bits(offsets) : 0;
    }
    pv_kinship kinship = pv_load_block(worker, block, count, missing ? 0 : row_length ? row_length : 4);
    read_ahead(worker->job, worker->first + corner +
                                (row_length ? PV_LANES * row_length + (PV_LANES - 1) * column : PV_PACKET_RAYS));
    if (hopeful) {
        trace_tile(worker, &kinship);
    }
    if (worker->queue.rays.count >= PV_FULL_BLOCK) {
        trace_queue(worker);
    }
    return kinship.same_origin || kinship.same_direction;
}

static bool run_part(pv_batch_worker *worker, void *context)
{
    (void)context;
    size_t row_length = worker->job->source.row_length;
    // Scattered rays show it in their first two.
    bool hopeful = worker->count > PV_LANES &&
                   (worker->job->source.camera || pv_swept_column(&worker->job->source, worker->first));
    for (size_t top = 0; top < worker->count; top += row_length ? PV_LANES * row_length : PV_PACKET_RAYS) {
        size_t column = 0;
        do {
            hopeful = feed_tile(worker, top + column, column, hopeful);
            column += PV_LANES;
        } while (column < row_length && top + column < worker->count);
    }
    trace_queue(worker);
    return true;
}

// ---- All parts

typedef struct {
    const pv_query_job *job;
    pv_query query;
    size_t part_rays, part_count;
    pv_progress progress;
    bool (*run)(pv_batch_worker *worker, void *context);
    void *context;
    atomic_size_t next_part;
    _Atomic(pv_status) status;
} shared_parts;

static void take_parts(shared_parts *parts, pv_batch_worker *worker, bool reports)
{
    size_t count = parts->job->source.count;
    for (size_t part; parts->status == PV_OK && (part = parts->next_part++) < parts->part_count;) {
        if (reports && !parts->progress.report(parts->progress.context, (double)part / (double)parts->part_count)) {
            parts->status = PV_ERROR_CANCELLED;
            return;
        }
        worker->first = part * parts->part_rays;
        worker->count = count - worker->first < parts->part_rays ? count - worker->first : parts->part_rays;
        if (!parts->run(worker, parts->context)) {
            parts->status = PV_ERROR_MEMORY;
        }
    }
}

static void work(void *context, int index)
{
    shared_parts *parts = context;
    // An aligned allocation for each would take longer than a small batch does.
    size_t stream_bytes = pv_stream_bytes(parts->query.tree);
    char *memory = malloc(PV_CACHE_LINE + sizeof(pv_batch_worker) + stream_bytes + pv_packet_bytes(parts->query.tree));
    if (memory) {
        pv_batch_worker *worker = (pv_batch_worker *)(memory + (-(uintptr_t)memory & (PV_CACHE_LINE - 1)));
        worker->job = parts->job;
        worker->query = parts->query;
        worker->stream = pv_stream_place(worker + 1, parts->query.tree);
        worker->packet = (pv_packet *)((char *)worker->stream + stream_bytes);
        worker->luck = (pv_packet_luck){0};
        pv_empty_block(&worker->queue);
        if (parts->job->source.camera) {
            worker->lens = pv_lens_of(parts->job->source.camera, NULL);
        }
        take_parts(parts, worker, index == 0 && parts->progress.report);
    } else {
        parts->status = PV_ERROR_MEMORY;
    }
    free(memory);
}

pv_status pv_run_parts(const pv_query_job *job, pv_query_kind kind, size_t part_rays, pv_progress progress,
                       bool (*run)(pv_batch_worker *worker, void *context), void *context)
{
    const pv_tree *tree = pv_tree_of(job->scene, job->options.accel, job->options.threads);
    if (!tree) {
        return PV_ERROR_MEMORY;
    }
    shared_parts parts = {
        .job = job,
        .query = {.tree = tree, .kind = kind, .ignores = job->source.ignore != NULL, .cull = job->options.cull_back},
        .part_rays = part_rays,
        .part_count = (job->source.count + part_rays - 1) / part_rays,
        .progress = progress,
        .run = run,
        .context = context,
    };
    pv_run_workers(pv_thread_count(job->options.threads, parts.part_count), work, &parts);
    return parts.status;
}

static pv_status run_job(const pv_query_job *job)
{
    if (job->list) {
        return pv_list_all_hits(job);
    }
    size_t band = job->source.row_length ? PV_LANES * job->source.row_length : PV_PACKET_RAYS;
    // A list is so slow that even one band is long to wait for a report.
    size_t part_rays = job->options.accel == PV_ACCEL_BVH ? (PART_RAYS + band - 1) / band * band : PV_PACKET_RAYS;
    pv_query_kind kind = job->hits ? PV_QUERY_FIRST : job->occluded ? PV_QUERY_ANY : PV_QUERY_ALL;
    return pv_run_parts(job, kind, part_rays, job->options.progress, run_part, NULL);
}

static pv_status prepare(const pv_scene *scene, const pv_query_options *options, size_t *bytes)
{
    const pv_tree *tree = pv_tree_of(scene, options->accel, options->threads);
    if (tree && bytes) {
        *bytes = tree->bytes;
    }
    return tree ? PV_OK : PV_ERROR_MEMORY;
}

static void camera_rays(const pv_ray_source *source, void *origins, void *directions)
{
    pv_lens lens = pv_lens_of(source->camera, NULL);
    uint32_t offsets[PV_LANES];
    vi_store(offsets, vi_lane_numbers());
    for (size_t first = 0; first < source->count; first += PV_LANES) {
        size_t left = source->count - first;
        pv_ray_group group = pv_ray_group_at(first, offsets, left < PV_LANES ? (uint32_t)left : PV_LANES);
        vdouble3 origin[2];
        vdouble3 direction[2];
        pv_make_camera_rays(origin, direction, source, &lens, &group);
        if (origins) {
            pv_write_points(origins, source->camera_type, &group, origin, PV_ALL_LANES);
        }
        if (directions) {
            pv_write_points(directions, source->camera_type, &group, direction, PV_ALL_LANES);
        }
    }
}

const pv_batch_kernels PV_ISA_NAME(pv_batch) = {prepare, run_job, camera_rays};
