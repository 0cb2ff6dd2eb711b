#include "tables/cell_number.h"

#include "base/error.h"
#include "formats/text.h"

#include <inttypes.h>

enum { LONGEST_NUMBER = 400 }; // the greatest double in full, with places to spare

pv_number_style pv_number_style_make(pv_decimal_mark given, char delimiter)
{
    return (pv_number_style){.given = given, .delimiter = delimiter, .likely = given == PV_DECIMAL_COMMA ? ',' : '.'};
}

void pv_note_mark(pv_span number, pv_number_style *style)
{
    pv_mark_evidence *evidence = style->likely == '.' ? &style->point : &style->comma;
    const char *first = pv_skip_sign(number.start);
    const char *end = number.end;
    if (end - first >= 5 && end - first <= 7 && end[-4] == style->likely && *first != '0' && pv_is_digit(end[-2]) &&
        pv_is_digit(end[-3])) {
        if (!evidence->doubtful_line) {
            evidence->doubtful_line = style->line;
            memcpy(evidence->doubtful, number.start, pv_span_length(number));
        }
    } else if (!evidence->is_decimal) {
        evidence->is_decimal = memchr(first, style->likely, (size_t)(end - first)) != NULL;
    }
}

// Copies a cell with ASCII in place of typeset minus signs and no-break spaces. Returns the copy's length.
static size_t copy_plainly(pv_span cell, char *text)
{
    static const struct {
        const char *typeset;
        char plain;
    } SIGNS[] = {{"\u2212", '-'}, {"\u00a0", ' '}, {"\u202f", ' '}, {"\u2009", ' '}, {"\u2019", '\''}};
    size_t length = 0;
    for (const char *at = cell.start; at < cell.end; at++) {
        char plain = *at;
        for (size_t i = 0; (plain & 0x80) && i < PV_LENGTH(SIGNS); i++) {
            size_t size = strlen(SIGNS[i].typeset);
            if (size <= (size_t)(cell.end - at) && memcmp(at, SIGNS[i].typeset, size) == 0) {
                plain = SIGNS[i].plain;
                at += size - 1;
            }
        }
        text[length] = plain;
        length += length > 0 || plain != ' ';
    }
    while (length > 0 && text[length - 1] == ' ') {
        length--;
    }
    text[length] = 0;
    return length;
}

static bool starts_group(const char *at, char separator)
{
    return at[0] == separator && pv_is_digit(at[1]) && pv_is_digit(at[2]) && pv_is_digit(at[3]) && !pv_is_digit(at[4]);
}

// Takes out what can only be separators of thousands. Returns the separator, or 0.
static char remove_thousands(char *text, const pv_number_style *style)
{
    char *first = text + (pv_skip_sign(text) - text);
    char *to = first + strspn(first, "0123456789");
    char separator = *to;
    if (to == first || to > first + 3 || *first == '0' || !separator || !strchr(".,' ", separator) ||
        !starts_group(to, separator) || (separator == ' ' && style->delimiter == ',')) {
        return 0;
    }
    bool could_be_decimal = style->given == PV_DECIMAL_AUTO ? strchr(".,", separator) && !strpbrk(to + 1, ".,")
                                                            : separator == style->likely;
    if (could_be_decimal) {
        return 0;
    }
    const char *from = to;
    for (; starts_group(from, separator); from += 4, to += 3) {
        memmove(to, from + 1, 3);
    }
    memmove(to, from, strlen(from) + 1);
    return separator;
}

static bool is_missing(pv_span cell)
{
    static const char *const WORDS[] = {"", "na", "n/a", "#n/a", "null", "none"};
    return pv_word_find((pv_word){cell.start, pv_span_length(cell)}, WORDS, PV_LENGTH(WORDS)) >= 0;
}

pv_cell_kind pv_cell_number(pv_span cell, pv_number_style *style, double *value)
{
    char text[LONGEST_NUMBER + 1] = "";
    if (pv_span_length(cell) > LONGEST_NUMBER) {
        return PV_CELL_TEXT;
    }
    size_t length = copy_plainly(cell, text);
    if (strlen(text) != length || (length > 0 && text[length - 1] == ',')) {
        return PV_CELL_TEXT;
    }
    char separator = remove_thousands(text, style);
    const char *mark = strpbrk(text, ".,");
    if (mark && style->given == PV_DECIMAL_AUTO) {
        style->likely = *mark;
    }
    const char *end = pv_parse_real(text, style->likely, value);
    if (end && *end && pv_take_microsoft_suffix(text, end, value)) {
        return PV_CELL_NUMBER;
    }
    if (!end || *end || (mark && *mark == separator)) {
        return is_missing((pv_span){text, text + length}) ? PV_CELL_MISSING : PV_CELL_TEXT;
    }
    // Thousands set off by one mark make the other the decimal one.
    style->point.is_decimal |= separator == ',';
    style->comma.is_decimal |= separator == '.';
    pv_note_mark((pv_span){text, end}, style);
    return PV_CELL_NUMBER;
}

static void merge_evidence(pv_mark_evidence *evidence, const pv_mark_evidence *later)
{
    bool is_decimal = evidence->is_decimal || later->is_decimal;
    if (!evidence->doubtful_line) {
        *evidence = *later;
    }
    evidence->is_decimal = is_decimal;
}

void pv_number_style_merge(pv_number_style *style, const pv_number_style *later)
{
    merge_evidence(&style->point, &later->point);
    merge_evidence(&style->comma, &later->comma);
}

pv_status pv_number_style_check(const pv_number_style *style, bool finished, const char *name, pv_error *error)
{
    const pv_mark_evidence *point = &style->point;
    const pv_mark_evidence *comma = &style->comma;
    // Decimal commas are the reason for semicolons.
    bool comma_supported = comma->is_decimal || style->delimiter == ';';
    const pv_mark_evidence *doubt = NULL;
    if (comma->doubtful_line && (point->is_decimal || (finished && !comma_supported))) {
        doubt = comma;
    } else if (point->doubtful_line && (comma->is_decimal || comma->doubtful_line)) {
        doubt = point;
    }
    if (!doubt || style->given != PV_DECIMAL_AUTO) {
        return PV_OK;
    }
    return pv_fail(error, PV_ERROR_FORMAT,
                   "%s:%" PRId64 ": the %s in \"%s\" could mark decimals or thousands; "
                   "add --decimal point or --decimal comma",
                   name, doubt->doubtful_line, doubt == comma ? "comma" : "point", doubt->doubtful);
}
