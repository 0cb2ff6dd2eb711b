// Judging faces: each becomes triangles, a whole polygon, a quadric or nothing. Only what has exactly no area is
// dropped, since a missing sliver is a hole in a closed surface.

#include "geom/ring.h"
#include "geom/triangulate.h"
#include "scene/outline.h"
#include "scene/triangles.h"

typedef struct {
    const pv_builder *builder;
    pv_batch *batch;
    pv_fill_rule fill_rule;
    size_t next_hole, next_curved;

    uint32_t face; // the face in hand
    pv_outline outline;
    pv_triangulation triangulation;
} face_judge;

static bool add_primitive(face_judge *judge, pv_primitive shape, pv_primitive normals)
{
    return PV_PUSH(judge->batch->primitives, (pv_batch_primitive){shape, normals, (int32_t)judge->face});
}

static bool add_triangle(face_judge *judge, pv_corner a, pv_corner b, pv_corner c)
{
    return add_primitive(judge, (pv_primitive){{a.vertex, b.vertex, c.vertex}},
                         (pv_primitive){{a.normal, b.normal, c.normal}});
}

// Takes corners of the face in hand.
static bool add_if_it_has_area(face_judge *judge, uint32_t a, uint32_t b, uint32_t c)
{
    const pv_vec3 *points = judge->outline.points.items;
    const pv_corner *corners = judge->outline.corners.items;
    return pv_sum_norm(pv_triangle_normal(&points[a], &points[b], &points[c])) == 0 ||
           add_triangle(judge, corners[a], corners[b], corners[c]);
}

// ---- What a face becomes

static bool differ(const pv_float4 *table, uint32_t a, uint32_t b)
{
    return table[a].at[3] != table[b].at[3] || !pv_vec3_equal(pv_vec3_of_floats(table[a]), pv_vec3_of_floats(table[b]));
}

static bool add_polygon(face_judge *judge, pv_vec3 normal, bool convex)
{
    pv_batch *batch = judge->batch;
    const pv_builder *builder = judge->builder;
    const pv_corner *corners = judge->outline.corners.items;
    pv_polygon polygon = {.first_ring = (uint32_t)batch->ring_ends.count,
                          .ring_count = (uint32_t)judge->outline.ring_starts.count - 1,
                          .convex = convex};
    for (uint32_t ring = 1; ring <= polygon.ring_count; ring++) {
        if (!PV_PUSH(batch->ring_ends, (uint32_t)batch->corners.count + judge->outline.ring_starts.items[ring])) {
            return false;
        }
    }
    for (size_t i = 0; i < judge->outline.corners.count; i++) {
        polygon.varies =
            polygon.varies ||
            (judge->outline.smooth && differ(builder->normals.items, corners[0].normal, corners[i].normal)) ||
            (builder->vertex_colors.count &&
             differ(builder->vertex_colors.items, corners[0].vertex, corners[i].vertex));
        if (!PV_PUSH(batch->corners, corners[i])) {
            return false;
        }
    }
    return add_primitive(judge, (pv_primitive){{(uint32_t)batch->polygons.count, 0, PV_POLYGON_MARK}},
                         (pv_primitive){{0}}) &&
           PV_PUSH(batch->polygons, (pv_batch_polygon){polygon, normal});
}

static pv_vec3 blend(const pv_float4 *table, uint32_t from, uint32_t to, double along)
{
    return pv_lerp(pv_vec3_of_floats(table[from]), pv_vec3_of_floats(table[to]), along);
}

