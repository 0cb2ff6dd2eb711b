// The vector layer, for *.simd.c files. Arithmetic is the compiler's vector extension; the rest is one small
// header for each instruction set, in simd/, with the same names in all of them:
//
//   vfloat, vint, vuint   PV_LANES lanes            vmask    a truth value for each; & | ~ work on it
//   vdouble               PV_HALF lanes             vdmask   likewise
//   vquad, vbox           4 and 8 floats, whatever the lane count
//
// Every operation gives the same bits on every instruction set, except v_fma, which is fused only where that is
// cheap. It belongs in conservative filters, never in a value that the user sees.
// v_min and v_max return their second argument when either is NaN.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Sanitizers take many minutes to compile a kernel that is inlined whole.
#ifdef PV_SANITIZED
#define PV_INLINE static inline __attribute__((unused))
#else
#define PV_INLINE static inline __attribute__((always_inline))
#endif
#define PV_RARELY(condition) __builtin_expect(!!(condition), 0)

typedef float vquad __attribute__((vector_size(16)));
typedef int32_t vquad_int __attribute__((vector_size(16)));
typedef float vbox __attribute__((vector_size(32), aligned(16))); // so that malloc can hold it

#include PV_SIMD_HEADER

#define PV_HALF (PV_LANES / 2)
#define PV_ALL_LANES ((1U << PV_LANES) - 1)

