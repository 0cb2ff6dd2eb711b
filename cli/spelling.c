#include "spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 31, SHORTEST_PREFIX = 3 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

// Letters inserted, dropped, changed or swapped with a neighbour.
static size_t edit_distance(const char *typed, size_t typed_length, const char *name, size_t name_length)
{
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1]; // between the first i typed and the first j of the name
    for (size_t i = 0; i <= typed_length; i++) {
        for (size_t j = 0; j <= name_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                size_t change = tolower((unsigned char)typed[i - 1]) != name[j - 1];
                best = least(edits[i - 1][j - 1] + change, least(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1]) {
                best = least(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = best;
        }
    }
    return edits[typed_length][name_length];
}

void consider_spelling(spelling_guess *guess, const char *name)
{
    size_t name_length = strlen(name);
    if (guess->length > LONGEST_WORD || name_length > LONGEST_WORD) {
        return;
    }
    size_t distance = edit_distance(guess->typed, guess->length, name, name_length);
    if (guess->length >= SHORTEST_PREFIX && strncmp(guess->typed, name, guess->length) == 0) {
        distance = least(distance, 1);
    }
    if (distance <= guess->length / 3 && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}
