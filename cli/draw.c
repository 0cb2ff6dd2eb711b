// polyvis draw: a vector drawing of a scene.

#include "base/error.h"
#include "base/memory.h"
#include "camera_options.h"
#include "common.h"
#include "geom/reals.h"
#include "output/figure.h"
#include "tables/reader.h"
#include "values.h"
#include "watch.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { PIXELS_A_MILLIMETRE = 5 };

static bool read_style(const char *text, void *setting)
{
    return read_choice(text, "both|shaded|lines", PV_STYLE_BOTH, setting);
}

static bool read_order(const char *text, void *setting)
{
    return read_choice(text, "visible|bsp", PV_ORDER_VISIBLE, setting);
}

static bool read_hidden(const char *text, void *setting)
{
    return read_choice(text, "none|dashed", PV_HIDDEN_NONE, setting);
}

static bool read_format(const char *text, void *setting)
{
    return read_choice(text, "svg|pdf", PV_FIGURE_SVG, setting);
}

// To the library 0 is the default, and a negative draws every edge.
static bool read_crease(const char *text, void *setting)
{
    double degrees = 0;
    bool valid = read_numbers(text, &degrees, 1) && degrees >= 0 && degrees <= 180;
    *(double *)setting = degrees == 0 ? -1 : degrees;
    return valid;
}

static bool read_page(const char *text, void *setting)
{
    static const double NAMED[][2] = {{210, 297}, {297, 420}, {215.9, 279.4}};
    double *page = setting;
    int named = find_choice(text, "a4|a3|letter");
    if (named >= 0) {
        memcpy(page, NAMED[named], sizeof NAMED[named]);
        return true;
    }
    char sides[64] = {0};
    size_t length = strlen(text);
    if (length < 2 || length >= sizeof sides || strcasecmp(text + length - 2, "mm") != 0 || strchr(text, ',')) {
        return false;
    }
    memcpy(sides, text, length - 2);
    char *by = strpbrk(sides, "xX");
    if (by) {
        *by = ',';
    }
    return read_numbers(sides, page, 2) && fmin(page[0], page[1]) >= 1 && fmax(page[0], page[1]) <= PV_LARGEST_PAGE;
}

static bool read_width(const char *text, void *setting)
{
    double *width = setting;
    return read_numbers(text, width, 1) && *width > 0;
}

static bool read_budget(const char *text, void *setting)
{
    int count = 0;
    bool valid = COUNT_VALUE.read(text, &count);
    *(size_t *)setting = (size_t)count;
    return valid;
}

static bool read_paper(const char *text, void *setting)
{
    pv_figure_options *figure = setting;
    figure->has_background = find_choice(text, "transparent") < 0;
    return !figure->has_background || read_color(text, figure->background);
}

static const cli_value STYLE_VALUE = {.read = read_style, .expected = "shaded, lines or both"};
static const cli_value ORDER_VALUE = {.read = read_order, .expected = "visible or bsp"};
static const cli_value HIDDEN_VALUE = {.read = read_hidden, .expected = "none or dashed"};
static const cli_value FORMAT_VALUE = {.read = read_format, .expected = "svg or pdf"};
static const cli_value CREASE_VALUE = {.read = read_crease, .expected = "degrees from 0 to 180"};
static const cli_value PAGE_VALUE = {.read = read_page, .expected = "a4, a3, letter or a size such as 297x210mm"};
static const cli_value WIDTH_VALUE = {.read = read_width, .expected = "a width above 0"};
static const cli_value BUDGET_VALUE = {.read = read_budget, .expected = "a whole number above 0"};
static const cli_value PAPER_VALUE = {.read = read_paper,
                                      .expected = "transparent, a name such as white, '#rrggbb' or R,G,B"};

static const cli_option FIGURE_OPTIONS[] = {
    CLI_OPTION("output", "FIGURE.svg|.pdf", PATH_VALUE, draw.output, "the drawing", .letter = 'o'),
    CLI_OPTION("format", "svg|pdf", FORMAT_VALUE, draw.figure.format, "(by the ending; svg for standard output)"),
    CLI_OPTION("page", "a4|a3|letter|WxHmm", PAGE_VALUE, draw.figure.page, "a page in millimetres, in place of --size"),
    CLI_OPTION("line-width", "W", WIDTH_VALUE, draw.figure.line_width, "millimetres on a page (0.25), or pixels (1)"),
    CLI_OPTION("background", "COLOR", PAPER_VALUE, draw.figure, "a name, '#rrggbb' or R,G,B (transparent)"),
    {0},
};

static const cli_option DRAWING_OPTIONS[] = {
    CLI_OPTION("style", "shaded|lines|both", STYLE_VALUE, draw.options.style, "what to draw (both)"),
    CLI_OPTION("order", "visible|bsp", ORDER_VALUE, draw.options.order,
               "only what is visible of each face (the default),\nor every fragment, back to front"),
    CLI_OPTION("hidden", "none|dashed", HIDDEN_VALUE, draw.options.hidden, "lines behind a surface (none)"),
    CLI_OPTION("crease", "DEGREES", CREASE_VALUE, draw.options.crease,
               "draw edges where faces bend this much (35);\n0 draws every edge"),
    CLI_OPTION("lines", "F.csv|F.npy", PATH_VALUE, draw.lines,
               "your own polylines: rows of x, y, z, and a row\nof NaN between one and the next"),
    CLI_OPTION("points", "F.csv|F.npy", PATH_VALUE, draw.points, "your own points: rows of x, y, z"),
    CLI_OPTION("max-fragments", "N", BUDGET_VALUE, draw.options.max_fragments,
               "refuse a drawing of more pieces\n(8 a triangle, and some millions more)"),
    {0},
};

