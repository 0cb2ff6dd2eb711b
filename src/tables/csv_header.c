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

typedef enum { UNLIKE, VAGUELY_LIKE, LIKE, AS_CHOSEN } likeness;

static likeness compare_name(const char *simple, const pv_layout *layout, int field)
{
    if (is_among(simple, layout->fields[field].names)) {
        return LIKE;
    }
    return layout->vague_names[field] && is_among(simple, layout->vague_names[field]) ? VAGUELY_LIKE : UNLIKE;
}

// Where a header puts each field.
typedef struct {
    int64_t columns[PV_MAX_FIELDS];
    likeness closeness[PV_MAX_FIELDS];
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
            likeness closeness = field >= choice->count                  ? compare_name(simple, layout, field)
                                 : same_text(cell, choice->names[field]) ? AS_CHOSEN
                                 : is_among(simple, chosen[field])       ? LIKE
                                                                         : UNLIKE;
            if (closeness > found.closeness[field]) {
                found.columns[field] = (int64_t)found.cell_count;
                found.closeness[field] = closeness;
                found.names[field] = cell;
                found.rivals[field] = (pv_span){0};
            } else if (closeness > UNLIKE && closeness == found.closeness[field]) {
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

// The x, y or z that a simple name ends in, but for digits, as 0 to 2; or -1.
static int axis_of(const char *simple)
{
    size_t length = strlen(simple);
    while (length > 0 && pv_is_digit(simple[length - 1])) {
        length--;
    }
    return length > 0 && simple[length - 1] >= 'x' && simple[length - 1] <= 'z' ? simple[length - 1] - 'x' : -1;
}

// Without digits and the axis, "tox" is "to", and "d0" is "d".
static void keep_stem(char *simple)
{
    size_t length = strcspn(simple, "0123456789");
    simple[length - (length > 0 && simple[length - 1] == 'x')] = 0;
}

// Whether names that are not known still show that the six columns from `first` are no point and direction: their axes
// are out of step, the direction comes first, or they are two points, as in x1 ... x2 and from_x ... to_x.
static bool belies_order(pv_span header, char delimiter, size_t first)
{
    char names[6][LONGEST_NAME] = {""};
    pv_span cell;
    for (size_t column = 0; column < first + PV_LENGTH(names) && pv_take_cell(&header, delimiter, &cell); column++) {
        if (column < first) {
            continue;
        }
        char *simple = names[column - first];
        simplify(cell, simple);
        if (axis_of(simple) >= 0 && axis_of(simple) != (int)(column - first) % 3) {
            return true;
        }
    }
    bool has_axes = axis_of(names[0]) == 0;
    keep_stem(names[0]);
    keep_stem(names[3]);
    if (strcmp(names[0], names[3]) == 0) {
        return has_axes;
    }
    return is_among(names[0], "d|dir|direction|vec|vector") || strstr(names[3], "end") || strstr(names[3], "target") ||
           is_among(names[3], "b|e|to|stop|dst|dest|destination|o|origin|start|pos|position|point");
}

// pandas numbers the columns of a bare array. That could be a ray, but not above floats, which it writes with a point,
// nor above a column of row numbers. Two or three such numbers are as likely a point.
static bool is_numbering(pv_span row, pv_row_scanner below)
{
    pv_row next;
    if (!pv_next_row(&below, &next)) {
        return false;
    }
    char delimiter = below.delimiter;
    pv_span cell;
    pv_span under;
    bool has_index = *row.start == delimiter && pv_take_cell(&row, delimiter, &cell) &&
                     pv_take_cell(&next.text, delimiter, &under) && under.start < under.end;
    bool all_floats = true;
    int count = 0;
    for (; pv_take_cell(&row, delimiter, &cell); count++) {
        if (pv_span_length(cell) != 1 || *cell.start != '0' + count || !pv_take_cell(&next.text, delimiter, &under)) {
            return false;
        }
        all_floats &= strcspn(under.start, ".,e") < pv_span_length(under);
    }
    return has_index || (all_floats && count >= 6);
}

// A header that does not name every field is passed over only if it contradicts nothing.
static pv_status check_unknown_header(const pv_table *table, const pv_column_choice *choice, census first_row,
                                      pv_error *error)
{
    const pv_layout *layout = table->layout;
    naming found = read_names(table->csv.header, table->csv.scanner.delimiter, layout, choice);
    bool harmless = layout->trusts_order && !choice->count &&
                    !belies_order(table->csv.header, table->csv.scanner.delimiter, first_row.first_filled) &&
                    (first_row.filled == (size_t)layout->required ||
                     (first_row.filled == (size_t)layout->most_unnamed && found.columns[layout->required] >= 0));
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

// `above` is the row before the first of data, and may be its header.
static pv_status place_below(pv_table *table, const pv_column_choice *choice, pv_span above, bool is_numbered,
                             census found, pv_error *error)
{
    pv_csv *csv = &table->csv;
    char delimiter = csv->scanner.delimiter;
    table->column_count = found.cells;
    above = above.start ? without_comment_sign(above) : above;
    census names = take_census(above, pv_number_style_make(csv->style.given, delimiter));
    // A sentence, too, may have as many words as the table has columns.
    if ((names.words >= 2 || is_numbered) && names.cells >= found.first_filled + found.filled &&
        (delimiter != ' ' || names.cells == found.cells)) {
        csv->header = above;
        table->column_count = names.cells;
        if (names.first_filled == 1 && found.first_filled == 0 && found.filled > 0) { // pandas and R number the rows
            found.first_filled++;
            found.filled--;
        }
    }
    pv_status status = csv->header.start && !choice->numbered && !is_numbered
                           ? check_unknown_header(table, choice, found, error)
                           : PV_OK;
    size_t filled = found.filled < (size_t)table->layout->required ? found.cells - found.first_filled : found.filled;
    return status ? status : pv_table_place_unnamed(table, choice, found.first_filled, filled, error);
}

// Leaves the scanner on the first row of data. A damaged or incomplete one must not pass for a title.
static pv_status find_numbers(pv_table *table, const char *delimiters, const pv_column_choice *choice, pv_error *error)
{
    pv_csv *csv = &table->csv;
    char delimiter = csv->scanner.delimiter = find_delimiter(csv, delimiters);
    pv_number_style style = pv_number_style_make(csv->style.given, delimiter);
    size_t required = (size_t)table->layout->required;
    pv_row_scanner scanner = csv->scanner;
    pv_span above = {0};
    bool is_numbered = false;
    pv_row row;
    for (int i = 0; i < SAMPLE_ROWS && pv_next_row(&scanner, &row); i++) {
        census found = take_census(row.text, style);
        bool is_damaged = delimiter != ' ' && !choice->count && found.numbers + found.words >= required &&
                          (found.numbers > 0 || (*row.text.start == '#' && pv_is_sheet_error(row.text)));
        bool full = is_damaged || (found.numbers >= required && (delimiter != ' ' || choice->count));
        bool is_title =
            found.numbers < found.words || (found.numbers == 1 && found.words == 1 && found.filled < required);
        bool numbers_columns = !is_numbered && is_numbering(row.text, scanner);
        if (!pv_is_comment(row.text) && (full || !is_title) && !numbers_columns) {
            return place_below(table, choice, above, is_numbered, found, error);
        }
        is_numbered = numbers_columns;
        above = row.text;
        csv->scanner = scanner;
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
