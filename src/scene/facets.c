#include "scene/facets.h"

#include "base/error.h"
#include "geom/triangulate.h"
#include "geom/weld.h"
#include "scene/tessellate.h"

enum { MAX_FACETS = 1 << 29, MAX_CURVED_FACETS = 1 << 25 };

typedef struct {
    pv_facets *facets;
    pv_triangulation triangulation;
    PV_ARRAY(pv_vec2) points;
    PV_ARRAY(uint32_t) ring_starts;
    pv_tessellation curved;
    size_t curved_count;
} workshop;

static pv_status triangulate(workshop *shop, uint32_t primitive, const uint32_t *corners, uint32_t count)
{
    const pv_scene *scene = shop->facets->scene;
    const pv_polygon *polygon = &scene->polygons[scene->primitives[primitive].vertex[0]];
    if (!PV_RESERVE(shop->points, count) || !PV_RESERVE(shop->ring_starts, (size_t)polygon->ring_count + 1)) {
        return PV_ERROR_MEMORY;
    }
    int axis = pv_dominant_axis(scene->planes[primitive].normal);
    for (uint32_t i = 0; i < count; i++) {
        shop->points.items[i] = pv_drop_axis(&scene->vertices[corners[i]], axis);
    }
    const uint32_t *starts = scene->ring_starts + polygon->first_ring;
    for (uint32_t ring = 0; ring <= polygon->ring_count; ring++) {
        shop->ring_starts.items[ring] = starts[ring] - starts[0];
    }
    pv_flat_face face = {shop->points.items, shop->ring_starts.items, polygon->ring_count, scene->fill_rule};
    return pv_triangulate(&shop->triangulation, &face);
}

static pv_status add_polygon(workshop *shop, uint32_t primitive)
{
    pv_facets *facets = shop->facets;
    const pv_scene *scene = facets->scene;
    const pv_triangulation *result = &shop->triangulation;
    uint32_t count = 0;
    const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
    pv_status status = triangulate(shop, primitive, corners, count);
    if (status) {
        return status;
    }
    if (!PV_RESERVE(facets->vertices, result->crossings.count) || !PV_RESERVE(facets->list, result->triangles.count)) {
        return PV_ERROR_MEMORY;
    }
    uint32_t first_crossing = (uint32_t)facets->vertices.count;
    for (size_t i = 0; i < result->crossings.count; i++) {
        const pv_edge_crossing *crossing = &result->crossings.items[i];
        facets->vertices.items[facets->vertices.count++] = pv_lerp(
            scene->vertices[corners[crossing->from[0]]], scene->vertices[corners[crossing->to[0]]], crossing->along[0]);
    }
    pv_vec3 normal = scene->planes[primitive].normal;
    bool reversed = normal.at[pv_dominant_axis(normal)] < 0;
    for (size_t i = 0; i < result->triangles.count; i++) {
        pv_facet *facet = &facets->list.items[facets->list.count++];
        facet->primitive = primitive;
        for (int k = 0; k < 3; k++) {
            uint32_t corner = result->triangles.items[i].corner[reversed ? 2 - k : k];
            facet->vertex[k] = corner < count ? corners[corner] : first_crossing + (corner - count);
        }
    }
    return PV_OK;
}

static bool add_quadric(workshop *shop, uint32_t primitive, pv_fineness fineness)
{
    pv_facets *facets = shop->facets;
    pv_tessellation *mesh = &shop->curved;
    pv_vec3 low;
    pv_vec3 high;
    pv_primitive_bounds(facets->scene, primitive, &low, &high);
    double distance = pv_length(pv_sub(pv_vec3_min(pv_vec3_max(fineness.eye, low), high), fineness.eye));
    mesh->vertices.count = mesh->triangles.count = 0;
    if (!pv_tessellate(mesh, &facets->scene->quadrics[facets->scene->primitives[primitive].vertex[0]],
                       fineness.everywhere +
                           fineness.per_distance * fmax(distance, pv_max_norm(pv_sub(high, low)) / 4)) ||
        !PV_RESERVE(facets->vertices, mesh->vertices.count) || !PV_RESERVE(facets->list, mesh->triangles.count)) {
        return false;
    }
    uint32_t first = (uint32_t)facets->vertices.count;
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        facets->vertices.items[facets->vertices.count++] = mesh->vertices.items[i];
    }
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const uint32_t *vertex = mesh->triangles.items[i].vertex;
        facets->list.items[facets->list.count++] =
            (pv_facet){{first + vertex[0], first + vertex[1], first + vertex[2]}, primitive};
    }
    shop->curved_count += mesh->triangles.count;
    return true;
}

