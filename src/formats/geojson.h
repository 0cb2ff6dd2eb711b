// GeoJSON (RFC 7946) as regions, and sequences of it (RFC 8142, or one text to a line).

#pragma once

#include "formats/input.h"

// Tells it from the models that are JSON too.
bool pv_is_geojson(const pv_bytes *bytes);

// Blanks out the separators of a sequence. NULL on failure.
pv_regions *pv_read_geojson(const pv_bytes *bytes, const char *name, const pv_polygon_options *options,
                            pv_error *error);
