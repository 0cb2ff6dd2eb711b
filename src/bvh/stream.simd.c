// One ray at a time waits on mispredicted branches and cache misses. Here many walkers are sorted by the step that
// they need next, and a pass runs each kind of step as a tight loop. The steps are independent, so they overlap, and
// a block that is prefetched in one pass has arrived by the next.

#include "bvh/stream.h"

#include "bvh/launch.h"
#include "bvh/lone_walks.h"
#include "bvh/sweep.h"

enum { WALKERS = 48, READY_RAYS = 64, SCREEN_PAUSE = 32 };

struct pv_stream {
    pv_ray_scales scales;
    pv_float_ray prepared[READY_RAYS];
    uint32_t ready[READY_RAYS + PV_LANES]; // the rays among `prepared` that need a walk
    uint32_t walker_size;
    uint32_t screen_pause; // supplies of rays until the screen is tried again
    _Alignas(64) char walkers[];
};

typedef struct {
    uint32_t next_row;    // to prepare
    uint32_t next, count; // in `ready`
} supply;

// Walkers are named by their byte offsets, so that a vector can sort them.
typedef struct {
    uint32_t walkers[WALKERS + PV_LANES];
    uint32_t starts[PV_REF_KINDS + 1]; // of those that stand at each kind of reference
} lineup;

// An odd number of cache lines spreads the walkers over the cache's sets.
static size_t walker_size(const pv_tree *tree)
{
    return (sizeof(pv_walker) + 2 * pv_stack_capacity(tree) * sizeof(pv_ref)) | PV_CACHE_LINE;
}

size_t pv_stream_bytes(const pv_tree *tree)
{
    return sizeof(pv_stream) + WALKERS * walker_size(tree);
}

pv_stream *pv_stream_place(void *memory, const pv_tree *tree)
{
    pv_stream *stream = memory;
    if (stream) {
        stream->walker_size = (uint32_t)walker_size(tree);
        stream->screen_pause = 1;
    }
    return stream;
}

PV_INLINE pv_walker *walker_at(pv_stream *stream, uint32_t offset)
{
    return (pv_walker *)(stream->walkers + offset);
}

PV_INLINE void prepare_supply(pv_stream *stream, const pv_walk *walk, supply *rays)
{
    pv_screen_tally tally = {0};
    pv_screen_tally *screen = stream->screen_pause == 0 ? &tally : NULL;
    rays->next = rays->count = 0;
    for (uint32_t i = 0; i < READY_RAYS && rays->next_row < walk->rays->count; i += PV_LANES) {
        uint32_t live = pv_prepare_rays(walk, rays->next_row, screen, stream->prepared + i);
        vi_store(stream->ready + rays->count, vi_compress(live, vi_lane_numbers() + (int32_t)rays->next_row));
        rays->count += (uint32_t)__builtin_popcount(live);
        rays->next_row += PV_LANES;
    }
    // The screen costs about a quarter of what a ray that it stops would have.
    stream->screen_pause = !screen                            ? stream->screen_pause - !walk->alone
                           : 4 * tally.stopped >= tally.tried ? 0
                                                              : SCREEN_PAUSE;
}

PV_INLINE bool start_next_ray(pv_stream *stream, const pv_walk *walk, supply *rays, pv_walker *walker)
{
    while (PV_RARELY(rays->next == rays->count)) {
        if (rays->next_row >= walk->rays->count) {
            return false;
        }
        prepare_supply(stream, walk, rays);
    }
    uint32_t ray = stream->ready[rays->next++];
    for (size_t word = 0; word < sizeof(pv_float_ray) / sizeof(float); word += PV_LANES) {
        v_store((float *)&walker->filter + word, v_load((const float *)&stream->prepared[ray % READY_RAYS] + word));
    }
    walker->ray = ray;
    pv_start_at_root(walk, walker);
    return true;
}

