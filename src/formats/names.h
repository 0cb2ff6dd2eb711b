// A set of names from a file, numbered in the order they were first seen. It points into the file's bytes.

#pragma once

#include "formats/reader.h"

// Zeroed, it is empty.
typedef struct {
    PV_ARRAY(pv_word) words;
    size_t *slots; // open addressing: 1 + a name's number, or 0
    size_t slot_count;
} pv_names;

// The name's number, or -1.
ptrdiff_t pv_names_find(const pv_names *names, pv_word name);

// The name's number, new if need be. -1 when memory runs out.
ptrdiff_t pv_names_add(pv_names *names, pv_word name);

void pv_names_free(pv_names *names);
