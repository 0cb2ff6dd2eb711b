// polyvis info: facts about a scene, as a table or as JSON.

#include "base/memory.h"
#include "common.h"
#include "json.h"
#include "values.h"

#include <inttypes.h>
#include <stdio.h>

// The table leaves out kinds of face that the scene lacks.
static void print_counts(const pv_scene *scene, const pv_info *info, bool json)
{
    const struct {
        const char *key, *label;
        int64_t count;
    } rows[] = {
        {"faces", "faces", info->faces},
        {"triangles", "  triangles", info->triangles},
        {"convex", "  convex", info->convex},
        {"concave", "  concave", info->concave},
        {"self_crossing", "  self-crossing", info->self_crossing},
        {"not_planar", "  not planar", info->not_planar},
        {"degenerate", "  degenerate", info->degenerate},
        {"spheres", "  spheres", info->spheres},
        {"cones", "  cones", info->cones},
        {"vertices", "vertices", info->vertices},
        {"objects", "objects", pv_scene_label_count(scene, PV_LABEL_OBJECT) - 1},
        {"groups", "groups", pv_scene_label_count(scene, PV_LABEL_GROUP) - 1},
        {"materials", "materials", info->materials},
        {"lights", "lights", info->lights},
    };
    for (size_t i = 0; i < PV_LENGTH(rows); i++) {
        if (json) {
            printf("  \"%s\": %" PRId64 ",\n", rows[i].key, rows[i].count);
        } else if (rows[i].count > 0 || rows[i].label[0] != ' ') {
            printf("%-16s %" PRId64 "\n", rows[i].label, rows[i].count);
        }
    }
}

static void print_table(const pv_scene *scene, const pv_info *info)
{
    print_counts(scene, info, false);
    const double *low = info->bounds[0];
    const double *high = info->bounds[1];
    printf("area             %.7g\n", info->area);
    printf("bounds           %.10g,%.10g,%.10g to %.10g,%.10g,%.10g\n", low[0], low[1], low[2], high[0], high[1],
           high[2]);
    printf("size             %.7g x %.7g x %.7g\n", high[0] - low[0], high[1] - low[1], high[2] - low[2]);
    printf("closed           %s\n", info->closed ? "yes" : "no");
    printf("camera           %s\n", info->has_camera ? "yes" : "no");
}

static void print_json_point(const double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        fputs(axis == 0 ? "[" : ", ", stdout);
        print_json_number(point[axis]);
    }
    putchar(']');
}

// By id, so the first is empty.
static void print_json_names(const pv_scene *scene, const char *key, pv_label kind)
{
    printf("  \"%s\": [", key);
    for (int32_t id = 0; id < pv_scene_label_count(scene, kind); id++) {
        fputs(id == 0 ? "" : ", ", stdout);
        print_json_string(pv_scene_label_name(scene, kind, id));
    }
    puts("],");
}

static void print_json(const pv_scene *scene, const pv_info *info)
{
    puts("{");
    print_counts(scene, info, true);
    print_json_names(scene, "object_names", PV_LABEL_OBJECT);
    print_json_names(scene, "group_names", PV_LABEL_GROUP);
    print_json_names(scene, "material_names", PV_LABEL_MATERIAL);
    fputs("  \"area\": ", stdout);
    print_json_number(info->area);
    fputs(",\n  \"bounds\": [", stdout);
    print_json_point(info->bounds[0]);
    fputs(", ", stdout);
    print_json_point(info->bounds[1]);
    printf("],\n  \"closed\": %s,\n  \"has_camera\": %s,\n  \"warnings\": [", info->closed ? "true" : "false",
           info->has_camera ? "true" : "false");
    size_t count = pv_scene_warning_count(scene);
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? "\n    " : ",\n    ", stdout);
        print_json_string(pv_scene_warning(scene, i));
    }
    puts(count > 0 ? "\n  ]\n}" : "]\n}");
}

static pv_status run_info(const cli_settings *settings, pv_error *error)
{
    pv_scene *scene = load_scene(settings, error);
    if (!scene) {
        return error->status;
    }
    pv_info info;
    pv_status status = pv_scene_info(scene, &info, error);
    if (status == PV_OK && settings->json) {
        print_json(scene, &info);
    } else if (status == PV_OK) {
        print_table(scene, &info);
    }
    pv_scene_destroy(scene);
    return status;
}

static const cli_option OPTIONS[] = {
    CLI_OPTION("json", NULL, FLAG_VALUE, json, "print JSON, with the names and warnings in it"),
    {0},
};

static const cli_group OUTPUT_GROUP = {"Output", OPTIONS};

const cli_command INFO_COMMAND = {
    .name = "info",
    .summary = "count a scene's faces, and measure its area and bounds",
    .operands = {"SCENE"},
    .usage = "SCENE [--json] [OPTIONS]",
    .description = "Prints facts about an OBJ, STL, PLY, OFF, NFF, glTF or CityJSON file; - is standard input.\n"
                   "With assimp installed, also 3MF, FBX, DAE, IFC and 3DS.",
    .groups = {&OUTPUT_GROUP, &COMMON_OPTIONS},
    .run = run_info,
};
