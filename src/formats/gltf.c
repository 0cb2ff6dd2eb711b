// glTF 2.0 and its binary container, GLB. The nodes are placed first, and what they will add is counted before any of
// it is made. Each node with a mesh is an object, and each mesh a group.

#include "formats/gltf.h"

#include "formats/formats.h"
#include "formats/mesh.h"
#include "formats/text.h"

enum { GLB_HEADER = 12, CHUNK_HEADER = 8, CAMERA_SIDE = 1024 };

static const char instancing[] = "EXT_mesh_gpu_instancing";
static const char lights[] = "KHR_lights_punctual";

static const char *const extensions[] = {instancing,
                                         lights,
                                         "KHR_materials_emissive_strength",
                                         "KHR_materials_pbrSpecularGlossiness",
                                         "KHR_materials_transmission",
                                         "KHR_materials_unlit",
                                         "KHR_mesh_quantization",
                                         "KHR_texture_transform"};

static bool is_glb(const pv_reader *reader)
{
    return memcmp(reader->at, "glTF", 4) == 0;
}

bool pv_is_gltf(pv_reader reader)
{
    return is_glb(&reader) || pv_json_mentions(reader, "\"asset\"");
}

static bool check_version(pv_gltf *gltf, const pv_json *root)
{
    const pv_json *asset = pv_json_get(root, "asset");
    const pv_json *stated = pv_json_get(asset, "version");
    pv_word version =
        pv_json_is(stated, PV_JSON_NUMBER) ? (pv_word){stated->place, stated->count} : pv_json_text(stated);
    if (version.length == 0) {
        return PV_GLTF_FAIL(gltf, asset, "not a glTF 2.0 file: it has no \"asset\" with a \"version\"");
    }
    if (version.start[0] != '2') {
        return PV_GLTF_FAIL(gltf, stated, "the file is glTF %s; convert it to 2.0", pv_quote(version).text);
    }
    PV_JSON_FOR_ITEMS (required, pv_json_get(root, "extensionsRequired")) {
        pv_word name = pv_json_text(required);
        size_t known = 0;
        while (known < PV_LENGTH(extensions) && !pv_word_equals(name, extensions[known])) {
            known++;
        }
        if (known == PV_LENGTH(extensions)) {
            return pv_gltf_refuse_extension(gltf, required, name);
        }
    }
    return !pv_gltf_extension(root, lights) ||
           pv_reader_warn(gltf->reader, NULL, "the lights of %s give way to the default ones", lights);
}

// ---- Nodes

typedef struct {
    double translation[3], rotation[4], scale[3];
} node_pose;

static const node_pose at_rest = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

static pv_affine map_of_pose(const node_pose *pose)
{
    pv_vec3 axis = pv_vec3_from(pose->rotation);
    double w = pose->rotation[3];
    double size = pv_dot(axis, axis) + w * w; // a rounded quaternion is not quite of unit length
    pv_affine map = pv_affine_identity();
    for (int i = 0; i < 3; i++) {
        pv_vec3 twist = pv_scale(pv_cross(axis, map.axes[i]), size > 0 ? 2 / size : 0);
        map.axes[i] = pv_scale(pv_add(map.axes[i], pv_add(pv_scale(twist, w), pv_cross(axis, twist))), pose->scale[i]);
    }
    map.origin = pv_vec3_from(pose->translation);
    return map;
}

