#include "frames.h"

#include "base/error.h"
#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BINARY_FILES = 5, LEAST_DIGITS = 3 };

// "spin.png" becomes "spin_007.png". All frames have the same number of digits, so that their names sort.
static pv_status number_path(char **numbered, const char *path, int index, int count, pv_error *error)
{
    const char *ending = strrchr(path, '.');
    if (!ending || strchr(ending, '/')) {
        return pv_fail(error, PV_ERROR_ARGUMENT,
                       "%s: --turntable writes a file for each frame, so it needs a name with an ending, such as "
                       "spin.png",
                       path);
    }
    int digits = snprintf(NULL, 0, "%d", count - 1);
    digits = digits > LEAST_DIGITS ? digits : LEAST_DIGITS;
    if (asprintf(numbered, "%.*s_%0*d%s", (int)(ending - path), path, digits, index, ending) < 0) {
        *numbered = NULL;
        return pv_fail_memory(error);
    }
    return PV_OK;
}

pv_status name_frame_files(frame_files *files, const cli_settings *settings, int index, pv_error *error)
{
    *files = (frame_files){.paths = settings->paths};
    pv_render_paths *all = &files->paths;
    const char **const paths[FRAME_FILES] = {&all->color,  &all->depth, &all->normal, &all->face,
                                             &all->object, &all->stats, &all->spans,  &all->visible_faces};
    bool any = false;
    pv_status status = PV_OK;
    for (int i = 0; i < FRAME_FILES && status == PV_OK; i++) {
        any |= *paths[i] != NULL;
        if (*paths[i] && settings->picture.turntable) {
            status = number_path(&files->names[i], *paths[i], index, settings->picture.turntable, error);
            *paths[i] = files->names[i];
        }
        status = status ? status : check_output_path(settings, *paths[i], i < BINARY_FILES, error);
    }
    return any ? status : pv_fail(error, PV_ERROR_ARGUMENT, "render has nothing to write; add -o IMAGE.png");
}

void free_frame_files(frame_files *files)
{
    for (int i = 0; i < FRAME_FILES; i++) {
        free(files->names[i]);
    }
}
