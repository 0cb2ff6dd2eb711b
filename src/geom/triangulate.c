// All corners go into a Delaunay triangulation, and then the rings' edges, cut into pieces wherever they meet a corner
// or each other. A walk over the triangles counts each ring's winding as it steps across pieces, and keeps those that
// the fill rule covers. Each edge goes in as its first corner did, in an order that is shuffled the same way every
// time. That keeps the expected time near n log n.

#include "geom/triangulate.h"

#include "base/error.h"
#include "base/random.h"
#include "geom/crossing.h"

#include <string.h>

enum { FEW_CORNERS = 32, PIECES_A_CROSSING = 4 };
enum { SIDE_UNSEEN, SIDE_EMPTY, SIDE_FILLED };

static uint32_t corner_count(const pv_flat_face *face)
{
    return face->ring_starts[face->ring_count];
}

static uint32_t corner_after(const pv_flat_face *face, uint32_t ring, uint32_t corner)
{
    return corner + 1 < face->ring_starts[ring + 1] ? corner + 1 : face->ring_starts[ring];
}

// ---- Corners

// Random rounds that double in size, each along a Z curve so that walks are short and stay in the cache
// (Amenta, Choi and Rote 2003).
static bool sort_corners(pv_triangulation *result, const pv_flat_face *face, pv_vec2 low, pv_vec2 high)
{
    double size = fmax(fmax(high.x - low.x, high.y - low.y), 0x1p-300);
    for (uint32_t i = 0; i < corner_count(face); i++) {
        uint64_t x = (uint64_t)((face->points[i].x - low.x) / size * 0x1p28);
        uint64_t y = (uint64_t)((face->points[i].y - low.y) / size * 0x1p28);
        uint64_t key = 31 - (uint64_t)__builtin_clz(pv_random(&result->mesh.seed) | 1);
        for (int bit = 28; bit >= 0; bit--) {
            key = key << 2 | (x >> bit & 1) << 1 | (y >> bit & 1);
        }
        result->order.items[i].key = key;
    }
    return pv_sort_keyed(&result->order);
}

// Hands the pieces on an edge back to those pending, and so frees the edge.
static bool lift_pieces(pv_triangulation *result, uint32_t edge)
{
    uint32_t *tag = pv_edge_tag(&result->mesh, edge);
    for (; *tag != PV_NONE; *tag = result->pieces.items[*tag].beside) {
        if (!PV_PUSH(result->pending, *tag)) {
            return false;
        }
    }
    return true;
}

// The predicates are not exact on smaller numbers, and a walk that they mislead may never end.
static pv_vec2 without_tiny(pv_vec2 point)
{
    return (pv_vec2){fabs(point.x) < 0x1p-300 ? 0 : point.x, fabs(point.y) < 0x1p-300 ? 0 : point.y};
}

// Moves `vertex` from one near the point to the one at it, which stands for `corner` if it is new.
static bool add_point(pv_triangulation *result, pv_vec2 point, uint32_t corner, uint32_t *vertex)
{
    point = without_tiny(point);
    pv_delaunay_place place = pv_delaunay_locate(&result->mesh, point, *vertex);
    if (place.kind == PV_AT_VERTEX) {
        *vertex = place.index;
        return true;
    }
    *vertex = (uint32_t)result->mesh.vertices.count;
    return (place.kind != PV_AT_EDGE || lift_pieces(result, place.index)) &&
           pv_delaunay_insert(&result->mesh, point, place) && PV_PUSH(result->vertex_corners, corner);
}

static uint32_t corner_of(const pv_triangulation *result, uint32_t vertex)
{
    return result->vertex_corners.items[vertex - PV_FRAME_VERTICES];
}

