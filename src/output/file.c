#include "output/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_TEMPORARY_NAMES = 10000 };

static bool is_standard_output(const pv_output *file)
{
    return strcmp(file->path, "-") == 0;
}

// Reports errno.
static pv_status fail_to_write(const pv_output *file, pv_error *error)
{
    if (errno == ENOMEM) {
        return pv_fail_memory(error);
    }
    char text[128];
    return pv_fail(error, PV_ERROR_IO, "%s: cannot write: %s",
                   is_standard_output(file) ? "standard output" : file->path, strerror_r(errno, text, sizeof text));
}

static const char *name_in_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// The path of `name` in the folder that holds `path`. NULL without memory.
static char *beside(const char *path, const char *name)
{
    int folder_length = name[0] == '/' ? 0 : (int)(name_in_folder(path) - path);
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// /dev/stdout and /dev/fd/N lead to links in /proc, which stand for a file that someone holds open, not for a name.
static bool stands_for_descriptor(const struct stat *link)
{
    struct stat proc;
    return lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

// Sets `destination`, which need not exist, so that a link is written through and not replaced. Failure sets errno.
static bool follow_links(pv_output *file)
{
    file->destination = strdup(file->path);
    for (int followed = 0; file->destination && followed <= MAX_LINKS; followed++) {
        struct stat link;
        if (lstat(file->destination, &link) != 0 || !S_ISLNK(link.st_mode)) {
            return true;
        }
        if (stands_for_descriptor(&link)) {
            file->in_place = true;
            return true;
        }
        char target[PATH_MAX] = {0};
        if (readlink(file->destination, target, sizeof target - 1) < 0) {
            return false;
        }
        char *next = beside(file->destination, target);
        free(file->destination);
        file->destination = next;
    }
    errno = file->destination ? ELOOP : ENOMEM;
    return false;
}

static pv_status locate_folder(pv_output *file, pv_error *error)
{
    char *folder = beside(file->destination, ".");
    if (!folder) {
        return pv_fail_memory(error);
    }
    pv_status status = PV_OK;
    if (stat(folder, &file->identity) != 0) {
        status = pv_fail(error, PV_ERROR_IO, "%s: cannot write: there is no folder %.*s", file->path,
                         (int)strlen(folder) - 1, folder);
    }
    free(folder);
    return status;
}

static pv_status locate(pv_output *file, pv_error *error)
{
    if (!file->path[0]) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "an output's path is empty");
    }
    if (is_standard_output(file)) {
        file->in_place = file->exists = true;
        return fstat(STDOUT_FILENO, &file->identity) == 0 ? PV_OK : fail_to_write(file, error);
    }
    file->exists = stat(file->path, &file->identity) == 0;
    if ((!file->exists && errno != ENOENT) || !follow_links(file)) {
        return fail_to_write(file, error);
    }
    if (!file->exists) {
        return locate_folder(file, error);
    }
    if (S_ISDIR(file->identity.st_mode)) {
        return pv_fail(error, PV_ERROR_IO, "%s: cannot write: it is a folder", file->path);
    }
    file->in_place |= !S_ISREG(file->identity.st_mode);
    // Renaming would replace even a file that its owner has protected.
    return file->in_place || access(file->path, W_OK) == 0 ? PV_OK : fail_to_write(file, error);
}

static bool collide(const pv_output *a, const pv_output *b)
{
    if (a->exists != b->exists || !same_inode(&a->identity, &b->identity)) {
        return false;
    }
    if (!a->exists) {
        return strcmp(name_in_folder(a->destination), name_in_folder(b->destination)) == 0;
    }
    // Any number of outputs may go to /dev/null.
    return !S_ISCHR(a->identity.st_mode) || (is_standard_output(a) && is_standard_output(b));
}

