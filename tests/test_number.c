// The number parser against the C library's, bit for bit.

#include "testing.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_as_library(const char *text)
{
    char *expected_end = NULL;
    double expected = strtod(text, &expected_end);
    double actual = 0;
    const char *end = pv_parse_real(text, '.', &actual);
    bool same = (isnan(actual) && isnan(expected)) || (actual == expected && !signbit(actual) == !signbit(expected));
    if (expected_end == text ? end != NULL : end != expected_end || !same) {
        fail_msg("\"%s\" gives %a, not %a, or ends elsewhere", text, actual, expected);
    }
}

static void edge_cases(void **state)
{
    (void)state;
    char texts[] = "0 -0 +1 .5 5. -.5e+1 1E3 1e 1e+ 1.5.2 007 . - + e5 x nan -NaN inf -Infinity infinit in 1e22 1e23 "
                   "9007199254740992 9007199254740993 9007199254740995 18446744073709551615 18446744073709551616 "
                   "1.7976931348623157e308 1.7976931348623159e308 4.9e-324 2.4703282292062327e-324 "
                   "2.4703282292062328e-324 2.2250738585072011e-308 1e-400 1e400 0e999999999999999999999 0e-25 "
                   "1e99999999999999999999999 1e-99999999999999999999999 0.000000000000000000000000000000 "
                   "0.00000000000000000000123 00000000000000000000000001.5";
    char *rest = texts;
    for (const char *text = NULL; (text = strsep(&rest, " "));) {
        expect_as_library(text);
    }
    expect_as_library("");
}

static void random_digits(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200000; trial++) {
        char text[64] = "-";
        int length = random_below(&seed, 2);
        int digits = 1 + random_below(&seed, 24);
        int mark = random_below(&seed, digits + 1);
        for (int i = 0; i < digits; i++) {
            if (i == mark) {
                text[length++] = '.';
            }
            text[length++] = (char)('0' + random_below(&seed, 10));
        }
        int range = trial % 8 ? 30 : 340;
        snprintf(text + length, sizeof text - (size_t)length, trial % 3 ? "e%d" : " %d",
                 random_below(&seed, 2 * range) - range);
        expect_as_library(text);
    }
}

// A long double holds the midpoint of two doubles, and prints it exactly or to any number of digits.
static void near_midpoints(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 5000; trial++) {
        int exponent = trial % 4 ? random_below(&seed, 100) - 30 : random_below(&seed, 2090) - 1070;
        double low = ldexp(random_between(&seed, 1, 2), exponent);
        long double midpoint = ((long double)low + nextafter(low, INFINITY)) / 2;
        char text[1024];
        for (int decimals = 15; decimals < 21; decimals++) {
            snprintf(text, sizeof text, "%.*Le", decimals, midpoint);
            expect_as_library(text);
        }
        snprintf(text, sizeof text, "%.900Le", midpoint);
        expect_as_library(text);
        text[890] = '1';
        expect_as_library(text);
    }
}

static void decimal_comma(void **state)
{
    (void)state;
    double value = 0;
    assert_string_equal(pv_parse_real("-1,25e1;", ',', &value), ";");
    assert_near(value, -12.5, 0);
    assert_string_equal(pv_parse_real("0,1000000000000000000000000001", ',', &value), "");
    assert_near(value, 0.1, 0);
    assert_string_equal(pv_parse_real("1,25", '.', &value), ",25");
    assert_near(value, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(edge_cases), cmocka_unit_test(random_digits),
                                       cmocka_unit_test(near_midpoints), cmocka_unit_test(decimal_comma)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
