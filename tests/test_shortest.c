// The C library is the oracle: the text reads back, no shorter one does, and it is the nearest of its length.

#include "base/shortest.h"
#include "testing.h"

#include <float.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double read_as(const char *text, bool single)
{
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text)
{
    int count = 0;
    int zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

static void check(double value, bool single)
{
    if (!isfinite(value) || value == 0) {
        return;
    }
    char text[PV_SHORTEST_ROOM];
    char other[64];
    *(single ? pv_write_float(text, (float)value) : pv_write_double(text, value)) = 0;
    int digits = significant_digits(text);
    snprintf(other, sizeof other, "%.*e", digits - 1, value);
    bool nearest = read_as(other, single) != value || strtold(other, NULL) == strtold(text, NULL);
    snprintf(other, sizeof other, "%.*e", digits > 1 ? digits - 2 : 0, value);
    if (read_as(text, single) != value || !nearest || (digits > 1 && read_as(other, single) == value)) {
        fail_msg("%a is written as %s", value, text);
    }
}

static void texts_are_shortest_and_exact(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 30000; i++) {
        double wide = ldexp(random_between(&seed, -1, 1), random_below(&seed, 2100) - 1075);
        double usual = ldexp(random_between(&seed, -1, 1), random_below(&seed, 220) - 150);
        double brief = random_below(&seed, 100000) / pow(10, random_below(&seed, 30) - 10);
        check(wide, false);
        check(usual, false);
        check(brief, false);
        check((float)usual, true);
        check((float)brief, true);
    }
    for (int twos = -1074; twos < 1024; twos++) {
        check(ldexp(1, twos), false);
        check(nextafter(ldexp(1, twos), 0), false);
        check(ldexpf(1, twos), true);
    }
}

static void texts_have_the_usual_form(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        "0",     "-0",       "1",      "-1.5", "100",  "0.1", "0.0001",           "1e-05",
        "1e+16", "2.5e+100", "5e-324", "inf",  "-inf", "nan", "1000000000000000", "450000.125"};
    char text[PV_SHORTEST_ROOM];
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        *pv_write_double(text, strtod(TEXTS[i], NULL)) = 0;
        assert_string_equal(text, TEXTS[i]);
    }
    uint64_t seed = 2;
    for (int i = 0; i < 6400; i++) {
        int64_t value = (int64_t)random_bits(&seed) >> i % 64;
        char expected[32];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        *pv_write_integer(text, value) = 0;
        assert_string_equal(text, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(texts_are_shortest_and_exact),
                                       cmocka_unit_test(texts_have_the_usual_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
