#include "output/markup.h"

#include "base/shortest.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum { REPLACEMENT = 0xfffd };

void pv_put_bytes(pv_markup *text, const void *bytes, size_t size)
{
    text->failed |= !PV_APPEND(text->bytes, bytes, size);
}

void pv_put(pv_markup *text, const char *string)
{
    pv_put_bytes(text, string, strlen(string));
}

void pv_put_integer(pv_markup *text, int64_t value)
{
    char digits[PV_SHORTEST_ROOM];
    pv_put_bytes(text, digits, (size_t)(pv_write_integer(digits, value) - digits));
}

void pv_put_format(pv_markup *text, const char *format, ...)
{
    char made[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made, sizeof made, format, arguments);
    va_end(arguments);
    pv_put(text, made);
}

void pv_put_decimal(pv_markup *text, double value, int decimals, const char *after)
{
    int64_t one = 1;
    for (int i = 0; i < decimals; i++) {
        one *= 10;
    }
    int64_t scaled = llround(value * (double)one);
    int64_t fraction = scaled % one;
    pv_put_integer(text, scaled / one);
    for (; fraction > 0 && fraction % 10 == 0; fraction /= 10) {
        decimals--;
    }
    if (fraction > 0) {
        pv_put_format(text, ".%0*" PRId64, decimals, fraction);
    }
    pv_put(text, after);
}

// Kept for good: loading it maps a file, and a city has a name for every house.
static locale_t unicode_locale(void)
{
    static _Atomic(locale_t) kept;
    locale_t known = kept;
    locale_t made = known ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (made && !atomic_compare_exchange_strong(&kept, &known, made)) {
        freelocale(made);
    }
    return kept;
}

void pv_put_characters(pv_markup *text, const char *utf8, void (*put)(pv_markup *text, uint32_t character))
{
    locale_t callers = uselocale(unicode_locale());
    for (const char *end = utf8 + strlen(utf8); utf8 < end;) {
        wchar_t wide = 0;
        size_t size = mbrtowc(&wide, utf8, (size_t)(end - utf8), &(mbstate_t){0});
        uint32_t character = size > 4 ? REPLACEMENT : (uint32_t)wide;
        bool allowed = character >= ' ' && character <= 0x10ffff && character != 0xfffe && character != 0xffff;
        put(text, allowed ? character : REPLACEMENT);
        utf8 += size > 4 ? 1 : size;
    }
    uselocale(callers);
}
