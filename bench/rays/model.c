// Takes a model's faces out of a loaded scene, so that both sides can be timed from the same arrays.

#include "race.h"

#include "geom/triangulate.h"
#include "scene/scene.h"

#include <stdio.h>
#include <string.h>

static _Noreturn void run_out(void)
{
    fputs("out of memory\n", stderr);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *memory = pv_table_alloc(count, size);
    if (!memory) {
        run_out();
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

typedef struct {
    PV_ARRAY(pv_vec3) vertices; // local
    PV_ARRAY(int32_t) triangles, corners, ring_sizes, ring_counts;
    pv_triangulation triangulation;
} collection;

#define ADD(array, value) (PV_PUSH(array, value) ? (void)0 : run_out())

static void add_triangulated(collection *all, const pv_scene *scene, uint32_t primitive)
{
    const pv_polygon *polygon = &scene->polygons[scene->primitives[primitive].vertex[0]];
    uint32_t count = 0;
    const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
    int axis = pv_dominant_axis(scene->planes[primitive].normal);
    pv_vec2 *points = allocate(count, sizeof *points);
    uint32_t *starts = allocate(polygon->ring_count + 1, sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        points[i].x = scene->vertices[corners[i]].at[(axis + 1) % 3];
        points[i].y = scene->vertices[corners[i]].at[(axis + 2) % 3];
    }
    for (uint32_t ring = 1; ring <= polygon->ring_count; ring++) {
        starts[ring] = scene->ring_starts[polygon->first_ring + ring] - scene->ring_starts[polygon->first_ring];
        ADD(all->ring_sizes, (int32_t)(starts[ring] - starts[ring - 1]));
    }
    ADD(all->ring_counts, (int32_t)polygon->ring_count);
    pv_triangulation *result = &all->triangulation;
    if (pv_triangulate(result, &(pv_flat_face){points, starts, polygon->ring_count, scene->fill_rule}) != PV_OK) {
        run_out();
    }
    size_t first_crossing = all->vertices.count;
    for (size_t i = 0; i < result->crossings.count; i++) {
        const pv_edge_crossing *crossing = &result->crossings.items[i];
        pv_vec3 from = scene->vertices[corners[crossing->from[0]]];
        ADD(all->vertices,
            pv_add(from, pv_scale(pv_sub(scene->vertices[corners[crossing->to[0]]], from), crossing->along[0])));
    }
    for (size_t i = 0; i < 3 * result->triangles.count; i++) {
        uint32_t corner = result->triangles.items[i / 3].corner[i % 3];
        ADD(all->triangles, (int32_t)(corner < count ? corners[corner] : first_crossing + corner - count));
    }
    free(points);
    free(starts);
}

static void collect(collection *all, const pv_scene *scene)
{
    for (uint32_t i = 0; i < scene->vertex_count; i++) {
        ADD(all->vertices, pv_vec3_is_finite(scene->vertices[i]) ? scene->vertices[i] : scene->low);
    }
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        uint32_t count = 0;
        const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
        bool triangle = pv_is_triangle(scene->primitives[primitive]);
        for (uint32_t i = 0; i < count; i++) {
            ADD(all->corners, (int32_t)corners[i]);
            if (triangle) {
                ADD(all->triangles, (int32_t)corners[i]);
            }
        }
        if (triangle) {
            ADD(all->ring_sizes, 3);
            ADD(all->ring_counts, 1);
        } else if (count > 0) {
            add_triangulated(all, scene, primitive);
        }
    }
    pv_triangulation_release(&all->triangulation);
}

// Destroys the scene.
static bool take_scene(model *shape, pv_scene *scene, const char *name)
{
    collection all = {0};
    collect(&all, scene);
    *shape = (model){.vertex_count = all.vertices.count,
                     .triangles = all.triangles.items,
                     .triangle_count = all.triangles.count / 3};
    shape->faces =
        (pv_mesh){.indices = all.corners.items, .index_count = all.corners.count, .face_count = all.ring_counts.count};
    if (scene->polygon_count > 0) {
        shape->faces.ring_sizes = all.ring_sizes.items;
        shape->faces.ring_counts = all.ring_counts.items;
    } else {
        free(all.ring_sizes.items);
        free(all.ring_counts.items);
    }
    // The local frame is near the origin, where float32 serves Embree too.
    shape->vertices = allocate(shape->vertex_count, 3 * sizeof(float));
    for (size_t i = 0; i < 3 * shape->vertex_count; i++) {
        shape->vertices[i] = (float)all.vertices.items[i / 3].at[i % 3];
    }
    free(all.vertices.items);
    pv_scene_destroy(scene);
    if (shape->triangle_count == 0) {
        fprintf(stderr, "%s: no flat faces\n", name);
        model_free(shape);
        return false;
    }
    finish(shape);
    return true;
}

static void finish_triangles(model *shape)
{
    shape->faces = (pv_mesh){
        .indices = shape->triangles, .index_count = 3 * shape->triangle_count, .face_count = shape->triangle_count};
    finish(shape);
}

// Hills upon hills, on a square grid, standing up like a wall so that the camera looks straight at them.
static void make_terrain(model *shape, size_t triangle_count)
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
    finish_triangles(shape);
}

