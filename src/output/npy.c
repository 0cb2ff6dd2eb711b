#include "output/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they lie in memory");

// The format asks for a multiple of 64 bytes, padded with spaces. This holds any three dimensions.
enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 };

pv_status pv_npy_write_header(pv_output *file, const char *type, const int64_t *shape, int dimensions, pv_error *error)
{
    char header[HEADER_SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE, 0};
    size_t length = PREFIX_SIZE;
    length += snprintf(header + length, HEADER_SIZE - length, "{'descr':'%s','fortran_order':False,'shape':(", type);
    for (int i = 0; i < dimensions; i++) {
        length += snprintf(header + length, HEADER_SIZE - length, "%" PRId64 ",", shape[i]);
    }
    length += snprintf(header + length, HEADER_SIZE - length, ")}");
    memset(header + length, ' ', HEADER_SIZE - length);
    header[HEADER_SIZE - 1] = '\n';
    return pv_output_write(file, header, sizeof header, error);
}
