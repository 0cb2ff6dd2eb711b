#include "render/film.h"

// A sample brighter than white would spoil the smoothing of its edge.
PV_INLINE vint load_samples(const uint32_t *from)
{
    vint samples = vi_load(from);
    return vi_select(vi_equal(samples & -PV_FILM_WHITE, vi_set(0)), samples, vi_set(PV_FILM_WHITE));
}

// Leaves each pixel's sum at the start of its first row of samples.
PV_INLINE void sum_pixels(const pv_film *film, uint32_t *first_row, int grid)
{
    for (int32_t column = 0; column < film->columns * grid; column += PV_LANES) {
        vint sum = vi_set(0);
        for (int row = 0; row < grid; row++) {
            sum += load_samples(first_row + (size_t)row * film->stride + column);
        }
        vi_store(first_row + column, sum);
    }
    if (grid == 2) {
        for (size_t pixel = 0; pixel < (size_t)film->columns; pixel += PV_LANES) {
            vfloat left = (vfloat)vi_load(first_row + 2 * pixel);
            vfloat right = (vfloat)vi_load(first_row + 2 * pixel + PV_LANES);
            vi_store(first_row + pixel, (vint)v_even(left, right) + (vint)v_odd(left, right));
        }
    }
    for (int32_t pixel = 0; grid > 2 && pixel < film->columns; pixel++) {
        uint32_t sum = 0;
        for (int column = 0; column < grid; column++) {
            sum += first_row[pixel * grid + column];
        }
        first_row[pixel] = sum;
    }
}

void pv_film_develop(const pv_film *film, const pv_band *band)
{
    int grid = film->grid;
    for (int32_t row = 0; row < band->rows; row++) {
        size_t first = (size_t)row * (size_t)grid * film->stride;
        for (int plane = 0; grid > 1 && plane < 3 + film->transparent; plane++) {
            sum_pixels(film, film->planes[plane] + first, grid);
        }
        uint8_t *pixels = band->color + 4 * ((size_t)row * (size_t)band->width + (size_t)film->x);
        for (int32_t column = 0; column < film->columns; column += PV_LANES) {
            vint light[4] = {0};
            for (int plane = 0; plane < 3 + film->transparent; plane++) {
                light[plane] = vi_load(film->planes[plane] + first + column);
            }
            vint rgba = pv_film_pixels(light, grid * grid, film->transparent);
            if (film->columns - column >= PV_LANES) {
                vi_store(pixels + 4 * (size_t)column, rgba);
            } else {
                memcpy(pixels + 4 * (size_t)column, &rgba, 4 * (size_t)(film->columns - column));
            }
        }
    }
}
