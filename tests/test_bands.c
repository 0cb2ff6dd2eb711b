// The band driver and the checking of options.

#include "base/error.h"
#include "base/parallel.h"
#include "pattern.h"

#include <unistd.h>

enum { ALL_OUTPUTS = PV_OUTPUT_COLOR | PV_OUTPUT_DEPTH | PV_OUTPUT_NORMAL | PV_OUTPUT_FACE };

// cmocka may assert only on the calling thread, which is where bands must arrive.
typedef struct {
    pthread_t caller;
    int32_t next_row, failing_row;
    const void *buffers[64]; // the distinct ones seen
    size_t buffer_count;
    double done, cancel_beyond;
} witness;

static void note_row(const void *context, const pv_band *band, void *scratch, void *encoded)
{
    (void)context;
    *(int32_t *)scratch = band->y;
    *(int32_t *)encoded = *(int32_t *)scratch;
}

static void note_buffer(witness *seen, const void *buffer)
{
    for (size_t i = 0; i < seen->buffer_count; i++) {
        if (seen->buffers[i] == buffer) {
            return;
        }
    }
    assert_true(seen->buffer_count < PV_LENGTH(seen->buffers));
    seen->buffers[seen->buffer_count++] = buffer;
}

static pv_status check_band(void *context, const pv_band *band, const void *encoded, pv_error *error)
{
    witness *seen = context;
    assert_true(pthread_equal(pthread_self(), seen->caller));
    assert_int_equal(band->y, seen->next_row);
    assert_int_equal(*(const int32_t *)encoded, band->y);
    for (int32_t at = 0; at < band->rows * band->width && band->face; at++) {
        int32_t x = at % band->width;
        int32_t y = band->y + at / band->width;
        assert_int_equal(band->face[at], pattern_face(x, y));
        assert_int_equal(band->color[4 * at + 3], pattern_color(x, y, 3));
        assert_true(band->depth[at] == pattern_depth(x, y));
        assert_true(band->face[at] < 0 || band->normal[3 * at + 2] == pattern_normal(x, y, 2));
    }
    note_buffer(seen, band->color);
    seen->next_row += band->rows;
    return seen->next_row == seen->failing_row ? pv_fail(error, PV_ERROR_IO, "disk full") : PV_OK;
}

static bool check_progress(void *context, double done)
{
    witness *seen = context;
    assert_true(pthread_equal(pthread_self(), seen->caller));
    assert_true(done >= seen->done && done <= 1);
    seen->done = done;
    return seen->cancel_beyond == 0 || done <= seen->cancel_beyond;
}

static pv_status run(pv_render_job *job, witness *seen, pv_error *error)
{
    seen->caller = pthread_self();
    job->meter.progress = (pv_progress){check_progress, seen};
    pv_band_sink sink = {seen, note_row, sizeof(int32_t), sizeof(int32_t), check_band, NULL};
    return pv_draw_bands(job, &sink, error);
}

static void every_pixel_arrives_once_and_in_order(void **state)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        int32_t width = 1 + random_below(&seed, trial % 2 ? 1100 : 3);
        int32_t height = 1 + random_below(&seed, trial % 2 ? 70 : 3000);
        int grid = 1 + random_below(&seed, 5);
        pv_render_options options = {.outputs = ALL_OUTPUTS, .samples = grid * grid, .threads = 1 + trial % 7};
        pv_render_job job = pattern_job(*state, width, height, options);
        witness seen = {0};
        assert_int_equal(run(&job, &seen, NULL), PV_OK);
        assert_int_equal(seen.next_row, height);
        assert_true(seen.done == 1);
        int64_t pixels = (int64_t)width * height;
        assert_int_equal(job.stats.eye_rays, pixels);
        assert_int_equal(job.stats.eye_hits, 2 * pixels);
        assert_int_equal(job.stats.reflection_rays, 3 * pixels);
        assert_int_equal(job.stats.refraction_rays, 4 * pixels);
        assert_int_equal(job.stats.shadow_rays, 5 * pixels);
    }
}

static void draw_with_stalls(void *worker, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    if (band->y % (100 * PV_BAND_ROWS) == 0) {
        usleep(5000);
    }
    draw_pattern(worker, band, x0, x1, stats);
}

static void memory_does_not_grow_with_height(void **state)
{
    pv_method_table method = PATTERN;
    method.draw = draw_with_stalls;
    pv_render_job job = pattern_job(*state, 2, 20000, (pv_render_options){.threads = 3});
    job.method = &method;
    witness seen = {0};
    assert_int_equal(run(&job, &seen, NULL), PV_OK);
    assert_in_range(seen.buffer_count, 1, 12);
}

static void draw_slowly(void *worker, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    (void)worker;
    (void)band;
    usleep(2000);
    stats->eye_rays += x1 - x0;
    stats->eye_hits += x0 % 256;
}

static void cancelling_stops_within_a_band(void **state)
{
    pv_method_table method = PATTERN;
    method.draw = draw_slowly;
    for (int threads = 1; threads <= 3; threads++) {
        pv_render_job job = pattern_job(*state, 1 << 18, 64, (pv_render_options){.samples = 16, .threads = threads});
        job.method = &method;
        witness seen = {.cancel_beyond = 1e-9};
        pv_error error;
        assert_int_equal(run(&job, &seen, &error), PV_ERROR_CANCELLED);
        assert_int_equal(error.status, PV_ERROR_CANCELLED);
        assert_in_range(job.stats.eye_rays, 256, 1 << 17);
        assert_int_equal(job.stats.eye_hits, 0);
        assert_int_equal(seen.next_row, 0);
    }
}

