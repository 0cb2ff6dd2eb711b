#include "tables/writer.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/shortest.h"
#include "output/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Rows that labels make long go in smaller pieces, so that they do not add up.
enum { LONG_ROW = 256, SPOOL_STEP = 1 << 14 };

static const struct {
    const char *name;
    size_t size;
} ITEMS[] = {[PV_AS_FLOAT64] = {"<f8", 8},
             [PV_AS_FLOAT32] = {"<f4", 4},
             [PV_AS_INT64] = {"<i8", 8},
             [PV_AS_INT32] = {"<i4", 4},
             [PV_AS_BOOL] = {"|b1", 1}};

pv_column pv_real_column(pv_reals rows, int index)
{
    pv_column_type type = rows.type == PV_FLOAT32 ? PV_AS_FLOAT32 : PV_AS_FLOAT64;
    return (pv_column){type, (const char *)rows.data + (size_t)index * ITEMS[type].size, (size_t)rows.stride};
}

bool pv_text_append(pv_text *text, const char *bytes, size_t size)
{
    if (!PV_RESERVE(*text, size + 1)) {
        return false;
    }
    memcpy(text->items + text->count, bytes, size);
    text->count += size;
    return true;
}

bool pv_text_append_cell(pv_text *text, const char *value, bool is_number, char delimiter)
{
    char first = value[strspn(value, " \n")];
    bool formula = !is_number && first && strchr("=+-@\t\r", first);
    // Other delimiters too, since the reader's spreadsheet may split at any of them.
    bool quoted = strpbrk(value, "\",;\t\r\n") || strchr(value, delimiter) || (!*value && delimiter == ' ');
    bool fits = pv_text_append(text, "\"", quoted) && pv_text_append(text, "'", formula);
    for (; fits && *value; value++) {
        fits = pv_text_append(text, "\"", *value == '"') && pv_text_append(text, value, 1);
    }
    return fits && pv_text_append(text, "\"", quoted);
}

// ---- Rows into bytes

static inline const void *cell_of(const pv_column *column, size_t row)
{
    return (const char *)column->data + row * column->stride;
}

static inline int64_t whole_number(const pv_column *column, size_t row)
{
    const void *cell = cell_of(column, row);
    return column->type == PV_AS_INT64  ? *(const int64_t *)cell
           : column->type == PV_AS_BOOL ? *(const bool *)cell
                                        : *(const int32_t *)cell;
}

static bool format_csv_row(const pv_table_writer *writer, const pv_results *results, size_t row, pv_text *text)
{
    const pv_column *last = &results->columns[results->column_count - 1];
    pv_span label = last->type == PV_AS_LABEL ? writer->labels[whole_number(last, row)] : (pv_span){0};
    const pv_row *kept = results->kept ? &results->kept[row] : NULL;
    size_t room = (size_t)results->column_count * PV_SHORTEST_ROOM + pv_span_length(label) +
                  (kept ? pv_span_length(kept->text) + kept->absent_cells + 1 : 0);
    if (!PV_RESERVE(*text, room)) {
        return false;
    }
    char *at = text->items + text->count;
    if (kept) {
        at = mempcpy(at, kept->text.start, pv_span_length(kept->text));
        for (size_t i = 0; i <= kept->absent_cells; i++) {
            *at++ = writer->delimiter;
        }
    }
    for (const pv_column *column = results->columns; column <= last; column++) {
        if (column->type == PV_AS_FLOAT64) {
            _Static_assert((int)PV_MAX_COLUMNS <= (int)PV_SHORTEST_ROW, "a row fits one call");
            double values[PV_MAX_COLUMNS] = {*(const double *)cell_of(column, row)};
            int count = 1;
            while (column < last && column[1].type == PV_AS_FLOAT64) {
                values[count++] = *(const double *)cell_of(++column, row);
            }
            at = pv_write_doubles(at, values, count, writer->delimiter);
        } else if (column->type == PV_AS_FLOAT32) {
            at = pv_write_float(at, *(const float *)cell_of(column, row));
        } else if (column->type != PV_AS_LABEL) {
            at = pv_write_integer(at, whole_number(column, row));
        } else if (label.start) {
            at = mempcpy(at, label.start, pv_span_length(label));
        }
        *at++ = writer->delimiter;
    }
    at[-1] = '\n';
    text->count = (size_t)(at - text->items);
    return true;
}

