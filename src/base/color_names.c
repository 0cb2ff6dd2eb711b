// Colours as CSS writes them, for the command line and for bindings alike.

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *hex;
} NAMED[] = {{"white", "fff"},     {"black", "000"}, {"gray", "808080"},  {"grey", "808080"},
             {"silver", "c0c0c0"}, {"red", "f00"},   {"green", "008000"}, {"blue", "00f"},
             {"yellow", "ff0"},    {"cyan", "0ff"},  {"magenta", "f0f"}};

pv_status pv_color_from_name(float color[3], const char *name, pv_error *error)
{
    if (!color || !name) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the colour or its name is NULL");
    }
    const char *hex = name + (*name == '#'); // it may be left out, because a shell takes it for a comment
    for (size_t i = 0; i < PV_LENGTH(NAMED); i++) {
        hex = strcasecmp(name, NAMED[i].name) == 0 ? NAMED[i].hex : hex;
    }
    size_t length = strlen(hex);
    if ((length != 3 && length != 6) || strspn(hex, "0123456789abcdefABCDEF") != length) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "'%s' is not a colour such as white or #rrggbb", name);
    }
    unsigned long digits = strtoul(hex, NULL, 16);
    int bits = length == 3 ? 4 : 8;
    unsigned long full = (1UL << bits) - 1;
    for (int i = 0; i < 3; i++) {
        color[i] = (float)(digits >> (2 - i) * bits & full) / (float)full;
    }
    return PV_OK;
}
