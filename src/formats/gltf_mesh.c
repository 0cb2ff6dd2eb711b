// glTF's primitives, in the pose that the file rests in. A vertex is made when a triangle first uses it, because many
// primitives may each use a little of one large accessor.

#include "formats/gltf.h"
#include "formats/mesh.h"

#include <stdio.h>

enum { TRIANGLES = 4, STRIP, FAN };
enum { JOINT_SETS = 2, MAX_MORPHS = 64, LEAST_COST = 48 };

static const char draco[] = "KHR_draco_mesh_compression";

typedef struct {
    const pv_json *json;
    size_t mode, triangle_count;
    pv_gltf_accessor positions, indices;
} primitive_shape;

typedef struct {
    pv_gltf *gltf;
    pv_affine to_world, for_normals;
    const pv_json *weights; // of the morph targets
    const pv_affine *joints;
    size_t joint_count;

    // The primitive in hand.
    primitive_shape shape;
    const pv_gltf_material *material;
    pv_gltf_accessor normals, colors, uvs, joint_ids[JOINT_SETS], joint_weights[JOINT_SETS];
    struct {
        pv_gltf_accessor positions, normals;
        double weight;
    } morphs[MAX_MORPHS];
    int morph_count;
    size_t first_vertex, first_normal;
} mesh_use;

static bool read_shape(pv_gltf *gltf, const pv_json *json, primitive_shape *shape)
{
    *shape = (primitive_shape){.json = json, .mode = TRIANGLES};
    if (!pv_gltf_size(gltf, json, "mode", &shape->mode)) {
        return false;
    }
    if (shape->mode < TRIANGLES) {
        bool warned = gltf->warned_of_lines;
        gltf->warned_of_lines = true;
        return warned || pv_reader_warn(gltf->reader, pv_gltf_place(gltf, json), "points and lines are left out");
    }
    if (shape->mode > FAN) {
        return PV_GLTF_FAIL(gltf, json, "a primitive's \"mode\" is %zu, but must be from 0 to %d", shape->mode, FAN);
    }
    if (!pv_gltf_access(gltf, pv_json_get(json, "attributes"), "POSITION", 3, 0, &shape->positions) ||
        !pv_gltf_access(gltf, json, "indices", 1, 0, &shape->indices)) {
        return false;
    }
    // Such a file should say that it requires the extension. Without it, every position would be zero.
    if (pv_gltf_extension(json, draco) && shape->positions.stride == 0) {
        return pv_gltf_refuse_extension(gltf, json, (pv_word){draco, strlen(draco)});
    }
    if (shape->indices.normalized) {
        return PV_GLTF_FAIL(gltf, json, "a primitive's \"indices\" must not be normalized");
    }
    size_t count = shape->positions.bytes && shape->indices.bytes ? shape->indices.count : shape->positions.count;
    shape->triangle_count = shape->mode == TRIANGLES ? count / 3 : count > 2 ? count - 2 : 0;
    return shape->mode != TRIANGLES || count % 3 == 0 ||
           PV_GLTF_FAIL(gltf, json, "a primitive of triangles has %zu corners, which is no multiple of 3", count);
}

// In corners: even an empty part takes time, and each use goes through its members and those of its `list`.
static double cost_of(const pv_json *part, const char *list)
{
    const pv_json *members = pv_json_get(part, list);
    return fmax(LEAST_COST, (double)part->count + (members ? members->count : 0));
}

bool pv_gltf_measure_mesh(pv_gltf *gltf, pv_gltf_entry *mesh)
{
    mesh->mesh.corners = cost_of(mesh->json, "weights");
    PV_JSON_FOR_ITEMS (primitive, pv_json_get(mesh->json, "primitives")) {
        primitive_shape shape;
        if (!read_shape(gltf, primitive, &shape)) {
            return false;
        }
        mesh->mesh.corners += 3 * (double)shape.triangle_count + cost_of(primitive, "attributes");
    }
    return true;
}

// ---- Vertices

static pv_vec3 vector_at(const pv_gltf_accessor *accessor, size_t index)
{
    pv_vec3 vector = {{0, 0, 0}};
    pv_gltf_element(accessor, index, vector.at, 3);
    return vector;
}

