// Finding a CSV file's delimiter, its header and the columns that are wanted, from its first rows.
//
// A row that names every wanted column settles all three. Failing that, the delimiter is the one that yields the most
// numbers, and the table starts at the first row that is mostly numbers. Whatever lies above is a title.

#include "base/error.h"
#include "formats/text.h"
#include "tables/reader.h"

#include <inttypes.h>

enum { SAMPLE_ROWS = 100, LONGEST_NAME = 128 };

// ---- Names

// Letters and digits in lower case, without a unit in brackets: "Origin X (m)" is "originx".
static void simplify(pv_span name, char simple[LONGEST_NAME])
{
    size_t length = 0;
    for (const char *at = name.start; at < name.end && length + 1 < LONGEST_NAME; at++) {
        if (length > 0 && (*at == '(' || *at == '[')) {
            break;
        }
        bool letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (letter || pv_is_digit(*at) || (*at & 0x80)) {
            simple[length++] = (char)(letter ? *at | 0x20 : *at);
        }
    }
    simple[length] = 0;
}

static bool is_among(const char *simple, const char *names)
{
    for (size_t length = strlen(simple); length > 0 && *names; names += *names == '|') {
        size_t size = strcspn(names, "|");
        if (size == length && memcmp(simple, names, size) == 0) {
            return true;
        }
        names += size;
    }
    return false;
}

static bool same_text(pv_span a, pv_span b)
{
    return pv_span_length(a) == pv_span_length(b) && memcmp(a.start, b.start, pv_span_length(a)) == 0;
}

bool pv_csv_has_column(const pv_csv *csv, const char *name)
{
    pv_span cell;
    for (pv_span rest = csv->header; pv_take_cell(&rest, csv->scanner.delimiter, &cell);) {
        if (same_text(cell, (pv_span){name, name + strlen(name)})) {
            return true;
        }
    }
    return false;
}

// Where a header puts each field.
typedef struct {
    int64_t columns[PV_MAX_FIELDS];
    int closeness[PV_MAX_FIELDS]; // 2 for the very text that the user chose, 1 for a likeness
    pv_span names[PV_MAX_FIELDS], rivals[PV_MAX_FIELDS];
    int lacking; // the first needed field that it does not name, or -1
    size_t cell_count;
} naming;

static naming read_names(pv_span header, char delimiter, const pv_layout *layout, const pv_column_choice *choice)
{
    naming found = {.lacking = -1};
    memset(found.columns, -1, sizeof found.columns);
    char chosen[PV_MAX_FIELDS][LONGEST_NAME];
    for (int field = 0; field < choice->count; field++) {
        simplify(choice->names[field], chosen[field]);
    }
    for (pv_span cell; pv_take_cell(&header, delimiter, &cell); found.cell_count++) {
        char simple[LONGEST_NAME];
        simplify(cell, simple);
        for (int field = 0; simple[0] && field < layout->field_count; field++) {
            int closeness = field >= choice->count                  ? is_among(simple, layout->fields[field].names)
                            : same_text(cell, choice->names[field]) ? 2
                                                                    : is_among(simple, chosen[field]);
            if (closeness > found.closeness[field]) {
                found.columns[field] = (int64_t)found.cell_count;
                found.closeness[field] = closeness;
                found.names[field] = cell;
                found.rivals[field] = (pv_span){0};
            } else if (closeness > 0 && closeness == found.closeness[field]) {
                found.rivals[field] = cell;
            }
        }
    }
    for (int field = choice->count ? choice->count : layout->required; field-- > 0;) {
        found.lacking = found.columns[field] < 0 ? field : found.lacking;
    }
    return found;
}

// NumPy writes "# " before a header.
static pv_span without_comment_sign(pv_span row)
{
    row.start += pv_span_length(row) > 2 && row.start[0] == '#' && row.start[1] == ' ' ? 2 : 0;
    return row;
}

// ---- Rows of numbers

typedef struct {
    size_t cells, numbers, words;
    size_t first_filled, filled; // the stretch from the first cell that is not empty to the last
} census;