// Walkers at the end of a walk take the next ray, and so join those at nodes, or leave when there is none.
PV_INLINE void restart_walkers(pv_stream *stream, const pv_walk *walk, supply *rays, lineup *line)
{
    uint32_t *kept = line->walkers + line->starts[PV_REF_END];
    for (const uint32_t *at = kept, *end = line->walkers + line->starts[PV_REF_KINDS]; at < end; at++) {
        pv_walker *walker = walker_at(stream, *at);
        if (walk->kind == PV_QUERY_FIRST && PV_RARELY(walker->walk_again)) {
            pv_start_at_root(walk, walker);
        } else if (!start_next_ray(stream, walk, rays, walker)) {
            continue;
        }
        *kept++ = *at;
    }
    line->starts[PV_REF_END] = line->starts[PV_REF_KINDS] = (uint32_t)(kept - line->walkers);
}

#define FOR_WALKERS(walker, line, kind)                                                                                \
    for (const uint32_t *at = (line)->walkers + (line)->starts[kind],                                                  \
                        *end = (line)->walkers + (line)->starts[(kind) + 1];                                           \
         at < end && ((walker) = walker_at(stream, *at), true); at++)

// Puts the leaf back on the stack if it has candidates left.
PV_INLINE void stay_for_candidates(pv_walker *walker, pv_ref leaf)
{
    walker->stack[walker->stacked] = leaf | PV_REF_CANDIDATES;
    walker->stacked += (uint32_t)pv_opaque(walker->candidates != 0);
}

PV_INLINE void step_nodes_and_triangles(pv_stream *stream, const pv_walk *walk, const lineup *line)
{
    pv_walker *walker = NULL;
    FOR_WALKERS (walker, line, PV_REF_CANDIDATES) {
        pv_fetch_candidate(walk, walker);
    }
    FOR_WALKERS (walker, line, PV_REF_NODE) {
        pv_node_step(walk, walker);
    }
    FOR_WALKERS (walker, line, PV_REF_TRIANGLES) {
        pv_triangle_step(walk, walker);
    }
    FOR_WALKERS (walker, line, PV_REF_TRIANGLES) {
        pv_block_if_certain(walk, walker);
        stay_for_candidates(walker, walker->ref);
    }
    FOR_WALKERS (walker, line, PV_REF_CANDIDATES) {
        pv_candidate_step(walk, walker);
    }
    FOR_WALKERS (walker, line, PV_REF_CANDIDATES) {
        if (walk->kind == PV_QUERY_FIRST) {
            pv_prune(walk, walker);
        }
        stay_for_candidates(walker, walker->ref);
    }
}

PV_INLINE void step_other_leaves(pv_stream *stream, const pv_walk *walk, const lineup *line)
{
    pv_walker *walker = NULL;
    pv_walker *hopeful[WALKERS];
    size_t polygons = 0;
    FOR_WALKERS (walker, line, PV_REF_POLYGON) {
        hopeful[polygons] = walker;
        polygons += pv_opaque(pv_polygon_step(walk, walker));
    }
    size_t count = polygons;
    FOR_WALKERS (walker, line, PV_REF_QUADRICS) {
        hopeful[count] = walker;
        count += pv_opaque(pv_quadric_step(walk, walker));
    }
    for (size_t i = 0; i < polygons; i++) {
        pv_polygon_hit_step(walk, hopeful[i]);
    }
    for (size_t i = polygons; i < count; i++) {
        pv_quadric_hit_step(walk, hopeful[i]);
    }
}

