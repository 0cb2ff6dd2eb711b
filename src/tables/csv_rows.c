// A batch of CSV rows. One thread finds where the rows end, which is quick; all threads then read their numbers.

#include "base/error.h"
#include "base/parallel.h"
#include "formats/text.h"
#include "tables/reader.h"

#include <inttypes.h>

// What one thread learns from its rows.
typedef struct {
    pv_number_style style;
    int64_t gap_rows, first_gap_line;
    pv_error error;
} piece;

typedef struct {
    const pv_table *table;
    int order[PV_MAX_FIELDS + 1];      // the table's fields from left to right
    size_t columns[PV_MAX_FIELDS + 1]; // theirs, then SIZE_MAX
    piece pieces[PV_BATCH_PIECES];
} batch;

static bool fail_cell(const pv_table *table, int field, pv_span cell, pv_cell_kind kind, piece *part)
{
    pv_span name = pv_field_name(&table->layout->fields[field]);
    if (kind == PV_CELL_MISSING) {
        pv_fail(&part->error, PV_ERROR_FORMAT, "%s:%" PRId64 ": %.*s, in column %" PRId64 ", has no value",
                table->source.name, part->style.line, PV_SHOWN(name), table->columns[field] + 1);
    } else {
        pv_fail(&part->error, PV_ERROR_FORMAT, "%s:%" PRId64 ": %.*s, in column %" PRId64 ", is \"%.*s\", not a number",
                table->source.name, part->style.line, PV_SHOWN(name), table->columns[field] + 1, PV_SHOWN(cell));
    }
    return false;
}

static bool fail_cell_count(const pv_table *table, const pv_row *row, piece *part)
{
    size_t count = 0;
    char delimiter = part->style.delimiter;
    for (pv_span rest = row->text, cell; pv_take_cell(&rest, delimiter, &cell);) {
        count++;
    }
    pv_fail(&part->error, PV_ERROR_FORMAT, "%s:%" PRId64 ": the row has %zu cell%s, but the table has %zu columns%s",
            table->source.name, row->line, count, count == 1 ? "" : "s", table->column_count,
            count > table->column_count && delimiter == ','
                ? "; a decimal comma, or a comma in text, needs quotes round its cell"
                : "");
    return false;
}

// Takes the first cell off `rest` if it is a number and nothing else.
static inline bool take_plain_number(pv_span *rest, pv_number_style *style, double *value)
{
    const char *start = rest->start;
    while (*start == ' ') {
        start++;
    }
    const char *end = pv_parse_real(start, style->likely, value);
    if (!end || (end != rest->end && *end != style->delimiter) || style->likely == style->delimiter) {
        return false;
    }
    pv_note_mark((pv_span){start, end}, style);
    rest->start = end == rest->end ? NULL : end + 1;
    return true;
}

static bool take_other_number(const pv_table *table, int field, pv_span *rest, piece *part, double *value)
{
    pv_span cell;
    pv_take_cell(rest, part->style.delimiter, &cell);
    pv_cell_kind kind = pv_cell_number(cell, &part->style, value);
    const pv_layout *layout = table->layout;
    if (kind == PV_CELL_MISSING && (field >= layout->required || layout->allows_gaps)) {
        *value = layout->fields[field].fallback;
        return true;
    }
    return kind == PV_CELL_NUMBER || fail_cell(table, field, cell, kind, part);
}

// Cells past the header's must be empty, and are cut off.
static bool trim_row(const pv_table *table, pv_row *row, pv_span rest, piece *part)
{
    const char *end = rest.start - 1;
    for (pv_span cell; pv_take_cell(&rest, part->style.delimiter, &cell);) {
        if (cell.start < cell.end) {
            return fail_cell_count(table, row, part);
        }
    }
    row->text.end = end;
    return true;
}

static inline bool read_row(const batch *work, pv_row *row, piece *part, double *values)
{
    const pv_table *table = work->table;
    part->style.line = row->line;
    pv_span rest = row->text;
    size_t column = 0;
    int next = 0;
    for (; rest.start && column < table->column_count; column++) {
        if (column != work->columns[next]) {
            pv_span cell;
            pv_take_cell(&rest, part->style.delimiter, &cell);
            continue;
        }
        int field = work->order[next];
        if (!take_plain_number(&rest, &part->style, &values[field]) &&
            !take_other_number(table, field, &rest, part, &values[field])) {
            return false;
        }
        while (work->columns[++next] == column) {
            values[work->order[next]] = values[field];
        }
    }
    // Some programs leave out empty cells at the end. Between blanks there is no telling which are missing.
    row->absent_cells = table->column_count - column;
    bool too_short = row->absent_cells > 0 && part->style.delimiter == ' ';
    for (; work->columns[next] != SIZE_MAX; next++) {
        too_short |= work->order[next] < table->layout->required;
        values[work->order[next]] = table->layout->fields[work->order[next]].fallback;
    }
    return too_short ? fail_cell_count(table, row, part) : !rest.start || trim_row(table, row, rest, part);
}

