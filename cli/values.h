// Kinds of value that many options take, and the pieces for making others.

#pragma once

#include "command.h"

extern const cli_value FLAG_VALUE;  // bool
extern const cli_value PATH_VALUE;  // const char *
extern const cli_value COUNT_VALUE; // int, 1 or more

// Exactly `count` finite numbers with commas between them.
bool read_numbers(const char *text, double *numbers, int count);

// A whole number from 0 to INT_MAX. Returns its end, or NULL.
const char *read_whole_number(const char *text, int *number);

// The place of `text` in a list such as "evenodd|nonzero", or -1. Case does not matter.
int find_choice(const char *text, const char *choices);

// Sets an enum whose values, from `first` on, are in the order of the choices.
bool read_choice(const char *text, const char *choices, int first, void *setting);

// "#rgb", "#rrggbb", "R,G,B" or a name, as sRGB from 0 to 1.
bool read_color(const char *text, float color[3]);
