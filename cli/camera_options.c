#include "camera_options.h"

#include "values.h"

#include <string.h>

static bool read_size(const char *text, void *setting)
{
    pv_view *view = setting;
    const char *end = read_whole_number(text, &view->width);
    end = end && (*end == 'x' || *end == 'X') ? read_whole_number(end + 1, &view->height) : NULL;
    return end && !*end && view->width > 0 && view->height > 0;
}

static bool read_eye(const char *text, void *setting)
{
    pv_view *view = setting;
    view->has_eye = true;
    return read_numbers(text, view->eye, 3);
}

static bool read_target(const char *text, void *setting)
{
    pv_view *view = setting;
    view->has_target = true;
    return read_numbers(text, view->target, 3);
}

static bool read_up(const char *text, void *setting)
{
    double *up = setting;
    int axis = find_choice(text + (*text == '-' || *text == '+'), "x|y|z");
    if (axis < 0) {
        return read_numbers(text, up, 3) && (up[0] != 0 || up[1] != 0 || up[2] != 0);
    }
    memset(up, 0, 3 * sizeof *up);
    up[axis] = *text == '-' ? -1 : 1;
    return true;
}

static bool read_fov(const char *text, void *setting)
{
    double *fov = setting;
    return read_numbers(text, fov, 1) && *fov > 0 && *fov < 180;
}

static bool read_ortho(const char *text, void *setting)
{
    pv_view *view = setting;
    view->projection = PV_ORTHOGRAPHIC;
    view->ortho_height = 0;
    return !text || (read_numbers(text, &view->ortho_height, 1) && view->ortho_height > 0);
}

static bool read_view(const char *text, void *setting)
{
    pv_view *view = setting;
    double angles[2];
    if (!read_numbers(text, angles, 2)) {
        return pv_view_set_named(view, text, NULL) == PV_OK;
    }
    view->has_angles = true;
    view->azimuth = angles[0];
    view->elevation = angles[1];
    return true;
}

static const cli_value SIZE_VALUE = {.read = read_size, .expected = "WIDTHxHEIGHT in pixels, such as 1920x1080"};
static const cli_value EYE_VALUE = {.read = read_eye, .expected = "a point X,Y,Z"};
static const cli_value TARGET_VALUE = {.read = read_target, .expected = "a point X,Y,Z"};
static const cli_value UP_VALUE = {.read = read_up, .expected = "x, y, z or a direction X,Y,Z"};
static const cli_value FOV_VALUE = {.read = read_fov, .expected = "degrees above 0 and below 180"};
static const cli_value ORTHO_VALUE = {.read = read_ortho, .expected = "a height above 0", .optional = true};
static const cli_value VIEW_VALUE = {.read = read_view,
                                     .expected = "iso, front, back, left, right, top, bottom or AZIMUTH,ELEVATION"};

static const cli_option OPTIONS[] = {
    CLI_OPTION("size", "WxH", SIZE_VALUE, view, "the picture's size in pixels"),
    CLI_OPTION("view", "NAME|AZ,EL", VIEW_VALUE, view,
               "iso, front, back, left, right, top or bottom,\nor azimuth and elevation in degrees"),
    CLI_OPTION("eye", "X,Y,Z", EYE_VALUE, view, "where the camera stands"),
    CLI_OPTION("target", "X,Y,Z", TARGET_VALUE, view, "the point that it looks at"),
    CLI_OPTION("up", "x|y|z|X,Y,Z", UP_VALUE, view.up, "which way is up (z for STL, otherwise y)"),
    CLI_OPTION("fov", "DEGREES", FOV_VALUE, view.fov, "field of view, from top edge to bottom edge"),
    CLI_OPTION("ortho", "[HEIGHT]", ORTHO_VALUE, view, "parallel projection, HEIGHT scene units high"),
    {0},
};

const cli_group CAMERA_OPTIONS = {"Camera (what you leave out comes from the file, or frames the model)", OPTIONS};
