// The samples of a piece of a band, gathering light. They are integers, so the order in which the light arrives
// cannot change a pixel.

#pragma once

#include "base/simd/curves.h"
#include "render/method.h"

#define pv_film_develop PV_ISA_NAME(pv_film_develop)

enum {
    PV_FILM_WHITE = 1 << 18,
    PV_FILM_CLEAR = 3, // the plane after red, green and blue: how much of the background shows
};

// Row by row. Planes are read by whole vectors.
typedef struct {
    uint32_t *planes[4];
    uint32_t stride;
    int32_t x, columns; // in pixels of the band
    int grid;
    bool transparent;
} pv_film;

// The pixels that samples belong to, and where they lie from those pixels' centres.
typedef struct {
    vfloat pixel[2], offset[2];
} pv_sample_places;

// Within its pixel each sample has a row and a column of its own among grid * grid, which gives the most shades to
// edges that are nearly level or upright.
PV_INLINE pv_sample_places pv_place_samples(int grid, vint column, vint row)
{
    pv_sample_places places = {{v_from_ints(column), v_from_ints(row)}, {v_set(0), v_set(0)}};
    if (grid > 1) {
        float step = 1.0F / (float)grid;
        vfloat within[2];
        for (int axis = 0; axis < 2; axis++) {
            vfloat sample = places.pixel[axis] + 0.5F;
            places.pixel[axis] = v_from_ints(v_to_ints(sample * step));
            within[axis] = (sample - places.pixel[axis] * (float)grid) * step - 0.5F;
        }
        places.offset[0] = within[0] + within[1] * step;
        places.offset[1] = within[1] - within[0] * step;
    }
    return places;
}

PV_INLINE vint pv_film_units(vfloat light)
{
    return v_to_ints(v_clamp(light, 0, 1) * (float)PV_FILM_WHITE + 0.5F);
}

// Red, green, blue and alpha bytes, from each plane's sum over a pixel's samples.
PV_INLINE vint pv_film_pixels(const vint light[4], int samples, bool transparent)
{
    float white = (float)(samples * PV_FILM_WHITE);
    vfloat per_unit = v_set(1 / white);
    vint rgba = vi_set((int32_t)0xff000000);
    if (transparent) {
        vfloat covered = v_max(white - __builtin_convertvector((vuint)light[PV_FILM_CLEAR], vfloat), v_set(0));
        vint alpha = v_to_ints(covered * (255 / white) + 0.5F);
        per_unit = v_select(vi_equal(alpha, vi_set(0)), v_set(0), 1.0F / covered);
        rgba = (vint)((vuint)alpha << 24);
    }
#pragma GCC unroll 3
    for (int color = 0; color < 3; color++) {
        rgba |= v_srgb_byte(v_min(v_from_ints(light[color] & INT32_MAX) * per_unit, v_set(1))) << 8 * color;
    }
    return rgba;
}

// Averages each pixel's samples into the band's colours. It uses up the planes.
void pv_film_develop(const pv_film *film, const pv_band *band);
