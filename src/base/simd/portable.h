// Any processor: nothing but the compiler's vector extension.

#pragma once

PV_INLINE vquad quad_fma(vquad a, vquad b, vquad c)
{
    return a * b + c;
}

PV_INLINE uint32_t quad_sign_bits(vquad_int a)
{
    vquad_int bits = a >> 31 & (vquad_int){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

PV_INLINE vquad quad_pick(vquad low, vquad high, vquad_int from)
{
    float lanes[8];
    memcpy(lanes, &low, sizeof low);
    memcpy(lanes + 4, &high, sizeof high);
    return (vquad){lanes[from[0]], lanes[from[1]], lanes[from[2]], lanes[from[3]]};
}

#include "base/simd/halves.h"