// Visits the set bits of `bits`, lowest first.
#define PV_FOR_BITS(index, bits)                                                                                       \
    for (uint32_t index##_left = (bits), (index) = 0; index##_left && ((index) = __builtin_ctz(index##_left), true);   \
         index##_left &= index##_left - 1)

typedef float vfloat_unaligned __attribute__((vector_size(4 * PV_LANES), aligned(4), may_alias));
typedef int32_t vint_unaligned __attribute__((vector_size(4 * PV_LANES), aligned(4), may_alias));
typedef double vdouble_unaligned __attribute__((vector_size(4 * PV_LANES), aligned(8), may_alias));

#ifndef PV_SPLAT // unless the instruction set has a better way
#define PV_SPLAT(type, value) ((value) - (type){0})
#endif

PV_INLINE vfloat v_set(float value)
{
    return PV_SPLAT(vfloat, value);
}

PV_INLINE vint vi_set(int32_t value)
{
    return PV_SPLAT(vint, value);
}

PV_INLINE vdouble vd_set(double value)
{
    return PV_SPLAT(vdouble, value);
}

PV_INLINE vfloat v_load(const float *from)
{
    return *(const vfloat_unaligned *)from;
}

PV_INLINE vint vi_load(const void *from)
{
    return *(const vint_unaligned *)from;
}

PV_INLINE vdouble vd_load(const double *from)
{
    return *(const vdouble_unaligned *)from;
}

PV_INLINE void v_store(float *to, vfloat value)
{
    *(vfloat_unaligned *)to = value;
}

PV_INLINE void vi_store(void *to, vint value)
{
    *(vint_unaligned *)to = value;
}

PV_INLINE void vd_store(double *to, vdouble value)
{
    *(vdouble_unaligned *)to = value;
}

PV_INLINE vint vi_lane_numbers(void)
{
    static const int32_t NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi_load(NUMBERS);
}

// The same number, which the compiler cannot see through, and so cannot turn back into a branch.
PV_INLINE size_t pv_opaque(size_t value)
{
#ifndef __clang_analyzer__
    __asm__("" : "+r"(value));
#endif
    return value;
}

// GCC takes a function that only prefetches to have no effect, and drops the calls to it.
PV_INLINE void pv_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

// The first `count` lanes, as bits.
PV_INLINE uint32_t pv_first_lanes(uint32_t count)
{
    return count >= PV_LANES ? PV_ALL_LANES : (1U << count) - 1;
}

PV_INLINE vfloat v_from_ints(vint value)
{
    return __builtin_convertvector(value, vfloat);
}

// Rounds towards zero. The value must fit.
PV_INLINE vint v_to_ints(vfloat value)
{
    return __builtin_convertvector(value, vint);
}

PV_INLINE vfloat v_abs(vfloat value)
{
    return (vfloat)((vint)value & INT32_MAX);
}

PV_INLINE vdouble vd_abs(vdouble value)
{
    typedef int64_t vlong __attribute__((vector_size(4 * PV_LANES)));
    return (vdouble)((vlong)value & INT64_MAX);
}

// `value`, negated where `sign` has its sign bit set.
PV_INLINE vfloat v_flip(vfloat value, vfloat sign)
{
    return (vfloat)((vint)value ^ ((vint)sign & INT32_MIN));
}

PV_INLINE vfloat v_min3(vfloat a, vfloat b, vfloat c)
{
    return v_min(a, v_min(b, c));
}

PV_INLINE vfloat v_max3(vfloat a, vfloat b, vfloat c)
{
    return v_max(a, v_max(b, c));
}

// NaN becomes `low`.
PV_INLINE vfloat v_clamp(vfloat value, float low, float high)
{
    return v_min(v_max(value, v_set(low)), v_set(high));
}

PV_INLINE vint vi_select(vmask mask, vint yes, vint no)
{
    return (vint)v_select(mask, (vfloat)yes, (vfloat)no);
}

PV_INLINE vint vi_permute(vint value, vint from)
{
    return (vint)v_permute((vfloat)value, from);
}

PV_INLINE vint vi_compress(uint32_t bits, vint value)
{
    return (vint)v_compress(bits, (vfloat)value);
}

PV_INLINE vint vi_gather(const int32_t *table, const uint32_t index[PV_LANES])
{
    vint gathered = {0};
#pragma GCC unroll 16
    for (int lane = 0; lane < PV_LANES; lane++) {
        gathered[lane] = table[index[lane]];
    }
    return gathered;
}

// One half's share of PV_LANES bits.
PV_INLINE uint32_t pv_half_bits(uint32_t bits, int half)
{
    return bits >> half * PV_HALF & ((1U << PV_HALF) - 1);
}

PV_INLINE float v_greatest(vfloat value)
{
    for (int lanes = PV_LANES; lanes > 1; lanes /= 2) {
        value = v_max(value, v_permute(value, vi_lane_numbers() ^ (lanes / 2)));
    }
    return value[0];
}

// Lane i of the result is the greatest lane of rows[i].
PV_INLINE vfloat v_greatest_of_rows(const vfloat rows[PV_LANES])
{
    vfloat merged[PV_HALF];
#pragma GCC unroll 8
    for (size_t i = 0; i < PV_HALF; i++) {
        merged[i] = v_max(v_even(rows[2 * i], rows[2 * i + 1]), v_odd(rows[2 * i], rows[2 * i + 1]));
    }
#pragma GCC unroll 4
    for (size_t count = PV_HALF / 2; count > 0; count /= 2) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            merged[i] = v_max(v_even(merged[2 * i], merged[2 * i + 1]), v_odd(merged[2 * i], merged[2 * i + 1]));
        }
    }
    return merged[0];
}

// Transposes each 4 x 4 block.
PV_INLINE void v_transpose_quads(vfloat rows[4])
{
    vfloat a = v_zip_low(rows[0], rows[2]);
    vfloat b = v_zip_high(rows[0], rows[2]);
    vfloat c = v_zip_low(rows[1], rows[3]);
    vfloat d = v_zip_high(rows[1], rows[3]);
    rows[0] = v_zip_low(a, c);
    rows[1] = v_zip_high(a, c);
    rows[2] = v_zip_low(b, d);
    rows[3] = v_zip_high(b, d);
}

// Four floats from record index[i] of `table` into lane i of `fields`. Far cheaper than four gathers.
PV_INLINE void v_load_records(vfloat fields[4], const void *table, ptrdiff_t record_size, const uint32_t *index)
{
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        const void *quads[PV_LANES / 4];
#pragma GCC unroll 4
        for (int quad = 0; quad < PV_LANES / 4; quad++) {
            quads[quad] = (const char *)table + record_size * index[4 * quad + row];
        }
        fields[row] = v_load_quads(quads);
    }
    v_transpose_quads(fields);
}

