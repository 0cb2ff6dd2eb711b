#include "tables/source.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pv_status fail_reading(const pv_source *source, pv_error *error)
{
    char text[128];
    return pv_fail(error, PV_ERROR_IO, "%s: %s", source->name, strerror_r(errno, text, sizeof text));
}

static pv_status start_buffer(pv_source *source, pv_error *error)
{
    source->at = source->end = source->buffer = malloc(PV_SOURCE_BYTES + PV_SOURCE_PADDING);
    return source->buffer ? pv_source_fill(source, error) : pv_fail_memory(error);
}

// From here on it is like a pipe, which the file feeds.
static pv_status start_unpacking(pv_source *source, pv_error *error)
{
    pv_status status = pv_gzip_screen(source->at, (size_t)(source->end - source->at), source->name, error);
    if (status != PV_OK) {
        return status;
    }
    pv_source *packed = malloc(sizeof *packed);
    if (!packed) {
        return pv_fail_memory(error);
    }
    *packed = *source;
    *source = (pv_source){
        .name = packed->name, .size = -1, .meter = packed->meter, .packed = packed, .inflater = pv_inflater_create()};
    return source->inflater ? start_buffer(source, error) : pv_fail_memory(error);
}

pv_status pv_source_open(pv_source *source, const char *path, pv_meter *meter, pv_error *error)
{
    bool standard = strcmp(path, "-") == 0;
    *source = (pv_source){.name = pv_input_name(path), .meter = meter};
    source->descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    source->owns_descriptor = !standard && source->descriptor >= 0;
    struct stat facts;
    if (source->descriptor < 0 || fstat(source->descriptor, &facts) != 0) {
        return fail_reading(source, error);
    }
    source->size = S_ISREG(facts.st_mode) ? facts.st_size : -1;
    source->offset = S_ISREG(facts.st_mode) ? lseek(source->descriptor, 0, SEEK_CUR) : 0;
    pv_status status = start_buffer(source, error);
    return status || !pv_is_gzip(source->at, (size_t)(source->end - source->at)) ? status
                                                                                 : start_unpacking(source, error);
}

void pv_source_close(pv_source *source)
{
    if (source->owns_descriptor) {
        close(source->descriptor);
    }
    if (source->packed) {
        pv_source_close(source->packed);
    }
    free(source->packed);
    free(source->inflater);
    free(source->buffer);
}

static pv_status read_some(pv_source *source, size_t *held, pv_error *error)
{
    // A silent pipe must not keep the caller from cancelling.
    struct pollfd ready = {.fd = source->descriptor, .events = POLLIN};
    int waiting = poll(&ready, 1, (int)(1000 * PV_METER_INTERVAL));
    if (waiting == 0) {
        return PV_OK;
    }
    ssize_t got = waiting < 0 ? -1 : read(source->descriptor, source->buffer + *held, PV_SOURCE_BYTES - *held);
    if (got < 0) {
        return errno == EINTR || errno == EAGAIN ? PV_OK : fail_reading(source, error);
    }
    *held += (size_t)got;
    source->offset += got;
    source->finished = got == 0;
    return PV_OK;
}

static pv_status unpack_some(pv_source *source, size_t *held, pv_error *error)
{
    pv_source *packed = source->packed;
    pv_status status = packed->at == packed->end ? pv_source_fill(packed, error) : PV_OK;
    pv_inflate_step step = {
        packed->at, packed->end, packed->finished, source->buffer + *held, source->buffer + PV_SOURCE_BYTES, false};
    status = status ? status : pv_inflate(source->inflater, &step, source->name, error);
    packed->at = step.from;
    *held = (size_t)(step.to - source->buffer);
    source->finished = step.is_done;
    return status;
}

pv_status pv_source_fill(pv_source *source, pv_error *error)
{
    if (source->finished) {
        return PV_OK;
    }
    size_t held = (size_t)(source->end - source->at);
    memmove(source->buffer, source->at, held);
    while (held < PV_SOURCE_BYTES && !source->finished) {
        if (!pv_meter_report(source->meter, source->meter->done)) {
            return pv_fail_cancelled(error);
        }
        pv_status status = source->packed ? unpack_some(source, &held, error) : read_some(source, &held, error);
        if (status != PV_OK) {
            return status;
        }
    }
    source->at = source->buffer;
    source->end = source->buffer + held;
    memset(source->buffer + held, 0, PV_SOURCE_PADDING);
    return PV_OK;
}

double pv_source_share(const pv_source *source)
{
    const pv_source *file = source->packed ? source->packed : source;
    return file->size >= file->offset ? (double)pv_source_position(file) / (double)(file->size + 1) : 0;
}

pv_status pv_source_read_at(const pv_source *source, void *bytes, size_t size, int64_t offset, pv_error *error)
{
    ssize_t got = pread(source->descriptor, bytes, size, offset);
    if (got < 0) {
        return fail_reading(source, error);
    }
    return (size_t)got == size ? PV_OK : pv_fail(error, PV_ERROR_FORMAT, "%s: the file is cut short", source->name);
}

static bool ask_meter(void *context, double done)
{
    (void)done;
    pv_meter *meter = context;
    return pv_meter_report(meter, meter->done);
}

pv_progress pv_progress_within(pv_meter *meter)
{
    return (pv_progress){meter->progress.report ? ask_meter : NULL, meter};
}
