// Rays from a table or a camera, through a query, into a table: one batch after another.

#include "base/error.h"
#include "geom/reals.h"
#include "scene/camera.h"
#include "tables/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ORIGIN = 0, DIRECTION = 3, TMIN = 6, TMAX, IGNORE };
enum { HIT_NUMBERS = 10, MOST_LISTED_HITS = 1 << 18, FLOAT_WHOLE_NUMBERS = 1 << 24 };

static const pv_layout RAYS = {
    .summary = "ox oy oz dx dy dz [tmin tmax]",
    .field_count = 9,
    .required = 6,
    .most_unnamed = 8,
    .trusts_order = true,
    .fields = {{"ox|originx", 0},
               {"oy|originy", 0},
               {"oz|originz", 0},
               {"dx|dirx|directionx", 0},
               {"dy|diry|directiony", 0},
               {"dz|dirz|directionz", 0},
               {"tmin|tnear|mint|near", 0},
               {"tmax|tfar|maxt|far", INFINITY},
               {"ignore|ignoreface", -1}},
    .vague_names = {"x|px|posx|positionx", "y|py|posy|positiony", "z|pz|posz|positionz"},
};

typedef struct {
    const pv_scene *scene;
    pv_cast_options options;
    pv_meter meter;
    pv_table_writer writer;
    pv_real_type type;
    size_t capacity; // rays in a batch
    double *numbers; // HIT_NUMBERS for each
    int32_t *whole;  // a face, a count or a truth value for each
    int32_t *ignore;
} caster;

static void add_reals(pv_results *results, const void *data, pv_real_type type, int width)
{
    for (int i = 0; data && i < width; i++) {
        pv_reals rows = {data, type, 0};
        rows.stride = pv_reals_row_size(&rows, (size_t)width);
        results->columns[results->column_count++] = pv_real_column(rows, i);
    }
}

static pv_status write_hits(caster *cast, size_t count, const int64_t *rays, const pv_hits *hits, pv_error *error)
{
    pv_results results = {.count = count};
    if (rays) {
        results.columns[results.column_count++] = (pv_column){PV_AS_INT64, rays, sizeof *rays};
    }
    results.columns[results.column_count++] = (pv_column){PV_AS_INT32, hits->face, sizeof *hits->face};
    add_reals(&results, hits->t, hits->type, 1);
    add_reals(&results, hits->point, hits->type, 3);
    add_reals(&results, hits->normal, hits->type, 3);
    add_reals(&results, hits->barycentric, hits->type, 3);
    return pv_writer_add(&cast->writer, &results, error);
}

static void skip_rows(pv_reals *rows, size_t count)
{
    rows->data = rows->data ? (const char *)rows->data + count * rows->stride : NULL;
}

static pv_ray_batch slice(pv_ray_batch rays, size_t first, size_t count)
{
    skip_rows(&rays.origins.rows, first);
    skip_rows(&rays.directions.rows, first);
    skip_rows(&rays.tmin.rows, first);
    skip_rows(&rays.tmax.rows, first);
    rays.ignore = rays.ignore ? rays.ignore + first : NULL;
    rays.count = count;
    return rays;
}

// The counts cut the batch into slices whose lists stay small.
static pv_status list_hits(caster *cast, const pv_ray_batch *rays, int64_t first_ray, pv_error *error)
{
    unsigned fields = PV_HIT_POINT | PV_HIT_NORMAL | (cast->options.barycentric ? PV_HIT_BARYCENTRIC : 0);
    pv_status status = PV_OK;
    for (size_t first = 0, end = 0; status == PV_OK && first < rays->count; first = end) {
        for (int64_t hits = 0; end < rays->count && hits < MOST_LISTED_HITS; end++) {
            hits += cast->whole[end];
        }
        pv_ray_batch some = slice(*rays, first, end - first);
        pv_hit_list list;
        status = pv_intersect_all(cast->scene, &some, &cast->options.query, cast->type, fields, &list, error);
        for (size_t i = 0; i < list.count; i++) {
            list.ray[i] += first_ray + (int64_t)first;
        }
        status = status ? status : write_hits(cast, list.count, list.ray, &list.hits, error);
        pv_hit_list_free(&list);
    }
    return status;
}

