// AVX-512: 16 lanes. This header also says what each operation means.

#pragma once

#include <immintrin.h>

#define PV_LANES 16

typedef float vfloat __attribute__((vector_size(64)));
typedef int32_t vint __attribute__((vector_size(64)));
typedef uint32_t vuint __attribute__((vector_size(64)));
typedef double vdouble __attribute__((vector_size(64)));
typedef __mmask16 vmask;
typedef __mmask8 vdmask;
typedef uint16_t pv_lane_bits;

PV_INLINE vmask v_less(vfloat a, vfloat b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

PV_INLINE vmask v_at_most(vfloat a, vfloat b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

PV_INLINE vmask v_equal(vfloat a, vfloat b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

PV_INLINE vmask vi_equal(vint a, vint b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

PV_INLINE vmask vi_less(vint a, vint b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

PV_INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no)
{
    return _mm512_mask_mov_ps(no, mask, yes);
}

PV_INLINE uint32_t v_sign_bits(vint a)
{
    return _mm512_movepi32_mask((__m512i)a);
}

// GCC 12 may spill a comparison's mask as 16 bits and reload it as 32, with rubbish above. So the widening is spelled
// out.
PV_INLINE uint32_t v_bits(vmask mask)
{
    uint32_t bits = 0;
    __asm__("kmovw %1, %0" : "=r"(bits) : "k"(mask));
    return bits;
}

PV_INLINE vmask v_mask(uint32_t bits)
{
    return (vmask)bits;
}

PV_INLINE vfloat v_min(vfloat a, vfloat b)
{
    return _mm512_min_ps(a, b);
}

PV_INLINE vfloat v_max(vfloat a, vfloat b)
{
    return _mm512_max_ps(a, b);
}

PV_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c)
{
    return _mm512_fmadd_ps(a, b, c);
}

PV_INLINE vfloat v_sqrt(vfloat a)
{
    return _mm512_sqrt_ps(a);
}

PV_INLINE vint vi_load_shorts(const int16_t *from)
{
    return (vint)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)from));
}

// Lane i is a[from[i] % PV_LANES].
PV_INLINE vfloat v_permute(vfloat a, vint from)
{
    return _mm512_permutexvar_ps((__m512i)from, a);
}

// The lanes in `bits`, moved to the front. The others are unspecified.
PV_INLINE vfloat v_compress(uint32_t bits, vfloat a)
{
    return _mm512_mask_compress_ps(a, (vmask)bits, a);
}

// The even lanes of `a`, then those of `b`.
PV_INLINE vfloat v_even(vfloat a, vfloat b)
{
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30), b);
}

PV_INLINE vfloat v_odd(vfloat a, vfloat b)
{
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31), b);
}

// Interleaves within each four lanes.
PV_INLINE vfloat v_zip_low(vfloat a, vfloat b)
{
    return _mm512_unpacklo_ps(a, b);
}

PV_INLINE vfloat v_zip_high(vfloat a, vfloat b)
{
    return _mm512_unpackhi_ps(a, b);
}

PV_INLINE vfloat v_load_quads(const void *const quads[PV_LANES / 4])
{
    __m512 all = _mm512_castps128_ps512(_mm_loadu_ps(quads[0]));
    all = _mm512_insertf32x4(all, _mm_loadu_ps(quads[1]), 1);
    all = _mm512_insertf32x4(all, _mm_loadu_ps(quads[2]), 2);
    return _mm512_insertf32x4(all, _mm_loadu_ps(quads[3]), 3);
}

PV_INLINE void v_store_quads(char *first, size_t stride, vfloat a)
{
    _mm_storeu_ps((void *)first, _mm512_castps512_ps128(a));
    _mm_storeu_ps((void *)(first + stride), _mm512_extractf32x4_ps(a, 1));
    _mm_storeu_ps((void *)(first + 2 * stride), _mm512_extractf32x4_ps(a, 2));
    _mm_storeu_ps((void *)(first + 3 * stride), _mm512_extractf32x4_ps(a, 3));
}

PV_INLINE vbox vbox_join(vquad low, vquad high)
{
    return _mm256_set_m128(high, low);
}

PV_INLINE vbox vbox_min(vbox a, vbox b)
{
    return _mm256_min_ps(a, b);
}

PV_INLINE vfloat v_narrow(vdouble low, vdouble high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

PV_INLINE vdouble v_widen(vfloat a, int half)
{
    return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(a, 1) : _mm512_castps512_ps256(a));
}

PV_INLINE vdmask vd_less(vdouble a, vdouble b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}

PV_INLINE vdmask vd_at_most(vdouble a, vdouble b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}

PV_INLINE vdouble vd_select(vdmask mask, vdouble yes, vdouble no)
{
    return _mm512_mask_mov_pd(no, mask, yes);
}

PV_INLINE uint32_t vd_bits(vdmask mask)
{
    uint32_t bits = 0;
    __asm__("kmovb %1, %0" : "=r"(bits) : "k"(mask));
    return bits;
}

PV_INLINE vdmask vd_mask(uint32_t bits)
{
    return (vdmask)bits;
}

PV_INLINE vdouble vd_min(vdouble a, vdouble b)
{
    return _mm512_min_pd(a, b);
}

PV_INLINE vdouble vd_max(vdouble a, vdouble b)
{
    return _mm512_max_pd(a, b);
}

PV_INLINE vdouble vd_compress(uint32_t bits, vdouble a)
{
    return _mm512_mask_compress_pd(a, (vdmask)bits, a);
}

PV_INLINE vdouble vd_sqrt(vdouble a)
{
    return _mm512_sqrt_pd(a);
}

// Interleaves within each two lanes.
PV_INLINE vdouble vd_zip_low(vdouble a, vdouble b)
{
    return _mm512_unpacklo_pd(a, b);
}

PV_INLINE vdouble vd_zip_high(vdouble a, vdouble b)
{
    return _mm512_unpackhi_pd(a, b);
}
