// A scene's life after commit: its warnings, what it caches, and its end.

#include "scene/scene.h"

#include <stdatomic.h>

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
        pthread_mutex_destroy(&scene->cache->lock);
    }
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

size_t pv_scene_warning_count(const pv_scene *scene)
{
    return scene ? scene->warning_count : 0;
}

const char *pv_scene_warning(const pv_scene *scene, size_t index)
{
    return index < pv_scene_warning_count(scene) ? scene->warnings[index] : NULL;
}

void *pv_scene_cached(const pv_scene *scene, pv_cache_id id, void *(*make)(const pv_scene *scene, int threads),
                      void (*destroy)(void *data), int threads)
{
    pv_cache_slot *slot = &scene->cache->slots[id];
    void *data = atomic_load_explicit(&slot->data, memory_order_acquire);
    if (data) {
        return data;
    }
    pthread_mutex_lock(&scene->cache->lock);
    data = atomic_load(&slot->data);
    if (!data) {
        data = make(scene, threads);
        slot->destroy = destroy;
        atomic_store(&slot->data, data);
    }
    pthread_mutex_unlock(&scene->cache->lock);
    return data;
}
