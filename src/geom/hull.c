// The true hull is Andrew's monotone chain (1979).

#include "geom/hull.h"

#include <string.h>

enum { MOST_POINTS = 2 * PV_HULL_CORNERS };

static void insert_in_order(pv_vec2 *points, int count, pv_vec2 point)
{
    for (; count > 0 && pv_vec2_precedes(point, points[count - 1]); count--) {
        points[count] = points[count - 1];
    }
    points[count] = point;
}

// One side of the hull, without its last corner. Returns the number of corners.
static int add_chain(const pv_vec2 *sorted, int count, bool backwards, pv_vec2 *chain)
{
    int size = 0;
    for (int i = 0; i < count; i++) {
        pv_vec2 point = sorted[backwards ? count - 1 - i : i];
        while (size >= 2 && pv_orient2(chain[size - 2], chain[size - 1], point) <= 0) {
            size--;
        }
        chain[size++] = point;
    }
    return size - 1;
}

// Leaves out the edge that adds the least area. Among more than four edges there is one whose neighbours meet.
static void drop_edge(pv_vec2 *ring, int count)
{
    double least = INFINITY;
    int dropped = 0;
    pv_vec2 meeting = ring[0];
    for (int i = 0; i < count; i++) {
        pv_vec2 before = ring[(i + count - 1) % count];
        pv_vec2 from = ring[i];
        pv_vec2 to = ring[(i + 1) % count];
        pv_vec2 after = ring[(i + 2) % count];
        double turn = pv_cross2(from, before, after, to);
        double along = fabs(pv_cross2(to, from, after, to) / turn);
        double area = along * fabs(pv_cross2(from, before, to, from));
        if (turn > 0 && area < least) {
            least = area;
            dropped = i;
            meeting = (pv_vec2){from.x + along * (from.x - before.x), from.y + along * (from.y - before.y)};
        }
    }
    ring[(dropped + 1) % count] = meeting;
    memmove(ring + dropped, ring + dropped + 1, (size_t)(count - 1 - dropped) * sizeof *ring);
}

pv_hull pv_hull_around(const pv_hull *a, const pv_hull *b)
{
    pv_vec2 sorted[MOST_POINTS];
    int count = a->count + b->count;
    for (int i = 0; i < count; i++) {
        insert_in_order(sorted, i, i < a->count ? a->corners[i] : b->corners[i - a->count]);
    }
    pv_vec2 ring[2 * MOST_POINTS];
    int size = add_chain(sorted, count, false, ring);
    size += add_chain(sorted, count, true, ring + size);
    for (; size > PV_HULL_CORNERS; size--) {
        drop_edge(ring, size);
    }
    pv_hull hull = {.count = size};
    memcpy(hull.corners, ring, (size_t)size * sizeof *ring);
    return hull;
}
