// Unpacking gzip (RFC 1952).

#pragma once

#include "formats/input.h"

bool pv_is_gzip(const char *bytes, size_t size);

// Appends what every member of `packed` holds to `unpacked`.
pv_status pv_gunzip(const pv_bytes *packed, const char *name, pv_bytes *unpacked, pv_error *error);

// Refuses a bomb by its first bytes, for a reader that would work on each piece before it met the limit. Damage passes.
pv_status pv_gzip_screen(const char *bytes, size_t size, const char *name, pv_error *error);

// For data that arrives in pieces. It is released with free().
typedef struct pv_inflater pv_inflater;

pv_inflater *pv_inflater_create(void);

typedef struct {
    const char *from, *from_end;
    bool is_last; // nothing follows `from_end`
    char *to, *to_end;
    bool is_done;
} pv_inflate_step;

// Moves `from` and `to` on by a short way, or sets `is_done`. There must be room, and input unless it `is_last`.
pv_status pv_inflate(pv_inflater *inflater, pv_inflate_step *step, const char *name, pv_error *error);