static const cli_group FIGURE_GROUP = {"Output (- is standard output)", FIGURE_OPTIONS};
static const cli_group DRAWING_GROUP = {"Drawing", DRAWING_OPTIONS};

typedef PV_ARRAY(pv_vec3) point_list;

// Reads nothing if `path` is NULL.
static pv_status read_points(const char *path, int threads, point_list *points, pv_error *error)
{
    static const pv_layout LAYOUT = {.summary = "x y z",
                                     .field_count = 3,
                                     .required = 3,
                                     .most_unnamed = 3,
                                     .trusts_order = true,
                                     .allows_gaps = true,
                                     .fields = {{"x", NAN}, {"y", NAN}, {"z", NAN}}};
    if (!path) {
        return PV_OK;
    }
    pv_meter meter = {0};
    pv_table table;
    pv_status status = pv_table_open(&table, &(pv_table_files){.input = path}, &LAYOUT, threads, &meter, error);
    while (status == PV_OK && (status = pv_table_next(&table, error)) == PV_OK && table.count > 0) {
        pv_reals rows = pv_table_field(&table, 0);
        for (size_t row = 0; status == PV_OK && row < table.count; row++) {
            status = PV_PUSH(*points, pv_reals_row(&rows, row, 3)) ? PV_OK : pv_fail_memory(error);
        }
    }
    pv_table_close(&table);
    return status;
}

static pv_status check_usage(const cli_settings *settings, pv_figure_options *figure, pv_error *error)
{
    const char *output = settings->draw.output;
    if (!output) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "draw has nothing to write; add -o FIGURE.svg or -o FIGURE.pdf");
    }
    if (figure->page[0] > 0 && settings->view.width > 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "--size and --page both give the drawing's size; keep one");
    }
    cli_settings tables = {
        .operands = {settings->draw.lines ? settings->draw.lines : settings->draw.points, settings->draw.points}};
    pv_status status = pv_figure_format_of(output, &figure->format, error);
    status = status ? status : check_output_path(&tables, output, false, error);
    return status ? status : check_output_path(settings, output, figure->format == PV_FIGURE_PDF, error);
}

static pv_status draw_scene(const cli_settings *settings, pv_draw_options options, pv_figure_options figure,
                            pv_error *error)
{
    pv_view view = settings->view;
    if (figure.page[0] > 0) {
        view.width = (int32_t)lround(figure.page[0] * PIXELS_A_MILLIMETRE);
        view.height = (int32_t)lround(figure.page[1] * PIXELS_A_MILLIMETRE);
    }
    pv_camera camera;
    pv_status status = pv_camera_from_view(&camera, figure.scene, &view, error);
    if (status) {
        return status;
    }
    options.cull_back = settings->render.cull_back;
    options.threads = settings->scene.threads;
    progress_bar bar;
    options.progress = figure.progress = begin_watch(&bar, settings->quiet);
    pv_drawing drawing;
    status = pv_draw(figure.scene, &camera, &options, &drawing, error);
    status = status ? status : pv_drawing_save(&drawing, settings->draw.output, &figure, error);
    pv_drawing_free(&drawing);
    end_watch(&bar);
    return status;
}

static pv_status run_draw(const cli_settings *settings, pv_error *error)
{
    pv_figure_options figure = settings->draw.figure;
    pv_scene *scene = check_usage(settings, &figure, error) == PV_OK ? load_scene(settings, error) : NULL;
    if (!scene) {
        return error->status;
    }
    figure.scene = scene;
    point_list lines = {0};
    point_list points = {0};
    pv_status status = read_points(settings->draw.lines, settings->scene.threads, &lines, error);
    status = status ? status : read_points(settings->draw.points, settings->scene.threads, &points, error);
    pv_draw_options options = settings->draw.options;
    options.lines.data = lines.items;
    options.line_rows = lines.count;
    options.points.data = points.items;
    options.point_rows = points.count;
    status = status ? status : draw_scene(settings, options, figure, error);
    free(lines.items);
    free(points.items);
    pv_scene_destroy(scene);
    return status;
}

const cli_command DRAW_COMMAND = {
    .name = "draw",
    .summary = "make a vector drawing, with hidden surfaces and lines removed",
    .operands = {"SCENE"},
    .usage = "SCENE -o FIGURE.svg|.pdf [OPTIONS]",
    .description = "Draws the visible polygons and lines of a model as SVG or PDF; - is standard input.\n"
                   "An existing file is replaced only by a whole one.",
    .groups = {&FIGURE_GROUP, &DRAWING_GROUP, &CAMERA_OPTIONS, &COMMON_OPTIONS},
    .run = run_draw,
};
