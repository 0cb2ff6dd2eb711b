// Points go in by splitting a triangle and flipping (Lawson 1977). An edge goes in by clearing the edges that it
// crosses and refilling the cavity on each side.

#include "geom/delaunay.h"

#include "base/random.h"

enum { FLIPS_AT_START = 4096, FLIPS_A_CHANGE = 16 };

static pv_vec2 start_of(const pv_delaunay *mesh, uint32_t edge)
{
    return pv_delaunay_point(mesh, pv_edge_from(mesh, edge));
}

static uint32_t previous(const pv_delaunay *mesh, uint32_t edge)
{
    return pv_edge_next(mesh, pv_edge_next(mesh, edge));
}

static void set_ends(pv_delaunay *mesh, uint32_t edge, uint32_t from, uint32_t to)
{
    mesh->edges.items[edge].from = from;
    mesh->edges.items[edge ^ 1].from = to;
}

// There is room already.
static uint32_t new_edge(pv_delaunay *mesh, uint32_t from, uint32_t to)
{
    uint32_t edge = (uint32_t)mesh->edges.count;
    mesh->edges.items[mesh->edges.count++] = (pv_half_edge){from, PV_NONE, PV_NONE};
    mesh->edges.items[mesh->edges.count++] = (pv_half_edge){to, PV_NONE, PV_NONE};
    return edge;
}

static void link_triangle(pv_delaunay *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t sides[4] = {a, b, c, a};
    for (int i = 0; i < 3; i++) {
        mesh->edges.items[sides[i]].next = sides[i + 1];
        mesh->vertices.items[pv_edge_from(mesh, sides[i])].edge = sides[i];
    }
}

bool pv_delaunay_reset(pv_delaunay *mesh, pv_vec2 low, pv_vec2 high)
{
    mesh->vertices.count = mesh->edges.count = mesh->suspects.count = 0;
    mesh->flips_allowed = FLIPS_AT_START;
    mesh->seed = 1;
    if (!PV_RESERVE(mesh->vertices, PV_FRAME_VERTICES) || !PV_RESERVE(mesh->edges, PV_FRAME_HALF_EDGES)) {
        return false;
    }
    // Large enough to survive rounding, even around a single point.
    double size = 16 * (high.x - low.x + high.y - low.y) + 0x1p-40 * (fabs(low.x) + fabs(low.y)) + 0x1p-300;
    pv_vec2 frame[] = {{low.x - size, low.y - size}, {low.x + size, low.y - size}, {low.x, low.y + size}};
    for (uint32_t i = 0; i < PV_FRAME_VERTICES; i++) {
        mesh->vertices.items[mesh->vertices.count++].point = frame[i];
        new_edge(mesh, i, (i + 1) % PV_FRAME_VERTICES);
    }
    link_triangle(mesh, 0, 2, 4);
    return true;
}

void pv_delaunay_release(pv_delaunay *mesh)
{
    free(mesh->vertices.items);
    free(mesh->edges.items);
    free(mesh->suspects.items);
    free(mesh->crossed.items);
    free(mesh->left.items);
    free(mesh->right.items);
}

// ---- Flipping

// Whether the far corner across the edge lies in the circle of the edge's triangle, beyond any rounding error.
static bool should_flip(const pv_delaunay *mesh, uint32_t edge)
{
    if (edge < PV_FRAME_HALF_EDGES || *pv_edge_tag(mesh, edge) != PV_NONE) {
        return false;
    }
    pv_vec2 far = start_of(mesh, previous(mesh, edge ^ 1));
    pv_vec2 corners[3] = {start_of(mesh, edge), start_of(mesh, edge ^ 1), start_of(mesh, previous(mesh, edge))};
    for (int i = 0; i < 3; i++) {
        corners[i] = (pv_vec2){corners[i].x - far.x, corners[i].y - far.y};
    }
    double determinant = 0;
    double magnitude = 0;
    for (int i = 0; i < 3; i++) {
        double lift = corners[i].x * corners[i].x + corners[i].y * corners[i].y;
        double left = corners[(i + 1) % 3].x * corners[(i + 2) % 3].y;
        double right = corners[(i + 1) % 3].y * corners[(i + 2) % 3].x;
        determinant += lift * (left - right);
        magnitude += lift * (fabs(left) + fabs(right));
    }
    return determinant > 0x1p-48 * magnitude + 0x1p-1000;
}

