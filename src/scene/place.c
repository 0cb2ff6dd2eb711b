// Placing a judged batch in the scene's tables: its indices move past the batches before it, its geometry moves to
// the local frame, and each primitive gets its plane.

#include "scene/batch.h"
#include "scene/triangles.h"

// Puts the plane halfway between the corners that lie farthest out on either side.
static void fit_polygon(pv_scene *scene, uint32_t primitive, pv_polygon *polygon, pv_vec3 normal)
{
    uint32_t count = 0;
    const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
    double low = INFINITY;
    double high = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        double height = pv_dot(normal, scene->vertices[corners[i]]);
        low = height < low ? height : low;
        high = height > high ? height : high;
    }
    double offset = (low + high) / 2;
    scene->planes[primitive] = (pv_plane){normal, offset};
    polygon->thickness = fmax(high - offset, offset - low) / pv_length(normal);
}

static pv_primitive all_normals_or_none(const pv_scene *scene, pv_primitive normals)
{
    for (int k = 0; k < 3; k++) {
        if (!pv_has_direction(scene->normals[normals.vertex[k]])) {
            return (pv_primitive){{PV_NO_NORMAL, PV_NO_NORMAL, PV_NO_NORMAL}};
        }
    }
    return normals;
}

// Faces that are one triangle each, and that become the primitives from `first` on.
static void place_run(const pv_builder *builder, pv_scene *scene, uint32_t first_face, size_t count, size_t first)
{
    // The builder has no corners left when the scene took them over.
    if (builder->corners.items) {
        uint32_t start = pv_face_start(builder, first_face);
        memcpy(scene->primitives + first, builder->corners.items + start, count * sizeof(pv_primitive));
        if (scene->normals) {
            memcpy(scene->triangle_normals + first, builder->corner_normals.items + start,
                   count * sizeof(pv_primitive));
        }
    }
    for (size_t i = 0; scene->primitive_faces && i < count; i++) {
        scene->primitive_faces[first + i] = (int32_t)(first_face + i);
        scene->face_primitives[first_face + i] = (uint32_t)(first + i);
    }
}

static void place_plain(const pv_batch *batch, const pv_builder *builder, pv_scene *scene)
{
    size_t first = batch->before.primitives;
    size_t next = first;
    uint32_t face = batch->first_face;
    for (size_t i = 0; i < batch->dropped.count; i++) {
        uint32_t dropped = batch->first_face + batch->dropped.items[i];
        place_run(builder, scene, face, dropped - face, next);
        next += dropped - face;
        scene->face_primitives[dropped] = (uint32_t)next;
        face = dropped + 1;
    }
    place_run(builder, scene, face, batch->end_face - face, next);
    size_t count = pv_batch_primitive_count(batch);
    pv_triangle_kernels_of(scene)->set_planes(scene, first, count);
    for (size_t i = first; scene->normals && i < first + count; i++) {
        scene->triangle_normals[i] = all_normals_or_none(scene, scene->triangle_normals[i]);
    }
}

// Indices from `first_added` on are of this batch's added vertices.
static pv_primitive renumber(pv_primitive indices, size_t first_added, const pv_batch *batch)
{
    for (int k = 0; k < 3; k++) {
        indices.vertex[k] += indices.vertex[k] >= first_added ? (uint32_t)batch->before.added : 0;
    }
    return indices;
}

// Comes after the triangles' planes.
static void place_whole_face(const pv_batch *batch, pv_scene *scene, uint32_t primitive)
{
    pv_primitive *shape = &scene->primitives[primitive];
    if (shape->vertex[2] == PV_POLYGON_MARK) {
        const pv_batch_polygon *source = &batch->polygons.items[shape->vertex[0]];
        shape->vertex[0] += (uint32_t)batch->before.polygons;
        pv_polygon *polygon = &scene->polygons[shape->vertex[0]];
        *polygon = source->polygon;
        polygon->first_ring += (uint32_t)batch->before.rings;
        fit_polygon(scene, primitive, polygon, source->normal);
    } else if (shape->vertex[2] == PV_QUADRIC_MARK) {
        pv_quadric quadric = batch->quadrics.items[shape->vertex[0]];
        quadric.base = pv_to_local(scene, quadric.base);
        quadric.radius *= scene->scale;
        quadric.length *= scene->scale;
        shape->vertex[0] += (uint32_t)batch->before.quadrics;
        scene->quadrics[shape->vertex[0]] = quadric;
        scene->planes[primitive] = (pv_plane){{{0, 0, 0}}, 0};
    }
}

static void place_primitive(const pv_batch *batch, const pv_builder *builder, pv_scene *scene, size_t index)
{
    const pv_batch_primitive *judged = &batch->primitives.items[index];
    size_t primitive = batch->before.primitives + index;
    scene->primitives[primitive] =
        pv_is_triangle(judged->shape) ? renumber(judged->shape, scene->input_vertex_count, batch) : judged->shape;
    if (scene->normals) {
        scene->triangle_normals[primitive] =
            all_normals_or_none(scene, renumber(judged->normals, builder->normals.count, batch));
    }
    if (scene->primitive_faces) {
        scene->primitive_faces[primitive] = judged->face;
    }
}

void pv_batch_place(const pv_batch *batch, const pv_builder *builder, pv_scene *scene)
{
    if (batch->plain) {
        place_plain(batch, builder, scene);
        return;
    }
    for (size_t i = 0; i < batch->added.count; i++) {
        const pv_added_vertex *added = &batch->added.items[i];
        size_t vertex = scene->input_vertex_count + batch->before.added + i;
        scene->vertices[vertex] = pv_to_local(scene, added->position);
        if (scene->vertex_colors) {
            scene->vertex_colors[vertex] = added->color;
        }
        if (scene->normals) {
            scene->normals[builder->normals.count + batch->before.added + i] = added->normal;
        }
    }
    for (size_t i = 0; i < batch->corners.count; i++) {
        scene->polygon_corners[batch->before.corners + i] = batch->corners.items[i].vertex;
        if (scene->normals) {
            scene->polygon_normals[batch->before.corners + i] = batch->corners.items[i].normal;
        }
    }
    for (size_t i = 0; i < batch->primitives.count; i++) {
        place_primitive(batch, builder, scene, i);
    }
    pv_triangle_kernels_of(scene)->set_planes(scene, batch->before.primitives, batch->primitives.count);
    for (size_t i = 0; i < batch->primitives.count; i++) {
        place_whole_face(batch, scene, (uint32_t)(batch->before.primitives + i));
    }
    size_t next = 0;
    for (uint32_t face = batch->first_face; scene->face_primitives && face < batch->end_face; face++) {
        scene->face_primitives[face] = (uint32_t)(batch->before.primitives + next);
        while (next < batch->primitives.count && batch->primitives.items[next].face == (int32_t)face) {
            next++;
        }
    }
}
