// One measurement, in a process of its own with a cap on its time and memory.

#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SECONDS = 60, MOST_GIB = 6 };

typedef struct {
    double seconds, bytes, faces, fragments;
} outcome;

static inline double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

// False when `measure` fails or passes a cap.
static inline bool run_trial(bool (*measure)(const void *context, outcome *result), const void *context,
                             outcome *result)
{
    int ends[2];
    fflush(stdout);
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        return false;
    }
    if (child == 0) {
        setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)MOST_GIB << 30, (rlim_t)MOST_GIB << 30});
        alarm(MOST_SECONDS);
        _exit(!measure(context, result) || write(ends[1], result, sizeof *result) < 0);
    }
    close(ends[1]);
    bool finished = read(ends[0], result, sizeof *result) == sizeof *result;
    close(ends[0]);
    waitpid(child, NULL, 0);
    return finished;
}
