// A constrained Delaunay triangulation of points in the plane, inside one large triangle, the frame.
//
// Exact orientation tests keep it valid. The Delaunay property only gives the triangles a good shape, so edges are
// flipped just when that is clearly right, and within an allowance that grows with the work asked for.

#pragma once

#include "base/memory.h"
#include "geom/predicates.h"

#define PV_NONE 0xffffffffU

// The frame's vertices and half-edges come first. Its even half-edges face inwards.
enum { PV_FRAME_VERTICES = 3, PV_FRAME_HALF_EDGES = 6 };

// Half-edge e has its triangle on its left, and its twin is e ^ 1.
typedef struct {
    uint32_t from, next;
    uint32_t tag; // the user's. An edge is fixed when its even half has one that is not PV_NONE
} pv_half_edge;

typedef struct {
    pv_vec2 point;
    uint32_t edge; // one that starts here
} pv_delaunay_vertex;

typedef PV_ARRAY(uint32_t) pv_index_list;

// Starts zeroed, and keeps its memory from one reset to the next.
typedef struct {
    PV_ARRAY(pv_delaunay_vertex) vertices;
    PV_ARRAY(pv_half_edge) edges;
    pv_index_list suspects, crossed, left, right;
    size_t flips_allowed;
    uint64_t seed; // the same after every reset
} pv_delaunay;

// A vertex, an edge, or the triangle on the left of an edge.
typedef struct {
    enum { PV_AT_VERTEX, PV_AT_EDGE, PV_AT_TRIANGLE, PV_AT_CROSSING, PV_AT_NO_MEMORY } kind;
    uint32_t index;
} pv_delaunay_place;

// Leaves only a frame, well clear of the box from `low` to `high`. Like the others, false without memory.
bool pv_delaunay_reset(pv_delaunay *mesh, pv_vec2 low, pv_vec2 high);
void pv_delaunay_release(pv_delaunay *mesh);

// Walks to the point from the vertex `near`.
pv_delaunay_place pv_delaunay_locate(pv_delaunay *mesh, pv_vec2 point, uint32_t near);

// Adds a last vertex where `locate` placed it: in a triangle, or on an edge that is not fixed.
bool pv_delaunay_insert(pv_delaunay *mesh, pv_vec2 point, pv_delaunay_place place);

// Makes an edge between two vertices and returns it, to be fixed. If something lies between them, changes nothing and
// returns that: a vertex, or the crossing of a fixed edge.
pv_delaunay_place pv_delaunay_connect(pv_delaunay *mesh, uint32_t a, uint32_t b);

// Improves the triangles that `connect` made.
bool pv_delaunay_relax(pv_delaunay *mesh);

static inline uint32_t *pv_edge_tag(const pv_delaunay *mesh, uint32_t edge)
{
    return &mesh->edges.items[edge & ~1U].tag;
}

static inline uint32_t pv_edge_from(const pv_delaunay *mesh, uint32_t edge)
{
    return mesh->edges.items[edge].from;
}

static inline uint32_t pv_edge_next(const pv_delaunay *mesh, uint32_t edge)
{
    return mesh->edges.items[edge].next;
}

static inline pv_vec2 pv_delaunay_point(const pv_delaunay *mesh, uint32_t vertex)
{
    return mesh->vertices.items[vertex].point;
}