pv_status pv_outputs_locate(pv_output *files, size_t count, pv_error *error)
{
    for (size_t i = 0; i < count; i++) {
        pv_status status = files[i].path ? locate(&files[i], error) : PV_OK;
        if (status != PV_OK) {
            return status;
        }
        for (size_t j = 0; j < i && files[i].path; j++) {
            if (files[j].path && collide(&files[j], &files[i])) {
                return pv_fail(error, PV_ERROR_ARGUMENT, "%s: two outputs go to this one file; give each its own",
                               files[i].path);
            }
        }
    }
    return PV_OK;
}

static bool may_go_on(const pv_output *file)
{
    return pv_meter_report(file->meter, file->meter->done);
}

static pv_status open_in_place(pv_output *file, pv_error *error)
{
    for (;;) {
        file->descriptor = is_standard_output(file) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        file->is_open = file->descriptor >= 0;
        if (file->is_open || errno != EINTR) {
            return file->is_open ? PV_OK : fail_to_write(file, error);
        }
        if (!may_go_on(file)) {
            return pv_fail_cancelled(error);
        }
    }
}

// As far as the user's rights and the file system allow. Without the old group, its rights go to nobody else.
static void inherit_permissions(const pv_output *file)
{
    const struct stat *old = &file->identity;
    bool same_group = fchown(file->descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(file->descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(file->descriptor, old->st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0)));
}

// Not mkstemp, whose files ignore the umask.
static pv_status open_temporary(pv_output *file, pv_error *error)
{
    for (int attempt = 0;; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".polyvis-%ld-%d.tmp", (long)getpid(), attempt);
        char *temporary = beside(file->destination, name);
        if (!temporary) {
            return pv_fail_memory(error);
        }
        file->descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->exists ? 0600 : 0666);
        if (file->descriptor >= 0) {
            file->is_open = true;
            file->temporary = temporary;
            if (file->exists) {
                inherit_permissions(file);
            }
            return PV_OK;
        }
        pv_status status = errno == EEXIST && attempt < MAX_TEMPORARY_NAMES ? PV_OK : fail_to_write(file, error);
        free(temporary);
        if (status != PV_OK) {
            return status;
        }
    }
}

pv_status pv_outputs_open(pv_output *files, size_t count, pv_meter *meter, pv_error *error)
{
    pv_status status = PV_OK;
    for (pv_output *file = files; file < files + count && status == PV_OK; file++) {
        if (file->path) {
            file->meter = meter;
            status = file->in_place ? open_in_place(file, error) : open_temporary(file, error);
        }
    }
    return status;
}

// A pipe's reader may stall for ever. False when the caller cancels meanwhile.
static bool await_room(const pv_output *file)
{
    struct pollfd room = {.fd = file->descriptor, .events = POLLOUT};
    while (may_go_on(file)) {
        int ready = poll(&room, 1, (int)(1000 * PV_METER_INTERVAL));
        if (ready > 0 || (ready < 0 && errno != EINTR)) {
            return true;
        }
    }
    return false;
}

pv_status pv_output_write(pv_output *file, const void *bytes, size_t size, pv_error *error)
{
    for (size_t done = 0; done < size;) {
        if (file->in_place && !await_room(file)) {
            return pv_fail_cancelled(error);
        }
        ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR && errno != EAGAIN) {
            return fail_to_write(file, error);
        }
        done += written < 0 ? 0 : (size_t)written;
    }
    return PV_OK;
}

pv_status pv_outputs_finish(pv_output *files, size_t count, pv_status status, pv_error *error)
{
    // Some file systems report a full disk only on closing, so all are closed before any is renamed.
    for (pv_output *file = files; file < files + count; file++) {
        if (file->is_open && close(file->descriptor) != 0 && status == PV_OK) {
            status = fail_to_write(file, error);
        }
    }
    for (pv_output *file = files; file < files + count; file++) {
        if (file->temporary && status == PV_OK && rename(file->temporary, file->destination) != 0) {
            status = fail_to_write(file, error);
        }
        if (file->temporary && status != PV_OK) {
            unlink(file->temporary);
        }
        free(file->temporary);
        free(file->destination);
        *file = (pv_output){.path = file->path};
    }
    return status;
}

bool pv_output_ends_with(const pv_output *file, const char *ending)
{
    const char *dot = strrchr(file->path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}
