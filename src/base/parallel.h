// Threads that live for one call. No pool outlives it, so the library works after fork().

#pragma once

#include <stdbool.h>
#include <stddef.h>

// The threads to use for `job_count` jobs when the user asked for `requested` (0: all cores). At least 1.
int pv_thread_count(int requested, size_t job_count);

// Runs `work` on up to `threads` threads and waits for them. Worker 0 is the calling thread. Workers that
// the system refuses never run, so `work` must take its jobs from a shared supply.
void pv_run_workers(int threads, void (*work)(void *context, int worker), void *context);

// Runs jobs 0 to `job_count` - 1. Once one returns false no more are started, and the result is false.
bool pv_parallel_for(int threads, size_t job_count, bool (*job)(void *context, size_t index, int worker),
                     void *context);

// A monotonic clock, in seconds.
double pv_seconds(void);
