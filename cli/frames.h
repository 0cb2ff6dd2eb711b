// The files of `render`: one set, or a numbered set for each frame of a turntable.

#pragma once

#include "command.h"

enum { FRAME_FILES = 8 };

typedef struct {
    pv_render_paths paths;
    char *names[FRAME_FILES]; // those of the paths that were made for this frame
} frame_files;

// Names frame `index`'s files, and checks that they may be written. Free them either way.
pv_status name_frame_files(frame_files *files, const cli_settings *settings, int index, pv_error *error);
void free_frame_files(frame_files *files);