// Moves every walker to the top of its stack, and lines them up by what they find there.
PV_INLINE void move_on(pv_stream *stream, const pv_walk *walk, lineup *line, bool only_triangles)
{
    uint32_t count = line->starts[PV_REF_KINDS];
    pv_ref refs[WALKERS];
    for (uint32_t i = 0; i < count; i++) {
        refs[i] = pv_pop(walker_at(stream, line->walkers[i]));
        pv_prefetch_block(pv_block(walk->blocks, refs[i]));
    }
    vint walkers[WALKERS / PV_LANES];
    vint kinds[WALKERS / PV_LANES];
    for (size_t i = 0; i < WALKERS / PV_LANES; i++) {
        vmask real = vi_less(vi_lane_numbers() + (int32_t)(i * PV_LANES), vi_set((int32_t)count));
        walkers[i] = vi_load(line->walkers + i * PV_LANES);
        kinds[i] = vi_select(real, vi_load(refs + i * PV_LANES) & PV_REF_KIND, vi_set(PV_REF_KINDS));
    }
    uint32_t placed = 0;
#pragma GCC unroll 6
    for (int kind = 0; kind < PV_REF_KINDS; kind++) {
        line->starts[kind] = placed;
        if (only_triangles && (kind == PV_REF_POLYGON || kind == PV_REF_QUADRICS)) {
            continue;
        }
        for (size_t i = 0; i < WALKERS / PV_LANES; i++) {
            uint32_t lanes = v_bits(vi_equal(kinds[i], vi_set(kind)));
            vi_store(line->walkers + placed, vi_compress(lanes, walkers[i]));
            placed += (uint32_t)__builtin_popcount(lanes);
        }
    }
}

PV_INLINE void trace(pv_stream *stream, const pv_query *query, pv_query_kind kind, bool picky, pv_rays *rays)
{
    pv_walk walk = pv_walk_begin(query, kind, rays, &stream->scales);
    walk.picky = picky;
    bool only_triangles = !query->tree->has_polygons && !query->tree->has_quadrics;
    lineup line = {.starts[PV_REF_KINDS] = rays->count < WALKERS ? rays->count : WALKERS};
    for (uint32_t i = 0; i < line.starts[PV_REF_KINDS]; i++) {
        line.walkers[i] = i * stream->walker_size;
        pv_walker_init(&walk, walker_at(stream, line.walkers[i]));
    }
    for (supply waiting = {0}; line.starts[PV_REF_KINDS] > 0;) {
        restart_walkers(stream, &walk, &waiting, &line);
        step_nodes_and_triangles(stream, &walk, &line);
        if (!only_triangles) {
            step_other_leaves(stream, &walk, &line);
        }
        move_on(stream, &walk, &line, only_triangles);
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
    walk.alone = true;
    pv_walker *walker = (pv_walker *)stream->walkers;
    pv_walker_init(&walk, walker);
    for (supply waiting = {0}; start_next_ray(stream, &walk, &waiting, walker);) {
        pv_walk_list(&walk, walker);
    }
}

// A sweep costs the same for every ray, and a stream little for those that miss the scene. The first few stand for all.
static bool sweep_pays(pv_stream *stream, const pv_query *query, pv_rays *rays)
{
    if (!pv_can_sweep(query) || rays->count == 0) {
        return false;
    }
    pv_walk walk = pv_walk_begin(query, PV_QUERY_ANY, rays, &stream->scales);
    int live = __builtin_popcount(pv_prepare_rays(&walk, 0, NULL, stream->prepared));
    return rays->count <= PV_LANES || (int)query->tree->few_count * PV_LANES <= 2 * PV_LANES + PV_FEW_FACES * live;
}

void pv_stream_trace(pv_stream *stream, const pv_query *query, pv_rays *rays)
{
    bool picky = pv_query_is_picky(query);
    if (query->tree->lists[0]) {
        search_list(stream, query, rays);
    } else if (sweep_pays(stream, query, rays)) {
        pv_sweep_trace(query, rays);
    } else if (query->kind == PV_QUERY_FIRST) {
        (picky ? trace_first_picky : trace_first)(stream, query, rays);
    } else if (query->kind == PV_QUERY_ANY) {
        (picky ? trace_any_picky : trace_any)(stream, query, rays);
    } else {
        trace_all(stream, query, rays);
    }
}
