#include "drawing/shield.h"

#include "drawing/solids.h"

#include <string.h>

// Shields that share less of their size than this would merge into a shape that covers little.
static const double LEAST_JOINT = 0.25;

// In a stack of plates the farthest is kept, since it leaves the others nothing to hide of those behind.
static const double NEARER_WORTH = 0.75;

enum { MOST_CORNERS = 2 * PV_SHIELD_CORNERS, MOST_SHIELDS = 2 * PV_SHIELDS };

static double span(pv_vec2 a, pv_vec2 b)
{
    return fabs(a.x - b.x) + fabs(a.y - b.y);
}

static double size_of(const pv_shield *shield)
{
    double size = 0;
    for (int i = 0, before = shield->count - 1; i < shield->count; before = i++) {
        size += span(shield->corners[before], shield->corners[i]) / 2;
    }
    return size;
}

pv_shield pv_shield_of(const pv_stage *stage, const pv_sheet *sheet)
{
    const pv_vec2 *at = sheet->corners;
    pv_shield shield = {.corners = {at[0], at[1], at[2]},
                        .count = 3,
                        .lines_only = !pv_hides_faces(stage, sheet->layout.facet),
                        .slope = sheet->layout.slope,
                        .clearance = pv_sheet_clearance(stage, sheet),
                        .area = pv_cross2(at[1], at[0], at[2], at[0])};
    shield.slope.base -= 2 * sheet->layout.error;
    shield.size = size_of(&shield);
    return shield;
}

// ---- Merging

// An edge that two shields have, one each way, by the corner where it ends in each.
typedef struct {
    int shields[2], corners[2];
    double length;
} joint;

static void find_longer_joint(const pv_shield *all, int first, int second, joint *best)
{
    const pv_shield *a = &all[first];
    const pv_shield *b = &all[second];
    for (int i = 0, from = a->count - 1; i < a->count && a->lines_only == b->lines_only; from = i++) {
        double length = span(a->corners[from], a->corners[i]);
        if (a->strays[i] > 0 || length <= best->length || length < LEAST_JOINT * a->size ||
            length < LEAST_JOINT * b->size) {
            continue;
        }
        for (int k = 0, before = b->count - 1; k < b->count; before = k++) {
            if (pv_vec2_equal(a->corners[from], b->corners[k]) && pv_vec2_equal(a->corners[i], b->corners[before]) &&
                b->strays[k] == 0) {
                *best = (joint){{first, second}, {i, k}, length};
            }
        }
    }
}

// Never 0, so that the edge does not pass for a sheet's.
static double distance_to_edge(pv_vec2 point, pv_vec2 from, pv_vec2 to)
{
    pv_vec2 run = {to.x - from.x, to.y - from.y};
    double along = ((point.x - from.x) * run.x + (point.y - from.y) * run.y) / (run.x * run.x + run.y * run.y);
    along = along > 0 ? along < 1 ? along : 1 : 0;
    return span(point, (pv_vec2){from.x + along * run.x, from.y + along * run.y}) + 0x1p-100;
}

// Leaves out the corner whose new edge strays least.
static void drop_corner(pv_vec2 *corners, double *strays, int count)
{
    double least = INFINITY;
    int dropped = 0;
    for (int before = count - 2, i = count - 1, next = 0; next < count; before = i, i = next++) {
        double stray = (strays[i] > strays[next] ? strays[i] : strays[next]) +
                       distance_to_edge(corners[i], corners[before], corners[next]);
        dropped = stray < least ? i : dropped;
        least = stray < least ? stray : least;
    }
    strays[(dropped + 1) % count] = least;
    memmove(corners + dropped, corners + dropped + 1, (size_t)(count - 1 - dropped) * sizeof *corners);
    memmove(strays + dropped, strays + dropped + 1, (size_t)(count - 1 - dropped) * sizeof *strays);
}

// Moves `slope` back until it is behind the shield.
static void put_behind(pv_slope *slope, const pv_shield *shield)
{
    pv_slope apart = {shield->slope.dx - slope->dx, shield->slope.dy - slope->dy, shield->slope.base};
    double tilt = fabs(apart.dx) + fabs(apart.dy);
    for (int i = 0, before = shield->count - 1; i < shield->count; before = i++) {
        double ends[2] = {pv_slope_at(&apart, pv_on_page(shield->corners[before])),
                          pv_slope_at(&apart, pv_on_page(shield->corners[i]))};
        double base = ends[ends[1] < ends[0]] - tilt * shield->strays[i];
        slope->base = base < slope->base ? base : slope->base;
    }
}

static pv_shield merge(const pv_shield *all, joint shared)
{
    const pv_shield *a = &all[shared.shields[0]];
    const pv_shield *b = &all[shared.shields[1]];
    pv_shield merged = {.lines_only = a->lines_only,
                        .slope = pv_slope_between(a->slope, b->slope, b->area / (a->area + b->area)),
                        .clearance = a->clearance > b->clearance ? a->clearance : b->clearance,
                        .area = a->area + b->area};
    merged.slope.base = INFINITY;
    pv_vec2 corners[MOST_CORNERS] = {0};
    double strays[MOST_CORNERS] = {0};
    for (int side = 0; side < 2; side++) {
        const pv_shield *part = side ? b : a;
        put_behind(&merged.slope, part);
        for (int step = 1; step < part->count; step++) {
            int corner = (shared.corners[side] + step) % part->count;
            corners[merged.count] = part->corners[corner];
            strays[merged.count++] = part->strays[corner];
        }
    }
    for (; merged.count > PV_SHIELD_CORNERS; merged.count--) {
        drop_corner(corners, strays, merged.count);
    }
    memcpy(merged.corners, corners, (size_t)merged.count * sizeof *corners);
    memcpy(merged.strays, strays, (size_t)merged.count * sizeof *strays);
    merged.size = size_of(&merged);
    return merged;
}

void pv_shields_add(pv_shields *shields, const pv_shields *further)
{
    pv_shield all[MOST_SHIELDS] = {0};
    double worths[MOST_SHIELDS] = {0};
    int count = shields->count + further->count;
    for (int i = 0; i < count; i++) {
        all[i] = i < further->count ? further->items[i] : shields->items[i - further->count];
        worths[i] = all[i].area * (i < further->count ? 1 : NEARER_WORTH);
    }
    for (;;) {
        joint best = {0};
        for (int second = 1; second < count; second++) {
            for (int first = 0; first < second; first++) {
                find_longer_joint(all, first, second, &best);
            }
        }
        if (best.length == 0) {
            break;
        }
        all[best.shields[0]] = merge(all, best);
        worths[best.shields[0]] += worths[best.shields[1]];
        all[best.shields[1]] = all[--count];
        worths[best.shields[1]] = worths[count];
    }
    for (shields->count = 0; shields->count < count && shields->count < PV_SHIELDS; shields->count++) {
        int best = 0;
        for (int i = 1; i < count; i++) {
            best = worths[i] > worths[best] ? i : best;
        }
        shields->items[shields->count] = all[best];
        worths[best] = -1;
    }
}
