// NumPy's array file, versions 1.0 to 3.0: a Python dictionary as header, then the values. The last dimension is the
// table's columns, and the others are its rows.

#include "base/error.h"
#include "base/number.h"
#include "tables/reader.h"

#include <math.h>
#include <string.h>

enum { MAGIC_SIZE = 6, MOST_COLUMNS = 1 << 16 };
static const char MAGIC[] = "\x93NUMPY";
static const int64_t MOST_VALUES = INT64_C(1) << 56;

bool pv_is_npy(const pv_source *source)
{
    return memcmp(source->at, MAGIC, MAGIC_SIZE) == 0;
}

static pv_status fail_npy(const pv_table *table, const char *cause, pv_error *error)
{
    return pv_fail(error, PV_ERROR_FORMAT, "%s: %s", table->source.name, cause);
}

// ---- The header

static const char *after_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

// What follows a key and its colon; an empty text if the key is not there.
static const char *find_value(pv_span header, const char *key)
{
    const char *at = memmem(header.start, pv_span_length(header), key, strlen(key));
    if (!at || (at[strlen(key)] != '\'' && at[strlen(key)] != '"')) {
        return "";
    }
    at = after_spaces(at + strlen(key) + 1);
    return *at == ':' ? after_spaces(at + 1) : "";
}

static bool read_type(const char *at, pv_npy *npy)
{
    char quote = *at++;
    if ((quote != '\'' && quote != '"') || !*at) {
        return false;
    }
    npy->big_endian = *at == '>';
    at += strchr("<>|=", *at) != NULL;
    npy->kind = at[0];
    if (!at[0] || !strchr("fiu", at[0]) || !at[1] || !strchr(at[0] == 'f' ? "248" : "1248", at[1])) {
        return false;
    }
    npy->item_size = (size_t)(at[1] - '0');
    return at[2] == quote;
}

static bool read_shape(const char *at, pv_shape *shape)
{
    if (*at != '(') {
        return false;
    }
    int64_t product = 1;
    shape->dimensions = 0;
    for (at = after_spaces(at + 1); *at != ')'; at = after_spaces(at + (*at == ','))) {
        uint64_t size = 0;
        const char *end = pv_parse_digits(at, &size);
        if (end == at || end - at >= PV_EXACT_DIGITS || shape->dimensions == PV_MAX_DIMENSIONS ||
            (int64_t)size > MOST_VALUES / product) {
            return false;
        }
        product *= size ? (int64_t)size : 1;
        shape->sizes[shape->dimensions++] = (int64_t)size;
        at = after_spaces(end + (*end == 'L')); // Python 2's long integers
    }
    return shape->dimensions > 0;
}

static pv_status read_header(pv_table *table, pv_error *error)
{
    pv_source *source = &table->source;
    int version = (unsigned char)source->at[MAGIC_SIZE];
    uint32_t length = 0;
    size_t length_size = version == 1 ? 2 : 4;
    memcpy(&length, source->at + MAGIC_SIZE + 2, length_size);
    const char *start = source->at + MAGIC_SIZE + 2 + length_size;
    if (source->end - start < (int64_t)length) {
        return fail_npy(table, "the NPY header is cut short", error);
    }
    if (version < 1 || version > 3) {
        return fail_npy(table, "the NPY version is not 1, 2 or 3", error);
    }
    pv_span header = {start, start + length};
    source->at = header.end;
    const char *order = find_value(header, "fortran_order");
    table->npy.by_columns = strncmp(order, "True", 4) == 0;
    if (!table->npy.by_columns && strncmp(order, "False", 5) != 0) {
        return fail_npy(table, "the NPY header is damaged", error);
    }
    if (!read_type(find_value(header, "descr"), &table->npy)) {
        return fail_npy(table, "the array must hold plain floats or integers; convert it with astype(float)", error);
    }
    if (!read_shape(find_value(header, "shape"), &table->shape)) {
        return fail_npy(table, "the array must have 1 to 8 dimensions, and fewer than 2^56 values", error);
    }
    return PV_OK;
}

// ---- The values

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double read_item(const pv_npy *npy, const char *at)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } item = {0};
    memcpy(&item.bits, at, npy->item_size);
    int spare_bits = 64 - 8 * (int)npy->item_size;
    item.bits = npy->big_endian ? __builtin_bswap64(item.bits) >> spare_bits : item.bits;
    if (npy->kind == 'f') {
        return npy->item_size == 8 ? item.real : npy->item_size == 4 ? item.single : from_half(item.bits);
    }
    return npy->kind == 'u' ? (double)item.bits : (double)((int64_t)(item.bits << spare_bits) >> spare_bits);
}

// Sets one field of `count` rows of the batch, from `first` on.
static void convert(pv_table *table, int field, size_t first, size_t count, const char *from, size_t stride)
{
    const pv_npy *npy = &table->npy;
    size_t width = (size_t)table->layout->field_count;
    double *doubles = (double *)table->values + first * width + field;
    float *floats = (float *)table->values + first * width + field;
    size_t native_size = npy->kind == 'f' && !npy->big_endian ? npy->item_size : 0;
    for (size_t i = 0; i < count; i++, from += stride) {
        if (native_size == sizeof(double)) {
            memcpy(&doubles[i * width], from, sizeof(double));
        } else if (native_size == sizeof(float)) {
            memcpy(&floats[i * width], from, sizeof(float));
        } else if (table->type == PV_FLOAT32) {
            floats[i * width] = (float)read_item(npy, from);
        } else {
            doubles[i * width] = read_item(npy, from);
        }
    }
}

