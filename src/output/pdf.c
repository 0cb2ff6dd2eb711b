// One page of PDF 1.5. Each pen, and the faces, are an optional content group, which viewers show as a layer. A user's
// text is written only as hexadecimal UTF-16, where no character means anything to a parser.

#include "output/figure.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <math.h>

enum { FACE_LAYER = PV_PENS, LAYERS };
enum { CATALOG = 1, PAGES, PAGE, INFO, CONTENT, FIRST_LAYER, MOST_OBJECTS = FIRST_LAYER + LAYERS };

static const double POINTS_A_MILLIMETRE = 72 / 25.4;
static const double POINTS_A_PIXEL = 0.75; // as in SVG

typedef struct {
    const pv_figure *figure;
    double size[2];            // in points
    int layer_objects[LAYERS]; // 0 for a layer that is empty
    int object_count;
    size_t offsets[MOST_OBJECTS];
    bool alphas[UINT8_MAX + 1]; // those in use
} document;

static void put_character(pv_markup *text, uint32_t character)
{
    if (character > 0xffff) {
        pv_put_format(text, "%04" PRIX32, 0xd800 + ((character - 0x10000) >> 10));
        character = 0xdc00 + (character & 0x3ff);
    }
    pv_put_format(text, "%04" PRIX32, character);
}

// ---- The page's content

static void put_color(pv_markup *text, const uint8_t color[3], const char *operation)
{
    for (int i = 0; i < 3; i++) {
        // Rounded up, since some viewers truncate.
        pv_put_decimal(text, fmin(color[i] / 255.0 + 0.00005, 1), 4, " ");
    }
    pv_put(text, operation);
}

static void put_point(pv_markup *text, pv_grid_point point, const char operation[3])
{
    pv_put_integer(text, point.x);
    pv_put_bytes(text, " ", 1);
    pv_put_integer(text, point.y);
    pv_put_bytes(text, operation, 3);
}

// A run of one point becomes a line of no length, which round caps show as a dot.
static void put_run(pv_markup *text, const pv_figure *figure, size_t run, const char *ending)
{
    const pv_grid_point *first = figure->points.items + figure->run_starts.items[run];
    const pv_grid_point *end = figure->points.items + figure->run_starts.items[run + 1];
    put_point(text, *first, " m ");
    for (const pv_grid_point *point = first + (end - first > 1); point < end; point++) {
        put_point(text, *point, " l ");
    }
    pv_put(text, ending);
}

static void put_fill(pv_markup *text, const pv_figure *figure, const pv_fill *fill, bool stroked)
{
    put_color(text, fill->color, "rg\n");
    if (stroked) {
        put_color(text, fill->color, "RG\n");
    }
    for (size_t run = fill->path.first; run < fill->path.end; run++) {
        put_run(text, figure, run, stroked ? "h\n" : "\n");
    }
    pv_put(text, stroked ? "B\n" : "f\n");
}

static void put_fills(pv_markup *text, document *pdf, size_t first, size_t end, bool with_rims)
{
    const pv_figure *figure = pdf->figure;
    for (int alpha = UINT8_MAX; first < end;) {
        size_t part_end = pv_figure_part_end(figure, first, end);
        bool named = pv_figure_is_named(figure, &figure->fills.items[first]);
        if (named) {
            pv_put(text, "/Part <</T <FEFF");
            pv_figure_put_name(text, figure, &figure->fills.items[first], put_character);
            pv_put(text, ">>> BDC\n");
        }
        for (; first < part_end; first++) {
            const pv_fill *fill = &figure->fills.items[first];
            if (fill->color[3] != alpha) {
                alpha = fill->color[3];
                pdf->alphas[alpha] = true;
                pv_put_format(text, "/A%d gs\n", alpha);
            }
            put_fill(text, figure, fill, with_rims && alpha == UINT8_MAX);
        }
        pv_put(text, named ? "EMC\n" : "");
    }
}

