// Two triangles that pass through each other each meet the other's plane in a segment. Both segments lie on one line,
// and what they share is drawn (Moller 1997).
//
// Finding such pairs costs far less than hiding their lines, so all are listed first, and too many are refused early.

#include "base/error.h"
#include "drawing/crowd.h"
#include "drawing/features.h"

enum { NODES_A_JOB = 128 };

// With hidden lines drawn, every intersection is kept, and cut wherever it passes behind something.
enum { PIECES_A_DASHED_CROSSING = 8 };

typedef struct {
    pv_stage *stage;
    pv_crossings *results; // one a job
} crossing_search;

typedef struct {
    uint32_t facet;
    pv_vec3 corners[3];
    pv_plane plane;
} triangle;

// Where a triangle meets a plane.
typedef struct {
    double heights[3];
    int signs[3];
    bool passes_through; // otherwise it stands on the plane by an edge
} meeting;

static triangle triangle_of(const pv_facets *facets, uint32_t facet)
{
    return (triangle){
        facet,
        {pv_facet_corner(facets, facet, 0), pv_facet_corner(facets, facet, 1), pv_facet_corner(facets, facet, 2)},
        pv_facet_plane(facets, facet)};
}

// False when they do not meet in a segment.
static bool meet(const pv_vec3 corners[3], const pv_plane *plane, double tolerance, meeting *result)
{
    int above = 0;
    int below = 0;
    for (int i = 0; i < 3; i++) {
        double height = result->heights[i] = pv_plane_height(plane, corners[i]);
        result->signs[i] = (height > tolerance) - (height < -tolerance);
        above += height > tolerance;
        below += height < -tolerance;
    }
    result->passes_through = above && below;
    return result->passes_through || above + below == 1;
}

// In order along `direction`.
static void find_ends(const pv_vec3 corners[3], const meeting *met, pv_vec3 direction, pv_vec3 ends[2])
{
    int found = 0;
    for (int i = 0; i < 3 && found < 2; i++) {
        int next = (i + 1) % 3;
        if (met->signs[i] == 0) {
            ends[found++] = corners[i];
        } else if (met->signs[i] == -met->signs[next]) {
            ends[found++] = pv_plane_crossing(corners[i], met->heights[i], corners[next], met->heights[next]);
        }
    }
    if (pv_dot(ends[1], direction) < pv_dot(ends[0], direction)) {
        pv_vec3 swapped = ends[0];
        ends[0] = ends[1];
        ends[1] = swapped;
    }
}

static bool intersect(const pv_facets *facets, const triangle *a, uint32_t other, double contact, pv_vec3 ends[2])
{
    const pv_vec3 corners[3] = {pv_facet_corner(facets, other, 0), pv_facet_corner(facets, other, 1),
                                pv_facet_corner(facets, other, 2)};
    meeting meetings[2];
    if (!meet(corners, &a->plane, contact + 2 * pv_facet_thickness(facets, a->facet), &meetings[1])) {
        return false;
    }
    pv_plane plane = pv_facet_plane(facets, other);
    // Two that both stand on the line are neighbours, whose edge has been judged already.
    if (!meet(a->corners, &plane, contact + 2 * pv_facet_thickness(facets, other), &meetings[0]) ||
        !(meetings[0].passes_through || meetings[1].passes_through)) {
        return false;
    }
    pv_vec3 direction = pv_cross(a->plane.normal, plane.normal);
    pv_vec3 others[2] = {0};
    find_ends(a->corners, &meetings[0], direction, ends);
    find_ends(corners, &meetings[1], direction, others);
    ends[0] = pv_dot(others[0], direction) > pv_dot(ends[0], direction) ? others[0] : ends[0];
    ends[1] = pv_dot(others[1], direction) < pv_dot(ends[1], direction) ? others[1] : ends[1];
    double length = pv_dot(pv_sub(ends[1], ends[0]), direction);
    // A corner that rounding has moved off the line moves along it too, the more so the flatter the triangles meet.
    return length > contact;
}

static int shared_corners(const pv_facet *a, const pv_facet *b)
{
    int shared = 0;
    for (int i = 0; i < 3; i++) {
        shared += (a->vertex[i] == b->vertex[0]) | (a->vertex[i] == b->vertex[1]) | (a->vertex[i] == b->vertex[2]);
    }
    return shared;
}

static uint32_t facet_at(const pv_stage *stage, const pv_box_node *leaf)
{
    return stage->sheets.items[leaf->item].layout.facet;
}

