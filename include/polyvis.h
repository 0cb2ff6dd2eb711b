// polyvis: what can be seen? A polygon visibility engine for any CPU.
//
// A builder, or a file, makes an immutable scene that any number of threads may use at once.
// Options are structs where NULL or all zeros means the defaults. A call that fails says why in the
// caller's pv_error, which may be NULL. The library never prints, exits or aborts on the user's data.

#ifndef POLYVIS_H
#define POLYVIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PV_VERSION "0.1.0"
#define PV_API __attribute__((visibility("default")))

PV_API const char *pv_version(void);

// The kernels that a scene made now would use: "avx512", "avx2", "neon" or "portable". NULL when the
// environment variable POLYVIS_ISA names kernels that this processor cannot run.
PV_API const char *pv_isa(void);

// ---- Errors and progress

typedef enum {
    PV_OK,
    PV_ERROR_ARGUMENT, // an option or array that the caller gave
    PV_ERROR_FORMAT,   // the content of a file
    PV_ERROR_IO,       // a file could not be read or written
    PV_ERROR_LIMIT,    // input past a stated limit
    PV_ERROR_MEMORY,
    PV_ERROR_CANCELLED,
} pv_status;

typedef struct {
    pv_status status;
    char message[1024]; // one line: the file, the place, the cause and, where there is one, the mend
} pv_error;

// `report` runs on the calling thread, with `done` from 0 to 1. Returning false cancels the call.
typedef struct {
    bool (*report)(void *context, double done);
    void *context;
} pv_progress;

// ---- The caller's arrays

typedef enum { PV_FLOAT64, PV_FLOAT32 } pv_real_type;

// Rows of adjacent numbers, such as points. NULL `data` means that the array is not given.
typedef struct {
    const void *data;
    pv_real_type type;
    ptrdiff_t stride; // bytes from one row to the next; 0 for packed rows
} pv_reals;

#include "parts/scenes.h"

// ---- Cameras

typedef enum { PV_PERSPECTIVE, PV_ORTHOGRAPHIC } pv_projection;

// Pixel (x, y) has its centre on integers, and row 0 is the top. With v = (y - cy) / fy and
// u = (x - cx - skew * v) / fx, its ray starts at `eye` and runs along forward + u * right + v * down;
// an orthographic ray starts at eye + u * right + v * down and runs along `forward`.
typedef struct {
    pv_projection projection;
    int32_t width, height;
    double eye[3];
    double right[3], down[3], forward[3]; // of unit length, at right angles
    double fx, fy, cx, cy, skew;
} pv_camera;

// What is wanted of a camera. Whatever is left out comes from the file's camera or from framing.
typedef struct {
    bool has_eye, has_target, has_angles;
    double eye[3], target[3];
    double azimuth, elevation; // degrees: where the eye stands, seen from the target; 0, 0 is the front
    double up[3];
    double fov; // degrees from the image's top edge to its bottom edge
    pv_projection projection;
    double ortho_height; // scene units from the image's top edge to its bottom edge
    int32_t width, height;
} pv_view;

// Sets the angles from "iso", "front", "back", "left", "right", "top" or "bottom".
PV_API pv_status pv_view_set_named(pv_view *view, const char *name, pv_error *error);

// `scene` may be NULL when the view leaves nothing to framing.
PV_API pv_status pv_camera_from_view(pv_camera *camera, const pv_scene *scene, const pv_view *view, pv_error *error);

// `intrinsics` is OpenCV's K and `world_to_camera` its [R | t], both row by row.
PV_API pv_status pv_camera_from_opencv(pv_camera *camera, const double intrinsics[9], const double world_to_camera[12],
                                       int32_t width, int32_t height, pv_error *error);

// ---- Ray queries
//
// A ray is origin + t * direction for tmin <= t <= tmax. One with a NaN, an infinity or a zero direction misses.
// A ray through a shared edge or corner hits exactly one of the faces there, and of faces that tie in t the lowest id
// is seen. Results do not depend on threads, instruction set, `accel` or the order of the rays.

// How rays find their faces. The first is by far the fastest. `presort` and `none` are the classic lists.
typedef enum { PV_ACCEL_BVH, PV_ACCEL_PRESORT, PV_ACCEL_NONE, PV_ACCEL_BSP, PV_ACCEL_KINDS } pv_accel;

