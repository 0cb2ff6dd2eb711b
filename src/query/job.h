// A query, checked and ready for the kernels.

#pragma once

#include "geom/reals.h"
#include "scene/scene.h"

// Where the rays come from: the caller's arrays, with every stride spelled out, or else a camera.
typedef struct {
    size_t count;
    pv_ray_column origins, directions, tmin, tmax;
    const int32_t *ignore;
    const pv_camera *camera;
    pv_real_type camera_type; // its rays are rounded to this
    size_t row_length;        // when the rays form a picture: how many are in a row. Otherwise 0
} pv_ray_source;

// Exactly one of the results is set.
typedef struct {
    const pv_scene *scene;
    pv_query_options options;
    pv_ray_source source;
    const pv_hits *hits;
    bool *occluded;
    int32_t *counts;
    bool *odd;
    pv_hit_list *list; // its `type`, and the PV_HIT_ flags below, say what to fill
    unsigned fields;
} pv_query_job;

// These return PV_OK, PV_ERROR_MEMORY or PV_ERROR_CANCELLED, and leave the message to the caller.
typedef struct {
    pv_status (*prepare)(const pv_scene *scene, const pv_query_options *options, size_t *bytes);
    pv_status (*run)(const pv_query_job *job);
    void (*camera_rays)(const pv_ray_source *source, void *origins, void *directions);
} pv_batch_kernels;

typedef struct {
    pv_status (*intersect)(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, unsigned fields,
                           pv_hit *hit);
    pv_status (*occluded)(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options, bool *occluded);
} pv_one_ray_kernels;

PV_ISA_DECLARE(pv_batch_kernels, pv_batch);
PV_ISA_DECLARE(pv_one_ray_kernels, pv_one_ray);

// Whether pv_run_few_rays can do the job, and sooner than the batch kernels. It returns what they do.
bool pv_has_few_rays(const pv_query_job *job);
pv_status pv_run_few_rays(const pv_query_job *job);

// The directions if `ray` and the next share their origin, the origins if they share their direction, or else NULL.
const pv_ray_column *pv_swept_column(const pv_ray_source *source, size_t ray);

// Finds the rows of rays that sweep from one origin, or in one direction, as a camera's or a scanner's do.
size_t pv_find_row_length(const pv_ray_source *source);

static inline const char *pv_column_row(const pv_ray_column *column, size_t row)
{
    return (const char *)column->rows.data + (ptrdiff_t)row * column->rows.stride;
}

static inline double pv_column_number(const pv_ray_column *column, size_t row, size_t index)
{
    union {
        float single;
        double full;
    } number;
    const char *bytes = pv_column_row(column, row);
    if (column->rows.type == PV_FLOAT32) {
        __builtin_memcpy(&number.single, bytes + index * sizeof(float), sizeof(float));
        return number.single;
    }
    __builtin_memcpy(&number.full, bytes + index * sizeof(double), sizeof(double));
    return number.full;
}

static inline pv_vec3 pv_column_point(const pv_ray_column *column, size_t row)
{
    return pv_vec3_make(pv_column_number(column, row, 0), pv_column_number(column, row, 1),
                        pv_column_number(column, row, 2));
}
