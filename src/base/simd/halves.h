// Eight lanes as two halves, for processors with 128-bit vectors. The compiler splits arithmetic by itself, but
// would compare and shuffle lane by lane. The including header supplies quad_fma, quad_sign_bits and quad_pick.

#pragma once

#include "base/simd/eight_lanes.h"

typedef double vpair __attribute__((vector_size(16)));

typedef union {
    vfloat whole;
    vquad half[2];
} vhalves;

#define LOW(a) ((vhalves){.whole = (vfloat)(a)}.half[0])
#define HIGH(a) ((vhalves){.whole = (vfloat)(a)}.half[1])
#define COMPARE(type, a, op, b)                                                                                        \
    (vint) join((vquad)((type)LOW(a) op(type) LOW(b)), (vquad)((type)HIGH(a) op(type) HIGH(b)))

PV_INLINE vfloat join(vquad low, vquad high)
{
    return (vhalves){.half = {low, high}}.whole;
}

PV_INLINE vmask v_less(vfloat a, vfloat b)
{
    return COMPARE(vquad, a, <, b);
}

PV_INLINE vmask v_at_most(vfloat a, vfloat b)
{
    return COMPARE(vquad, a, <=, b);
}

PV_INLINE vmask v_equal(vfloat a, vfloat b)
{
    return COMPARE(vquad, a, ==, b);
}

PV_INLINE vmask vi_equal(vint a, vint b)
{
    return COMPARE(vquad_int, a, ==, b);
}

PV_INLINE vmask vi_less(vint a, vint b)
{
    return COMPARE(vquad_int, a, <, b);
}

PV_INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no)
{
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

PV_INLINE uint32_t v_sign_bits(vint a)
{
    return quad_sign_bits((vquad_int)LOW(a)) | quad_sign_bits((vquad_int)HIGH(a)) << 4;
}

PV_INLINE uint32_t v_bits(vmask mask)
{
    return v_sign_bits(mask);
}

PV_INLINE vmask v_mask(uint32_t bits)
{
    vint lane = {1, 2, 4, 8, 16, 32, 64, 128};
    return vi_equal(lane & (int32_t)bits, lane);
}

PV_INLINE vfloat v_min(vfloat a, vfloat b)
{
    return v_select(v_less(a, b), a, b);
}

PV_INLINE vfloat v_max(vfloat a, vfloat b)
{
    return v_select(v_less(b, a), a, b);
}

PV_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c)
{
    return join(quad_fma(LOW(a), LOW(b), LOW(c)), quad_fma(HIGH(a), HIGH(b), HIGH(c)));
}

PV_INLINE vfloat v_sqrt(vfloat a)
{
    for (int i = 0; i < PV_LANES; i++) {
        a[i] = __builtin_sqrtf(a[i]);
    }
    return a;
}

PV_INLINE vint vi_load_bytes(const uint8_t *from)
{
    return (vint){from[0], from[1], from[2], from[3], from[4], from[5], from[6], from[7]};
}

PV_INLINE vint vi_load_shorts(const int16_t *from)
{
    return (vint){from[0], from[1], from[2], from[3], from[4], from[5], from[6], from[7]};
}

PV_INLINE vfloat v_permute(vfloat a, vint from)
{
    from &= PV_LANES - 1;
    return join(quad_pick(LOW(a), HIGH(a), (vquad_int)LOW(from)), quad_pick(LOW(a), HIGH(a), (vquad_int)HIGH(from)));
}

PV_INLINE vfloat v_compress(uint32_t bits, vfloat a)
{
    return v_permute(a, vi_load_bytes((const uint8_t *)&pv_compress_order[bits]));
}

PV_INLINE vfloat v_even(vfloat a, vfloat b)
{
    return (vfloat){a[0], a[2], a[4], a[6], b[0], b[2], b[4], b[6]};
}

PV_INLINE vfloat v_odd(vfloat a, vfloat b)
{
    return (vfloat){a[1], a[3], a[5], a[7], b[1], b[3], b[5], b[7]};
}

PV_INLINE vfloat v_zip_low(vfloat a, vfloat b)
{
    return (vfloat){a[0], b[0], a[1], b[1], a[4], b[4], a[5], b[5]};
}

PV_INLINE vfloat v_zip_high(vfloat a, vfloat b)
{
    return (vfloat){a[2], b[2], a[3], b[3], a[6], b[6], a[7], b[7]};
}

PV_INLINE vfloat v_load_quads(const void *const quads[PV_LANES / 4])
{
    vquad low;
    vquad high;
    memcpy(&low, quads[0], sizeof low);
    memcpy(&high, quads[1], sizeof high);
    return join(low, high);
}

PV_INLINE void v_store_quads(char *first, size_t stride, vfloat a)
{
    vquad low = LOW(a);
    vquad high = HIGH(a);
    memcpy(first, &low, sizeof low);
    memcpy(first + stride, &high, sizeof high);
}

PV_INLINE vbox vbox_join(vquad low, vquad high)
{
    return join(low, high);
}

PV_INLINE vbox vbox_min(vbox a, vbox b)
{
    return v_min(a, b);
}

PV_INLINE vfloat v_narrow(vdouble low, vdouble high)
{
    return join(__builtin_convertvector(low, vquad), __builtin_convertvector(high, vquad));
}

PV_INLINE vdouble v_widen(vfloat a, int half)
{
    return __builtin_convertvector(half ? HIGH(a) : LOW(a), vdouble);
}

PV_INLINE vdmask vd_less(vdouble a, vdouble b)
{
    return (vdmask)COMPARE(vpair, a, <, b);
}

PV_INLINE vdmask vd_at_most(vdouble a, vdouble b)
{
    return (vdmask)COMPARE(vpair, a, <=, b);
}

PV_INLINE vdouble vd_select(vdmask mask, vdouble yes, vdouble no)
{
    return (vdouble)v_select((vmask)mask, (vfloat)yes, (vfloat)no);
}

PV_INLINE uint32_t vd_bits(vdmask mask)
{
    return quad_sign_bits((vquad_int)LOW(v_odd((vfloat)mask, (vfloat)mask)));
}

PV_INLINE vdmask vd_mask(uint32_t bits)
{
    vint lane = {1, 1, 2, 2, 4, 4, 8, 8};
    return (vdmask)vi_equal(lane & (int32_t)bits, lane);
}

PV_INLINE vdouble vd_min(vdouble a, vdouble b)
{
    return vd_select(vd_less(a, b), a, b);
}

PV_INLINE vdouble vd_max(vdouble a, vdouble b)
{
    return vd_select(vd_less(b, a), a, b);
}

PV_INLINE vdouble vd_compress(uint32_t bits, vdouble a)
{
    return (vdouble)v_compress(pv_double_bits(bits), (vfloat)a);
}

PV_INLINE vdouble vd_sqrt(vdouble a)
{
    for (int i = 0; i < PV_LANES / 2; i++) {
        a[i] = __builtin_sqrt(a[i]);
    }
    return a;
}

PV_INLINE vdouble vd_zip_low(vdouble a, vdouble b)
{
    return (vdouble){a[0], b[0], a[2], b[2]};
}

PV_INLINE vdouble vd_zip_high(vdouble a, vdouble b)
{
    return (vdouble){a[1], b[1], a[3], b[3]};
}

#undef LOW
#undef HIGH
#undef COMPARE
