#include "drawing/crowd.h"

#include "drawing/solids.h"

// A branch's load is the sum of the squares of its sheets' sizes, over the square of its own size: about how many of
// them a search meets. Crowds pay for their making only under a heavy branch, whose sheets are not small beside it.
static const float CROWD_LOAD = 16, HEAVY_LOAD = 256, LEAST_LOAD_A_NODE = 1 / 48.0F;

// What a branch hands up to its parent.
typedef struct {
    pv_hull hull;
    pv_slope slope; // the mean, by area
    double area, clearance;
    uint32_t primitive;
    pv_shields shields;
} summary;

// ---- Finding

static float square_of(const pv_box_node *node)
{
    return pv_box_size(node) * pv_box_size(node);
}

// Sets the loads from this branch down, and returns its sum of squares.
static float find_loads(const pv_box_node *nodes, uint32_t node, float *loads)
{
    float sum = 0;
    for (uint32_t child = node + 1; child < nodes[node].skip; child = nodes[child].skip) {
        sum += nodes[child].item == PV_BRANCH ? find_loads(nodes, child, loads) : square_of(&nodes[child]);
    }
    float load = sum / square_of(&nodes[node]);
    loads[node] = load > LEAST_LOAD_A_NODE * (float)(nodes[node].skip - node) ? load : 0;
    return sum;
}

// Marks the crowds' branches with PV_FIRST_STOP, and counts them. False without memory.
static bool mark_crowds(pv_box_tree *tree, size_t *count)
{
    float *loads = calloc((size_t)tree->count + 1, sizeof *loads);
    if (!loads) {
        return false;
    }
    if (tree->count > 0) {
        find_loads(tree->nodes, 0, loads);
    }
    for (uint32_t node = 0, heavy_end = 0; node < tree->count; node++) {
        heavy_end = node >= heavy_end && loads[node] > HEAVY_LOAD ? tree->nodes[node].skip : heavy_end;
        if (node < heavy_end && loads[node] > CROWD_LOAD) {
            tree->nodes[node].item = PV_FIRST_STOP;
            ++*count;
        }
    }
    free(loads);
    return true;
}

static void set_planes(const pv_stage *stage, uint32_t node, pv_slope slope, pv_crowd *crowd)
{
    const pv_box_node *nodes = stage->tree.nodes;
    slope.base = 0;
    double most = -INFINITY;
    double least = INFINITY;
    for (const pv_box_node *leaf = nodes + node + 1; leaf < nodes + nodes[node].skip; leaf++) {
        for (int i = 0; leaf->item < PV_FIRST_STOP && i < 3; i++) {
            const pv_sheet *sheet = &stage->sheets.items[leaf->item];
            pv_vec3 corner = pv_sheet_corner(sheet, i);
            double height = corner.z - pv_slope_at(&slope, corner);
            most = height + sheet->layout.error > most ? height + sheet->layout.error : most;
            least = height - sheet->layout.error < least ? height - sheet->layout.error : least;
        }
    }
    double rounding = 0x1p-46 * (fabs(slope.dx) + fabs(slope.dy)) * stage->size;
    crowd->front = (pv_slope){slope.dx, slope.dy, most + rounding};
    crowd->back = (pv_slope){slope.dx, slope.dy, least - rounding};
}

static void summarize_sheet(const pv_stage *stage, const pv_sheet *sheet, summary *sum)
{
    sum->hull = (pv_hull){{sheet->corners[0], sheet->corners[1], sheet->corners[2]}, 3};
    sum->slope = sheet->layout.slope;
    uint32_t facet = sheet->layout.facet;
    sum->primitive = pv_facet_is_curved(&stage->facets, facet) ? UINT32_MAX : stage->facets.list.items[facet].primitive;
    sum->shields.items[0] = pv_shield_of(stage, sheet);
    sum->shields.count = 1;
    sum->area = sum->shields.items[0].area;
    sum->clearance = sum->shields.items[0].clearance;
}

// Fills in every crowd from this node down. As deep as the tree.
static void summarize(pv_stage *stage, uint32_t node, uint32_t home, summary *sum)
{
    pv_box_node *nodes = stage->tree.nodes;
    if (nodes[node].item < PV_FIRST_STOP) {
        const pv_sheet *sheet = &stage->sheets.items[nodes[node].item];
        stage->homes[sheet->layout.facet] = home;
        summarize_sheet(stage, sheet, sum);
        return;
    }
    summarize(stage, node + 1, home, sum);
    for (uint32_t child = nodes[node + 1].skip; child < nodes[node].skip; child = nodes[child].skip) {
        summary next;
        summarize(stage, child, home, &next);
        sum->hull = pv_hull_around(&sum->hull, &next.hull);
        sum->area += next.area;
        sum->slope = pv_slope_between(sum->slope, next.slope, next.area / sum->area);
        sum->clearance = next.clearance > sum->clearance ? next.clearance : sum->clearance;
        sum->primitive = next.primitive == sum->primitive ? sum->primitive : UINT32_MAX;
        pv_shields_add(&sum->shields, &next.shields);
    }
    if (nodes[node].item == PV_FIRST_STOP) {
        nodes[node].item += (uint32_t)stage->crowds.count;
        pv_crowd *crowd = &stage->crowds.items[stage->crowds.count++];
        *crowd = (pv_crowd){
            .hull = sum->hull, .clearance = sum->clearance, .shields = sum->shields, .primitive = sum->primitive};
        set_planes(stage, node, sum->slope, crowd);
    }
}

