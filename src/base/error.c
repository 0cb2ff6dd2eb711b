#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

pv_status pv_fail(pv_error *error, pv_status status, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        error->status = status;
    }
    return status;
}
