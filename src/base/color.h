// The sRGB transfer curve (IEC 61966-2-1).

#pragma once

#include <math.h>

// Values outside 0 to 1, and NaN, are clamped. The power is taken in double and then rounded, so that
// libraries that differ in their last bit still agree.
static inline float pv_srgb_to_linear(double encoded)
{
    double value = fmin(fmax(encoded, 0), 1);
    return (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
}
