// Results as CSV or NPY, written a batch at a time. Threads turn pieces of a batch into bytes, and the calling thread
// writes each piece as soon as those before it are out.

#pragma once

#include "output/file.h"
#include "tables/reader.h"

enum { PV_MAX_COLUMNS = 12 };

// A label is an int32 that picks one of the writer's labels. It can only be the last column.
typedef enum { PV_AS_FLOAT64, PV_AS_FLOAT32, PV_AS_INT64, PV_AS_INT32, PV_AS_BOOL, PV_AS_LABEL } pv_column_type;

typedef struct {
    pv_column_type type;
    const void *data;
    size_t stride; // bytes
} pv_column;

typedef struct {
    size_t count;
    const pv_row *kept; // optional: CSV text that goes before the columns
    int column_count;
    pv_column columns[PV_MAX_COLUMNS];
} pv_results;

typedef PV_ARRAY(char) pv_text;

typedef struct {
    pv_output file;
    bool is_npy;
    int threads;
    char delimiter;
    const pv_span *labels; // whole CSV cells, from index -1
    size_t longest_row;    // what a label or absent cells may add to a row
    // NPY
    pv_column_type item_type;
    pv_shape shape;
    int width;
    int64_t row_count;
    pv_output spool; // holds the rows for a pipe until they are counted
    pv_text pieces[PV_BATCH_PIECES];
} pv_table_writer;

// pv_writer_finish must follow, whatever came of it. It returns the status of the whole.
pv_status pv_writer_open(pv_table_writer *writer, const pv_table_files *files, int threads, pv_meter *meter,
                         pv_error *error);
pv_status pv_writer_finish(pv_table_writer *writer, pv_status status, pv_error *error);

// Starts an NPY array of `width` columns; one column makes no dimension of its own. Floats hold any other column, and
// other types only their own.
pv_status pv_writer_begin_npy(pv_table_writer *writer, pv_column_type type, pv_shape rows, int width, pv_error *error);

pv_status pv_writer_add(pv_table_writer *writer, const pv_results *results, pv_error *error);

// Number `index` of each row.
pv_column pv_real_column(pv_reals rows, int index);

bool pv_text_append(pv_text *text, const char *bytes, size_t size);

// Appends one CSV cell. Unless it `is_number`, a value that a spreadsheet would run as a formula gets an apostrophe.
bool pv_text_append_cell(pv_text *text, const char *value, bool is_number, char delimiter);
