// pv_drawing_save: checks what it is given, makes the whole file in memory, and writes it.

#include "base/error.h"
#include "output/figure.h"
#include "output/file.h"
#include "scene/camera.h"

enum { WIDEST_LINE = 1000 };

pv_status pv_figure_format_of(const char *path, pv_figure_format *format, pv_error *error)
{
    if ((unsigned)*format > PV_FIGURE_PDF) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "format %d is not a pv_figure_format", (int)*format);
    }
    pv_output file = {.path = path};
    pv_status status = pv_outputs_locate(&file, 1, error);
    if (status == PV_OK && *format == PV_FIGURE_AUTO) {
        bool pdf = pv_output_ends_with(&file, ".pdf");
        *format = pdf ? PV_FIGURE_PDF : PV_FIGURE_SVG;
        if (!pdf && !pv_output_ends_with(&file, ".svg") && !file.in_place) {
            status = pv_fail(error, PV_ERROR_ARGUMENT, "%s: a drawing's name must end in .svg or .pdf", path);
        }
    }
    pv_outputs_finish(&file, 1, PV_ERROR_CANCELLED, NULL); // nothing was opened
    return status;
}

static pv_status check_options(const pv_figure_options *options, pv_error *error)
{
    const double *page = options->page;
    bool on_page = page[0] != 0 || page[1] != 0;
    if (on_page && !(page[0] >= 1 && page[0] <= PV_LARGEST_PAGE && page[1] >= 1 && page[1] <= PV_LARGEST_PAGE)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "a page's sides must be from 1 to %d mm", PV_LARGEST_PAGE);
    }
    if (!(options->line_width >= 0 && options->line_width <= WIDEST_LINE)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the line width must be from 0 to %d", WIDEST_LINE);
    }
    for (int i = 0; i < 3 && options->has_background; i++) {
        if (!(options->background[i] >= 0 && options->background[i] <= 1)) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "the background's red, green and blue must be from 0 to 1");
        }
    }
    return PV_OK;
}

static pv_status write_file(const char *path, const pv_markup *text, pv_progress progress, pv_error *error)
{
    pv_meter meter = {progress, 0};
    pv_output file = {.path = path};
    pv_status status = pv_outputs_locate(&file, 1, error);
    status = status ? status : pv_outputs_open(&file, 1, &meter, error);
    status = status ? status : pv_output_write(&file, text->bytes.items, text->bytes.count, error);
    if (status == PV_OK && !pv_meter_report(&meter, 1)) {
        status = pv_fail_cancelled(error);
    }
    return pv_outputs_finish(&file, 1, status, error);
}

pv_status pv_drawing_save(const pv_drawing *drawing, const char *path, const pv_figure_options *options,
                          pv_error *error)
{
    if (!drawing || !path) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the drawing and the path must not be NULL");
    }
    if (drawing->width < 1 || drawing->height < 1 || drawing->width > PV_MAX_IMAGE_SIDE ||
        drawing->height > PV_MAX_IMAGE_SIDE) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the drawing is not one that pv_draw made");
    }
    pv_figure_options chosen = options ? *options : (pv_figure_options){0};
    pv_status status = check_options(&chosen, error);
    status = status ? status : pv_figure_format_of(path, &chosen.format, error);
    if (status) {
        return status;
    }
    pv_figure figure;
    pv_markup text = {0};
    status = pv_figure_make(&figure, drawing, &chosen, error);
    if (status == PV_OK) {
        (chosen.format == PV_FIGURE_PDF ? pv_write_pdf : pv_write_svg)(&text, &figure);
        status = text.failed ? pv_fail_memory(error) : write_file(path, &text, chosen.progress, error);
    }
    pv_figure_free(&figure);
    free(text.bytes.items);
    return status;
}
