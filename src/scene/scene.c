// A scene's life after commit: its warnings, what it caches, and its end.

#include "scene/scene.h"

#include <stdatomic.h>
#include <unistd.h>

void pv_scene_destroy(pv_scene *scene)
{
    if (!scene) {
        return;
    }
    if (scene->cache) {
        for (pv_cache_slot *slot = scene->cache->slots; slot < scene->cache->slots + PV_CACHE_SLOTS; slot++) {
            void *data = atomic_load(&slot->data);
            if (data) {
                slot->destroy(data);
            }
        }
    }
    pv_builder_destroy(scene->source);
    for (size_t i = 0; i < scene->warning_count; i++) {
        free(scene->warnings[i]);
    }
    void *tables[] = {scene->vertices,         scene->primitives,      scene->planes,
                      scene->primitive_faces,  scene->face_primitives, scene->polygons,
                      scene->ring_starts,      scene->polygon_corners, scene->quadrics,
                      scene->materials,        scene->face_materials,  scene->face_colors,
                      scene->vertex_colors,    scene->normals,         scene->triangle_normals,
                      scene->polygon_normals,  scene->lights,          scene->cache,
                      (void *)scene->warnings, scene->mappings,        scene->polygon_uv_offsets};
    for (size_t i = 0; i < PV_LENGTH(tables); i++) {
        free(tables[i]);
    }
    pv_textures_free(&scene->textures);
    for (int kind = 0; kind < PV_LABEL_KINDS; kind++) {
        pv_labels_free(&scene->labels[kind]);
    }
    free(scene);
}

size_t pv_scene_face_count(const pv_scene *scene)
{
    return scene ? scene->face_count : 0;
}

size_t pv_scene_warning_count(const pv_scene *scene)
{
    return scene ? scene->warning_count : 0;
}

const char *pv_scene_warning(const pv_scene *scene, size_t index)
{
    return index < pv_scene_warning_count(scene) ? scene->warnings[index] : NULL;
}

// Not a mutex: a child of fork() would inherit it locked, without the thread that could unlock it.
static void lock(pv_cache *cache)
{
    pid_t process = getpid();
    while (atomic_exchange(&cache->locked_by, process) == process) {
        usleep(200);
    }
}

void *pv_scene_cached(const pv_scene *scene, pv_cache_id id, void *(*make)(const pv_scene *scene, int threads),
                      void (*destroy)(void *data), int threads)
{
    pv_cache_slot *slot = &scene->cache->slots[id];
    void *data = pv_scene_peek(scene, id);
    if (data) {
        return data;
    }
    lock(scene->cache);
    data = atomic_load(&slot->data);
    if (!data) {
        data = make(scene, threads);
        slot->destroy = destroy;
        atomic_store(&slot->data, data);
    }
    atomic_store(&scene->cache->locked_by, 0);
    return data;
}
