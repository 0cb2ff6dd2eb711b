// What every method may ask of one primitive: its bounds, and whether a line passes through it.

#include "geom/bounds.h"
#include "geom/crossing.h"
#include "scene/scene.h"

static bool ring_covers_line(const pv_scene *scene, uint32_t ring, const pv_vec3 *origin, const pv_vec3 *direction)
{
    uint32_t start = scene->ring_starts[ring];
    return pv_fills(scene->fill_rule,
                    pv_ring_winding_about_ray(scene->vertices, scene->polygon_corners + start,
                                              scene->ring_starts[ring + 1] - start, origin, direction));
}

bool pv_primitive_meets_line(const pv_scene *scene, uint32_t primitive, const pv_vec3 *origin, const pv_vec3 *direction)
{
    const pv_primitive *shape = &scene->primitives[primitive];
    if (pv_is_triangle(*shape)) {
        return pv_ring_winding_about_ray(scene->vertices, shape->vertex, 3, origin, direction) != 0;
    }
    const pv_polygon *polygon = &scene->polygons[shape->vertex[0]];
    bool covered = ring_covers_line(scene, polygon->first_ring, origin, direction);
    for (uint32_t hole = 1; covered && hole < polygon->ring_count; hole++) {
        covered = !ring_covers_line(scene, polygon->first_ring + hole, origin, direction);
    }
    return covered;
}

pv_vec3 pv_quadric_extreme(const pv_quadric *quadric, pv_vec3 direction)
{
    if (quadric->length == 0) {
        return pv_add(quadric->base, pv_scale(direction, quadric->radius));
    }
    // Two cross products stay at right angles to the axis even when the direction nearly follows it.
    pv_vec3 outwards = pv_cross(pv_cross(quadric->axis, direction), quadric->axis);
    if (pv_sum_norm(outwards) > 0) {
        outwards = pv_direction_of(outwards);
    }
    pv_vec3 on_base = pv_add(quadric->base, pv_scale(outwards, quadric->radius));
    pv_vec3 slant = pv_add(quadric->axis, pv_scale(outwards, quadric->slope));
    return pv_dot(slant, direction) > 0 ? pv_add(on_base, pv_scale(slant, quadric->length)) : on_base;
}

void pv_quadric_bounds(const pv_quadric *quadric, pv_vec3 *low, pv_vec3 *high)
{
    double far_radius = fabs(quadric->radius + quadric->slope * quadric->length);
    for (int axis = 0; axis < 3; axis++) {
        // A rim reaches its radius times the sine of the angle between the two axes.
        double across[2] = {quadric->axis.at[(axis + 1) % 3], quadric->axis.at[(axis + 2) % 3]};
        double sine = quadric->length == 0 ? 1 : sqrt(across[0] * across[0] + across[1] * across[1]);
        double near = quadric->base.at[axis];
        double far = near + quadric->axis.at[axis] * quadric->length;
        const double lows[2] = {near - quadric->radius * sine, far - far_radius * sine};
        const double highs[2] = {near + quadric->radius * sine, far + far_radius * sine};
        low->at[axis] = lows[1] < lows[0] ? lows[1] : lows[0];
        high->at[axis] = highs[1] > highs[0] ? highs[1] : highs[0];
    }
}

void pv_primitive_bounds(const pv_scene *scene, uint32_t primitive, pv_vec3 *low, pv_vec3 *high)
{
    const pv_primitive *shape = &scene->primitives[primitive];
    if (shape->vertex[2] == PV_QUADRIC_MARK) {
        pv_quadric_bounds(&scene->quadrics[shape->vertex[0]], low, high);
        return;
    }
    uint32_t count = 0;
    const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
    pv_bounds bounds = pv_bounds_empty();
    for (uint32_t i = 0; i < count; i++) {
        pv_bounds_add(&bounds, scene->vertices[corners[i]]);
    }
    double margin = pv_is_triangle(*shape) ? 0 : 2 * scene->polygons[shape->vertex[0]].thickness;
    *low = pv_sub(bounds.low, pv_vec3_make(margin, margin, margin));
    *high = pv_add(bounds.high, pv_vec3_make(margin, margin, margin));
}
