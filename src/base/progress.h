// A long call's line to its caller's pv_progress. Only the calling thread may use it.

#pragma once

#include "polyvis.h"

// The longest that a call should go without asking whether to go on.
#define PV_METER_INTERVAL 0.02

typedef struct {
    pv_progress progress;
    double done;
} pv_meter;

// False when the caller cancels.
static inline bool pv_meter_report(pv_meter *meter, double done)
{
    meter->done = done;
    return !meter->progress.report || meter->progress.report(meter->progress.context, done);
}
