// Each output is a layer with a file of its own. PNG layers are encoded by the thread that drew the band, so the
// calling thread only writes; NPY layers are the band's memory as it is.

#include "output/picture.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/shortest.h"
#include "output/face_lists.h"
#include "output/npy.h"
#include "output/pixels.h"
#include "output/png.h"
#include "render/render.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum {
    COLOR,
    DEPTH,
    NORMAL,
    FACE,
    OBJECT,
    LAYER_COUNT,
    STATS = LAYER_COUNT,
    SPANS,
    COUNTS,
    FILE_COUNT
} file_id;

static const struct {
    const char *what, *endings;
    unsigned output;
    const char *npy_type; // NULL when it cannot be NPY
    int channels;         // of four bytes each
    pv_png_layout layout;
    pv_png_row_fn *png_row; // NULL when it cannot be PNG
} LAYERS[LAYER_COUNT] = {
    [COLOR] = {"a picture", ".png", PV_OUTPUT_COLOR, NULL, 1, PV_PNG_RGB, pv_rgb_row},
    [DEPTH] = {"a depth map", ".npy or .png", PV_OUTPUT_DEPTH, "<f4", 1, PV_PNG_GRAY16, pv_depth_row},
    [NORMAL] = {"a normal map", ".npy or .png", PV_OUTPUT_NORMAL, "<f4", 3, PV_PNG_RGB, pv_normal_row},
    [FACE] = {"a face map", ".npy", PV_OUTPUT_FACE, "<i4", 1, PV_PNG_RGB, NULL},
    [OBJECT] = {"an object map", ".npy", PV_OUTPUT_FACE, "<i4", 1, PV_PNG_RGB, NULL},
};

typedef struct {
    pv_png_row_fn *get_row; // NULL unless the layer goes to a PNG file
    pv_png png;
    size_t offset; // of its strip among a band's encoded bytes
} png_layer;

typedef struct {
    pv_render_job *job;
    pv_output files[FILE_COUNT];
    png_layer pngs[LAYER_COUNT];
    double depth_scale;
    char depth_scale_text[PV_SHORTEST_ROOM];
    pv_face_lists lists;
    pv_band_sink sink;
} picture_writer;

static void plan_png(picture_writer *writer, file_id id)
{
    const pv_frame *frame = &writer->job->frame;
    png_layer *layer = &writer->pngs[id];
    bool has_alpha = id == COLOR && frame->transparent;
    layer->get_row = has_alpha ? pv_rgba_row : LAYERS[id].png_row;
    layer->png = (pv_png){.layout = has_alpha ? PV_PNG_RGBA : LAYERS[id].layout,
                          .width = frame->region.width,
                          .height = frame->region.height,
                          .srgb = id == COLOR};
    if (id == DEPTH) {
        if (writer->depth_scale == 0) {
            writer->depth_scale = pv_depth_scale(frame->scene, &frame->camera, 1);
        }
        *pv_write_double(writer->depth_scale_text, writer->depth_scale) = 0;
        layer->png.keyword = "depth_scale";
        layer->png.text = writer->depth_scale_text;
    }
    pv_band_sink *sink = &writer->sink;
    layer->offset = sink->encoded_size;
    sink->encoded_size += pv_png_strip_size(&layer->png, PV_BAND_ROWS);
    size_t scratch_size = pv_png_scratch_size(&layer->png, PV_BAND_ROWS);
    sink->scratch_size = scratch_size > sink->scratch_size ? scratch_size : sink->scratch_size;
}

// A pipe or a device needs no ending: it gets the format that loses nothing.
static pv_status plan_layer(picture_writer *writer, file_id id, pv_error *error)
{
    const pv_output *file = &writer->files[id];
    bool png = pv_output_ends_with(file, ".png");
    bool npy = pv_output_ends_with(file, ".npy");
    if (!png && !npy && file->in_place) {
        npy = LAYERS[id].npy_type != NULL;
        png = !npy;
    }
    if (png && LAYERS[id].png_row) {
        plan_png(writer, id);
    } else if (!npy || !LAYERS[id].npy_type) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s: the name of %s must end in %s", file->path, LAYERS[id].what,
                       LAYERS[id].endings);
    }
    writer->job->frame.outputs |= LAYERS[id].output;
    return PV_OK;
}

