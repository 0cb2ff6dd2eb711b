// The committed scene: one frozen table of primitives that every method reads, which is why they agree.
//
// Geometry is held in a local frame, local = (world - center) * scale. Both steps are exact for the vertices:
// an axis is recentred only when the scene lies within a factor of two of the centre on it, and `scale` is a
// power of two that brings the largest local coordinate, curved surfaces included, between 1/2 and 1.

#pragma once

#include "base/isa.h"
#include "base/memory.h"
#include "geom/vec3.h"
#include "polyvis.h"
#include "scene/labels.h"
#include "scene/texture.h"

#include <pthread.h>
#include <stdatomic.h>

// A triangle is three vertices, wound as its face is. Otherwise vertex[2] is one of the two marks below,
// and vertex[0] indexes `polygons` or `quadrics`.
typedef struct {
    uint32_t vertex[3];
} pv_primitive;

#define PV_POLYGON_MARK 0xfffffffeU
#define PV_QUADRIC_MARK 0xffffffffU
#define PV_NO_NORMAL 0U

// A planar face that stays whole: one of five or more corners, one with holes, or a self-crossing quad.
// Every ring has three or more corners, and no corner lies where the one before it does.
typedef struct {
    uint32_t first_ring, ring_count; // ring r is polygon_corners[ring_starts[r]] up to ring_starts[r + 1]
    double thickness;                // how far the farthest corner lies from the plane, in local units
    bool convex; // one ring that turns once, never the other way, seen along the normal's dominant axis
    bool varies; // its corners differ in normal or in colour
} pv_polygon;

// The points base + p with |p|^2 - h^2 = (radius + slope * h)^2, where h = dot(p, axis) lies from 0 to `length`.
// A sphere has a zero axis, slope and length.
typedef struct {
    pv_vec3 base, axis; // a cone's axis is of unit length
    double radius, slope, length;
    bool inside_out;
} pv_quadric;

// Four floats, so that one vector load fetches a normal or a colour.
typedef struct {
    float at[4];
} pv_float4;

static inline pv_vec3 pv_vec3_of_floats(pv_float4 floats)
{
    return pv_vec3_make(floats.at[0], floats.at[1], floats.at[2]);
}

// A file's own camera. NFF's `angle` runs between the centres of the outermost pixels, at any image size.
typedef struct {
    bool given;
    bool spans_edges;    // the angle runs from the top edge to the bottom edge instead
    double ortho_height; // above 0 for an orthographic camera
    pv_vec3 eye, target, up;
    double angle; // degrees
    int32_t width, height;
} pv_file_camera;

// What commit found a face to be. Only a triangulation tells whether a tangled polygon crosses itself, so that
// waits for pv_scene_info.
typedef enum {
    PV_FACE_TRIANGLE,
    PV_FACE_CONVEX,
    PV_FACE_CONCAVE_QUAD,
    PV_FACE_TANGLED, // any other planar face
    PV_FACE_NOT_PLANAR,
    PV_FACE_DEGENERATE,
    PV_FACE_SPHERE,
    PV_FACE_CONE,
    PV_FACE_KINDS
} pv_face_kind;

// Something derived from the scene when it is first needed, such as a tree.
typedef struct {
    _Atomic(void *) data;
    void (*destroy)(void *data);
} pv_cache_slot;

typedef enum {
    PV_CACHE_BVH,
    PV_CACHE_PRESORTED_LIST,
    PV_CACHE_PLAIN_LIST,
    PV_CACHE_CLOSED,
    PV_CACHE_BSP,
    PV_CACHE_BSP_LIST,
    PV_CACHE_SLOTS
} pv_cache_id;

typedef struct {
    _Atomic(pid_t) locked_by; // a process, or 0
    pv_cache_slot slots[PV_CACHE_SLOTS];
} pv_cache;

struct pv_scene {
    pv_isa_id isa;
    pv_fill_rule fill_rule;
    pv_vec3 center;
    double scale;
    pv_vec3 low, high; // local bounds of the primitives; zero when there are none

    uint32_t vertex_count;
    pv_vec3 *vertices; // the input's, then the crossing points that triangulation added; unused ones mean nothing

    // Primitives are in face order, so a lower primitive never has a higher face id. A degenerate face has none.
    uint32_t face_count, primitive_count;
    pv_primitive *primitives;
    // One a primitive. The normal follows the winding and is scaled by a power of two, so that its largest
    // component lies from 1 to 2 and planes through lattice points stay exact; a normal along an axis is exactly
    // 1 or -1. All zero for a quadric.
    pv_plane *planes;
    int32_t *primitive_faces;  // NULL when primitive i is face i, for every face
    uint32_t *face_primitives; // face f is primitives [f] up to [f + 1]; NULL likewise

    uint32_t polygon_count, quadric_count;
    pv_polygon *polygons;
    uint32_t *ring_starts;
    uint32_t *polygon_corners; // vertex indices
    pv_quadric *quadrics;

