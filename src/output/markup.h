// Text built up in memory, the same in every locale. Running out of memory is noted once and checked at the end.

#pragma once

#include "base/memory.h"

#include <stdint.h>

// Zeroed, it is empty. Release `bytes.items` with free().
typedef struct {
    PV_ARRAY(char) bytes;
    bool failed;
} pv_markup;

void pv_put_bytes(pv_markup *text, const void *bytes, size_t size);
void pv_put(pv_markup *text, const char *string);
void pv_put_integer(pv_markup *text, int64_t value);

// For formats that make under 256 bytes, and that have no floating-point conversions, which would follow the locale.
void pv_put_format(pv_markup *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A value from 0 to 1e9, rounded to at most 9 `decimals`, without an exponent or trailing zeros. Then `after`.
void pv_put_decimal(pv_markup *text, double value, int decimals, const char *after);

// Hands each character of a user's UTF-8 to `put`. Control characters and stray bytes become U+FFFD.
void pv_put_characters(pv_markup *text, const char *utf8, void (*put)(pv_markup *text, uint32_t character));
