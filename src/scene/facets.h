// The whole scene as triangles, for the methods that cut faces up: its own triangles, those of its polygons under the
// fill rule, and those that stand in for its spheres and cones.

#pragma once

#include "scene/scene.h"

// Wound as its face is.
typedef struct {
    uint32_t vertex[3];
    uint32_t primitive;
} pv_facet;

// Facets are in the order of their primitives, so a lower facet never has a higher face id.
typedef struct {
    const pv_scene *scene;
    PV_ARRAY(pv_vec3) vertices; // the scene's, then those made here
    PV_ARRAY(pv_facet) list;
} pv_facets;

// How far facets may stray from a curved surface: `everywhere`, plus `per_distance` times the distance from `eye`.
typedef struct {
    double everywhere, per_distance;
    pv_vec3 eye;
} pv_fineness;

// Free the facets whether or not it succeeds.
pv_status pv_facets_make(pv_facets *facets, const pv_scene *scene, pv_fineness fineness, pv_error *error);
void pv_facets_free(pv_facets *facets);

// Gives corners at one position the same vertex. False without memory.
bool pv_facets_weld(pv_facets *facets);

static inline pv_vec3 pv_facet_corner(const pv_facets *facets, uint32_t facet, int corner)
{
    return facets->vertices.items[facets->list.items[facet].vertex[corner]];
}

static inline int32_t pv_facet_face(const pv_facets *facets, uint32_t facet)
{
    return pv_face_of(facets->scene, facets->list.items[facet].primitive);
}

static inline bool pv_facet_is_curved(const pv_facets *facets, uint32_t facet)
{
    return facets->scene->primitives[facets->list.items[facet].primitive].vertex[2] == PV_QUADRIC_MARK;
}

// The same number from either end, and never with its top bit set.
static inline uint64_t pv_facet_edge(const pv_facets *facets, uint32_t facet, int corner)
{
    uint64_t from = facets->list.items[facet].vertex[corner];
    uint64_t to = facets->list.items[facet].vertex[(corner + 1) % 3];
    return from < to ? from << 32 | to : to << 32 | from;
}

// How far the facet's corners may lie from the plane of its primitive.
static inline double pv_facet_thickness(const pv_facets *facets, uint32_t facet)
{
    const uint32_t *vertex = facets->scene->primitives[facets->list.items[facet].primitive].vertex;
    return vertex[2] == PV_POLYGON_MARK ? facets->scene->polygons[vertex[0]].thickness : 0;
}

// Twice the area, along the normal.
pv_vec3 pv_facet_area(const pv_facets *facets, uint32_t facet);

// The plane through the facet's corners. Its normal is of unit length, or zero when they lie on a line.
pv_plane pv_facet_own_plane(const pv_facets *facets, uint32_t facet);

// The plane on which rays meet it, likewise: its primitive's, unless that is curved.
pv_plane pv_facet_plane(const pv_facets *facets, uint32_t facet);
