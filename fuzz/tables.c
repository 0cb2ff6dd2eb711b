// Saves the input as house.ENDING. GeoJSON is loaded and asked about a table; a table goes through both commands.

#include "input.h"
#include "polyvis.h"

#include <string.h>

static void locate(const char *map, const char *table, pv_polygon_method method, const char *columns)
{
    pv_regions *regions = pv_regions_load(map, &(pv_polygon_options){.method = method}, NULL);
    pv_table_files files = {.input = table, .output = "/dev/null", .columns = columns};
    pv_locate_table(regions, &files, &(pv_inside_options){.property = "name", .query.threads = 1}, NULL, NULL);
    pv_regions_destroy(regions);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    save(bytes, size);
    if (strcmp(ENDING, "geojson") == 0) {
        locate("house.geojson", "points.csv", PV_POLYGON_AUTO, NULL);
        locate("house.geojson", "points.csv", PV_POLYGON_GRID, NULL);
        return 0;
    }
    locate("plots.geojson", "house." ENDING, PV_POLYGON_AUTO, size % 2 ? "2,1" : NULL);
    pv_scene *scene = pv_scene_load("house.off", &(pv_scene_options){.threads = 1}, NULL);
    pv_cast_table(scene, &(pv_table_files){.input = "house." ENDING, .output = "/dev/null"},
                  &(pv_cast_options){.query.threads = 1}, NULL);
    pv_scene_destroy(scene);
    return 0;
}
