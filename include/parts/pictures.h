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
