#include "base/number_text.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

void pv_format_number(char text[PV_NUMBER_TEXT], double value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(plain);
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, PV_NUMBER_TEXT, "%.*g", digits, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    if (plain) {
        uselocale(callers);
        freelocale(plain);
    }
}
