// Finding the name that a mistyped word was meant to be.

#pragma once

#include <stddef.h>

// Set `typed` and `length`, zero the rest, and consider each name in turn.
typedef struct {
    const char *typed;
    size_t length;
    const char *best; // NULL while no name is close
    size_t distance;
} spelling_guess;

void consider_spelling(spelling_guess *guess, const char *name);
