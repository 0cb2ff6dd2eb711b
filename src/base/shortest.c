// After Giulietti, "The Schubfach way to render doubles". Scaled by the right power of ten, the interval that rounds
// to a number holds at least one integer and at most one multiple of ten, so four candidates settle it.
//
// Powers of five that fit in 128 bits are exact and need no large table. The rare rest goes through the C library.

#include "base/shortest.h"

#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

// digits * 10^exponent
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

enum { MOST_FIVES = 54, MOST_DIGITS = 17 };

static const uint64_t FIVES[MOST_FIVES / 2 + 1] = {1,
                                                   5,
                                                   25,
                                                   125,
                                                   625,
                                                   3125,
                                                   15625,
                                                   78125,
                                                   390625,
                                                   1953125,
                                                   9765625,
                                                   48828125,
                                                   244140625,
                                                   1220703125,
                                                   6103515625,
                                                   30517578125,
                                                   152587890625,
                                                   762939453125,
                                                   3814697265625,
                                                   19073486328125,
                                                   95367431640625,
                                                   476837158203125,
                                                   2384185791015625,
                                                   11920928955078125,
                                                   59604644775390625,
                                                   298023223876953125,
                                                   1490116119384765625,
                                                   7450580596923828125};

static inline uint64_t power_of_ten(int exponent)
{
    return FIVES[exponent] << exponent;
}

// a * b / 2^128, made odd if anything is cut off.
static inline uint64_t multiply_to_odd(uint128 a, uint64_t b)
{
    uint128 low = (uint128)(uint64_t)a * b;
    uint128 high = (a >> 64) * b + (low >> 64);
    return (uint64_t)(high >> 64) | (((uint64_t)high | (uint64_t)low) != 0);
}

// The number is significand * 2^twos. The gap below a power of two is half that above. False when out of range.
static inline bool shorten(uint64_t significand, int twos, bool power_of_two, decimal *result)
{
    int tens = -((twos * 1262611 - (power_of_two ? 524031 : 0)) >> 22); // log10(2) and log10(4/3), times 2^22
    if (tens < 0 || tens > MOST_FIVES) {
        return false;
    }
    int spare_bits = 127 - (tens * 1217359 >> 19); // log2(5), times 2^19
    uint128 scale = (uint128)FIVES[tens / 2] * FIVES[tens - tens / 2] << spare_bits;
    int shift = twos + tens - spare_bits + 128;
    // In quarters. Ties round to even, so an odd significand does not own the ends of its interval.
    uint64_t odd = significand & 1;
    uint64_t least = multiply_to_odd(scale, (4 * significand - 2 + power_of_two) << shift) + odd;
    uint64_t middle = multiply_to_odd(scale, 4 * significand << shift);
    uint64_t most = multiply_to_odd(scale, (4 * significand + 2) << shift) - odd;
    uint64_t below = middle / 4;
    uint64_t round = most / 40 * 10;
    bool nearer_above = middle % 4 + (below & 1) > 2;
    uint64_t nearest = below + ((4 * below < least) | (nearer_above & (4 * below + 4 <= most)));
    *result = (decimal){4 * round >= least ? round : nearest, -tens};
    return true;
}

// Without a decimal mark a number reads the same in every locale.
static bool reads_back(decimal number, double value, bool single)
{
    char text[PV_SHORTEST_ROOM];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.digits, number.exponent);
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

__attribute__((cold)) static decimal shorten_by_library(double value, bool single)
{
    for (int places = value < DBL_MIN ? 0 : (single ? FLT_DIG : DBL_DIG) - 1;; places++) {
        char text[PV_SHORTEST_ROOM];
        snprintf(text, sizeof text, "%.*e", places, value);
        const char *exponent = strrchr(text, 'e');
        decimal nearest = {(uint64_t)(text[0] - '0'), (int)strtol(exponent + 1, NULL, 10) - places};
        pv_parse_digits(exponent - places, &nearest.digits);
        if (places == MOST_DIGITS - 1 || reads_back(nearest, value, single)) {
            return nearest;
        }
        nearest.digits++; // a power of two reaches further up than down
        if (reads_back(nearest, value, single)) {
            return nearest;
        }
    }
}

static inline int count_digits(uint64_t number)
{
    int guess = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; // log10(2), times 2^12
    return guess + ((number | 1) >= power_of_ten(guess));
}

// One digit to a byte, the first lowest: two halves, then four quarters, then eight digits, each by one product.
static inline uint64_t spread_eight_digits(uint64_t number)
{
    uint64_t halves = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = quarters * 103 >> 10 & 0x000f000f000f000f;
    return tens | (quarters - 10 * tens) << 8;
}

