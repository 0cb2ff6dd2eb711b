// Commit: judge the faces, choose the local frame, and freeze the tables. The scene takes over the builder's arrays
// where it can, so a mesh of plain triangles is never copied.

#include "base/error.h"
#include "base/parallel.h"
#include "geom/triangulate.h"
#include "scene/batch.h"
#include "scene/triangles.h"

typedef struct {
    pv_builder *builder;
    pv_scene *scene;
    int threads;
    size_t batch_count;
    pv_batch *batches;
    pv_table_sizes total;
} commit_state;

// Hands over an array's memory. Its count stays, for those who number things after it.
static void *take_items(void *items_pointer)
{
    void *items = NULL;
    void *none = NULL;
    memcpy((void *)&items, items_pointer, sizeof items);
    memcpy(items_pointer, (void *)&none, sizeof none);
    return items;
}

#define TAKE(array) take_items((void *)&(array).items)

// Makes each optional array empty or whole, and the normals what the scene promises.
static bool complete_shading(pv_builder *builder)
{
    for (size_t i = 0; i < builder->materials.count; i++) {
        pv_material *material = &builder->materials.items[i];
        material->ior = material->ior > 0 ? material->ior : 1;
    }
    if (builder->normals.count == 0 || builder->corner_normals.count == 0) {
        builder->normals.count = builder->corner_normals.count = 0;
    } else {
        if (!PV_PAD(builder->corner_normals, builder->corners.count) || !PV_RESERVE(builder->normals, 1)) {
            return false;
        }
        pv_float4 *normals = builder->normals.items;
        for (size_t i = builder->normals.count++; i > 0; i--) {
            normals[i] = pv_shading_normal(pv_vec3_of_floats(normals[i - 1]));
        }
        normals[PV_NO_NORMAL] = (pv_float4){{0}};
    }
    // The scene may take these over as its triangles, which are read a word past their end.
    return PV_RESERVE(builder->corners, 1) &&
           (!builder->corner_normals.count || PV_RESERVE(builder->corner_normals, 1)) &&
           (!builder->corner_uvs.count || PV_PAD(builder->corner_uvs, builder->corners.count)) &&
           (!builder->vertex_colors.count || PV_PAD(builder->vertex_colors, builder->vertices.count)) &&
           (!builder->face_colors.count || PV_PAD(builder->face_colors, builder->face_ends.count)) &&
           (!builder->face_materials.count || PV_PAD(builder->face_materials, builder->face_ends.count));
}

static bool judge_job(void *context, size_t index, int worker)
{
    (void)worker;
    commit_state *commit = context;
    pv_batch *batch = &commit->batches[index];
    batch->first_face = (uint32_t)(index * PV_BATCH_FACES);
    batch->end_face = index + 1 < commit->batch_count ? batch->first_face + PV_BATCH_FACES : commit->scene->face_count;
    pv_batch_judge(batch, commit->builder, commit->scene);
    return batch->status == PV_OK;
}

static void choose_frame(pv_scene *scene, pv_bounds bounds)
{
    for (int axis = 0; axis < 3; axis++) {
        double low = bounds.low.at[axis];
        double high = bounds.high.at[axis];
        double middle = low / 2 + high / 2;
        // Sterbenz: the difference of two numbers within a factor of two of each other is exact.
        bool far = middle > 0 ? low >= middle / 2 : high <= middle / 2;
        scene->center.at[axis] = far ? middle : 0;
    }
    double reach = pv_bounds_reach((pv_bounds){pv_sub(bounds.low, scene->center), pv_sub(bounds.high, scene->center)});
    scene->scale = reach > 0 ? pv_unit_scale(reach / 2) / 4 : 1;
    scene->low = pv_to_local(scene, bounds.low);
    scene->high = pv_to_local(scene, bounds.high);
}

// Adds up the batches, and reports the first that failed.
static pv_status tally(commit_state *commit, pv_error *error)
{
    pv_scene *scene = commit->scene;
    pv_table_sizes *total = &commit->total;
    pv_bounds bounds = pv_bounds_empty();
    for (pv_batch *batch = commit->batches; batch < commit->batches + commit->batch_count; batch++) {
        if (batch->status) {
            return pv_fail_triangulation(error, batch->status, batch->failed_face);
        }
        batch->before = *total;
        total->primitives += pv_batch_primitive_count(batch);
        total->polygons += batch->polygons.count;
        total->rings += batch->ring_ends.count;
        total->corners += batch->corners.count;
        total->quadrics += batch->quadrics.count;
        total->added += batch->added.count;
        pv_bounds_join(&bounds, batch->bounds);
        for (int kind = 0; kind < PV_FACE_KINDS; kind++) {
            scene->kind_counts[kind] += batch->kind_counts[kind];
        }
    }
    if (total->primitives > 0) {
        if (pv_bounds_reach(bounds) > 1e300) {
            return pv_fail(error, PV_ERROR_LIMIT, "a face reaches %g, but coordinates must stay within 1e300",
                           pv_bounds_reach(bounds));
        }
        choose_frame(scene, bounds);
    }
    pv_status status = pv_check_count(0, total->primitives, "triangles and polygons", error);
    return status ? status : pv_check_count(commit->builder->vertices.count, total->added, "vertices", error);
}

