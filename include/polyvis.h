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
    int32_t texture; // multiplies the diffuse colour; 0 for none
} pv_material;

// What a texture shows beyond its edges.
typedef enum { PV_WRAP_REPEAT, PV_WRAP_CLAMP, PV_WRAP_MIRROR } pv_wrap;

// Texture coordinates run from (0, 0) at the picture's bottom left corner to (1, 1) at its top right.
typedef struct {
    const uint8_t *pixels; // sRGB, in packed rows from the top
    int32_t width, height;
    int32_t channels; // grey, grey and alpha, RGB or RGBA; 0 means 3. Alpha is not used
    pv_wrap wrap[2];  // along u and v
    bool nearest;     // magnified texels stay square
} pv_texture;

// Each face has one id of each kind. Id 0 is for faces that were given none, and its name is empty.
typedef enum { PV_LABEL_OBJECT, PV_LABEL_GROUP, PV_LABEL_MATERIAL } pv_label;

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
    pv_reals vertex_uvs;   // optional: u, v. A face without them takes its texture's mean colour
    pv_reals corner_uvs;   // optional, in their place: u, v for each of `indices`
    int32_t object, group; // of every face, from pv_builder_add_label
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
    int threads;      // 0 means all cores
    const char *lod;  // CityJSON's level of detail, such as "1.2", or "2" for the highest 2.x; NULL for the highest
    bool no_textures; // a file's pictures are not read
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
PV_API pv_status pv_builder_add_texture(pv_builder *builder, const pv_texture *texture, int32_t *id, pv_error *error);

// Makes a new object or group. Names need not differ.
PV_API pv_status pv_builder_add_label(pv_builder *builder, pv_label kind, const char *name, int32_t *id,
                                      pv_error *error);
PV_API pv_status pv_builder_name_material(pv_builder *builder, int32_t material, const char *name, pv_error *error);

// Makes the scene and destroys the builder, whether or not it succeeds.
PV_API pv_scene *pv_builder_commit(pv_builder *builder, const pv_scene_options *options, pv_error *error);

// Reads OBJ (with MTL), STL, PLY, OFF, NFF, glTF, GLB, CityJSON or CityJSONSeq; and, where assimp is installed, 3MF,
// FBX, DAE, IFC or 3DS, for which it forks. The path "-" is standard input.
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
PV_API size_t pv_scene_face_count(const pv_scene *scene); // without the pass over the scene that pv_scene_info takes
PV_API size_t pv_scene_warning_count(const pv_scene *scene);
PV_API const char *pv_scene_warning(const pv_scene *scene, size_t index);

// Ids run from 0 to below the count. A name is the file's own bytes, and lasts as long as the scene; NULL for a bad id.
PV_API int32_t pv_scene_label_count(const pv_scene *scene, pv_label kind);
PV_API const char *pv_scene_label_name(const pv_scene *scene, pv_label kind, int32_t id);

// The ids of `count` faces, or of the first `count` if `faces` is NULL. Face -1 gives -1, so a face map becomes an
// object map. `ids` may be `faces` itself.
PV_API pv_status pv_scene_labels(const pv_scene *scene, pv_label kind, const int32_t *faces, size_t count, int32_t *ids,
                                 pv_error *error);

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

// ---- Pictures

// Auto: rays for a picture that has shadows, mirrors or glass, or with an `accel` other than the default; otherwise the
// scan line. That draws what rays draw with no shadows and a `max_depth` of 1, and refuses PV_SHADOWS_ON.
typedef enum { PV_METHOD_AUTO, PV_METHOD_RAY, PV_METHOD_SCANLINE, PV_METHOD_BSP } pv_method;

// Auto: on with PV_METHOD_RAY and for scenes that have lights.
typedef enum { PV_SHADOWS_AUTO, PV_SHADOWS_ON, PV_SHADOWS_OFF } pv_shadows;

// Auto: the file's background, or else white.
typedef enum { PV_BACKGROUND_AUTO, PV_BACKGROUND_COLOR, PV_BACKGROUND_TRANSPARENT } pv_background;

enum { PV_OUTPUT_COLOR = 1, PV_OUTPUT_DEPTH = 2, PV_OUTPUT_NORMAL = 4, PV_OUTPUT_FACE = 8 };

