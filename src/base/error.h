// Filling in the caller's pv_error, which may be NULL.

#pragma once

#include "polyvis.h"

// Returns `status`, so that a failure is one statement: return pv_fail(error, ...).
pv_status pv_fail(pv_error *error, pv_status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

static inline pv_status pv_fail_memory(pv_error *error)
{
    pv_fail(error, PV_ERROR_MEMORY, "out of memory");
    return PV_ERROR_MEMORY;
}

static inline pv_status pv_fail_cancelled(pv_error *error)
{
    pv_fail(error, PV_ERROR_CANCELLED, "cancelled");
    return PV_ERROR_CANCELLED;
}
