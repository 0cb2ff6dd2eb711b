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
