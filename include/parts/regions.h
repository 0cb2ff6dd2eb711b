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
