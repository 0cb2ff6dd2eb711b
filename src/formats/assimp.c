// 3MF, FBX, COLLADA, IFC and 3DS, from assimp's scene. It is asked for no processing, so polygons stay whole.
// Each node with meshes is an object, and each mesh a group.

#include "base/color.h"
#include "formats/affine.h"
#include "formats/assimp_import.h"
#include "formats/formats.h"
#include "formats/image.h"
#include "formats/mesh.h"
#include "formats/text.h"
#include "geom/bounds.h"

enum { DIFFUSE_TEXTURE = 1, SNIFFED_BYTES = 4096 };

typedef struct {
    double corners;
    int32_t group;
} mesh_facts;

typedef struct {
    pv_reader *reader;
    pv_ai_calls calls;
    const pv_ai_scene *scene;
    bool is_srgb;
    mesh_facts *meshes;
    int32_t *materials; // 0 until first used
    pv_bounds bounds;
} foreign_model;

static pv_word word_of(const pv_ai_string *string)
{
    return (pv_word){string->text, strnlen(string->text, sizeof string->text)};
}

// ---- Materials

// "*3" names a picture within the file.
static bool read_texture(const foreign_model *model, const pv_ai_string *name, int32_t *texture)
{
    uint64_t index = 0;
    if (name->text[0] != '*' || *pv_parse_digits(name->text + 1, &index) || index >= model->scene->texture_count) {
        return pv_image_read(model->reader, word_of(name), texture);
    }
    const pv_ai_texture *picture = model->scene->textures[index];
    return pv_image_decode(model->reader, name->text, (pv_word){picture->bytes, picture->height ? 0 : picture->width},
                           texture);
}

static bool add_material(foreign_model *model, unsigned index)
{
    const void *source = model->scene->materials[index];
    const pv_ai_calls *calls = &model->calls;
    pv_ai_string name = {0};
    pv_ai_string picture = {0};
    float color[3] = {0};
    float opacity = 1;
    calls->get_string(source, "?mat.name", 0, 0, &name);
    calls->get_floats(source, "$mat.opacity", 0, 0, &opacity, &(unsigned){1});
    bool has_color = calls->get_floats(source, "$clr.diffuse", 0, 0, color, &(unsigned){3}) == 0;
    has_color &= strcmp(name.text, "DefaultMaterial") != 0 && strcmp(name.text, "%%%DEFAULT") != 0; // assimp's own
    int32_t texture = 0;
    if (!model->reader->options.no_textures &&
        calls->get_string(source, "$tex.file", DIFFUSE_TEXTURE, 0, &picture) == 0 &&
        !read_texture(model, &picture, &texture)) {
        return false;
    }
    // In these formats a picture takes the colour's place. Exporters disagree on whether 0 or 1 is opaque.
    pv_vec3 diffuse = texture ? pv_vec3_make(1, 1, 1) : pv_vec3_make(color[0], color[1], color[2]);
    pv_material material = pv_matte_material(diffuse.at, model->is_srgb, opacity > 0 ? opacity : 1);
    material.texture = texture;
    return pv_mesh_add_material(model->reader,
                                has_color || texture ? &material : model->reader->builder->materials.items,
                                word_of(&name), &model->materials[index]);
}

// ---- Meshes

static pv_vec3 widen(const float xyz[3])
{
    return pv_vec3_make(xyz[0], xyz[1], xyz[2]);
}

static bool add_vertices(foreign_model *model, const pv_ai_mesh *mesh, const pv_affine *to_world)
{
    pv_reader *reader = model->reader;
    pv_affine for_normals = pv_affine_for_normals(to_world);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        pv_vec3 vertex = pv_affine_point(to_world, widen(mesh->vertices[i]));
        if (pv_vec3_is_finite(vertex)) {
            pv_bounds_add(&model->bounds, vertex);
        }
        if (!pv_mesh_add_vertex(reader, NULL, vertex) ||
            (mesh->normals &&
             !pv_mesh_add_normal(reader,
                                 pv_direction_of(pv_affine_vector(&for_normals, widen(mesh->normals[i]))).at))) {
            return false;
        }
        if (mesh->colors[0]) {
            pv_vec3 color = widen(mesh->colors[0][i]);
            for (int k = 0; k < 3; k++) {
                color.at[k] = pv_srgb_to_linear(color.at[k]);
            }
            if (!pv_mesh_color_last_vertex(reader, color.at)) {
                return false;
            }
        }
    }
    return true;
}

