// One ray at a time waits on mispredicted branches and cache misses. Here many walkers stand in queues by the step
// that they need next, and a pass runs each queue as a tight loop. Their steps are independent, so they overlap,
// and a block that is prefetched in one pass has arrived by the next.

#include "bvh/stream.h"

#include "bvh/walker.h"

#ifndef WALKERS
#define WALKERS 48
#endif
enum { READY_RAYS = 64 };

struct pv_stream {
    pv_ray_scales scales;
    pv_float_ray prepared[READY_RAYS];
    uint32_t ready[READY_RAYS + PV_LANES]; // the rays among `prepared` that need a walk
    size_t walker_size;
    _Alignas(64) char walkers[];
};

// A walker is always written to the next place; whether it joins decides only if the end moves on.
typedef pv_walker *queue[WALKERS + 2];

#define JOIN_IF(end, walker, condition) (*(end) = (walker), (end) += pv_opaque(condition))

typedef struct {
    uint32_t next_row;    // to prepare
    uint32_t next, count; // in `ready`
} supply;

pv_stream *pv_stream_create(const pv_tree *tree)
{
    // An odd number of cache lines spreads the walkers over the cache's sets.
    size_t walker_size = (sizeof(pv_walker) + 2 * pv_stack_capacity(tree) * sizeof(pv_ref)) | 64;
    pv_stream *stream = pv_table_alloc(1, sizeof *stream + WALKERS * walker_size);
    if (stream) {
        stream->walker_size = walker_size;
    }
    return stream;
}

PV_INLINE bool start_next_ray(pv_stream *stream, const pv_walk *walk, supply *rays, pv_walker *walker)
{
    while (PV_RARELY(rays->next == rays->count)) {
        if (rays->next_row >= walk->rays->count) {
            return false;
        }
        rays->next = rays->count = 0;
        for (uint32_t i = 0; i < READY_RAYS && rays->next_row < walk->rays->count; i += PV_LANES) {
            uint32_t live = pv_prepare_rays(walk, rays->next_row, stream->prepared + i);
            vi_store(stream->ready + rays->count, vi_compress(live, vi_lane_numbers() + (int32_t)rays->next_row));
            rays->count += (uint32_t)__builtin_popcount(live);
            rays->next_row += PV_LANES;
        }
    }
    walker->ray = stream->ready[rays->next++];
    walker->filter = stream->prepared[walker->ray % READY_RAYS];
    pv_start_at_root(walk, walker);
    return true;
}

// The early stages run ahead of the queue's end, on its last walker again.
PV_INLINE void step_triangles(const pv_walk *walk, pv_walker **at, pv_walker **end)
{
    if (at == end) {
        return;
    }
    end[0] = end[1] = end[-1];
    pv_weighed_triangles weighed = pv_weigh_triangles(at[0], pv_shear_vertices(at[0]));
    vfloat3 sheared = pv_shear_vertices(at[1]);
    for (; at < end; at++) {
        vfloat3 next_sheared = pv_shear_vertices(at[2]);
        pv_weighed_triangles next_weighed = pv_weigh_triangles(at[1], sheared);
        pv_pick_candidates(walk, at[0], weighed);
        weighed = next_weighed;
        sheared = next_sheared;
    }
}

PV_INLINE pv_walker **step_nodes(const pv_walk *walk, pv_walker **at, pv_walker **end, pv_walker **finished_end)
{
    if (at == end) {
        return finished_end;
    }
    end[0] = end[-1];
    for (pv_child_depths depths = pv_test_children(at[0]); at < end; at++) {
        pv_child_depths next_depths = pv_test_children(at[1]);
        pv_push_children(walk, at[0], depths);
        *finished_end++ = at[0];
        depths = next_depths;
    }
    return finished_end;
}

// Steps the walkers that stand at polygons and quadrics, and passes them on to `*popping`. Leaves in `others` those
// that are at the end of their walk.
PV_INLINE pv_walker **step_other_leaves(const pv_walk *walk, pv_walker **others, pv_walker **others_end,
                                        pv_walker ***popping)
{
    queue polygons;
    queue quadrics;
    pv_walker **polygons_end = polygons;
    pv_walker **quadrics_end = quadrics;
    pv_walker **ended = others;
    pv_walker **pop = *popping;
    for (pv_walker **at = others; at < others_end; at++) {
        pv_walker *walker = *at;
        pv_ref ref = walker->stack[walker->stacked];
        JOIN_IF(ended, walker, ref == PV_REF_END);
        JOIN_IF(polygons_end, walker, (ref & PV_REF_POLYGON) != 0);
        JOIN_IF(quadrics_end, walker, (ref != PV_REF_END) & !(ref & PV_REF_POLYGON));
        JOIN_IF(pop, walker, ref != PV_REF_END);
    }
    pv_walker **polygon_hits = polygons;
    for (pv_walker **at = polygons; at < polygons_end; at++) {
        pv_walker *walker = *at;
        JOIN_IF(polygon_hits, walker, pv_polygon_step(walk, walker));
    }
    pv_walker **quadric_hits = quadrics;
    for (pv_walker **at = quadrics; at < quadrics_end; at++) {
        pv_walker *walker = *at;
        JOIN_IF(quadric_hits, walker, pv_quadric_step(walk, walker));
    }
    for (pv_walker **at = polygons; at < polygon_hits; at++) {
        pv_polygon_hit_step(walk, *at);
    }
    for (pv_walker **at = quadrics; at < quadric_hits; at++) {
        pv_quadric_hit_step(walk, *at);
    }
    *popping = pop;
    return ended;
}

