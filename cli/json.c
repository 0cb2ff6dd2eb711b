#include "json.h"

#include "base/shortest.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

void print_json_string(const char *text)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    putchar('"');
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t character = 0;
        size_t size = mbrtowc(&character, text, (size_t)(end - text), &(mbstate_t){0});
        if (size > 4 || character > 0x10ffff) {
            fputs("\\ufffd", stdout);
            size = 1;
        } else if (character < ' ') {
            printf("\\u%04x", (unsigned)character);
        } else {
            printf("%s%.*s", character == '"' || character == '\\' ? "\\" : "", (int)size, text);
        }
        text += size;
    }
    putchar('"');
}

void print_json_number(double value)
{
    char text[PV_SHORTEST_ROOM];
    *pv_write_double(text, value) = 0;
    fputs(isfinite(value) ? text : "null", stdout);
}