// In pixels.
typedef struct {
    int32_t x, y, width, height;
} pv_rectangle;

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
    pv_accel accel; // for the ray tracer
    int threads;    // 0 means all cores
    pv_progress progress;
    pv_rectangle region; // the part of the camera's picture to draw, with the same pixels; all zeros means all of it
} pv_render_options;

// What a picture would have had with PV_METHOD_AUTO, but lacks.
enum { PV_OMITTED_SHADOWS = 1, PV_OMITTED_MIRRORS = 2, PV_OMITTED_GLASS = 4 };

// Counts are of rays really traced.
typedef struct {
    int64_t eye_rays, eye_hits, reflection_rays, refraction_rays, shadow_rays;
    double build_seconds, render_seconds, write_seconds; // they add up to the call's wall time
    pv_method method;                                    // the one that drew
    unsigned omitted;                                    // PV_OMITTED_ flags
} pv_render_stats;

// Whole rows of the region, packed; `y` counts from its top.
// An output that was not asked for is NULL. The maps show each pixel's centre.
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
    const char *color;         // .png
    const char *depth;         // .npy or .png
    const char *normal;        // .npy or .png
    const char *face;          // .npy
    const char *stats;         // JSON
    double load_seconds;       // for the stats file
    double depth_scale;        // steps of a depth PNG in one scene unit; 0 means pv_depth_scale
    const char *spans;         // .csv: y,x0,x1,face
    const char *visible_faces; // .csv: face,pixels, for the faces that are seen
    const char *object;        // .npy: each pixel's object id
} pv_render_paths;

// Streams the rows to files, which replace existing ones only once all are whole. Ignores `options->outputs`.
PV_API pv_status pv_render_to_files(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                                    const pv_render_paths *paths, pv_render_stats *stats, pv_error *error);

// The largest of ... 0.5, 1, 2, 5, 10 ... that fits the scene's whole box in a 16-bit depth PNG from all the cameras.
PV_API double pv_depth_scale(const pv_scene *scene, const pv_camera *cameras, int32_t count);

// Fills `cameras` with the view, turned in equal steps once round its up axis through its target. Where the view leaves
// it to framing, they all stand as far back as any of them needs to.
PV_API pv_status pv_turntable(pv_camera *cameras, int32_t count, const pv_scene *scene, const pv_view *view,
                              pv_error *error);

// Pixels `x0` up to `x1` of row `y` show one face at their centres. They count from the region's corner.
typedef struct {
    int32_t y, x0, x1, face;
} pv_pixel_span;

// Runs on the calling thread, a band at a time. The spans are valid until it returns; false cancels.
typedef bool pv_spans_fn(void *context, const pv_pixel_span *spans, size_t count);

// The visible runs of each row, each as long as it can be, by y and then x. The background has none.
PV_API pv_status pv_spans(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                          pv_spans_fn *receive, void *context, pv_error *error);

// How many pixels show each face. `pixels` has room for every face of the scene.
PV_API pv_status pv_visible_faces(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                                  int64_t *pixels, pv_error *error);

// ---- Storing a scene
//
// The bytes describe the scene as it was given, and not what was built from it. They are the same on every machine,
// later releases read them, and the restored scene gives the same answers, bit for bit.

PV_API size_t pv_scene_saved_size(const pv_scene *scene);

// `size` is the room at `bytes`: at least pv_scene_saved_size.
PV_API pv_status pv_scene_save(const pv_scene *scene, void *bytes, size_t size, pv_error *error);

// Damaged bytes are an error. Of the options only `threads` applies, since the rest is stored.
PV_API pv_scene *pv_scene_restore(const void *bytes, size_t size, const pv_scene_options *options, pv_error *error);

// ---- Ready-made callbacks, for whole pictures and for calls that another thread watches

// Use as (pv_progress){pv_monitor_report, &monitor}. The call reads and writes the fields atomically.
typedef struct {
    double done;
    bool cancel; // set it from any thread, or from a signal handler
} pv_monitor;

PV_API bool pv_monitor_report(void *monitor, double done);

