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
