// The public calls: polygons and regions from the caller's arrays, and the questions that can be put to them.

#include "base/error.h"
#include "geom/bounds.h"
#include "geom/ring.h"
#include "region/regions.h"
#include "region/search.h"

#include <float.h>

struct pv_prepared_polygon {
    pv_shapes shapes;
    bool in_space;
    pv_projection_plane plane;
};

// Whether `count` sizes, or as many ones if there are none, add up to `total`.
static pv_status check_sizes(const int32_t *sizes, size_t count, size_t total, const char *name, pv_error *error)
{
    size_t sum = sizes ? 0 : total;
    for (size_t i = 0; sizes && i < count; i++) {
        if (sizes[i] < 0) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "%s[%zu] is negative", name, i);
        }
        sum += (size_t)sizes[i];
    }
    return sum == total ? PV_OK : pv_fail(error, PV_ERROR_ARGUMENT, "%s add up to %zu, not %zu", name, sum, total);
}

static inline pv_vec3 corner_of(const pv_rings *rings, size_t row)
{
    return rings->dimensions == 3 ? pv_reals_row(&rings->corners, row, 3) : pv_reals_row(&rings->corners, row, 2);
}

// Puts the defaults in place.
static pv_status check_rings(pv_rings *rings, pv_error *error)
{
    rings->dimensions = rings->dimensions ? rings->dimensions : 2;
    rings->ring_count = rings->ring_sizes ? rings->ring_count : 1;
    if (rings->dimensions != 2 && rings->dimensions != 3) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "corners have 2 or 3 coordinates, not %d", rings->dimensions);
    }
    if (rings->corner_count >= PV_MAX_SHAPE_CORNERS) {
        return pv_fail(error, PV_ERROR_LIMIT, "there are more than the limit of %d corners", PV_MAX_SHAPE_CORNERS);
    }
    pv_status status = pv_check_rows(&rings->corners, rings->corner_count, rings->dimensions, "corners", error);
    for (size_t i = 0; status == PV_OK && i < rings->corner_count; i++) {
        pv_vec3 corner = corner_of(rings, i);
        if (!pv_is_coordinate(corner.x) || !pv_is_coordinate(corner.y) || !pv_is_coordinate(corner.z)) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "corner %zu is not finite, or is larger than %g", i,
                           PV_MAX_COORDINATE);
        }
    }
    return status ? status
                  : check_sizes(rings->ring_sizes, rings->ring_count, rings->corner_count, "ring_sizes", error);
}

// Hands out the caller's rings in order.
typedef struct {
    pv_rings rings;
    int axis; // the one to drop
    size_t next_ring, next_corner;
} ring_supply;

static pv_status add_polygon(pv_shapes *shapes, ring_supply *supply, size_t ring_count, int32_t region, pv_error *error)
{
    const pv_rings rings = supply->rings;
    for (size_t ring = 0; ring < ring_count; ring++) {
        size_t count = rings.ring_sizes ? (size_t)rings.ring_sizes[supply->next_ring++] : rings.corner_count;
        pv_error failure;
        pv_vec2 *corners = pv_shapes_begin_ring(shapes, count, &failure);
        if (!corners) {
            return pv_fail(error, failure.status, "%s", failure.message);
        }
        for (size_t i = 0, row = supply->next_corner; i < count; i++, row++) {
            pv_vec3 corner = corner_of(&rings, row);
            corners[i] = supply->axis == 2 ? (pv_vec2){corner.x, corner.y} : pv_drop_axis(&corner, supply->axis);
        }
        supply->next_corner += count;
        pv_shapes_end_ring(shapes, count, region, ring > 0);
    }
    return PV_OK;
}

// ---- Polygons

// Nearly the normal's largest axis. The bias keeps ties away from planes at 45 degrees, where rounding would make
// neighbours choose differently, and disagree on who owns their border.
static int axis_to_drop(pv_vec3 normal)
{
    double x = fabs(normal.x);
    double y = 1.0837 * fabs(normal.y);
    double z = 1.1913 * fabs(normal.z);
    return z >= x && z >= y ? 2 : y >= x;
}

