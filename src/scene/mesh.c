// Adding the caller's arrays to a builder: check everything, make room, and only then copy, which cannot fail.

#include "base/color.h"
#include "base/error.h"
#include "geom/reals.h"
#include "scene/builder.h"

#include <stdio.h>

static inline pv_vec3 read_row(const pv_reals *reals, size_t row)
{
    return pv_reals_row(reals, row, 3);
}

static pv_status check_reals(const pv_reals *reals, size_t rows, size_t columns, const char *name, pv_error *error)
{
    if (!reals->data) {
        return PV_OK;
    }
    if (reals->type != PV_FLOAT64 && reals->type != PV_FLOAT32) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.%s.type is neither PV_FLOAT64 nor PV_FLOAT32", name);
    }
    ptrdiff_t packed = pv_reals_row_size(reals, columns);
    if (reals->stride != 0 && reals->stride > -packed && reals->stride < packed) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.%s.stride is %td, but a row takes %td bytes", name,
                       reals->stride, packed);
    }
    for (size_t row = 0; row < rows; row++) {
        pv_vec3 numbers = columns == 3 ? read_row(reals, row) : pv_reals_row(reals, row, 2);
        if (!pv_vertex_is_finite(numbers)) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.%s[%zu] is not finite%s", name, row,
                           pv_vec3_is_finite(numbers) ? ": 3.4e38 marks missing data" : "");
        }
    }
    return PV_OK;
}

static int32_t ring_size(const pv_mesh *mesh, size_t ring)
{
    if (mesh->ring_sizes) {
        return mesh->ring_sizes[ring];
    }
    return mesh->corners_per_ring ? mesh->corners_per_ring : 3;
}

static pv_status check_rings(const pv_mesh *mesh, size_t *hole_count, pv_error *error)
{
    if (!mesh->ring_sizes && mesh->corners_per_ring < 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.corners_per_ring is negative");
    }
    size_t rings = mesh->face_count;
    for (size_t face = 0; mesh->ring_counts && face < mesh->face_count; face++) {
        if (mesh->ring_counts[face] < 1) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.ring_counts[%zu] is %d, but a face needs an outer ring",
                           face, mesh->ring_counts[face]);
        }
        rings += (size_t)mesh->ring_counts[face] - 1;
    }
    pv_status status = pv_check_count(0, rings, "rings", error);
    if (status) {
        return status;
    }
    size_t corners = mesh->ring_sizes ? 0 : rings * (size_t)ring_size(mesh, 0);
    for (size_t ring = 0; mesh->ring_sizes && ring < rings; ring++) {
        if (mesh->ring_sizes[ring] < 0) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.ring_sizes[%zu] is negative", ring);
        }
        corners += (size_t)mesh->ring_sizes[ring];
    }
    if (corners != mesh->index_count) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.index_count is %zu, but the faces have %zu corners",
                       mesh->index_count, corners);
    }
    *hole_count = rings - mesh->face_count;
    return PV_OK;
}

// The first of the values that is negative or not below `limit`, or else `count`.
static size_t first_out_of_range(const int32_t *values, size_t count, size_t limit)
{
    // A loop that cannot leave early runs in vectors.
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= (uint32_t)values[i] >= (uint32_t)limit;
    }
    size_t first = any ? 0 : count;
    while (first < count && (uint32_t)values[first] < (uint32_t)limit) {
        first++;
    }
    return first;
}

static pv_status check_references(const pv_builder *builder, const pv_mesh *mesh, pv_error *error)
{
    size_t bad = first_out_of_range(mesh->indices, mesh->index_count, mesh->vertex_count);
    if (bad < mesh->index_count) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.indices[%zu] is %d, but the mesh has %zu vertices", bad,
                       mesh->indices[bad], mesh->vertex_count);
    }
    if (!mesh->face_materials) {
        return pv_builder_check_material(builder, mesh->material, "mesh.material", error);
    }
    bad = first_out_of_range(mesh->face_materials, mesh->face_count, builder->materials.count);
    if (bad == mesh->face_count) {
        return PV_OK;
    }
    char name[48];
    snprintf(name, sizeof name, "mesh.face_materials[%zu]", bad);
    return pv_builder_check_material(builder, mesh->face_materials[bad], name, error);
}