bool pv_find_crowds(pv_stage *stage)
{
    pv_box_node *nodes = stage->tree.nodes;
    size_t count = 0;
    if (!mark_crowds(&stage->tree, &count)) {
        return false;
    }
    if (count == 0) {
        return true;
    }
    stage->homes = calloc(stage->facets.list.count, sizeof *stage->homes);
    if (!stage->homes || !PV_RESERVE(stage->crowds, count)) {
        return false;
    }
    for (size_t facet = 0; facet < stage->facets.list.count; facet++) {
        stage->homes[facet] = PV_BRANCH;
    }
    for (uint32_t node = 0; stage->crowds.count < count;) {
        if (nodes[node].item == PV_FIRST_STOP) {
            summary sum;
            summarize(stage, node, node, &sum);
            node = nodes[node].skip;
        } else {
            node++;
        }
    }
    return true;
}

// ---- Meeting

bool pv_crowd_meets(const pv_stage *stage, const pv_crowd *crowd, const pv_clip_corner *corners, size_t count,
                    double before, double behind)
{
    enum { MOST_CLIPPED = 16 };
    pv_clip_corner buffers[2][2 * MOST_CLIPPED];
    for (int i = 0, spare = 0; i < crowd->hull.count; i++) {
        pv_cut edge = pv_crowd_edge(stage, crowd, i);
        pv_side side = pv_side_of(corners, count, &edge);
        if (!(side & PV_SIDE_FRONT)) {
            return false;
        }
        if (side == PV_SIDE_BOTH && count <= MOST_CLIPPED) {
            count = pv_clip(corners, count, &edge, buffers[spare]);
            corners = buffers[spare];
            spare = !spare;
        }
    }
    bool reaches_back = false;
    bool reaches_forward = false;
    for (size_t i = 0; i < count; i++) {
        reaches_back |= corners[i].at.z <= pv_slope_at(&crowd->front, corners[i].at) + before;
        reaches_forward |= corners[i].at.z >= pv_slope_at(&crowd->back, corners[i].at) - behind;
    }
    return reaches_back && reaches_forward;
}

typedef struct {
    pv_vec3 point;
    pv_box_node reach; // from the point to the closest sheet so far
    const pv_sheet *sheet;
} probe;

static bool is_within(const pv_vec2 *corners, int count, pv_vec3 point)
{
    for (int i = 0, before = count - 1; i < count; before = i++) {
        if (pv_cross2(corners[i], corners[before], pv_drop_axis(&point, 2), corners[before]) < 0) {
            return false;
        }
    }
    return true;
}

// Searches the siblings from `at` up to `end`, the farthest first. As deep as the tree.
static void find_closest(const pv_stage *stage, uint32_t at, uint32_t end, probe *ray)
{
    const pv_box_node *node = &stage->tree.nodes[at];
    if (node->skip < end) {
        find_closest(stage, node->skip, end, ray);
    }
    if (!pv_boxes_overlap(node, &ray->reach)) {
        return;
    }
    if (node->item >= PV_FIRST_STOP) {
        const pv_crowd *crowd = pv_crowd_at(stage, node);
        if (!crowd || (pv_slope_at(&crowd->front, ray->point) > ray->point.z &&
                       pv_slope_at(&crowd->back, ray->point) < ray->reach.high[2] &&
                       is_within(crowd->hull.corners, crowd->hull.count, ray->point))) {
            find_closest(stage, at + 1, node->skip, ray);
        }
        return;
    }
    const pv_sheet *sheet = &stage->sheets.items[node->item];
    double nearness = pv_slope_at(&sheet->layout.slope, ray->point);
    if (nearness - sheet->layout.error > ray->point.z && nearness < ray->reach.high[2] &&
        is_within(sheet->corners, 3, ray->point) && pv_hides_faces(stage, sheet->layout.facet)) {
        ray->reach.high[2] = (float)nearness;
        ray->sheet = sheet;
    }
}

const pv_sheet *pv_closest_in_crowd(const pv_stage *stage, uint32_t node, pv_vec3 point)
{
    probe ray = {point, pv_box_around((pv_bounds){point, point}), NULL};
    ray.reach.high[2] = INFINITY;
    find_closest(stage, node, stage->tree.nodes[node].skip, &ray);
    return ray.sheet;
}
