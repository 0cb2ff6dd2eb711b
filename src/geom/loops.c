#include "geom/loops.h"

#include <string.h>

// A link is an edge that remains: its key is where it starts, and its value where it ends.
static const uint64_t USED = UINT64_MAX;

static pv_grid_point point_of(uint64_t key)
{
    return (pv_grid_point){(int32_t)(key >> 32), (int32_t)(key & INT32_MAX)};
}

static uint64_t swap_axes(uint64_t key, bool swap)
{
    return swap ? key << 32 | key >> 32 : key;
}

static bool runs_upright(const pv_loops *loops, size_t first, size_t end)
{
    int64_t steepness = 0;
    for (size_t i = first; i < end; i++) {
        pv_grid_edge edge = loops->edges.items[loops->lines.items[i].value];
        steepness += abs(edge.to.y - edge.from.y) - abs(edge.to.x - edge.from.x);
    }
    return steepness > 0;
}

// Sweeps along one line, counting the edges that run forwards less those that run backwards.
static bool cancel_on_line(pv_loops *loops, size_t first, size_t end)
{
    pv_keyed_list *stops = &loops->stops;
    bool upright = runs_upright(loops, first, end);
    stops->count = 0;
    if (!PV_RESERVE(*stops, 2 * (end - first))) {
        return false;
    }
    for (size_t i = first; i < end; i++) {
        pv_grid_edge edge = loops->edges.items[loops->lines.items[i].value];
        stops->items[stops->count++] = (pv_keyed){swap_axes(pv_grid_key(edge.from), upright), true};
        stops->items[stops->count++] = (pv_keyed){swap_axes(pv_grid_key(edge.to), upright), false};
    }
    if (!pv_sort_keyed(stops)) {
        return false;
    }
    int64_t running = 0;
    uint64_t since = 0;
    for (size_t i = 0; i < stops->count;) {
        uint64_t here = swap_axes(stops->items[i].key, upright);
        int64_t change = 0;
        for (size_t run_end = pv_keyed_run_end(stops, i); i < run_end; i++) {
            change += stops->items[i].value ? 1 : -1;
        }
        for (int64_t copy = 0; change != 0 && copy < llabs(running); copy++) {
            if (!PV_PUSH(loops->links, running > 0 ? (pv_keyed){since, here} : (pv_keyed){here, since})) {
                return false;
            }
        }
        since = change != 0 ? here : since;
        running += change;
    }
    return true;
}

static bool cancel_edges(pv_loops *loops)
{
    loops->links.count = 0;
    bool done = pv_sort_keyed(&loops->lines);
    for (size_t first = 0, end = 0; done && first < loops->lines.count; first = end) {
        end = pv_keyed_run_end(&loops->lines, first);
        pv_grid_edge edge = loops->edges.items[loops->lines.items[first].value];
        done = end - first > 1 ? cancel_on_line(loops, first, end)
                               : PV_PUSH(loops->links, (pv_keyed){pv_grid_key(edge.from), pv_grid_key(edge.to)});
    }
    loops->lines.count = loops->edges.count = 0;
    return done && pv_sort_keyed(&loops->links);
}

// The first unused link that starts at `key`. There is always one, and those before it with that key are used.
static pv_keyed *link_from(const pv_keyed_list *links, uint64_t key)
{
    pv_keyed *low = links->items;
    for (size_t count = links->count; count > 1; count -= count / 2) {
        const pv_keyed *probe = &low[count / 2 - 1];
        low += ((probe->key < key) | ((probe->key == key) & (probe->value == USED))) ? count / 2 : 0;
    }
    return low;
}

// True for the tip of a spike too.
static bool is_straight(pv_grid_point a, pv_grid_point b, pv_grid_point c, double tolerance)
{
    int64_t in[2] = {b.x - a.x, b.y - a.y};
    int64_t out[2] = {c.x - b.x, c.y - b.y};
    int64_t length = llabs(in[0]) + llabs(in[1]) + llabs(out[0]) + llabs(out[1]);
    return (double)llabs(in[0] * out[1] - in[1] * out[0]) <= tolerance * (double)length;
}

// Returns how many corners remain.
static size_t straighten(pv_grid_point *points, size_t count, double tolerance)
{
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        while (end >= 2 && is_straight(points[end - 2], points[end - 1], points[i], tolerance)) {
            end--;
        }
        points[end++] = points[i];
    }
    size_t first = 0;
    while (end - first >= 3) {
        if (is_straight(points[end - 2], points[end - 1], points[first], tolerance)) {
            end--;
        } else if (is_straight(points[end - 1], points[first], points[first + 1], tolerance)) {
            first++;
        } else {
            memmove(points, points + first, (end - first) * sizeof *points);
            return end - first;
        }
    }
    return 0;
}

bool pv_loops_join(pv_loops *loops, double tolerance)
{
    loops->points.count = loops->ends.count = 0;
    if (!cancel_edges(loops) || !PV_RESERVE(loops->points, loops->links.count)) {
        return false;
    }
    for (size_t i = 0; i < loops->links.count; i++) {
        pv_keyed *link = &loops->links.items[i];
        uint64_t start = link->key;
        pv_grid_point *points = loops->points.items + loops->points.count;
        size_t count = 0;
        while (link->value != USED) {
            uint64_t next = link->value;
            points[count++] = point_of(link->key);
            link->value = USED;
            link = next == start ? link : link_from(&loops->links, next);
        }
        count = straighten(points, count, tolerance);
        loops->points.count += count;
        if (count > 0 && !PV_PUSH(loops->ends, loops->points.count)) {
            return false;
        }
    }
    return true;
}

void pv_loops_release(pv_loops *loops)
{
    free(loops->points.items);
    free(loops->ends.items);
    free(loops->edges.items);
    free(loops->lines.items);
    free(loops->stops.items);
    free(loops->links.items);
}