static pv_status cast_batch(caster *cast, const pv_ray_batch *rays, int64_t first_ray, pv_error *error)
{
    const pv_query_options *query = &cast->options.query;
    pv_cast_kind kind = cast->options.kind;
    if (kind == PV_CAST_FIRST) {
        double *numbers = cast->numbers;
        size_t step = cast->capacity;
        pv_hits hits = {cast->type,         numbers,
                        cast->whole,        numbers + step,
                        numbers + 4 * step, cast->options.barycentric ? numbers + 7 * step : NULL};
        pv_status status = pv_intersect(cast->scene, rays, query, &hits, error);
        return status ? status : write_hits(cast, rays->count, NULL, &hits, error);
    }
    bool any = kind == PV_CAST_ANY;
    pv_status status = any ? pv_occluded(cast->scene, rays, query, (bool *)cast->whole, error)
                           : pv_count(cast->scene, rays, query, cast->whole, error);
    if (status != PV_OK || kind == PV_CAST_ALL) {
        return status ? status : list_hits(cast, rays, first_ray, error);
    }
    pv_column column = {any ? PV_AS_BOOL : PV_AS_INT32, cast->whole, any ? sizeof(bool) : sizeof(int32_t)};
    return pv_writer_add(&cast->writer, &(pv_results){rays->count, NULL, 1, {column}}, error);
}

static pv_status begin_output(caster *cast, pv_shape rays, pv_error *error)
{
    static const char *const HEADERS[] = {"face,t,x,y,z,nx,ny,nz", "hit", "ray,face,t,x,y,z,nx,ny,nz", "count"};
    pv_cast_kind kind = cast->options.kind;
    if (!cast->writer.is_npy) {
        const char *rest = cast->options.barycentric ? ",b0,b1,b2\n" : "\n";
        pv_status status = pv_output_write(&cast->writer.file, HEADERS[kind], strlen(HEADERS[kind]), error);
        return status ? status : pv_output_write(&cast->writer.file, rest, strlen(rest), error);
    }
    if (kind == PV_CAST_ANY || kind == PV_CAST_COUNT) {
        return pv_writer_begin_npy(&cast->writer, kind == PV_CAST_ANY ? PV_AS_BOOL : PV_AS_INT32, rays, 1, error);
    }
    bool all = kind == PV_CAST_ALL;
    int64_t ray_count = 1;
    for (int i = 0; all && i < rays.dimensions; i++) {
        ray_count *= rays.sizes[i];
    }
    bool ids_fit = pv_scene_face_count(cast->scene) <= FLOAT_WHOLE_NUMBERS && ray_count <= FLOAT_WHOLE_NUMBERS;
    return pv_writer_begin_npy(&cast->writer, cast->type == PV_FLOAT32 && ids_fit ? PV_AS_FLOAT32 : PV_AS_FLOAT64,
                               all ? (pv_shape){.dimensions = -1} : rays, 8 + all + 3 * cast->options.barycentric,
                               error);
}

static pv_status begin(caster *cast, size_t capacity, pv_real_type type, pv_shape rays, pv_error *error)
{
    cast->capacity = capacity;
    cast->type = type;
    cast->numbers = malloc(capacity * HIT_NUMBERS * sizeof *cast->numbers);
    cast->whole = malloc(capacity * sizeof *cast->whole);
    cast->ignore = malloc(capacity * sizeof *cast->ignore);
    return cast->numbers && cast->whole && cast->ignore ? begin_output(cast, rays, error) : pv_fail_memory(error);
}

static pv_status read_ignored_faces(const pv_table *table, int32_t *faces, pv_error *error)
{
    pv_reals column = pv_table_field(table, IGNORE);
    for (size_t i = 0; i < table->count; i++) {
        double face = pv_reals_row(&column, i, 1).x;
        if (!(face >= -1 && face <= INT32_MAX && face == floor(face))) {
            return pv_fail(error, PV_ERROR_FORMAT, "%s:%s%" PRId64 ": ignore is %g, but must be a face id or -1",
                           table->source.name, table->is_npy ? " row " : "",
                           table->is_npy ? table->first_row + (int64_t)i : table->csv.rows[i].line, face);
        }
        faces[i] = (int32_t)face;
    }
    return PV_OK;
}

