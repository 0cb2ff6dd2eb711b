// Threads take bands from the top down, and finished bands wait in a ring until those above them have gone. No band
// is begun more than a ring's length below the next to be delivered, so memory does not depend on the height.
//
// The calling thread draws like the others. It stops between ranges of columns to deliver and to report progress,
// so a slow, wide band delays neither.

#include "render/bands.h"

#include "base/error.h"
#include "base/parallel.h"
#include "bsp/bsp.h"
#include "render/projector.h"

#include <stdatomic.h>
#include <time.h>

enum {
    RING_BANDS_PER_THREAD = 4, // lets the others run on past a band that takes four times as long as theirs
    PIXELS_A_THREAD = 1 << 15, // of one sample; a primitive costs about 16 of them
    COLUMN_STEP = 256,
    RANGE_SAMPLES = 4096, // in one row of a range, unless COLUMN_STEP columns hold more
};

// A band's memory. Buffers are made on demand and the last freed is used first, so few pages are ever touched.
// The calling thread keeps its own apart, so that they never leave its cache.
typedef struct band_buffer {
    pv_band band;
    void *encoded;
    bool is_callers;
    struct band_buffer *next_spare;
} band_buffer;

typedef struct {
    pv_render_job *job;
    const pv_band_sink *sink;
    const void *shared;    // the method's
    const pv_image *image; // the sink's, if bands are drawn in it
    int32_t band_count, ring_length, range_columns;
    _Atomic(pv_status) status; // the first failure, which stops every thread
    atomic_int_fast64_t pixels_drawn;

    pthread_mutex_t lock; // of the fields below, and of the job's ray counts
    pthread_cond_t band_finished, band_delivered;
    int32_t taken, delivered, buffer_count;
    band_buffer **ring;     // finished band i is at i % ring_length
    band_buffer *spares[2]; // the other threads', and the calling thread's

    // The calling thread's alone.
    pv_error *error;
    double next_report, write_seconds;
} band_driver;

typedef struct {
    bool is_caller;
    void *state; // the method's
    void *scratch;
    pv_render_stats stats;
} band_worker;

static void destroy_buffer(band_buffer *buffer)
{
    if (buffer) {
        free(buffer->band.color);
        free(buffer->band.depth);
        free(buffer->band.normal);
        free(buffer->band.face);
        free(buffer->encoded);
        free(buffer);
    }
}

static void *create_plane(const band_driver *driver, unsigned output, size_t pixel_size, bool *failed)
{
    const pv_frame *frame = &driver->job->frame;
    if (!(frame->outputs & output) || driver->image) {
        return NULL;
    }
    void *plane = pv_table_alloc((size_t)frame->region.width * PV_BAND_ROWS, pixel_size);
    *failed |= !plane;
    return plane;
}

static band_buffer *create_buffer(const band_driver *driver)
{
    const pv_frame *frame = &driver->job->frame;
    band_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) {
        return NULL;
    }
    buffer->encoded = pv_table_alloc(driver->sink->encoded_size, 1);
    bool failed = !buffer->encoded;
    buffer->band.width = frame->region.width;
    buffer->band.color = create_plane(driver, PV_OUTPUT_COLOR, 4, &failed);
    buffer->band.depth = create_plane(driver, PV_OUTPUT_DEPTH, sizeof(float), &failed);
    buffer->band.normal = create_plane(driver, PV_OUTPUT_NORMAL, 3 * sizeof(float), &failed);
    buffer->band.face = create_plane(driver, PV_OUTPUT_FACE, sizeof(int32_t), &failed);
    if (failed) {
        destroy_buffer(buffer);
        return NULL;
    }
    return buffer;
}

static bool running(band_driver *driver)
{
    return atomic_load(&driver->status) == PV_OK;
}

