#include "render/spans.h"

#include "base/error.h"
#include "render/render.h"

#include <string.h>

bool pv_find_spans(pv_span_list *spans, const pv_band *band)
{
    spans->count = 0;
    for (int32_t row = 0; row < band->rows; row++) {
        if (!PV_RESERVE(*spans, band->width)) {
            return false;
        }
        const int32_t *faces = band->face + (size_t)row * (size_t)band->width;
        for (int32_t x0 = 0, x1 = 0; x0 < band->width; x0 = x1) {
            while (x1 < band->width && faces[x1] == faces[x0]) {
                x1++;
            }
            if (faces[x0] >= 0) {
                spans->items[spans->count++] = (pv_pixel_span){band->y + row, x0, x1, faces[x0]};
            }
        }
    }
    return true;
}

void pv_count_span_pixels(const pv_pixel_span *spans, size_t count, int64_t *pixels)
{
    for (size_t i = 0; i < count; i++) {
        pixels[spans[i].face] += spans[i].x1 - spans[i].x0;
    }
}

typedef struct {
    pv_spans_fn *receive;
    void *context;
    pv_span_list spans;
} span_receiver;

static pv_status pass_spans(void *context, const pv_band *band, const void *encoded, pv_error *error)
{
    (void)encoded;
    span_receiver *receiver = context;
    if (!pv_find_spans(&receiver->spans, band)) {
        return pv_fail_memory(error);
    }
    bool go_on =
        !receiver->spans.count || receiver->receive(receiver->context, receiver->spans.items, receiver->spans.count);
    return go_on ? PV_OK : pv_fail_cancelled(error);
}

pv_status pv_spans(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                   pv_spans_fn *receive, void *context, pv_error *error)
{
    if (!receive) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "receive is NULL");
    }
    pv_render_options faces_only = options ? *options : (pv_render_options){0};
    faces_only.outputs = PV_OUTPUT_FACE;
    span_receiver receiver = {.receive = receive, .context = context};
    pv_render_job job;
    pv_status status = pv_plan_render(&job, scene, camera, &faces_only, error);
    status = status ? status : pv_draw_bands(&job, &(pv_band_sink){.context = &receiver, .deliver = pass_spans}, error);
    free(receiver.spans.items);
    return status;
}

static bool count_pixels(void *pixels, const pv_pixel_span *spans, size_t count)
{
    pv_count_span_pixels(spans, count, pixels);
    return true;
}

pv_status pv_visible_faces(const pv_scene *scene, const pv_camera *camera, const pv_render_options *options,
                           int64_t *pixels, pv_error *error)
{
    if (!scene || !pixels) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", scene ? "pixels" : "scene");
    }
    memset(pixels, 0, scene->face_count * sizeof *pixels);
    return pv_spans(scene, camera, options, count_pixels, pixels, error);
}