static pv_status plan_layers(picture_writer *writer, pv_error *error)
{
    pv_frame *frame = &writer->job->frame;
    frame->outputs = 0;
    pv_status status = PV_OK;
    for (file_id id = 0; id < LAYER_COUNT && status == PV_OK; id++) {
        status = writer->files[id].path ? plan_layer(writer, id, error) : PV_OK;
    }
    for (file_id id = SPANS; id <= COUNTS && status == PV_OK; id++) {
        const pv_output *file = &writer->files[id];
        if (file->path && !file->in_place && !pv_output_ends_with(file, ".csv")) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "%s: the name of a list must end in .csv", file->path);
        }
        frame->outputs |= file->path ? PV_OUTPUT_FACE : 0;
    }
    if (status == PV_OK && writer->depth_scale > 0 && !writer->pngs[DEPTH].get_row) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "a depth scale is only for a depth map that is written as .png");
    }
    if (status == PV_OK && !frame->outputs) {
        frame->outputs = PV_OUTPUT_COLOR; // stats alone describe the picture
        return writer->files[STATS].path ? PV_OK : pv_fail(error, PV_ERROR_ARGUMENT, "no output has a path");
    }
    return status;
}

static pv_status write_headers(picture_writer *writer, pv_error *error)
{
    const pv_frame *frame = &writer->job->frame;
    pv_status status = pv_face_lists_begin(&writer->lists, frame->scene->face_count, error);
    for (file_id id = 0; id < LAYER_COUNT && status == PV_OK; id++) {
        pv_output *file = &writer->files[id];
        if (writer->pngs[id].get_row) {
            status = pv_png_write_header(&writer->pngs[id].png, file, error);
        } else if (file->path) {
            const int64_t shape[] = {frame->region.height, frame->region.width, LAYERS[id].channels};
            status = pv_npy_write_header(file, LAYERS[id].npy_type, shape, LAYERS[id].channels > 1 ? 3 : 2, error);
        }
    }
    return status;
}

static void encode_band(const void *context, const pv_band *band, void *scratch, void *encoded)
{
    const picture_writer *writer = context;
    pv_pixel_source source = {band, writer->depth_scale};
    for (const png_layer *layer = writer->pngs; layer < writer->pngs + LAYER_COUNT; layer++) {
        if (layer->get_row) {
            void *strip = (char *)encoded + layer->offset;
            pv_png_encode(&layer->png, band->rows, layer->get_row, &source, scratch, strip);
        }
    }
}

static pv_status write_objects(picture_writer *writer, const pv_band *band, pv_error *error)
{
    int32_t ids[8192];
    pv_status status = PV_OK;
    size_t total = (size_t)band->width * (size_t)band->rows;
    for (size_t first = 0; first < total && status == PV_OK; first += PV_LENGTH(ids)) {
        size_t count = total - first < PV_LENGTH(ids) ? total - first : PV_LENGTH(ids);
        status = pv_scene_labels(writer->job->frame.scene, PV_LABEL_OBJECT, band->face + first, count, ids, error);
        status = status ? status : pv_output_write(&writer->files[OBJECT], ids, count * sizeof *ids, error);
    }
    return status;
}

static pv_status write_band(void *context, const pv_band *band, const void *encoded, pv_error *error)
{
    picture_writer *writer = context;
    if (writer->pngs[DEPTH].get_row && !pv_depths_fit(&(pv_pixel_source){band, writer->depth_scale})) {
        return pv_fail(error, PV_ERROR_LIMIT,
                       "%s: a depth does not fit in 16 bits at a scale of %s; give a smaller one, or write .npy",
                       writer->files[DEPTH].path, writer->depth_scale_text);
    }
    const void *planes[LAYER_COUNT] = {[DEPTH] = band->depth, [NORMAL] = band->normal, [FACE] = band->face};
    pv_status status = pv_face_lists_add(&writer->lists, band, error);
    for (file_id id = 0; id < LAYER_COUNT && status == PV_OK; id++) {
        pv_output *file = &writer->files[id];
        png_layer *layer = &writer->pngs[id];
        if (layer->get_row) {
            const void *strip = (const char *)encoded + layer->offset;
            status = pv_png_write_strip(&layer->png, file, strip, error);
        } else if (file->path && id == OBJECT) {
            status = write_objects(writer, band, error);
        } else if (file->path) {
            size_t size = sizeof(float) * LAYERS[id].channels * band->width * band->rows;
            status = pv_output_write(file, planes[id], size, error);
        }
    }
    return status;
}