// Two doubles from record index[i] of `table` into lane i of `fields`.
PV_INLINE void vd_load_records(vdouble fields[2], const void *table, ptrdiff_t record_size, const uint32_t *index)
{
    vdouble rows[2];
#pragma GCC unroll 2
    for (int row = 0; row < 2; row++) {
        const void *pairs[PV_LANES / 4];
#pragma GCC unroll 4
        for (int pair = 0; pair < PV_LANES / 4; pair++) {
            pairs[pair] = (const char *)table + record_size * index[2 * pair + row];
        }
        rows[row] = (vdouble)v_load_quads(pairs);
    }
    fields[0] = vd_zip_low(rows[0], rows[1]);
    fields[1] = vd_zip_high(rows[0], rows[1]);
}

// Lane i of the four fields, as 16 bytes at `first` + i * `stride`.
PV_INLINE void v_store_records(void *first, size_t stride, vfloat a, vfloat b, vfloat c, vfloat d)
{
    vfloat rows[4] = {a, b, c, d};
    v_transpose_quads(rows);
#pragma GCC unroll 4
    for (size_t row = 0; row < 4; row++) {
        v_store_quads((char *)first + row * stride, 4 * stride, rows[row]);
    }
}

// ---- A point or direction in each lane

typedef struct {
    vfloat x, y, z;
} vfloat3;

typedef struct {
    vdouble x, y, z;
} vdouble3;

#define PV_DEFINE_TRIPLE(prefix, triple, lanes)                                                                        \
    PV_INLINE triple prefix##_add(triple a, triple b)                                                                  \
    {                                                                                                                  \
        return (triple){a.x + b.x, a.y + b.y, a.z + b.z};                                                              \
    }                                                                                                                  \
    PV_INLINE triple prefix##_sub(triple a, triple b)                                                                  \
    {                                                                                                                  \
        return (triple){a.x - b.x, a.y - b.y, a.z - b.z};                                                              \
    }                                                                                                                  \
    PV_INLINE triple prefix##_scale(triple a, lanes factor)                                                            \
    {                                                                                                                  \
        return (triple){a.x * factor, a.y * factor, a.z * factor};                                                     \
    }                                                                                                                  \
    PV_INLINE lanes prefix##_dot(triple a, triple b)                                                                   \
    {                                                                                                                  \
        return a.x * b.x + a.y * b.y + a.z * b.z;                                                                      \
    }                                                                                                                  \
    PV_INLINE triple prefix##_cross(triple a, triple b)                                                                \
    {                                                                                                                  \
        return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};                          \
    }

PV_DEFINE_TRIPLE(v3, vfloat3, vfloat)
PV_DEFINE_TRIPLE(vd3, vdouble3, vdouble)

PV_INLINE vfloat3 v3_set(const float xyz[3])
{
    return (vfloat3){v_set(xyz[0]), v_set(xyz[1]), v_set(xyz[2])};
}

PV_INLINE vdouble3 vd3_set(const double xyz[3])
{
    return (vdouble3){vd_set(xyz[0]), vd_set(xyz[1]), vd_set(xyz[2])};
}

PV_INLINE vfloat3 v3_mul(vfloat3 a, vfloat3 b)
{
    return (vfloat3){a.x * b.x, a.y * b.y, a.z * b.z};
}

PV_INLINE vfloat3 v3_select(vmask mask, vfloat3 yes, vfloat3 no)
{
    return (vfloat3){v_select(mask, yes.x, no.x), v_select(mask, yes.y, no.y), v_select(mask, yes.z, no.z)};
}

PV_INLINE vfloat3 v3_normalize(vfloat3 a)
{
    return v3_scale(a, 1.0F / v_sqrt(v3_dot(a, a)));
}

PV_INLINE vfloat3 v3_narrow(vdouble3 low, vdouble3 high)
{
    return (vfloat3){v_narrow(low.x, high.x), v_narrow(low.y, high.y), v_narrow(low.z, high.z)};
}

PV_INLINE vdouble3 v3_widen(vfloat3 a, int half)
{
    return (vdouble3){v_widen(a.x, half), v_widen(a.y, half), v_widen(a.z, half)};
}

PV_INLINE vdouble vd3_max_norm(vdouble3 a)
{
    return vd_max(vd_abs(a.x), vd_max(vd_abs(a.y), vd_abs(a.z)));
}