// Leaves piece i as the whole edge that starts at corner i.
static bool add_corners(pv_triangulation *result, const pv_flat_face *face)
{
    uint32_t count = corner_count(face);
    if (!PV_RESERVE(result->order, count) || !PV_RESERVE(result->pieces, count)) {
        return false;
    }
    pv_vec2 low = face->points[0];
    pv_vec2 high = low;
    for (uint32_t i = 0; i < count; i++) {
        pv_vec2 point = face->points[i];
        low = (pv_vec2){fmin(low.x, point.x), fmin(low.y, point.y)};
        high = (pv_vec2){fmax(high.x, point.x), fmax(high.y, point.y)};
        result->order.items[i].value = i;
    }
    result->order.count = count;
    if (!pv_delaunay_reset(&result->mesh, without_tiny(low), without_tiny(high)) ||
        (count > FEW_CORNERS && !sort_corners(result, face, low, high))) {
        return false;
    }
    pv_edge_piece *pieces = result->pieces.items;
    uint32_t vertex = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t corner = (uint32_t)result->order.items[i].value;
        if (!add_point(result, face->points[corner], corner, &vertex)) {
            return false;
        }
        pieces[corner] = (pv_edge_piece){.from = vertex, .corner = corner, .next = PV_NONE};
    }
    for (uint32_t ring = 0; ring < face->ring_count; ring++) {
        for (uint32_t i = face->ring_starts[ring]; i < face->ring_starts[ring + 1]; i++) {
            pieces[i].ring = ring;
            pieces[i].to = pieces[corner_after(face, ring, i)].from;
        }
    }
    result->pieces.count = count;
    return true;
}

// ---- Edges

// Routes a pending piece through the vertex.
static bool split_piece(pv_triangulation *result, uint32_t piece, uint32_t vertex)
{
    pv_edge_piece rest = result->pieces.items[piece];
    if (vertex == rest.from || vertex == rest.to) {
        return true;
    }
    uint32_t added = (uint32_t)result->pieces.count;
    rest.from = result->pieces.items[piece].to = vertex;
    result->pieces.items[piece].next = added;
    return PV_PUSH(result->pieces, rest) && PV_PUSH(result->pending, added);
}

static double clamp_between(double value, double a, double b)
{
    return fmin(fmax(value, fmin(a, b)), fmax(a, b));
}

// Kept within the boxes of both segments, so that rounding never makes a piece longer.
static pv_vec2 crossing_point(const pv_vec2 ends[4])
{
    double first = fabs(pv_cross2_exact(ends[1], ends[0], ends[2], ends[0]));
    double second = fabs(pv_cross2_exact(ends[1], ends[0], ends[3], ends[0]));
    double along = first / (first + second);
    pv_vec2 point = {ends[2].x + along * (ends[3].x - ends[2].x), ends[2].y + along * (ends[3].y - ends[2].y)};
    for (int i = 0; i < 4; i += 2) {
        point.x = clamp_between(point.x, ends[i].x, ends[i + 1].x);
        point.y = clamp_between(point.y, ends[i].y, ends[i + 1].y);
    }
    return point;
}

static double span(pv_vec2 a, pv_vec2 b)
{
    return fmax(fabs(a.x - b.x), fabs(a.y - b.y));
}

// Exactly whether the angle at `point` is obtuse: a dot product is a cross product with one vector turned.
static bool is_between(pv_vec2 point, pv_vec2 a, pv_vec2 b)
{
    return pv_cross2_exact(a, point, (pv_vec2){-b.y, b.x}, (pv_vec2){-point.y, point.x}) < 0;
}

