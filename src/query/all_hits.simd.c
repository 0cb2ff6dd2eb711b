// Every crossing of every ray. A first pass finds and sorts each part's hits; once their number is known, a second
// writes them out just as first hits are written.

#include "query/batch.h"

enum { PART_RAYS = 4 * PV_FULL_BLOCK, SHORT_RUN = 24 };

typedef struct {
    PV_ARRAY(pv_logged_hit) hits; // sorted; `ray` is an offset in the part
    size_t list_first;
    bool tamed; // as in pv_batch_block
} part_hits;

static bool comes_before(const pv_logged_hit *a, const pv_logged_hit *b)
{
    return a->t < b->t || (a->t == b->t && a->primitive < b->primitive);
}

static int compare_hits(const void *a, const void *b)
{
    return comes_before(b, a) - comes_before(a, b);
}

static void sort_hits(pv_logged_hit *hits, size_t count)
{
    if (count > SHORT_RUN) {
        qsort(hits, count, sizeof *hits, compare_hits);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        pv_logged_hit hit = hits[i];
        size_t place = i;
        for (; place > 0 && comes_before(&hit, &hits[place - 1]); place--) {
            hits[place] = hits[place - 1];
        }
        hits[place] = hit;
    }
}

// Hits that tie all take the t of their lowest primitive, so that the first is the one that a first-hit query finds.
static void order_one_ray(pv_logged_hit *hits, size_t count, double tie)
{
    sort_hits(hits, count);
    for (size_t first = 0, end = 1; end < count; first = end++) {
        if (!PV_RARELY(hits[end].t <= hits[first].t + tie)) {
            continue;
        }
        pv_logged_hit lowest = hits[first];
        for (; end < count && hits[end].t <= hits[first].t + tie; end++) {
            lowest = hits[end].primitive < lowest.primitive ? hits[end] : lowest;
        }
        for (size_t i = first; i < end; i++) {
            hits[i].t = lowest.t;
        }
        sort_hits(hits + first, end - first);
    }
}

// A counting sort by ray, then each ray's own.
static void sort_block(pv_logged_hit *sorted, const pv_hit_log *log, const pv_rays *rays, uint32_t first_offset)
{
    size_t places[PV_FULL_BLOCK];
    for (size_t ray = 0, place = 0; ray < rays->count; place += rays->tally[0][ray++]) {
        places[ray] = place;
    }
    for (size_t i = 0; i < log->hits.count; i++) {
        pv_logged_hit hit = log->hits.items[i];
        sorted[places[hit.ray]++] = (pv_logged_hit){hit.t, hit.ray + first_offset, hit.primitive};
    }
    for (size_t ray = 0; ray < rays->count; ray++) {
        uint32_t count = rays->tally[0][ray];
        if (count > 1) {
            vdouble tie = pv_tie_width(vd3_set(pv_ray_origin(rays, ray).at),
                                       vd_set(1 / pv_max_norm(pv_ray_direction(rays, ray))));
            order_one_ray(sorted + places[ray] - count, count, tie[0]);
        }
    }
}

static bool find_hits(pv_batch_worker *worker, void *context)
{
    part_hits *part = (part_hits *)context + worker->first / PART_RAYS;
    pv_batch_block *block = &worker->queue;
    pv_hit_log log = {0};
    pv_query query = worker->query;
    query.log = &log;
    for (size_t first = 0; first < worker->count && !log.out_of_memory; first += PV_FULL_BLOCK) {
        uint32_t count = 0;
        for (; count < PV_FULL_BLOCK && first + count < worker->count; count += PV_LANES) {
            vi_store(block->offsets + count, pv_consecutive_offsets(first + count, worker->count));
        }
        pv_empty_block(block);
        pv_load_block(worker, block, count, first + count <= worker->count ? 4 : 0);
        part->tamed |= block->tamed;
        log.hits.count = 0;
        pv_stream_trace(worker->stream, &query, &block->rays);
        log.out_of_memory |= !PV_RESERVE(part->hits, log.hits.count + 1);
        if (!log.out_of_memory) {
            sort_block(part->hits.items + part->hits.count, &log, &block->rays, (uint32_t)first);
            part->hits.count += log.hits.count;
        }
    }
    free(log.hits.items);
    return !log.out_of_memory;
}

static bool write_hits(pv_batch_worker *worker, void *context)
{
    part_hits *part = (part_hits *)context + worker->first / PART_RAYS;
    pv_batch_block *block = &worker->queue;
    for (size_t first = 0; first < part->hits.count; first += PV_PACKET_RAYS) {
        const pv_logged_hit *hits = part->hits.items + first;
        size_t count = part->hits.count - first < PV_PACKET_RAYS ? part->hits.count - first : PV_PACKET_RAYS;
        size_t list_first = part->list_first + first;
        for (size_t i = 0; i < count; i++) {
            block->offsets[i] = hits[i].ray;
            block->rays.t[i] = hits[i].t;
            block->rays.primitive[i] = hits[i].primitive;
            worker->job->list->ray[list_first + i] = (int64_t)(worker->first + hits[i].ray);
        }
        vi_store(block->offsets + count, vi_set((int32_t)PV_NO_RAY));
        pv_empty_block(block);
        uint32_t rows = (uint32_t)(count + PV_LANES - 1) / PV_LANES * PV_LANES;
        if (worker->job->fields || part->tamed) {
            pv_load_block(worker, block, rows, 0);
        } else { // t and the face can be written without the ray
            block->rays.count = rows;
            block->quad_step = 0;
        }
        pv_store_block(worker, block, &list_first);
    }
    free(part->hits.items);
    part->hits.items = NULL;
    return true;
}

static bool allocate_list(pv_hit_list *list, unsigned fields)
{
    pv_hits *hits = &list->hits;
    size_t real = pv_real_size(hits->type);
    list->ray = pv_table_alloc(list->count, sizeof *list->ray);
    hits->t = pv_table_alloc(list->count, real);
    hits->face = pv_table_alloc(list->count, sizeof *hits->face);
    bool done = list->ray && hits->t && hits->face;
    void **triples[] = {&hits->point, &hits->normal, &hits->barycentric}; // in the order of the PV_HIT_ flags
    for (size_t i = 0; i < PV_LENGTH(triples); i++) {
        if (fields >> i & 1) {
            *triples[i] = pv_table_alloc(list->count, 3 * real);
            done = done && *triples[i];
        }
    }
    return done;
}

pv_status pv_list_all_hits(const pv_query_job *job)
{
    size_t part_count = job->source.count / PART_RAYS + 1;
    part_hits *parts = calloc(part_count, sizeof *parts);
    if (!parts) {
        return PV_ERROR_MEMORY;
    }
    pv_status status = pv_run_parts(job, PV_QUERY_ALL, PART_RAYS, job->options.progress, find_hits, parts);
    for (size_t i = 0; i < part_count; i++) {
        parts[i].list_first = job->list->count;
        job->list->count += parts[i].hits.count;
    }
    if (status == PV_OK) {
        status = allocate_list(job->list, job->fields)
                     ? pv_run_parts(job, PV_QUERY_ALL, PART_RAYS, (pv_progress){0}, write_hits, parts)
                     : PV_ERROR_MEMORY;
    }
    for (size_t i = 0; i < part_count; i++) {
        free(parts[i].hits.items);
    }
    free(parts);
    return status;
}