static pv_status check_label(const pv_labels *labels, int32_t id, const char *name, pv_error *error)
{
    if (id < 0 || id >= pv_labels_count(labels)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.%s is %d, but the %ss run from 0 to %d", name, id, name,
                       pv_labels_count(labels) - 1);
    }
    return PV_OK;
}

static pv_status check_mesh(const pv_builder *builder, const pv_mesh *mesh, size_t *hole_count, pv_error *error)
{
    if (mesh->vertex_count > 0 && !mesh->vertices.data) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.vertices.data is NULL");
    }
    if (mesh->index_count > 0 && !mesh->indices) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "mesh.indices is NULL");
    }
    pv_status status = pv_check_count(builder->vertices.count, mesh->vertex_count, "vertices", error);
    status = status ? status : pv_check_count(builder->corners.count, mesh->index_count, "corners", error);
    status = status ? status : pv_check_count(builder->face_ends.count, mesh->face_count, "faces", error);
    status = status ? status : check_rings(mesh, hole_count, error);
    status = status ? status : check_references(builder, mesh, error);
    status = status ? status : check_reals(&mesh->vertices, mesh->vertex_count, 3, "vertices", error);
    // A normal that is not finite counts as none: that is what dividing by a zero length leaves.
    status = status ? status : check_reals(&mesh->vertex_normals, 0, 3, "vertex_normals", error);
    status = status ? status : check_reals(&mesh->vertex_colors, mesh->vertex_count, 3, "vertex_colors", error);
    status = status ? status : check_reals(&mesh->vertex_uvs, mesh->vertex_count, 2, "vertex_uvs", error);
    status = status ? status : check_reals(&mesh->corner_uvs, mesh->index_count, 2, "corner_uvs", error);
    status = status ? status : check_label(&builder->labels[PV_LABEL_OBJECT], mesh->object, "object", error);
    status = status ? status : check_label(&builder->labels[PV_LABEL_GROUP], mesh->group, "group", error);
    return status ? status : check_reals(&mesh->face_colors, mesh->face_count, 3, "face_colors", error);
}

static bool has_uvs(const pv_mesh *mesh)
{
    return mesh->vertex_uvs.data || mesh->corner_uvs.data;
}

static bool has_materials(const pv_mesh *mesh)
{
    return mesh->face_materials || mesh->material != 0;
}

// An array's first memory comes as a table, because page faults would cost more than filling it does.
#define RESERVE_LARGE(array, extra)                                                                                    \
    (((array).items || !((array).items = pv_table_alloc(extra, sizeof *(array).items)) ||                              \
      ((array).capacity = (extra), true)) &&                                                                           \
     PV_RESERVE(array, extra))

// Zeros at the end of an optional array change nothing, so a failure here leaves the builder's meaning as it was.
static bool make_room(pv_builder *builder, const pv_mesh *mesh, size_t hole_count)
{
    size_t vertices = builder->vertices.count + mesh->vertex_count;
    size_t corners = builder->corners.count + mesh->index_count;
    size_t faces = builder->face_ends.count + mesh->face_count;
    return RESERVE_LARGE(builder->vertices, mesh->vertex_count) &&
           RESERVE_LARGE(builder->corners, mesh->index_count + 1) &&
           RESERVE_LARGE(builder->face_ends, mesh->face_count) && PV_RESERVE(builder->holes, hole_count) &&
           (!mesh->vertex_normals.data ||
            (PV_RESERVE(builder->normals, mesh->vertex_count) && PV_PAD(builder->corner_normals, corners))) &&
           (!mesh->vertex_colors.data || PV_PAD(builder->vertex_colors, vertices)) &&
           (!mesh->face_colors.data || PV_PAD(builder->face_colors, faces)) &&
           (!has_uvs(mesh) || PV_PAD(builder->corner_uvs, corners)) &&
           (!has_materials(mesh) || PV_PAD(builder->face_materials, faces)) &&
           pv_builder_use_label(builder, PV_LABEL_OBJECT, mesh->object) &&
           pv_builder_use_label(builder, PV_LABEL_GROUP, mesh->group);
}