// An end that lies on the other segment but for rounding, or -1. Edges that nearly overlap must share such ends: new
// vertices would bend them across each other again and again. Both halves are shorter, so splitting stops.
static int end_on_other(const pv_delaunay *mesh, const pv_vec2 ends[4])
{
    double least = 0x1p-50 * span(pv_delaunay_point(mesh, 0), (pv_vec2){0, 0}); // the frame gives the face's magnitude
    int nearest = -1;
    for (int i = 0; i < 4; i++) {
        pv_vec2 a = ends[i ^ 2];
        pv_vec2 b = ends[i ^ 3];
        double distance = fabs(pv_cross2_exact(b, a, ends[i], a)) / span(a, b);
        if (distance <= least && is_between(ends[i], a, b)) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static bool record_crossing(pv_triangulation *result, const pv_flat_face *face, pv_vec2 point, const uint32_t pieces[2])
{
    pv_edge_crossing crossing = {.point = point};
    for (int k = 0; k < 2; k++) {
        const pv_edge_piece *piece = &result->pieces.items[pieces[k]];
        crossing.from[k] = piece->corner;
        crossing.to[k] = corner_after(face, piece->ring, piece->corner);
        pv_vec2 a = face->points[crossing.from[k]];
        pv_vec2 b = face->points[crossing.to[k]];
        double along =
            fabs(b.x - a.x) > fabs(b.y - a.y) ? (point.x - a.x) / (b.x - a.x) : (point.y - a.y) / (b.y - a.y);
        crossing.along[k] = clamp_between(along, 0, 1);
    }
    return PV_PUSH(result->crossings, crossing);
}

// Routes the piece, and those on the edge that it crosses, through one vertex.
static bool resolve_crossing(pv_triangulation *result, const pv_flat_face *face, uint32_t piece, uint32_t edge)
{
    const pv_delaunay *mesh = &result->mesh;
    uint32_t crossing[2] = {piece, *pv_edge_tag(mesh, edge)};
    uint32_t vertices[4] = {result->pieces.items[piece].from, result->pieces.items[piece].to, pv_edge_from(mesh, edge),
                            pv_edge_from(mesh, edge ^ 1)};
    pv_vec2 ends[4];
    for (int i = 0; i < 4; i++) {
        ends[i] = pv_delaunay_point(mesh, vertices[i]);
    }
    size_t first = result->pending.count;
    if (!PV_PUSH(result->pending, piece) || !lift_pieces(result, edge)) {
        return false;
    }
    size_t end = result->pending.count;
    int near = end_on_other(mesh, ends);
    uint32_t vertex = near >= 0 ? vertices[near] : pv_edge_from(mesh, pv_edge_next(mesh, pv_edge_next(mesh, edge)));
    if (near < 0) {
        pv_vec2 point = crossing_point(ends);
        size_t before = mesh->vertices.count;
        if (!add_point(result, point, corner_count(face) + (uint32_t)result->crossings.count, &vertex) ||
            (mesh->vertices.count > before && !record_crossing(result, face, point, crossing))) {
            return false;
        }
    }
    for (size_t i = first; i < end; i++) {
        if (!split_piece(result, result->pending.items[i], vertex)) {
            return false;
        }
    }
    return true;
}

static bool lay_piece(pv_triangulation *result, const pv_flat_face *face, uint32_t index)
{
    pv_edge_piece *piece = &result->pieces.items[index];
    if (piece->from == piece->to) {
        return true;
    }
    pv_delaunay_place place = pv_delaunay_connect(&result->mesh, piece->from, piece->to);
    if (place.kind == PV_AT_EDGE) {
        piece->beside = *pv_edge_tag(&result->mesh, place.index);
        *pv_edge_tag(&result->mesh, place.index) = index;
        return pv_delaunay_relax(&result->mesh);
    }
    if (place.kind == PV_AT_VERTEX) {
        return PV_PUSH(result->pending, index) && split_piece(result, index, place.index);
    }
    return place.kind == PV_AT_CROSSING && resolve_crossing(result, face, index, place.index);
}

static pv_status add_edges(pv_triangulation *result, const pv_flat_face *face)
{
    uint32_t count = corner_count(face);
    if (!PV_RESERVE(result->pending, count)) {
        return PV_ERROR_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++) {
        result->pending.items[count - 1 - i] = (uint32_t)result->order.items[i].value;
    }
    result->pending.count = count;
    // Edges that overlap, or cross at one point, multiply the pieces without adding crossings.
    size_t most_pieces = PIECES_A_CROSSING * ((size_t)count + PV_MAX_CROSSINGS);
    while (result->pending.count > 0) {
        if (!lay_piece(result, face, result->pending.items[--result->pending.count])) {
            return PV_ERROR_MEMORY;
        }
        if (result->crossings.count > PV_MAX_CROSSINGS || result->pieces.count > most_pieces) {
            return PV_ERROR_LIMIT;
        }
    }
    return PV_OK;
}

// ---- Filling

// Steps to the left of the half-edge, and returns the change in how many holes cover the place.
static int step_across(pv_triangulation *result, pv_fill_rule rule, uint32_t edge)
{
    int holes = 0;
    for (uint32_t i = *pv_edge_tag(&result->mesh, edge); i != PV_NONE; i = result->pieces.items[i].beside) {
        const pv_edge_piece *piece = &result->pieces.items[i];
        int *winding = &result->windings.items[piece->ring].winding;
        bool was_filled = pv_fills(rule, *winding);
        *winding += piece->from == pv_edge_from(&result->mesh, edge) ? 1 : -1;
        holes += piece->ring > 0 ? pv_fills(rule, *winding) - was_filled : 0;
    }
    return holes;
}

// Around a ring that does not cross itself, the winding takes only two values.
static void note_windings(pv_triangulation *result, uint32_t edge)
{
    for (uint32_t i = *pv_edge_tag(&result->mesh, edge); i != PV_NONE; i = result->pieces.items[i].beside) {
        pv_ring_winding *ring = &result->windings.items[result->pieces.items[i].ring];
        ring->least = ring->winding < ring->least ? ring->winding : ring->least;
        ring->most = ring->winding > ring->most ? ring->winding : ring->most;
        result->crosses_itself = result->crosses_itself || ring->most - ring->least > 1;
    }
}

static bool visit_triangle(pv_triangulation *result, uint32_t edge, bool filled)
{
    pv_face_triangle triangle;
    for (int k = 0; k < 3; k++, edge = pv_edge_next(&result->mesh, edge)) {
        result->sides.items[edge] = filled ? SIDE_FILLED : SIDE_EMPTY;
        triangle.corner[k] = filled ? corner_of(result, pv_edge_from(&result->mesh, edge)) : 0;
        if (result->sides.items[edge ^ 1] == SIDE_UNSEEN && !PV_PUSH(result->pending, edge ^ 1)) {
            return false;
        }
    }
    return !filled || PV_PUSH(result->triangles, triangle);
}

// Depth first from the frame. On the stack, PV_NONE above a half-edge means stepping back out across it.
static bool fill(pv_triangulation *result, const pv_flat_face *face)
{
    pv_index_list *stack = &result->pending;
    if (!PV_RESERVE(result->sides, result->mesh.edges.count) || !PV_RESERVE(result->windings, face->ring_count) ||
        !PV_PUSH(*stack, 0)) {
        return false;
    }
    memset(result->windings.items, 0, face->ring_count * sizeof(pv_ring_winding));
    memset(result->sides.items, SIDE_UNSEEN, result->mesh.edges.count);
    for (uint32_t outside = 1; outside < PV_FRAME_HALF_EDGES; outside += 2) {
        result->sides.items[outside] = SIDE_EMPTY;
    }
    int holes = 0;
    while (stack->count > 0) {
        uint32_t edge = stack->items[--stack->count];
        if (edge == PV_NONE) {
            holes += step_across(result, face->fill_rule, stack->items[--stack->count] ^ 1);
        } else if (result->sides.items[edge] == SIDE_UNSEEN) {
            holes += step_across(result, face->fill_rule, edge);
            note_windings(result, edge);
            bool filled = holes == 0 && pv_fills(face->fill_rule, result->windings.items[0].winding);
            if (!PV_PUSH(*stack, edge) || !PV_PUSH(*stack, PV_NONE) || !visit_triangle(result, edge, filled)) {
                return false;
            }
        }
    }
    return true;
}

// ---- Seams

static void mark_borders(pv_triangulation *result)
{
    pv_edge_piece *pieces = result->pieces.items;
    const uint8_t *sides = result->sides.items;
    for (uint32_t edge = 0; edge < result->mesh.edges.count; edge += 2) {
        uint32_t first = *pv_edge_tag(&result->mesh, edge);
        bool odd = false;
        for (uint32_t i = first; i != PV_NONE; i = pieces[i].beside) {
            odd = !odd;
        }
        for (uint32_t i = first; i != PV_NONE; i = pieces[i].beside) {
            uint32_t along = pieces[i].from == pv_edge_from(&result->mesh, edge) ? edge : edge ^ 1;
            pieces[i].borders_fill = odd == (sides[edge] != sides[edge ^ 1]);
            pieces[i].filled_on_left = sides[along] == SIDE_FILLED;
        }
    }
}

static bool add_seam(pv_triangulation *result, uint32_t apex, uint32_t from, uint32_t to, bool filled_on_left)
{
    return from == apex || to == apex || from == to ||
           PV_PUSH(result->seams, (pv_face_triangle){{apex, filled_on_left ? to : from, filled_on_left ? from : to}});
}

// A fan between the edge that starts at `corner` and the path that its pieces took.
static bool sew_edge(pv_triangulation *result, const pv_flat_face *face, uint32_t corner)
{
    const pv_edge_piece *pieces = result->pieces.items;
    bool needed = pieces[corner].from == pieces[corner].to;
    for (uint32_t i = corner; i != PV_NONE; i = pieces[i].next) {
        needed = needed || pieces[i].borders_fill;
    }
    for (uint32_t i = corner; needed && i != PV_NONE; i = pieces[i].next) {
        uint32_t to = corner_of(result, pieces[i].to);
        bool left = pieces[i].filled_on_left;
        if (!add_seam(result, corner, corner_of(result, pieces[i].from), to, left) ||
            (pieces[i].next == PV_NONE &&
             !add_seam(result, corner, to, corner_after(face, pieces[i].ring, corner), left))) {
            return false;
        }
    }
    return true;
}

pv_status pv_triangulate(pv_triangulation *result, const pv_flat_face *face)
{
    result->triangles.count = result->seams.count = result->crossings.count = 0;
    result->order.count = result->pieces.count = result->vertex_corners.count = result->pending.count = 0;
    result->crosses_itself = false;
    pv_status status = add_corners(result, face) ? add_edges(result, face) : PV_ERROR_MEMORY;
    if (status) {
        return status;
    }
    if (!fill(result, face)) {
        return PV_ERROR_MEMORY;
    }
    mark_borders(result);
    for (uint32_t corner = 0; corner < corner_count(face); corner++) {
        if (!sew_edge(result, face, corner)) {
            return PV_ERROR_MEMORY;
        }
    }
    return PV_OK;
}

void pv_triangulation_release(pv_triangulation *result)
{
    pv_delaunay_release(&result->mesh);
    free(result->triangles.items);
    free(result->seams.items);
    free(result->crossings.items);
    free(result->order.items);
    free(result->pieces.items);
    free(result->windings.items);
    free(result->sides.items);
    free(result->vertex_corners.items);
    free(result->pending.items);
}

pv_status pv_fail_triangulation(pv_error *error, pv_status status, uint32_t face)
{
    if (status != PV_ERROR_LIMIT) {
        return pv_fail_memory(error);
    }
    return pv_fail(error, status, "face %u crosses itself more than %d times; check the order of its corners", face,
                   PV_MAX_CROSSINGS);
}

void pv_triangulation_points(const pv_triangulation *result, const pv_flat_face *face, size_t triangle, pv_vec2 at[3])
{
    uint32_t count = corner_count(face);
    for (int k = 0; k < 3; k++) {
        uint32_t corner = result->triangles.items[triangle].corner[k];
        at[k] = corner < count ? face->points[corner] : result->crossings.items[corner - count].point;
    }
}

double pv_triangulation_area(const pv_triangulation *result, const pv_flat_face *face)
{
    double twice = 0;
    for (size_t i = 0; i < result->triangles.count; i++) {
        pv_vec2 at[3];
        pv_triangulation_points(result, face, i, at);
        twice += pv_cross2_exact(at[1], at[0], at[2], at[0]);
    }
    return twice / 2;
}
