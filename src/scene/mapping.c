// Texture coordinates become one affine formula for each primitive, which also tells the shader how fast they change.
// This runs on the finished tables, so a scene without textures pays nothing, and textures never alter the geometry.

#include "scene/batch.h"

typedef struct {
    pv_scene *scene;
    const pv_uv *uvs;        // beside `corners`
    const uint32_t *corners; // the builder's
    uint32_t *corner_of;     // by vertex, its corner in the face in hand
} texture_mapper;

static pv_vec3 corner_point(const texture_mapper *mapper, uint32_t corner)
{
    return mapper->scene->vertices[mapper->corners[corner]];
}

static pv_mapping fit_triangle(const texture_mapper *mapper, uint32_t a, uint32_t b, uint32_t c)
{
    pv_vec3 origin = corner_point(mapper, a);
    pv_vec3 to_b = pv_sub(corner_point(mapper, b), origin);
    pv_vec3 to_c = pv_sub(corner_point(mapper, c), origin);
    pv_vec3 normal = pv_cross(to_b, to_c);
    double size = pv_dot(normal, normal);
    normal = pv_scale(normal, size > 1e-60 ? 1 / size : 0);
    pv_vec3 share_of_b = pv_cross(to_c, normal); // gradients of the barycentric weights
    pv_vec3 share_of_c = pv_cross(normal, to_b);

    pv_mapping mapping = {.anchor = {(float)origin.x, (float)origin.y, (float)origin.z}};
    pv_vec3 to_anchor = pv_sub(pv_vec3_make(mapping.anchor[0], mapping.anchor[1], mapping.anchor[2]), origin);
    const pv_uv *uvs = mapper->uvs;
    const double values[2][3] = {{uvs[a].u, uvs[b].u, uvs[c].u}, {uvs[a].v, uvs[b].v, uvs[c].v}};
    for (int k = 0; k < 2; k++) {
        const double *at = values[k];
        pv_vec3 gradient = pv_add(pv_scale(share_of_b, at[1] - at[0]), pv_scale(share_of_c, at[2] - at[0]));
        float *row = k == 0 ? mapping.u : mapping.v;
        for (int axis = 0; axis < 3; axis++) {
            row[axis] = (float)gradient.at[axis];
        }
        row[3] = (float)(at[0] + pv_dot(gradient, to_anchor));
    }
    return mapping;
}

// By a large triangle of its corners: the first, the farthest from that, and the farthest from their line.
static pv_mapping fit_face(const texture_mapper *mapper, uint32_t start, uint32_t end)
{
    uint32_t chosen[2] = {start + 1, start + 2};
    pv_vec3 origin = corner_point(mapper, start);
    for (int k = 0; k < 2 && end - start > 3; k++) {
        pv_vec3 line = pv_sub(corner_point(mapper, chosen[0]), origin);
        double most = 0;
        for (uint32_t corner = start + 1; corner < end; corner++) {
            pv_vec3 away = pv_sub(corner_point(mapper, corner), origin);
            away = k == 0 ? away : pv_cross(line, away);
            chosen[k] = pv_dot(away, away) > most ? corner : chosen[k];
            most = fmax(most, pv_dot(away, away));
        }
    }
    return fit_triangle(mapper, start, chosen[0], chosen[1]);
}

static double evaluate(const pv_mapping *mapping, const float row[4], pv_vec3 point)
{
    double value = row[3];
    for (int axis = 0; axis < 3; axis++) {
        value += row[axis] * (point.at[axis] - mapping->anchor[axis]);
    }
    return value;
}

