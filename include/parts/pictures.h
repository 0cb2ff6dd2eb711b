// ---- Pictures

typedef enum { PV_METHOD_AUTO, PV_METHOD_RAY } pv_method;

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
