// Eight lanes as two halves, for processors with 128-bit vectors. The compiler splits arithmetic by itself, but
// would compare and shuffle lane by lane, and would put a whole vector together in memory, which stalls the load that
// follows. The including header supplies quad_fma, quad_sign_bits and quad_pick, and may supply quad_min and quad_max.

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
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vquad_int){__VA_ARGS__})
#endif
#define SHUFFLE_HALVES(a, b, ...) join(SHUFFLE(LOW(a), LOW(b), __VA_ARGS__), SHUFFLE(HIGH(a), HIGH(b), __VA_ARGS__))

PV_INLINE vfloat join(vquad low, vquad high)
{
    return (vhalves){.half = {low, high}}.whole;
}

PV_INLINE vfloat twice(vquad half)
{
    return join(half, half);
}

#define PV_SPLAT(type, value)                                                                                          \
    (type) twice((vquad)((value) - _Generic((type){0}, vfloat                                                          \
                                            : (vquad){0}, vint                                                         \
                                            : (vquad_int){0}, vdouble                                                  \
                                            : (vpair){0})))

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
    return vi_equal(lane & PV_SPLAT(vint, (int32_t)bits), lane);
}

#ifndef quad_min
#define quad_min(a, b) (vquad)((((a) < (b)) & (vquad_int)(a)) | (~((a) < (b)) & (vquad_int)(b)))
#define quad_max(a, b) (vquad)((((b) < (a)) & (vquad_int)(a)) | (~((b) < (a)) & (vquad_int)(b)))
#endif

PV_INLINE vfloat v_min(vfloat a, vfloat b)
{
    return join(quad_min(LOW(a), LOW(b)), quad_min(HIGH(a), HIGH(b)));
}

PV_INLINE vfloat v_max(vfloat a, vfloat b)
{
    return join(quad_max(LOW(a), LOW(b)), quad_max(HIGH(a), HIGH(b)));
}

PV_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c)
{
    return join(quad_fma(LOW(a), LOW(b), LOW(c)), quad_fma(HIGH(a), HIGH(b), HIGH(c)));
}

PV_INLINE vquad quad_sqrt(vquad a)
{
    return (vquad){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]), __builtin_sqrtf(a[3])};
}

PV_INLINE vfloat v_sqrt(vfloat a)
{
    return join(quad_sqrt(LOW(a)), quad_sqrt(HIGH(a)));
}

PV_INLINE vint vi_load_bytes(const uint8_t *from)
{
    return (vint)join((vquad)(vquad_int){from[0], from[1], from[2], from[3]},
                      (vquad)(vquad_int){from[4], from[5], from[6], from[7]});
}

PV_INLINE vint vi_load_shorts(const int16_t *from)
{
    return (vint)join((vquad)(vquad_int){from[0], from[1], from[2], from[3]},
                      (vquad)(vquad_int){from[4], from[5], from[6], from[7]});
}

PV_INLINE vfloat v_permute(vfloat a, vint from)
{
    return join(quad_pick(LOW(a), HIGH(a), (vquad_int)LOW(from)), quad_pick(LOW(a), HIGH(a), (vquad_int)HIGH(from)));
}

PV_INLINE vfloat v_compress(uint32_t bits, vfloat a)
{
    return v_permute(a, vi_load_bytes((const uint8_t *)&pv_compress_order[bits]));
}

PV_INLINE vfloat v_even(vfloat a, vfloat b)
{
    return join(SHUFFLE(LOW(a), HIGH(a), 0, 2, 4, 6), SHUFFLE(LOW(b), HIGH(b), 0, 2, 4, 6));
}

PV_INLINE vfloat v_odd(vfloat a, vfloat b)
{
    return join(SHUFFLE(LOW(a), HIGH(a), 1, 3, 5, 7), SHUFFLE(LOW(b), HIGH(b), 1, 3, 5, 7));
}

PV_INLINE vfloat v_zip_low(vfloat a, vfloat b)
{
    return SHUFFLE_HALVES(a, b, 0, 4, 1, 5);
}

PV_INLINE vfloat v_zip_high(vfloat a, vfloat b)
{
    return SHUFFLE_HALVES(a, b, 2, 6, 3, 7);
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
    return (vdmask)vi_equal(lane & PV_SPLAT(vint, (int32_t)bits), lane);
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
    return (vdouble)SHUFFLE_HALVES(a, b, 0, 1, 4, 5);
}

PV_INLINE vdouble vd_zip_high(vdouble a, vdouble b)
{
    return (vdouble)SHUFFLE_HALVES(a, b, 2, 3, 6, 7);
}

#undef LOW
#undef HIGH
#undef COMPARE
#undef SHUFFLE
#undef SHUFFLE_HALVES
