// NumPy's array file, version 1.0: a header, then the values in row order.

#pragma once

#include "output/file.h"

// `type` is NumPy's name for a little-endian type, such as "<f4". There are one to three dimensions.
pv_status pv_npy_write_header(pv_output *file, const char *type, const int64_t *shape, int dimensions, pv_error *error);
