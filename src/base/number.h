// Decimal text to double, correctly rounded and the same in every locale.
//
// Most numbers in files have few digits. While the digits and the power of ten are both exact in a double, one
// multiplication or division rounds correctly (Clinger, "How to read floating point numbers accurately", 1990).

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The unsigned number `digits` * 10^`exponent`. It was written from `first` up to `last`, decimal mark included.
typedef struct {
    const char *first, *last;
    uint64_t digits; // wrapped round when there are more than PV_EXACT_DIGITS
    int64_t digit_count, exponent;
} pv_decimal;

enum { PV_EXACT_DIGITS = 19, PV_EXACT_POWER = 22 };

double pv_decimal_round(pv_decimal decimal);
const char *pv_parse_non_finite(const char *text, double *value);

static inline bool pv_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

// Appends the digits at `text` to `*number`, which wraps round, and returns their end.
static inline const char *pv_parse_digits(const char *text, uint64_t *number)
{
    uint64_t sum = *number;
    for (unsigned digit = 0; (digit = (unsigned char)*text - (unsigned)'0') < 10; text++) {
        sum = sum * 10 + digit;
    }
    *number = sum;
    return text;
}

static inline const char *pv_skip_sign(const char *text)
{
    return text + ((*text == '-') | (*text == '+'));
}

// Adds an exponent such as "e-7", if there is one at `text`, and returns its end.
static inline const char *pv_parse_exponent(const char *text, int64_t *exponent)
{
    if ((*text | 0x20) != 'e' || !pv_is_digit(*pv_skip_sign(text + 1))) {
        return text;
    }
    const int64_t endless = INT64_C(1) << 56; // beyond what any run of digits could make up for
    int64_t size = 0;
    const char *at = pv_skip_sign(text + 1);
    for (; pv_is_digit(*at); at++) {
        size = size < endless ? size * 10 + (*at - '0') : size;
    }
    *exponent += text[1] == '-' ? -size : size;
    return at;
}

// Reads the number at `text`, which a NUL ends at the latest: a sign, digits with the decimal `mark`, an exponent;
// or "nan", "inf" or "infinity" in any case. Returns its end, or NULL when there is none. Overflow gives infinity.
__attribute__((always_inline)) static inline const char *pv_parse_real(const char *text, char mark, double *value)
{
    static const double powers[PV_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[2] = {1, -1}; // a branch on the sign would be a coin toss
    const char *first = pv_skip_sign(text);
    uint64_t digits = 0;
    const char *last = pv_parse_digits(first, &digits);
    int64_t digit_count = last - first;
    int64_t exponent = 0;
    if (*last == mark) {
        const char *fraction = last + 1;
        last = pv_parse_digits(fraction, &digits);
        exponent = fraction - last;
        digit_count -= exponent;
    }
    if (digit_count == 0) {
        return pv_parse_non_finite(text, value);
    }
    const char *end = pv_parse_exponent(last, &exponent);
    double size = (double)(int64_t)digits;
    if (digit_count > PV_EXACT_DIGITS || digits >> 53 || exponent < -PV_EXACT_POWER || exponent > PV_EXACT_POWER) {
        size = pv_decimal_round((pv_decimal){first, last, digits, digit_count, exponent});
    } else {
        size = exponent <= 0 ? size / powers[-exponent] : size * powers[exponent];
    }
    *value = size * signs[*text == '-'];
    return end;
}
