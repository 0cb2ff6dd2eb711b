// The readers. Each has a test of whether content is its own, which gets a copy of the reader to move as it likes.
// Both start after any byte-order mark.

#pragma once

#include "formats/reader.h"

bool pv_is_nff(pv_reader reader);
bool pv_is_obj(pv_reader reader);
bool pv_is_off(pv_reader reader);
bool pv_is_ply(pv_reader reader);
bool pv_is_stl(pv_reader reader);

bool pv_read_nff(pv_reader *reader);
bool pv_read_obj(pv_reader *reader);
bool pv_read_off(pv_reader *reader);
bool pv_read_ply(pv_reader *reader);
bool pv_read_stl(pv_reader *reader);