// Unconnected triangles in a unit cube, each `stretch` times as long as it is wide, with a summed area of about 4.
static void make_soup(model *shape, size_t triangle_count, double stretch)
{
    *shape = (model){.vertex_count = 3 * triangle_count, .triangle_count = triangle_count};
    shape->vertices = allocate(shape->vertex_count, 3 * sizeof(float));
    shape->triangles = allocate(shape->triangle_count, 3 * sizeof(int32_t));
    double width = sqrt(40 / stretch / (double)triangle_count);
    uint64_t state = 5;
    for (size_t i = 0; i < 3 * triangle_count; i++) {
        shape->triangles[i] = (int32_t)i;
        for (size_t axis = 0; axis < 3; axis++) {
            double share = random_share(&state);
            double reach = i % 3 == 1 ? width : width * stretch;
            shape->vertices[3 * i + axis] =
                (float)(i % 3 == 0 ? share : shape->vertices[i / 3 * 9 + axis] + (share - 0.5) * reach);
        }
    }
    finish_triangles(shape);
}

// One face with a wavy, jagged outline.
static pv_scene *make_star(size_t corner_count)
{
    model star = {.vertices = allocate(corner_count, 3 * sizeof(float)),
                  .triangles = allocate(corner_count, sizeof(int32_t))};
    for (size_t i = 0; i < corner_count; i++) {
        double turn = 2 * M_PI * (double)i / (double)corner_count;
        double radius = 1 + 0.3 * sin(9 * turn) + (double)(i % 2) * 10 / (double)corner_count;
        memcpy(star.vertices + 3 * i, (float[3]){(float)(radius * cos(turn)), (float)(radius * sin(turn)), 0},
               3 * sizeof(float));
        star.triangles[i] = (int32_t)i;
    }
    star.faces = (pv_mesh){.vertices = {star.vertices, PV_FLOAT32, 0},
                           .vertex_count = corner_count,
                           .indices = star.triangles,
                           .index_count = corner_count,
                           .ring_sizes = &(int32_t){(int32_t)corner_count},
                           .face_count = 1};
    pv_scene *scene = model_commit(&star, 1);
    free(star.vertices);
    free(star.triangles);
    return scene;
}

static bool names_kind(const char *name, const char *kind, size_t *size)
{
    bool named = strncmp(name, kind, strlen(kind)) == 0;
    *size = named ? strtoul(name + strlen(kind), NULL, 10) : 0;
    return *size > 0;
}

bool model_make(model *shape, const char *name)
{
    size_t size = 0;
    if (names_kind(name, "terrain:", &size)) {
        make_terrain(shape, size);
    } else if (names_kind(name, "soup:", &size)) {
        make_soup(shape, size, 1);
    } else if (names_kind(name, "needles:", &size)) {
        make_soup(shape, size, 50);
    } else if (names_kind(name, "star:", &size)) {
        return take_scene(shape, make_star(size), name);
    } else {
        pv_error error;
        pv_scene *scene = pv_scene_load(name, NULL, &error);
        if (!scene) {
            fprintf(stderr, "%s\n", error.message);
        }
        return scene && take_scene(shape, scene, name);
    }
    return true;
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
