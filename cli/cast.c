// polyvis cast: what a table of rays, or a camera's rays, hit.

#include "base/error.h"
#include "camera_options.h"
#include "common.h"
#include "table_options.h"
#include "values.h"
#include "watch.h"

static bool read_query(const char *text, void *setting)
{
    return read_choice(text, "first|any|all|count", PV_CAST_FIRST, setting);
}

static const cli_value QUERY_VALUE = {.read = read_query, .expected = "first, any, all or count"};

static const cli_option QUERY_OPTIONS[] = {
    CLI_OPTION("query", "first|any|all|count", QUERY_VALUE, table.query,
               "first: face,t,x,y,z,nx,ny,nz (the default)\nany: hit, as 1 or 0\n"
               "all: ray, then as first, a row for each hit\ncount: the number of crossings"),
    CLI_OPTION("barycentric", NULL, FLAG_VALUE, table.barycentric, "add b0,b1,b2: weights of a triangle's corners"),
    {0},
};

static const cli_group QUERY_GROUP = {"Query", QUERY_OPTIONS};

static bool describes_camera(const pv_view *view)
{
    return view->has_eye || view->has_target || view->has_angles || view->fov > 0 || view->width > 0 ||
           view->projection == PV_ORTHOGRAPHIC || view->up[0] != 0 || view->up[1] != 0 || view->up[2] != 0;
}

static pv_status run_cast(const cli_settings *settings, pv_error *error)
{
    pv_table_files files;
    if (find_table_files(settings, &files, error) != PV_OK) {
        return error->status;
    }
    if (describes_camera(&settings->view) == (files.input != NULL)) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       files.input ? "cast takes RAYS or camera options, not both"
                                   : "RAYS is missing; name a file of rays, or give a camera, as with --size 640x480");
    }
    pv_scene *scene = load_scene(settings, error);
    if (!scene) {
        return error->status;
    }
    pv_camera camera;
    pv_status status = files.input ? PV_OK : pv_camera_from_view(&camera, scene, &settings->view, error);
    if (status == PV_OK) {
        pv_cast_options options = {settings->table.query, settings->table.barycentric, files.input ? NULL : &camera,
                                   query_options(settings)};
        progress_bar bar;
        options.query.progress = begin_watch(&bar, settings->quiet);
        status = pv_cast_table(scene, &files, &options, error);
        end_watch(&bar);
    }
    pv_scene_destroy(scene);
    return status;
}

const cli_command CAST_COMMAND = {
    .name = "cast",
    .summary = "find what rays hit",
    .operands = {"SCENE", "[RAYS]"},
    .usage = "SCENE RAYS.csv|.npy -o HITS.csv|.npy [OPTIONS]",
    .description = "Each row of RAYS is ox oy oz dx dy dz [tmin tmax]; under a header, a column\n"
                   "named ignore gives a face to pass through. Camera options in place of RAYS\n"
                   "cast a ray through each pixel. A miss has face -1 and t inf.",
    .groups = {&QUERY_GROUP, &TABLE_OPTIONS, &CAMERA_OPTIONS, &COMMON_OPTIONS},
    .run = run_cast,
};
