// Numbers as the shortest text that reads back exactly, the same in every locale.

#pragma once

#include <stdint.h>

// The bytes that a call may write to, which is more than the longest text.
enum { PV_SHORTEST_ROOM = 48 };
enum { PV_SHORTEST_ROW = 12 };

// Each returns the end of its text, and adds no NUL. Exponents appear below 1e-4 and from 1e16, as in Python.
char *pv_write_double(char *text, double value);
char *pv_write_float(char *text, float value);
char *pv_write_integer(char *text, int64_t value);

// From 1 to PV_SHORTEST_ROW numbers, with `delimiter` between them. Faster than one by one.
char *pv_write_doubles(char *text, const double *values, int count, char delimiter);