static void put_faces(pv_markup *text, document *pdf)
{
    const pv_figure *figure = pdf->figure;
    pv_put_format(text, "%" PRId64 " w\n", figure->rim);
    for (size_t i = 0; i < figure->underlaid; i++) {
        put_fill(text, figure, &figure->fills.items[i], true);
    }
    put_fills(text, pdf, 0, figure->underlaid, false);
    put_fills(text, pdf, figure->underlaid, figure->fills.count, true);
}

static void put_strokes(pv_markup *text, const pv_figure *figure, const pv_pen *pen)
{
    put_color(text, pen->color, "RG\n");
    pv_put_format(text, "%" PRId64 " w\n", pen->width);
    if (pen->dash > 0) {
        pv_put_format(text, "[%" PRId64 " %" PRId64 "] 0 d\n", pen->dash, pen->gap);
    }
    for (size_t run = pen->path.first; run < pen->path.end; run++) {
        put_run(text, figure, run, "S\n");
    }
}

// Centres the grid on the page, with y running down.
static void put_frame(pv_markup *text, const document *pdf)
{
    const pv_figure *figure = pdf->figure;
    double scale = fmin(pdf->size[0] / figure->pixels[0], pdf->size[1] / figure->pixels[1]);
    pv_put_decimal(text, scale / figure->steps, 9, " 0 0 -");
    pv_put_decimal(text, scale / figure->steps, 9, " ");
    pv_put_decimal(text, fmax(pdf->size[0] - scale * figure->pixels[0], 0) / 2, 4, " ");
    pv_put_decimal(text, (pdf->size[1] + scale * figure->pixels[1]) / 2, 4, " cm 1 J 1 j\n");
    if (figure->options->has_background) {
        put_color(text, figure->background, "rg\n");
        pv_put_format(text, "0 0 %" PRId32 " %" PRId32 " re f\n", figure->pixels[0] * figure->steps,
                      figure->pixels[1] * figure->steps);
    }
}

static void put_content(pv_markup *text, document *pdf)
{
    const pv_figure *figure = pdf->figure;
    put_frame(text, pdf);
    for (int place = 0; place < LAYERS; place++) {
        int layer = (FACE_LAYER + place) % LAYERS;
        if (layer == FACE_LAYER ? figure->fills.count == 0
                                : figure->pens[layer].path.first == figure->pens[layer].path.end) {
            continue;
        }
        pdf->layer_objects[layer] = pdf->object_count++;
        pv_put_format(text, "/OC /L%d BDC q\n", layer);
        if (layer == FACE_LAYER) {
            put_faces(text, pdf);
        } else {
            put_strokes(text, figure, &figure->pens[layer]);
        }
        pv_put(text, "Q EMC\n");
    }
}

static void put_deflated(pv_markup *text, const pv_markup *plain)
{
    enum { PIECE = 1 << 20 };
    struct {
        struct isal_zstream stream;
        _Alignas(64) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    } *space = pv_table_alloc(1, sizeof *space);
    text->failed |= !space || plain->failed;
    if (text->failed) {
        free(space);
        return;
    }
    struct isal_zstream *stream = &space->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = space->tables;
    stream->level_buf_size = sizeof space->tables;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->next_in = (uint8_t *)plain->bytes.items;
    while (!text->failed && stream->internal_state.state != ZSTATE_END) {
        size_t left = plain->bytes.count - (size_t)((char *)stream->next_in - plain->bytes.items);
        stream->avail_in = left < PIECE ? (uint32_t)left : PIECE;
        stream->end_of_stream = left <= PIECE;
        text->failed = !PV_RESERVE(text->bytes, PIECE);
        if (!text->failed) {
            stream->next_out = (uint8_t *)text->bytes.items + text->bytes.count;
            stream->avail_out = PIECE;
            text->failed = isal_deflate(stream) != COMP_OK;
            text->bytes.count += PIECE - stream->avail_out;
        }
    }
    free(space);
}

// ---- The objects

static void begin_object(pv_markup *text, document *pdf, int object)
{
    pdf->offsets[object] = text->bytes.count;
    pv_put_format(text, "%d 0 obj\n<<", object);
}

static void put_layer_list(pv_markup *text, const document *pdf, const char *key)
{
    pv_put_format(text, "%s [", key);
    for (int object = FIRST_LAYER; object < pdf->object_count; object++) {
        pv_put_format(text, " %d 0 R", object);
    }
    pv_put(text, " ]");
}

