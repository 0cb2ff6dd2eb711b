// Messages that name a place in a file.

#include "formats/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

pv_quoted pv_quote(pv_word word)
{
    pv_quoted quoted = {0};
    size_t length = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (length + sizeof "\\xff..." > sizeof quoted.text) {
            memcpy(quoted.text + length, "...", sizeof "...");
            break;
        }
        unsigned char byte = (unsigned char)word.start[i];
        if (byte >= ' ' && byte <= '~') {
            quoted.text[length++] = (char)byte;
        } else {
            length += (size_t)snprintf(quoted.text + length, sizeof "\\xff", "\\x%02x", byte);
        }
    }
    return quoted;
}

size_t pv_reader_line(const pv_reader *reader, const char *place)
{
    size_t line = 1;
    for (const char *at = reader->start; at < place && at + 1 < reader->end; at++) {
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    return line;
}

__attribute__((format(printf, 4, 0))) static void compose(pv_error *error, const pv_reader *reader, const char *place,
                                                          const char *format, va_list arguments)
{
    char cause[sizeof error->message];
    vsnprintf(cause, sizeof cause, format, arguments);
    if (place) {
        pv_fail(error, PV_ERROR_FORMAT, "%s:%zu: %s", reader->name, pv_reader_line(reader, place), cause);
    } else {
        pv_fail(error, PV_ERROR_FORMAT, "%s: %s", reader->name, cause);
    }
}

void pv_reader_report(const pv_reader *reader, const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(reader->error, reader, place, format, arguments);
    va_end(arguments);
}

bool pv_reader_warn(const pv_reader *reader, const char *place, const char *format, ...)
{
    pv_error warning;
    va_list arguments;
    va_start(arguments, format);
    compose(&warning, reader, place, format, arguments);
    va_end(arguments);
    return pv_allocated(reader, pv_builder_warn(reader->builder, "%s", warning.message));
}
