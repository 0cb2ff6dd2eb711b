// Facts about a scene. Those that rendering does not need, such as area, are worked out here and not at commit.

#include "base/error.h"
#include "geom/triangulate.h"
#include "scene/scene.h"

typedef struct {
    const pv_scene *scene;
    pv_info info; // with its area in local units
    pv_triangulation triangulation;
    PV_ARRAY(pv_vec2) points;
    pv_index_list ring_starts;
} survey;

static double quadric_area(const pv_quadric *quadric)
{
    if (quadric->length == 0) {
        return 4 * M_PI * quadric->radius * quadric->radius;
    }
    double widening = quadric->slope * quadric->length;
    return M_PI * (2 * quadric->radius + widening) * hypot(quadric->length, widening);
}

static double convex_area(const pv_vec3 *vertices, const uint32_t *ring, uint32_t count)
{
    double twice = 0;
    for (uint32_t i = 2; i < count; i++) {
        twice += pv_length(pv_triangle_normal(&vertices[ring[0]], &vertices[ring[i - 1]], &vertices[ring[i]]));
    }
    return twice / 2;
}

static pv_status survey_tangled(survey *state, uint32_t primitive, const uint32_t *corners, uint32_t count)
{
    const pv_scene *scene = state->scene;
    const pv_polygon *polygon = &scene->polygons[scene->primitives[primitive].vertex[0]];
    if (!PV_RESERVE(state->points, count) || !PV_RESERVE(state->ring_starts, (size_t)polygon->ring_count + 1)) {
        return PV_ERROR_MEMORY;
    }
    pv_vec3 normal = scene->planes[primitive].normal;
    // The predicates would underflow on a face that is tiny beside the scene.
    double reach = 0;
    for (uint32_t i = 0; i < count; i++) {
        pv_vec2 point = state->points.items[i] = pv_drop_axis(&scene->vertices[corners[i]], pv_dominant_axis(normal));
        double size = fabs(point.x) + fabs(point.y);
        reach = size > reach ? size : reach;
    }
    double scale = pv_unit_scale(reach);
    for (pv_vec2 *point = state->points.items; point < state->points.items + count; point++) {
        *point = (pv_vec2){point->x * scale, point->y * scale};
    }
    const uint32_t *starts = scene->ring_starts + polygon->first_ring;
    for (uint32_t ring = 0; ring <= polygon->ring_count; ring++) {
        state->ring_starts.items[ring] = starts[ring] - starts[0];
    }
    pv_flat_face face = {state->points.items, state->ring_starts.items, polygon->ring_count, scene->fill_rule};
    pv_status status = pv_triangulate(&state->triangulation, &face);
    if (status) {
        return status;
    }
    state->info.area +=
        pv_triangulation_area(&state->triangulation, &face) / scale / scale * pv_length(normal) / pv_max_norm(normal);
    if (state->triangulation.crosses_itself) {
        state->info.self_crossing++;
    } else if (state->triangulation.triangles.count > 0) {
        state->info.concave++;
    } else {
        state->info.degenerate++;
    }
    return PV_OK;
}

static pv_status survey_primitives(survey *state, pv_error *error)
{
    const pv_scene *scene = state->scene;
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        pv_primitive shape = scene->primitives[primitive];
        uint32_t count = 0;
        const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
        if (shape.vertex[2] == PV_QUADRIC_MARK) {
            state->info.area += quadric_area(&scene->quadrics[shape.vertex[0]]);
        } else if (pv_is_triangle(shape) || scene->polygons[shape.vertex[0]].convex) {
            state->info.area += convex_area(scene->vertices, corners, count);
        } else {
            pv_status status = survey_tangled(state, primitive, corners, count);
            if (status) {
                return pv_fail_triangulation(error, status, (uint32_t)pv_face_of(scene, primitive));
            }
        }
    }
    return PV_OK;
}

pv_status pv_scene_info(const pv_scene *scene, pv_info *info, pv_error *error)
{
    if (!scene || !info) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", scene ? "info" : "scene");
    }
    const uint32_t *kinds = scene->kind_counts;
    survey state = {.scene = scene,
                    .info = {.faces = scene->face_count,
                             .vertices = scene->input_vertex_count,
                             .triangles = kinds[PV_FACE_TRIANGLE],
                             .convex = kinds[PV_FACE_CONVEX],
                             .concave = kinds[PV_FACE_CONCAVE_QUAD],
                             .not_planar = kinds[PV_FACE_NOT_PLANAR],
                             .degenerate = kinds[PV_FACE_DEGENERATE],
                             .spheres = kinds[PV_FACE_SPHERE],
                             .cones = kinds[PV_FACE_CONE],
                             .materials = scene->material_count,
                             .lights = scene->light_count,
                             .has_camera = scene->camera.given}};
    for (int axis = 0; axis < 3; axis++) {
        state.info.bounds[0][axis] = pv_to_world(scene, scene->low).at[axis];
        state.info.bounds[1][axis] = pv_to_world(scene, scene->high).at[axis];
    }
    pv_status status = survey_primitives(&state, error);
    pv_triangulation_release(&state.triangulation);
    free(state.points.items);
    free(state.ring_starts.items);
    status = status ? status : pv_scene_is_closed(scene, &state.info.closed, error);
    if (!status) {
        *info = state.info;
        info->area = state.info.area / scene->scale / scene->scale;
    }
    return status;
}