static void put_page(pv_markup *text, document *pdf)
{
    begin_object(text, pdf, PAGE);
    pv_put_format(text, "/Type /Page /Parent %d 0 R /Contents %d 0 R /MediaBox [0 0 ", PAGES, CONTENT);
    pv_put_decimal(text, pdf->size[0], 4, " ");
    pv_put_decimal(text, pdf->size[1], 4, "]\n/Resources <</Properties <<");
    for (int layer = 0; layer < LAYERS; layer++) {
        if (pdf->layer_objects[layer]) {
            pv_put_format(text, "/L%d %d 0 R ", layer, pdf->layer_objects[layer]);
        }
    }
    pv_put(text, ">> /ExtGState <<");
    for (int alpha = 0; alpha <= UINT8_MAX; alpha++) {
        if (pdf->alphas[alpha]) {
            pv_put_format(text, "/A%d <</ca ", alpha);
            pv_put_decimal(text, alpha / 255.0, 3, ">> ");
        }
    }
    pv_put(text, ">>>>>>\nendobj\n");
}

static void put_dictionaries(pv_markup *text, document *pdf)
{
    begin_object(text, pdf, CATALOG);
    pv_put_format(text, "/Type /Catalog /Pages %d 0 R", PAGES);
    put_layer_list(text, pdf, " /OCProperties <</OCGs");
    put_layer_list(text, pdf, " /D <</Order");
    pv_put(text, ">>>>>>\nendobj\n");
    begin_object(text, pdf, PAGES);
    pv_put_format(text, "/Type /Pages /Kids [%d 0 R] /Count 1>>\nendobj\n", PAGE);
    put_page(text, pdf);
    begin_object(text, pdf, INFO);
    if (pdf->figure->options->title) {
        pv_put(text, "/Title <FEFF");
        pv_put_characters(text, pdf->figure->options->title, put_character);
        pv_put(text, "> ");
    }
    pv_put(text, "/Producer (polyvis)>>\nendobj\n");
    for (int layer = 0; layer < LAYERS; layer++) {
        if (pdf->layer_objects[layer]) {
            begin_object(text, pdf, pdf->layer_objects[layer]);
            pv_put_format(text, "/Type /OCG /Name (%s)>>\nendobj\n",
                          layer == FACE_LAYER ? "faces" : pdf->figure->pens[layer].name);
        }
    }
}

void pv_write_pdf(pv_markup *text, const pv_figure *figure)
{
    document pdf = {.figure = figure, .object_count = FIRST_LAYER};
    for (int axis = 0; axis < 2; axis++) {
        double page = figure->options->page[axis];
        pdf.size[axis] = page > 0 ? page * POINTS_A_MILLIMETRE : figure->pixels[axis] * POINTS_A_PIXEL;
    }
    pv_markup content = {0};
    pv_markup deflated = {0};
    put_content(&content, &pdf);
    put_deflated(&deflated, &content);
    free(content.bytes.items);

    pv_put(text, "%PDF-1.5\n%\xe2\xe3\xcf\xd3\n");
    put_dictionaries(text, &pdf);
    begin_object(text, &pdf, CONTENT);
    pv_put_format(text, "/Filter /FlateDecode /Length %zu>>\nstream\n", deflated.bytes.count);
    pv_put_bytes(text, deflated.bytes.items, deflated.bytes.count);
    pv_put(text, "\nendstream\nendobj\n");
    text->failed |= deflated.failed;
    free(deflated.bytes.items);

    size_t table = text->bytes.count;
    pv_put_format(text, "xref\n0 %d\n0000000000 65535 f \n", pdf.object_count);
    for (int object = 1; object < pdf.object_count; object++) {
        pv_put_format(text, "%010zu 00000 n \n", pdf.offsets[object]);
    }
    pv_put_format(text, "trailer\n<</Size %d /Root %d 0 R /Info %d 0 R>>\nstartxref\n%zu\n%%%%EOF\n", pdf.object_count,
                  CATALOG, INFO, table);
}
