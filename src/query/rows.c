// Consecutive rays of a picture make a long thin packet. Square ones are far quicker, and need the length of a row:
// the first place where the sweep, having moved away from its start, comes back beside it.

#include "query/job.h"

enum { SHORTEST_ROW = 16, LONGEST_ROW = 1 << 16, FEWEST_ROWS = 4 };

static double distance(const pv_ray_column *column, size_t a, size_t b)
{
    pv_vec3 apart = pv_sub(pv_column_point(column, a), pv_column_point(column, b));
    return pv_dot(apart, apart);
}

static size_t first_return(const pv_ray_column *swept, size_t start, size_t longest)
{
    double farthest = 0;
    double last = 0;
    for (size_t length = 1; length <= longest + 1; length++) {
        double now = distance(swept, start, start + length);
        if (last < farthest / 16 && last <= now) {
            return length - 1;
        }
        farthest = now > farthest ? now : farthest;
        last = now;
    }
    return 0;
}

const pv_ray_column *pv_swept_column(const pv_ray_source *source, size_t ray)
{
    return distance(&source->origins, ray, ray + 1) == 0      ? &source->directions
           : distance(&source->directions, ray, ray + 1) == 0 ? &source->origins
                                                              : NULL;
}

size_t pv_find_row_length(const pv_ray_source *source)
{
    if (source->count < (size_t)SHORTEST_ROW * FEWEST_ROWS) {
        return 0;
    }
    // The middle, since a scanner's first rows may circle a pole.
    size_t start = source->count / 2;
    const pv_ray_column *swept = pv_swept_column(source, start);
    if (!swept) {
        return 0;
    }
    size_t longest = source->count / FEWEST_ROWS < LONGEST_ROW ? source->count / FEWEST_ROWS : LONGEST_ROW;
    size_t length = first_return(swept, start, longest);
    // Scattered rays come back by chance, but not twice alike. Rounding may move the nearest ray by one.
    size_t again = length >= SHORTEST_ROW ? first_return(swept, start - length / 2, length + 1) : 0;
    return again + 1 >= length && again > 0 ? length : 0;
}