// Makes the crossing one more corner of the face in hand, halfway between its two edges.
static bool add_crossing(face_judge *judge, const pv_edge_crossing *crossing)
{
    const pv_builder *builder = judge->builder;
    pv_vec3 on_edges[2];
    pv_vec3 normal = {{0, 0, 0}};
    pv_vec3 color = {{0, 0, 0}};
    bool colored = builder->vertex_colors.count > 0;
    for (int k = 0; k < 2; k++) {
        double along = crossing->along[k];
        pv_corner from = judge->outline.corners.items[crossing->from[k]];
        pv_corner to = judge->outline.corners.items[crossing->to[k]];
        on_edges[k] = pv_lerp(judge->outline.points.items[crossing->from[k]],
                              judge->outline.points.items[crossing->to[k]], along);
        if (judge->outline.smooth) {
            normal = pv_add(normal, blend(builder->normals.items, from.normal, to.normal, along));
        }
        const pv_float4 *colors = builder->vertex_colors.items;
        colored = colored && colors[from.vertex].at[3] != 0 && colors[to.vertex].at[3] != 0;
        if (colored) {
            color = pv_add(color, pv_scale(blend(colors, from.vertex, to.vertex, along), 0.5));
        }
    }
    pv_vec3 point = pv_lerp(on_edges[0], on_edges[1], 0.5);
    pv_added_vertex added = {.position = pv_scale(point, 1 / judge->outline.scale),
                             .normal = pv_shading_normal(normal)};
    if (colored) {
        added.color = (pv_float4){{(float)color.x, (float)color.y, (float)color.z, 1}};
    }
    size_t index = judge->batch->added.count;
    pv_corner corner = {(uint32_t)(builder->vertices.count + index),
                        judge->outline.smooth ? (uint32_t)(builder->normals.count + index) : PV_NO_NORMAL};
    return PV_PUSH(judge->batch->added, added) && PV_PUSH(judge->outline.points, point) &&
           PV_PUSH(judge->outline.corners, corner);
}

static bool add_triangles(face_judge *judge, const pv_face_triangle *triangles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!add_if_it_has_area(judge, triangles[i].corner[0], triangles[i].corner[1], triangles[i].corner[2])) {
            return false;
        }
    }
    return true;
}

static bool add_triangulation(face_judge *judge)
{
    pv_triangulation *result = &judge->triangulation;
    pv_flat_face face = {judge->outline.projected.items, judge->outline.ring_starts.items,
                         (uint32_t)judge->outline.ring_starts.count - 1, judge->fill_rule};
    judge->batch->status = pv_triangulate(result, &face);
    bool whole = judge->batch->status == PV_OK;
    for (size_t i = 0; whole && i < result->crossings.count; i++) {
        whole = add_crossing(judge, &result->crossings.items[i]);
    }
    return whole && add_triangles(judge, result->triangles.items, result->triangles.count) &&
           add_triangles(judge, result->seams.items, result->seams.count);
}

// Whether the diagonal from corner `from` of a quad stays within it.
static bool diagonal_is_inside(const pv_vec2 *quad, uint32_t from)
{
    return pv_orient2(quad[from], quad[from + 1], quad[from + 2]) *
               pv_orient2(quad[from], quad[from + 2], quad[(from + 3) % 4]) >=
           0;
}

// Takes the face in hand, which has corners.
static bool add_face(face_judge *judge, pv_face_kind *kind)
{
    size_t count = judge->outline.points.count;
    if (count == 3) {
        *kind = PV_FACE_TRIANGLE;
        return add_if_it_has_area(judge, 0, 1, 2);
    }
    pv_vec3 normal;
    pv_fit fit = pv_fit_plane(judge->outline.points.items, judge->outline.ring_starts.items[1], count, &normal);
    if (fit == PV_FIT_COLLINEAR) {
        return true;
    }
    bool planar = fit == PV_FIT_PLANAR;
    pv_outline_project(&judge->outline, normal, planar);
    bool convex =
        planar && judge->outline.ring_starts.count == 2 && pv_ring_is_convex(judge->outline.projected.items, count);
    *kind = !planar ? PV_FACE_NOT_PLANAR : convex ? PV_FACE_CONVEX : PV_FACE_TANGLED;
    for (uint32_t from = 0; count == 4 && from < 2; from++) {
        if (diagonal_is_inside(judge->outline.projected.items, from)) {
            *kind = *kind == PV_FACE_TANGLED ? PV_FACE_CONCAVE_QUAD : *kind;
            return add_if_it_has_area(judge, from, from + 1, from + 2) &&
                   add_if_it_has_area(judge, from, from + 2, (from + 3) % 4);
        }
    }
    return planar ? add_polygon(judge, normal, convex) : add_triangulation(judge);
}

