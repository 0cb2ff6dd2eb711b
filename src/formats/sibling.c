// A name is tried as it is written, and then by its last part alone beside the model.

#include "formats/sibling.h"

#include <string.h>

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
    char *own = path + folder_length;
    for (size_t i = 0; i < name.length; i++) {
        own[i] = (char)(name.start[i] == '\\' ? '/' : name.start[i]);
    }
    own[name.length] = 0;

    pv_quoted shown = pv_quote(name);
    pv_status status = pv_input_read(own[0] == '/' ? own : path, shown.text, PV_NAMED_BY_MODEL, bytes, error);
    const char *last_slash = strrchr(own, '/');
    if (status == PV_ERROR_IO && last_slash) {
        free(bytes->items);
        memmove(own, last_slash + 1, strlen(last_slash));
        pv_error second;
        pv_status retried = pv_input_read(path, shown.text, PV_NAMED_BY_MODEL, bytes, &second);
        if (retried != PV_OK && retried != PV_ERROR_IO) {
            *error = second;
        }
        status = retried;
    }
    free(path);
    return status;
}
