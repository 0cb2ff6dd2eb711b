// SVG 1.1, in relative whole numbers. Each pen has a top-level group, which Inkscape and plotter tools take as a layer.

#include "output/figure.h"

#include <inttypes.h>

enum { POINTS_A_PATH = 1 << 14 };

static void put_character(pv_markup *text, uint32_t character)
{
    if (character > '~' || character == '<' || character == '>' || character == '&' || character == '"') {
        pv_put_format(text, "&#%" PRIu32 ";", character);
    } else {
        pv_put_bytes(text, &(char){(char)character}, 1);
    }
}

static void put_color(pv_markup *text, const char *attribute, const uint8_t color[3])
{
    static const char DIGITS[] = "0123456789abcdef";
    char value[] = "=\"#rrggbb\"";
    for (int i = 0; i < 3; i++) {
        value[3 + 2 * i] = DIGITS[color[i] / 16];
        value[4 + 2 * i] = DIGITS[color[i] % 16];
    }
    pv_put(text, attribute);
    pv_put(text, value);
}

// A minus sign separates numbers by itself.
static void put_number(pv_markup *text, int32_t value, bool after_number)
{
    if (after_number && value >= 0) {
        pv_put_bytes(text, " ", 1);
    }
    pv_put_integer(text, value);
}

// The pairs that follow a move's own are lines.
static void put_data(pv_markup *text, const pv_figure *figure, pv_path path, bool closed)
{
    pv_put(text, " d=\"");
    pv_grid_point at = {0, 0};
    for (size_t run = path.first; run < path.end; run++) {
        const pv_grid_point *first = figure->points.items + figure->run_starts.items[run];
        const pv_grid_point *end = figure->points.items + figure->run_starts.items[run + 1];
        pv_put_bytes(text, "m", 1);
        for (const pv_grid_point *point = first; point < end; at = *point++) {
            put_number(text, point->x - at.x, point > first);
            put_number(text, point->y - at.y, true);
        }
        if (closed) {
            pv_put_bytes(text, "z", 1);
            at = *first;
        }
    }
    pv_put(text, "\"/>\n");
}

static void put_fills(pv_markup *text, const pv_figure *figure, size_t first, size_t end)
{
    while (first < end) {
        size_t part_end = pv_figure_part_end(figure, first, end);
        bool named = pv_figure_is_named(figure, &figure->fills.items[first]);
        if (named) {
            pv_put(text, "<g><title>");
            pv_figure_put_name(text, figure, &figure->fills.items[first], put_character);
            pv_put(text, "</title>\n");
        }
        for (; first < part_end; first++) {
            const pv_fill *fill = &figure->fills.items[first];
            put_color(text, "<path fill", fill->color);
            if (fill->color[3] == UINT8_MAX) {
                put_color(text, " stroke", fill->color);
            } else {
                // Glass cannot overlap its neighbours to close a seam, but without antialiasing there is none.
                pv_put(text, " shape-rendering=\"crispEdges\" fill-opacity=\"");
                pv_put_decimal(text, fill->color[3] / 255.0, 3, "\"");
            }
            put_data(text, figure, fill->path, true);
        }
        pv_put(text, named ? "</g>\n" : "");
    }
}

static void begin_layer(pv_markup *text, const char *name)
{
    pv_put_format(text, "<g id=\"%s\" inkscape:groupmode=\"layer\" inkscape:label=\"%s\"", name, name);
}

static void put_faces(pv_markup *text, const pv_figure *figure)
{
    begin_layer(text, "faces");
    pv_put(text, ">\n");
    if (figure->underlaid > 0) {
        pv_put_format(text, "<use xlink:href=\"#opaque\" stroke-width=\"%" PRId64 "\"/>\n", figure->rim);
        pv_put(text, "<g stroke-width=\"0\"><g id=\"opaque\">\n");
        put_fills(text, figure, 0, figure->underlaid);
        pv_put(text, "</g></g>\n");
    }
    if (figure->underlaid < figure->fills.count) {
        pv_put_format(text, "<g stroke-width=\"%" PRId64 "\">\n", figure->rim);
        put_fills(text, figure, figure->underlaid, figure->fills.count);
        pv_put(text, "</g>\n");
    }
    pv_put(text, "</g>\n");
}

static void put_strokes(pv_markup *text, const pv_figure *figure, const pv_pen *pen)
{
    begin_layer(text, pen->name);
    put_color(text, " fill=\"none\" stroke", pen->color);
    pv_put_format(text, " stroke-width=\"%" PRId64 "\"", pen->width);
    if (pen->dash > 0) {
        pv_put_format(text, " stroke-dasharray=\"%" PRId64 " %" PRId64 "\"", pen->dash, pen->gap);
    }
    pv_put(text, ">\n");
    const size_t *starts = figure->run_starts.items;
    for (pv_path path = {pen->path.first, pen->path.first}; path.first < pen->path.end; path.first = path.end) {
        while (path.end < pen->path.end && starts[path.end] - starts[path.first] < POINTS_A_PATH) {
            path.end++;
        }
        pv_put(text, "<path");
        put_data(text, figure, path, false);
    }
    pv_put(text, "</g>\n");
}

static void put_dots(pv_markup *text, const pv_figure *figure, const pv_pen *pen)
{
    begin_layer(text, pen->name);
    put_color(text, " fill", pen->color);
    pv_put(text, ">\n");
    for (size_t run = pen->path.first; run < pen->path.end; run++) {
        pv_grid_point point = figure->points.items[figure->run_starts.items[run]];
        pv_put_format(text, "<circle cx=\"%" PRId32 "\" cy=\"%" PRId32 "\" r=\"%" PRId64 "\"/>\n", point.x, point.y,
                      (pen->width + 1) / 2);
    }
    pv_put(text, "</g>\n");
}

void pv_write_svg(pv_markup *text, const pv_figure *figure)
{
    const pv_figure_options *options = figure->options;
    int32_t width = figure->pixels[0] * figure->steps;
    int32_t height = figure->pixels[1] * figure->steps;
    pv_put(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
                 "xmlns:inkscape=\"http://www.inkscape.org/namespaces/inkscape\" version=\"1.1\"");
    for (int axis = 0; axis < 2; axis++) {
        bool on_page = options->page[0] > 0;
        pv_put(text, axis ? " height=\"" : " width=\"");
        pv_put_decimal(text, on_page ? options->page[axis] : figure->pixels[axis], 4, on_page ? "mm\"" : "\"");
    }
    pv_put_format(text,
                  " viewBox=\"0 0 %" PRId32 " %" PRId32 "\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
                  width, height);
    if (options->title) {
        pv_put(text, "<title>");
        pv_put_characters(text, options->title, put_character);
        pv_put(text, "</title>\n");
    }
    if (options->has_background) {
        put_color(text, "<rect fill", figure->background);
        pv_put_format(text, " width=\"%" PRId32 "\" height=\"%" PRId32 "\"/>\n", width, height);
    }
    if (figure->fills.count > 0) {
        put_faces(text, figure);
    }
    for (int index = 0; index < PV_PENS; index++) {
        const pv_pen *pen = &figure->pens[index];
        if (pen->path.first < pen->path.end) {
            (index == PV_DOT_PEN ? put_dots : put_strokes)(text, figure, pen);
        }
    }
    pv_put(text, "</svg>\n");
}
