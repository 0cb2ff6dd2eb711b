// AVX2: 8 lanes.

#pragma once

#include "base/simd/eight_lanes.h"

#include <immintrin.h>

PV_INLINE vmask v_less(vfloat a, vfloat b)
{
    return a < b;
}

PV_INLINE vmask v_at_most(vfloat a, vfloat b)
{
    return a <= b;
}

PV_INLINE vmask v_equal(vfloat a, vfloat b)
{
    return a == b;
}

PV_INLINE vmask vi_equal(vint a, vint b)
{
    return a == b;
}

PV_INLINE vmask vi_less(vint a, vint b)
{
    return a < b;
}

PV_INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no)
{
    return _mm256_blendv_ps(no, yes, (__m256)mask);
}

PV_INLINE uint32_t v_sign_bits(vint a)
{
    return (uint32_t)_mm256_movemask_ps((__m256)a);
}

PV_INLINE uint32_t v_bits(vmask mask)
{
    return v_sign_bits(mask);
}

PV_INLINE vmask v_mask(uint32_t bits)
{
    vint lane = {1, 2, 4, 8, 16, 32, 64, 128};
    return (lane & (int32_t)bits) == lane;
}

PV_INLINE vfloat v_min(vfloat a, vfloat b)
{
    return _mm256_min_ps(a, b);
}

PV_INLINE vfloat v_max(vfloat a, vfloat b)
{
    return _mm256_max_ps(a, b);
}

PV_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c)
{
    return _mm256_fmadd_ps(a, b, c);
}

PV_INLINE vfloat v_sqrt(vfloat a)
{
    return _mm256_sqrt_ps(a);
}

PV_INLINE vint vi_load_bytes(const uint8_t *from)
{
    return (vint)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

PV_INLINE vint vi_load_shorts(const int16_t *from)
{
    return (vint)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)from));
}

PV_INLINE vfloat v_permute(vfloat a, vint from)
{
    return _mm256_permutevar8x32_ps(a, (__m256i)from);
}

PV_INLINE vfloat v_compress(uint32_t bits, vfloat a)
{
    return v_permute(a, vi_load_bytes((const uint8_t *)&pv_compress_order[bits]));
}

PV_INLINE vfloat v_even(vfloat a, vfloat b)
{
    return (vfloat)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xd8);
}

PV_INLINE vfloat v_odd(vfloat a, vfloat b)
{
    return (vfloat)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0xdd), 0xd8);
}

PV_INLINE vfloat v_zip_low(vfloat a, vfloat b)
{
    return _mm256_unpacklo_ps(a, b);
}

PV_INLINE vfloat v_zip_high(vfloat a, vfloat b)
{
    return _mm256_unpackhi_ps(a, b);
}

PV_INLINE vfloat v_load_quads(const void *const quads[PV_LANES / 4])
{
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(quads[0])), _mm_loadu_ps(quads[1]), 1);
}

PV_INLINE void v_store_quads(char *first, size_t stride, vfloat a)
{
    _mm_storeu_ps((void *)first, _mm256_castps256_ps128(a));
    _mm_storeu_ps((void *)(first + stride), _mm256_extractf128_ps(a, 1));
}

PV_INLINE vbox vbox_join(vquad low, vquad high)
{
    return _mm256_set_m128(high, low);
}

PV_INLINE vbox vbox_min(vbox a, vbox b)
{
    return v_min(a, b);
}

PV_INLINE vfloat v_narrow(vdouble low, vdouble high)
{
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

PV_INLINE vdouble v_widen(vfloat a, int half)
{
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(a, 1) : _mm256_castps256_ps128(a));
}

PV_INLINE vdmask vd_less(vdouble a, vdouble b)
{
    return (vdmask)(a < b);
}

PV_INLINE vdmask vd_at_most(vdouble a, vdouble b)
{
    return (vdmask)(a <= b);
}

PV_INLINE vdouble vd_select(vdmask mask, vdouble yes, vdouble no)
{
    return _mm256_blendv_pd(no, yes, (__m256d)mask);
}

PV_INLINE uint32_t vd_bits(vdmask mask)
{
    return (uint32_t)_mm256_movemask_pd((__m256d)mask);
}

PV_INLINE vdmask vd_mask(uint32_t bits)
{
    vdmask lane = {1, 2, 4, 8};
    return (vdmask)((lane & bits) == lane);
}

PV_INLINE vdouble vd_min(vdouble a, vdouble b)
{
    return _mm256_min_pd(a, b);
}

PV_INLINE vdouble vd_max(vdouble a, vdouble b)
{
    return _mm256_max_pd(a, b);
}

PV_INLINE vdouble vd_compress(uint32_t bits, vdouble a)
{
    return (vdouble)v_compress(pv_double_bits(bits), (vfloat)a);
}

PV_INLINE vdouble vd_sqrt(vdouble a)
{
    return _mm256_sqrt_pd(a);
}

PV_INLINE vdouble vd_zip_low(vdouble a, vdouble b)
{
    return _mm256_unpacklo_pd(a, b);
}

PV_INLINE vdouble vd_zip_high(vdouble a, vdouble b)
{
    return _mm256_unpackhi_pd(a, b);
}