static bool add_quadric(face_judge *judge, const pv_curved_face *face, pv_face_kind *kind)
{
    const pv_cone *cone = &face->cone;
    pv_quadric quadric = {.base = pv_vec3_from(cone->base),
                          .radius = fabs(cone->base_radius),
                          .inside_out = cone->base_radius < 0 || (!face->is_sphere && cone->apex_radius < 0)};
    if (!face->is_sphere) {
        pv_vec3 span = pv_sub(pv_vec3_from(cone->apex), quadric.base);
        quadric.axis = pv_direction_of(span);
        quadric.length = pv_dot(span, quadric.axis);
        quadric.slope = (fabs(cone->apex_radius) - quadric.radius) / quadric.length;
    }
    pv_bounds bounds;
    pv_quadric_bounds(&quadric, &bounds.low, &bounds.high);
    if ((quadric.radius == 0 && quadric.slope == 0) || !isfinite(quadric.slope) || !pv_vec3_is_finite(bounds.low) ||
        !pv_vec3_is_finite(bounds.high)) {
        return true;
    }
    *kind = face->is_sphere ? PV_FACE_SPHERE : PV_FACE_CONE;
    pv_bounds_join(&judge->batch->bounds, bounds);
    return add_primitive(judge, (pv_primitive){{(uint32_t)judge->batch->quadrics.count, 0, PV_QUADRIC_MARK}},
                         (pv_primitive){{0}}) &&
           PV_PUSH(judge->batch->quadrics, quadric);
}

// ---- The common faces, quickly

static inline bool has_area(const pv_vec3 *vertices, const uint32_t *corners)
{
    pv_vec3 at[3] = {vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]};
    pv_vec3 normal;
    if (pv_triangle_normal_quick(&at[0], &at[1], &at[2], &normal)) {
        return true;
    }
    double reach = 0;
    for (int k = 0; k < 3; k++) {
        if (pv_vec3_equal(at[k], at[(k + 1) % 3]) || !pv_vec3_is_finite(at[k])) {
            return false;
        }
        reach = pv_max_norm(at[k]) > reach ? pv_max_norm(at[k]) : reach;
    }
    for (int k = 0; k < 3; k++) {
        at[k] = pv_scale(at[k], pv_unit_scale(reach / 2)); // keeps the products in range
    }
    return pv_sum_norm(pv_triangle_normal(&at[0], &at[1], &at[2])) > 0;
}

// Whether the quad is clearly convex, seen along Newell's normal. If so, says whether it is planar.
static bool is_sound_quad(const pv_vec3 *vertices, const uint32_t *corners, pv_face_kind *kind)
{
    pv_vec3 halves[4];
    pv_bounds bounds = pv_bounds_empty();
    for (int i = 0; i < 4; i++) {
        const pv_vec3 *corner = &vertices[corners[i]];
        pv_bounds_add(&bounds, *corner);
        if (!pv_triangle_normal_quick(corner, &vertices[corners[(i + 1) % 4]], &vertices[corners[(i + 2) % 4]],
                                      &halves[i])) {
            return false;
        }
    }
    pv_vec3 normal = pv_add(halves[0], halves[2]);
    double area = pv_length(normal);
    if (!(area > 0x1p-300 && area < 0x1p300 && pv_dot(halves[0], halves[2]) > 0 && pv_dot(halves[1], halves[3]) > 0)) {
        return false;
    }
    // The normal is at right angles to both diagonals, and the best plane lies halfway between them.
    double gap = fabs(pv_dot(normal, pv_sub(vertices[corners[1]], vertices[corners[0]]))) / area;
    *kind = gap <= 2 * PV_PLANAR_TOLERANCE * pv_length(pv_sub(bounds.high, bounds.low)) ? PV_FACE_CONVEX
                                                                                        : PV_FACE_NOT_PLANAR;
    return true;
}

static bool are_all_triangles(const pv_batch *batch, const pv_builder *builder)
{
    const uint32_t *ends = builder->face_ends.items + batch->first_face;
    uint32_t start = pv_face_start(builder, batch->first_face);
    uint32_t differences = 0;
    for (uint32_t i = 0; i < batch->end_face - batch->first_face; i++) {
        differences |= *ends++ ^ (start + 3 * i + 3);
    }
    return differences == 0;
}

static void judge_plain(pv_batch *batch, const pv_builder *builder, const pv_scene *scene)
{
    const pv_vec3 *vertices = builder->vertices.items;
    const pv_primitive *triangles =
        (const pv_primitive *)(builder->corners.items + pv_face_start(builder, batch->first_face));
    uint32_t doubtful[PV_BATCH_FACES];
    size_t count = pv_triangle_kernels_of(scene)->survey(vertices, triangles, batch->end_face - batch->first_face,
                                                         &batch->bounds, doubtful);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corners = triangles[doubtful[i]].vertex;
        if (has_area(vertices, corners)) {
            for (int k = 0; k < 3; k++) {
                pv_bounds_add(&batch->bounds, vertices[corners[k]]);
            }
        } else if (!PV_PUSH(batch->dropped, doubtful[i])) {
            batch->status = PV_ERROR_MEMORY;
        }
    }
    batch->kind_counts[PV_FACE_TRIANGLE] = (uint32_t)pv_batch_primitive_count(batch);
    batch->kind_counts[PV_FACE_DEGENERATE] = (uint32_t)batch->dropped.count;
}

