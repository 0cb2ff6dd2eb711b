// Any processor: the compiler's vector extension, and on x86-64 the few instructions of SSE2 that it cannot spell.

#pragma once

PV_INLINE vquad quad_fma(vquad a, vquad b, vquad c)
{
    return a * b + c;
}

#ifdef __SSE2__
#include <emmintrin.h>

#define quad_min _mm_min_ps
#define quad_max _mm_max_ps
#define quad_sign_bits(a) (uint32_t) _mm_movemask_ps((__m128)(a))
#else
PV_INLINE uint32_t quad_sign_bits(vquad_int a)
{
    vquad_int bits = a >> 31 & (vquad_int){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

PV_INLINE vquad quad_pick(vquad low, vquad high, vquad_int from)
{
    const vquad halves[2] = {low, high};
    const float *lanes = (const float *)halves;
    return (vquad){lanes[from[0] & 7], lanes[from[1] & 7], lanes[from[2] & 7], lanes[from[3] & 7]};
}

#include "base/simd/halves.h"