// Rows of numbers, one for each ray or one for all.
typedef struct {
    pv_reals rows;
    bool broadcast; // the first row serves every ray
} pv_ray_column;

// Rays from one origin or in one direction are found and traced together, in whatever rows they come.
typedef struct {
    size_t count;
    pv_ray_column origins, directions; // three numbers a row
    pv_ray_column tmin, tmax;          // one number a row; 0 and infinity when not given
    const int32_t *ignore;             // optional, packed: a face that each ray passes through, or -1
} pv_ray_batch;

// Where results go: packed arrays with a row for each ray. Any may be NULL. A miss has an infinite t, face -1 and
// NaN for the rest.
typedef struct {
    pv_real_type type; // of all but `face`
    void *t;
    int32_t *face;
    void *point;       // x, y, z
    void *normal;      // x, y, z: geometric, of unit length, by the face's winding
    void *barycentric; // the weights of a triangle's three corners; NaN on other faces
} pv_hits;

typedef struct {
    pv_accel accel;
    bool cull_back; // faces that a ray meets from behind are not there
    int threads;    // 0 means all cores
    pv_progress progress;
} pv_query_options;

// Builds what the queries need. Otherwise the first one does.
PV_API pv_status pv_scene_prepare(const pv_scene *scene, const pv_query_options *options, size_t *bytes,
                                  pv_error *error);

// The first hit of each ray.
PV_API pv_status pv_intersect(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                              const pv_hits *hits, pv_error *error);

// Whether each ray hits anything.
PV_API pv_status pv_occluded(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                             bool *occluded, pv_error *error);

// How many times each ray crosses a surface.
PV_API pv_status pv_count(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                          int32_t *counts, pv_error *error);

// Every crossing, sorted by ray, then t, then face. The arrays belong to the list.
typedef struct {
    size_t count;
    int64_t *ray;
    pv_hits hits;
} pv_hit_list;

// Which of a list's arrays to fill, beyond `ray`, `t` and `face`.
enum { PV_HIT_POINT = 1, PV_HIT_NORMAL = 2, PV_HIT_BARYCENTRIC = 4 };

PV_API pv_status pv_intersect_all(const pv_scene *scene, const pv_ray_batch *rays, const pv_query_options *options,
                                  pv_real_type type, unsigned fields, pv_hit_list *list, pv_error *error);
PV_API void pv_hit_list_free(pv_hit_list *list);

// Whether each point lies inside the surface, by the parity of its crossings. An error unless the surface is closed.
// A point on a face that two solids share is inside one of them. `cull_back` does not apply.
PV_API pv_status pv_contains(const pv_scene *scene, const pv_reals *points, size_t count,
                             const pv_query_options *options, bool *inside, pv_error *error);

// The ray through each pixel's centre, row by row, with a unit direction. Either array may be NULL.
PV_API pv_status pv_camera_rays(const pv_camera *camera, pv_real_type type, void *origins, void *directions,
                                pv_error *error);

// What pv_intersect gives for pv_camera_rays of `hits->type`, bit for bit, without making the rays.
PV_API pv_status pv_intersect_camera(const pv_scene *scene, const pv_camera *camera, const pv_query_options *options,
                                     const pv_hits *hits, pv_error *error);

// One ray at a time, with the same answers. A batch is several times as fast for each ray.
typedef struct {
    double origin[3], direction[3];
    double tmin, tmax; // set `tmax` to INFINITY for a ray without an end
    bool ignores;
    int32_t ignore; // a face
} pv_ray;

typedef struct {
    double t;
    int32_t face;
    double point[3], normal[3], barycentric[3];
} pv_hit;

// `fields` are PV_HIT_ flags: which of the hit's arrays to fill.
PV_API pv_status pv_intersect_one(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options,
                                  unsigned fields, pv_hit *hit, pv_error *error);
PV_API pv_status pv_occluded_one(const pv_scene *scene, const pv_ray *ray, const pv_query_options *options,
                                 bool *occluded, pv_error *error);

#include "parts/pictures.h"

#include "parts/storage.h"

#include "parts/drawings.h"

#include "parts/regions.h"

#include "parts/tables.h"

#ifdef __cplusplus
}
#endif

#endif