static census take_census(pv_span row, pv_number_style style)
{
    census found = {0};
    for (pv_span cell; pv_take_cell(&row, style.delimiter, &cell); found.cells++) {
        double value = 0;
        pv_cell_kind kind = cell.start < cell.end ? pv_cell_number(cell, &style, &value) : PV_CELL_MISSING;
        found.numbers += kind == PV_CELL_NUMBER;
        found.words += kind == PV_CELL_TEXT;
        if (cell.start < cell.end) {
            found.first_filled = found.filled ? found.first_filled : found.cells;
            found.filled = found.cells + 1 - found.first_filled;
        }
    }
    return found;
}

static pv_row_scanner scanner_with(const pv_csv *csv, char delimiter)
{
    pv_row_scanner scanner = csv->scanner;
    scanner.delimiter = delimiter;
    return scanner;
}

// ---- The two ways

// Leaves the scanner after the header. A title may hold the names too, so a header with numbers under it is preferred.
static bool find_named_header(pv_table *table, const char *delimiters, const pv_column_choice *choice, naming *found)
{
    pv_csv *csv = &table->csv;
    pv_row_scanner best = {0};
    for (bool sure = false; *delimiters && !sure; delimiters++) {
        pv_row_scanner scanner = scanner_with(csv, *delimiters);
        pv_row row;
        for (int i = 0; i < SAMPLE_ROWS && !sure && pv_next_row(&scanner, &row); i++) {
            pv_span header = without_comment_sign(row.text);
            naming names = read_names(header, *delimiters, table->layout, choice);
            if (names.lacking >= 0) {
                continue;
            }
            pv_row_scanner below = scanner;
            bool last = !pv_next_row(&below, &row);
            sure = !last && take_census(row.text, pv_number_style_make(csv->style.given, *delimiters)).numbers >= 2;
            if (sure || (!best.at && (last || *delimiters != ' '))) {
                best = scanner;
                csv->header = header;
                *found = names;
            }
        }
    }
    csv->scanner = best.at ? best : csv->scanner;
    return best.at != NULL;
}

static pv_status place_named(pv_table *table, const naming *found, pv_error *error)
{
    table->column_count = found->cell_count;
    for (int field = 0; field < table->layout->field_count; field++) {
        table->columns[field] = found->columns[field];
        if (found->rivals[field].start) {
            return pv_fail(error, PV_ERROR_FORMAT,
                           "%s: both \"%.*s\" and \"%.*s\" could be the column of %.*s; choose with --columns",
                           table->source.name, PV_SHOWN(found->names[field]), PV_SHOWN(found->rivals[field]),
                           PV_SHOWN(pv_field_name(&table->layout->fields[field])));
        }
    }
    return PV_OK;
}

// The most numbers, and then the fewest cells.
static char find_delimiter(const pv_csv *csv, const char *delimiters)
{
    char best = *delimiters;
    census most = {0};
    for (; *delimiters; delimiters++) {
        pv_row_scanner scanner = scanner_with(csv, *delimiters);
        census total = {0};
        pv_row row;
        for (int i = 0; i < SAMPLE_ROWS && pv_next_row(&scanner, &row); i++) {
            census found = take_census(row.text, pv_number_style_make(csv->style.given, *delimiters));
            total.numbers += found.numbers >= 2 ? found.numbers : 0;
            total.cells += found.numbers >= 2 ? found.cells : 0;
        }
        if (total.numbers > most.numbers || (total.numbers == most.numbers && total.cells < most.cells)) {
            most = total;
            best = *delimiters;
        }
    }
    return best;
}

// A header that does not name every field is passed over only if it contradicts nothing.
static pv_status check_unknown_header(const pv_table *table, const pv_column_choice *choice, census first_row,
                                      pv_error *error)
{
    const pv_layout *layout = table->layout;
    naming found = read_names(table->csv.header, table->csv.scanner.delimiter, layout, choice);
    bool harmless = layout->trusts_order && !choice->count &&
                    (first_row.filled == (size_t)layout->required || first_row.filled == (size_t)layout->most_unnamed);
    for (int field = 0; field < layout->field_count; field++) {
        harmless &= found.columns[field] < 0 || found.columns[field] == (int64_t)first_row.first_filled + field;
    }
    if (harmless || found.lacking < 0) {
        return PV_OK;
    }
    pv_span name = choice->count ? choice->names[found.lacking] : pv_field_name(&layout->fields[found.lacking]);
    return pv_fail(error, PV_ERROR_FORMAT,
                   "%s: no column is named \"%.*s\" in the header \"%.*s\"; say which hold %s with --columns",
                   table->source.name, PV_SHOWN(name), PV_SHOWN(table->csv.header), layout->summary);
}