static void a_failed_delivery_is_the_last(void **state)
{
    pv_render_job job = pattern_job(*state, 10, 10000, (pv_render_options){.threads = 4});
    witness seen = {.failing_row = 3 * PV_BAND_ROWS};
    pv_error error;
    assert_int_equal(run(&job, &seen, &error), PV_ERROR_IO);
    assert_string_equal(error.message, "disk full");
    assert_int_equal(seen.next_row, seen.failing_row);
    assert_true(job.stats.eye_rays < 10000);
}

static void *begin_nothing(const pv_frame *frame)
{
    (void)frame;
    return NULL;
}

static void *create_nothing(const void *shared)
{
    (void)shared;
    return NULL;
}

static void a_method_without_memory_fails_cleanly(void **state)
{
    pv_method_table methods[] = {PATTERN, PATTERN};
    methods[0].begin = begin_nothing;
    methods[1].create_worker = create_nothing;
    for (size_t i = 0; i < PV_LENGTH(methods); i++) {
        pv_render_job job = pattern_job(*state, 10, 100, (pv_render_options){.threads = 3});
        job.method = &methods[i];
        pv_error error;
        assert_int_equal(run(&job, &(witness){0}, &error), PV_ERROR_MEMORY);
        assert_string_equal(error.message, "out of memory");
    }
}

static pv_frame frame_for(const pv_scene *scene, pv_render_options options)
{
    return pattern_job(scene, 1, 1, options).frame;
}

static void zeros_are_the_defaults(void **state)
{
    pv_render_job job;
    assert_int_equal(pv_plan_render(&job, *state, NULL, NULL, NULL), PV_OK);
    assert_int_equal(job.frame.outputs, PV_OUTPUT_COLOR);
    assert_int_equal(job.frame.grid, 2);
    assert_int_equal(job.frame.max_depth, 5);
    assert_true(job.frame.cutoff == 1.0F / 512 && job.frame.background[1] == 1);
    assert_true(job.frame.camera.width > 0 && !job.frame.shadows && !job.frame.transparent);

    assert_true(frame_for(*state, (pv_render_options){.method = PV_METHOD_RAY}).shadows);
    assert_true(frame_for(*state, (pv_render_options){.shadows = PV_SHADOWS_ON}).shadows);
    assert_false(frame_for(*state, (pv_render_options){.method = PV_METHOD_RAY, .shadows = PV_SHADOWS_OFF}).shadows);
    assert_true(frame_for(*state, (pv_render_options){.cutoff = -1}).cutoff == 0);
    pv_render_options gray = {.background = PV_BACKGROUND_COLOR, .background_color = {0, 0.5F, 1}};
    assert_near(frame_for(*state, gray).background[1], 0.21404, 1e-5);
}

static bool refuse_band(void *context, const pv_band *band)
{
    *(int32_t *)context += band->rows;
    return false;
}

static void bad_options_are_named(void **state)
{
    const struct {
        pv_render_options options;
        const char *named;
    } cases[] = {
        {{.samples = 2}, "samples"},
        {{.samples = 289}, "samples"},
        {{.samples = -4}, "samples"},
        {{.max_depth = 65}, "depth"},
        {{.cutoff = NAN}, "cutoff"},
        {{.threads = -1}, "threads"},
        {{.outputs = 16}, "outputs"},
        {{.method = (pv_method)99}, "method"},
        {{.shadows = (pv_shadows)3}, "shadows"},
        {{.background = PV_BACKGROUND_COLOR, .background_color = {255}}, "background"},
    };
    int32_t rows = 0;
    pv_error error;
    for (size_t i = 0; i < PV_LENGTH(cases); i++) {
        assert_int_equal(pv_render(*state, NULL, &cases[i].options, refuse_band, &rows, NULL, &error),
                         PV_ERROR_ARGUMENT);
        assert_non_null(strstr(error.message, cases[i].named));
    }
    assert_int_equal(pv_render(*state, &(pv_camera){0}, NULL, refuse_band, &rows, NULL, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_render(NULL, NULL, NULL, refuse_band, &rows, NULL, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_render(*state, NULL, NULL, NULL, NULL, NULL, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(rows, 0);
}

static void the_receiver_can_cancel(void **state)
{
    int32_t rows = 0;
    pv_render_stats stats;
    double start = pv_seconds();
    assert_int_equal(pv_render(*state, NULL, NULL, refuse_band, &rows, &stats, NULL), PV_ERROR_CANCELLED);
    assert_int_equal(rows, PV_BAND_ROWS);
    assert_true(stats.render_seconds > 0);
    assert_true(stats.build_seconds + stats.render_seconds + stats.write_seconds <= pv_seconds() - start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_arrives_once_and_in_order),
        cmocka_unit_test(memory_does_not_grow_with_height),
        cmocka_unit_test(cancelling_stops_within_a_band),
        cmocka_unit_test(a_failed_delivery_is_the_last),
        cmocka_unit_test(a_method_without_memory_fails_cleanly),
        cmocka_unit_test(zeros_are_the_defaults),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(the_receiver_can_cancel),
    };
    return cmocka_run_group_tests(tests, create_triangle_scene, destroy_scene);
}
