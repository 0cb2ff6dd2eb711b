// Where there are many regions and few points, it is quicker to index the points. They are sorted into a grid of
// buckets, and each polygon in turn takes the direct test to those in its box.

#pragma once

#include "region/shapes.h"

// Finds the region of each point, unless that would bring the time spent in this way beyond what an index of the
// regions takes to build, or memory runs out. Then it returns false.
bool pv_locate_by_buckets(const pv_shapes *shapes, const pv_reals *points, size_t count, int32_t *regions);
