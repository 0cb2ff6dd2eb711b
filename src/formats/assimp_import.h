// Having assimp read a file.

#pragma once

#include "formats/assimp_api.h"
#include "formats/reader.h"

// `ending`, without its dot, tells assimp the format. NULL after an error; otherwise for `calls->release`.
const pv_ai_scene *pv_assimp_import(const pv_reader *reader, const char *ending, pv_ai_calls *calls);