    // Shading. Colours are linear, with at[3] = 1, or all zero where the input gave none.
    uint32_t material_count, light_count;
    pv_material *materials;         // [0] is the default; `ior` is never 0
    int32_t *face_materials;        // NULL when all are 0
    pv_float4 *face_colors;         // may be NULL
    pv_float4 *vertex_colors;       // may be NULL
    pv_float4 *normals;             // of unit length; [PV_NO_NORMAL] is zero. NULL when the scene has none
    pv_primitive *triangle_normals; // one a primitive, in `normals`: all three or none. NULL with `normals`
    uint32_t *polygon_normals; // beside `polygon_corners`: for all of a face's corners or none. NULL with `normals`
    pv_light *lights;          // in world coordinates
    float ambient[3];          // used when there are lights
    bool has_background;
    float background[3];
    pv_vec3 up; // the file format's
    pv_file_camera camera;

    pv_textures textures;
    pv_mapping *mappings;      // one a primitive; NULL when nothing has a texture
    pv_uv *polygon_uv_offsets; // beside `polygon_corners`; NULL with `mappings`
    pv_labels labels[PV_LABEL_KINDS];

    uint32_t input_vertex_count;
    uint32_t kind_counts[PV_FACE_KINDS];
    size_t warning_count;
    char **warnings;

    // What commit left of the builder: the faces as they were given, for pv_scene_save. Arrays that the scene took
    // over have their counts but no items.
    pv_builder *source;
    pv_cache *cache;
};

static inline bool pv_is_triangle(pv_primitive primitive)
{
    return primitive.vertex[2] < PV_POLYGON_MARK;
}

static inline int32_t pv_face_of(const pv_scene *scene, uint32_t primitive)
{
    return scene->primitive_faces ? scene->primitive_faces[primitive] : (int32_t)primitive;
}

static inline bool pv_transmits(const pv_material *material)
{
    return (material->transmit[0] > 0) | (material->transmit[1] > 0) | (material->transmit[2] > 0);
}

static inline int32_t pv_material_of(const pv_scene *scene, uint32_t primitive)
{
    return scene->face_materials ? scene->face_materials[pv_face_of(scene, primitive)] : 0;
}

static inline pv_vec3 pv_to_local(const pv_scene *scene, pv_vec3 world)
{
    return pv_scale(pv_sub(world, scene->center), scene->scale);
}

static inline pv_vec3 pv_to_world(const pv_scene *scene, pv_vec3 local)
{
    return pv_add(pv_scale(local, 1 / scene->scale), scene->center);
}

// The vertex indices of a triangle, or of all a polygon's rings. A quadric has none.
static inline const uint32_t *pv_primitive_corners(const pv_scene *scene, uint32_t primitive, uint32_t *count)
{
    const uint32_t *vertex = scene->primitives[primitive].vertex;
    if (vertex[2] != PV_POLYGON_MARK) {
        *count = vertex[2] == PV_QUADRIC_MARK ? 0 : 3;
        return vertex;
    }
    const pv_polygon *polygon = &scene->polygons[vertex[0]];
    const uint32_t *starts = scene->ring_starts + polygon->first_ring;
    *count = starts[polygon->ring_count] - starts[0];
    return scene->polygon_corners + starts[0];
}

// Whether the infinite line, in local coordinates, passes through a triangle or a polygon: the exact rule.
bool pv_primitive_meets_line(const pv_scene *scene, uint32_t primitive, const pv_vec3 *origin,
                             const pv_vec3 *direction);

// Local bounds. A polygon's are grown by twice its thickness, so that they hold its part of the plane too.
void pv_primitive_bounds(const pv_scene *scene, uint32_t primitive, pv_vec3 *low, pv_vec3 *high);

// The quadric's point that lies farthest along `direction`, which is of unit length.
pv_vec3 pv_quadric_extreme(const pv_quadric *quadric, pv_vec3 direction);

// The same surface, with a slope that is not negative.
static inline pv_quadric pv_quadric_from_narrow_end(pv_quadric quadric)
{
    if (quadric.slope < 0) {
        double narrow = quadric.radius + quadric.slope * quadric.length;
        quadric.radius = narrow > 0x1p-50 * quadric.radius ? narrow : 0; // a tip, but for rounding
        quadric.base = pv_add(quadric.base, pv_scale(quadric.axis, quadric.length));
        quadric.axis = pv_scale(quadric.axis, -1);
        quadric.slope = -quadric.slope;
    }
    return quadric;
}

// Local bounds of a quadric.
void pv_quadric_bounds(const pv_quadric *quadric, pv_vec3 *low, pv_vec3 *high);

// Whether the surface has no border, once corners at equal positions are welded. It takes a pass over the scene.
pv_status pv_scene_is_closed(const pv_scene *scene, bool *closed, pv_error *error);

// The slot's data, or NULL until it is made.
static inline void *pv_scene_peek(const pv_scene *scene, pv_cache_id id)
{
    return atomic_load_explicit(&scene->cache->slots[id].data, memory_order_acquire);
}

// The slot's data, made by `make` on first use, once, whichever threads ask. NULL when `make` fails.
void *pv_scene_cached(const pv_scene *scene, pv_cache_id id, void *(*make)(const pv_scene *scene, int threads),
                      void (*destroy)(void *data), int threads);