static bool blend_joints(const mesh_use *use, size_t index, pv_affine *blend)
{
    *blend = (pv_affine){0};
    double total = 0;
    for (int set = 0; set < JOINT_SETS && use->joint_ids[set].bytes && use->joint_weights[set].bytes; set++) {
        double ids[4];
        double weights[4];
        pv_gltf_element(&use->joint_ids[set], index, ids, 4);
        pv_gltf_element(&use->joint_weights[set], index, weights, 4);
        for (int i = 0; i < 4; i++) {
            if (weights[i] == 0) {
                continue;
            }
            if (!(ids[i] >= 0 && ids[i] < (double)use->joint_count)) {
                return PV_GLTF_FAIL(use->gltf, use->shape.json, "a vertex uses joint %.16g, but its skin has %zu",
                                    ids[i], use->joint_count);
            }
            const pv_affine *joint = &use->joints[(size_t)ids[i]];
            for (int axis = 0; axis < 3; axis++) {
                blend->axes[axis] = pv_add(blend->axes[axis], pv_scale(joint->axes[axis], weights[i]));
            }
            blend->origin = pv_add(blend->origin, pv_scale(joint->origin, weights[i]));
            total += weights[i];
        }
    }
    // Weights that were rounded add up to only about 1.
    pv_affine by_total = {.axes = {{{1 / total, 0, 0}}, {{0, 1 / total, 0}}, {{0, 0, 1 / total}}}};
    *blend = total > 0 ? pv_affine_compose(&by_total, blend) : use->to_world;
    return true;
}

static bool add_vertex(mesh_use *use, size_t index)
{
    pv_reader *reader = use->gltf->reader;
    pv_vec3 position = vector_at(&use->shape.positions, index);
    pv_vec3 normal = vector_at(&use->normals, index);
    for (int i = 0; i < use->morph_count; i++) {
        position = pv_add(position, pv_scale(vector_at(&use->morphs[i].positions, index), use->morphs[i].weight));
        normal = pv_add(normal, pv_scale(vector_at(&use->morphs[i].normals, index), use->morphs[i].weight));
    }
    const pv_affine *to_world = &use->to_world;
    pv_affine skinned;
    if (use->joints) {
        if (!blend_joints(use, index, &skinned)) {
            return false;
        }
        to_world = &skinned;
        use->for_normals = pv_affine_for_normals(&skinned);
    }
    if (!pv_mesh_add_vertex(reader, NULL, pv_affine_point(to_world, position)) ||
        (use->normals.bytes &&
         !pv_mesh_add_normal(reader, pv_direction_of(pv_affine_vector(&use->for_normals, normal)).at))) {
        return false;
    }
    if (!use->colors.bytes) {
        return true;
    }
    pv_vec3 color = vector_at(&use->colors, index);
    for (int i = 0; i < 3; i++) {
        color.at[i] = pv_share(color.at[i]) * use->material->tint[i];
    }
    return pv_mesh_color_last_vertex(reader, color.at);
}

// ---- Triangles

static bool add_corner(mesh_use *use, size_t number)
{
    pv_gltf *gltf = use->gltf;
    pv_builder *builder = gltf->reader->builder;
    size_t index = number;
    if (use->shape.indices.bytes) {
        double given = 0;
        pv_gltf_element(&use->shape.indices, number, &given, 1);
        if (!(given >= 0 && given < (double)use->shape.positions.count)) {
            return PV_GLTF_FAIL(gltf, use->shape.json, "a primitive uses vertex %.16g, but has %zu, counted from 0",
                                given, use->shape.positions.count);
        }
        index = (size_t)(int64_t)given;
    }
    uint32_t *made = &gltf->vertex_of.items[index];
    if (*made <= use->first_vertex) {
        if (!add_vertex(use, index)) {
            return false;
        }
        *made = (uint32_t)builder->vertices.count;
    }
    size_t corner = builder->corners.count;
    if (use->uvs.bytes) {
        double uv[2];
        pv_gltf_element(&use->uvs, index, uv, 2);
        const double(*map)[3] = use->material->uv_map;
        if (!pv_mesh_set_uv(gltf->reader, corner, map[0][0] * uv[0] + map[0][1] * uv[1] + map[0][2],
                            map[1][0] * uv[0] + map[1][1] * uv[1] + map[1][2])) {
            return false;
        }
    }
    uint32_t normal = (uint32_t)(*made - use->first_vertex + use->first_normal);
    return (!use->normals.bytes || PV_SET_OPTIONAL(gltf->reader, builder->corner_normals, corner, normal)) &&
           pv_mesh_add_corner(gltf->reader, *made - 1);
}

static bool add_triangles(mesh_use *use)
{
    pv_reader *reader = use->gltf->reader;
    bool mirrors = pv_affine_mirrors(&use->to_world);
    for (size_t i = 0; i < use->shape.triangle_count; i++) {
        const size_t corners[][3] = {
            {3 * i, 3 * i + 1, 3 * i + 2}, {i, i + 1 + i % 2, i + 2 - i % 2}, {i + 1, i + 2, 0}};
        const size_t *chosen = corners[use->shape.mode - TRIANGLES];
        if (!add_corner(use, chosen[0]) || !add_corner(use, chosen[1 + mirrors]) ||
            !add_corner(use, chosen[2 - mirrors]) || !pv_mesh_end_face(reader, NULL, 3) ||
            !pv_mesh_set_material(reader, use->material->id)) {
            return false;
        }
    }
    return true;
}

// ---- Primitives

