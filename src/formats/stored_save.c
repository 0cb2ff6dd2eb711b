// Saving a scene: put the builder back together from what commit left of it, and write its arrays.

#include "base/error.h"
#include "formats/stored.h"

typedef struct {
    char *bytes; // NULL only measures
    size_t size;
} writer;

static void put(writer *out, const void *bytes, size_t size)
{
    if (out->bytes) {
        memcpy(out->bytes + out->size, bytes, size);
    }
    out->size += size;
}

static void put_head(writer *out, const char *tag, uint64_t size)
{
    put(out, tag, PV_TAG_SIZE);
    put(out, &size, sizeof size);
}

// The arrays are borrowed. The vertices have no items where the scene's own give them back exactly.
static pv_stored_scene describe(const pv_scene *scene)
{
    pv_stored_scene stored = {*scene->source, scene->fill_rule};
    pv_builder *builder = &stored.builder;
    if (!builder->corners.items) {
        builder->corners.items = (uint32_t *)scene->primitives;
        builder->corner_normals.items = (uint32_t *)scene->triangle_normals;
        builder->face_ends.count = builder->face_ends.items ? builder->face_ends.count : 0;
    }
    if (scene->normals) {
        builder->normals.items = scene->normals + 1;
        builder->normals.count--;
    }
    builder->vertex_colors.items = scene->vertex_colors;
    builder->face_colors.items = scene->face_colors;
    builder->face_materials.items = scene->face_materials;
    builder->face_materials.count = scene->face_materials ? scene->face_count : 0;
    builder->materials.items = scene->materials;
    builder->lights.items = scene->lights;
    memcpy(builder->labels, scene->labels, sizeof builder->labels);
    return stored;
}

static void put_world_vertices(writer *out, const pv_scene *scene)
{
    for (uint32_t i = 0; i < scene->input_vertex_count; i++) {
        pv_vec3 local = scene->vertices[i];
        pv_vec3 world = pv_to_world(scene, local);
        for (int axis = 0; axis < 3; axis++) {
            world.at[axis] = world.at[axis] == 0 ? copysign(0, local.at[axis]) : world.at[axis];
        }
        put(out, &world, sizeof world);
    }
}

static void put_section(writer *out, const pv_section *section, const pv_stored_scene *stored, const pv_scene *scene)
{
    pv_any_array array = {(char *)stored, 1, 0};
    if (section->item_size) {
        memcpy(&array, (const char *)&stored->builder + section->array, sizeof array);
    }
    size_t size = array.count * pv_record_size(section);
    if (size == 0) {
        return;
    }
    put_head(out, section->tag, size);
    if (!out->bytes) {
        out->size += size;
    } else if (!array.items) {
        put_world_vertices(out, scene);
    } else if (section->fields[0].size == section->item_size) {
        put(out, array.items, size);
    } else {
        for (size_t i = 0; i < array.count; i++) {
            for (const pv_field *field = section->fields; field->size; field++) {
                put(out, array.items + i * section->item_size + field->offset, field->size);
            }
        }
    }
}

static void put_warnings(writer *out, const pv_scene *scene)
{
    size_t size = 0;
    for (size_t i = 0; i < scene->warning_count; i++) {
        size += strlen(scene->warnings[i]) + 1;
    }
    if (size > 0) {
        put_head(out, PV_WARNINGS_TAG, size);
    }
    for (size_t i = 0; i < scene->warning_count; i++) {
        put(out, scene->warnings[i], strlen(scene->warnings[i]) + 1);
    }
}

static size_t put_scene(writer out, const pv_scene *scene)
{
    pv_stored_scene stored = describe(scene);
    uint32_t version = PV_STORED_VERSION;
    put(&out, PV_STORED_MAGIC, PV_STORED_MAGIC_SIZE);
    put(&out, &version, sizeof version);
    for (const pv_section *section = pv_sections; section->tag; section++) {
        put_section(&out, section, &stored, scene);
    }
    for (size_t i = 0; i < scene->textures.samplers.count; i++) {
        put_head(&out, PV_TEXTURE_TAG, pv_store_texture(&scene->textures, i, NULL));
        out.size += pv_store_texture(&scene->textures, i, out.bytes ? out.bytes + out.size : NULL);
    }
    put_warnings(&out, scene);
    uint32_t checksum = out.bytes ? pv_stored_checksum(out.bytes, out.size) : 0;
    put(&out, &checksum, sizeof checksum);
    return out.size;
}

size_t pv_scene_saved_size(const pv_scene *scene)
{
    return scene ? put_scene((writer){0}, scene) : 0;
}

pv_status pv_scene_save(const pv_scene *scene, void *bytes, size_t size, pv_error *error)
{
    if (!scene || !bytes) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", scene ? "bytes" : "scene");
    }
    size_t needed = pv_scene_saved_size(scene);
    if (size < needed) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "size is %zu, but the scene takes %zu bytes", size, needed);
    }
    put_scene((writer){bytes, 0}, scene);
    return PV_OK;
}