// The caller's arrays for a whole picture or region, packed and laid out as a band's. Any may be NULL.
typedef struct {
    int32_t width, height;
    uint8_t *color;
    float *depth;
    float *normal;
    int32_t *face;
} pv_image;

// A pv_band_fn that copies each band into the pv_image. It cancels the call if a band does not fit.
PV_API bool pv_image_receive(void *image, const pv_band *band);

// Writes the image's colour, with alpha unless all of it is opaque. An existing file is replaced only by a whole one.
PV_API pv_status pv_image_write_png(const pv_image *image, const char *path, pv_error *error);

// sRGB from 0 to 1, of "#rgb", "#rrggbb" or one of white, black, gray, silver, red, green, blue, yellow, cyan, magenta.
PV_API pv_status pv_color_from_name(float color[3], const char *name, pv_error *error);

// ---- BSP trees

// A scene's faces, cut into convex fragments that can be put in order from any point of view.
typedef struct pv_bsp pv_bsp;

typedef struct {
    size_t max_fragments; // a scene that needs more is refused; 0 means 8 for each triangle, and a million more
    pv_progress progress;
} pv_bsp_options;

typedef struct {
    int64_t fragments, nodes, depth, bytes;
} pv_bsp_info;

typedef struct {
    double eye[3];
    bool parallel;      // `eye` is the direction towards a viewer who is infinitely far away
    bool front_to_back; // otherwise back to front, as a painter needs them
    bool attributes;    // fill in `normals` and `colors`
} pv_bsp_viewer;

// Fragment i has the corners from starts[i] up to starts[i + 1], wound as its face is.
typedef struct {
    size_t count, corner_count;
    int32_t *face;
    int64_t *starts;
    double *corners; // x, y, z
    float *normals;  // x, y, z at each corner: the smooth normal, or failing that the face's
    float *colors;   // linear red, green and blue at each corner: the diffuse colour
} pv_fragments;

// The scene must outlive the tree.
PV_API pv_bsp *pv_bsp_create(const pv_scene *scene, const pv_bsp_options *options, pv_error *error);
PV_API void pv_bsp_destroy(pv_bsp *tree);
PV_API pv_bsp_info pv_bsp_describe(const pv_bsp *tree);

// Every fragment, in an order in which none hides one that is nearer. Of coplanar faces the lowest id is nearest.
PV_API pv_status pv_bsp_order(const pv_bsp *tree, const pv_bsp_viewer *viewer, pv_fragments *fragments,
                              pv_error *error);
PV_API void pv_fragments_free(pv_fragments *fragments);

// ---- Drawings

typedef enum { PV_STYLE_BOTH, PV_STYLE_SHADED, PV_STYLE_LINES } pv_style;

// Visible: only what can be seen of each face. BSP: every fragment in view, back to front.
typedef enum { PV_ORDER_VISIBLE, PV_ORDER_BSP } pv_order;

typedef enum { PV_HIDDEN_NONE, PV_HIDDEN_DASHED } pv_hidden;

// Where lines coincide on the page, the first of the model's five layers gets the stroke.
typedef enum {
    PV_LAYER_BOUNDARY,
    PV_LAYER_SILHOUETTE,
    PV_LAYER_CREASE,
    PV_LAYER_INTERSECTION,
    PV_LAYER_HIDDEN,
    PV_LAYER_LINES, // the caller's own
    PV_LAYER_HIDDEN_LINES,
    PV_LAYERS
} pv_layer;

typedef struct {
    pv_style style;
    pv_order order;
    pv_hidden hidden;
    double crease; // degrees between faces that make their edge a line; 0 means 35, and a negative draws every edge
    bool cull_back;
    pv_reals lines; // x, y, z of the caller's polylines; a row that is not finite ends one
    size_t line_rows;
    pv_reals points; // x, y, z; rows that are not finite are left out
    size_t point_rows;
    size_t max_fragments; // pieces of faces or of lines; 0 means 8 for each triangle, and some millions more
    int threads;          // 0 means all cores
    pv_progress progress;
} pv_draw_options;