static void copy_colors(pv_float4 *colors, size_t first, const pv_reals *reals, size_t count)
{
    for (size_t i = 0; reals->data && i < count; i++) {
        pv_vec3 color = read_row(reals, i);
        colors[first + i] =
            (pv_float4){{pv_srgb_to_linear(color.x), pv_srgb_to_linear(color.y), pv_srgb_to_linear(color.z), 1}};
    }
}

static void copy_indices(uint32_t *to, size_t first, const pv_mesh *mesh, size_t offset)
{
    for (size_t i = 0; i < mesh->index_count; i++) {
        to[first + i] = (uint32_t)mesh->indices[i] + (uint32_t)offset;
    }
}

static void copy_shading(pv_builder *builder, const pv_mesh *mesh)
{
    if (mesh->vertex_normals.data) {
        copy_indices(builder->corner_normals.items, builder->corners.count, mesh, builder->normals.count + 1);
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            builder->normals.items[builder->normals.count++] = pv_shading_normal(read_row(&mesh->vertex_normals, i));
        }
    }
    for (size_t i = 0; has_uvs(mesh) && i < mesh->index_count; i++) {
        pv_vec3 uv = mesh->corner_uvs.data ? pv_reals_row(&mesh->corner_uvs, i, 2)
                                           : pv_reals_row(&mesh->vertex_uvs, (size_t)mesh->indices[i], 2);
        builder->corner_uvs.items[builder->corners.count + i] = (pv_uv){(float)uv.x, (float)uv.y};
    }
    copy_colors(builder->vertex_colors.items, builder->vertices.count, &mesh->vertex_colors, mesh->vertex_count);
    copy_colors(builder->face_colors.items, builder->face_ends.count, &mesh->face_colors, mesh->face_count);
    for (size_t i = 0; has_materials(mesh) && i < mesh->face_count; i++) {
        builder->face_materials.items[builder->face_ends.count + i] =
            mesh->face_materials ? mesh->face_materials[i] : mesh->material;
    }
}

static void copy_faces(pv_builder *builder, const pv_mesh *mesh)
{
    uint32_t end = (uint32_t)builder->corners.count;
    size_t ring = 0;
    for (size_t face = 0; face < mesh->face_count; face++) {
        end += (uint32_t)ring_size(mesh, ring++);
        for (int32_t hole = 1; mesh->ring_counts && hole < mesh->ring_counts[face]; hole++) {
            uint32_t size = (uint32_t)ring_size(mesh, ring++);
            if (size > 0) {
                builder->holes.items[builder->holes.count++] = (pv_hole){end};
            }
            end += size;
        }
        builder->face_ends.items[builder->face_ends.count++] = end;
    }
}

pv_status pv_builder_add_mesh(pv_builder *builder, const pv_mesh *mesh, pv_error *error)
{
    if (!builder || !mesh) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", builder ? "mesh" : "builder");
    }
    size_t hole_count = 0;
    pv_status status = check_mesh(builder, mesh, &hole_count, error);
    if (status) {
        return status;
    }
    if (!make_room(builder, mesh, hole_count)) {
        return pv_fail_memory(error);
    }
    copy_shading(builder, mesh);
    copy_faces(builder, mesh);
    copy_indices(builder->corners.items, builder->corners.count, mesh, builder->vertices.count);
    builder->corners.count += mesh->index_count;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        builder->vertices.items[builder->vertices.count++] = read_row(&mesh->vertices, i);
    }
    return PV_OK;
}