PV_INLINE void trace(pv_stream *stream, const pv_query *query, pv_query_kind kind, bool picky, pv_rays *rays)
{
    pv_walk walk = pv_walk_begin(query, kind, rays, &stream->scales);
    walk.picky = picky;
    bool only_triangles = !query->tree->has_polygons && !query->tree->has_quadrics;
    queue nodes; // those that are done with a leaf follow them, and all are popped together
    queue leaves;
    queue candidates;
    queue others;
    pv_walker **nodes_end = nodes;
    pv_walker **leaves_end = leaves;
    pv_walker **candidates_end = candidates;
    pv_walker **others_end = others;
    supply waiting = {0};
    int walking = rays->count < WALKERS ? (int)rays->count : WALKERS;
    for (int i = 0; i < walking; i++) {
        pv_walker *walker = (pv_walker *)(stream->walkers + (size_t)i * stream->walker_size);
        pv_walker_init(&walk, walker);
        walker->stacked = 0;
        walker->walk_again = false;
        *others_end++ = walker;
    }
    while (walking > 0) {
        queue finished;
        pv_walker **finished_end = finished;
        if (!only_triangles) {
            others_end = step_other_leaves(&walk, others, others_end, &finished_end);
        }
        for (pv_walker **at = others; at < others_end; at++) {
            if (kind == PV_QUERY_FIRST && PV_RARELY((*at)->walk_again)) {
                pv_start_at_root(&walk, *at);
            } else if (!start_next_ray(stream, &walk, &waiting, *at)) {
                walking--;
                continue;
            }
            *nodes_end++ = *at;
        }
        finished_end = step_nodes(&walk, nodes, nodes_end, finished_end);
        step_triangles(&walk, leaves, leaves_end);
        for (pv_walker **at = candidates; at < candidates_end; at++) {
            pv_candidate_step(&walk, *at);
            *leaves_end++ = *at;
        }
        for (pv_walker **at = candidates; kind == PV_QUERY_FIRST && at < candidates_end; at++) {
            pv_prune(&walk, *at);
        }
        candidates_end = candidates;
        for (pv_walker **at = leaves; at < leaves_end; at++) {
            pv_walker *walker = *at;
            size_t undecided = pv_opaque(walker->candidates != 0);
            JOIN_IF(candidates_end, walker, undecided);
            JOIN_IF(finished_end, walker, undecided ^ 1);
        }
        for (pv_walker **at = candidates; at < candidates_end; at++) {
            pv_fetch_candidate(&walk, *at);
        }
        nodes_end = nodes;
        leaves_end = leaves;
        others_end = others;
        for (pv_walker **at = finished; at < finished_end; at++) {
            pv_walker *walker = *at;
            pv_ref ref = pv_pop(&walk, walker);
            pv_prefetch_block(walker->block);
            JOIN_IF(nodes_end, walker, ref & PV_REF_NODE);
            JOIN_IF(leaves_end, walker, (ref & PV_REF_TRIANGLES) != 0);
            JOIN_IF(others_end, walker, (ref & (PV_REF_NODE | PV_REF_TRIANGLES)) == 0);
        }
    }
}

// One copy of the loop for each case, each with its own registers.
#define DEFINE_TRACE(name, kind, picky)                                                                                \
    static __attribute__((noinline)) void name(pv_stream *stream, const pv_query *query, pv_rays *rays)                \
    {                                                                                                                  \
        trace(stream, query, kind, picky, rays);                                                                       \
    }

DEFINE_TRACE(trace_first, PV_QUERY_FIRST, false)
DEFINE_TRACE(trace_first_picky, PV_QUERY_FIRST, true)
DEFINE_TRACE(trace_any, PV_QUERY_ANY, false)
DEFINE_TRACE(trace_any_picky, PV_QUERY_ANY, true)
DEFINE_TRACE(trace_all, PV_QUERY_ALL, pv_query_is_picky(query))

static __attribute__((noinline)) void search_list(pv_stream *stream, const pv_query *query, pv_rays *rays)
{
    pv_walk walk = pv_walk_begin(query, query->kind, rays, &stream->scales);
    pv_walker *walker = (pv_walker *)stream->walkers;
    pv_walker_init(&walk, walker);
    for (supply waiting = {0}; start_next_ray(stream, &walk, &waiting, walker);) {
        pv_walk_list(&walk, walker);
    }
}

void pv_stream_trace(pv_stream *stream, const pv_query *query, pv_rays *rays)
{
    bool picky = pv_query_is_picky(query);
    if (query->tree->lists[0]) {
        search_list(stream, query, rays);
    } else if (query->kind == PV_QUERY_FIRST) {
        (picky ? trace_first_picky : trace_first)(stream, query, rays);
    } else if (query->kind == PV_QUERY_ANY) {
        (picky ? trace_any_picky : trace_any)(stream, query, rays);
    } else {
        trace_all(stream, query, rays);
    }
}