static bool read_node_map(pv_gltf *gltf, const pv_json *node, pv_affine *map)
{
    double matrix[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    node_pose pose = at_rest;
    if (!pv_gltf_numbers(gltf, node, "matrix", matrix, 16) ||
        !pv_gltf_numbers(gltf, node, "translation", pose.translation, 3) ||
        !pv_gltf_numbers(gltf, node, "rotation", pose.rotation, 4) ||
        !pv_gltf_numbers(gltf, node, "scale", pose.scale, 3)) {
        return false;
    }
    *map = pv_json_is_given(pv_json_get(node, "matrix")) ? pv_affine_from(matrix, true) : map_of_pose(&pose);
    return true;
}

static bool place_node(pv_gltf *gltf, pv_gltf_entry *node, const pv_affine *parent, int depth)
{
    if (node->is_ready) {
        return PV_GLTF_FAIL(gltf, node->json, "nodes[%td] has two parents, or lies within itself",
                            node - gltf->lists[PV_GLTF_NODES].entries);
    }
    pv_affine own;
    if (!pv_mesh_check_depth(gltf->reader, depth) || !read_node_map(gltf, node->json, &own) ||
        !pv_allocated(gltf->reader, PV_PUSH(gltf->shown, (size_t)(node - gltf->lists[PV_GLTF_NODES].entries)))) {
        return false;
    }
    node->is_ready = true;
    node->node.to_world = pv_affine_compose(parent, &own);
    PV_JSON_FOR_ITEMS (index, pv_json_get(node->json, "children")) {
        pv_gltf_entry *child = pv_gltf_find(gltf, PV_GLTF_NODES, index, NULL);
        if (!child || !place_node(gltf, child, &node->node.to_world, depth + 1)) {
            return false;
        }
    }
    return true;
}

// Those that are not placed yet.
static bool place_all_roots(pv_gltf *gltf)
{
    const pv_affine world = pv_affine_identity();
    pv_gltf_entry *nodes = gltf->lists[PV_GLTF_NODES].entries;
    size_t count = gltf->lists[PV_GLTF_NODES].count;
    for (size_t i = 0, child = 0; i < count; i++) {
        PV_JSON_FOR_ITEMS (index, pv_json_get(nodes[i].json, "children")) {
            if (pv_json_index(index, count, &child)) {
                nodes[child].node.is_child = true;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].node.is_child && !nodes[i].is_ready && !place_node(gltf, &nodes[i], &world, 1)) {
            return false;
        }
    }
    return true;
}

// The file's own scene, or else its first, or else all its nodes.
static bool place_scene(pv_gltf *gltf, const pv_json *root)
{
    if (gltf->lists[PV_GLTF_SCENES].count == 0) {
        return place_all_roots(gltf);
    }
    const pv_json *choice = pv_json_get(root, "scene");
    const pv_gltf_entry *scene = pv_json_is_given(choice) ? pv_gltf_find(gltf, PV_GLTF_SCENES, choice, NULL)
                                                          : gltf->lists[PV_GLTF_SCENES].entries;
    if (!scene) {
        return false;
    }
    const pv_affine world = pv_affine_identity();
    PV_JSON_FOR_ITEMS (index, pv_json_get(scene->json, "nodes")) {
        pv_gltf_entry *node = pv_gltf_find(gltf, PV_GLTF_NODES, index, NULL);
        if (!node || !place_node(gltf, node, &world, 1)) {
            return false;
        }
    }
    size_t shown = gltf->shown.count;
    bool success = gltf->lists[PV_GLTF_SKINS].count == 0 || place_all_roots(gltf); // joints may lie outside the scene
    gltf->shown.count = shown;
    return success;
}

static const pv_gltf_entry *shown_node(const pv_gltf *gltf, size_t index)
{
    return &gltf->lists[PV_GLTF_NODES].entries[gltf->shown.items[index]];
}

// ---- Meshes

// A node's mesh, and the poses of its copies. Without the extension there is one copy, at rest.
typedef struct {
    pv_gltf_entry *mesh;
    size_t count;
    pv_gltf_accessor translations, rotations, scales;
} node_copies;

static bool read_copies(pv_gltf *gltf, const pv_json *node, node_copies *copies)
{
    *copies = (node_copies){0};
    const pv_json *index = pv_json_get(node, "mesh");
    if (!pv_json_is_given(index)) {
        return true;
    }
    const pv_json *poses = pv_json_get(pv_gltf_extension(node, instancing), "attributes");
    copies->mesh = pv_gltf_find(gltf, PV_GLTF_MESHES, index, NULL);
    if (!copies->mesh || !pv_gltf_access(gltf, poses, "TRANSLATION", 3, 0, &copies->translations) ||
        !pv_gltf_access(gltf, poses, "ROTATION", 4, 0, &copies->rotations) ||
        !pv_gltf_access(gltf, poses, "SCALE", 3, 0, &copies->scales)) {
        return false;
    }
    const pv_gltf_accessor *parts[3] = {&copies->translations, &copies->rotations, &copies->scales};
    bool counted = false;
    copies->count = 1;
    for (size_t i = 0; i < 3; i++) {
        if (parts[i]->bytes && counted && parts[i]->count != copies->count) {
            return PV_GLTF_FAIL(gltf, poses, "the attributes of %s differ in length", instancing);
        }
        copies->count = parts[i]->bytes ? parts[i]->count : copies->count;
        counted = counted || parts[i]->bytes;
    }
    return true;
}

static bool count_corners(pv_gltf *gltf)
{
    double corners = 0;
    for (size_t i = 0; i < gltf->shown.count; i++) {
        node_copies copies;
        if (!read_copies(gltf, shown_node(gltf, i)->json, &copies)) {
            return false;
        }
        pv_gltf_entry *mesh = copies.mesh;
        if (mesh && !mesh->is_ready) {
            pv_word name = pv_json_text(pv_json_get(mesh->json, "name"));
            mesh->is_ready = true;
            if (!pv_gltf_measure_mesh(gltf, mesh) ||
                !pv_mesh_add_label(gltf->reader, PV_LABEL_GROUP, name, &mesh->mesh.group)) {
                return false;
            }
        }
        corners += mesh ? (double)copies.count * mesh->mesh.corners : 0;
    }
    return pv_mesh_check_expansion(gltf->reader, corners);
}

static bool add_copy(pv_gltf *gltf, const pv_gltf_entry *node, const node_copies *copies, size_t index)
{
    node_pose pose = at_rest;
    pv_gltf_element(&copies->translations, index, pose.translation, 3);
    pv_gltf_element(&copies->rotations, index, pose.rotation, 4);
    pv_gltf_element(&copies->scales, index, pose.scale, 3);
    pv_affine own = map_of_pose(&pose);
    pv_affine to_world = pv_affine_compose(&node->node.to_world, &own);
    const pv_gltf_entry *mesh = copies->mesh;
    pv_word name = pv_json_text(pv_json_get(node->json, "name"));
    name = name.length ? name : pv_json_text(pv_json_get(mesh->json, "name"));
    return pv_mesh_start_object(gltf->reader, name) &&
           pv_allocated(gltf->reader, pv_builder_use_label(gltf->reader->builder, PV_LABEL_GROUP, mesh->mesh.group)) &&
           pv_gltf_add_mesh(gltf, mesh->json, node->json, &to_world);
}

static bool add_nodes(pv_gltf *gltf)
{
    bool success = true;
    for (size_t i = 0; success && i < gltf->shown.count; i++) {
        node_copies copies;
        success = read_copies(gltf, shown_node(gltf, i)->json, &copies);
        for (size_t copy = 0; success && copy < copies.count; copy++) {
            success = add_copy(gltf, shown_node(gltf, i), &copies, copy);
        }
    }
    return success;
}

// ---- The camera

// It looks along its node's -z. The target is put as far away as the model is.
static void aim_camera(pv_file_camera *camera, const pv_builder *builder, const pv_affine *to_world)
{
    camera->eye = to_world->origin;
    camera->up = pv_direction_of(to_world->axes[1]);
    pv_vec3 forward = pv_direction_of(pv_scale(to_world->axes[2], -1));
    double distance = 0;
    for (size_t i = 0; i < builder->vertices.count; i++) {
        double depth = fabs(pv_dot(pv_sub(builder->vertices.items[i], camera->eye), forward));
        distance += isfinite(depth) ? depth / (double)builder->vertices.count : 0;
    }
    camera->target = pv_add(camera->eye, pv_scale(forward, distance > 0 ? distance : 1));
}

static bool read_camera(pv_gltf *gltf, const pv_gltf_entry *node, const pv_json *index)
{
    const pv_gltf_entry *entry = pv_gltf_find(gltf, PV_GLTF_CAMERAS, index, NULL);
    if (!entry) {
        return false;
    }
    bool is_flat = pv_word_equals(pv_json_text(pv_json_get(entry->json, "type")), "orthographic");
    const pv_json *lens = pv_json_get(entry->json, is_flat ? "orthographic" : "perspective");
    double tall = 0; // an angle, or half the height
    double wide = 0; // an aspect ratio, or half the width
    if (!pv_gltf_numbers(gltf, lens, is_flat ? "ymag" : "yfov", &tall, 1) ||
        !pv_gltf_numbers(gltf, lens, is_flat ? "xmag" : "aspectRatio", &wide, 1)) {
        return false;
    }
    pv_file_camera camera = {.given = true,
                             .spans_edges = true,
                             .angle = is_flat ? 40 : tall * (180 / M_PI),
                             .ortho_height = is_flat ? 2 * fabs(tall) : 0};
    double aspect = fabs(is_flat ? wide / tall : wide);
    if (aspect > 0.01 && aspect < 100) {
        camera.width = (int32_t)lround(CAMERA_SIDE * fmin(aspect, 1));
        camera.height = (int32_t)lround(CAMERA_SIDE / fmax(aspect, 1));
    }
    aim_camera(&camera, gltf->reader->builder, &node->node.to_world);
    if (!(camera.angle > 0 && camera.angle < 180 && tall != 0 && isfinite(tall) &&
          pv_length(pv_cross(pv_direction_of(pv_sub(camera.target, camera.eye)), camera.up)) > 1e-6)) {
        return pv_reader_warn(gltf->reader, pv_gltf_place(gltf, entry->json),
                              "the camera can see nothing, and is ignored");
    }
    gltf->reader->builder->camera = camera;
    return true;
}

static bool read_first_camera(pv_gltf *gltf)
{
    for (size_t i = 0; i < gltf->shown.count; i++) {
        const pv_json *index = pv_json_get(shown_node(gltf, i)->json, "camera");
        if (pv_json_is_given(index)) {
            return read_camera(gltf, shown_node(gltf, i), index);
        }
    }
    return true;
}

// ---- The file

static bool read_root(void *context, const pv_json_path *path, const pv_json *root)
{
    pv_gltf *gltf = context;
    if (path->steps[0].index > 0) {
        return PV_GLTF_FAIL(gltf, root, "the file goes on after its JSON object");
    }
    return check_version(gltf, root) && pv_gltf_begin(gltf, root) && place_scene(gltf, root) && count_corners(gltf) &&
           add_nodes(gltf) && read_first_camera(gltf) &&
           (!gltf->warned_of_lines || gltf->reader->builder->face_ends.count > 0 ||
            PV_READER_FAIL(gltf->reader, NULL, "the file has points or lines but no faces"));
}

static size_t load_size(const char *at)
{
    return (uint32_t)pv_load_eight(at);
}

// Narrows `text` to the JSON chunk.
static bool split_chunks(pv_gltf *gltf, pv_reader *text)
{
    const pv_reader *reader = gltf->reader;
    size_t size = pv_bytes_left(reader);
    if (size < GLB_HEADER + CHUNK_HEADER) {
        return PV_READER_FAIL(reader, NULL, "the file ends inside its header; it may be cut short");
    }
    if (load_size(reader->at + 4) != 2) {
        return PV_READER_FAIL(reader, NULL, "the file is GLB version %zu; convert it to 2", load_size(reader->at + 4));
    }
    size_t stated = load_size(reader->at + 8);
    if (stated > size) {
        return PV_READER_FAIL(reader, NULL, "the header counts %zu bytes, but the file has %zu; it may be cut short",
                              stated, size);
    }
    for (size_t at = GLB_HEADER; at == GLB_HEADER || at + CHUNK_HEADER <= stated;) {
        pv_word chunk = {reader->at + at + CHUNK_HEADER, load_size(reader->at + at)};
        if (chunk.length > size - at - CHUNK_HEADER) {
            return PV_READER_FAIL(reader, NULL, "a chunk runs past the end of the file");
        }
        if (at == GLB_HEADER) {
            if (memcmp(chunk.start - 4, "JSON", 4) != 0) {
                return PV_READER_FAIL(reader, NULL, "the first chunk is not JSON");
            }
            text->start = text->at = chunk.start;
            text->end = chunk.start + chunk.length;
        } else if (memcmp(chunk.start - 4, "BIN", 4) == 0 && !gltf->binary_chunk.start) {
            gltf->binary_chunk = chunk;
        }
        at += CHUNK_HEADER + chunk.length;
    }
    return true;
}

bool pv_read_gltf(pv_reader *reader)
{
    pv_gltf gltf = {.reader = reader, .is_binary = is_glb(reader)};
    pv_reader text = *reader;
    bool success = (!gltf.is_binary || split_chunks(&gltf, &text)) &&
                   pv_json_read(&text, &(pv_json_visitor){.take = read_root, .context = &gltf});
    pv_gltf_free(&gltf);
    return success;
}