// Leaves the scanner on the first row of data. A damaged or incomplete one must not pass for a title.
static pv_status find_numbers(pv_table *table, const char *delimiters, const pv_column_choice *choice, pv_error *error)
{
    pv_csv *csv = &table->csv;
    char delimiter = csv->scanner.delimiter = find_delimiter(csv, delimiters);
    pv_number_style style = pv_number_style_make(csv->style.given, delimiter);
    pv_row_scanner scanner = csv->scanner;
    pv_span above = {0};
    pv_row row;
    for (int i = 0; i < SAMPLE_ROWS && pv_next_row(&scanner, &row); i++) {
        census found = take_census(row.text, style);
        bool full = found.numbers >= (size_t)table->layout->required && (delimiter != ' ' || choice->count);
        if (pv_is_comment(row.text) || (!full && found.numbers < found.words)) {
            above = row.text;
            csv->scanner = scanner;
            continue;
        }
        table->column_count = found.cells;
        census names = take_census(above.start ? without_comment_sign(above) : above, style);
        // A sentence, too, may have as many words as the table has columns.
        if (names.words >= 2 && names.cells >= found.first_filled + found.filled &&
            (delimiter != ' ' || names.cells == found.cells)) {
            csv->header = without_comment_sign(above);
            table->column_count = names.cells;
        }
        pv_status status =
            csv->header.start && !choice->numbered ? check_unknown_header(table, choice, found, error) : PV_OK;
        size_t filled =
            found.filled < (size_t)table->layout->required ? found.cells - found.first_filled : found.filled;
        return status ? status : pv_table_place_unnamed(table, choice, found.first_filled, filled, error);
    }
    return pv_fail(error, PV_ERROR_FORMAT, "%s: %s", table->source.name,
                   above.start                ? "found neither a header that names the columns nor a row of numbers"
                   : scanner.at < scanner.end ? "the first row has no end; is a quote left open?"
                                              : "the file is empty");
}

static pv_status check_is_text(const pv_source *source, pv_error *error)
{
    const char *at = source->at;
    size_t size = (size_t)(source->end - at);
    const char *problem = NULL;
    if (memcmp(at, "\xff\xfe", 2) == 0 || memcmp(at, "\xfe\xff", 2) == 0) {
        problem = "is UTF-16 or UTF-32 text; save it as CSV in UTF-8";
    } else if (memcmp(at, "PK\3\4", 4) == 0) {
        problem = "is a workbook, an NPZ file or another ZIP archive; save the table as CSV or NPY";
    } else if (memchr(at, 0, size < 8 ? size : 8)) {
        problem = "is neither NPY nor UTF-8 text; save it as CSV in UTF-8";
    }
    return problem ? pv_fail(error, PV_ERROR_FORMAT, "%s: the file %s", source->name, problem) : PV_OK;
}

pv_status pv_csv_open(pv_table *table, const pv_column_choice *choice, pv_decimal_mark decimal, pv_error *error)
{
    pv_csv *csv = &table->csv;
    const pv_source *source = &table->source;
    if (check_is_text(source, error) != PV_OK) {
        return PV_ERROR_FORMAT;
    }
    csv->rows = malloc(PV_BATCH_ROWS * sizeof *csv->rows);
    if (!csv->rows) {
        return pv_fail_memory(error);
    }
    csv->scanner = (pv_row_scanner){.at = source->at, .end = source->end, .finished = source->finished, .line = 1};
    for (; memcmp(csv->scanner.at, "\xef\xbb\xbf", 3) == 0; csv->scanner.at += 3) {
        csv->has_byte_order_mark = true;
    }
    csv->style.given = decimal;
    static const char DELIMITERS[] = "\t;|, "; // the less likely to be there by chance, the earlier
    naming found = {0};
    pv_status status = !choice->numbered && find_named_header(table, DELIMITERS, choice, &found)
                           ? place_named(table, &found, error)
                           : find_numbers(table, DELIMITERS, choice, error);
    csv->style = pv_number_style_make(decimal, csv->scanner.delimiter);
    // Elsewhere "#12" may be a row's label.
    for (int field = 0; field < table->layout->field_count; field++) {
        csv->has_comments |= table->columns[field] == 0;
    }
    return status;
}