// The four edges around it become suspects.
static bool flip(pv_delaunay *mesh, uint32_t edge)
{
    uint32_t around[4] = {pv_edge_next(mesh, edge), previous(mesh, edge), pv_edge_next(mesh, edge ^ 1),
                          previous(mesh, edge ^ 1)};
    set_ends(mesh, edge, pv_edge_from(mesh, around[3]), pv_edge_from(mesh, around[1]));
    link_triangle(mesh, edge, around[1], around[2]);
    link_triangle(mesh, edge ^ 1, around[3], around[0]);
    for (int i = 0; i < 4; i++) {
        if (!PV_PUSH(mesh->suspects, around[i])) {
            return false;
        }
    }
    return true;
}

bool pv_delaunay_relax(pv_delaunay *mesh)
{
    while (mesh->suspects.count > 0 && mesh->flips_allowed > 0) {
        uint32_t edge = mesh->suspects.items[--mesh->suspects.count];
        if (should_flip(mesh, edge)) {
            mesh->flips_allowed--;
            if (!flip(mesh, edge)) {
                return false;
            }
        }
    }
    mesh->suspects.count = 0;
    return true;
}

// ---- Points

pv_delaunay_place pv_delaunay_locate(pv_delaunay *mesh, pv_vec2 point, uint32_t near)
{
    uint32_t edge = mesh->vertices.items[near].edge;
    pv_delaunay_place place = {PV_AT_TRIANGLE, edge};
    for (int passed = 0; passed < 3;) {
        int side = pv_orient2(start_of(mesh, edge), start_of(mesh, edge ^ 1), point);
        if (side < 0) {
            // Trying the other two sides in a fixed order could go round in circles.
            edge = pv_random(&mesh->seed) >> 31 ? pv_edge_next(mesh, edge ^ 1) : previous(mesh, edge ^ 1);
            place = (pv_delaunay_place){PV_AT_TRIANGLE, edge};
            passed = 0;
            continue;
        }
        if (pv_vec2_equal(point, start_of(mesh, edge))) {
            return (pv_delaunay_place){PV_AT_VERTEX, pv_edge_from(mesh, edge)};
        }
        if (side == 0) {
            place = (pv_delaunay_place){PV_AT_EDGE, edge};
        }
        edge = pv_edge_next(mesh, edge);
        passed++;
    }
    return place;
}

bool pv_delaunay_insert(pv_delaunay *mesh, pv_vec2 point, pv_delaunay_place place)
{
    uint32_t vertex = (uint32_t)mesh->vertices.count;
    if (!PV_RESERVE(mesh->edges, 6) || !PV_RESERVE(mesh->suspects, 3) ||
        !PV_PUSH(mesh->vertices, (pv_delaunay_vertex){point, PV_NONE})) {
        return false;
    }
    uint32_t sides[3] = {place.index, pv_edge_next(mesh, place.index), previous(mesh, place.index)};
    uint32_t spokes[3];
    for (int i = 0; i < 3; i++) {
        spokes[i] = new_edge(mesh, vertex, pv_edge_from(mesh, sides[i]));
    }
    for (int i = 0; i < 3; i++) {
        link_triangle(mesh, spokes[i], sides[i], spokes[(i + 1) % 3] ^ 1);
        mesh->suspects.items[mesh->suspects.count++] = sides[i];
    }
    mesh->flips_allowed += FLIPS_A_CHANGE;
    // A point on an edge has made one triangle without area, which a flip removes.
    return (place.kind != PV_AT_EDGE || flip(mesh, place.index)) && pv_delaunay_relax(mesh);
}

// ---- Edges

// Whether the way from the edge's start to `goal` runs along the edge or through its triangle.
static bool leads_to(const pv_delaunay *mesh, uint32_t edge, uint32_t goal)
{
    pv_vec2 start = start_of(mesh, edge);
    pv_vec2 end = pv_delaunay_point(mesh, goal);
    return pv_edge_from(mesh, edge ^ 1) == goal || (pv_orient2(start, start_of(mesh, edge ^ 1), end) >= 0 &&
                                                    pv_orient2(start, start_of(mesh, previous(mesh, edge)), end) < 0);
}

