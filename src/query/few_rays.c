// A handful of rays goes through the one-ray kernels, since setting a stream up takes as long as tracing three.

#include "query/job.h"

#include <math.h>

enum { FEW_RAYS = 7 };

bool pv_has_few_rays(const pv_query_job *job)
{
    return job->source.count <= FEW_RAYS && !job->source.camera && (job->hits || job->occluded) &&
           !job->options.progress.report;
}

static double limit(const pv_ray_column *column, size_t row, double usual)
{
    return column->rows.data ? pv_column_number(column, row, 0) : usual;
}

static pv_ray ray_at(const pv_ray_source *source, size_t row)
{
    pv_vec3 from = pv_column_point(&source->origins, row);
    pv_vec3 along = pv_column_point(&source->directions, row);
    return (pv_ray){.origin = {from.x, from.y, from.z},
                    .direction = {along.x, along.y, along.z},
                    .tmin = limit(&source->tmin, row, 0),
                    .tmax = limit(&source->tmax, row, INFINITY),
                    .ignores = source->ignore != NULL,
                    .ignore = source->ignore ? source->ignore[row] : -1};
}

static void write_row(void *array, pv_real_type type, size_t row, const double *numbers, size_t count)
{
    for (size_t i = 0; array && i < count; i++) {
        if (type == PV_FLOAT32) {
            ((float *)array)[row * count + i] = (float)numbers[i];
        } else {
            ((double *)array)[row * count + i] = numbers[i];
        }
    }
}

static pv_status intersect(const pv_query_job *job, const pv_one_ray_kernels *kernels, const pv_ray *ray, size_t row)
{
    const pv_hits *out = job->hits;
    unsigned fields = (out->point ? PV_HIT_POINT : 0U) | (out->normal ? PV_HIT_NORMAL : 0U) |
                      (out->barycentric ? PV_HIT_BARYCENTRIC : 0U);
    pv_hit hit;
    pv_status status = kernels->intersect(job->scene, ray, &job->options, fields, &hit);
    if (status != PV_OK) {
        return status;
    }
    if (out->face) {
        out->face[row] = hit.face;
    }
    write_row(out->t, out->type, row, &hit.t, 1);
    write_row(out->point, out->type, row, hit.point, 3);
    write_row(out->normal, out->type, row, hit.normal, 3);
    write_row(out->barycentric, out->type, row, hit.barycentric, 3);
    return PV_OK;
}

pv_status pv_run_few_rays(const pv_query_job *job)
{
    const pv_one_ray_kernels *kernels = PV_ISA_SELECT(pv_one_ray, job->scene->isa);
    pv_status status = PV_OK;
    for (size_t row = 0; status == PV_OK && row < job->source.count; row++) {
        pv_ray ray = ray_at(&job->source, row);
        status = job->hits ? intersect(job, kernels, &ray, row)
                           : kernels->occluded(job->scene, &ray, &job->options, &job->occluded[row]);
    }
    return status;
}