static void pack_column(const pv_column *column, size_t first, size_t end, pv_column_type type, char *to, size_t stride)
{
    for (size_t row = first; row < end; row++, to += stride) {
        double value = column->type == PV_AS_FLOAT64   ? *(const double *)cell_of(column, row)
                       : column->type == PV_AS_FLOAT32 ? *(const float *)cell_of(column, row)
                                                       : (double)whole_number(column, row);
        if (type == PV_AS_FLOAT64) {
            *(double *)to = value;
        } else if (type == PV_AS_FLOAT32) {
            *(float *)to = (float)value;
        } else {
            memcpy(to, cell_of(column, row), ITEMS[type].size);
        }
    }
}

static bool format_rows(const pv_table_writer *writer, const pv_results *results, size_t first, size_t end,
                        pv_text *text)
{
    if (!writer->is_npy) {
        while (first < end && format_csv_row(writer, results, first, text)) {
            first++;
        }
        return first == end;
    }
    size_t size = ITEMS[writer->item_type].size;
    size_t row_size = size * (size_t)results->column_count;
    if (!PV_RESERVE(*text, (end - first) * row_size)) {
        return false;
    }
    for (int i = 0; i < results->column_count; i++) {
        pack_column(&results->columns[i], first, end, writer->item_type, text->items + (size_t)i * size, row_size);
    }
    text->count = (end - first) * row_size;
    return true;
}

// Up to PV_BATCH_PIECES pieces on their way out.
typedef struct {
    pv_table_writer *writer;
    const pv_results *results;
    size_t first, piece_rows, piece_count;
    atomic_bool ready[PV_BATCH_PIECES];
    size_t written;
    pv_status status;
    pv_error *error;
} round_of_pieces;

static bool write_ready_pieces(round_of_pieces *work)
{
    pv_table_writer *writer = work->writer;
    while (work->status == PV_OK && work->written < work->piece_count && atomic_load(&work->ready[work->written])) {
        const pv_text *text = &writer->pieces[work->written++];
        pv_output *file = writer->spool.is_open ? &writer->spool : &writer->file;
        work->status = pv_output_write(file, text->items, text->count, work->error);
    }
    return work->status == PV_OK;
}

static bool format_piece(void *context, size_t index, int worker)
{
    round_of_pieces *work = context;
    size_t first = work->first + index * work->piece_rows;
    size_t end = first + work->piece_rows < work->results->count ? first + work->piece_rows : work->results->count;
    pv_text text = work->writer->pieces[index]; // a copy, as neighbours share a cache line
    text.count = 0;
    bool formatted = format_rows(work->writer, work->results, first, end, &text);
    work->writer->pieces[index] = text;
    atomic_store(&work->ready[index], formatted);
    return formatted && (worker != 0 || write_ready_pieces(work));
}

pv_status pv_writer_add(pv_table_writer *writer, const pv_results *results, pv_error *error)
{
    size_t piece_rows = PV_PIECE_ROWS / (1 + writer->longest_row / LONG_ROW) + (writer->longest_row >= LONG_ROW);
    for (size_t first = 0; first < results->count; first += piece_rows * PV_BATCH_PIECES) {
        size_t pieces = (results->count - first + piece_rows - 1) / piece_rows;
        round_of_pieces work = {.writer = writer,
                                .results = results,
                                .first = first,
                                .piece_rows = piece_rows,
                                .piece_count = pieces < PV_BATCH_PIECES ? pieces : PV_BATCH_PIECES,
                                .error = error};
        bool whole = pv_parallel_for(writer->threads, work.piece_count, format_piece, &work);
        if (!whole || !write_ready_pieces(&work)) {
            return work.status ? work.status : pv_fail_memory(error);
        }
    }
    writer->row_count += (int64_t)results->count;
    return PV_OK;
}