// The local frame is exact within the scene's bounds, but may round a corner that adds no area to its face.
// Then the builder keeps the vertices as they were given.
static bool localize_vertices(pv_scene *scene, pv_builder *builder)
{
    size_t count = scene->input_vertex_count;
    size_t moved = pv_triangle_kernels_of(scene)->localize(scene);
    if (moved == count) {
        return true;
    }
    pv_vec3 *given = builder->vertices.items = malloc(count * sizeof(pv_vec3));
    for (size_t i = 0; given && i < count; i++) {
        given[i] = i < moved ? pv_to_world(scene, scene->vertices[i]) : scene->vertices[i];
        scene->vertices[i] = pv_to_local(scene, given[i]);
    }
    return given != NULL;
}

static bool take_from_builder(pv_scene *scene, pv_builder *builder, size_t added)
{
    if (!PV_RESERVE(builder->vertices, added) || (builder->normals.count && !PV_RESERVE(builder->normals, added)) ||
        (builder->vertex_colors.count && !PV_RESERVE(builder->vertex_colors, added))) {
        return false;
    }
    scene->input_vertex_count = (uint32_t)builder->vertices.count;
    scene->vertex_count = (uint32_t)(builder->vertices.count + added);
    scene->vertices = TAKE(builder->vertices);
    scene->normals = builder->normals.count ? TAKE(builder->normals) : NULL;
    scene->vertex_colors = builder->vertex_colors.count ? TAKE(builder->vertex_colors) : NULL;
    scene->face_colors = builder->face_colors.count ? TAKE(builder->face_colors) : NULL;
    for (size_t i = 0; i < builder->face_materials.count && !scene->face_materials; i++) {
        scene->face_materials = builder->face_materials.items[i] != 0 ? TAKE(builder->face_materials) : NULL;
    }
    scene->material_count = (uint32_t)builder->materials.count;
    scene->materials = TAKE(builder->materials);
    scene->light_count = (uint32_t)builder->lights.count;
    scene->lights = TAKE(builder->lights);
    scene->warning_count = builder->warnings.count;
    scene->warnings = (char **)TAKE(builder->warnings);
    builder->warnings.count = 0;
    memcpy(scene->ambient, builder->ambient, sizeof scene->ambient);
    memcpy(scene->background, builder->background, sizeof scene->background);
    scene->has_background = builder->has_background;
    scene->up = builder->up;
    scene->camera = builder->camera;
    scene->textures = builder->textures;
    builder->textures = (pv_textures){0};
    memcpy(scene->labels, builder->labels, sizeof scene->labels);
    memset(builder->labels, 0, sizeof builder->labels);
    return localize_vertices(scene, builder);
}

static void *new_table(size_t count, size_t item_size, bool *whole)
{
    void *table = pv_table_alloc(count, item_size);
    *whole = *whole && table;
    return table;
}

static bool make_tables(commit_state *commit)
{
    pv_scene *scene = commit->scene;
    pv_table_sizes total = commit->total;
    scene->primitive_count = (uint32_t)total.primitives;
    scene->polygon_count = (uint32_t)total.polygons;
    scene->quadric_count = (uint32_t)total.quadrics;
    bool plain = commit->batch_count > 0 && total.primitives == scene->face_count;
    for (size_t i = 0; i < commit->batch_count; i++) {
        plain = plain && commit->batches[i].plain;
    }
    bool whole = true;
    scene->primitives =
        plain ? TAKE(commit->builder->corners) : new_table(total.primitives, sizeof(pv_primitive), &whole);
    scene->planes = new_table(total.primitives, sizeof(pv_plane), &whole);
    scene->polygons = new_table(total.polygons, sizeof(pv_polygon), &whole);
    scene->ring_starts = new_table(total.rings + 1, sizeof(uint32_t), &whole);
    scene->polygon_corners = new_table(total.corners, sizeof(uint32_t), &whole);
    scene->quadrics = new_table(total.quadrics, sizeof(pv_quadric), &whole);
    if (scene->normals) {
        scene->triangle_normals =
            plain ? TAKE(commit->builder->corner_normals) : new_table(total.primitives, sizeof(pv_primitive), &whole);
        scene->polygon_normals = new_table(total.corners, sizeof(uint32_t), &whole);
    }
    if (total.primitives != scene->face_count || scene->kind_counts[PV_FACE_DEGENERATE] > 0) {
        scene->primitive_faces = new_table(total.primitives, sizeof(int32_t), &whole);
        scene->face_primitives = new_table((size_t)scene->face_count + 1, sizeof(uint32_t), &whole);
    }
    return whole;
}