// Points are x, y in the camera's pixels, from the picture's top left corner: pixel (0, 0) has its centre at 0.5, 0.5.
// Each array of starts has one more entry than it has items.
typedef struct {
    int32_t width, height;

    // To be filled in order, by the nonzero rule: holes run the other way. Translucent polygons come last, unless
    // the order is PV_ORDER_BSP.
    pv_order order;
    size_t polygon_count, ring_count, ring_point_count;
    int32_t *polygon_faces;
    uint8_t *polygon_colors; // sRGB red, green, blue and straight alpha
    int64_t *polygon_starts; // in the rings
    int64_t *ring_starts;    // in `ring_points`
    double *ring_points;

    // By layer, and within a layer in the order that a pen should draw them.
    size_t stroke_count, stroke_point_count;
    int32_t *stroke_layers; // pv_layer
    int64_t *stroke_starts; // in the next three
    double *stroke_points;
    // Of the segment from each point to the next: a face that it lies on, or the number of the caller's polyline, and
    // the depths of its two ends. A stroke's last point has -1 and NaN.
    int32_t *segment_faces;
    double *segment_depths;

    // The caller's points that can be seen, and the rows that they came from.
    size_t dot_count;
    int64_t *dot_rows;
    double *dot_points;
} pv_drawing;

// A NULL camera is the default view. Free the drawing, which needs neither the scene nor the options, after success.
PV_API pv_status pv_draw(const pv_scene *scene, const pv_camera *camera, const pv_draw_options *options,
                         pv_drawing *drawing, pv_error *error);
PV_API void pv_drawing_free(pv_drawing *drawing);

// Auto: by the path's ending, and SVG for standard output.
typedef enum { PV_FIGURE_AUTO, PV_FIGURE_SVG, PV_FIGURE_PDF } pv_figure_format;

typedef struct {
    pv_figure_format format;
    double page[2];    // width and height in millimetres, which the drawing is fitted into; 0 for its size in pixels
    double line_width; // in millimetres on a page, and otherwise in pixels; 0 means 0.25 mm or 1 pixel
    bool has_background;
    float background[3];   // sRGB from 0 to 1
    const char *title;     // optional, UTF-8
    const pv_scene *scene; // optional: the one that was drawn, for the names of its objects
    pv_progress progress;
} pv_figure_options;

// Writes SVG or PDF, and replaces an existing file only with a whole one. The path "-" is standard output.
PV_API pv_status pv_drawing_save(const pv_drawing *drawing, const char *path, const pv_figure_options *options,
                                 pv_error *error);

// ---- Points in polygons
//
// Answers are exact for the doubles given, and the same for every method. A polygon is its first ring's fill less the
// fills of the others, whichever way they run. A point on a border counts as lying a hair further along x, and then y,
// so of polygons that share the border exactly one contains it. A point that is not finite is outside.
// Any number of threads may query one polygon, or one set of regions, at once.

typedef struct pv_prepared_polygon pv_prepared_polygon;
typedef struct pv_regions pv_regions;

// A ring closes by itself, and may repeat its first corner. Coordinates are at most 1e90 in size.
typedef struct {
    pv_reals corners; // of every ring, in order
    size_t corner_count;
    int dimensions;            // 2, or 3 for a planar polygon in space; 0 means 2
    const int32_t *ring_sizes; // NULL means one ring
    size_t ring_count;
} pv_rings;

typedef enum {
    PV_POLYGON_AUTO,        // by the shape, and by the number of points so far
    PV_POLYGON_EDGE_PLANES, // only for one convex ring
    PV_POLYGON_CROSSINGS,
    PV_POLYGON_WINDING,
    PV_POLYGON_GRID,
} pv_polygon_method;

typedef struct {
    pv_fill_rule fill_rule;
    pv_polygon_method method;
} pv_polygon_options;

typedef struct {
    int threads; // 0 means all cores
    pv_progress progress;
} pv_point_options;

// Copies the rings. NULL on failure.
PV_API pv_prepared_polygon *pv_polygon_create(const pv_rings *rings, const pv_polygon_options *options,
                                              pv_error *error);
PV_API void pv_polygon_destroy(pv_prepared_polygon *polygon);

// Points have as many numbers as the polygon's corners. In space, a point off the polygon's plane is outside.
PV_API pv_status pv_polygon_contains(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                                     const pv_point_options *options, bool *inside, pv_error *error);