// Triangulates the cavity between a chain of half-edges and `base`, which runs from the chain's end to its start.
// Every corner can be seen from the base, so any that is convex is an ear (Toussaint and Avis 1982).
static void fill_cavity(pv_delaunay *mesh, pv_index_list *chain, uint32_t base)
{
    size_t kept = 0;
    for (size_t i = 0; i < chain->count; i++) {
        uint32_t edge = chain->items[i];
        while (kept > 0 &&
               pv_orient2(start_of(mesh, chain->items[kept - 1]), start_of(mesh, edge), start_of(mesh, edge ^ 1)) > 0) {
            uint32_t before = chain->items[--kept];
            uint32_t cut = kept == 0 && i + 1 == chain->count ? base : mesh->crossed.items[--mesh->crossed.count];
            set_ends(mesh, cut, pv_edge_from(mesh, edge ^ 1), pv_edge_from(mesh, before));
            link_triangle(mesh, before, edge, cut);
            mesh->suspects.items[mesh->suspects.count++] = cut;
            edge = cut ^ 1;
        }
        chain->items[kept++] = edge;
    }
}

static pv_delaunay_place replace_crossed_edges(pv_delaunay *mesh)
{
    if (!PV_RESERVE(mesh->suspects, mesh->crossed.count + 1)) {
        return (pv_delaunay_place){PV_AT_NO_MEMORY, 0};
    }
    mesh->flips_allowed += FLIPS_A_CHANGE * mesh->crossed.count;
    uint32_t *left = mesh->left.items;
    for (size_t i = 0, k = mesh->left.count - 1; i < k; i++, k--) {
        uint32_t swapped = left[i];
        left[i] = left[k];
        left[k] = swapped;
    }
    uint32_t base = mesh->crossed.items[--mesh->crossed.count];
    fill_cavity(mesh, &mesh->left, base);
    fill_cavity(mesh, &mesh->right, base ^ 1);
    return (pv_delaunay_place){PV_AT_EDGE, base};
}

// Walks from the start of `first`, through its triangle, to `goal`, and lists the edges beside and across the way.
static pv_delaunay_place cut_through(pv_delaunay *mesh, uint32_t first, uint32_t goal)
{
    pv_vec2 start = start_of(mesh, first);
    pv_vec2 end = pv_delaunay_point(mesh, goal);
    mesh->crossed.count = mesh->left.count = mesh->right.count = 0;
    bool whole = PV_PUSH(mesh->right, first) && PV_PUSH(mesh->left, previous(mesh, first));
    for (uint32_t across = pv_edge_next(mesh, first); whole;) {
        if (*pv_edge_tag(mesh, across) != PV_NONE) {
            return (pv_delaunay_place){PV_AT_CROSSING, across};
        }
        uint32_t right = pv_edge_next(mesh, across ^ 1);
        uint32_t left = pv_edge_next(mesh, right);
        uint32_t apex = pv_edge_from(mesh, left);
        int side = apex == goal ? 0 : pv_orient2(start, end, pv_delaunay_point(mesh, apex));
        if (side == 0 && apex != goal) {
            return (pv_delaunay_place){PV_AT_VERTEX, apex};
        }
        whole = PV_PUSH(mesh->crossed, across) && (side < 0 || PV_PUSH(mesh->left, left)) &&
                (side > 0 || PV_PUSH(mesh->right, right));
        if (whole && side == 0) {
            return replace_crossed_edges(mesh);
        }
        across = side > 0 ? right : left;
    }
    return (pv_delaunay_place){PV_AT_NO_MEMORY, 0};
}

pv_delaunay_place pv_delaunay_connect(pv_delaunay *mesh, uint32_t a, uint32_t b)
{
    // Turn about both ends by turns, because one of them may have thousands of edges.
    uint32_t edge = mesh->vertices.items[a].edge;
    uint32_t waiting = mesh->vertices.items[b].edge;
    uint32_t goal = b;
    while (!leads_to(mesh, edge, goal)) {
        uint32_t turned = previous(mesh, edge) ^ 1;
        goal = pv_edge_from(mesh, edge);
        edge = waiting;
        waiting = turned;
    }
    uint32_t reached = pv_edge_from(mesh, edge ^ 1);
    if (reached == goal) {
        return (pv_delaunay_place){PV_AT_EDGE, edge};
    }
    if (pv_orient2(start_of(mesh, edge), pv_delaunay_point(mesh, reached), pv_delaunay_point(mesh, goal)) == 0) {
        return (pv_delaunay_place){PV_AT_VERTEX, reached};
    }
    return cut_through(mesh, edge, goal);
}