static double contact_at(const pv_stage *stage, const pv_box_node *leaf)
{
    return pv_contact_distance(stage, stage->view.perspective ? fmax(leaf->low[2], 0) : 1);
}

static bool may_cross(const pv_stage *stage, const pv_sheet *sheet, const pv_crowd *crowd)
{
    pv_clip_corner corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = (pv_clip_corner){.at = pv_sheet_corner(sheet, i)};
    }
    double room = 2 * (crowd->clearance + pv_sheet_clearance(stage, sheet));
    return !pv_crowd_is_flat_with(stage, crowd, sheet->layout.facet) &&
           pv_crowd_meets(stage, crowd, corners, 3, room, room);
}

static bool list_for_leaf(pv_stage *stage, uint32_t leaf, pv_crossings *crossings)
{
    const pv_facets *facets = &stage->facets;
    const pv_box_node *box = &stage->tree.nodes[leaf];
    // Where an intersection can be seen, so can both of its facets.
    if (!pv_stage_may_show(stage, facet_at(stage, box))) {
        return true;
    }
    triangle own = triangle_of(facets, facet_at(stage, box));
    const pv_facet *facet = &facets->list.items[own.facet];
    double contact = contact_at(stage, box);
    size_t before = crossings->count;
    // Whatever follows a leaf in the tree's order is reached from it.
    uint32_t at = leaf + 1;
    for (const pv_box_node *node; (node = pv_next_overlap(&stage->tree, box, &at));) {
        const pv_crowd *crowd = pv_crowd_at(stage, node);
        if (crowd) {
            at = may_cross(stage, &stage->sheets.items[box->item], crowd) ? at : node->skip;
            continue;
        }
        uint32_t other = facet_at(stage, node);
        pv_vec3 ends[2];
        if (pv_stage_may_show(stage, other) && facets->list.items[other].primitive != facet->primitive &&
            shared_corners(facet, &facets->list.items[other]) < 2 && intersect(facets, &own, other, contact, ends) &&
            !PV_PUSH(*crossings, (pv_crossing){leaf, other})) {
            return false;
        }
    }
    size_t price = stage->options.hidden == PV_HIDDEN_DASHED ? PIECES_A_DASHED_CROSSING : 1;
    return crossings->count == before || pv_stage_spend(stage, price * (crossings->count - before));
}

static bool list_for_job(void *context, size_t job)
{
    const crossing_search *search = context;
    const pv_box_tree *tree = &search->stage->tree;
    for (size_t node = job * NODES_A_JOB; node < (job + 1) * NODES_A_JOB && node < tree->count; node++) {
        if (tree->nodes[node].item < PV_FIRST_STOP &&
            !list_for_leaf(search->stage, (uint32_t)node, &search->results[job])) {
            return false;
        }
    }
    return true;
}

pv_status pv_list_crossings(pv_stage *stage, double done, pv_crossings *crossings, pv_error *error)
{
    size_t job_count = ((size_t)stage->tree.count + NODES_A_JOB - 1) / NODES_A_JOB;
    crossing_search search = {stage, calloc(job_count + 1, sizeof(pv_crossings))};
    if (!search.results) {
        return pv_fail_memory(error);
    }
    pv_status status = pv_stage_run(stage, job_count, list_for_job, &search, done, error);
    for (const pv_crossings *result = search.results; result < search.results + job_count; result++) {
        if (status == PV_OK && !PV_APPEND(*crossings, result->items, result->count)) {
            status = pv_fail_memory(error);
        }
        free(result->items);
    }
    free(search.results);
    return status;
}

bool pv_add_intersections(pv_pencil *pencil, const pv_crossing *crossings, size_t count)
{
    const pv_stage *stage = pencil->stage;
    for (const pv_crossing *crossing = crossings; crossing < crossings + count; crossing++) {
        const pv_box_node *leaf = &stage->tree.nodes[crossing->leaf];
        triangle own = triangle_of(&stage->facets, facet_at(stage, leaf));
        pv_segment line = {.face = pv_facet_face(&stage->facets, own.facet), .layer = PV_LAYER_INTERSECTION};
        if (intersect(&stage->facets, &own, crossing->facet, contact_at(stage, leaf), line.ends) &&
            !pv_add_line(pencil, line, (pv_owners){{own.facet, crossing->facet}})) {
            return false;
        }
    }
    return true;
}