static pv_status cast_table(caster *cast, const pv_table_files *files, pv_error *error)
{
    pv_table table;
    pv_status status = pv_table_open(&table, files, &RAYS, cast->options.query.threads, &cast->meter, error);
    status = status ? status : begin(cast, PV_BATCH_ROWS, table.type, table.shape, error);
    while (status == PV_OK && (status = pv_table_next(&table, error)) == PV_OK && table.count > 0) {
        pv_ray_batch rays = {.count = table.count,
                             .origins.rows = pv_table_field(&table, ORIGIN),
                             .directions.rows = pv_table_field(&table, DIRECTION),
                             .tmin.rows = pv_table_field(&table, TMIN),
                             .tmax.rows = pv_table_field(&table, TMAX),
                             .ignore = table.columns[IGNORE] >= 0 ? cast->ignore : NULL};
        status = rays.ignore ? read_ignored_faces(&table, cast->ignore, error) : PV_OK;
        status = status ? status : cast_batch(cast, &rays, table.first_row, error);
    }
    pv_table_close(&table);
    return status;
}

// A band of rows is a camera of its own, with the principal point moved up.
static pv_status cast_camera(caster *cast, const pv_camera *camera, pv_error *error)
{
    pv_status status = pv_camera_check(camera, error);
    if (status != PV_OK) {
        return status;
    }
    size_t width = (size_t)camera->width;
    int64_t rows = (int64_t)((PV_BATCH_ROWS + width - 1) / width);
    size_t capacity = (size_t)rows * width;
    double *origins = malloc(capacity * 6 * sizeof *origins);
    if (!origins) {
        return pv_fail_memory(error);
    }
    double *directions = origins + 3 * capacity;
    status = begin(cast, capacity, PV_FLOAT64, (pv_shape){2, {camera->height, camera->width}}, error);
    for (int64_t y = 0; status == PV_OK && y < camera->height; y += rows) {
        pv_camera band = *camera;
        band.cy -= (double)y;
        band.height = (int32_t)(rows < camera->height - y ? rows : camera->height - y);
        pv_ray_batch rays = {.count = width * (size_t)band.height,
                             .origins.rows = {origins, PV_FLOAT64, 3 * sizeof(double)},
                             .directions.rows = {directions, PV_FLOAT64, 3 * sizeof(double)}};
        status = pv_meter_report(&cast->meter, (double)y / camera->height)
                     ? pv_camera_rays(&band, PV_FLOAT64, origins, directions, error)
                     : pv_fail_cancelled(error);
        status = status ? status : cast_batch(cast, &rays, y * camera->width, error);
    }
    free(origins);
    return status;
}

pv_status pv_cast_table(const pv_scene *scene, const pv_table_files *files, const pv_cast_options *options,
                        pv_error *error)
{
    caster cast = {.scene = scene, .options = options ? *options : (pv_cast_options){0}};
    pv_cast_kind kind = cast.options.kind;
    if (!scene || !files || (unsigned)kind > PV_CAST_COUNT) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       scene && files ? "kind is not a pv_cast_kind" : "scene or files is NULL");
    }
    if (cast.options.barycentric && (kind == PV_CAST_ANY || kind == PV_CAST_COUNT)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "barycentric coordinates need the query first or all");
    }
    if (cast.options.camera && files->input) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "there are both a file of rays and a camera; give only one");
    }
    cast.meter.progress = cast.options.query.progress;
    cast.options.query.progress = pv_progress_within(&cast.meter);
    pv_status status = pv_writer_open(&cast.writer, files, cast.options.query.threads, &cast.meter, error);
    if (status == PV_OK) {
        status = cast.options.camera ? cast_camera(&cast, cast.options.camera, error) : cast_table(&cast, files, error);
    }
    free(cast.numbers);
    free(cast.whole);
    free(cast.ignore);
    return pv_writer_finish(&cast.writer, status, error);
}