static pv_status add_primitive(workshop *shop, uint32_t primitive, pv_fineness fineness, pv_error *error)
{
    pv_facets *facets = shop->facets;
    const uint32_t *vertex = facets->scene->primitives[primitive].vertex;
    if (vertex[2] == PV_POLYGON_MARK) {
        pv_status status = add_polygon(shop, primitive);
        if (status) {
            return pv_fail_triangulation(error, status, (uint32_t)pv_face_of(facets->scene, primitive));
        }
    } else if (vertex[2] == PV_QUADRIC_MARK
                   ? !add_quadric(shop, primitive, fineness)
                   : !PV_PUSH(facets->list, (pv_facet){{vertex[0], vertex[1], vertex[2]}, primitive})) {
        return pv_fail_memory(error);
    }
    if (shop->curved_count > MAX_CURVED_FACETS) {
        return pv_fail(error, PV_ERROR_LIMIT, "the spheres and cones need more than %d triangles", MAX_CURVED_FACETS);
    }
    if (facets->list.count > MAX_FACETS || facets->vertices.count > INT32_MAX) {
        return pv_fail(error, PV_ERROR_LIMIT, "the scene has more than %d triangles to cut up", MAX_FACETS);
    }
    return PV_OK;
}

pv_status pv_facets_make(pv_facets *facets, const pv_scene *scene, pv_fineness fineness, pv_error *error)
{
    *facets = (pv_facets){.scene = scene};
    if (!PV_RESERVE(facets->vertices, scene->vertex_count) || !PV_RESERVE(facets->list, scene->primitive_count)) {
        return pv_fail_memory(error);
    }
    for (uint32_t i = 0; i < scene->vertex_count; i++) {
        facets->vertices.items[facets->vertices.count++] = scene->vertices[i];
    }
    workshop shop = {.facets = facets};
    pv_status status = PV_OK;
    for (uint32_t primitive = 0; primitive < scene->primitive_count && status == PV_OK; primitive++) {
        status = add_primitive(&shop, primitive, fineness, error);
    }
    pv_triangulation_release(&shop.triangulation);
    free(shop.points.items);
    free(shop.ring_starts.items);
    free(shop.curved.vertices.items);
    free(shop.curved.triangles.items);
    return status;
}

void pv_facets_free(pv_facets *facets)
{
    free(facets->vertices.items);
    free(facets->list.items);
}

bool pv_facets_weld(pv_facets *facets)
{
    uint32_t *welded = calloc(facets->vertices.count + 1, sizeof *welded);
    bool done = welded && pv_weld(facets->vertices.items, (uint32_t)facets->vertices.count, welded);
    for (size_t i = 0; done && i < facets->list.count; i++) {
        for (int corner = 0; corner < 3; corner++) {
            facets->list.items[i].vertex[corner] = welded[facets->list.items[i].vertex[corner]];
        }
    }
    free(welded);
    return done;
}

pv_vec3 pv_facet_area(const pv_facets *facets, uint32_t facet)
{
    const uint32_t *vertex = facets->list.items[facet].vertex;
    const pv_vec3 *at = facets->vertices.items;
    return pv_triangle_normal(&at[vertex[0]], &at[vertex[1]], &at[vertex[2]]);
}

pv_plane pv_facet_own_plane(const pv_facets *facets, uint32_t facet)
{
    pv_vec3 area = pv_facet_area(facets, facet);
    pv_vec3 normal = pv_sum_norm(area) > 0 ? pv_direction_of(area) : area;
    return (pv_plane){normal, pv_dot(normal, pv_facet_corner(facets, facet, 0))};
}

pv_plane pv_facet_plane(const pv_facets *facets, uint32_t facet)
{
    if (pv_facet_is_curved(facets, facet)) {
        return pv_facet_own_plane(facets, facet);
    }
    const pv_plane *plane = &facets->scene->planes[facets->list.items[facet].primitive];
    double scale = 1 / pv_length(plane->normal);
    return (pv_plane){pv_scale(plane->normal, scale), plane->offset * scale};
}
