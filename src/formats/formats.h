// The readers. Each has a test of whether content is its own, which gets a copy of the reader to move as it likes.
// Both start after any byte-order mark.

#pragma once

#include "formats/reader.h"

bool pv_is_3ds(pv_reader reader);
bool pv_is_3mf(pv_reader reader);
bool pv_is_cityjson(pv_reader reader);
bool pv_is_dae(pv_reader reader);
bool pv_is_fbx(pv_reader reader);
bool pv_is_gltf(pv_reader reader);
bool pv_is_ifc(pv_reader reader);
bool pv_is_nff(pv_reader reader);
bool pv_is_obj(pv_reader reader);
bool pv_is_off(pv_reader reader);
bool pv_is_ply(pv_reader reader);
bool pv_is_stl(pv_reader reader);

bool pv_read_3ds(pv_reader *reader);
bool pv_read_3mf(pv_reader *reader);
bool pv_read_cityjson(pv_reader *reader);
bool pv_read_dae(pv_reader *reader);
bool pv_read_fbx(pv_reader *reader);
bool pv_read_gltf(pv_reader *reader);
bool pv_read_ifc(pv_reader *reader);
bool pv_read_nff(pv_reader *reader);
bool pv_read_obj(pv_reader *reader);
bool pv_read_off(pv_reader *reader);
bool pv_read_ply(pv_reader *reader);
bool pv_read_stl(pv_reader *reader);

// Reads a faultless STL file through the window, at whose start the reader is. False for any other, whose message needs
// the whole file.
bool pv_stream_stl(pv_reader *reader, pv_window *window);