// A ring's end is the next one's start, so batches share entries and cannot write them side by side.
static void join_ranges(commit_state *commit)
{
    pv_scene *scene = commit->scene;
    scene->ring_starts[0] = 0;
    for (const pv_batch *batch = commit->batches; batch < commit->batches + commit->batch_count; batch++) {
        for (size_t i = 0; i < batch->ring_ends.count; i++) {
            scene->ring_starts[batch->before.rings + i + 1] =
                (uint32_t)batch->before.corners + batch->ring_ends.items[i];
        }
    }
    if (scene->face_primitives) {
        scene->face_primitives[scene->face_count] = scene->primitive_count;
    }
}

static bool place_job(void *context, size_t index, int worker)
{
    (void)worker;
    commit_state *commit = context;
    pv_batch_place(&commit->batches[index], commit->builder, commit->scene);
    return true;
}

// Far from the origin, world bounds of a curved surface were rounded more coarsely than local ones are.
static void bound_quadrics(pv_scene *scene)
{
    for (uint32_t i = 0; i < scene->quadric_count; i++) {
        pv_bounds bounds;
        pv_quadric_bounds(&scene->quadrics[i], &bounds.low, &bounds.high);
        scene->low = pv_vec3_min(scene->low, bounds.low);
        scene->high = pv_vec3_max(scene->high, bounds.high);
    }
}

static pv_status fill_scene(commit_state *commit, pv_error *error)
{
    pv_scene *scene = commit->scene;
    pv_status status = pv_isa_choose(&scene->isa, error);
    if (status) {
        return status;
    }
    scene->cache = calloc(1, sizeof *scene->cache);
    if (!scene->cache) {
        return pv_fail_memory(error);
    }
    if (!complete_shading(commit->builder)) {
        return pv_fail_memory(error);
    }
    pv_parallel_for(commit->threads, commit->batch_count, judge_job, commit);
    status = tally(commit, error);
    if (status) {
        return status;
    }
    const uint32_t *corners = commit->builder->corners.items; // the scene may take them over
    if (!take_from_builder(scene, commit->builder, commit->total.added) || !make_tables(commit)) {
        return pv_fail_memory(error);
    }
    join_ranges(commit);
    pv_parallel_for(commit->threads, commit->batch_count, place_job, commit);
    bound_quadrics(scene);
    return pv_map_textures(scene, commit->builder, corners) ? PV_OK : pv_fail_memory(error);
}

static pv_scene *make_scene(pv_builder *builder, pv_scene_options options, pv_error *error)
{
    commit_state commit = {.builder = builder,
                           .scene = calloc(1, sizeof(pv_scene)),
                           .threads = options.threads,
                           .batch_count = (builder->face_ends.count + PV_BATCH_FACES - 1) / PV_BATCH_FACES};
    commit.batches = calloc(commit.batch_count + 1, sizeof(pv_batch));
    pv_status status = commit.scene && commit.batches ? PV_OK : pv_fail_memory(error);
    if (!status) {
        *commit.scene =
            (pv_scene){.fill_rule = options.fill_rule, .scale = 1, .face_count = (uint32_t)builder->face_ends.count};
        status = fill_scene(&commit, error);
    }
    for (size_t i = 0; commit.batches && i < commit.batch_count; i++) {
        pv_batch *batch = &commit.batches[i];
        free(batch->dropped.items);
        free(batch->primitives.items);
        free(batch->polygons.items);
        free(batch->ring_ends.items);
        free(batch->corners.items);
        free(batch->quadrics.items);
        free(batch->added.items);
    }
    free(commit.batches);
    if (status) {
        pv_scene_destroy(commit.scene);
        return NULL;
    }
    return commit.scene;
}

pv_scene *pv_builder_commit(pv_builder *builder, const pv_scene_options *options, pv_error *error)
{
    pv_scene_options chosen = options ? *options : (pv_scene_options){0};
    pv_scene *scene = NULL;
    if (!builder) {
        pv_fail(error, PV_ERROR_ARGUMENT, "builder is NULL");
    } else if (chosen.fill_rule != PV_FILL_EVENODD && chosen.fill_rule != PV_FILL_NONZERO) {
        pv_fail(error, PV_ERROR_ARGUMENT, "options.fill_rule is neither PV_FILL_EVENODD nor PV_FILL_NONZERO");
    } else if (chosen.threads < 0) {
        pv_fail(error, PV_ERROR_ARGUMENT, "options.threads is %d, but must be positive, or 0 for all cores",
                chosen.threads);
    } else {
        scene = make_scene(builder, chosen, error);
    }
    if (!scene) {
        pv_builder_destroy(builder);
        return NULL;
    }
    if (!builder->corners.items && builder->corners.count > 0) {
        free(TAKE(builder->face_ends)); // all are triangles
    }
    scene->source = builder;
    return scene;
}