// 1 inside, 0 on the boundary, -1 outside.
PV_API pv_status pv_polygon_classify(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                                     const pv_point_options *options, int8_t *classes, pv_error *error);

// The first ring's turns round each point, anticlockwise being positive; 0 in a hole.
PV_API pv_status pv_polygon_winding_number(const pv_prepared_polygon *polygon, const pv_reals *points, size_t count,
                                           const pv_point_options *options, int32_t *windings, pv_error *error);

// A region is the union of any number of polygons, in two dimensions.
typedef struct {
    pv_rings rings;
    const int32_t *ring_counts;    // rings in each polygon; NULL means one
    size_t polygon_count;          // used with `ring_counts`
    const int32_t *polygon_counts; // polygons in each region; NULL means one
    size_t region_count;           // used with `polygon_counts`
} pv_region_arrays;

PV_API pv_regions *pv_regions_create(const pv_region_arrays *arrays, const pv_polygon_options *options,
                                     pv_error *error);

// Reads GeoJSON: a region for each feature, in the file's order. The path "-" is standard input.
PV_API pv_regions *pv_regions_load(const char *path, const pv_polygon_options *options, pv_error *error);
PV_API void pv_regions_destroy(pv_regions *regions);
PV_API size_t pv_regions_count(const pv_regions *regions);

// The first region that contains each point, or -1.
PV_API pv_status pv_regions_locate(const pv_regions *regions, const pv_reals *points, size_t count,
                                   const pv_point_options *options, int32_t *found, pv_error *error);

typedef struct {
    const char *name, *value; // they last as long as the regions
    bool is_string;           // otherwise the value is JSON text, such as 12.5, true or null
} pv_property;

// A feature's properties, and its "id" unless a property has that name. False when `index` is past the last.
PV_API bool pv_regions_property(const pv_regions *regions, size_t region, size_t index, pv_property *property);

// ---- Tables of rays and points
//
// These calls stream a CSV or NPY file through a query, in memory that does not grow with its rows. The output
// replaces an existing file only once it is whole. The path "-" is standard input or output.

// Auto: by the output's ending, and CSV for any ending but .npy.
typedef enum { PV_TABLE_AUTO, PV_TABLE_CSV, PV_TABLE_NPY } pv_table_format;

// Auto: either mark, and an error where one might separate thousands.
typedef enum { PV_DECIMAL_AUTO, PV_DECIMAL_POINT, PV_DECIMAL_COMMA } pv_decimal_mark;

typedef struct {
    const char *input, *output;
    const char *columns;     // optional: the input's columns, by name or from 1, such as "lon,lat" or "3,2"
    pv_decimal_mark decimal; // of the input
    pv_table_format format;  // of the output
} pv_table_files;

typedef enum { PV_CAST_FIRST, PV_CAST_ANY, PV_CAST_ALL, PV_CAST_COUNT } pv_cast_kind;

typedef struct {
    pv_cast_kind kind;
    bool barycentric;        // adds the columns b0, b1 and b2 to hits
    const pv_camera *camera; // its rays, row by row, stand in for the input
    pv_query_options query;
} pv_cast_options;

// Rays are ox oy oz dx dy dz [tmin tmax [ignore]].
PV_API pv_status pv_cast_table(const pv_scene *scene, const pv_table_files *files, const pv_cast_options *options,
                               pv_error *error);

typedef struct {
    const char *property; // optional, for regions: adds this property of each point's region
    pv_query_options query;
} pv_inside_options;

typedef struct {
    int64_t rows;
    int64_t rows_without_point; // in a CSV file, where a coordinate is missing; they are outside
    int64_t first_line_without_point;
} pv_inside_stats;

// Copy the table's rows, and add the column `region`, or `inside` for a closed scene. `stats` may be NULL.
PV_API pv_status pv_locate_table(const pv_regions *regions, const pv_table_files *files,
                                 const pv_inside_options *options, pv_inside_stats *stats, pv_error *error);
PV_API pv_status pv_contains_table(const pv_scene *scene, const pv_table_files *files, const pv_inside_options *options,
                                   pv_inside_stats *stats, pv_error *error);

#ifdef __cplusplus
}
#endif

#endif