// True for the first failure, whose message is the one to give.
static bool stop(band_driver *driver, pv_status status)
{
    pv_status none = PV_OK;
    pthread_mutex_lock(&driver->lock);
    bool first = atomic_compare_exchange_strong(&driver->status, &none, status);
    pthread_cond_signal(&driver->band_finished);
    pthread_cond_broadcast(&driver->band_delivered);
    pthread_mutex_unlock(&driver->lock);
    return first;
}

// ---- The calling thread's duties

// These two need the lock.
static band_buffer **next_to_deliver(const band_driver *driver)
{
    return &driver->ring[driver->delivered % driver->ring_length];
}

static bool can_take_band(const band_driver *driver)
{
    return driver->taken < driver->band_count && driver->taken - driver->delivered < driver->ring_length;
}

static bool deliver_band(band_driver *driver)
{
    pthread_mutex_lock(&driver->lock);
    band_buffer *buffer = *next_to_deliver(driver);
    pthread_mutex_unlock(&driver->lock);
    if (!buffer) {
        return false;
    }
    double start = pv_seconds();
    pv_error error = {0};
    pv_status status = driver->sink->deliver(driver->sink->context, &buffer->band, buffer->encoded, &error);
    driver->write_seconds += pv_seconds() - start;
    if (status != PV_OK && stop(driver, status)) {
        pv_fail(driver->error, status, "%s", error.message);
    }
    pthread_mutex_lock(&driver->lock);
    *next_to_deliver(driver) = NULL;
    buffer->next_spare = driver->spares[buffer->is_callers];
    driver->spares[buffer->is_callers] = buffer;
    driver->delivered++;
    pthread_cond_broadcast(&driver->band_delivered);
    pthread_mutex_unlock(&driver->lock);
    return true;
}

static void report_progress(band_driver *driver)
{
    const pv_rectangle *region = &driver->job->frame.region;
    double done = (double)atomic_load(&driver->pixels_drawn) / ((double)region->width * region->height);
    if (!pv_meter_report(&driver->job->meter, done) && stop(driver, PV_ERROR_CANCELLED)) {
        pv_fail_cancelled(driver->error);
    }
    driver->next_report = pv_seconds() + PV_METER_INTERVAL;
}

static void deliver_and_report(band_driver *driver)
{
    do {
        if (running(driver) && pv_seconds() >= driver->next_report) {
            report_progress(driver);
        }
    } while (running(driver) && deliver_band(driver));
}

// Needs the lock.
static void await_finished_band(band_driver *driver)
{
    double until = driver->next_report;
    struct timespec deadline = {.tv_sec = (time_t)until, .tv_nsec = (long)((until - floor(until)) * 1e9)};
    pthread_cond_timedwait(&driver->band_finished, &driver->lock, &deadline);
}

// ---- Every thread's work

// Needs the lock. NULL when a new buffer is to be made, which stops once there are enough to fill the ring.
static band_buffer *take_spare(band_driver *driver, bool is_caller)
{
    bool borrows = !driver->spares[is_caller] && driver->buffer_count == driver->ring_length;
    band_buffer **spares = &driver->spares[is_caller != borrows];
    band_buffer *spare = *spares;
    *spares = spare ? spare->next_spare : NULL;
    driver->buffer_count += !spare;
    return spare;
}

// False when this thread has no more to do. For the calling thread, that is once every band has been delivered.
static bool take_band(band_driver *driver, bool is_caller, int32_t *index, band_buffer **spare)
{
    for (;;) {
        if (is_caller) {
            deliver_and_report(driver);
        }
        pthread_mutex_lock(&driver->lock);
        bool over = !running(driver) || (is_caller ? driver->delivered : driver->taken) == driver->band_count;
        bool taken = !over && can_take_band(driver);
        if (taken) {
            *index = driver->taken++;
            *spare = take_spare(driver, is_caller);
        } else if (!over && !is_caller) {
            pthread_cond_wait(&driver->band_delivered, &driver->lock);
        } else if (!over && !*next_to_deliver(driver)) {
            await_finished_band(driver);
        }
        pthread_mutex_unlock(&driver->lock);
        if (over || taken) {
            return taken;
        }
    }
}

