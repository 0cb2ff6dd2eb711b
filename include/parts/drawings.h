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