static bool add_mesh(foreign_model *model, const pv_ai_mesh *mesh, const pv_affine *to_world)
{
    pv_reader *reader = model->reader;
    pv_builder *builder = reader->builder;
    size_t first_vertex = builder->vertices.count;
    size_t first_normal = builder->normals.count;
    bool has_material = mesh->material < model->scene->material_count;
    if ((has_material && !model->materials[mesh->material] && !add_material(model, mesh->material)) ||
        !add_vertices(model, mesh, to_world)) {
        return false;
    }
    int32_t material = has_material ? model->materials[mesh->material] : 0;
    bool has_uvs = mesh->uvs[0] && builder->materials.items[material].texture;
    bool mirrors = pv_affine_mirrors(to_world);
    for (size_t i = 0; i < mesh->face_count; i++) {
        const pv_ai_face *face = &mesh->faces[i];
        if (face->count < 3) { // a point or a line
            continue;
        }
        for (size_t k = 0; k < face->count; k++) {
            size_t index = face->indices[mirrors && k > 0 ? face->count - k : k];
            if (index >= mesh->vertex_count) {
                pv_mesh_report_index(reader, NULL, (double)index, mesh->vertex_count);
                return false;
            }
            size_t corner = builder->corners.count;
            if ((has_uvs && !pv_mesh_set_uv(reader, corner, mesh->uvs[0][index][0], mesh->uvs[0][index][1])) ||
                (mesh->normals &&
                 !PV_SET_OPTIONAL(reader, builder->corner_normals, corner, (uint32_t)(first_normal + index + 1))) ||
                !pv_mesh_add_corner(reader, first_vertex + index)) {
                return false;
            }
        }
        if (!pv_mesh_end_face(reader, NULL, face->count) || !pv_mesh_set_material(reader, material)) {
            return false;
        }
    }
    return true;
}

// ---- Nodes

static bool count_corners(const foreign_model *model, const pv_ai_node *node, int depth, double *corners)
{
    for (size_t i = 0; i < node->mesh_count; i++) {
        if (node->meshes[i] >= model->scene->mesh_count || !model->scene->meshes[node->meshes[i]]->vertices) {
            return PV_READER_FAIL(model->reader, NULL, "a node uses a mesh that the file lacks");
        }
        *corners += model->meshes[node->meshes[i]].corners;
    }
    bool success = pv_mesh_check_depth(model->reader, depth);
    for (size_t i = 0; success && i < node->child_count; i++) {
        success = count_corners(model, node->children[i], depth + 1, corners);
    }
    return success;
}

static bool add_node(foreign_model *model, const pv_ai_node *node, const pv_affine *parent)
{
    double matrix[16];
    for (size_t i = 0; i < PV_LENGTH(matrix); i++) {
        matrix[i] = node->matrix[i];
    }
    pv_affine own = pv_affine_from(matrix, false);
    pv_affine to_world = pv_affine_compose(parent, &own);
    pv_reader *reader = model->reader;
    bool success = node->mesh_count == 0 || pv_mesh_start_object(reader, word_of(&node->name));
    for (size_t i = 0; success && i < node->mesh_count; i++) {
        unsigned mesh = node->meshes[i];
        success =
            pv_allocated(reader, pv_builder_use_label(reader->builder, PV_LABEL_GROUP, model->meshes[mesh].group)) &&
            add_mesh(model, model->scene->meshes[mesh], &to_world);
    }
    for (size_t i = 0; success && i < node->child_count; i++) {
        success = add_node(model, node->children[i], &to_world);
    }
    return success;
}

