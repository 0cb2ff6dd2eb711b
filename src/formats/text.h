// Scanning text in place: words and numbers between blanks, lines that end in LF, CRLF or CR, comments from '#', and
// lines joined by a backslash. The usual cases are inline; the zeros after the file stop every loop.

#pragma once

#include "base/number.h"
#include "formats/reader.h"

#include <string.h>

// Steps over a byte-order mark, if there is one. Files that were joined keep theirs.
bool pv_text_skip_mark(pv_reader *reader);
// Fails if the file is UTF-16 or UTF-32.
bool pv_text_check_encoding(const pv_reader *reader);
// Fails if the file never settled whether its commas are decimal.
bool pv_text_finish(const pv_reader *reader);
// Warns of anything but comments between the reader and the end.
bool pv_text_warn_of_rest(pv_reader *reader);

// Goes to the end of the line; a statement also takes in the lines that backslashes join to it.
void pv_skip_line(pv_reader *reader);
void pv_skip_statement(pv_reader *reader);
// The rest of the line as one name, without blanks round it or a comment after it.
pv_word pv_read_name(pv_reader *reader);

// Reports that `what` should have come next.
__attribute__((cold)) void pv_report_expected(pv_reader *reader, const char *what);
#define PV_FAIL_EXPECTED(reader, what) (pv_report_expected(reader, what), false)

// Whether the number that ends at `end` goes on as in Microsoft's "1.#INF", "-1.#IND00", "1.#QNAN" and "-nan(ind)".
// If so, `value` becomes what that means.
bool pv_take_microsoft_suffix(const char *start, const char *end, double *value);

// How many words the next line that has any holds.
size_t pv_count_words(pv_reader ahead);

const char *pv_after_continuation(const char *backslash);
bool pv_read_unusual_real(pv_reader *reader, double *value);
bool pv_read_unusual_integer(pv_reader *reader, const char *what, int64_t *value);

// Eight bytes, the first of them lowest.
static inline uint64_t pv_load_eight(const char *at)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the readers are for little-endian processors");
    uint64_t bytes = 0;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

#define PV_EACH_BYTE UINT64_C(0x0101010101010101)

// The first byte that is at most `limit`, sought eight at a time.
static inline const char *pv_find_at_most(const char *at, unsigned char limit)
{
    for (;; at += 8) {
        uint64_t bytes = pv_load_eight(at);
        uint64_t found = (bytes - PV_EACH_BYTE * (limit + 1U)) & ~bytes & PV_EACH_BYTE * 0x80;
        if (found) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
}

// The top bit of each byte that is no digit.
static inline uint64_t pv_non_digits(uint64_t bytes)
{
    uint64_t values = bytes ^ PV_EACH_BYTE * '0';
    return (((values & PV_EACH_BYTE * 0x7f) + PV_EACH_BYTE * (0x80 - 10)) | values) & PV_EACH_BYTE * 0x80;
}

static inline const char *pv_after_digits(const char *at)
{
    for (;; at += 8) {
        uint64_t found = pv_non_digits(pv_load_eight(at));
        if (found) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
}

// The number whose eight decimal places are the bytes of `digits`, each from 0 to 9.
static inline uint32_t pv_sum_of_digits(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    return (uint32_t)(digits * 10000 + (digits >> 32));
}

static inline bool pv_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool pv_is_newline(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool pv_is_gap(char c)
{
    return (unsigned char)c <= ' ';
}

static inline bool pv_ends_word(char c)
{
    return pv_is_gap(c) || c == '#' || c == '\\';
}

static inline const char *pv_after_blanks(const char *at)
{
    for (;;) {
        while (pv_is_blank(*at)) {
            at++;
        }
        const char *next_line = *at == '\\' ? pv_after_continuation(at) : NULL;
        if (!next_line) {
            return at;
        }
        at = next_line;
    }
}

// Skips blanks, and says whether the line holds no more than a comment.
static inline bool pv_at_line_end(pv_reader *reader)
{
    const char *at = reader->at = pv_after_blanks(reader->at);
    return (unsigned char)*at <= '#' && (pv_is_newline(*at) || *at == '#' || (pv_is_gap(*at) && at + 1 >= reader->end));
}

// Goes to the next word, on whichever line. False at the end of the file.
static inline bool pv_next_word(pv_reader *reader)
{
    for (;;) {
        const char *at = reader->at;
        while (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        }
        reader->at = at;
        if (*at != '#') {
            // One last NUL or Ctrl-Z is how C strings and DOS end a text.
            return !pv_is_gap(*at) || at + 1 < reader->end;
        }
        pv_skip_line(reader);
    }
}

// The next word of this line; empty if there is none.
static inline pv_word pv_read_word(pv_reader *reader)
{
    const char *start = pv_after_blanks(reader->at);
    const char *at = start;
    while (!pv_ends_word(*at)) {
        at++;
    }
    reader->at = at;
    return (pv_word){start, (size_t)(at - start)};
}

// Whether the text starts with `keyword`, which is in lower case, in any case.
static inline bool pv_starts_with(const char *at, const char *keyword)
{
    for (; *keyword; at++, keyword++) {
        if (*at != *keyword && !(*at >= 'A' && *at <= 'Z' && *at - 'A' + 'a' == *keyword)) {
            return false;
        }
    }
    return true;
}

static inline bool pv_word_is(pv_word word, const char *keyword)
{
    return word.length == strlen(keyword) && pv_starts_with(word.start, keyword);
}

// The position of `word` among `count` keywords, or -1.
int pv_word_find(pv_word word, const char *const *keywords, size_t count);

// Steps over `keyword` if the reader is on it.
__attribute__((always_inline)) static inline bool pv_accept(pv_reader *reader, const char *keyword)
{
    size_t length = strlen(keyword);
    const char *at = reader->at;
    if ((memcmp(at, keyword, length) != 0 && !pv_starts_with(at, keyword)) || !pv_ends_word(at[length])) {
        return false;
    }
    reader->at = at + length;
    return true;
}

// The next word of this line as a number, which need not be finite.
__attribute__((always_inline)) static inline bool pv_read_real(pv_reader *reader, double *value)
{
    const char *end = pv_parse_real(pv_after_blanks(reader->at), '.', value);
    if (!end || !pv_is_gap(*end)) {
        return pv_read_unusual_real(reader, value);
    }
    reader->at = end;
    return true;
}

// Reads all the numbers left on this line, of which there may be up to `most`.
bool pv_read_rest(pv_reader *reader, double *values, int most, int *count);

// The next `count` numbers, on this line or on whichever.
bool pv_read_reals(pv_reader *reader, double *values, int count);
bool pv_next_reals(pv_reader *reader, double *values, int count);

// The next word as a whole number, on whichever line.
static inline bool pv_next_integer(pv_reader *reader, const char *what, int64_t *value)
{
    pv_next_word(reader);
    uint64_t digits = 0;
    const char *end = pv_parse_digits(reader->at, &digits);
    if (end == reader->at || end - reader->at >= PV_EXACT_DIGITS || !pv_is_gap(*end)) {
        return pv_read_unusual_integer(reader, what, value);
    }
    reader->at = end;
    *value = (int64_t)digits;
    return true;
}

// Likewise, but not negative.
static inline bool pv_next_count(pv_reader *reader, const char *what, size_t *count)
{
    pv_next_word(reader);
    int64_t value = 0;
    if (*reader->at == '-') {
        return PV_FAIL_EXPECTED(reader, what);
    }
    bool success = pv_next_integer(reader, what, &value);
    *count = (size_t)value;
    return success;
}