static pv_status find_plane(const pv_rings *rings, pv_projection_plane *plane, pv_error *error)
{
    size_t count = rings->corner_count;
    size_t outer_count = rings->ring_sizes && count > 0 ? (size_t)rings->ring_sizes[0] : count;
    pv_vec3 *corners = malloc((count + 1) * sizeof *corners);
    if (!corners) {
        return pv_fail_memory(error);
    }
    pv_bounds bounds = pv_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        corners[i] = corner_of(rings, i);
        pv_bounds_add(&bounds, corners[i]);
    }
    // The fit is made at about unit size, where no product underflows.
    int exponent = 0;
    frexp(pv_sum_norm(pv_sub(bounds.high, bounds.low)), &exponent);
    double scale = ldexp(1, exponent > DBL_MIN_EXP ? -exponent : -DBL_MIN_EXP);
    for (size_t i = count; i-- > 0;) {
        corners[i] = pv_scale(pv_sub(corners[i], corners[0]), scale);
    }
    double size = pv_length(pv_scale(pv_sub(bounds.high, bounds.low), scale)) / scale;
    pv_vec3 normal;
    pv_fit fit = outer_count < 3 ? PV_FIT_COLLINEAR : pv_fit_plane(corners, outer_count, count, &normal);
    free(corners);
    if (fit != PV_FIT_PLANAR) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       fit == PV_FIT_COLLINEAR ? "the polygon's corners lie on a line, so it has no plane"
                                               : "the polygon's corners do not lie in one plane");
    }
    // The slab that holds the corners is twice the tolerance thick, and the first may lie on either face of it.
    *plane = (pv_projection_plane){axis_to_drop(normal), corner_of(rings, 0), pv_direction_of(normal),
                                   2 * PV_PLANAR_TOLERANCE * size + 4 * DBL_TRUE_MIN,
                                   fmax(pv_sum_norm(bounds.low), pv_sum_norm(bounds.high))};
    return PV_OK;
}

pv_prepared_polygon *pv_polygon_create(const pv_rings *rings, const pv_polygon_options *options, pv_error *error)
{
    if (!rings) {
        pv_fail(error, PV_ERROR_ARGUMENT, "rings is NULL");
        return NULL;
    }
    pv_prepared_polygon *polygon = calloc(1, sizeof *polygon);
    if (!polygon) {
        pv_fail_memory(error);
        return NULL;
    }
    ring_supply supply = {.rings = *rings, .axis = 2};
    pv_status status = check_rings(&supply.rings, error);
    polygon->in_space = supply.rings.dimensions == 3;
    if (status == PV_OK && polygon->in_space) {
        status = find_plane(&supply.rings, &polygon->plane, error);
        supply.axis = polygon->plane.axis;
    }
    status = status ? status : add_polygon(&polygon->shapes, &supply, supply.rings.ring_count, 0, error);
    if (status != PV_OK || pv_shapes_finish(&polygon->shapes, options, error) != PV_OK) {
        pv_polygon_destroy(polygon);
        return NULL;
    }
    return polygon;
}

void pv_polygon_destroy(pv_prepared_polygon *polygon)
{
    if (polygon) {
        pv_shapes_free(&polygon->shapes);
        free(polygon);
    }
}

static pv_status ask_polygon(const pv_prepared_polygon *polygon, pv_question question, const pv_reals *points,
                             size_t count, const pv_point_options *options, void *results, pv_error *error)
{
    pv_search search = {polygon ? &polygon->shapes : NULL, polygon && polygon->in_space ? &polygon->plane : NULL,
                        question, results};
    return pv_search_points(&search, points, count, options, error);
}

pv_status pv_polygon_contains(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                              const pv_point_options *options, bool *inside, pv_error *error)
{
    return ask_polygon(polygon, PV_ASK_CONTAINS, points, count, options, inside, error);
}

