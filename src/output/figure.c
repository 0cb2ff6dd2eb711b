// Opaque polygons of one object, group and colour become one path, without the edges that they share.

#include "output/figure.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

// The second keeps each path far below the 10 MB that XML parsers allow an attribute.
enum { LEAST_GRID = 1 << 15, MOST_POINTS_A_FILL = 1 << 17 };

static const double PAGE_LINE_WIDTH = 0.25; // millimetres

static const struct {
    const char *name;
    uint8_t color[3];
    double width; // of the line width
    bool dashed;
} PENS[PV_PENS] = {
    [PV_LAYER_BOUNDARY] = {"boundary", {0, 0, 0}, 1, false},
    [PV_LAYER_SILHOUETTE] = {"silhouette", {0, 0, 0}, 1.4, false},
    [PV_LAYER_CREASE] = {"crease", {0, 0, 0}, 1, false},
    [PV_LAYER_INTERSECTION] = {"intersection", {0, 0, 0}, 1, false},
    [PV_LAYER_HIDDEN] = {"hidden", {96, 96, 96}, 0.6, true},
    [PV_LAYER_LINES] = {"lines", {200, 40, 30}, 1.4, false},
    [PV_LAYER_HIDDEN_LINES] = {"hidden-lines", {200, 40, 30}, 0.6, true},
    [PV_DOT_PEN] = {"points", {30, 80, 190}, 5, false},
};

typedef struct {
    pv_figure *figure;
    const pv_drawing *drawing;
    int32_t *labels[2]; // each polygon's object and group
    pv_keyed_list order;
    pv_loops loops;
} layout;

static pv_grid_point snap(const pv_figure *figure, const double *points, int64_t row)
{
    int32_t at[2];
    for (int axis = 0; axis < 2; axis++) {
        double value = points[2 * row + axis];
        value = value > 0 ? value : 0;
        at[axis] = (int32_t)lrint((value < figure->pixels[axis] ? value : figure->pixels[axis]) * figure->steps);
    }
    return (pv_grid_point){at[0], at[1]};
}

// ---- Fills

static uint64_t hash_point(pv_grid_point point)
{
    uint64_t hash = pv_grid_key(point) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U;
    return hash ^ hash >> 29;
}

// An edge is named by its ends, so it cancels only against itself the other way.
static bool add_edges(layout *work, size_t polygon)
{
    const pv_drawing *drawing = work->drawing;
    for (int64_t ring = drawing->polygon_starts[polygon]; ring < drawing->polygon_starts[polygon + 1]; ring++) {
        int64_t first = drawing->ring_starts[ring];
        int64_t end = drawing->ring_starts[ring + 1];
        pv_grid_point from = first < end ? snap(work->figure, drawing->ring_points, end - 1) : (pv_grid_point){0};
        for (int64_t row = first; row < end; row++) {
            pv_grid_point to = snap(work->figure, drawing->ring_points, row);
            if (!pv_loops_add(&work->loops, from, to, hash_point(from) + hash_point(to))) {
                return false;
            }
            from = to;
        }
    }
    return true;
}

static pv_fill style_of(const layout *work, size_t polygon)
{
    pv_fill fill = {.object = work->labels[0][polygon], .group = work->labels[1][polygon]};
    memcpy(fill.color, work->drawing->polygon_colors + 4 * polygon, 4);
    return fill;
}

static bool add_fill(layout *work, pv_fill fill)
{
    pv_figure *figure = work->figure;
    const pv_loops *loops = &work->loops;
    if (!pv_loops_join(&work->loops, 0) || !PV_RESERVE(figure->run_starts, loops->ends.count)) {
        return false;
    }
    fill.path = (pv_path){figure->run_starts.count - 1, figure->run_starts.count - 1 + loops->ends.count};
    for (size_t i = 0; i < loops->ends.count; i++) {
        figure->run_starts.items[figure->run_starts.count++] = figure->points.count + loops->ends.items[i];
    }
    return loops->ends.count == 0 ||
           (PV_APPEND(figure->points, loops->points.items, loops->points.count) && PV_PUSH(figure->fills, fill));
}