static bool access_set(mesh_use *use, const char *name, size_t set, int components, pv_gltf_accessor *accessor)
{
    char key[32];
    snprintf(key, sizeof key, "%s_%zu", name, set);
    return pv_gltf_access(use->gltf, pv_json_get(use->shape.json, "attributes"), key, components,
                          use->shape.positions.count, accessor);
}

static bool read_morphs(mesh_use *use)
{
    use->morph_count = 0;
    size_t unread = pv_json_length(use->weights);
    const pv_json *weight = use->weights;
    size_t count = use->shape.positions.count;
    PV_JSON_FOR_ITEMS (target, pv_json_get(use->shape.json, "targets")) {
        if (unread-- == 0 || !pv_json_is(++weight, PV_JSON_NUMBER)) {
            break;
        }
        if (weight->number == 0) {
            continue;
        }
        if (use->morph_count == MAX_MORPHS) {
            return PV_READER_REFUSE(use->gltf->reader, NULL, "a mesh blends more than the limit of %d morph targets",
                                    MAX_MORPHS);
        }
        int i = use->morph_count++;
        use->morphs[i].weight = weight->number;
        if (!pv_gltf_access(use->gltf, target, "POSITION", 3, count, &use->morphs[i].positions) ||
            !pv_gltf_access(use->gltf, target, "NORMAL", 3, count, &use->morphs[i].normals)) {
            return false;
        }
    }
    return true;
}

static bool add_primitive(mesh_use *use, const pv_json *json)
{
    pv_gltf *gltf = use->gltf;
    if (!read_shape(gltf, json, &use->shape)) {
        return false;
    }
    if (use->shape.triangle_count == 0) {
        return true;
    }
    size_t count = use->shape.positions.count;
    use->first_vertex = gltf->reader->builder->vertices.count;
    use->first_normal = gltf->reader->builder->normals.count;
    use->material = pv_gltf_material_of(gltf, json);
    use->uvs = (pv_gltf_accessor){0};
    bool success = use->material &&
                   pv_gltf_access(gltf, pv_json_get(json, "attributes"), "NORMAL", 3, count, &use->normals) &&
                   access_set(use, "COLOR", 0, 3, &use->colors) &&
                   (!use->material->is_textured || access_set(use, "TEXCOORD", use->material->uv_set, 2, &use->uvs));
    for (size_t set = 0; success && use->joints && set < JOINT_SETS; set++) {
        success = access_set(use, "JOINTS", set, 4, &use->joint_ids[set]) &&
                  access_set(use, "WEIGHTS", set, 4, &use->joint_weights[set]);
    }
    return success && read_morphs(use) && pv_allocated(gltf->reader, PV_PAD(gltf->vertex_of, count)) &&
           add_triangles(use);
}

// Each joint's map from the mesh to the world. They take the place of the node's own.
static bool pose_skin(pv_gltf *gltf, pv_gltf_entry *skin)
{
    const pv_json *list = pv_json_get(skin->json, "joints");
    pv_gltf_accessor unbind;
    if (!pv_gltf_access(gltf, skin->json, "inverseBindMatrices", 16, pv_json_length(list), &unbind)) {
        return false;
    }
    pv_affine *joints = skin->memory = calloc(pv_json_length(list) + 1, sizeof *joints);
    if (!joints) {
        return pv_allocated(gltf->reader, false);
    }
    size_t count = 0;
    PV_JSON_FOR_ITEMS (index, list) {
        const pv_gltf_entry *joint = pv_gltf_find(gltf, PV_GLTF_NODES, index, NULL);
        if (!joint) {
            return false;
        }
        pv_affine to_joint = pv_affine_identity();
        if (unbind.bytes) {
            double matrix[16];
            pv_gltf_element(&unbind, count, matrix, 16);
            to_joint = pv_affine_from(matrix, true);
        }
        joints[count++] = pv_affine_compose(&joint->node.to_world, &to_joint);
    }
    return true;
}

bool pv_gltf_add_mesh(pv_gltf *gltf, const pv_json *mesh, const pv_json *node, const pv_affine *to_world)
{
    const pv_json *weights = pv_json_get(node, "weights");
    mesh_use use = {.gltf = gltf,
                    .to_world = *to_world,
                    .for_normals = pv_affine_for_normals(to_world),
                    .weights = weights ? weights : pv_json_get(mesh, "weights")};
    const pv_json *index = pv_json_get(node, "skin");
    if (pv_json_is_given(index)) {
        pv_gltf_entry *skin = pv_gltf_find(gltf, PV_GLTF_SKINS, index, NULL);
        if (!skin || !(skin->memory || pose_skin(gltf, skin))) {
            return false;
        }
        use.joints = skin->memory;
        use.joint_count = pv_json_length(pv_json_get(skin->json, "joints"));
    }
    PV_JSON_FOR_ITEMS (primitive, pv_json_get(mesh, "primitives")) {
        if (!add_primitive(&use, primitive)) {
            return false;
        }
    }
    return true;
}