pv_status pv_polygon_classify(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                              const pv_point_options *options, int8_t *classes, pv_error *error)
{
    return ask_polygon(polygon, PV_ASK_CLASS, points, count, options, classes, error);
}

pv_status pv_polygon_winding_number(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                                    const pv_point_options *options, int32_t *windings, pv_error *error)
{
    return ask_polygon(polygon, PV_ASK_WINDING, points, count, options, windings, error);
}

// ---- Regions

pv_regions *pv_regions_allocate(pv_error *error)
{
    pv_regions *regions = calloc(1, sizeof *regions);
    if (!regions) {
        pv_fail_memory(error);
        return NULL;
    }
    regions->shapes.are_regions = true;
    return regions;
}

static pv_status add_regions(pv_regions *regions, const pv_region_arrays *arrays, pv_error *error)
{
    ring_supply supply = {.rings = arrays->rings, .axis = 2};
    pv_status status = check_rings(&supply.rings, error);
    size_t ring_count = supply.rings.ring_count;
    size_t polygon_count = arrays->ring_counts ? arrays->polygon_count : ring_count;
    regions->count = arrays->polygon_counts ? arrays->region_count : polygon_count;
    if (status == PV_OK && supply.rings.dimensions != 2) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the corners of regions have two coordinates");
    }
    if (regions->count > PV_MAX_REGIONS) {
        return pv_fail(error, PV_ERROR_LIMIT, "there are more than the limit of %d regions", PV_MAX_REGIONS);
    }
    status = status ? status : check_sizes(arrays->ring_counts, polygon_count, ring_count, "ring_counts", error);
    status =
        status ? status : check_sizes(arrays->polygon_counts, regions->count, polygon_count, "polygon_counts", error);
    for (size_t region = 0, polygon = 0; status == PV_OK && region < regions->count; region++) {
        size_t end = polygon + (arrays->polygon_counts ? (size_t)arrays->polygon_counts[region] : 1);
        for (; status == PV_OK && polygon < end; polygon++) {
            size_t rings = arrays->ring_counts ? (size_t)arrays->ring_counts[polygon] : 1;
            status = add_polygon(&regions->shapes, &supply, rings, (int32_t)region, error);
        }
    }
    return status;
}

pv_regions *pv_regions_create(const pv_region_arrays *arrays, const pv_polygon_options *options, pv_error *error)
{
    if (!arrays) {
        pv_fail(error, PV_ERROR_ARGUMENT, "arrays is NULL");
        return NULL;
    }
    pv_regions *regions = pv_regions_allocate(error);
    if (regions && (add_regions(regions, arrays, error) || pv_shapes_finish(&regions->shapes, options, error))) {
        pv_regions_destroy(regions);
        return NULL;
    }
    return regions;
}

void pv_regions_destroy(pv_regions *regions)
{
    if (regions) {
        pv_shapes_free(&regions->shapes);
        free(regions->property_ends.items);
        free(regions->properties.items);
        free(regions->text.items);
        free(regions);
    }
}

size_t pv_regions_count(const pv_regions *regions)
{
    return regions ? regions->count : 0;
}

pv_status pv_regions_locate(const pv_regions *regions, const pv_reals *points, size_t count,
                            const pv_point_options *options, int32_t *found, pv_error *error)
{
    return pv_search_points(&(pv_search){regions ? &regions->shapes : NULL, NULL, PV_ASK_REGION, found}, points, count,
                            options, error);
}

bool pv_regions_property(const pv_regions *regions, size_t region, size_t index, pv_property *property)
{
    if (!regions || !property || region >= regions->property_ends.count) {
        return false;
    }
    size_t first = region > 0 ? regions->property_ends.items[region - 1] : 0;
    if (index >= regions->property_ends.items[region] - first) {
        return false;
    }
    const pv_stored_property *stored = &regions->properties.items[first + index];
    *property =
        (pv_property){regions->text.items + stored->name, regions->text.items + stored->value, stored->is_string};
    return true;
}
