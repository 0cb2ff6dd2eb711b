// NEON on ARM64.

#pragma once

#include <arm_neon.h>

PV_INLINE vquad quad_fma(vquad a, vquad b, vquad c)
{
    return (vquad)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

PV_INLINE uint32_t quad_sign_bits(vquad_int a)
{
    return vaddvq_u32((uint32x4_t)(a >> 31 & (vquad_int){1, 2, 4, 8}));
}

PV_INLINE vquad quad_pick(vquad low, vquad high, vquad_int from)
{
    uint8x16x2_t table = {{(uint8x16_t)low, (uint8x16_t)high}};
    return (vquad)vqtbl2q_u8(table, (uint8x16_t)((from & 7) * 0x04040404 + 0x03020100));
}

#include "base/simd/halves.h"
