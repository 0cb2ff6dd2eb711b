// Files are read, not mapped: a mapped file that shrinks meanwhile would kill the process.

#include "formats/input.h"

#include "base/error.h"
#include "formats/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_CHUNK = 1 << 16, WINDOW_BYTES = 1 << 16 };

static pv_status fail_system(const char *name, pv_error *error)
{
    char text[128];
    return pv_fail(error, PV_ERROR_IO, "%s: %s", name, strerror_r(errno, text, sizeof text));
}

static pv_status fail_too_large(const char *name, pv_error *error)
{
    return pv_fail(error, PV_ERROR_LIMIT, "%s: the file is larger than the limit of %d GiB", name, PV_MAX_INPUT_GIB);
}

// Reads until the end, or until `bytes` holds `wanted`, for which it has room.
static pv_status fill(int file, const char *name, size_t wanted, pv_bytes *bytes, pv_error *error)
{
    while (bytes->count < wanted) {
        ssize_t got = read(file, bytes->items + bytes->count, wanted - bytes->count);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            bytes->count += (size_t)got;
        } else if (errno != EINTR) {
            return fail_system(name, error);
        }
    }
    return PV_OK;
}

static pv_status read_stream(int file, const char *name, pv_bytes *bytes, pv_error *error)
{
    while (bytes->count <= PV_MAX_INPUT_BYTES) {
        if (!PV_RESERVE(*bytes, PIPE_CHUNK)) {
            return pv_fail_memory(error);
        }
        size_t wanted = bytes->count + PIPE_CHUNK;
        pv_status status = fill(file, name, wanted, bytes, error);
        if (status != PV_OK || bytes->count < wanted) {
            return status;
        }
    }
    return fail_too_large(name, error);
}

static pv_status read_open_file(int file, const char *name, pv_bytes *bytes, pv_error *error)
{
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return fail_system(name, error);
    }
    if (!S_ISREG(facts.st_mode)) {
        return read_stream(file, name, bytes, error);
    }
    size_t size = (size_t)facts.st_size;
    if (size > PV_MAX_INPUT_BYTES) {
        return fail_too_large(name, error);
    }
    bytes->items = pv_table_alloc(size + PV_INPUT_PADDING, 1);
    if (!bytes->items) {
        return pv_fail_memory(error);
    }
    bytes->capacity = size + PV_INPUT_PADDING;
    return fill(file, name, size, bytes, error);
}

static pv_status read_path(const char *path, const char *name, pv_named_by named_by, pv_bytes *bytes, pv_error *error)
{
    if (named_by == PV_NAMED_BY_USER && strcmp(path, "-") == 0) {
        return read_open_file(STDIN_FILENO, name, bytes, error);
    }
    struct stat facts; // asked first, since merely opening a device or a pipe can act or block
    if (stat(path, &facts) != 0) {
        return fail_system(name, error);
    }
    if (!S_ISREG(facts.st_mode) && !(S_ISFIFO(facts.st_mode) && named_by == PV_NAMED_BY_USER)) {
        return pv_fail(error, PV_ERROR_IO, "%s: %s", name,
                       S_ISDIR(facts.st_mode) ? "is a folder, not a file" : "is not a regular file");
    }
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return fail_system(name, error);
    }
    pv_status status = read_open_file(file, name, bytes, error);
    close(file);
    return status;
}

pv_status pv_input_read(const char *path, const char *name, pv_named_by named_by, pv_bytes *bytes, pv_error *error)
{
    *bytes = (pv_bytes){0};
    pv_status status = read_path(path, name, named_by, bytes, error);
    if (status == PV_OK && pv_is_gzip(bytes->items, bytes->count)) {
        pv_bytes packed = *bytes;
        *bytes = (pv_bytes){0};
        status = pv_gunzip(&packed, name, bytes, error);
        free(packed.items);
    }
    if (status != PV_OK) {
        return status;
    }
    if (!PV_RESERVE(*bytes, PV_INPUT_PADDING)) {
        return pv_fail_memory(error);
    }
    memset(bytes->items + bytes->count, 0, PV_INPUT_PADDING);
    return PV_OK;
}

bool pv_window_open(pv_window *window, const char *path)
{
    *window = (pv_window){.file = -1};
    struct stat facts;
    if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        (size_t)facts.st_size > PV_MAX_INPUT_BYTES) {
        return false;
    }
    window->size = window->unread = (size_t)facts.st_size;
    window->file = open(path, O_RDONLY | O_CLOEXEC);
    return window->file >= 0 && PV_RESERVE(window->bytes, WINDOW_BYTES + PV_INPUT_PADDING) &&
           pv_window_slide(window, 0) && !pv_is_gzip(window->bytes.items, window->bytes.count);
}

bool pv_window_slide(pv_window *window, size_t used)
{
    pv_bytes *bytes = &window->bytes;
    bytes->count -= used;
    memmove(bytes->items, bytes->items + used, bytes->count);
    size_t more = WINDOW_BYTES - bytes->count < window->unread ? WINDOW_BYTES - bytes->count : window->unread;
    size_t wanted = bytes->count + more;
    window->unread -= more;
    memset(bytes->items + wanted, 0, PV_INPUT_PADDING);
    return fill(window->file, "", wanted, bytes, NULL) == PV_OK && bytes->count == wanted;
}

void pv_window_close(pv_window *window)
{
    if (window->file >= 0) {
        close(window->file);
    }
    free(window->bytes.items);
}