static void note_offsets(const texture_mapper *mapper, uint32_t primitive)
{
    const float noticeable = 1e-5F; // a sixth of a texel in the largest picture
    pv_scene *scene = mapper->scene;
    pv_mapping *mapping = &scene->mappings[primitive];
    uint32_t count = 0;
    const uint32_t *vertices = pv_primitive_corners(scene, primitive, &count);
    pv_uv *offsets = scene->polygon_uv_offsets + (vertices - scene->polygon_corners);
    for (uint32_t i = 0; i < count; i++) {
        pv_uv given = mapper->uvs[mapper->corner_of[vertices[i]]];
        offsets[i] = (pv_uv){(float)(given.u - evaluate(mapping, mapping->u, scene->vertices[vertices[i]])),
                             (float)(given.v - evaluate(mapping, mapping->v, scene->vertices[vertices[i]]))};
        mapping->texture |= fabsf(offsets[i].u) + fabsf(offsets[i].v) > noticeable ? PV_MAPPING_BENT : 0;
    }
}

// All zeros is what a face that was given none has.
static bool has_coordinates(const pv_builder *builder, uint32_t start, uint32_t end)
{
    float sum = 0;
    for (uint32_t corner = start; corner < end && builder->corner_uvs.count; corner++) {
        sum += fabsf(builder->corner_uvs.items[corner].u) + fabsf(builder->corner_uvs.items[corner].v);
    }
    return sum > 0 && isfinite(sum);
}

static void map_face(const texture_mapper *mapper, const pv_builder *builder, uint32_t face)
{
    pv_scene *scene = mapper->scene;
    uint32_t first = scene->face_primitives ? scene->face_primitives[face] : face;
    uint32_t after = scene->face_primitives ? scene->face_primitives[face + 1] : face + 1;
    uint32_t start = pv_face_start(builder, face);
    uint32_t end = builder->face_ends.items[face];
    uint32_t texture = (uint32_t)scene->materials[scene->face_materials[face]].texture;
    if (first == after || !texture || !has_coordinates(builder, start, end)) {
        for (uint32_t primitive = first; primitive < after; primitive++) {
            scene->mappings[primitive] = (pv_mapping){.texture = texture ? texture | PV_MAPPING_MEAN : 0};
        }
        return;
    }
    uint32_t *corner_of = mapper->corner_of;
    for (uint32_t corner = start; corner < end; corner++) {
        corner_of[mapper->corners[corner]] = corner;
    }
    pv_mapping whole = fit_face(mapper, start, end);
    for (uint32_t primitive = first; primitive < after; primitive++) {
        const uint32_t *vertex = scene->primitives[primitive].vertex;
        uint32_t given = scene->input_vertex_count; // what lies beyond is a crossing point or a polygon's mark
        bool of_own_corners = end - start > 3 && vertex[0] < given && vertex[1] < given && vertex[2] < given;
        scene->mappings[primitive] =
            of_own_corners ? fit_triangle(mapper, corner_of[vertex[0]], corner_of[vertex[1]], corner_of[vertex[2]])
                           : whole;
        scene->mappings[primitive].texture = texture;
        if (vertex[2] == PV_POLYGON_MARK) {
            note_offsets(mapper, primitive);
        }
    }
}

bool pv_map_textures(pv_scene *scene, const pv_builder *builder, const uint32_t *corners)
{
    if (scene->textures.samplers.count == 0 || !scene->face_materials) {
        return true;
    }
    texture_mapper mapper = {scene, builder->corner_uvs.items, corners,
                             pv_table_alloc(scene->input_vertex_count, sizeof(uint32_t))};
    scene->mappings = pv_table_alloc(scene->primitive_count, sizeof(pv_mapping));
    uint32_t rings = 0;
    for (uint32_t i = 0; i < scene->polygon_count; i++) {
        rings += scene->polygons[i].ring_count;
    }
    scene->polygon_uv_offsets = calloc((size_t)scene->ring_starts[rings] + 1, sizeof(pv_uv));
    bool whole = mapper.corner_of && scene->mappings && scene->polygon_uv_offsets;
    for (uint32_t face = 0; whole && face < scene->face_count; face++) {
        map_face(&mapper, builder, face);
    }
    free(mapper.corner_of);
    return whole;
}
