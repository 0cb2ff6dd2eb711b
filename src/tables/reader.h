// A table of rays or points, CSV or NPY, read in batches. A layout says which numbers are wanted of each row.

#pragma once

#include "base/memory.h"
#include "tables/cell_number.h"
#include "tables/source.h"

enum { PV_MAX_FIELDS = 9, PV_MAX_DIMENSIONS = 8, PV_BATCH_ROWS = 1 << 15, PV_PIECE_ROWS = 1 << 10 };
enum { PV_BATCH_PIECES = PV_BATCH_ROWS / PV_PIECE_ROWS };

typedef struct {
    const char *names; // such as "x|lon|longitude": letters and digits, in lower case
    double fallback;   // for a missing cell
} pv_field;

typedef struct {
    const char *summary; // for messages, such as "x y"
    int field_count;
    int required;      // the first fields; the rest may be left out
    int most_unnamed;  // a table without names has `required` columns, or this many
    bool trusts_order; // even under a header of unknown names
    bool allows_gaps;  // a required cell may be missing
    pv_field fields[PV_MAX_FIELDS];
    const char *vague_names[PV_MAX_FIELDS]; // they count only if no column has one of the field's own; may be NULL
} pv_layout;

// The rows of an array, which may have several dimensions.
typedef struct {
    int dimensions; // -1 when the rows cannot be counted ahead
    int64_t sizes[PV_MAX_DIMENSIONS];
} pv_shape;

typedef struct {
    pv_row_scanner scanner;
    pv_span header; // valid until the first batch; NULL when there is none
    bool has_byte_order_mark;
    bool has_comments; // rows that start with '#'
    pv_number_style style;
    pv_row *rows; // of the batch
} pv_csv;

typedef struct {
    char kind; // 'f', 'i' or 'u'
    size_t item_size;
    bool big_endian, by_columns;
    int64_t row_count, data_offset;
    PV_ARRAY(char) held; // of an array stored by columns: one column of the batch, or all of it
    bool holds_all;
} pv_npy;

typedef struct {
    const pv_layout *layout;
    int threads;
    pv_source source;
    bool is_npy;
    pv_csv csv;
    pv_npy npy;
    pv_shape shape;
    size_t column_count;
    int64_t columns[PV_MAX_FIELDS]; // where each field is, from 0; -1 when the table lacks it
    int64_t gap_rows, first_gap_line;

    // The batch.
    int64_t first_row;
    size_t count; // 0 at the end
    pv_real_type type;
    void *values; // `field_count` to a row; those that the table lacks are not set
} pv_table;

// pv_table_close must follow, whatever came of it.
pv_status pv_table_open(pv_table *table, const pv_table_files *files, const pv_layout *layout, int threads,
                        pv_meter *meter, pv_error *error);
pv_status pv_table_next(pv_table *table, pv_error *error);
void pv_table_close(pv_table *table);

// The batch's rows from `field` on. Not given when the table lacks that field.
pv_reals pv_table_field(const pv_table *table, int field);

// A field's own name: the first of its names.
pv_span pv_field_name(const pv_field *field);

// ---- For the two formats

// The entries of `pv_table_files.columns`.
typedef struct {
    int count; // 0 when none were given
    bool numbered;
    pv_span names[PV_MAX_FIELDS];
    int64_t columns[PV_MAX_FIELDS];
} pv_column_choice;

// Places the fields in a table without names, whose numbers fill `count` columns from `first`.
pv_status pv_table_place_unnamed(pv_table *table, const pv_column_choice *choice, size_t first, size_t count,
                                 pv_error *error);

pv_status pv_csv_open(pv_table *table, const pv_column_choice *choice, pv_decimal_mark decimal, pv_error *error);
pv_status pv_csv_next(pv_table *table, pv_error *error);

// Whether the header has a cell that reads like `name`.
bool pv_csv_has_column(const pv_csv *csv, const char *name);

bool pv_is_npy(const pv_source *source);
pv_status pv_npy_open(pv_table *table, const pv_column_choice *choice, pv_error *error);
pv_status pv_npy_next(pv_table *table, pv_error *error);
