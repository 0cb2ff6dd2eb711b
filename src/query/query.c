// The public ray queries: check the arguments, describe the job, and hand it to the scene's kernels.

#include "base/error.h"
#include "bsp/bsp.h"
#include "query/job.h"
#include "scene/camera.h"

static const pv_query_options DEFAULT_OPTIONS = {0};

static pv_status explain(pv_status status, pv_error *error)
{
    return status == PV_OK ? PV_OK : status == PV_ERROR_MEMORY ? pv_fail_memory(error) : pv_fail_cancelled(error);
}

static pv_status fail_null(pv_error *error, const char *name)
{
    pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", name);
    return PV_ERROR_ARGUMENT;
}

static pv_status check_type(pv_real_type type, const char *name, pv_error *error)
{
    if (type != PV_FLOAT64 && type != PV_FLOAT32) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the type of %s is neither PV_FLOAT64 nor PV_FLOAT32", name);
    }
    return PV_OK;
}

// Puts the defaults in place of NULL.
static inline pv_status check_options(const pv_scene *scene, const pv_query_options **options, pv_error *error)
{
    *options = *options ? *options : &DEFAULT_OPTIONS;
    if (!scene) {
        return fail_null(error, "scene");
    }
    if ((unsigned)(*options)->accel >= PV_ACCEL_KINDS) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "accel is %d, which is not a pv_accel", (int)(*options)->accel);
    }
    if ((*options)->threads < 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "threads is %d; it must be 0, for all cores, or more",
                       (*options)->threads);
    }
    pv_error refusal;
    if ((*options)->accel == PV_ACCEL_BSP && !pv_bsp_of(scene, &refusal)) {
        return pv_fail(error, refusal.status, "%s", refusal.message);
    }
    return PV_OK;
}

// Spells the stride out, with 0 for a broadcast row.
static pv_status check_column(pv_ray_column *column, size_t numbers, const char *name, pv_error *error)
{
    pv_reals *rows = &column->rows;
    if (!rows->data) {
        return numbers == 1 ? PV_OK : fail_null(error, name);
    }
    ptrdiff_t packed = pv_reals_row_size(rows, numbers);
    rows->stride = column->broadcast ? 0 : rows->stride ? rows->stride : packed;
    if (rows->stride != 0 && rows->stride > -packed && rows->stride < packed) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the stride of %s is %td, but a row takes %td bytes", name,
                       rows->stride, packed);
    }
    return check_type(rows->type, name, error);
}

static pv_status run_job(pv_query_job *job, const pv_query_options *options, pv_error *error)
{
    pv_status status = check_options(job->scene, &options, error);
    if (status != PV_OK || job->source.count == 0) {
        return status;
    }
    job->options = *options;
    status = pv_has_few_rays(job) ? pv_run_few_rays(job) : PV_ISA_SELECT(pv_batch, job->scene->isa)->run(job);
    return explain(status, error);
}

// `result` is the job's one result array.
static pv_status run_batch(pv_query_job *job, const pv_ray_batch *rays, const pv_query_options *options,
                           const void *result, pv_error *error)
{
    if (!rays) {
        return fail_null(error, "rays");
    }
    pv_ray_source *source = &job->source;
    *source =
        (pv_ray_source){rays->count, rays->origins, rays->directions, rays->tmin, rays->tmax, rays->ignore, NULL, 0, 0};
    if (rays->count > 0) {
        if (!result) {
            return fail_null(error, "the array for the results");
        }
        if (check_column(&source->origins, 3, "origins", error) != PV_OK ||
            check_column(&source->directions, 3, "directions", error) != PV_OK ||
            check_column(&source->tmin, 1, "tmin", error) != PV_OK ||
            check_column(&source->tmax, 1, "tmax", error) != PV_OK) {
            return PV_ERROR_ARGUMENT;
        }
        source->row_length = pv_find_row_length(source);
    }
    return run_job(job, options, error);
}

pv_status pv_scene_prepare(const pv_scene *scene, const pv_query_options *options, size_t *bytes, pv_error *error)
{
    pv_status status = check_options(scene, &options, error);
    return status != PV_OK ? status
                           : explain(PV_ISA_SELECT(pv_batch, scene->isa)->prepare(scene, options, bytes), error);
}

pv_status pv_intersect(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                       const pv_hits *hits, pv_error *error)
{
    if (hits && check_type(hits->type, "hits", error) != PV_OK) {
        return PV_ERROR_ARGUMENT;
    }
    return run_batch(&(pv_query_job){.scene = scene, .hits = hits}, rays, options, hits, error);
}

pv_status pv_occluded(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options, bool *occluded,
                      pv_error *error)
{
    return run_batch(&(pv_query_job){.scene = scene, .occluded = occluded}, rays, options, occluded, error);
}

pv_status pv_count(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options, int32_t *counts,
                   pv_error *error)
{
    return run_batch(&(pv_query_job){.scene = scene, .counts = counts}, rays, options, counts, error);
}

pv_status pv_intersect_all(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                           pv_real_type type, unsigned fields, pv_hit_list *list, pv_error *error)
{
    if (!list) {
        return fail_null(error, "list");
    }
    *list = (pv_hit_list){.hits.type = type};
    pv_status status = check_type(type, "hits", error);
    if (status == PV_OK) {
        status = run_batch(&(pv_query_job){.scene = scene, .list = list, .fields = fields}, rays, options, list, error);
    }
    if (status != PV_OK) {
        pv_hit_list_free(list);
    }
    return status;
}

