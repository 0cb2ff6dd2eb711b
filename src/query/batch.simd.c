// A part is read in tiles: squares where the rays form a picture, and runs otherwise. A tile whose rays share an
// origin or a direction goes through a packet; the rest, and what a packet leaves in doubt, queue for a stream.

#include "query/batch.h"

#include "base/parallel.h"

#include <stdatomic.h>

enum { PART_RAYS = 8192, GROUP_ROWS = PV_LANES / 4, TILE_GROUPS_ACROSS = PV_LANES / 4 };

// ---- Blocks in and out

PV_INLINE uint32_t lanes_equal_to(const vdouble3 points[2], pv_vec3 point)
{
    uint32_t lanes = 0;
    for (int half = 0; half < 2; half++) {
        lanes |= vd_bits(vd_at_most(vd3_max_norm(vd3_sub(points[half], vd3_set(point.at))), vd_set(0)))
                 << half * PV_HALF;
    }
    return lanes;
}

PV_INLINE void note_kinship(pv_kinship *kinship, const pv_world_rays *rays, uint32_t active)
{
    if (!active || !(kinship->same_origin || kinship->same_direction)) {
        return;
    }
    if (!kinship->started) {
        uint32_t lane = (uint32_t)__builtin_ctz(active);
        vdouble3 origin = lane < PV_HALF ? rays->origin[0] : rays->origin[1];
        vdouble3 direction = lane < PV_HALF ? rays->direction[0] : rays->direction[1];
        lane %= PV_HALF;
        kinship->origin = pv_vec3_make(origin.x[lane], origin.y[lane], origin.z[lane]);
        kinship->direction = pv_vec3_make(direction.x[lane], direction.y[lane], direction.z[lane]);
        kinship->started = true;
    }
    if (kinship->same_origin) {
        uint32_t forwards =
            vd_bits(vd_at_most(vd_set(0), rays->tmin[0])) | vd_bits(vd_at_most(vd_set(0), rays->tmin[1])) << PV_HALF;
        kinship->same_origin = !(active & ~(forwards & lanes_equal_to(rays->origin, kinship->origin)));
    }
    if (kinship->same_direction) {
        kinship->same_direction = !(active & ~lanes_equal_to(rays->direction, kinship->direction));
    }
}

void pv_load_group(const pv_batch_worker *worker, pv_batch_block *block, pv_kinship *kinship)
{
    const pv_query_job *job = worker->job;
    uint32_t row = block->rays.count;
    pv_ray_group group = pv_ray_group_at(worker->first, block->offsets + row, PV_LANES);
    pv_world_rays rays;
    pv_read_rays(&rays, &job->source, &worker->lens, &group);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        size_t at = row + (size_t)half * PV_HALF;
        block->unusual |=
            pv_localize_rays(&block->rays, at, job->scene, &rays, half, pv_half_bits(group.lanes, half)).unusual;
    }
    block->rays.count += PV_LANES;
    PV_FOR_BITS (lane, job->source.ignore ? group.lanes : 0) {
        pv_set_ignored_face(&block->rays, row + lane, job->scene,
                            job->source.ignore[group.first + group.offsets[lane]]);
    }
    if (kinship) {
        note_kinship(kinship, &rays, pv_active_rays(&block->rays, row));
    }
}

// Unusual rays are rare enough that their maps are worked out again rather than kept.
static __attribute__((noinline)) void recall_t_maps(const pv_batch_worker *worker, const pv_ray_group *group,
                                                    pv_t_map maps[2])
{
    pv_world_rays rays;
    pv_read_rays(&rays, &worker->job->source, &worker->lens, group);
    for (int half = 0; half < 2; half++) {
        maps[half] = pv_localize_rays(NULL, 0, worker->job->scene, &rays, half, pv_half_bits(group->lanes, half));
    }
}

PV_INLINE void write_flags(bool *flags, const pv_ray_group *group, uint32_t set)
{
    flags += group->first;
    if (group->quad_step) {
#pragma GCC unroll 4
        for (size_t quad = 0; quad < PV_LANES / 4; quad++) {
            uint32_t bytes = (set >> 4 * quad & 15) * 0x00204081U & 0x01010101U; // a bit to each byte
            memcpy(flags + group->offsets[0] + quad * group->quad_step, &bytes, sizeof bytes);
        }
        return;
    }
    PV_FOR_BITS (lane, group->lanes) {
        flags[group->offsets[lane]] = set >> lane & 1;
    }
}

void pv_store_block(const pv_batch_worker *worker, const pv_batch_block *block, const size_t *list_first)
{
    const pv_query_job *job = worker->job;
    const pv_rays *rays = &block->rays;
    pv_t_map usual = {.stretch = vd_set(1 / job->scene->scale)};
    for (uint32_t row = 0; row < rays->count; row += PV_LANES) {
        pv_ray_group group = pv_ray_group_at(worker->first, block->offsets + row, rays->count - row);
        if (job->occluded) {
            write_flags(job->occluded, &group, ~v_sign_bits(vi_load(rays->primitive + row)));
        } else if (job->odd) {
            write_flags(job->odd, &group, v_sign_bits((vint)((vuint)vi_load(rays->tally[0] + row) << 31)));
        } else if (job->counts) {
            pv_write_words(job->counts, &group, (vfloat)vi_load(rays->tally[0] + row));
        } else {
            pv_t_map maps[2] = {usual, usual};
            uint32_t in_order[PV_LANES];
            if (PV_RARELY(block->unusual)) {
                recall_t_maps(worker, &group, maps);
            }
            if (list_first) {
                vi_store(in_order, vi_lane_numbers());
                group = pv_ray_group_at(*list_first + row, in_order, (uint32_t)__builtin_popcount(group.lanes));
            }
            pv_write_hits(job->scene, list_first ? &job->list->hits : job->hits, &group, rays, row, maps);
        }
    }
}

