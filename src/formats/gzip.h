// Unpacking gzip (RFC 1952).

#pragma once

#include "formats/input.h"

bool pv_is_gzip(const char *bytes, size_t size);

// Appends what every member of `packed` holds to `unpacked`.
pv_status pv_gunzip(const pv_bytes *packed, const char *name, pv_bytes *unpacked, pv_error *error);