static pv_band band_within(const pv_image *image, unsigned outputs, pv_band band)
{
    size_t first = (size_t)band.y * (size_t)band.width;
    band.color = outputs & PV_OUTPUT_COLOR ? image->color + 4 * first : NULL;
    band.depth = outputs & PV_OUTPUT_DEPTH ? image->depth + first : NULL;
    band.normal = outputs & PV_OUTPUT_NORMAL ? image->normal + 3 * first : NULL;
    band.face = outputs & PV_OUTPUT_FACE ? image->face + first : NULL;
    return band;
}

static void draw_band(band_driver *driver, band_worker *worker, int32_t index, band_buffer *buffer)
{
    pv_band *band = &buffer->band;
    const pv_rectangle *region = &driver->job->frame.region;
    int32_t end = (index + 1) * PV_BAND_ROWS - region->y % PV_BAND_ROWS;
    band->y = index ? end - PV_BAND_ROWS : 0;
    band->rows = (end < region->height ? end : region->height) - band->y;
    pv_band target = driver->image ? band_within(driver->image, driver->job->frame.outputs, *band) : *band;
    for (int32_t x0 = 0, x1 = 0; x0 < band->width && running(driver); x0 = x1) {
        x1 = x0 + driver->range_columns - (region->x + x0) % PV_TILE_COLUMNS;
        x1 = x1 < band->width ? x1 : band->width;
        driver->job->method->draw(worker->state, &target, x0, x1, &worker->stats);
        atomic_fetch_add(&driver->pixels_drawn, (int64_t)(x1 - x0) * band->rows);
        if (worker->is_caller) {
            deliver_and_report(driver);
        }
    }
    if (driver->sink->encode && running(driver)) {
        double start = pv_seconds();
        driver->sink->encode(driver->sink->context, band, worker->scratch, buffer->encoded);
        if (worker->is_caller) {
            driver->write_seconds += pv_seconds() - start;
        }
    }
    pthread_mutex_lock(&driver->lock);
    driver->ring[index % driver->ring_length] = buffer;
    pthread_cond_signal(&driver->band_finished);
    pthread_mutex_unlock(&driver->lock);
}

// False without memory.
static bool draw_bands(band_driver *driver, band_worker *worker)
{
    int32_t index = 0;
    band_buffer *buffer = NULL;
    while (take_band(driver, worker->is_caller, &index, &buffer)) {
        buffer = buffer ? buffer : create_buffer(driver);
        if (!buffer) {
            return false;
        }
        buffer->is_callers = worker->is_caller;
        draw_band(driver, worker, index, buffer);
    }
    return true;
}

static void add_rays(pv_render_stats *total, const pv_render_stats *part)
{
    total->eye_rays += part->eye_rays;
    total->eye_hits += part->eye_hits;
    total->reflection_rays += part->reflection_rays;
    total->refraction_rays += part->refraction_rays;
    total->shadow_rays += part->shadow_rays;
}

static void run_worker(void *context, int index)
{
    band_driver *driver = context;
    const pv_method_table *method = driver->job->method;
    band_worker worker = {.is_caller = index == 0,
                          .state = method->create_worker(driver->shared),
                          .scratch = pv_table_alloc(driver->sink->scratch_size, 1)};
    if (!worker.state || !worker.scratch || !draw_bands(driver, &worker)) {
        stop(driver, PV_ERROR_MEMORY);
    }
    if (worker.state) {
        method->destroy_worker(worker.state);
    }
    free(worker.scratch);
    pthread_mutex_lock(&driver->lock);
    add_rays(&driver->job->stats, &worker.stats);
    pthread_mutex_unlock(&driver->lock);
}

