// The unusual cases of scanning, and its messages.

#include "formats/text.h"

bool pv_text_skip_mark(pv_reader *reader)
{
    const char *start = reader->at;
    while (memcmp(reader->at, "\xef\xbb\xbf", 3) == 0) {
        reader->at += 3;
    }
    return reader->at > start;
}

bool pv_text_check_encoding(const pv_reader *reader)
{
    const char *at = reader->start;
    const char *encoding = NULL;
    if (reader->end - at >= 4 && (memcmp(at, "\xff\xfe\0\0", 4) == 0 || memcmp(at, "\0\0\xfe\xff", 4) == 0)) {
        encoding = "UTF-32";
    } else if (memcmp(at, "\xff\xfe", 2) == 0 || memcmp(at, "\xfe\xff", 2) == 0 ||
               (at[0] && !at[1] && at[2] && !at[3] && at[4]) || (!at[0] && at[1] && !at[2] && at[3] && !at[4])) {
        encoding = "UTF-16";
    }
    return !encoding || PV_READER_FAIL(reader, NULL, "the file is %s text; save it as UTF-8", encoding);
}

// The run of bytes up to the next gap, or else the one control byte.
static pv_quoted quote_at(const char *at)
{
    size_t length = (size_t)(pv_find_at_most(at, ' ') - at);
    return pv_quote((pv_word){at, length ? length : 1});
}

bool pv_text_finish(const pv_reader *reader)
{
    if (reader->doubtful_comma && !reader->has_decimal_comma) {
        return PV_READER_FAIL(reader, reader->doubtful_comma,
                              "the comma in \"%s\" could mark decimals or thousands; write a decimal point, and "
                              "nothing between thousands",
                              quote_at(reader->doubtful_comma).text);
    }
    return true;
}

bool pv_text_warn_of_rest(pv_reader *reader)
{
    return !pv_next_word(reader) ||
           pv_reader_warn(reader, reader->at, "the file goes on past what its header counts; the rest is ignored");
}

void pv_skip_line(pv_reader *reader)
{
    const char *at = pv_find_at_most(reader->at, '\r');
    while (!pv_is_newline(*at) && at < reader->end) {
        at = pv_find_at_most(at + 1, '\r');
    }
    reader->at = at;
}

const char *pv_after_continuation(const char *backslash)
{
    const char *at = backslash + 1;
    while (pv_is_blank(*at)) {
        at++;
    }
    if (!pv_is_newline(*at)) {
        return NULL;
    }
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

static const char *before_blanks(const char *start, const char *end)
{
    while (end > start && pv_is_blank(end[-1])) {
        end--;
    }
    return end;
}

void pv_skip_statement(pv_reader *reader)
{
    for (;;) {
        const char *start = reader->at;
        pv_skip_line(reader);
        const char *end = before_blanks(start, reader->at);
        if (end == start || end[-1] != '\\' || reader->at == reader->end || memchr(start, '#', (size_t)(end - start))) {
            return;
        }
        reader->at = pv_after_continuation(end - 1);
    }
}

pv_word pv_read_name(pv_reader *reader)
{
    const char *start = reader->at = pv_after_blanks(reader->at);
    pv_skip_line(reader);
    const char *end = start;
    // 3ds Max's "Material #25" and a colour's "#c0c0c0" are names.
    while (end < reader->at && !(end > start && *end == '#' && pv_is_blank(end[-1]) && !pv_is_digit(end[1]))) {
        end++;
    }
    return (pv_word){start, (size_t)(before_blanks(start, end) - start)};
}

int pv_word_find(pv_word word, const char *const *keywords, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pv_word_is(word, keywords[i])) {
            return (int)i;
        }
    }
    return -1;
}

void pv_report_expected(pv_reader *reader, const char *what)
{
    if (!pv_at_line_end(reader)) {
        pv_reader_report(reader, reader->at, "expected %s, but found \"%s\"", what, quote_at(reader->at).text);
    } else {
        pv_reader_report(reader, reader->at, "expected %s, but the %s", what,
                         reader->at == reader->end ? "file ends; it may be cut short" : "line ends");
    }
}

size_t pv_count_words(pv_reader ahead)
{
    size_t words = 0;
    for (pv_next_word(&ahead); pv_read_word(&ahead).length > 0;) {
        words++;
    }
    return words;
}

bool pv_take_microsoft_suffix(const char *start, const char *end, double *value)
{
    if (*end == '#' && end - pv_skip_sign(start) == 2 && fabs(*value) == 1 && end[1] >= 'I' && end[1] <= 'S') {
        *value = pv_starts_with(end, "#inf") ? *value * INFINITY : NAN;
        return true;
    }
    return *end == '(' && isnan(*value);
}

static const char *parse_with_comma(pv_reader *reader, const char *comma, double *value)
{
    const char *digits = pv_skip_sign(reader->at);
    const char *end = pv_parse_real(reader->at, ',', value);
    if (!end || (end == comma + 1 && *end != '#')) {
        return NULL;
    }
    if (comma == digits || comma - digits > 3 || *digits == '0' || end - comma != 4 || !pv_is_digit(comma[2])) {
        reader->has_decimal_comma = true;
    } else if (!reader->doubtful_comma) {
        reader->doubtful_comma = reader->at;
    }
    return end;
}

bool pv_read_unusual_real(pv_reader *reader, double *value)
{
    const char *start = reader->at = pv_after_blanks(reader->at);
    uint64_t whole = 0;
    const char *mark = pv_parse_digits(pv_skip_sign(start), &whole);
    const char *end = *mark == ',' ? parse_with_comma(reader, mark, value) : pv_parse_real(start, '.', value);
    if (end && pv_take_microsoft_suffix(start, end, value)) {
        end = pv_find_at_most(end, ' ');
    }
    if (!end || !pv_ends_word(*end)) {
        return PV_FAIL_EXPECTED(reader, "a number");
    }
    reader->at = end;
    return true;
}

// Scripts that hold everything in one array of floats write indices such as "3.000e+00".
bool pv_read_unusual_integer(pv_reader *reader, const char *what, int64_t *value)
{
    const char *start = reader->at;
    double real = 0;
    if (!pv_read_unusual_real(reader, &real) || !(fabs(real) <= 0x1p53) || real != floor(real)) {
        reader->at = start;
        return PV_FAIL_EXPECTED(reader, what);
    }
    *value = (int64_t)real;
    return true;
}

bool pv_read_reals(pv_reader *reader, double *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (!pv_read_real(reader, &values[i])) {
            return false;
        }
    }
    return true;
}

bool pv_next_reals(pv_reader *reader, double *values, int count)
{
    for (int i = 0; i < count; i++) {
        pv_next_word(reader);
        if (!pv_read_real(reader, &values[i])) {
            return false;
        }
    }
    return true;
}

bool pv_read_rest(pv_reader *reader, double *values, int most, int *count)
{
    for (*count = 0; !pv_at_line_end(reader); ++*count) {
        if (*count == most) {
            return PV_FAIL_EXPECTED(reader, "the end of the line");
        }
        if (!pv_read_reals(reader, &values[*count], 1)) {
            return false;
        }
    }
    return true;
}