// ---- A batch

static bool judge_face(face_judge *judge, pv_face_kind *kind)
{
    const pv_builder *builder = judge->builder;
    if (judge->next_curved < builder->curved.count && builder->curved.items[judge->next_curved].face == judge->face) {
        return add_quadric(judge, &builder->curved.items[judge->next_curved++], kind);
    }
    uint32_t start = pv_face_start(builder, judge->face);
    uint32_t end = builder->face_ends.items[judge->face];
    size_t first_hole = judge->next_hole;
    while (judge->next_hole < builder->holes.count && builder->holes.items[judge->next_hole].corner < end) {
        judge->next_hole++;
    }
    if (end - start < 3) {
        return true;
    }
    if (judge->next_hole == first_hole) {
        const uint32_t *corners = builder->corners.items + start;
        *kind = PV_FACE_TRIANGLE;
        if ((end - start == 3 && has_area(builder->vertices.items, corners)) ||
            (end - start == 4 && is_sound_quad(builder->vertices.items, corners, kind))) {
            pv_corner first = pv_corner_at(builder, start);
            pv_corner third = pv_corner_at(builder, start + 2);
            return add_triangle(judge, first, pv_corner_at(builder, start + 1), third) &&
                   (end - start == 3 || add_triangle(judge, first, third, pv_corner_at(builder, start + 3)));
        }
    }
    return pv_outline_read(&judge->outline, builder, judge->face, first_hole, judge->next_hole - first_hole) &&
           (judge->outline.points.count == 0 || add_face(judge, kind));
}

static void add_corners_to_bounds(pv_batch *batch, const pv_builder *builder)
{
    const pv_vec3 *vertices = builder->vertices.items;
    size_t given = builder->vertices.count;
    pv_bounds bounds = batch->bounds;
    for (size_t i = 0; i < batch->primitives.count; i++) {
        pv_primitive shape = batch->primitives.items[i].shape;
        for (int k = 0; k < 3 && pv_is_triangle(shape); k++) {
            uint32_t vertex = shape.vertex[k];
            pv_bounds_add(&bounds, vertex < given ? vertices[vertex] : batch->added.items[vertex - given].position);
        }
    }
    for (size_t i = 0; i < batch->corners.count; i++) {
        pv_bounds_add(&bounds, vertices[batch->corners.items[i].vertex]);
    }
    batch->bounds = bounds;
}

void pv_batch_judge(pv_batch *batch, const pv_builder *builder, const pv_scene *scene)
{
    batch->bounds = pv_bounds_empty();
    face_judge judge = {.builder = builder, .batch = batch, .fill_rule = scene->fill_rule};
    judge.next_hole = pv_count_below(builder->holes.items, builder->holes.count, sizeof(pv_hole),
                                     pv_face_start(builder, batch->first_face));
    judge.next_curved =
        pv_count_below(builder->curved.items, builder->curved.count, sizeof(pv_curved_face), batch->first_face);
    bool has_holes = judge.next_hole < builder->holes.count &&
                     builder->holes.items[judge.next_hole].corner < pv_face_start(builder, batch->end_face);
    batch->plain = !has_holes && are_all_triangles(batch, builder);
    if (batch->plain) {
        judge_plain(batch, builder, scene);
        return;
    }
    if (!PV_RESERVE(batch->primitives, 2 * (size_t)(batch->end_face - batch->first_face))) {
        batch->status = PV_ERROR_MEMORY;
        return;
    }
    for (judge.face = batch->first_face; judge.face < batch->end_face; judge.face++) {
        size_t before = batch->primitives.count;
        pv_face_kind kind = PV_FACE_DEGENERATE;
        if (!judge_face(&judge, &kind)) {
            batch->status = batch->status ? batch->status : PV_ERROR_MEMORY;
            batch->failed_face = judge.face;
            break;
        }
        batch->kind_counts[batch->primitives.count > before ? kind : PV_FACE_DEGENERATE]++;
    }
    add_corners_to_bounds(batch, builder);
    pv_outline_release(&judge.outline);
    pv_triangulation_release(&judge.triangulation);
}
