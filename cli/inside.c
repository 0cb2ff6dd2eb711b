// polyvis inside: which region holds each point of a table, or whether a closed mesh does.

#include "base/error.h"
#include "common.h"
#include "formats/geojson.h"
#include "formats/load.h"
#include "table_options.h"
#include "watch.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const cli_value PROPERTY_VALUE = {.read = read_text, .expected = "the name of a property of the features"};

static const cli_option REGION_OPTIONS[] = {
    CLI_OPTION("property", "NAME", PROPERTY_VALUE, table.property, "add this property of each point's feature"),
    {0},
};

static const cli_group REGION_GROUP = {"Regions", REGION_OPTIONS};

typedef struct {
    pv_regions *regions; // or else
    pv_scene *scene;
} shapes;

// The content tells GeoJSON from a mesh.
static pv_status load_shapes(const cli_settings *settings, shapes *loaded, pv_error *error)
{
    const char *path = settings->operands[0];
    pv_bytes bytes;
    pv_status status = pv_input_read(path, pv_input_name(path), PV_NAMED_BY_USER, &bytes, error);
    if (status == PV_OK && !strcasestr(basename(path), ".geojson") && !pv_is_geojson(&bytes)) {
        loaded->scene = pv_read_scene(&bytes, path, &settings->scene, error);
        print_warnings(settings, loaded->scene);
        return loaded->scene ? PV_OK : error->status;
    }
    if (status == PV_OK) {
        pv_polygon_options options = {.fill_rule = settings->scene.fill_rule};
        loaded->regions = pv_read_geojson(&bytes, pv_input_name(path), &options, error);
    }
    free(bytes.items);
    return loaded->regions ? PV_OK : error->status;
}

// An open mesh is bad input here, where to the library it is a bad argument.
static pv_status check_closed(const pv_scene *scene, const char *name, pv_error *error)
{
    pv_error cause;
    pv_status status = pv_contains(scene, &(pv_reals){0}, 0, NULL, NULL, &cause);
    return status ? pv_fail(error, PV_ERROR_FORMAT, "%s: %s", name, cause.message) : PV_OK;
}

static void warn_of_gaps(const pv_inside_stats *stats)
{
    char text[200];
    snprintf(text, sizeof text, "rows that lack a coordinate count as outside: %" PRId64 ", the first on line %" PRId64,
             stats->rows_without_point, stats->first_line_without_point);
    print_message("warning: ", text);
}

static pv_status run_inside(const cli_settings *settings, pv_error *error)
{
    pv_table_files files;
    shapes loaded = {0};
    if (find_table_files(settings, &files, error) != PV_OK || load_shapes(settings, &loaded, error) != PV_OK) {
        return error->status;
    }
    pv_status status = loaded.scene ? check_closed(loaded.scene, pv_input_name(settings->operands[0]), error) : PV_OK;
    pv_inside_stats stats = {0};
    if (status == PV_OK) {
        pv_inside_options options = {settings->table.property, query_options(settings)};
        progress_bar bar;
        options.query.progress = begin_watch(&bar, settings->quiet);
        status = loaded.scene ? pv_contains_table(loaded.scene, &files, &options, &stats, error)
                              : pv_locate_table(loaded.regions, &files, &options, &stats, error);
        end_watch(&bar);
    }
    if (status == PV_OK && stats.rows_without_point > 0 && !settings->quiet) {
        warn_of_gaps(&stats);
    }
    pv_regions_destroy(loaded.regions);
    pv_scene_destroy(loaded.scene);
    return status;
}

const cli_command INSIDE_COMMAND = {
    .name = "inside",
    .summary = "find which region, or closed mesh, holds each point",
    .operands = {"SHAPES", "POINTS"},
    .usage = "SHAPES POINTS.csv|.npy -o OUT.csv [OPTIONS]",
    .description = "Copies the rows of POINTS and adds a column. For GeoJSON it is region: the first\n"
                   "feature, from 0, that holds x,y or lon,lat, or -1. For a closed mesh it is\n"
                   "inside: 1 or 0 for x,y,z.",
    .groups = {&REGION_GROUP, &TABLE_OPTIONS, &COMMON_OPTIONS},
    .run = run_inside,
};