static pv_status next_by_rows(pv_table *table, pv_error *error)
{
    pv_source *source = &table->source;
    size_t row_size = table->column_count * table->npy.item_size;
    if (table->count * row_size > (size_t)(source->end - source->at)) {
        pv_status status = pv_source_fill(source, error);
        if (status != PV_OK) {
            return status;
        }
        size_t whole_rows = (size_t)(source->end - source->at) / row_size;
        if (whole_rows < table->count && source->finished) {
            return fail_npy(table, "the file is cut short", error);
        }
        table->count = whole_rows < table->count ? whole_rows : table->count;
    }
    for (int field = 0; field < table->layout->field_count; field++) {
        if (table->columns[field] >= 0) {
            convert(table, field, 0, table->count, source->at + table->columns[field] * table->npy.item_size, row_size);
        }
    }
    source->at += table->count * row_size;
    return PV_OK;
}

// Where a row lies in a column of an array whose first index runs fastest.
static int64_t place_in_column(const pv_shape *shape, int64_t row)
{
    int64_t place = 0;
    for (int i = shape->dimensions - 1; i >= 0; row /= shape->sizes[i--]) {
        place = place * shape->sizes[i] + row % shape->sizes[i];
    }
    return place;
}

static pv_status next_by_columns(pv_table *table, pv_error *error)
{
    pv_npy *npy = &table->npy;
    for (int field = 0; field < table->layout->field_count; field++) {
        if (table->columns[field] < 0) {
            continue;
        }
        int64_t column = table->columns[field] * npy->row_count;
        if (npy->holds_all) {
            for (size_t i = 0; i < table->count; i++) {
                int64_t place = column + place_in_column(&table->shape, table->first_row + (int64_t)i);
                convert(table, field, i, 1, npy->held.items + place * npy->item_size, 0);
            }
            continue;
        }
        int64_t offset = npy->data_offset + (column + table->first_row) * (int64_t)npy->item_size;
        pv_status status =
            pv_source_read_at(&table->source, npy->held.items, table->count * npy->item_size, offset, error);
        if (status != PV_OK) {
            return status;
        }
        convert(table, field, 0, table->count, npy->held.items, npy->item_size);
    }
    return PV_OK;
}

// Saving to one open file again and again makes several arrays, of which all but the first would be lost.
static pv_status check_end(pv_table *table, pv_error *error)
{
    pv_source *source = &table->source;
    pv_npy *npy = &table->npy;
    size_t size = (size_t)npy->row_count * table->column_count * npy->item_size;
    char next[MAGIC_SIZE] = "";
    pv_status status = PV_OK;
    if (npy->by_columns && !npy->holds_all) {
        int64_t end = npy->data_offset + (int64_t)size;
        status = source->size - end >= MAGIC_SIZE ? pv_source_read_at(source, next, MAGIC_SIZE, end, error) : PV_OK;
    } else {
        status = pv_source_fill(source, error);
        memcpy(next, source->at, MAGIC_SIZE);
    }
    return status || memcmp(next, MAGIC, MAGIC_SIZE) != 0
               ? status
               : fail_npy(table, "the file holds several arrays; join them with numpy.concatenate", error);
}

pv_status pv_npy_next(pv_table *table, pv_error *error)
{
    int64_t left = table->npy.row_count - table->first_row;
    table->count = left < PV_BATCH_ROWS ? (size_t)left : PV_BATCH_ROWS;
    return left == 0               ? check_end(table, error)
           : table->npy.by_columns ? next_by_columns(table, error)
                                   : next_by_rows(table, error);
}

// Memory grows with what arrives, not with what the header claims.
static pv_status hold_all(pv_table *table, size_t size, pv_error *error)
{
    pv_source *source = &table->source;
    pv_npy *npy = &table->npy;
    pv_status status = PV_OK;
    while (status == PV_OK && npy->held.count < size) {
        size_t more = (size_t)(source->end - source->at);
        if (more == 0 && source->finished) {
            return fail_npy(table, "the file is cut short", error);
        }
        more = more < size - npy->held.count ? more : size - npy->held.count;
        if (!PV_RESERVE(npy->held, more + 1)) {
            return pv_fail_memory(error);
        }
        memcpy(npy->held.items + npy->held.count, source->at, more);
        npy->held.count += more;
        source->at += more;
        status = pv_source_fill(source, error);
    }
    return status;
}

pv_status pv_npy_open(pv_table *table, const pv_column_choice *choice, pv_error *error)
{
    pv_npy *npy = &table->npy;
    pv_shape *shape = &table->shape;
    pv_status status = read_header(table, error);
    if (status != PV_OK) {
        return status;
    }
    table->type = npy->kind == 'f' && npy->item_size <= sizeof(float) ? PV_FLOAT32 : PV_FLOAT64;
    table->column_count = (size_t)shape->sizes[--shape->dimensions];
    status = pv_table_place_unnamed(table, choice, 0, table->column_count, error);
    if (status != PV_OK) {
        return status;
    }
    if (table->column_count > MOST_COLUMNS) {
        return pv_fail(error, PV_ERROR_LIMIT, "%s: the array has more than the limit of %d columns", table->source.name,
                       MOST_COLUMNS);
    }
    npy->row_count = 1;
    for (int i = 0; i < shape->dimensions; i++) {
        npy->row_count *= shape->sizes[i];
    }
    npy->data_offset = pv_source_position(&table->source);
    int64_t size = npy->row_count * (int64_t)(table->column_count * npy->item_size);
    if (table->source.size >= 0 && table->source.size - npy->data_offset < size) {
        return fail_npy(table, "the file is cut short", error);
    }
    npy->holds_all = npy->by_columns && (table->source.size < 0 || shape->dimensions > 1);
    if (npy->holds_all) {
        return hold_all(table, (size_t)size, error);
    }
    return !npy->by_columns || PV_RESERVE(npy->held, PV_BATCH_ROWS * npy->item_size) ? PV_OK : pv_fail_memory(error);
}
