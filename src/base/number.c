// The numbers that one floating-point operation cannot round: doubles printed in full go through 128-bit integers,
// and the rare rest through the C library.

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 uint128;

enum {
    MAX_FIVES = 27,       // 5^27 is below 2^63
    DECIDING_DIGITS = 768 // no midpoint between two doubles has more
};

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 5; exponent; exponent >>= 1, square *= square) {
        power *= exponent & 1 ? square : 1;
    }
    return power;
}

// FIFTHS(n) is the first 64 bits of 5^-n. 1217359 is log2(5) times 2^19.
#define BITS_OF_FIVES(n) ((n)*1217359 >> 19)
#define FIVES(n)                                                                                                       \
    ((uint128)((n)&1 ? 5 : 1) * ((n)&2 ? 25 : 1) * ((n)&4 ? 625 : 1) * ((n)&8 ? 390625 : 1) *                          \
     ((n)&16 ? 152587890625 : 1))
#define FIFTHS(n) (uint64_t)(((uint128)1 << (64 + BITS_OF_FIVES(n))) / FIVES(n))
#define THREE_FIFTHS(n) FIFTHS(n), FIFTHS((n) + 1), FIFTHS((n) + 2)
#define NINE_FIFTHS(n) THREE_FIFTHS(n), THREE_FIFTHS((n) + 3), THREE_FIFTHS((n) + 6)

// A product in place of the division. The true quotient lies less than 2 above it, which seldom changes the rounding.
static inline bool round_by_product(uint64_t digits, int places, double *value)
{
    static const uint64_t fifths[MAX_FIVES] = {NINE_FIFTHS(1), NINE_FIFTHS(10), NINE_FIFTHS(19)};
    int shift = __builtin_clzll(digits);
    int64_t least = (int64_t)((uint128)(digits << shift) * fifths[places - 1] >> 65);
    union {
        uint64_t bits;
        double value;
    } scale = {(uint64_t)(1023 + 1 - BITS_OF_FIVES(places) - shift - places) << 52};
    *value = (double)least * scale.value;
    return (double)least == (double)(least + 2);
}

// 10^n is 5^n * 2^n, and the power of two is exact.
static double round_in_integers(uint64_t digits, int exponent)
{
    double value = 0;
    if (exponent < 0 && digits > 0 && round_by_product(digits, -exponent, &value)) {
        return value;
    }
    uint64_t fives = power_of_five(abs(exponent));
    if (exponent >= 0 || digits == 0) {
        return ldexp((double)((uint128)digits * fives), exponent);
    }
    // The quotient gets 62 or 63 bits, so its lowest is free to stand for the remainder.
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    uint128 dividend = (uint128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / fives);
    bool inexact = (uint128)quotient * fives != dividend;
    return ldexp((double)(int64_t)(quotient | inexact), exponent - shift);
}

// Without its decimal mark a number reads the same in every locale.
static double round_by_library(pv_decimal decimal)
{
    char text[DECIDING_DIGITS + 32];
    size_t length = 0;
    bool inexact = false;
    for (const char *at = decimal.first; at < decimal.last; at++) {
        if (!pv_is_digit(*at) || (length == 0 && *at == '0')) {
            continue;
        }
        if (length < DECIDING_DIGITS) {
            text[length++] = *at;
        } else {
            inexact |= *at != '0';
            decimal.exponent++;
        }
    }
    snprintf(text + length, sizeof text - length, "%de%" PRId64, inexact, decimal.exponent - 1);
    return strtod(text, NULL);
}

double pv_decimal_round(pv_decimal decimal)
{
    for (const char *at = decimal.first;
         decimal.digit_count > PV_EXACT_DIGITS && at < decimal.last && (*at == '0' || !pv_is_digit(*at)); at++) {
        decimal.digit_count -= *at == '0';
    }
    if (decimal.digit_count <= PV_EXACT_DIGITS && llabs(decimal.exponent) <= MAX_FIVES) {
        return round_in_integers(decimal.digits, (int)decimal.exponent);
    }
    return round_by_library(decimal);
}

static const char *after_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if ((*text | 0x20) != *word) {
            return NULL;
        }
    }
    return text;
}

const char *pv_parse_non_finite(const char *text, double *value)
{
    const char *word = pv_skip_sign(text);
    const char *end = after_word(word, "inf");
    if (!end) {
        *value = NAN;
        return after_word(word, "nan");
    }
    *value = *text == '-' ? -INFINITY : INFINITY;
    const char *longer = after_word(end, "inity");
    return longer ? longer : end;
}
