// Files repeat corners freely, and often close a ring with its first one. The geometry after this needs neither.

#include "scene/outline.h"

// Leaves out corners that repeat the one before, and then a ring of fewer than three. There is room already.
static void read_ring(pv_outline *outline, const pv_builder *builder, uint32_t start, uint32_t end)
{
    pv_vec3 *points = outline->points.items;
    size_t first = outline->points.count;
    size_t count = first;
    pv_vec3 before = {{NAN, NAN, NAN}};
    for (uint32_t i = start; i < end; i++) {
        pv_corner corner = pv_corner_at(builder, i);
        pv_vec3 point = pv_scale(builder->vertices.items[corner.vertex], outline->scale);
        outline->corners.items[count] = corner;
        points[count] = point;
        count += !pv_vec3_equal(point, before);
        before = point;
    }
    count -= count > first + 1 && pv_vec3_equal(points[count - 1], points[first]);
    if (count >= first + 3) {
        outline->points.count = outline->corners.count = count;
        outline->ring_starts.items[outline->ring_starts.count++] = (uint32_t)count;
    }
}

// Sets `scale` and `smooth`. False when a corner is not finite.
static bool survey_corners(pv_outline *outline, const pv_builder *builder, uint32_t start, uint32_t end)
{
    pv_bounds bounds = pv_bounds_empty();
    outline->smooth = builder->corner_normals.count > 0;
    for (uint32_t i = start; i < end; i++) {
        pv_corner corner = pv_corner_at(builder, i);
        pv_vec3 position = builder->vertices.items[corner.vertex];
        if (!pv_vec3_is_finite(position)) {
            return false;
        }
        pv_bounds_add(&bounds, position);
        outline->smooth = outline->smooth && pv_has_direction(builder->normals.items[corner.normal]);
    }
    outline->scale = pv_unit_scale(pv_bounds_reach(bounds) / 2);
    return true;
}

bool pv_outline_read(pv_outline *outline, const pv_builder *builder, uint32_t face, size_t first_hole,
                     size_t hole_count)
{
    uint32_t start = pv_face_start(builder, face);
    uint32_t end = builder->face_ends.items[face];
    outline->corners.count = outline->points.count = outline->ring_starts.count = 0;
    if (!PV_RESERVE(outline->corners, end - start) || !PV_RESERVE(outline->points, end - start) ||
        !PV_RESERVE(outline->projected, end - start) || !PV_RESERVE(outline->ring_starts, hole_count + 2)) {
        return false;
    }
    outline->ring_starts.items[outline->ring_starts.count++] = 0;
    bool sound = survey_corners(outline, builder, start, end);
    for (size_t ring = 0; sound && ring <= hole_count; ring++) {
        uint32_t ring_end = ring < hole_count ? builder->holes.items[first_hole + ring].corner : end;
        read_ring(outline, builder, start, ring_end);
        start = ring_end;
        sound = outline->points.count > 0;
    }
    for (size_t i = 0; !outline->smooth && i < outline->corners.count; i++) {
        outline->corners.items[i].normal = PV_NO_NORMAL;
    }
    return true;
}

void pv_outline_project(pv_outline *outline, pv_vec3 normal, bool planar)
{
    const pv_vec3 *points = outline->points.items;
    int axis = pv_dominant_axis(normal);
    if (planar) {
        for (size_t i = 0; i < outline->points.count; i++) {
            outline->projected.items[i] = pv_drop_axis(&points[i], axis);
        }
        return;
    }
    pv_vec3 beside = {{0, 0, 0}};
    beside.at[(axis + 2) % 3] = 1;
    pv_vec3 across = pv_normalize(pv_cross(beside, normal));
    pv_vec3 upwards = pv_normalize(pv_cross(normal, across));
    for (size_t i = 0; i < outline->points.count; i++) {
        pv_vec3 offset = pv_sub(points[i], points[0]);
        outline->projected.items[i] = (pv_vec2){pv_dot(offset, across), pv_dot(offset, upwards)};
    }
}

void pv_outline_release(pv_outline *outline)
{
    free(outline->corners.items);
    free(outline->ring_starts.items);
    free(outline->points.items);
    free(outline->projected.items);
}
