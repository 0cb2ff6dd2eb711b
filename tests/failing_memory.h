// The allocation after `allocations_left` more fails. The linker sends the library's calls here: see cmake/tests.cmake.

#pragma once

#include <stddef.h>

static long allocations_left = -1; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): malloc has no context

#define WRAP(type, name, parameters, arguments)                                                                        \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters;                                                                                     \
    type __wrap_##name parameters                                                                                      \
    {                                                                                                                  \
        return allocations_left-- == 0 ? NULL : __real_##name arguments;                                               \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, (const char *text), (text))
