#include "tables/cells.h"

#include "formats/text.h"

static const char *after_padding(const char *at, const char *end, char delimiter)
{
    while (at < end && (*at == ' ' || (*at == '\t' && delimiter != '\t'))) {
        at++;
    }
    return at;
}

static pv_span trimmed(const char *start, const char *end)
{
    start = after_padding(start, end, ' ');
    while (end > start && pv_is_blank(end[-1])) {
        end--;
    }
    return (pv_span){start, end};
}

static const char *closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"') {
        at += 2;
    }
    return at;
}

const char *pv_read_cell(const char *at, const char *end, char delimiter, pv_span *cell)
{
    const char *start = at = after_padding(at, end, delimiter);
    bool quoted = at < end && *at == '"';
    if (quoted && !(at = closing_quote(at + 1, end))) {
        *cell = (pv_span){start, end};
        return NULL;
    }
    const char *quote = at;
    char other_delimiter = (char)(delimiter == ' ' ? '\t' : delimiter);
    while (at < end && *at != delimiter && *at != other_delimiter && !pv_is_newline(*at)) {
        at++;
    }
    *cell = trimmed(start, at);
    if (quoted && cell->end == quote + 1) {
        *cell = trimmed(start + 1, quote);
    }
    return at;
}

bool pv_take_cell(pv_span *row, char delimiter, pv_span *cell)
{
    if (!row->start) {
        return false;
    }
    const char *stop = pv_read_cell(row->start, row->end, delimiter, cell);
    row->start = stop && stop < row->end ? stop + 1 : NULL;
    return true;
}

// Where the row at the scanner ends, and how many line ends its quotes hold. NULL when a quote is left open.
static const char *find_row_end(pv_row_scanner *scanner, int64_t *inner_lines)
{
    const char *at = scanner->at;
    const char *stop = pv_find_at_most(at, '\r');
    while (!pv_is_newline(*stop) && stop < scanner->end) {
        stop = pv_find_at_most(stop + 1, '\r');
    }
    if (!scanner->quote || scanner->quote < at) {
        const char *quote = memchr(at, '"', (size_t)(scanner->end - at));
        scanner->quote = quote ? quote : scanner->end;
    }
    if (stop <= scanner->quote) {
        return stop;
    }
    pv_span cell;
    while ((at = pv_read_cell(at, scanner->end, scanner->delimiter, &cell)) && at < scanner->end &&
           !pv_is_newline(*at)) {
        at++;
    }
    for (; at && stop < at; stop++) {
        *inner_lines += *stop == '\n' || (*stop == '\r' && stop[1] != '\n');
    }
    return at;
}

// Ctrl-Z is how DOS ends a text.
static bool is_empty(pv_span row, char delimiter)
{
    const char *at = row.start;
    while (at < row.end && (*at == delimiter || pv_is_blank(*at) || *at == '"' || *at == '\x1a')) {
        at++;
    }
    return at == row.end;
}

bool pv_next_row(pv_row_scanner *scanner, pv_row *row)
{
    while (scanner->at < scanner->end) {
        int64_t inner_lines = 0;
        const char *stop = find_row_end(scanner, &inner_lines);
        // A CR at the very end may yet be followed by LF.
        if (!stop || (!scanner->finished && stop + 1 >= scanner->end)) {
            return false;
        }
        *row = (pv_row){{scanner->at, stop}, scanner->line, 0};
        scanner->line += inner_lines + 1;
        scanner->at = stop == scanner->end ? stop : stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
        if (!is_empty(row->text, scanner->delimiter)) {
            row->text = scanner->delimiter == ' ' ? trimmed(row->text.start, stop) : row->text;
            return true;
        }
    }
    return false;
}

bool pv_is_sheet_error(pv_span row)
{
    const char *at = row.start;
    size_t length = strcspn(at, " \t,;|\r\n");
    return at[1] == '#' || (at[1] >= 'A' && at[1] <= 'Z' && at[2] >= '/' && at[2] <= 'Z') ||
           (length > 2 && (strchr("!?", at[length - 1]) || memchr(at, '/', length)));
}
