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

// ---- Building a scene

typedef struct pv_builder pv_builder;
typedef struct pv_scene pv_scene;

// What a self-crossing ring covers.
typedef enum { PV_FILL_EVENODD, PV_FILL_NONZERO } pv_fill_rule;

// Whitted's model. All colours are linear weights, normally from 0 to 1.
typedef struct {
    float diffuse[3];
    float specular[3]; // of the Phong highlight
    float shininess;   // the Phong exponent
    float reflect[3];  // of the mirror ray
    float transmit[3]; // of the refracted ray, and of light on its way to a shadow
    float ior;         // index of refraction behind the face; 0 means 1
    float emission[3];
} pv_material;

typedef enum { PV_LIGHT_POINT, PV_LIGHT_DIRECTIONAL } pv_light_kind;

typedef struct {
    pv_light_kind kind;
    double position[3]; // for a directional light, the direction towards it
    float color[3];     // linear; light does not fade with distance
} pv_light;

// A face is one outer ring of vertex indices, then any number of holes.
typedef struct {
    pv_reals vertices; // x, y, z
    size_t vertex_count;
    const int32_t *indices; // the corners of every ring, in order, counting from 0
    size_t index_count;
    size_t face_count;
    int32_t corners_per_ring;   // used when `ring_sizes` is NULL; 0 means 3
    const int32_t *ring_sizes;  // corners in each ring
    const int32_t *ring_counts; // rings in each face; NULL means one
    pv_reals vertex_normals;    // optional, for smooth shading
    pv_reals vertex_colors;     // optional: sRGB from 0 to 1, in place of the material's diffuse colour
    pv_reals face_colors;       // optional, likewise; they outrank vertex colours
    int32_t material;           // of every face, when `face_materials` is NULL; 0 is the default material
    const int32_t *face_materials;
} pv_mesh;

// A negative radius turns the surface inside out. Cones have no caps; equal radii make a cylinder.
typedef struct {
    double center[3];
    double radius;
    int32_t material;
} pv_sphere;

typedef struct {
    double base[3];
    double base_radius;
    double apex[3];
    double apex_radius;
    int32_t material;
} pv_cone;

typedef struct {
    pv_fill_rule fill_rule;
    int threads; // 0 means all cores
} pv_scene_options;

PV_API pv_builder *pv_builder_create(pv_error *error);
PV_API void pv_builder_destroy(pv_builder *builder);

// Faces, spheres and cones take ids in the order they are added. The builder copies what it is given,
// and a call that fails leaves it as it was.
PV_API pv_status pv_builder_add_mesh(pv_builder *builder, const pv_mesh *mesh, pv_error *error);
PV_API pv_status pv_builder_add_sphere(pv_builder *builder, const pv_sphere *sphere, pv_error *error);
PV_API pv_status pv_builder_add_cone(pv_builder *builder, const pv_cone *cone, pv_error *error);
PV_API pv_status pv_builder_add_light(pv_builder *builder, const pv_light *light, pv_error *error);
PV_API pv_status pv_builder_add_material(pv_builder *builder, const pv_material *material, int32_t *id,
                                         pv_error *error);

// Makes the scene and destroys the builder, whether or not it succeeds.
PV_API pv_scene *pv_builder_commit(pv_builder *builder, const pv_scene_options *options, pv_error *error);

// Reads OBJ (with MTL), STL, PLY, OFF or NFF. The path "-" is standard input.
PV_API pv_scene *pv_scene_load(const char *path, const pv_scene_options *options, pv_error *error);
PV_API void pv_scene_destroy(pv_scene *scene);

// ---- Facts about a scene

typedef struct {
    int64_t faces; // spheres and cones included
    int64_t vertices;
    int64_t triangles;     // the faces again, by kind: each counts once
    int64_t convex;        // planar, of four or more corners
    int64_t concave;       // planar; faces with holes too
    int64_t self_crossing; // planar
    int64_t not_planar;
    int64_t degenerate;
    int64_t spheres;
    int64_t cones;
    int64_t materials;
    int64_t lights;
    double area;         // under the fill rule, holes taken out
    double bounds[2][3]; // least and greatest corner, over the faces
    bool closed;         // there are faces, and every stretch of an edge borders an even number of them
    bool has_camera;
} pv_info;

PV_API pv_status pv_scene_info(const pv_scene *scene, pv_info *info, pv_error *error);
PV_API size_t pv_scene_warning_count(const pv_scene *scene);
PV_API const char *pv_scene_warning(const pv_scene *scene, size_t index);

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

// How rays find their faces. Only the first is fast: `presort` and `none` are the classic lists.
typedef enum { PV_ACCEL_BVH, PV_ACCEL_PRESORT, PV_ACCEL_NONE } pv_accel;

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

// ---- Pictures

typedef enum { PV_METHOD_AUTO, PV_METHOD_RAY } pv_method;

// Auto: on with PV_METHOD_RAY and for scenes that have lights.
typedef enum { PV_SHADOWS_AUTO, PV_SHADOWS_ON, PV_SHADOWS_OFF } pv_shadows;

// Auto: the file's background, or else white.
typedef enum { PV_BACKGROUND_AUTO, PV_BACKGROUND_COLOR, PV_BACKGROUND_TRANSPARENT } pv_background;

enum { PV_OUTPUT_COLOR = 1, PV_OUTPUT_DEPTH = 2, PV_OUTPUT_NORMAL = 4, PV_OUTPUT_FACE = 8 };

typedef struct {
    pv_method method;
    unsigned outputs; // PV_OUTPUT_ flags; 0 means colour
    int samples;      // a pixel: 1, 4, 9, ... 256; 0 means 4
    pv_shadows shadows;
    int max_depth; // of the ray tree, the eye ray being 1, up to 64; 0 means 5
    double cutoff; // rays of less weight are not traced; 0 means 1/512, and a negative traces the whole tree
    pv_background background;
    float background_color[3]; // sRGB from 0 to 1
    bool cull_back;
    int threads; // 0 means all cores
    pv_progress progress;
} pv_render_options;

// Counts are of rays really traced.
typedef struct {
    int64_t eye_rays, eye_hits, reflection_rays, refraction_rays, shadow_rays;
    double build_seconds, render_seconds, write_seconds; // they add up to the call's wall time
} pv_render_stats;

// Whole rows, packed. An output that was not asked for is NULL. The maps show each pixel's centre.
typedef struct {
    int32_t y, width, rows;
    uint8_t *color; // sRGB red, green, blue and straight alpha
    float *depth;   // along the camera's axis; infinite on the background
    float *normal;  // x, y, z: geometric, of unit length, in world space; NaN on the background
    int32_t *face;  // -1 on the background
} pv_band;

// Runs on the calling thread, from the top band down. The band is valid until it returns; false cancels.
typedef bool pv_band_fn(void *context, const pv_band *band);

// A NULL camera is the default view. `stats` may be NULL.
PV_API pv_status pv_render(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                           pv_band_fn *receive, void *context, pv_render_stats *stats, pv_error *error);

// NULL paths are not written, and "-" is standard output. The ending picks the format.
typedef struct {
    const char *color;   // .png
    const char *depth;   // .npy or .png
    const char *normal;  // .npy or .png
    const char *face;    // .npy
    const char *stats;   // JSON
    double load_seconds; // for the stats file
} pv_render_paths;

// Streams the rows to files, which replace existing ones only once all are whole. Ignores `options->outputs`.
PV_API pv_status pv_render_to_files(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                                    const pv_render_paths *paths, pv_render_stats *stats, pv_error *error);

#ifdef __cplusplus
}
#endif

#endif
