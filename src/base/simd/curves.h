// Powers and the sRGB curve as polynomials, since a maths library would differ from one machine to the next.
// The coefficients are Chebyshev fits.

#pragma once

#include "base/simd.h"

// For x <= 0, to 2e-5 of the result.
PV_INLINE vfloat v_exp2(vfloat x)
{
    vfloat shifted = v_max(x, v_set(-63)) + 64.0F;
    vint whole = v_to_ints(shifted);
    vfloat part = shifted - v_from_ints(whole);
    vfloat power = 1.0F + part * (0.693133993F + part * (0.240647048F + part * (0.0534410293F + part * 0.0127631139F)));
    return power * (vfloat)((whole + (127 - 64)) << 23);
}

// For x >= 0, to 3e-5 of the result, even near x = 1, where a high power needs it. Zero gives about -127.
PV_INLINE vfloat v_log2(vfloat x)
{
    vint exponent = ((vint)x - 0x3f3504f3) >> 23; // leaves a mantissa from sqrt(1/2) to sqrt(2)
    vfloat m = (vfloat)((vuint)x - ((vuint)exponent << 23)) - 1.0F;
    vfloat tail = -0.366925771F + m * (0.316898187F + m * -0.202289264F);
    return v_from_ints(exponent) + m * (1.44270044F + m * (-0.721195752F + m * (0.479925573F + m * tail)));
}

// Linear light from 0 to 1 in steps of sRGB. The fit is within 0.02 of a step, so a byte survives the round trip.
PV_INLINE vfloat v_srgb_steps(vfloat linear)
{
    vfloat s = v_sqrt(v_sqrt(linear));
    vfloat curve = -16.5957338F + s * (50.9881733F + s * (283.582852F + s * (-82.4750789F + s * 19.5055869F)));
    return v_select(v_at_most(linear, v_set(0.0031308F)), linear * (12.92F * 255), curve);
}

PV_INLINE vint v_srgb_byte(vfloat linear)
{
    return v_to_ints(v_srgb_steps(linear) + 0.5F);
}