// Sorts the first `count` polygons by object, group and colour.
static bool sort_polygons(layout *work, size_t count)
{
    pv_keyed_list *order = &work->order;
    if (!PV_RESERVE(*order, count)) {
        return false;
    }
    for (size_t polygon = 0; polygon < count; polygon++) {
        const uint8_t *color = work->drawing->polygon_colors + 4 * polygon;
        order->items[order->count++] =
            (pv_keyed){(uint64_t)color[0] << 16 | (uint64_t)color[1] << 8 | color[2], polygon};
    }
    if (!pv_sort_keyed(order)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        size_t polygon = order->items[i].value;
        order->items[i].key = (uint64_t)work->labels[0][polygon] << 32 | (uint32_t)work->labels[1][polygon];
    }
    return pv_sort_keyed(order);
}

static bool same_part(const pv_fill *a, const pv_fill *b)
{
    return a->object == b->object && a->group == b->group;
}

static bool add_fills(layout *work)
{
    const pv_drawing *drawing = work->drawing;
    size_t unordered = 0;
    while (drawing->order == PV_ORDER_VISIBLE && unordered < drawing->polygon_count &&
           drawing->polygon_colors[4 * unordered + 3] == UINT8_MAX) {
        unordered++;
    }
    bool done = sort_polygons(work, unordered);
    for (size_t i = 0; done && i < unordered; i++) {
        pv_fill fill = style_of(work, work->order.items[i].value);
        pv_fill next = style_of(work, work->order.items[i + 1 < unordered ? i + 1 : i].value);
        bool goes_on = i + 1 < unordered && same_part(&fill, &next) && memcmp(fill.color, next.color, 4) == 0 &&
                       work->loops.edges.count < MOST_POINTS_A_FILL;
        done = add_edges(work, work->order.items[i].value) && (goes_on || add_fill(work, fill));
    }
    work->figure->underlaid = work->figure->fills.count;
    for (size_t polygon = unordered; done && polygon < drawing->polygon_count; polygon++) {
        done = add_edges(work, polygon) && add_fill(work, style_of(work, polygon));
    }
    return done;
}

// ---- Strokes

// Whether `point` lies on the way from `from` to `to`, to a small part of a step.
static bool is_on_the_way(const pv_figure *figure, const double *from, const double *point, const double *to)
{
    double in[2] = {point[0] - from[0], point[1] - from[1]};
    double out[2] = {to[0] - point[0], to[1] - point[1]};
    double advance = in[0] * out[0] + in[1] * out[1];
    double turn = fabs(in[0] * out[1] - in[1] * out[0]);
    // The second bound keeps many slight turns from adding up.
    return turn * figure->steps < 0.25 * (fabs(out[0]) + fabs(out[1])) && turn < 0x1p-10 * advance;
}

static bool add_stroke(pv_figure *figure, const double *points, int64_t first, int64_t end)
{
    size_t start = figure->points.count;
    if (!PV_RESERVE(figure->points, end - first)) {
        return false;
    }
    for (int64_t row = first, kept = first; row < end; row++) {
        pv_grid_point point = snap(figure, points, row);
        if (row == first ||
            (!pv_grid_equal(point, figure->points.items[figure->points.count - 1]) &&
             (row == end - 1 || !is_on_the_way(figure, points + 2 * kept, points + 2 * row, points + 2 * row + 2)))) {
            figure->points.items[figure->points.count++] = point;
            kept = row;
        }
    }
    if (figure->points.count - start < 2) {
        figure->points.count = start;
        return true;
    }
    return PV_PUSH(figure->run_starts, figure->points.count);
}

static double steps_a_millimetre(const pv_figure *figure)
{
    const double *page = figure->options->page;
    return figure->steps * fmax(figure->pixels[0] / page[0], figure->pixels[1] / page[1]);
}

static pv_pen pen_of(const pv_figure *figure, int index)
{
    const pv_figure_options *options = figure->options;
    double width = (options->line_width > 0 ? options->line_width : 1) * figure->steps;
    if (options->page[0] > 0) {
        width = (options->line_width > 0 ? options->line_width : PAGE_LINE_WIDTH) * steps_a_millimetre(figure);
    }
    pv_pen pen = {.name = PENS[index].name, .width = llround(fmax(width * PENS[index].width, 1))};
    memcpy(pen.color, PENS[index].color, 3);
    if (PENS[index].dashed) {
        pen.dash = llround(fmax(6 * width, 1));
        pen.gap = llround(4 * width);
    }
    return pen;
}