static bool read_piece(void *context, size_t index, int worker)
{
    (void)worker;
    batch *work = context;
    const pv_table *table = work->table;
    piece *part = &work->pieces[index];
    size_t end = (index + 1) * PV_PIECE_ROWS < table->count ? (index + 1) * PV_PIECE_ROWS : table->count;
    for (size_t i = index * PV_PIECE_ROWS; i < end; i++) {
        double *values = (double *)table->values + i * (size_t)table->layout->field_count;
        if (!read_row(work, &table->csv.rows[i], part, values)) {
            break;
        }
        bool gap = false;
        for (int field = 0; table->layout->allows_gaps && field < table->layout->required; field++) {
            gap |= __builtin_isnan(values[field]);
        }
        if (gap && part->gap_rows++ == 0) {
            part->first_gap_line = part->style.line;
        }
    }
    return true; // every piece runs, so that the fault reported is the first
}

static void order_fields(batch *work)
{
    const pv_table *table = work->table;
    int count = 0;
    for (int field = 0; field < table->layout->field_count; field++) {
        if (table->columns[field] < 0) {
            continue;
        }
        int place = count++;
        for (; place > 0 && work->columns[place - 1] > (size_t)table->columns[field]; place--) {
            work->columns[place] = work->columns[place - 1];
            work->order[place] = work->order[place - 1];
        }
        work->columns[place] = (size_t)table->columns[field];
        work->order[place] = field;
    }
    work->columns[count] = SIZE_MAX;
}

static pv_status read_numbers(pv_table *table, pv_error *error)
{
    batch work = {.table = table};
    order_fields(&work);
    size_t piece_count = (table->count + PV_PIECE_ROWS - 1) / PV_PIECE_ROWS;
    for (size_t i = 0; i < piece_count; i++) {
        work.pieces[i].style = table->csv.style;
    }
    pv_parallel_for(table->threads, piece_count, read_piece, &work);
    for (size_t i = 0; i < piece_count; i++) {
        const piece *part = &work.pieces[i];
        if (part->error.status != PV_OK) {
            return pv_fail(error, part->error.status, "%s", part->error.message);
        }
        pv_number_style_merge(&table->csv.style, &part->style);
        table->first_gap_line = table->gap_rows ? table->first_gap_line : part->first_gap_line;
        table->gap_rows += part->gap_rows;
    }
    return PV_OK;
}

static void find_rows(pv_table *table)
{
    pv_csv *csv = &table->csv;
    for (pv_row *row = csv->rows; table->count < PV_BATCH_ROWS && pv_next_row(&csv->scanner, row);) {
        if (!csv->has_comments || !pv_is_comment(row->text)) {
            row++;
            table->count++;
        }
    }
    table->source.at = csv->scanner.at;
}

pv_status pv_csv_next(pv_table *table, pv_error *error)
{
    pv_source *source = &table->source;
    pv_row_scanner *scanner = &table->csv.scanner;
    for (find_rows(table); table->count == 0 && (!source->finished || source->at < source->end); find_rows(table)) {
        if (source->finished) {
            return pv_fail(error, PV_ERROR_FORMAT, "%s:%" PRId64 ": a quote is opened and never closed", source->name,
                           scanner->line);
        }
        if (source->at == source->buffer) {
            return pv_fail(error, PV_ERROR_LIMIT,
                           "%s:%" PRId64 ": the row is longer than the limit of %d MiB; is a quote left open?",
                           source->name, scanner->line, PV_SOURCE_MIB);
        }
        pv_status status = pv_source_fill(source, error);
        if (status != PV_OK) {
            return status;
        }
        *scanner = (pv_row_scanner){source->at, source->end, source->finished, scanner->delimiter, scanner->line, NULL};
    }
    pv_status status = read_numbers(table, error);
    bool finished = source->finished && source->at == source->end;
    return status ? status : pv_number_style_check(&table->csv.style, finished, source->name, error);
}