// Unless the user names a number, the scan line starts no thread that would take longer to start than it saves.
static size_t useful_threads(const band_driver *driver)
{
    const pv_frame *frame = &driver->job->frame;
    size_t bands = (size_t)driver->band_count;
    size_t pixels = (size_t)frame->region.width * (size_t)frame->region.height;
    size_t shares = (pixels * (size_t)frame->grid + 16 * (size_t)frame->scene->primitive_count) / PIXELS_A_THREAD;
    return frame->threads == 0 && driver->job->stats.method == PV_METHOD_SCANLINE && shares < bands ? shares : bands;
}

static pv_status run_driver(band_driver *driver)
{
    const pv_frame *frame = &driver->job->frame;
    int steps = RANGE_SAMPLES / (COLUMN_STEP * frame->grid * frame->grid);
    driver->range_columns = COLUMN_STEP * (steps > 1 ? steps : 1);
    driver->band_count = (frame->region.y % PV_BAND_ROWS + frame->region.height - 1) / PV_BAND_ROWS + 1;
    int threads = pv_thread_count(frame->threads, useful_threads(driver));
    driver->image = threads > 1 ? driver->sink->image : NULL;
    driver->ring_length = RING_BANDS_PER_THREAD * threads;
    driver->ring = calloc((size_t)driver->ring_length, sizeof(band_buffer *));
    if (!driver->ring) {
        return PV_ERROR_MEMORY;
    }

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC); // the clock of pv_seconds
    pthread_cond_init(&driver->band_finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pv_run_workers(threads, run_worker, driver);
    if (running(driver)) {
        report_progress(driver);
    }
    pthread_cond_destroy(&driver->band_finished);

    for (int32_t i = 0; i < driver->ring_length; i++) {
        destroy_buffer(driver->ring[i]);
    }
    free(driver->ring);
    for (size_t i = 0; i < 2; i++) {
        while (driver->spares[i]) {
            band_buffer *spare = driver->spares[i];
            driver->spares[i] = spare->next_spare;
            destroy_buffer(spare);
        }
    }
    return atomic_load(&driver->status);
}

static pv_status draw_with_method(pv_render_job *job, const pv_band_sink *sink, double start, pv_error *error)
{
    void *shared = job->method->begin(&job->frame);
    if (!shared) {
        return pv_fail_memory(error);
    }
    double built = pv_seconds();
    band_driver driver = {.job = job,
                          .sink = sink,
                          .shared = shared,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .band_delivered = PTHREAD_COND_INITIALIZER,
                          .error = error};
    pv_status status = run_driver(&driver);
    job->method->end(shared);
    job->stats.build_seconds += built - start;
    job->stats.render_seconds += pv_seconds() - built - driver.write_seconds;
    job->stats.write_seconds += driver.write_seconds;
    return status == PV_ERROR_MEMORY ? pv_fail_memory(error) : status;
}

// A BSP tree is built before the method begins, since the scene may be refused. The painter's tree of curved surfaces
// is as fine as this picture needs, so it is not the one that the scene keeps.
pv_status pv_draw_bands(pv_render_job *job, const pv_band_sink *sink, pv_error *error)
{
    double start = pv_seconds();
    pv_frame *frame = &job->frame;
    bool paints = job->stats.method == PV_METHOD_BSP;
    pv_bsp *own = NULL;
    pv_error refusal = {0};
    if (paints && frame->scene->quadric_count) {
        pv_projector view = pv_projector_of(frame);
        frame->bsp = own = pv_bsp_make(frame->scene, pv_fineness_for(&view), (pv_bsp_options){0}, &refusal);
    } else if (paints || (job->stats.method == PV_METHOD_RAY && frame->accel == PV_ACCEL_BSP)) {
        frame->bsp = pv_bsp_of(frame->scene, &refusal);
    }
    pv_status status = refusal.status ? pv_fail(error, refusal.status, "%s", refusal.message)
                                      : draw_with_method(job, sink, start, error);
    pv_bsp_destroy(own);
    return status;
}
