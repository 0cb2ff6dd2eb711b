#include "output/pixels.h"

#include "scene/scene.h"

#include <string.h>

static const pv_band *band_of(const void *source)
{
    return ((const pv_pixel_source *)source)->band;
}

void pv_rgb_row(const void *source, int32_t row, uint8_t *pixels)
{
    size_t width = (size_t)band_of(source)->width;
    const uint8_t *rgba = band_of(source)->color + 4 * width * row;
    // Whole words are fastest: the next pixel overwrites each alpha.
#pragma GCC unroll 8
    for (size_t x = 0; x < width; x++) {
        memcpy(pixels + 3 * x, rgba + 4 * x, 4);
    }
}

void pv_rgba_row(const void *source, int32_t row, uint8_t *pixels)
{
    size_t size = 4 * (size_t)band_of(source)->width;
    memcpy(pixels, band_of(source)->color + size * row, size);
}

void pv_normal_row(const void *source, int32_t row, uint8_t *pixels)
{
    size_t count = 3 * (size_t)band_of(source)->width;
    const float *normals = band_of(source)->normal + count * row;
    for (size_t i = 0; i < count; i++) {
        pixels[i] = isnan(normals[i]) ? 0 : (uint8_t)(127.5F * normals[i] + 128);
    }
}

// Truncating the result rounds the depth.
static double depth_steps(float depth, double scale)
{
    return depth * scale + 0.5;
}

static bool steps_fit(double steps)
{
    return steps >= 0 && steps < UINT16_MAX + 1;
}

void pv_depth_row(const void *source, int32_t row, uint8_t *pixels)
{
    double scale = ((const pv_pixel_source *)source)->depth_scale;
    size_t width = (size_t)band_of(source)->width;
    const float *depths = band_of(source)->depth + width * row;
    for (size_t x = 0; x < width; x++) {
        double steps = depth_steps(depths[x], scale);
        unsigned value = steps_fit(steps) ? (unsigned)(steps < 1 ? 1 : steps) : 0;
        pixels[2 * x] = (uint8_t)(value >> 8);
        pixels[2 * x + 1] = (uint8_t)value;
    }
}

bool pv_depths_fit(const pv_pixel_source *source)
{
    const pv_band *band = source->band;
    bool fit = true;
    for (size_t i = 0; i < (size_t)band->width * band->rows; i++) {
        fit &= band->depth[i] == INFINITY || steps_fit(depth_steps(band->depth[i], source->depth_scale));
    }
    return fit;
}

// In local units.
static double farthest_depth(const pv_scene *scene, const pv_camera *camera)
{
    pv_vec3 eye = pv_to_local(scene, pv_vec3_from(camera->eye));
    double farthest = 0x1p-16; // covers the rounding of depths near the eye
    for (int axis = 0; axis < 3; axis++) {
        const pv_vec3 *corner = camera->forward[axis] > 0 ? &scene->high : &scene->low;
        farthest += (corner->at[axis] - eye.at[axis]) * camera->forward[axis];
    }
    return farthest;
}

double pv_depth_scale(const pv_scene *scene, const pv_camera *cameras, int32_t count)
{
    double farthest = 0;
    for (int32_t i = 0; scene && cameras && i < count; i++) {
        farthest = fmax(farthest, farthest_depth(scene, &cameras[i]));
    }
    double limit = scene && farthest > 0 ? UINT16_MAX * scene->scale / farthest : 0;
    if (!isnormal(limit)) {
        return 1; // nothing lies in front of the eye
    }
    double exponent = floor(log10(limit));
    double power = pow(10, fabs(exponent));
    double leading = exponent < 0 ? limit * power : limit / power;
    double digit = leading >= 5 ? 5 : 1 + (leading >= 2);
    return exponent < 0 ? digit / power : digit * power;
}