static pv_status write_ends(picture_writer *writer, pv_error *error)
{
    pv_status status = pv_face_lists_end(&writer->lists, error);
    for (file_id id = 0; id < LAYER_COUNT && status == PV_OK; id++) {
        if (writer->pngs[id].get_row) {
            status = pv_png_write_end(&writer->pngs[id].png, &writer->files[id], error);
        }
    }
    return status;
}

static pv_status write_stats(picture_writer *writer, double load_seconds, pv_error *error)
{
    const pv_render_stats *stats = &writer->job->stats;
    const double seconds[] = {load_seconds, stats->build_seconds, stats->render_seconds, stats->write_seconds};
    char times[PV_LENGTH(seconds)][PV_SHORTEST_ROOM];
    for (size_t i = 0; i < PV_LENGTH(seconds); i++) {
        *pv_write_double(times[i], round(seconds[i] * 1e6) / 1e6) = 0;
    }
    char text[1024];
    int length = snprintf(text, sizeof text,
                          "{\n"
                          "  \"eye_rays\": %" PRId64 ",\n"
                          "  \"eye_hits\": %" PRId64 ",\n"
                          "  \"reflection_rays\": %" PRId64 ",\n"
                          "  \"refraction_rays\": %" PRId64 ",\n"
                          "  \"shadow_rays\": %" PRId64 ",\n"
                          "  \"seconds\": {\"load\": %s, \"build\": %s, \"render\": %s, \"write\": %s}%s%s\n"
                          "}\n",
                          stats->eye_rays, stats->eye_hits, stats->reflection_rays, stats->refraction_rays,
                          stats->shadow_rays, times[0], times[1], times[2], times[3],
                          writer->pngs[DEPTH].get_row ? ",\n  \"depth_scale\": " : "", writer->depth_scale_text);
    return pv_output_write(&writer->files[STATS], text, (size_t)length, error);
}

// Whatever was neither building nor drawing was writing.
static void count_writing_time(pv_render_stats *stats, double start)
{
    stats->write_seconds = pv_seconds() - start - stats->build_seconds - stats->render_seconds;
}

pv_status pv_write_picture(pv_render_job *job, const pv_render_paths *paths, pv_error *error)
{
    if (!paths || !isfinite(paths->load_seconds)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, paths ? "load_seconds is not finite" : "paths is NULL");
    }
    if (!(paths->depth_scale >= 0 && isfinite(paths->depth_scale))) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the depth scale must be positive and finite");
    }
    double start = pv_seconds();
    picture_writer writer = {
        .job = job,
        .files = {[COLOR].path = paths->color,
                  [DEPTH].path = paths->depth,
                  [NORMAL].path = paths->normal,
                  [FACE].path = paths->face,
                  [OBJECT].path = paths->object,
                  [STATS].path = paths->stats,
                  [SPANS].path = paths->spans,
                  [COUNTS].path = paths->visible_faces},
        .depth_scale = paths->depth_scale,
        .lists = {.spans_file = &writer.files[SPANS], .counts_file = &writer.files[COUNTS]},
        .sink = {.context = &writer, .encode = encode_band, .deliver = write_band},
    };
    pv_status status = pv_outputs_locate(writer.files, FILE_COUNT, error);
    status = status ? status : plan_layers(&writer, error);
    status = status ? status : pv_outputs_open(writer.files, FILE_COUNT, &job->meter, error);
    status = status ? status : write_headers(&writer, error);
    status = status ? status : pv_draw_bands(job, &writer.sink, error);
    status = status ? status : write_ends(&writer, error);
    if (status == PV_OK && paths->stats) {
        count_writing_time(&job->stats, start);
        status = write_stats(&writer, paths->load_seconds, error);
    }
    pv_face_lists_free(&writer.lists);
    status = pv_outputs_finish(writer.files, FILE_COUNT, status, error);
    count_writing_time(&job->stats, start);
    return status;
}

pv_status pv_render_to_files(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                             const pv_render_paths *paths, pv_render_stats *stats, pv_error *error)
{
    // All that the choice of method asks of the outputs is whether there is a picture.
    pv_render_options wanted = options ? *options : (pv_render_options){0};
    bool maps_alone =
        paths && !paths->color &&
        (paths->depth || paths->normal || paths->face || paths->object || paths->spans || paths->visible_faces);
    wanted.outputs = maps_alone ? PV_OUTPUT_FACE : PV_OUTPUT_COLOR;
    pv_render_job job;
    pv_status status = pv_plan_render(&job, scene, camera, &wanted, error);
    status = status ? status : pv_write_picture(&job, paths, error);
    if (stats) {
        *stats = job.stats;
    }
    return status;
}