void pv_hit_list_free(pv_hit_list *list)
{
    if (list) {
        free(list->ray);
        free(list->hits.t);
        free(list->hits.face);
        free(list->hits.point);
        free(list->hits.normal);
        free(list->hits.barycentric);
        *list = (pv_hit_list){0};
    }
}

typedef enum { HAS_INSIDE, IS_OPEN, IS_OVERFILLED } enclosure;

static void *judge_enclosure(const pv_scene *scene, int threads)
{
    (void)threads;
    // Under the nonzero rule a self-crossing face has edges inside its fill, so matching edges prove nothing.
    bool may_overfill = scene->fill_rule == PV_FILL_NONZERO && scene->kind_counts[PV_FACE_TANGLED] > 0;
    pv_info info = {0};
    pv_status status = may_overfill ? pv_scene_info(scene, &info, NULL) : pv_scene_is_closed(scene, &info.closed, NULL);
    enclosure *verdict = status == PV_ERROR_MEMORY ? NULL : malloc(sizeof *verdict);
    if (verdict) {
        *verdict = status != PV_OK || (info.closed && info.self_crossing > 0) ? IS_OVERFILLED
                   : info.closed                                              ? HAS_INSIDE
                                                                              : IS_OPEN;
    }
    return verdict;
}

pv_status pv_contains(const pv_scene *scene, const pv_reals *points, size_t count, const pv_query_options *options,
                      bool *inside, pv_error *error)
{
    pv_status status = points ? check_options(scene, &options, error) : fail_null(error, "points");
    if (status != PV_OK) {
        return status;
    }
    const enclosure *verdict = pv_scene_cached(scene, PV_CACHE_CLOSED, judge_enclosure, free, options->threads);
    if (!verdict) {
        return pv_fail_memory(error);
    }
    if (*verdict == IS_OVERFILLED) {
        return pv_fail(
            error, PV_ERROR_ARGUMENT,
            "under the nonzero rule, faces that cross themselves do not close the surface; use the evenodd rule");
    }
    if (*verdict == IS_OPEN) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "the surface is not closed, so it has no inside: some edge borders an odd number of faces");
    }
    // The exact rule makes any direction right. One for all scenes gives a point on a shared face to one of them.
    static const double UPWARDS[3] = {0, 0, 1};
    pv_ray_batch rays = {.count = count, .origins = {*points, false}, .directions = {{UPWARDS, PV_FLOAT64, 0}, true}};
    if (count > 0 && check_column(&rays.origins, 3, "points", error) != PV_OK) {
        return PV_ERROR_ARGUMENT;
    }
    pv_query_options both_sides = *options;
    both_sides.cull_back = false;
    return run_batch(&(pv_query_job){.scene = scene, .odd = inside}, &rays, &both_sides, inside, error);
}

static pv_status describe_camera(pv_ray_source *source, const pv_camera *camera, pv_real_type type, pv_error *error)
{
    if (!camera) {
        return fail_null(error, "camera");
    }
    pv_status status = pv_camera_check(camera, error);
    *source = (pv_ray_source){.count = (size_t)camera->width * (size_t)camera->height,
                              .camera = camera,
                              .camera_type = type,
                              .row_length = (size_t)camera->width};
    return status != PV_OK ? status : check_type(type, "the results", error);
}

pv_status pv_camera_rays(const pv_camera *camera, pv_real_type type, void *origins, void *directions, pv_error *error)
{
    pv_ray_source source;
    pv_isa_id isa = PV_ISA_PORTABLE;
    pv_status status = describe_camera(&source, camera, type, error);
    status = status != PV_OK ? status : pv_isa_choose(&isa, error);
    if (status == PV_OK) {
        PV_ISA_SELECT(pv_batch, isa)->camera_rays(&source, origins, directions);
    }
    return status;
}

pv_status pv_intersect_camera(const pv_scene *scene, const pv_camera *camera, const pv_query_options *options,
                              const pv_hits *hits, pv_error *error)
{
    if (!hits) {
        return fail_null(error, "hits");
    }
    pv_query_job job = {.scene = scene, .hits = hits};
    pv_status status = describe_camera(&job.source, camera, hits->type, error);
    return status != PV_OK ? status : run_job(&job, options, error);
}

pv_status pv_intersect_one(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, unsigned fields,
                           pv_hit *hit, pv_error *error)
{
    pv_status status = !ray   ? fail_null(error, "ray")
                       : !hit ? fail_null(error, "hit")
                              : check_options(scene, &options, error);
    return status != PV_OK
               ? status
               : explain(PV_ISA_SELECT(pv_one_ray, scene->isa)->intersect(scene, ray, options, fields, hit), error);
}

pv_status pv_occluded_one(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, bool *occluded,
                          pv_error *error)
{
    pv_status status = !ray        ? fail_null(error, "ray")
                       : !occluded ? fail_null(error, "occluded")
                                   : check_options(scene, &options, error);
    return status != PV_OK
               ? status
               : explain(PV_ISA_SELECT(pv_one_ray, scene->isa)->occluded(scene, ray, options, occluded), error);
}