// ---- The file

pv_status pv_writer_open(pv_table_writer *writer, const pv_table_files *files, int threads, pv_meter *meter,
                         pv_error *error)
{
    *writer = (pv_table_writer){.file.path = files->output, .threads = threads, .delimiter = ','};
    if (!files->output || (unsigned)files->format > PV_TABLE_NPY) {
        return pv_fail(error, PV_ERROR_ARGUMENT, files->output ? "format is not a pv_table_format" : "output is NULL");
    }
    pv_status status = pv_outputs_locate(&writer->file, 1, error);
    writer->is_npy = files->format ? files->format == PV_TABLE_NPY : pv_output_ends_with(&writer->file, ".npy");
    return status ? status : pv_outputs_open(&writer->file, 1, meter, error);
}

static pv_status write_npy_header(pv_table_writer *writer, pv_error *error)
{
    pv_shape shape = writer->shape.dimensions < 0 ? (pv_shape){1, {writer->row_count}} : writer->shape;
    if (writer->width > 1) {
        shape.sizes[shape.dimensions++] = writer->width;
    }
    return pv_npy_write_header(&writer->file, ITEMS[writer->item_type].name, shape.sizes, shape.dimensions, error);
}

static pv_status fail_system(const pv_output *file, pv_error *error)
{
    char text[128];
    return pv_fail(error, PV_ERROR_IO, "%s: %s", file->path, strerror_r(errno, text, sizeof text));
}

pv_status pv_writer_begin_npy(pv_table_writer *writer, pv_column_type type, pv_shape rows, int width, pv_error *error)
{
    writer->item_type = type;
    writer->shape = rows;
    writer->width = width;
    if (rows.dimensions >= 0 || !writer->file.in_place) {
        return write_npy_header(writer, error);
    }
    writer->spool = (pv_output){.path = "a temporary file", .descriptor = -1, .meter = writer->file.meter};
    FILE *nameless = tmpfile();
    if (nameless) {
        writer->spool.descriptor = fcntl(fileno(nameless), F_DUPFD_CLOEXEC, 0);
        fclose(nameless);
    }
    writer->spool.is_open = writer->spool.descriptor >= 0;
    return writer->spool.is_open ? PV_OK : fail_system(&writer->spool, error);
}

// The rows are counted now, so the header can be written, or written again.
static pv_status finish_npy(pv_table_writer *writer, pv_error *error)
{
    pv_output *rewound = writer->spool.is_open ? &writer->spool : &writer->file;
    pv_status status =
        lseek(rewound->descriptor, 0, SEEK_SET) == 0 ? write_npy_header(writer, error) : fail_system(rewound, error);
    char bytes[SPOOL_STEP];
    for (ssize_t got = 1; writer->spool.is_open && status == PV_OK && got > 0;) {
        got = read(writer->spool.descriptor, bytes, sizeof bytes);
        status = got < 0 ? fail_system(rewound, error) : pv_output_write(&writer->file, bytes, (size_t)got, error);
    }
    return status;
}

pv_status pv_writer_finish(pv_table_writer *writer, pv_status status, pv_error *error)
{
    if (status == PV_OK && writer->is_npy && writer->shape.dimensions < 0) {
        status = finish_npy(writer, error);
    }
    if (writer->spool.is_open) {
        close(writer->spool.descriptor);
    }
    for (size_t i = 0; i < PV_BATCH_PIECES; i++) {
        free(writer->pieces[i].items);
    }
    if (status == PV_OK && !pv_meter_report(writer->file.meter, 1)) {
        status = pv_fail_cancelled(error);
    }
    return pv_outputs_finish(&writer->file, 1, status, error);
}