static bool warn_of_rounding(const foreign_model *model)
{
    double reach = pv_bounds_reach(model->bounds);
    return model->reader->builder->face_ends.count == 0 ||
           !(reach > 1000 * pv_max_norm(pv_sub(model->bounds.high, model->bounds.low))) ||
           pv_reader_warn(model->reader, NULL,
                          "assimp keeps 7 digits, so this far from the origin vertices may be off by %.1g",
                          reach * 0x1p-24);
}

static bool add_scene(foreign_model *model)
{
    const pv_ai_scene *scene = model->scene;
    for (size_t i = 0; i < scene->mesh_count; i++) {
        const pv_ai_mesh *mesh = scene->meshes[i];
        for (size_t face = 0; face < mesh->face_count; face++) {
            model->meshes[i].corners += mesh->faces[face].count;
        }
        model->meshes[i].corners = fmax(model->meshes[i].corners, mesh->vertex_count);
        if (!pv_mesh_add_label(model->reader, PV_LABEL_GROUP, word_of(&mesh->name), &model->meshes[i].group)) {
            return false;
        }
    }
    double corners = 0;
    const pv_affine world = pv_affine_identity();
    return !scene->root ||
           (count_corners(model, scene->root, 1, &corners) && pv_mesh_check_expansion(model->reader, corners) &&
            add_node(model, scene->root, &world) && warn_of_rounding(model));
}

static bool read_foreign(pv_reader *reader, const char *ending, bool is_srgb)
{
    foreign_model model = {.reader = reader, .is_srgb = is_srgb, .bounds = pv_bounds_empty()};
    model.scene = pv_assimp_import(reader, ending, &model.calls);
    if (!model.scene) {
        return false;
    }
    model.meshes = calloc((size_t)model.scene->mesh_count + 1, sizeof *model.meshes);
    model.materials = calloc((size_t)model.scene->material_count + 1, sizeof *model.materials);
    bool success = pv_allocated(reader, model.meshes && model.materials) && add_scene(&model);
    free(model.meshes);
    free(model.materials);
    model.calls.release(model.scene);
    return success;
}

// ---- The formats

static bool has_within(const pv_reader *reader, size_t bytes, const char *text)
{
    return memmem(reader->at, pv_bytes_left(reader) < bytes ? pv_bytes_left(reader) : bytes, text, strlen(text));
}

bool pv_is_3mf(pv_reader reader)
{
    return pv_starts_with(reader.at, "pk\3\4") && has_within(&reader, SIZE_MAX, "3D/");
}

bool pv_is_fbx(pv_reader reader)
{
    return pv_starts_with(reader.at, "kaydara fbx") || pv_starts_with(reader.at, "; fbx");
}

bool pv_is_dae(pv_reader reader)
{
    return has_within(&reader, SNIFFED_BYTES, "<COLLADA");
}

bool pv_is_ifc(pv_reader reader)
{
    return pv_starts_with(reader.at, "iso-10303-21") && has_within(&reader, SNIFFED_BYTES, "'IFC");
}

// The main chunk, which is as long as the file.
bool pv_is_3ds(pv_reader reader)
{
    return memcmp(reader.at, "MM", 2) == 0 && (uint32_t)pv_load_eight(reader.at + 2) == pv_bytes_left(&reader);
}

bool pv_read_3mf(pv_reader *reader)
{
    reader->builder->up = pv_vec3_make(0, 0, 1);
    return read_foreign(reader, "3mf", true);
}

bool pv_read_fbx(pv_reader *reader)
{
    return read_foreign(reader, "fbx", false);
}

bool pv_read_dae(pv_reader *reader)
{
    return read_foreign(reader, "dae", false);
}

bool pv_read_ifc(pv_reader *reader)
{
    return read_foreign(reader, "ifc", true);
}

bool pv_read_3ds(pv_reader *reader)
{
    return read_foreign(reader, "3ds", true);
}
