// A name is tried as it is written, then by its last part alone beside the model, and then, as on Windows and macOS,
// in any case.

#include "formats/sibling.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static bool exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0;
}

// `path` is a folder followed by `name`, which takes the spelling that the folder has for it.
static void match_case(char *path, char *name)
{
    char first = *name;
    *name = 0;
    DIR *folder = opendir(*path ? path : ".");
    *name = first;
    if (!folder) {
        return;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (strcasecmp(entry->d_name, name) == 0) {
            memcpy(name, entry->d_name, strlen(name));
            break;
        }
    }
    closedir(folder);
}

// `path` is the model's folder followed by `written`.
static const char *locate(char *path, char *written)
{
    const char *as_written = *written == '/' ? written : path;
    if (exists(as_written)) {
        return as_written;
    }
    const char *slash = strrchr(written, '/');
    if (slash) {
        memmove(written, slash + 1, strlen(slash + 1) + 1);
    }
    if (!exists(path)) {
        match_case(path, written);
    }
    return path;
}

pv_status pv_sibling_read(const pv_reader *model, pv_word name, pv_bytes *bytes, pv_error *error)
{
    *bytes = (pv_bytes){0};
    if (name.length > 2 && name.start[0] == '"' && name.start[name.length - 1] == '"') {
        name = (pv_word){name.start + 1, name.length - 2};
    }
    const char *slash = strrchr(model->path, '/');
    size_t folder_length = slash ? (size_t)(slash + 1 - model->path) : 0;
    char *path = malloc(folder_length + name.length + 1);
    if (!path) {
        return pv_fail_memory(error);
    }
    memcpy(path, model->path, folder_length);
    char *written = path + folder_length;
    for (size_t i = 0; i < name.length; i++) {
        written[i] = (char)(name.start[i] == '\\' ? '/' : name.start[i]);
    }
    written[name.length] = 0;
    pv_status status = pv_input_read(locate(path, written), pv_quote(name).text, PV_NAMED_BY_MODEL, bytes, error);
    free(path);
    return status;
}
