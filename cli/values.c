#include "values.h"

#include "base/number.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool read_numbers(const char *text, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        const char *end = pv_parse_real(text + strspn(text, " "), '.', &numbers[i]);
        if (!end || !isfinite(numbers[i])) {
            return false;
        }
        end += strspn(end, " ");
        if (*end != (i + 1 < count ? ',' : '\0')) {
            return false;
        }
        text = end + 1;
    }
    return true;
}

const char *read_whole_number(const char *text, int *number)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || value > INT_MAX) {
        return NULL;
    }
    *number = (int)value;
    return end;
}

int find_choice(const char *text, const char *choices)
{
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(text, choices, length) == 0) {
            return index;
        }
        choices += length + (choices[length] == '|');
    }
    return -1;
}

bool read_choice(const char *text, const char *choices, int first, void *setting)
{
    int choice = find_choice(text, choices);
    *(int *)setting = choice < 0 ? 0 : first + choice;
    return choice >= 0;
}

// Fractions, unless one is above 1: then all must be whole numbers up to 255.
static bool read_color_numbers(const char *text, float color[3])
{
    double numbers[3];
    if (!read_numbers(text, numbers, 3)) {
        return false;
    }
    bool bytes = numbers[0] > 1 || numbers[1] > 1 || numbers[2] > 1;
    for (int i = 0; i < 3; i++) {
        if (numbers[i] < 0 || numbers[i] > 255 || (bytes && numbers[i] != floor(numbers[i]))) {
            return false;
        }
        color[i] = (float)(bytes ? numbers[i] / 255 : numbers[i]);
    }
    return true;
}

bool read_color(const char *text, float color[3])
{
    return pv_color_from_name(color, text, NULL) == PV_OK || read_color_numbers(text, color);
}

static bool read_flag(const char *text, void *setting)
{
    (void)text;
    *(bool *)setting = true;
    return true;
}

static bool read_path(const char *text, void *setting)
{
    *(const char **)setting = text;
    return *text != '\0';
}

static bool read_count(const char *text, void *setting)
{
    const char *end = read_whole_number(text, setting);
    return end && !*end && *(int *)setting > 0;
}

const cli_value FLAG_VALUE = {.read = read_flag};
const cli_value PATH_VALUE = {.read = read_path, .expected = "a file's name"};
const cli_value COUNT_VALUE = {.read = read_count, .expected = "a whole number of 1 or more"};
