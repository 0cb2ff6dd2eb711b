// Expansions cannot hold the products of tiny numbers, and the neighbours of zero are as tiny as can be. Those are
// summed in one long fixed-point number instead, after Kulisch.

#include "geom/predicates.h"

#include <float.h>
#include <stdint.h>

// A double is a 53-bit integer times 2^-1126 or more. Digits have 32 bits, and room for their carries.
enum { LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG + 1, DIGITS = 2 * (DBL_MAX_EXP - LEAST_EXPONENT) / 32 + 6 };

static void add_product(int64_t sum[DIGITS], double a, double b)
{
    int a_exponent = 0;
    int b_exponent = 0;
    uint64_t a_bits = (uint64_t)ldexp(frexp(fabs(a), &a_exponent), DBL_MANT_DIG);
    uint64_t b_bits = (uint64_t)ldexp(frexp(fabs(b), &b_exponent), DBL_MANT_DIG);
    int place = a_exponent + b_exponent - 2 * LEAST_EXPONENT;
    int64_t sign = (a < 0) == (b < 0) ? 1 : -1;
    unsigned __int128 product = (unsigned __int128)a_bits * b_bits;
    for (int64_t *digit = sum + place / 32; product; digit++, product >>= 32) {
        uint64_t shifted = (uint64_t)(uint32_t)product << place % 32;
        digit[0] += sign * (uint32_t)shifted;
        digit[1] += sign * (int64_t)(shifted >> 32);
    }
}

static int side_in_fixed_point(pv_vec2 a, pv_vec2 b, pv_vec2 c)
{
    int64_t sum[DIGITS] = {0};
    const pv_vec2 corners[] = {a, b, c, a};
    for (int i = 0; i < 3; i++) {
        add_product(sum, corners[i].x, corners[i + 1].y);
        add_product(sum, -corners[i].y, corners[i + 1].x);
    }
    int64_t carry = 0;
    bool any = false;
    for (int i = 0; i < DIGITS; i++) {
        carry += sum[i];
        any |= (uint32_t)carry != 0;
        carry >>= 32;
    }
    return carry < 0 ? -1 : any;
}

static bool is_moderate(pv_vec2 point)
{
    return (point.x == 0 || (fabs(point.x) >= 0x1p-300 && fabs(point.x) <= 0x1p300)) &&
           (point.y == 0 || (fabs(point.y) >= 0x1p-300 && fabs(point.y) <= 0x1p300));
}

int pv_orient2_any(pv_vec2 a, pv_vec2 b, pv_vec2 c)
{
    return is_moderate(a) && is_moderate(b) && is_moderate(c) ? pv_sign(pv_cross2_exact(b, a, c, a))
                                                              : side_in_fixed_point(a, b, c);
}
