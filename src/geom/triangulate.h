// Triangulating any face in the plane: its outer ring's fill, less the union of its holes' fills. Rings may touch,
// cross, overlap and repeat. Every corner on the boundary is kept, so that neighbouring faces still share their edges.

#pragma once

#include "base/sort.h"
#include "geom/delaunay.h"
#include "polyvis.h"

enum { PV_MAX_CROSSINGS = 250000 }; // in one face

// Corners count from 0 through the rings' points, and then on through the crossings.
typedef struct {
    uint32_t corner[3];
} pv_face_triangle;

// On each of two edges, the point lies `along` of the way from one corner to the other.
typedef struct {
    pv_vec2 point;
    uint32_t from[2], to[2];
    double along[2];
} pv_edge_crossing;

// A stretch of a ring's edge between two vertices of the mesh.
typedef struct {
    uint32_t from, to;
    uint32_t ring, corner; // the edge starts at this corner
    uint32_t next;         // along the ring's edge
    uint32_t beside;       // on the same edge of the mesh
    bool borders_fill;     // as the parity of the pieces there says it should
    bool filled_on_left;
} pv_edge_piece;

typedef struct {
    int winding, least, most;
} pv_ring_winding;

// Starts zeroed, and keeps its memory from one face to the next.
typedef struct {
    PV_ARRAY(pv_face_triangle) triangles; // anticlockwise
    // Triangles without area in the plane. Where the points are a view of a face in space, they close the gaps between
    // an edge and the corners or crossings that merely appear to lie on it.
    PV_ARRAY(pv_face_triangle) seams;
    PV_ARRAY(pv_edge_crossing) crossings;
    bool crosses_itself; // some ring does

    pv_delaunay mesh;
    pv_keyed_list order; // of the corners
    PV_ARRAY(pv_edge_piece) pieces;
    PV_ARRAY(pv_ring_winding) windings;
    PV_ARRAY(uint8_t) sides;
    pv_index_list vertex_corners, pending;
} pv_triangulation;

// Ring r is `points` from ring_starts[r] up to ring_starts[r + 1]; the first starts at 0, and none is empty.
typedef struct {
    const pv_vec2 *points;
    const uint32_t *ring_starts;
    uint32_t ring_count;
    pv_fill_rule fill_rule;
} pv_flat_face;

// Fails with PV_ERROR_MEMORY, or with PV_ERROR_LIMIT past PV_MAX_CROSSINGS.
pv_status pv_triangulate(pv_triangulation *result, const pv_flat_face *face);
void pv_triangulation_release(pv_triangulation *result);

// Words a failure of pv_triangulate on the face with this id.
pv_status pv_fail_triangulation(pv_error *error, pv_status status, uint32_t face);

// Where the corners of one of the triangles lie.
void pv_triangulation_points(const pv_triangulation *result, const pv_flat_face *face, size_t triangle, pv_vec2 at[3]);

// The area of the triangles.
double pv_triangulation_area(const pv_triangulation *result, const pv_flat_face *face);
