// Watching a call that writes files: a progress bar on a terminal, and signals turned into a cancellation, so that
// the library removes its temporary files before the process dies.

#pragma once

#include "polyvis.h"

typedef struct {
    bool wanted, drawn;
    double start, next_draw;
} progress_bar;

pv_progress begin_watch(progress_bar *bar, bool quiet);

// Erases the bar. If a signal came, the process now dies of it, which tells a shell to stop its script too.
void end_watch(const progress_bar *bar);
