// What every test needs: cmocka and seeded random numbers.

#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// SplitMix64.
static inline uint64_t random_bits(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline double random_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(random_bits(seed) >> 11);
}

static inline int random_below(uint64_t *seed, int limit)
{
    return limit > 0 ? (int)(random_bits(seed) % (uint64_t)limit) : 0;
}

#define assert_near(actual, expected, tolerance)                                                                       \
    do {                                                                                                               \
        double actual_value = (actual);                                                                                \
        double expected_value = (expected);                                                                            \
        if (!(fabs(actual_value - expected_value) <= (tolerance))) {                                                   \
            fail_msg("%s is %.17g, not %.17g", #actual, actual_value, expected_value);                                 \
        }                                                                                                              \
    } while (0)
