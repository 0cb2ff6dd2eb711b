// Takes a model's faces out of a loaded scene, so that both sides can be timed from the same arrays.

#include "race.h"

#include "scene/scene.h"

#include <stdio.h>
#include <string.h>

void *allocate(size_t count, size_t size)
{
    void *memory = pv_table_alloc(count, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memset(memory, 0, count * size);
}

static void finish(model *shape)
{
    shape->faces.vertices = (pv_reals){shape->vertices, PV_FLOAT32, 0};
    shape->faces.vertex_count = shape->vertex_count;
    for (int axis = 0; axis < 3; axis++) {
        shape->low[axis] = INFINITY;
        shape->high[axis] = -INFINITY;
        for (size_t i = 0; i < 3 * shape->triangle_count; i++) {
            float value = shape->vertices[3 * (size_t)shape->triangles[i] + axis];
            shape->low[axis] = fminf(shape->low[axis], value);
            shape->high[axis] = fmaxf(shape->high[axis], value);
        }
    }
}

bool model_load(model *shape, const char *path)
{
    pv_error error;
    pv_scene *scene = pv_scene_load(path, NULL, &error);
    if (!scene) {
        fprintf(stderr, "%s\n", error.message);
        return false;
    }
    *shape = (model){.vertex_count = scene->vertex_count, .triangle_count = scene->primitive_count};
    shape->vertices = allocate(scene->vertex_count, 12);
    shape->triangles = allocate(scene->primitive_count, 12);
    for (size_t i = 0; i < 3 * (size_t)scene->vertex_count; i++) shape->vertices[i] = (float)pv_to_world(scene, scene->vertices[i / 3]).at[i % 3];
    memcpy(shape->triangles, scene->primitives, 12 * (size_t)scene->primitive_count);
    shape->faces = (pv_mesh){.indices = shape->triangles, .index_count = 3 * shape->triangle_count, .face_count = shape->triangle_count};
    finish(shape);
    pv_scene_destroy(scene);
    return true;
}

// Hills upon hills, on a square grid, standing up like a wall so that the camera looks straight at them.
void model_make_terrain(model *shape, size_t triangle_count)
{
    size_t side = (size_t)ceil(sqrt((double)triangle_count / 2)) + 1;
    *shape = (model){.vertex_count = side * side, .triangle_count = 2 * (side - 1) * (side - 1)};
    shape->vertices = allocate(shape->vertex_count, 3 * sizeof(float));
    shape->triangles = allocate(shape->triangle_count, 3 * sizeof(int32_t));
    int32_t *corner = shape->triangles;
    for (size_t i = 0; i < side * side; i++) {
        size_t column = i % side;
        size_t row = i / side;
        double x = (double)column / (double)side;
        double y = (double)row / (double)side;
        double z = 0;
        for (int octave = 0; octave < 8; octave++) {
            double waves = 7 * pow(2.1, octave);
            z += sin(waves * (x + 0.3 * y) + octave) * sin(waves * (y - 0.4 * x) + 2 * octave) / waves;
        }
        memcpy(shape->vertices + 3 * i, (float[3]){(float)x, (float)y, (float)z}, 3 * sizeof(float));
        if (column + 1 < side && row + 1 < side) {
            int32_t here = (int32_t)i;
            int32_t above = (int32_t)(i + side);
            memcpy(corner, (int32_t[6]){here, here + 1, above + 1, here, above + 1, above}, 6 * sizeof *corner);
            corner += 6;
        }
    }
    shape->faces = (pv_mesh){.indices = shape->triangles, .index_count = 3 * shape->triangle_count, .face_count = shape->triangle_count};
    finish(shape);
}

pv_scene *model_commit(const model *shape, int threads)
{
    pv_error error;
    pv_builder *builder = pv_builder_create(&error);
    pv_scene *scene = NULL;
    if (builder && pv_builder_add_mesh(builder, &shape->faces, &error) == PV_OK) {
        scene = pv_builder_commit(builder, &(pv_scene_options){.threads = threads}, &error);
    }
    if (!scene) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return scene;
}

void model_free(model *shape)
{
    if (shape->faces.indices != shape->triangles) {
        free((void *)shape->faces.indices);
    }
    free((void *)shape->faces.ring_sizes);
    free((void *)shape->faces.ring_counts);
    free(shape->vertices);
    free(shape->triangles);
}