static const uint64_t ZEROS = 0x3030303030303030;

char *pv_write_integer(char *text, int64_t value)
{
    if (value <= -100000000 || value >= 100000000) {
        return text + snprintf(text, PV_SHORTEST_ROOM, "%" PRId64, value);
    }
    *text = '-';
    text += value < 0;
    int count = count_digits((uint64_t)llabs(value));
    uint64_t digits = (spread_eight_digits((uint64_t)llabs(value)) | ZEROS) >> 8 * (8 - count);
    memcpy(text, &digits, sizeof digits);
    return text + count;
}

// Seventeen digits, one to a byte.
typedef struct {
    uint64_t high, low;
    int whole; // how many come before the point
    char first;
} spelling;

static inline spelling spell(decimal number)
{
    int count = count_digits(number.digits);
    uint64_t padded = number.digits * power_of_ten(MOST_DIGITS - count);
    return (spelling){spread_eight_digits(padded / power_of_ten(8) % power_of_ten(8)),
                      spread_eight_digits(padded % power_of_ten(8)), count + number.exponent,
                      (char)('0' + padded / power_of_ten(16))};
}

static inline char *write_spelling(char *text, const spelling *number)
{
    uint64_t high = number->high;
    uint64_t low = number->low;
    int whole = number->whole;
    char first = number->first;
    int count = low ? 17 - __builtin_clzll(low) / 8 : high ? 9 - __builtin_clzll(high) / 8 : 1;
    uint128 rest = (uint128)(low | ZEROS) << 64 | high | ZEROS;
    if (whole <= 0 && whole > -4) {
        memset(text, '0', 8);
        text[1] = '.';
        text += 2 - whole;
        text[0] = first;
        memcpy(text + 1, &rest, sizeof rest);
        return text + count;
    }
    int point = whole > 0 && whole < MOST_DIGITS ? whole : 1;
    text[0] = first;
    memcpy(text + 1, &rest, sizeof rest);
    text[point] = '.';
    rest >>= 8 * (point - 1);
    memcpy(text + point + 1, &rest, sizeof rest);
    text += count > point ? count + 1 : point;
    if (point == whole) {
        return text;
    }
    *text++ = 'e';
    *text++ = whole > 0 ? '+' : '-';
    *text = '0';
    return pv_write_integer(text + (abs(whole - 1) < 10), abs(whole - 1));
}

static inline bool has_digits(double value)
{
    return isfinite(value) && value != 0;
}

// `bits` are those of `value` in its own type, without the sign.
static inline decimal decimal_of(double value, uint64_t bits, int fraction_bits, int bias)
{
    uint64_t one = UINT64_C(1) << fraction_bits;
    uint64_t fraction = bits & (one - 1);
    int biased = (int)(bits >> fraction_bits);
    decimal number = {0};
    if (has_digits(value) && !shorten(biased ? one | fraction : fraction, biased + !biased - bias - fraction_bits,
                                      !fraction && biased > 1, &number)) {
        number = shorten_by_library(fabs(value), fraction_bits < FLT_MANT_DIG);
    }
    return number;
}

static inline char *write_real(char *text, double value, const spelling *number)
{
    *text = '-';
    text += signbit(value) && !isnan(value);
    if (!has_digits(value)) {
        memcpy(text, value == 0 ? "0\0\0" : isnan(value) ? "nan" : "inf", 4);
        return text + (value == 0 ? 1 : 3);
    }
    return write_spelling(text, number);
}

// Each step is one long chain of products, so a number at a time would leave the processor waiting.
char *pv_write_doubles(char *text, const double *values, int count, char delimiter)
{
    decimal numbers[PV_SHORTEST_ROW];
    spelling spellings[PV_SHORTEST_ROW];
    for (int i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        numbers[i] = decimal_of(values[i], bits & INT64_MAX, DBL_MANT_DIG - 1, DBL_MAX_EXP - 1);
    }
    for (int i = 0; i < count; i++) {
        spellings[i] = has_digits(values[i]) ? spell(numbers[i]) : (spelling){0};
    }
    for (int i = 0; i < count; i++) {
        text = write_real(text, values[i], &spellings[i]);
        *text++ = delimiter;
    }
    return text - 1;
}

char *pv_write_double(char *text, double value)
{
    return pv_write_doubles(text, &value, 1, 0);
}

char *pv_write_float(char *text, float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    spelling number = spell(decimal_of(value, bits & INT32_MAX, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1));
    return write_real(text, value, &number);
}