// ---- One part

static void trace_queue(pv_batch_worker *worker)
{
    pv_stream_trace(worker->stream, &worker->query, &worker->queue.rays);
    pv_store_block(worker, &worker->queue, NULL);
    worker->queue.rays.count = 0;
    worker->queue.unusual = false;
}

static void trace_tile(pv_batch_worker *worker, const pv_kinship *kinship)
{
    pv_batch_block *tile = &worker->tile;
    pv_batch_block *queue = &worker->queue;
    uint32_t doubts[PV_LANES];
    pv_vec3 apex = pv_to_local(worker->job->scene, kinship->origin);
    if (!kinship->same_origin && !kinship->same_direction) {
        worker->luck.skip = 1;
    }
    pv_packet_try(worker->packet, &worker->luck, &worker->query, &tile->rays, kinship->same_origin ? &apex : NULL,
                  doubts);
    pv_store_block(worker, tile, NULL);
    for (uint32_t row = 0; row < tile->rays.count; row += PV_LANES) {
        if (doubts[row / PV_LANES]) {
            pv_compress_words(queue->offsets + queue->rays.count, tile->offsets + row, doubts[row / PV_LANES]);
            pv_append_rays(&queue->rays, &tile->rays, row, doubts[row / PV_LANES], worker->query.ignores);
            queue->unusual |= tile->unusual;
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

PV_INLINE void prefetch_rows(const void *array, size_t row_size, size_t first)
{
    for (size_t offset = 0; array && offset < PV_LANES * row_size; offset += PV_CACHE_LINE) {
        __builtin_prefetch((const char *)array + first * row_size + offset, 0, 2);
    }
}

// A tile's rows are more streams than the processor follows by itself.
PV_INLINE void prefetch_run(const pv_query_job *job, size_t first)
{
    const pv_ray_source *source = &job->source;
    if (first + PV_LANES > source->count) {
        return;
    }
    if (source->origins.rows.stride > 0) {
        prefetch_rows(source->origins.rows.data, (size_t)source->origins.rows.stride, first);
    }
    if (source->directions.rows.stride > 0) {
        prefetch_rows(source->directions.rows.data, (size_t)source->directions.rows.stride, first);
    }
    if (job->hits) {
        prefetch_rows(job->hits->t, pv_real_size(job->hits->type), first);
        prefetch_rows(job->hits->face, sizeof(int32_t), first);
    }
}

// Returns whether the tile's rays have an origin or a direction in common. It is traced as a packet only if the
// tile before it had: scattered rays go straight to the queue, with no copy.
static bool feed_tile(pv_batch_worker *worker, size_t corner, size_t column, bool hopeful)
{
    if (hopeful && worker->luck.skip > 0) {
        worker->luck.skip--;
        hopeful = false;
    }
    size_t row_length = worker->job->source.row_length;
    pv_batch_block *block = hopeful ? &worker->tile : &worker->queue;
    pv_kinship kinship = {.same_origin = true, .same_direction = true};
    worker->tile.rays.count = 0;
    worker->tile.unusual = false;
    for (size_t group = 0; group < PV_LANES; group++) {
        vint offsets = tile_offsets(worker, corner, column, group);
        prefetch_run(worker->job, worker->first + corner + (row_length ? group * row_length + PV_LANES : PV_PACKET_RAYS + group * PV_LANES));
        if (v_sign_bits(offsets) != PV_ALL_LANES) {
            vi_store(block->offsets + block->rays.count, offsets);
            pv_load_group(worker, block, &kinship);
        }
    }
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
    bool hopeful = worker->count > PV_LANES;
    for (size_t top = 0; top < worker->count; top += row_length ? PV_LANES * row_length : PV_PACKET_RAYS) {
        size_t column = 0;
        do {
            hopeful = feed_tile(worker, top + column, column, hopeful);
            column += PV_LANES;
        } while (column < row_length);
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
    pv_batch_worker *worker = pv_table_alloc(1, sizeof *worker);
    pv_stream *stream = pv_stream_create(parts->query.tree);
    pv_packet *packet = pv_packet_create(parts->query.tree);
    if (worker && stream && packet) {
        worker->job = parts->job;
        worker->query = parts->query;
        worker->stream = stream;
        worker->packet = packet;
        worker->luck = (pv_packet_luck){0};
        worker->queue.rays.count = 0;
        worker->queue.unusual = false;
        if (parts->job->source.camera) {
            worker->lens = pv_lens_of(parts->job->source.camera, NULL);
        }
        take_parts(parts, worker, index == 0 && parts->progress.report);
    } else {
        parts->status = PV_ERROR_MEMORY;
    }
    free(packet);
    free(stream);
    free(worker);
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
        pv_world_rays rays;
        pv_make_camera_rays(&rays, source, &lens, &group);
        if (origins) {
            pv_write_points(origins, source->camera_type, &group, rays.origin, PV_ALL_LANES);
        }
        if (directions) {
            pv_write_points(directions, source->camera_type, &group, rays.direction, PV_ALL_LANES);
        }
    }
}

const pv_batch_kernels PV_ISA_NAME(pv_batch) = {prepare, run_job, camera_rays};
