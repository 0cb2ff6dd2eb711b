// Rows and cells of delimited text: RFC 4180 with any delimiter, and with lines that end in LF, CRLF or CR.
// The delimiter ' ' stands for any run of spaces and tabs. A quote is special only at the start of a cell.

#pragma once

#include "polyvis.h"

typedef struct {
    const char *start, *end;
} pv_span;

typedef struct {
    pv_span text; // without the line's end
    int64_t line;
    size_t absent_cells; // how many fewer it has than the header
} pv_row;

// Cuts text, which zeros follow, into rows.
typedef struct {
    const char *at, *end;
    bool finished; // no more text will follow `end`
    char delimiter;
    int64_t line;      // of `at`
    const char *quote; // there is none between `at` and here; may be NULL
} pv_row_scanner;

// The next row that is not empty. False, with the scanner at the start of what is left, when no whole one remains.
bool pv_next_row(pv_row_scanner *scanner, pv_row *row);

// The cell at `at`, without quotes or blanks round it. Returns the place of the delimiter or line's end after it,
// or else `end`. NULL when a quote is left open.
const char *pv_read_cell(const char *at, const char *end, char delimiter, pv_span *cell);

// Takes the first cell off a whole row. False when there are no more.
bool pv_take_cell(pv_span *row, char delimiter, pv_span *cell);

static inline size_t pv_span_length(pv_span span)
{
    return (size_t)(span.end - span.start);
}

// Whether a row that starts with '#' starts with #N/A, #DIV/0! or the like, as a spreadsheet in any language shows
// them.
bool pv_is_sheet_error(pv_span row);

static inline bool pv_is_comment(pv_span row)
{
    return row.start[0] == '#' && !pv_is_sheet_error(row);
}

// For a message's "%.*s".
#define PV_SHOWN(span) (int)(pv_span_length(span) < 60 ? pv_span_length(span) : 60), (span).start