static bool add_pens(pv_figure *figure, const pv_drawing *drawing)
{
    bool done = true;
    for (int index = 0; index < PV_PENS; index++) {
        pv_pen *pen = &figure->pens[index];
        *pen = pen_of(figure, index);
        pen->path.first = figure->run_starts.count - 1;
        for (size_t i = 0; done && index < PV_LAYERS && i < drawing->stroke_count; i++) {
            done = drawing->stroke_layers[i] != index ||
                   add_stroke(figure, drawing->stroke_points, drawing->stroke_starts[i], drawing->stroke_starts[i + 1]);
        }
        for (size_t i = 0; done && index == PV_DOT_PEN && i < drawing->dot_count; i++) {
            done = PV_PUSH(figure->points, snap(figure, drawing->dot_points, (int64_t)i)) &&
                   PV_PUSH(figure->run_starts, figure->points.count);
        }
        pen->path.end = figure->run_starts.count - 1;
    }
    return done;
}

// ---- The whole

pv_status pv_figure_make(pv_figure *figure, const pv_drawing *drawing, const pv_figure_options *options,
                         pv_error *error)
{
    int32_t longer = drawing->width > drawing->height ? drawing->width : drawing->height;
    int32_t steps = (LEAST_GRID + longer - 1) / longer;
    *figure =
        (pv_figure){.options = options, .pixels = {drawing->width, drawing->height}, .steps = steps > 16 ? steps : 16};
    double shown_pixel = options->page[0] > 0 ? steps_a_millimetre(figure) * 25.4 / 96 : figure->steps;
    figure->rim = llround(shown_pixel);
    for (int i = 0; options->has_background && i < 3; i++) {
        figure->background[i] = (uint8_t)lrintf(255 * options->background[i]);
    }
    layout work = {.figure = figure, .drawing = drawing};
    pv_status status = PV_OK;
    for (int i = 0; i < 2 && status == PV_OK; i++) {
        work.labels[i] = calloc(drawing->polygon_count + 1, sizeof(int32_t));
        if (!work.labels[i]) {
            status = pv_fail_memory(error);
        } else if (options->scene && drawing->polygon_count > 0) {
            status = pv_scene_labels(options->scene, i ? PV_LABEL_GROUP : PV_LABEL_OBJECT, drawing->polygon_faces,
                                     drawing->polygon_count, work.labels[i], error);
        }
    }
    if (status == PV_OK && !(PV_PUSH(figure->run_starts, 0) && add_fills(&work) && add_pens(figure, drawing))) {
        status = pv_fail_memory(error);
    }
    free(work.labels[0]);
    free(work.labels[1]);
    free(work.order.items);
    pv_loops_release(&work.loops);
    return status;
}

void pv_figure_free(pv_figure *figure)
{
    free(figure->points.items);
    free(figure->run_starts.items);
    free(figure->fills.items);
}

size_t pv_figure_part_end(const pv_figure *figure, size_t first, size_t end)
{
    size_t next = first + 1;
    while (next < end && same_part(&figure->fills.items[first], &figure->fills.items[next])) {
        next++;
    }
    return next;
}

static const char *name_of(const pv_figure *figure, pv_label kind, int32_t id)
{
    return id > 0 ? pv_scene_label_name(figure->options->scene, kind, id) : "";
}

bool pv_figure_is_named(const pv_figure *figure, const pv_fill *fill)
{
    return *name_of(figure, PV_LABEL_OBJECT, fill->object) || *name_of(figure, PV_LABEL_GROUP, fill->group);
}

void pv_figure_put_name(pv_markup *text, const pv_figure *figure, const pv_fill *fill,
                        void (*put)(pv_markup *text, uint32_t character))
{
    const char *object = name_of(figure, PV_LABEL_OBJECT, fill->object);
    const char *group = name_of(figure, PV_LABEL_GROUP, fill->group);
    pv_put_characters(text, object, put);
    if (*object && *group) {
        put(text, '/');
    }
    pv_put_characters(text, group, put);
}
