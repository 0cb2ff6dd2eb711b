// Files that a model names, such as an OBJ's material library.

#pragma once

#include "formats/reader.h"

// Reads the regular file that `name` means, seen from the model's folder. The name may be in quotes, have backslashes
// or start with another machine's folders. The caller frees `bytes->items`, even after a failure.
pv_status pv_sibling_read(const pv_reader *model, pv_word name, pv_bytes *bytes, pv_error *error);

pv_word pv_without_quotes(pv_word name);
